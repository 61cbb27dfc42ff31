"""Keeps text as text. Terraform reads every string in its JSON as a template."""

import copy
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from constructs_lib.model.tokens import CDKTF_TOKEN, DEPLOY_SECRET, SCALAR_TOKEN

# Most strings are plain words or hold only tokens, and are templates as they stand.
_MAY_NEED_ESCAPES = re.compile(r"[%\r\ufeff]|\$(?!\{TfToken\[[\w:.-]+\]\})")
_SIGNS_BEFORE_BRACE = re.compile(r"(?<![$%])[$%]++(?=\{|\Z)")
_SIGNS_AT_END = re.compile(r"(?<![$%])[$%]++\Z")
_LONE_RETURN = re.compile(r"(?<![$%])([$%]*+)\r(?!\n)")
_STRING_OR_SECRET = re.compile(rf'"(?:[^"\\]|\\.)*+"|(?P<secret>{DEPLOY_SECRET.pattern})')
_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f]')
_SHORT_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n"}
_SPELT_OUT = r'${"\g<0>"}'


@dataclass(frozen=True)
class Expression:
    """Terraform source, as opposed to text. It may hold tokens."""

    source: str

    def __post_init__(self) -> None:
        # CDKTF takes the first closing brace for the end of the expression.
        if "}" in "".join(CDKTF_TOKEN.split(self.source)[:-1]):
            raise ValueError(f"no token may follow a closing brace in {self.source}")


def template(text: str, interpolate: Callable[[str], str] | None = None) -> str:
    """The Terraform template that evaluates to `text`, with its tokens filled in.

    Tokens stay for CDKTF to resolve, unless `interpolate` gives what to write for each.
    """
    *leading, last = SCALAR_TOKEN.split(text)
    written = []
    for literal, token in zip(leading[::2], leading[1::2], strict=True):
        # A $ just before a token would escape it, so it is spelt out.
        if interpolate:
            written += [_SIGNS_AT_END.sub(_SPELT_OUT, _escape(literal)), interpolate(token)]
        else:
            # CDKTF takes even "$${" for an opening, and would drop the next token's braces.
            written += [_SIGNS_BEFORE_BRACE.sub(_SPELT_OUT, literal), token]
    joined = "".join([*written, _escape(last)])
    if "\r" in joined:
        # Terraform stops reading a template at a carriage return that ends no line.
        joined = _LONE_RETURN.sub(r'${"\1\\r"}', joined)
    # Terraform drops a byte-order mark from the start of a template.
    return '${"\\ufeff"}' + joined[1:] if joined.startswith("\ufeff") else joined


def quoted(text: str, interpolate: Callable[[str], str] | None = None) -> str:
    """The same as a string in Terraform's source."""
    escaped = _NEEDS_ESCAPE.sub(
        lambda found: _SHORT_ESCAPES.get(found[0], f"\\u{ord(found[0]):04x}"), text
    )
    return f'"{template(escaped, interpolate)}"'


def _escape(literal: str) -> str:
    return literal.replace("${", "$${").replace("%{", "%%{")


def as_text(value: Any) -> Any:
    """`value` with each string in it, at any depth, made safe to hand to CDKTF."""
    if isinstance(value, str):
        return template(value) if _MAY_NEED_ESCAPES.search(value) else value
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, Expression):
        return f"${{{_with_secrets_quoted(value.source)}}}"
    if isinstance(value, list | tuple):
        return [as_text(item) for item in value]
    if isinstance(value, Mapping):
        return {as_text(key): as_text(item) for key, item in value.items()}
    if hasattr(value, "__jsii_name_mapping__"):
        struct = copy.copy(value)
        struct._values = as_text(value._values)
        return struct
    return value


def _with_secrets_quoted(source: str) -> str:
    """A deploy-time secret is filled in as part of a string, so in source it needs one."""
    if not DEPLOY_SECRET.search(source):
        return source
    return _STRING_OR_SECRET.sub(lambda it: f'"{it[0]}"' if it["secret"] else it[0], source)


def texts_in(value: Any) -> Iterator[str]:
    """Each string that `as_text` would treat as text."""
    waiting = [value]
    for item in waiting:
        if isinstance(item, str):
            yield item
        elif isinstance(item, list | tuple):
            waiting += item
        elif isinstance(item, Mapping):
            waiting += [*item, *item.values()]
        elif hasattr(item, "__jsii_name_mapping__"):
            waiting += item._values.values()
