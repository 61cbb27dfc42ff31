"""Values and counts as a reviewer reads them."""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from constructs_lib.review.reading.values import (
    Call,
    File,
    Reference,
    Text,
    Value,
    Word,
    path_text,
)
from constructs_lib.review.redaction import HIDDEN, is_secret_name, redact

_LONGEST_VALUE = 100
_LONGEST_SOURCE = 20_000
_BASE64 = re.compile(r"[A-Za-z0-9+/]{24,}={0,2}")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")


def some_of(names: Sequence[str], most: int) -> str:
    if len(names) <= most + 1:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most} more"


def source_text(value: Value) -> str:
    """The value much as Terraform would write it, on one line and without secrets."""
    text = ""
    for piece in _pieces(value):
        text += piece
        if len(text) > _LONGEST_SOURCE:
            break
    return text


def readable(text: str) -> str:
    """Text that was packed into one long line, as base64 or JSON, on lines again."""
    if _BASE64.fullmatch(text):
        with suppress(ValueError):
            decoded = base64.b64decode(text).decode()
            text = (
                decoded.removesuffix("\n") + "\n"
                if "".join(decoded.split()).isprintable()
                else text
            )
    if len(text) > _LONGEST_VALUE and text.startswith(("{", "[")) and "\n" not in text.strip():
        with suppress(ValueError):
            return json.dumps(json.loads(text), indent=2, ensure_ascii=False) + "\n"
    return text


def template_text(text: Text) -> str:
    return "".join(
        part if isinstance(part, str) else f"${{{source_text(part)}}}" for part in text.parts
    )


def before_and_after(old: Value, new: Value) -> str:
    """Empty if the two are written alike."""
    if isinstance(old, list) and isinstance(new, list):
        before, after = (dict.fromkeys(map(source_text, side)) for side in (old, new))
        edits = {
            "adds": [_shortened(item) for item in after if item not in before],
            "drops": [_shortened(item) for item in before if item not in after],
        }
        said = [f"{verb} {some_of(listed, 4)}" for verb, listed in edits.items() if listed]
        return "; ".join(said)
    first, second = ("(unset)" if side is None else source_text(side) for side in (old, new))
    if first == second:
        return ""
    same = next((i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), None)
    same = min(len(first), len(second)) if same is None else same
    skip = same - 20 if same > _LONGEST_VALUE - 20 else 0
    return f"{_shortened(first, skip)} → {_shortened(second, skip)}"


def _shortened(text: str, skip: int = 0) -> str:
    end = skip + _LONGEST_VALUE
    return "…" * bool(skip) + text[skip:end] + "…" * (len(text) > end)


def _pieces(value: Value) -> Iterator[str]:
    match value:
        case str():
            yield json.dumps(redact(value[:_LONGEST_SOURCE]), ensure_ascii=False)
        case Reference():
            yield path_text((value.address, *value.path))
        case File():
            yield value.path
        case Word():
            yield value.text
        case Call("sensitive", _):
            yield HIDDEN
        case Call("", row):
            yield from _between("", row, " ", "")
        case Call(name, arguments):
            yield from _between(f"{name}(", arguments, ", ", ")")
        case Text():
            yield from _pieces(template_text(value))
        case list():
            yield from _between("[", value, ", ", "]")
        case dict():
            pairs = (
                Call("", [Word(f"{key} ="), Word(HIDDEN) if holds_secret(value, key) else item])
                for key, item in value.items()
            )
            yield from _between("{", pairs, ", ", "}")
        case _:
            yield json.dumps(value)


def holds_secret(block: dict[str, Value], key: str) -> bool:
    """By the key's name, or in a name and value pair by the name."""
    name = block.get("name") if key == "value" else key
    return isinstance(name, str) and is_secret_name(name) and not isinstance(block.get(key), bool)


def _between(opener: str, values: Iterable[Value], separator: str, closer: str) -> Iterator[str]:
    yield opener
    for index, value in enumerate(values):
        yield separator * bool(index)
        yield from _pieces(value)
    yield closer
