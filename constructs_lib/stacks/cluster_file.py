"""Turns the values of one cluster file into its configs."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from pydantic import Field, ValidationError

from constructs_lib.model.base import Config
from constructs_lib.model.documents.tree import KeyPath
from constructs_lib.model.errors import InputError
from constructs_lib.model.fields import KnownText, OneOrMany
from constructs_lib.model.lists import AsSet
from constructs_lib.model.referenced_files import FileContext
from constructs_lib.model.stack_settings import StackSettings
from constructs_lib.stacks.file_formats import stack_name
from constructs_lib.stacks.inheritance import STACK_KEY
from constructs_lib.stacks.merged_file import MergedFile
from constructs_lib.stacks.packages import Package

if TYPE_CHECKING:
    from constructs_lib.stacks.variables import InputVariables

_Config = TypeVar("_Config", bound=Config)
_UNKNOWN = "is not a known input"


class FileSettings(StackSettings):
    """Where state lives, how providers connect, and what the file inherits and exposes."""

    # Already merged away when this is checked. It is here for the schema and for suggestions.
    extends: Annotated[list[str], OneOrMany] = Field(
        [], description="Files to inherit from, relative to this one. Later ones win."
    )
    variables: Annotated[list[KnownText], AsSet] = Field(
        [], description="The inputs that become Terraform variables."
    )


@dataclass(frozen=True)
class Cluster:
    name: str
    file: Path
    package: Package
    config: Config
    settings: StackSettings | None
    source: MergedFile
    variables: "InputVariables | None" = None


def read_cluster(
    path: Path, source: MergedFile, package: Package, referenced: set[Path]
) -> Cluster:
    """Raises `InputError` with every mistake. Adds the files that it names to `referenced`."""
    context = FileContext(source.folder_of, referenced)
    mistakes: list[tuple[KeyPath, str]] = []

    def report(field: KeyPath, message: str) -> None:
        mistakes.append((field, message))

    def validate(kind: type[_Config], given: Any, *within: str) -> _Config | None:
        try:
            return kind.model_validate(given, context=context)
        except ValidationError as failure:
            for error in failure.errors():
                field = (str(part) for part in error["loc"] if part not in ("", "[key]"))
                report((*within, *field), error["msg"])
            return None

    values = dict(source.values)
    settings = variables = None
    if (given_settings := values.pop(STACK_KEY, None)) is not None:
        settings = validate(FileSettings, given_settings, STACK_KEY)
    unused = settings.provider_arguments().keys() - {package.provider} if settings else ()
    for provider in unused:
        # One shared file can serve several modules.
        if not source.is_inherited(field := (STACK_KEY, "providers", provider)):
            report(field, "is not used by this module; remove it")
    if settings and settings.providers and unused:
        used = settings.providers.model_copy(update=dict.fromkeys(unused))
        settings = settings.model_copy(update={"providers": used})
    if settings and settings.variables:
        from constructs_lib.stacks.variables import read_variables

        config, variables = read_variables(
            package.config_class(), values, settings.variables, context, report
        )
    else:
        config = validate(package.config_class(), values)
    # Taking a key out of a shared file must not break the clusters that unset it.
    dropped = [
        field for field, said in mistakes if _UNKNOWN not in said and source.drop_null(field)
    ]
    if dropped:
        return read_cluster(path, source, package, referenced)
    if config is None or mistakes:
        problems = [source.problem(field, message) for field, message in mistakes]
        raise InputError(*sorted(problems, key=lambda it: (it.file, it.line or 0, it.field)))
    return Cluster(stack_name(path), path, package, config, settings, source, variables)
