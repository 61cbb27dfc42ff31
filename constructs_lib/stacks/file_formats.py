"""Parses a cluster file by its extension."""

import pkgutil
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from constructs_lib.model.documents.tree import KeyPath, TreeBuilder, line_of, mistake, read_file
from constructs_lib.model.errors import InputError, Problem

# By name, so that a run loads only the parsers that it needs. Longer endings come first.
_READERS = {
    ".tfvars.json": "json_reader:read_json",
    ".tfvars": "hcl_reader:read_hcl",
    ".json": "json_reader:read_json",
    ".yaml": "yaml_reader:read_yaml",
    ".yml": "yaml_reader:read_yaml",
}
EXTENSIONS = tuple(_READERS)


@dataclass(frozen=True, eq=False)
class ParsedFile:
    path: Path
    values: dict[str, Any] = field(default_factory=dict)
    lines: dict[KeyPath, int] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def problem(self, keys: KeyPath, message: str) -> Problem:
        return Problem(".".join(keys), message, str(self.path), line_of(self.lines, keys))


def extension_of(path: Path) -> str:
    """The ending that makes `path` a cluster file, or nothing."""
    return next((ending for ending in EXTENSIONS if path.name.lower().endswith(ending)), "")


def stack_name(path: Path) -> str:
    return path.name[: -len(extension_of(path))]


def parse_file(path: Path, extension: str = "") -> ParsedFile:
    """In the format of its own extension, unless another is given."""
    reader = _READERS[extension or extension_of(path)]
    read = pkgutil.resolve_name(f"constructs_lib.model.documents.{reader}")
    builder = TreeBuilder()
    try:
        values = read(read_file(path), builder)
        if not isinstance(values, dict):
            raise mistake("must hold names with their values, not a list or a single value")
    except InputError as error:
        return ParsedFile(path, problems=[replace(one, file=str(path)) for one in error.problems])
    # Editors find the schema by the first, and Terraform's JSON takes the second as a comment.
    inputs = {name: value for name, value in values.items() if name not in ("$schema", "//")}
    return ParsedFile(path, inputs, builder.lines)
