"""Reads one cluster file into its configs."""

import pkgutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from constructs_lib.model.base import Config
from constructs_lib.model.documents.tree import KeyPath, TreeBuilder, line_of, mistake, read_file
from constructs_lib.model.errors import InputError, Problem
from constructs_lib.model.referenced_files import FileContext
from constructs_lib.model.stack_settings import StackSettings
from constructs_lib.stacks.packages import Package

STACK_KEY = "stack"

# By name, so that a run loads only the parsers that it needs. Longer endings come first.
_READERS = {
    ".tfvars.json": "json_reader:read_json",
    ".tfvars": "hcl_reader:read_hcl",
    ".json": "json_reader:read_json",
    ".yaml": "yaml_reader:read_yaml",
    ".yml": "yaml_reader:read_yaml",
}
EXTENSIONS = tuple(_READERS)

_Config = TypeVar("_Config", bound=Config)


@dataclass(frozen=True)
class Cluster:
    name: str
    package: Package
    config: Config
    settings: StackSettings | None


def extension_of(path: Path) -> str:
    """The ending that makes `path` a cluster file, or nothing."""
    return next((ending for ending in EXTENSIONS if path.name.lower().endswith(ending)), "")


def stack_name(path: Path) -> str:
    return path.name[: -len(extension_of(path))]


def read_cluster(path: Path, package: Package, referenced: set[Path]) -> Cluster:
    """Raises `InputError` with every mistake. Adds the files that it names to `referenced`."""
    builder = TreeBuilder()
    try:
        values = _read_values(path, builder)
    except InputError as error:
        raise InputError(*(replace(found, file=str(path)) for found in error.problems)) from None
    problems = []

    def report(field: KeyPath, message: str) -> None:
        line = line_of(builder.lines, field)
        problems.append(Problem(".".join(field), message, str(path), line))

    def validate(kind: type[_Config], given: Any, *within: str) -> _Config | None:
        try:
            return kind.model_validate(given, context=FileContext(path.parent, referenced))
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
    return Cluster(stack_name(path), package, config, settings)


def _read_values(path: Path, builder: TreeBuilder) -> dict[str, Any]:
    read = pkgutil.resolve_name(f"constructs_lib.model.documents.{_READERS[extension_of(path)]}")
    values = read(read_file(path), builder)
    if not isinstance(values, dict):
        raise mistake("must hold names with their values, not a list or a single value")
    # Editors find the schema by the first, and Terraform's JSON takes the second as a comment.
    return {name: value for name, value in values.items() if name not in ("$schema", "//")}
