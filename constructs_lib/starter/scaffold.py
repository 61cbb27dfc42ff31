"""Writes a new project, and never over a file that exists."""

import json
import os
from importlib import metadata
from pathlib import Path

from constructs_lib.model.errors import InputError, Problem

_HERE = Path(__file__).parent
# Stored under names that git and the linters pass over.
_PROJECT_FILES = {".gitignore": "gitignore", "cdktf.json": "cdktf.json", "main.py": "main.py.txt"}


def start_project(package: str, folder: Path) -> list[Path]:
    sources = {name: _HERE / "project" / stored for name, stored in _PROJECT_FILES.items()}
    for source, target in (
        (f"clusters/{package}", f"clusters/{package}"),
        ("workflows", ".github/workflows"),
    ):
        sources |= {f"{target}/{path.name}": path for path in sorted((_HERE / source).iterdir())}
    contents = {folder / name: source.read_bytes() for name, source in sources.items()}
    contents[folder / "Pipfile"] = _pipfile().encode()

    if in_the_way := [path for path in contents if os.path.lexists(path)]:
        message = "exists already, so nothing was written; choose another folder"
        raise InputError(*(Problem("", message, str(path)) for path in in_the_way))
    try:
        for path in contents:
            path.parent.mkdir(parents=True, exist_ok=True)
        for path, content in contents.items():
            path.write_bytes(content)
    except OSError as error:
        raise InputError(
            Problem("", f"cannot be written: {error.strerror}", error.filename)
        ) from None
    return list(contents)


def pipfile_warning() -> str | None:
    source = _source()
    location = source.get("git") or source.get("file", "")
    if not location.startswith("file:"):
        return None
    return (
        f"The Pipfile takes kubesynth from {location}, which only this machine has. The workflows "
        'cannot install that: before you push, change it to { git = "URL", ref = "COMMIT" }.'
    )


def _pipfile() -> str:
    # A JSON string is also a TOML string.
    fields = ", ".join(f"{key} = {json.dumps(value)}" for key, value in _source().items())
    return f"[packages]\nkubesynth = {{ {fields} }}\n"


def _source() -> dict[str, str]:
    """Wherever this copy came from, as it is on no package index."""
    installed = metadata.distribution("kubesynth")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    if "vcs_info" in origin:
        return {"git": origin["url"], "ref": origin["vcs_info"]["commit_id"]}
    return {"file": origin["url"]} if origin else {"version": f"=={installed.version}"}
