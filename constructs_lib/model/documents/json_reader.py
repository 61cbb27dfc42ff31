"""Reads JSON, with the comments and trailing commas that editors allow."""

import json
import re
from typing import Any

from constructs_lib.model.documents.tree import (
    KeyPath,
    SpeltNumber,
    TreeBuilder,
    mistake,
    syntax_error,
    too_deep,
)

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|#[^\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_KEY_OR_LAST_COMMA = re.compile(rf"({_STRING})(\s*+:)?|,(?=\s*+[]}}])|\n")


def read_json(source: str, builder: TreeBuilder) -> Any:
    def convert(path: KeyPath, node: Any) -> Any:
        if isinstance(node, tuple):
            keys = ((key.partition(":"), value) for key, value in node)
            entries = ((key, int(line), value) for (line, _, key), value in keys)
            return builder.mapping(path, entries, convert)
        if isinstance(node, list):
            return builder.sequence(path, node, convert)
        return builder.text(path, node) if isinstance(node, str) else node

    if not source.strip():
        return {}
    try:
        tree = json.loads(_prepare(source), object_pairs_hook=tuple, parse_float=SpeltNumber)
    except json.JSONDecodeError as error:
        raise syntax_error(f"is not valid JSON: {error.msg}", error.lineno, source) from None
    except ValueError:
        raise mistake("holds a number with too many digits") from None
    except RecursionError:
        raise too_deep() from None
    return convert((), tree)


def _prepare(source: str) -> str:
    """Strict JSON on the same lines. Each key gets its line in front, as `json` keeps none."""
    line = 1

    def rewrite(match: re.Match[str]) -> str:
        nonlocal line
        found = f'"{line}:{match[0][1:]}' if match[2] else match[0]
        line += found.count("\n")
        return "" if found == "," else found

    uncommented = _COMMENT.sub(lambda match: match[1] or "\n" * match[0].count("\n"), source)
    return _KEY_OR_LAST_COMMA.sub(rewrite, uncommented)
