"""A value as far as it is known before a plan: JSON data, with these nodes for the rest.

Locals and side files are already filled in, and are shared rather than copied.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

Value = Any
Path = tuple[str | int, ...]


@dataclass(eq=False)
class Reference:
    """An attribute of a resource, data source, module or variable."""

    stack: str
    address: str
    path: Path = ()


@dataclass(eq=False)
class Text:
    """Strings, with other values between them."""

    parts: list[Value]


@dataclass(eq=False)
class File:
    stack: str
    path: str
    content: Value
    # What `templatefile` is given.
    variables: dict[str, Value] | None = None


@dataclass(eq=False)
class Call:
    """A function call. With no name, any other syntax, as a row of words and values."""

    name: str
    arguments: list[Value]


@dataclass(eq=False)
class Word:
    """An operator, a keyword or a name that means nothing to us."""

    text: str


def is_scalar(value: Value) -> bool:
    return isinstance(value, str | int | float)


def scalar_text(value: str | float) -> str:
    """Terraform converts freely between these, so 8 and "8" are one value."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def is_ignition_config(value: Value) -> bool:
    return isinstance(value, dict) and dig(value, ("ignition", "version")) is not None


def is_true(value: Value) -> bool:
    return value is True or value == "true"


def whole_number(value: Value) -> int | None:
    try:
        return int(value) if is_scalar(value) else None
    except (ValueError, OverflowError):
        return None


def items(value: Value) -> list[Value]:
    """A list as it is, and one value as a list. JSON may write a single block either way."""
    return value if isinstance(value, list) else [] if value is None else [value]


def blocks(value: Value) -> list[dict[str, Value]]:
    return [item for item in items(value) if isinstance(item, dict)]


def dig(value: Value, path: Iterable[str | int]) -> Value:
    """What is written at `path`, or None."""
    for key in path:
        if isinstance(key, int):
            value = items(value)[key] if 0 <= key < len(items(value)) else None
        else:
            value = next(iter(blocks(value)), {}).get(key)
    return value


def children(value: Value) -> list[Value]:
    match value:
        case dict():
            return list(value.values())
        case list(inner) | Text(inner) | Call(_, inner):
            return inner
        case File():
            return [value.content]
    return []


def nodes(value: Value) -> Iterator[Value]:
    """`value` and all that is in it, each once."""
    seen, pending = set(), [value]
    while pending:
        current = pending.pop()
        if id(current) not in seen:
            seen.add(id(current))
            yield current
            pending += reversed(children(current))


def references(value: Value) -> Iterator[Reference]:
    return (node for node in nodes(value) if isinstance(node, Reference))


def path_text(path: Path) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")


def names(path: Path) -> tuple[str, ...]:
    """The path without its positions in lists."""
    return tuple(key for key in path if isinstance(key, str))
