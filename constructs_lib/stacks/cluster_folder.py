"""Finds the cluster files of a project: `clusters/<package>/<stack>.<extension>`."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from constructs_lib.model.errors import InputError, Problem, suggest
from constructs_lib.model.short_run import on_another_core
from constructs_lib.stacks.file_formats import EXTENSIONS, extension_of, parse_file, stack_name
from constructs_lib.stacks.packages import PACKAGES

if TYPE_CHECKING:
    from constructs_lib.stacks.cluster_file import Cluster

# Hidden files, and what editors and merge tools leave behind.
_PASSED_OVER = re.compile(r"[.#~].*|.*(~|\.(bak|orig|rej|old|save|sw[a-p]|tmp))", re.IGNORECASE)
# Passing over one of these would silently drop a cluster from the output.
_MEANT_AS_CLUSTER = re.compile(r".*\.(tfvar|tf|hcl|toml|json[c5]|(tfvars|json|ya?ml)\.txt)", re.I)
_STACK_NAME = re.compile(r"\w[\w.-]{0,99}")


def default_folder() -> Path:
    return Path(os.environ.get("CLUSTERS_DIR") or "clusters")


def read_clusters(folder: Path, halfway: Callable[[], None] = lambda: None) -> list[Cluster]:
    """Raises `InputError` with the mistakes of every file.

    `halfway` is called at about the time that the parsers free their core.
    """
    if not folder.is_dir():
        message = "is not a folder; run from the project's root, or set CLUSTERS_DIR"
        raise InputError(Problem("", message, str(folder)))
    problems: dict[Path, list[Problem]] = {}
    for path in _candidates(folder):
        complaint = _misplaced(folder, path)
        problems[path] = [Problem("", complaint, str(path))] if complaint else []
    placed = [path for path in problems if not problems[path]]
    # Loading the HCL parser takes nearly as long as loading the configs.
    parsed_files = on_another_core(lambda: [parse_file(path) for path in placed])
    from constructs_lib.stacks.cluster_file import read_cluster

    config_classes = {PACKAGES[path.parent.name].config_class() for path in placed}
    halfway()
    for config_class in config_classes:
        config_class.model_rebuild()
    clusters: dict[Path, Cluster] = {}
    referenced: set[Path] = set()
    for file in parsed_files():
        try:
            clusters[file.path] = read_cluster(file, PACKAGES[file.path.parent.name], referenced)
        except InputError as error:
            problems[file.path] = list(error.problems)
    # A file that a cluster names, such as a patch, is not a cluster itself.
    paths = [path for path in problems if path.resolve() not in referenced]
    found = [problem for path in paths for problem in problems[path]]
    found += _name_clashes(sorted({*placed} & {*paths}))
    if not paths:
        example = folder / "flannel" / "overlay.tfvars"
        found.append(Problem("", f"has no cluster files, such as {example}", str(folder)))
    if found:
        raise InputError(*found)
    return [clusters[path] for path in paths]


def _candidates(folder: Path) -> Iterator[Path]:
    for entry in _listing(folder):
        for path in _listing(entry) if entry.is_dir() else [entry]:
            if not path.is_dir() and (extension_of(path) or _MEANT_AS_CLUSTER.fullmatch(path.name)):
                yield path


def _listing(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not _PASSED_OVER.fullmatch(path.name))


def _misplaced(folder: Path, path: Path) -> str | None:
    if path.parent == folder:
        return f"must be in a folder named after its module: {', '.join(PACKAGES)}"
    if path.parent.name not in PACKAGES:
        name = path.parent.name
        return f"is in {name}, which is not a module; {suggest(name, PACKAGES)}"
    if not extension_of(path):
        return f"must end in one of {', '.join(EXTENSIONS)}"
    if not _STACK_NAME.fullmatch(stack_name(path)):
        return "names its stack, so rename it with at most 100 letters, digits, '-', '_' or '.'"
    return None


def _name_clashes(paths: list[Path]) -> Iterator[Problem]:
    # Without case, because stacks are folders and some file systems ignore it.
    first_with: dict[str, Path] = {}
    for path in paths:
        name = stack_name(path)
        earlier = first_with.setdefault(name.lower(), path)
        if earlier != path:
            yield Problem("", f"makes the stack {name}, as {earlier} does; keep one", str(path))
    for name, path in first_with.items():
        if name.endswith("-addons") and (owner := first_with.get(name.removesuffix("-addons"))):
            yield Problem("", f"takes the name of {owner}'s add-on stack; rename it", str(path))
