"""Finds the input that a dotted name in `stack.variables` means."""

import types
import typing
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic.fields import FieldInfo

from constructs_lib.model.base import Config
from constructs_lib.model.classified import own_edit
from constructs_lib.model.edits import Edit
from constructs_lib.model.errors import suggest


class NoVariableError(Exception):
    """Its text completes a sentence that starts with the input's name."""


@dataclass(frozen=True)
class Shape:
    """A field's type without its `Annotated` and `| None`, and the checks that those carried."""

    type: Any
    checks: tuple[Any, ...] = ()

    @classmethod
    def of(cls, annotation: Any, *checks: Any) -> "Shape":
        origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
        if origin is Annotated:
            return cls.of(arguments[0], *_unpacked(arguments[1:]), *checks)
        choices = [each for each in arguments if each is not types.NoneType]
        if origin in (typing.Union, types.UnionType) and len(choices) == 1:
            return cls.of(choices[0], *checks)
        return cls(annotation, checks)

    @property
    def kind(self) -> Any:
        """`list` for a list of anything, and so on."""
        return typing.get_origin(self.type) or self.type

    @property
    def item(self) -> "Shape":
        """Of a list's items or a map's values. All that is inside a free-form value is one too."""
        return self if self.type is Any else Shape.of(typing.get_args(self.type)[-1])

    @property
    def is_group(self) -> bool:
        return isinstance(self.kind, type) and issubclass(self.kind, Config)


@dataclass(frozen=True)
class Place:
    """An input, or an entry inside one."""

    # From the top of the file's values. A number is a position in a list.
    path: tuple[str | int, ...]
    shape: Shape
    # The innermost field on that path, and its edit class.
    field: FieldInfo
    edit: Edit | None
    # What the file has there.
    given: Any

    def value_in(self, config: Config) -> Any:
        found: Any = config
        for step in self.path:
            found = getattr(found, str(step)) if isinstance(found, Config) else found[step]
        return found

    def put(self, values: Mapping[str, Any], value: Any) -> dict[str, Any]:
        """A copy of a file's values, with `value` in this place."""
        return dict(_put(values, self.path, value))


def find_place(config_class: type[Config], values: Mapping[str, Any], name: str) -> Place:
    place = Place((), Shape(config_class), FieldInfo(), None, values)
    rest = name
    while True:
        step, inner = _step_into(place, rest, before=name.removesuffix(rest))
        if step == rest:
            return inner
        place, rest = inner, rest.removeprefix(f"{step}.")


def _step_into(place: Place, rest: str, before: str) -> tuple[str, Place]:
    """The start of `rest` that names something in `place`, and that thing."""
    shape, first = place.shape, rest.partition(".")[0]
    given = place.given if isinstance(place.given, Mapping) else {}
    if shape.is_group:
        fields = shape.kind.model_fields
        if first not in fields:
            raise _unknown("is not a known input", before, first, fields)
        field = fields[first]
        inner = Shape.of(field.annotation, *field.metadata)
        edit = own_edit(field) or place.edit
        return first, Place((*place.path, first), inner, field, edit, given.get(first))

    entries = dict(_entries(place))
    # A key may have dots of its own, as a file's path or a label has.
    named = [key for key in entries if rest == key or rest.startswith(f"{key}.")]
    if named:
        key = max(named, key=len)
        step = entries[key]
        return key, replace(
            place, path=(*place.path, step), shape=shape.item, given=place.given[step]
        )
    if shape.kind is dict and shape.item.kind is str:
        return rest, replace(place, path=(*place.path, rest), shape=shape.item, given=None)
    if entries:
        raise _unknown("is not in the file", before, first, entries)
    raise NoVariableError(f"is not in the file, where {before.removesuffix('.')} has no names")


def _entries(place: Place) -> Iterator[tuple[str, str | int]]:
    """The names inside a map or a list of groups, each with its key or position."""
    if isinstance(place.given, Mapping) and place.shape.kind in (dict, Any):
        yield from ((str(key), key) for key in place.given)
    elif isinstance(place.given, list) and place.shape.kind is list:
        for position, item in enumerate(place.given):
            if isinstance(item, Mapping) and "name" in item:
                yield str(item["name"]), position


def _unknown(complaint: str, before: str, name: str, known: typing.Iterable[str]) -> Exception:
    return NoVariableError(
        f"{complaint}; {suggest(name, known).replace('mean ', f'mean {before}')}"
    )


def _unpacked(checks: tuple[Any, ...]) -> Iterator[Any]:
    for check in checks:
        yield from check.metadata if isinstance(check, FieldInfo) else [check]


def _put(around: Any, path: tuple[str | int, ...], value: Any) -> Any:
    if not path:
        return value
    step, *rest = path
    if isinstance(step, int):
        return [*around[:step], _put(around[step], tuple(rest), value), *around[step + 1 :]]
    around = around or {}
    if not isinstance(around, Mapping):
        return around  # which the config will refuse
    return {**around, step: _put(around.get(step), tuple(rest), value)}
