"""A Helm chart in a folder of the user's. It is read with the config, and copied to the output."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import ValidationInfo

from constructs_lib.model.addons.objects import Manifest, is_definition
from constructs_lib.model.addons.user_files import objects_in
from constructs_lib.model.documents.tree import read_file
from constructs_lib.model.documents.yaml_reader import read_yaml
from constructs_lib.model.referenced_files import referenced_path
from constructs_lib.model.secrets_policy.search import find_secrets
from constructs_lib.model.tokens import NOT_SECRET, SECRET_PREFIX

MAX_FILES = 1000

_IGNORE_FILE = ".helmignore"
_ALWAYS_IGNORED = (".git", ".DS_Store", _IGNORE_FILE)
_DEFINITIONS = re.compile(r"crds/.+\.(ya?ml|json)")
_PLAIN_PATH = re.compile(r"[\w.@+/-]+", re.ASCII)


class LocalChart(str):
    """A folder's name as the user gave it, together with what the folder holds."""

    # By their paths in the folder.
    files: dict[str, str]
    # Taken out of `crds/`, where Helm would never update them.
    definitions: list[Manifest]


def read_local_chart(name: str, info: ValidationInfo) -> LocalChart:
    folder = referenced_path(name, info)
    if not os.path.isfile(folder / "Chart.yaml"):  # noqa: PTH113  Path.is_file can raise
        raise ValueError("must be a folder with a Chart.yaml")
    chart = LocalChart(name)
    chart.files, chart.definitions = {}, []
    for path in _chart_paths(folder):
        try:
            _add_file(chart, path, folder / path)
        except ValueError as error:
            raise ValueError(f"in {path}: {error}") from None
    _check_dependencies(chart.files)
    return chart


def _chart_paths(folder: Path) -> list[str]:
    ignore_file = folder / _IGNORE_FILE
    lines = map(str.strip, read_file(ignore_file).splitlines() if ignore_file.exists() else ())
    patterns = [*_ALWAYS_IGNORED, *(line for line in lines if line and not line.startswith("#"))]
    if any(pattern.startswith("!") for pattern in patterns):
        raise ValueError(f"has a pattern with ! in its {_IGNORE_FILE}; list only what to leave out")
    paths = []
    try:
        for count, path in enumerate(_entries(folder, folder, patterns)):
            if count == MAX_FILES:
                raise ValueError(f"has more than the limit of {MAX_FILES:,} files and folders")
            if not (folder / path).is_dir():
                paths.append(path)
    except OSError as error:
        raise ValueError(f"cannot be read: {error.strerror}") from None
    return paths


def _entries(root: Path, folder: Path, patterns: list[str]) -> Iterator[str]:
    for entry in sorted(folder.iterdir()):
        path = entry.relative_to(root).as_posix()
        if not any(_matches(pattern, path, entry.is_dir()) for pattern in patterns):
            yield path
            if entry.is_dir():
                yield from _entries(root, entry, patterns)


def _matches(pattern: str, path: str, is_folder: bool) -> bool:
    """Helm's rules: a pattern with no slash in it is for a name at any depth."""
    if pattern.endswith("/") and not is_folder:
        return False
    pattern, names = pattern.removesuffix("/"), path.split("/")
    if "/" not in pattern:
        return fnmatchcase(names[-1], pattern)
    parts = pattern.removeprefix("/").split("/")
    return len(parts) == len(names) and all(map(fnmatchcase, names, parts))


def _add_file(chart: LocalChart, path: str, file: Path) -> None:
    if path.endswith(".tgz"):
        raise ValueError("nobody can review an archive; unpack it there with tar, and delete it")
    if not _PLAIN_PATH.fullmatch(path):
        raise ValueError(f"name it with letters, digits and '_.@+-', or add it to {_IGNORE_FILE}")
    text = read_file(file)
    if SECRET_PREFIX.lower() in text.lower() or "TfToken" in text:
        raise ValueError("nothing is filled in inside a chart; give secrets in the add-on's values")
    if _DEFINITIONS.fullmatch(path):
        objects = objects_in(text)
        if all(map(is_definition, objects)):
            chart.definitions += objects
            return
    for found in find_secrets(text):
        raise ValueError(
            f"it holds {found.description}, which would be written to the output; give it in the "
            f"add-on's values as __TF_VAR_name__, or add the file to {_IGNORE_FILE}. If it is no "
            f"secret, put {NOT_SECRET} right before it"
        )
    chart.files[path] = text


def _check_dependencies(files: dict[str, str]) -> None:
    """Helm would stop at deploy."""
    about = _about(files.get("Chart.yaml", ""))
    if not (about.get("name") and about.get("version")):
        raise ValueError("must have a name and a version in its Chart.yaml")
    present = {
        _about(text).get("name")
        for path, text in files.items()
        if re.fullmatch(r"charts/[^/]+/Chart\.yaml", path)
    }
    wanted = about.get("dependencies")
    for dependency in wanted if isinstance(wanted, list) else ():
        if isinstance(dependency, dict) and (name := str(dependency.get("name"))) not in present:
            raise ValueError(f"needs the chart {name}; unpack it in the folder charts/")


def _about(text: str) -> dict[str, object]:
    try:
        about = read_yaml(text)
    except ValueError as error:
        raise ValueError(f"in a Chart.yaml: {error}") from None
    return about if isinstance(about, dict) else {}
