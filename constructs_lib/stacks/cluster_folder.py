"""Finds the cluster files of a project: `clusters/<package>/<stack>.<extension>`."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from constructs_lib.model.errors import InputError, Problem, suggest
from constructs_lib.model.referenced_files import real_path
from constructs_lib.model.stack_names import cluster_stack_of
from constructs_lib.stacks.clashes import name_clashes, resource_clashes
from constructs_lib.stacks.cluster_file import Cluster, read_cluster
from constructs_lib.stacks.file_formats import EXTENSIONS, extension_of, stack_name
from constructs_lib.stacks.inheritance import ProjectFiles
from constructs_lib.stacks.lookalikes import has_inputs_of, has_telling_name
from constructs_lib.stacks.merged_file import MergedFile
from constructs_lib.stacks.packages import PACKAGES

_SHARED_FOLDER = "shared"
# Hidden files, and what editors and merge tools leave behind.
_PASSED_OVER = re.compile(r"[.#~].*|.*(~|\.(bak|orig|rej|old|save|sw[a-p]|tmp))", re.IGNORECASE)
_STACK_NAME = re.compile(r"\w[\w.-]{0,99}")
_MOST_NAMED = 3


def default_folder() -> Path:
    return Path(os.environ.get("CLUSTERS_DIR") or "clusters")


def read_clusters(folder: Path) -> list[Cluster]:
    """Raises `InputError` with the mistakes of every file."""
    return _read(folder, _all_files(folder))


def read_clusters_around(folder: Path, stacks: Collection[str]) -> tuple[list[Cluster], set[str]]:
    """The clusters of those stacks and all that could clash with them, and every file's stack.

    Only clusters of one module can make the same things, so the others are not opened.
    """
    files = _all_files(folder)
    placed = [path for path in files if not _misplaced(folder, path)]
    names = set(map(stack_name, placed))
    wanted = {*stacks, *map(cluster_stack_of, stacks)}
    modules = {path.parent for path in placed if stack_name(path) in wanted}
    # What looks like a mistake may be a file that a cluster of another module names.
    with suppress(InputError):
        if not any(name_clashes(placed)):
            return _read(folder, [path for path in placed if path.parent in modules]), names
    clusters = _read(folder, files)
    return clusters, {cluster.name for cluster in clusters}


def _read(folder: Path, files: list[Path]) -> list[Cluster]:
    placed = [path for path in files if not _misplaced(folder, path)]
    project = ProjectFiles(placed)
    outcomes: dict[Path, Cluster | InputError] = {}
    referenced: set[Path] = set()
    for path in placed:
        try:
            source = MergedFile(project.lineage(path))
            outcomes[path] = read_cluster(path, source, PACKAGES[path.parent.name], referenced)
        except InputError as error:
            outcomes[path] = error

    clusters: list[Cluster] = []
    with_a_stack: list[Path] = []
    # Each with the file whose reading found it.
    found: list[tuple[Path, Problem]] = []
    for path in files:
        outcome = outcomes.get(path)
        # A file that a cluster names, such as a patch, is not a cluster itself.
        if _is_referenced(path, referenced, is_placed=outcome is not None):
            if outcome and has_inputs_of(path, [PACKAGES[path.parent.name]]):
                message = "holds a cluster's inputs, but a cluster names it as one of its files"
                found.append((path, Problem("", f"{message}; correct that name", str(path))))
        elif outcome:
            with_a_stack.append(path)
            if isinstance(outcome, Cluster):
                clusters.append(outcome)
            else:
                found += [(path, problem) for problem in outcome.problems]
        elif not project.is_extended(path) and (complaint := _wrongly_passed_over(folder, path)):
            found.append((path, Problem("", complaint, str(path))))
    found += [(cluster.file, problem) for cluster, problem in resource_clashes(clusters)]
    problems = [*_each_once(found), *name_clashes(with_a_stack)]
    if not clusters and not problems:
        example = folder / "flannel" / "overlay.tfvars"
        problems.append(Problem("", f"has no cluster files, such as {example}", str(folder)))
    if problems:
        raise InputError(*problems)
    return clusters


def _is_referenced(path: Path, referenced: set[Path], *, is_placed: bool) -> bool:
    """Itself, or as part of a folder such as a chart. A folder never hides a cluster."""
    if not referenced:
        return False
    real = real_path(path)
    return real in referenced or (not is_placed and not referenced.isdisjoint(real.parents))


def _each_once(found: Iterable[tuple[Path, Problem]]) -> Iterator[Problem]:
    """A value may be wrong in only some of the clusters that inherit it, so they are named."""
    finders: dict[Problem, dict[Path, None]] = {}
    for path, problem in found:
        finders.setdefault(problem, {})[path] = None
    for problem, paths in finders.items():
        if Path(problem.file) in paths:
            yield problem
        else:
            heirs = ", ".join(map(stack_name, list(paths)[:_MOST_NAMED]))
            more = f" and {len(paths) - _MOST_NAMED} more" if len(paths) > _MOST_NAMED else ""
            yield replace(problem, message=f"{problem.message} (inherited by {heirs}{more})")


def _all_files(folder: Path) -> list[Path]:
    if not os.path.isdir(folder):  # noqa: PTH112  Path.is_dir can raise
        message = "is not a folder; run from the project's root, or set CLUSTERS_DIR"
        raise InputError(Problem("", message, str(folder)))
    try:
        return list(_files_under(folder, above=()))
    except OSError as error:
        raise InputError(Problem("", f"cannot be read: {error.strerror}", error.filename)) from None


def _files_under(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    # A link that leads back up would have no end.
    if any(earlier.is_relative_to(real) for earlier in above):
        return
    for path in sorted(folder.iterdir()):
        if not _PASSED_OVER.fullmatch(path.name) and (above or path.name != _SHARED_FOLDER):
            yield from _files_under(path, (*above, real)) if path.is_dir() else [path]


def _misplaced(folder: Path, path: Path) -> str | None:
    """Why the file is not read as a cluster."""
    first, *rest = path.relative_to(folder).parts
    if not rest:
        return f"must be in a folder named after its module: {', '.join(PACKAGES)}"
    if first not in PACKAGES:
        return (
            f"is in {first}, which is not a module; {suggest(first, [*PACKAGES, _SHARED_FOLDER])}"
        )
    if len(rest) > 1:
        return (
            f"looks like a cluster, but subfolders are not read; move it to {folder / first}, "
            "or start its name or its folder's with a dot to leave it out"
        )
    if not extension_of(path):
        return f"must end in one of {', '.join(EXTENSIONS)}"
    if not _STACK_NAME.fullmatch(stack_name(path)):
        return "names its stack, so rename it with at most 100 letters, digits, '-', '_' or '.'"
    return None


def _wrongly_passed_over(folder: Path, path: Path) -> str | None:
    """Passing over a file that was meant as a cluster would silently drop it from the output."""
    if not path.exists():
        return "is a link that leads nowhere; mend it or remove it"
    first, *rest = path.relative_to(folder).parts
    packages = [PACKAGES[first]] if first in PACKAGES else PACKAGES.values()
    if has_telling_name(path, in_subfolder=len(rest) > 1) or has_inputs_of(path, packages):
        return _misplaced(folder, path)
    return None
