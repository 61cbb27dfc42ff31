"""Policies and manifests as data, even when they are text with deferred values in it."""

import json
import re
from collections.abc import Callable
from typing import Any

from constructs_lib.review.reading.stack import Stack
from constructs_lib.review.reading.values import Call, File, Text, Value

_HOLE = "kubesynth-hole-{}-"
_WRITTEN_HOLE = re.compile(r"kubesynth-hole-(\d+)-")


def json_document(stack: Stack, value: Value) -> Value:
    """The data that `value` encodes, or else `value` itself."""
    return _document(stack.known(value), json.loads, ValueError)


def yaml_documents(stack: Stack, value: Value) -> Value:
    # Imported late, since most reviews meet no manifest.
    import yaml

    def load(text: str) -> list[Any]:
        return list(yaml.load_all(text, yaml.CBaseLoader))

    return _document(stack.known(value), load, yaml.YAMLError)


def _document(value: Value, load: Callable[[str], Any], error: type[Exception]) -> Value:
    if isinstance(value, Call) and value.name in ("jsonencode", "yamlencode") and value.arguments:
        return value.arguments[0]
    if not isinstance(value, str | Text):
        return value
    holes: list[Value] = []
    try:
        return _filled(load(_with_holes(value, holes)), holes, {})
    except error:
        return value


def _with_holes(value: Value, holes: list[Value]) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Text | File):
        parts = value.parts if isinstance(value, Text) else [value.content]
        return "".join(_with_holes(part, holes) for part in parts)
    is_encoded = isinstance(value, Call) and value.name == "jsonencode" and value.arguments
    holes.append(value.arguments[0] if is_encoded else value)
    hole = _HOLE.format(len(holes) - 1)
    return f'"{hole}"' if is_encoded else hole


def _filled(data: Any, holes: list[Value], seen: dict[int, Value]) -> Value:
    if isinstance(data, dict | list):
        # YAML's aliases share their parts, and must go on doing so.
        if id(data) not in seen:
            seen[id(data)] = (
                {key: _filled(item, holes, seen) for key, item in data.items()}
                if isinstance(data, dict)
                else [_filled(item, holes, seen) for item in data]
            )
        return seen[id(data)]
    if not isinstance(data, str) or len(pieces := _WRITTEN_HOLE.split(data)) == 1:
        return data
    pieces[1::2] = [holes[int(n)] if int(n) < len(holes) else n for n in pieces[1::2]]
    return pieces[1] if pieces[::2] == ["", ""] else Text(pieces)
