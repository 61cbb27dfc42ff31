"""`stack.extends`: which files a cluster inherits from, and in what order."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from constructs_lib.model.errors import InputError, Problem, suggest
from constructs_lib.model.referenced_files import real_path
from constructs_lib.stacks.file_formats import EXTENSIONS, ParsedFile, extension_of, parse_file

STACK_KEY = "stack"
EXTENDS_KEY = "extends"
MAX_INHERITED = 100

_FIELD = (STACK_KEY, EXTENDS_KEY)


@dataclass(frozen=True)
class _Parents:
    files: list[ParsedFile]
    problems: list[Problem]


class ProjectFiles:
    """Parses each file once, however many extend it."""

    def __init__(self, cluster_files: Iterable[Path]) -> None:
        self._parsed = {_identity(path): parse_file(path) for path in cluster_files}
        self._parents: dict[ParsedFile, _Parents] = {}
        self._extended: set[Path] = set()

    def is_extended(self, path: Path) -> bool:
        """By any file whose lineage has been asked for."""
        return _identity(path) in self._extended

    def lineage(self, cluster_file: Path) -> list[ParsedFile]:
        """Each file once, after all that it wins over. Raises `InputError`."""
        own = self._parsed[_identity(cluster_file)]
        wins_over: dict[ParsedFile, list[ParsedFile]] = {}
        problems: list[Problem] = []

        def gather(chain: list[ParsedFile]) -> None:
            file = chain[-1]
            parents = self._parents_of(file)
            wins_over[file] = list(parents.files)
            if len(wins_over) > MAX_INHERITED + 1:
                message = f"leads to more than the limit of {MAX_INHERITED} files"
                raise InputError(own.problem(_FIELD, message))
            problems.extend([*file.problems, *parents.problems])
            for parent in parents.files:
                if parent in chain:
                    problems.append(_loop(chain[chain.index(parent) :]))
                elif parent not in wins_over:
                    gather([*chain, parent])
            for earlier, later in pairwise(parents.files):
                wins_over[later].insert(0, earlier)

        gather([own])
        if problems:
            raise InputError(*problems)
        return _in_order(own, wins_over)

    def _parents_of(self, file: ParsedFile) -> _Parents:
        if file not in self._parents:
            parents = self._parents[file] = _Parents([], [])
            for name in _names_in(file):
                try:
                    parent = self._named(name, file.path.parent)
                    if parent in parents.files:
                        raise ValueError(f"names {name} twice; keep one")
                    parents.files.append(parent)
                except ValueError as error:
                    parents.problems.append(file.problem(_FIELD, str(error)))
        return self._parents[file]

    def _named(self, name: object, folder: Path) -> ParsedFile:
        if not isinstance(name, str):
            raise ValueError('must be a list of paths, like ["../shared/org.yaml"]')
        path = folder / name
        if not os.path.isfile(path):  # noqa: PTH113  Path.is_file can raise
            raise ValueError(f"{name} is not a file; {_advice_for_missing(path, folder)}")
        if not extension_of(path):
            raise ValueError(f"{name} must end in one of {', '.join(EXTENSIONS)}")
        identity = _identity(path)
        self._extended.add(identity)
        if identity not in self._parsed:
            # Behind a link, `..` leads elsewhere than it seems to.
            short = Path(os.path.normpath(path))
            self._parsed[identity] = parse_file(short if _identity(short) == identity else path)
        return self._parsed[identity]


def _identity(path: Path) -> Path:
    """A link to a file is a file of its own, since its paths start from where the link is."""
    return real_path(path.parent) / path.name


def _names_in(file: ParsedFile) -> Sequence[object]:
    settings = file.values.get(STACK_KEY)
    names = settings.get(EXTENDS_KEY) if isinstance(settings, dict) else None
    if names is None:
        return []
    # One too many is enough to pass the limit.
    return names[: MAX_INHERITED + 1] if isinstance(names, list) else [names]


def _advice_for_missing(path: Path, folder: Path) -> str:
    try:
        beside = [each.name for each in path.parent.iterdir() if extension_of(each)]
    except (OSError, ValueError):
        beside = []
    return suggest(path.name, beside) if beside else f"paths here start from {folder}"


def _loop(files: list[ParsedFile]) -> Problem:
    """The same problem, from whichever of its files the loop was entered."""
    start = files.index(min(files, key=lambda file: file.path))
    steps = " extends ".join(str(file.path) for file in (*files[start:], *files[: start + 1]))
    return files[start].problem(_FIELD, f"makes a loop: {steps}; take out one step")


def _in_order(own: ParsedFile, wins_over: dict[ParsedFile, list[ParsedFile]]) -> list[ParsedFile]:
    placed: dict[ParsedFile, None] = {}

    def place(chain: list[ParsedFile]) -> None:
        file = chain[-1]
        for earlier in wins_over[file]:
            if earlier in chain:
                message = (
                    f"would put {earlier.path} both before and after {file.path}; "
                    "list files in one order everywhere, each before those that extend it"
                )
                raise InputError(own.problem(_FIELD, message))
            if earlier not in placed:
                place([*chain, earlier])
        placed[file] = None

    place([own])
    return list(placed)
