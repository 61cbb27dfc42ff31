"""One input as a Terraform variable, and the tokens that take its place in the config."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import SecretStr

from constructs_lib.core.addresses import identifier
from constructs_lib.core.text import quoted
from constructs_lib.model.base import Config
from constructs_lib.model.fields import Format, OneOrMany
from constructs_lib.model.secrets import Withheld
from constructs_lib.model.secrets_policy.redaction import is_secret_name
from constructs_lib.model.tokens import NOT_SECRET, has_token
from constructs_lib.stacks.variables.places import NoVariableError, Place, Shape

# Takes a name, the Terraform source of a value and whether that is a number, and gives a token.
MakeToken = Callable[[str, str, bool], Any]

_TYPES = {str: "string", SecretStr: "string", int: "number", float: "number"}
# Synth must know the port of each of etcd's members, so only the host is left to the variable.
_MEMBER_URL = re.compile(r"(https://)[^:/]+(:\d+)")


@dataclass(frozen=True)
class Variable:
    # As `stack.variables` has it.
    input: str
    place: Place
    # What the config makes of the file's value, or the input's own default. None for neither.
    value: Any = None
    # The value is a secret's, and gives only the variable's shape.
    is_withheld: bool = False

    @property
    def name(self) -> str:
        return identifier(self.input)

    def check(self) -> None:
        """Refuses what no value in the file could make a variable of."""
        place, kind = self.place, self.scalar.kind
        if self.scalar.is_group:
            inside = self.input if place.shape.is_group else f"{self.input}.NAME"
            raise NoVariableError(f"is a group of inputs; name one of them, as {inside}.INPUT")
        if kind in (bool, Literal):
            raise NoVariableError("chooses what is built, so it must be known at synth")
        if place.edit and place.edit.step and place.shape.kind is not list:
            raise NoVariableError("moves in steps, which the guards must count at synth")
        if self._is_free_form and not _is_only_passed_on(place):
            raise NoVariableError("may hold guarded settings, so synth must be able to read it")
        if kind not in _TYPES:
            advice = f"name a string or a number that the file has inside it, as {self.input}.KEY"
            raise NoVariableError(f"has no one type; {advice}")
        if self.is_collection and not (place.given or self.has_own_default):
            raise NoVariableError("needs its items in the file, as synth must know how many")

    @property
    def has_own_default(self) -> bool:
        field = self.place.field
        is_whole_field = self.place.shape.type == Shape.of(field.annotation).type
        return (
            is_whole_field and not field.is_required() and field.default not in (None, "", [], {})
        )

    def with_value_from(self, config: Config) -> "Variable":
        value = self.place.value_in(config)
        if value is None:
            return self  # the originals write "" for a value that is not set
        if isinstance(value, list) and not self.is_collection:
            value = value[0]
        items = [_revealed(item) for item in _items(value)]
        if any(map(has_token, items)):
            raise NoVariableError("has a deploy-time secret, which a default cannot hold")
        for wanted in self._formats_missed_by(items):
            raise NoVariableError(f"must be {wanted} to be a variable")
        # Google's switch makes a secret of all user data, whatever it holds.
        is_switched = not self.place.field.repr and getattr(config, "secret_user_data", False)
        is_secret = any(isinstance(item, SecretStr | Withheld) for item in _items(value))
        return Variable(self.input, self.place, value, is_secret or is_switched)

    def tokens(self, make: MakeToken) -> Any:
        """What the config gets in the input's place."""
        source, is_number = f"var.{self.name}", self.scalar_type == "number"
        if not self.is_collection:
            return make(self.name, source, is_number)
        if isinstance(self.value, Mapping):
            return {
                key: make(identifier(self.name, key), f"{source}[{quoted(key)}]", is_number)
                for key in self.value
            }
        tokens = []
        for position in range(len(self.value)):
            name, item = f"{self.name}_{position}", f"{source}[{position}]"
            if around := self.around_host(position):
                start, end = around
                host = f"trimsuffix(trimprefix({item}, {quoted(start)}), {quoted(end)})"
                tokens.append(start + make(f"{name}_host", host, False) + end)
            else:
                tokens.append(make(name, item, is_number))
        return tokens

    @property
    def scalar_type(self) -> str:
        return _TYPES[self.scalar.kind]

    @property
    def default(self) -> Any:
        return None if self.is_sensitive else _without_marks(self.value)

    @property
    def is_sensitive(self) -> bool:
        if self.value is not None:
            return self.is_withheld
        # User data is kept out of a config's `repr`, because it often holds keys.
        is_named_so = is_secret_name(str(self.place.path[-1]))
        return self.scalar.kind is SecretStr or is_named_so or not self.place.field.repr

    @property
    def _is_free_form(self) -> bool:
        shape = self.place.shape
        return shape.kind is Any or (shape.kind in (list, dict) and shape.item.kind is Any)

    @property
    def is_collection(self) -> bool:
        shape = self.place.shape
        is_one = OneOrMany in shape.checks and not isinstance(self.place.given, list)
        return shape.kind in (list, dict) and not is_one

    @property
    def scalar(self) -> Shape:
        """Of the value, or of each of its items. In a free-form value, the file decides."""
        shape, given = self.place.shape, self.place.given
        if shape.kind is Any:
            found = (kind for kind in (bool, str, int, float) if isinstance(given, kind))
            kind = next(found, Any)
            return Shape(float if kind is int else kind)
        return shape.item if shape.kind in (list, dict) else shape

    def around_host(self, position: int) -> tuple[str, str] | None:
        """What stands before and after the host, if that item is the URL of an etcd member."""
        is_member = self.place.edit is not None and self.place.edit.step == "member"
        found = _MEMBER_URL.fullmatch(self.value[position]) if is_member else None
        return (found[1], found[2]) if found else None

    def _formats_missed_by(self, items: list[Any]) -> Iterator[str]:
        """Terraform checks a default too, and a config may have rewritten what the file has."""
        for check in self.scalar.checks:
            if isinstance(check, Format) and not all(
                re.fullmatch(check.pattern, _without_marks(item), re.ASCII) for item in items
            ):
                yield check.wanted


def _is_only_passed_on(place: Place) -> bool:
    edit = place.edit
    if edit is None or edit.value or edit.fixed_inside:
        return False
    return edit.edit_class == "in_place"


def _items(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return list(value.values())
    return value if isinstance(value, list) else [value]


def _revealed(item: Any) -> Any:
    return item.get_secret_value() if isinstance(item, SecretStr) else item


def _without_marks(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _without_marks(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_marks, value))
    return value.replace(NOT_SECRET, "") if isinstance(value, str) else value
