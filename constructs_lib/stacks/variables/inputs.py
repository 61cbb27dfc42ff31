"""Checks a cluster file with its own values, and again with tokens for its variables."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from constructs_lib.model.base import Config
from constructs_lib.model.documents.tree import KeyPath
from constructs_lib.model.tokens import (
    CDKTF_TOKEN,
    DEPLOY_SECRET,
    RESERVED_VARIABLES,
    stand_in_token,
    variable_of,
)
from constructs_lib.stacks.variables.blocks import block_of
from constructs_lib.stacks.variables.places import NoVariableError, find_place
from constructs_lib.stacks.variables.variable import MakeToken, Variable

if TYPE_CHECKING:
    from constructs_lib.core.stack import ClusterStack

_Report = Callable[[KeyPath, str], None]
_SETTING = ("stack", "variables")


@dataclass(frozen=True)
class InputVariables:
    config_class: type[Config]
    values: Mapping[str, Any]
    context: Any
    variables: Sequence[Variable]

    def declare(self, stack: ClusterStack) -> Config:
        """Adds the variables to the stack, and gives the config that reads them."""
        # Only now, because importing cdktf starts Node.
        from constructs_lib.core.variables import StackVariables

        declared = StackVariables(stack, {each.name: block_of(each) for each in self.variables})
        return self.config_with(self.variables, declared.token)

    def config_with(self, replaced: Iterable[Variable], make: MakeToken) -> Config:
        values = self.values
        for variable in replaced:
            values = variable.place.put(values, variable.tokens(make))
        return self.config_class.model_validate(values, context=self.context)


def read_variables(
    config_class: type[Config],
    values: Mapping[str, Any],
    names: Sequence[str],
    context: Any,
    report: _Report,
) -> tuple[Config | None, InputVariables | None]:
    """The config has the file's values, and a token for each variable that has no default."""
    chosen = _choose(config_class, values, names, report)
    lacking = []
    for variable in chosen:
        if variable.place.given is None and variable.has_own_default:
            values = variable.place.put(values, variable.place.field.default)
        elif variable.place.given is None:
            lacking.append(variable)
    unread = InputVariables(config_class, values, context, chosen)
    config = _validate(unread, lacking, report)
    if config is None:
        return None, None
    variables = []
    for variable in chosen:
        try:
            variables.append(variable if variable in lacking else variable.with_value_from(config))
        except NoVariableError as refusal:
            report(_SETTING, f"{variable.input} {refusal}")
    read = InputVariables(config_class, values, context, variables)

    def report_with_cause(path: KeyPath, message: str) -> None:
        report(path, message if path == _SETTING else f"with stack.variables, {message}")

    _validate(read, variables, report_with_cause)
    return config, read


def _choose(
    config_class: type[Config], values: Mapping[str, Any], names: Sequence[str], report: _Report
) -> list[Variable]:
    taken = dict.fromkeys(RESERVED_VARIABLES, "Terraform keeps for itself")
    taken |= {variable_of(it): f"{it} has" for it in DEPLOY_SECRET.findall(repr(values))}
    chosen: list[Variable] = []
    for name in names:
        try:
            variable = Variable(name, find_place(config_class, values, name))
            variable.check()
            if variable.name in taken:
                raise NoVariableError(
                    f"needs the name {variable.name}, which {taken[variable.name]}"
                )
            for other in chosen:
                if _overlap(variable.place.path, other.place.path):
                    raise NoVariableError(f"overlaps {other.input}; keep one of them")
        except NoVariableError as refusal:
            report(_SETTING, f"{name} {refusal}")
        else:
            taken[variable.name] = f"{name} has"
            chosen.append(variable)
    return chosen


def _validate(
    inputs: InputVariables, replaced: Sequence[Variable], report: _Report
) -> Config | None:
    numbers = itertools.count()
    try:
        return inputs.config_with(
            replaced, lambda _, __, is_number: stand_in_token(next(numbers), is_number=is_number)
        )
    except ValidationError as failure:
        complaints: dict[tuple[KeyPath, str], None] = {}  # each once, in order
        for error in failure.errors():
            path = tuple(str(part) for part in error["loc"] if part not in ("", "[key]"))
            message = CDKTF_TOKEN.sub("a variable", error["msg"])
            causes = [each for each in replaced if path and _overlap(path, each.place.path)]
            if len(causes) == 1 and len(path) >= len(causes[0].place.path):
                complaints[_SETTING, _refusal(causes[0], message)] = None
            else:
                complaints[path, message] = None
        for path, message in complaints:
            report(path, message)
        return None


def _refusal(variable: Variable, message: str) -> str:
    reason = message.partition(" (got ")[0]
    if reason.startswith("must be known at synth"):
        return f"{variable.input} {reason}"
    return f"{variable.input} is refused as a variable: it {reason}"


def _overlap(one: Sequence[str | int], other: Sequence[str | int]) -> bool:
    """Whether one path is the other, or leads into it."""
    return all(str(a) == str(b) for a, b in zip(one, other, strict=False))
