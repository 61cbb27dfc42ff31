"""Installs from Pipfile.lock with pip, so that users need no pipenv, and refreshes that lock."""

import compileall
import json
import re
import sys
import sysconfig
import tempfile
from pathlib import Path

from tools.layout import ROOT, VENV_BIN, run, step

LOCK = ROOT / "Pipfile.lock"
_BINDINGS = "cdktf_cdktf_provider_"
# The bindings have thousands of modules and a run loads a few: compiling all takes minutes.
PIP_INSTALL = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check"]
PIP_INSTALL += ["--quiet", "--no-compile", "--no-deps"]


def install_category(category: str, title: str) -> None:
    requirements = "\n".join(
        " ".join(
            [f"{name}{entry['version']}"]
            + ([f"; {entry['markers']}"] if "markers" in entry else [])
            + [f"--hash={digest}" for digest in entry["hashes"]]
        )
        for name, entry in json.loads(LOCK.read_text())[category].items()
        if "path" not in entry
    )

    def install() -> None:
        with tempfile.TemporaryDirectory() as folder:
            listing = Path(folder, "requirements.txt")
            listing.write_text(requirements)
            run(*PIP_INSTALL, "--requirement", listing)

    step(title, VENV_BIN.parent / f".{category}.done", requirements, install)


def install_project() -> None:
    step(
        "the kubesynth command",
        VENV_BIN.parent / ".project.done",
        (ROOT / "pyproject.toml").read_text(),
        lambda: run(*PIP_INSTALL, "--editable", ROOT),
    )


def compile_bytecode() -> None:
    """Compile all but the unused bindings, even where Python is told not to write bytecode."""
    site = Path(sysconfig.get_path("purelib"))
    provider_files = "".join(path.read_text() for path in sorted(ROOT.glob("providers/*/*.py")))
    used = re.findall(rf"import {_BINDINGS}\w+\.(\w+)", provider_files)
    unused = re.compile(rf"{_BINDINGS}\w+/(?!({'|'.join(['_jsii', 'provider', *used])})/)")
    step(
        "bytecode",
        VENV_BIN.parent / ".bytecode.done",
        repr([used, sorted(path.name for path in site.glob("*.dist-info"))]),
        lambda: compileall.compile_dir(site, rx=unused, quiet=2, workers=0),
    )


def refresh_lock() -> None:
    run(VENV_BIN / "pipenv", "lock", "--categories", "packages dev-packages")
    # Without a named index, the lock works with whichever one the user's pip is set to.
    lock = json.loads(LOCK.read_text())
    lock["_meta"]["sources"] = []
    for category in lock.keys() - {"_meta"}:
        for entry in lock[category].values():
            entry.pop("index", None)
    LOCK.write_text(json.dumps(lock, indent=4, sort_keys=True) + "\n")
