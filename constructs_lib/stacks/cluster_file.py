"""Turns the values of one cluster file into its configs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from constructs_lib.model.base import Config
from constructs_lib.model.documents.tree import KeyPath, line_of
from constructs_lib.model.errors import InputError, Problem
from constructs_lib.model.referenced_files import FileContext
from constructs_lib.model.stack_settings import StackSettings
from constructs_lib.stacks.file_formats import ParsedFile, stack_name
from constructs_lib.stacks.packages import Package

STACK_KEY = "stack"

_Config = TypeVar("_Config", bound=Config)


@dataclass(frozen=True)
class Cluster:
    name: str
    file: Path
    package: Package
    config: Config
    settings: StackSettings | None


def read_cluster(file: ParsedFile, package: Package, referenced: set[Path]) -> Cluster:
    """Raises `InputError` with every mistake. Adds the files that it names to `referenced`."""
    if file.problems:
        raise InputError(*file.problems)
    path, values = file.path, dict(file.values)
    problems = []

    def report(field: KeyPath, message: str) -> None:
        line = line_of(file.lines, field)
        problems.append(Problem(".".join(field), message, str(path), line))

    def validate(kind: type[_Config], given: Any, *within: str) -> _Config | None:
        try:
            context = FileContext(lambda _: path.parent, referenced)
            return kind.model_validate(given, context=context)
        except ValidationError as failure:
            for error in failure.errors():
                field = (str(part) for part in error["loc"] if part not in ("", "[key]"))
                report((*within, *field), error["msg"])
            return None

    given_settings = values.pop(STACK_KEY, None)
    config = validate(package.config_class(), values)
    settings = (
        None if given_settings is None else validate(StackSettings, given_settings, STACK_KEY)
    )
    for provider in settings.provider_arguments() if settings else ():
        if provider != package.provider:
            report((STACK_KEY, "providers", provider), "is not used by this module; remove it")
    if config is None or problems:
        raise InputError(*sorted(problems, key=lambda problem: problem.line or 0))
    return Cluster(stack_name(path), path, package, config, settings)
