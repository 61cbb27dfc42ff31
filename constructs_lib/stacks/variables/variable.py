"""One input as a Terraform variable: its block, and the tokens that take the input's place."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import SecretStr

from constructs_lib.core.addresses import identifier
from constructs_lib.core.text import quoted, template
from constructs_lib.model.base import Config
from constructs_lib.model.fields import Format, OneOrMany
from constructs_lib.model.lists import AsSet, Distinct
from constructs_lib.model.secrets import Withheld
from constructs_lib.model.secrets_policy.redaction import is_secret_name
from constructs_lib.model.tokens import DEPLOY_SECRET, NOT_SECRET, has_token
from constructs_lib.stacks.variables.conditions import conditions_on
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
        place, kind = self.place, self._scalar.kind
        if self._scalar.is_group:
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
        if self._is_collection and not (place.given or self.has_own_default):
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
        if isinstance(value, list) and not self._is_collection:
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
        source, is_number = f"var.{self.name}", _TYPES[self._scalar.kind] == "number"
        if not self._is_collection:
            return make(self.name, source, is_number)
        if isinstance(self.value, Mapping):
            return {
                key: make(identifier(self.name, key), f"{source}[{quoted(key)}]", is_number)
                for key in self.value
            }
        tokens = []
        for position in range(len(self.value)):
            name, item = f"{self.name}_{position}", f"{source}[{position}]"
            if around := self._around_host(position):
                start, end = around
                host = f"trimsuffix(trimprefix({item}, {quoted(start)}), {quoted(end)})"
                tokens.append(start + make(f"{name}_host", host, False) + end)
            else:
                tokens.append(make(name, item, is_number))
        return tokens

    def block(self) -> dict[str, Any]:
        scalar = _TYPES[self._scalar.kind]
        collection = "map" if self.place.shape.kind is dict else "list"
        block: dict[str, Any] = {
            "type": f"{collection}({scalar})" if self._is_collection else scalar,
            "description": DEPLOY_SECRET.sub("a variable", self.place.field.description or ""),
            "nullable": False,
        }
        if self._is_sensitive:
            block["sensitive"] = True
        elif self.value is not None:
            block["default"] = _without_marks(self.value)
        validations = [
            {"condition": f"${{{condition}}}", "error_message": template(message)}
            for message, condition in self._validations()
        ]
        return block | ({"validation": validations} if validations else {})

    @property
    def _is_sensitive(self) -> bool:
        if self.value is not None:
            return self.is_withheld
        # User data is kept out of a config's `repr`, because it often holds keys.
        is_named_so = is_secret_name(str(self.place.path[-1]))
        return self._scalar.kind is SecretStr or is_named_so or not self.place.field.repr

    @property
    def _is_free_form(self) -> bool:
        shape = self.place.shape
        return shape.kind is Any or (shape.kind in (list, dict) and shape.item.kind is Any)

    @property
    def _is_collection(self) -> bool:
        shape = self.place.shape
        is_one = OneOrMany in shape.checks and not isinstance(self.place.given, list)
        return shape.kind in (list, dict) and not is_one

    @property
    def _scalar(self) -> Shape:
        """Of the value, or of each of its items. In a free-form value, the file decides."""
        shape, given = self.place.shape, self.place.given
        if shape.kind is Any:
            found = (kind for kind in (bool, str, int, float) if isinstance(given, kind))
            kind = next(found, Any)
            return Shape(float if kind is int else kind)
        return shape.item if shape.kind in (list, dict) else shape

    def _around_host(self, position: int) -> tuple[str, str] | None:
        is_member = self.place.edit is not None and self.place.edit.step == "member"
        found = _MEMBER_URL.fullmatch(self.value[position]) if is_member else None
        return (found[1], found[2]) if found else None

    def _formats_missed_by(self, items: list[Any]) -> Iterator[str]:
        """Terraform checks a default too, and a config may have rewritten what the file has."""
        for check in self._scalar.checks:
            if isinstance(check, Format) and not all(
                re.fullmatch(check.pattern, _without_marks(item), re.ASCII) for item in items
            ):
                yield check.wanted

    def _validations(self) -> Iterator[tuple[str, str]]:
        name, source = self.name, f"var.{self.name}"
        if not self._is_collection:
            for wanted, condition in conditions_on(self._scalar, source):
                yield f"{name} must be {wanted}.", condition
            return
        advice = "To change that, edit the cluster file and synthesize again."
        if isinstance(self.value, Mapping):
            keys = f"toset([{', '.join(map(quoted, self.value))}])"
            message = f"{name} must have exactly the keys {', '.join(self.value)}. {advice}"
            yield message, f"toset(keys({source})) == {keys}"
        else:
            count = len(self.value)
            yield f"{name} must have a length of {count}. {advice}", f"length({source}) == {count}"
            yield from self._validations_of_a_list()
        for wanted, condition in conditions_on(self._scalar, "item"):
            yield (
                f"Each of {name} must be {wanted}.",
                f"alltrue([for item in {source} : {condition}])",
            )

    def _validations_of_a_list(self) -> Iterator[tuple[str, str]]:
        name, source, checks = self.name, f"var.{self.name}", self.place.shape.checks
        members = [self._around_host(position) for position in range(len(self.value))]
        if any(members) or AsSet in checks or Distinct in checks:
            yield f"{name} must not repeat an item.", f"distinct({source}) == {source}"
        for position, around in enumerate(members):
            if around:
                start, end = around
                pattern = quoted(f"^{start}[A-Za-z0-9.-]+{end}$")
                condition = f"can(regex({pattern}, {source}[{position}]))"
                yield f"{name}[{position}] must be {start}HOST{end}.", condition


def _is_only_passed_on(place: Place) -> bool:
    edit = place.edit
    return edit is not None and edit.edit_class == "in_place" and not edit.fixed_inside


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
