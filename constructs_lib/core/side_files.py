"""Renders side files. One that holds tokens becomes a template that names each of them."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from constructs_lib.core.text import template
from constructs_lib.model.tokens import SCALAR_TOKEN, has_token

# Stands in for a deferred value while the serializer runs. Cluster files cannot hold this word.
_HOLE = "TfToken-hole-{}-"
_WRITTEN_HOLE = re.compile(r'"?TfToken-hole-(\d+)-"?')
_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f]')
_NOT_IN_YAML = re.compile(r"[\x7f-\x9f\ufeff]")
_SHORT_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n"}


class Renderer:
    """Renders one file, and collects the values that Terraform must fill in."""

    def __init__(self, name_token: Callable[[str], str]) -> None:
        self._name_token = name_token
        self._holes: list[str] = []
        self.values: dict[str, str] = {}

    def text(self, content: str) -> str:
        return template(content, self._interpolate) if has_token(content) else content

    def data(self, serialize: Callable[..., str], documents: Sequence[Any]) -> str:
        written = serialize(*map(self._with_holes, documents))
        if not self._holes:
            return written
        # Terraform encodes each deferred value, so that it stays one scalar whatever it holds.
        return _WRITTEN_HOLE.sub(
            lambda hole: f"${{{_encoded(self._holes[int(hole[1])])}}}", template(written)
        )

    def _with_holes(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {self._with_holes(key): self._with_holes(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._with_holes(item) for item in value]
        if not has_token(value):
            return value
        text = str(value)
        if SCALAR_TOKEN.fullmatch(text):
            name = self._variable(text)
            number_as_text = isinstance(value, str) and not text.startswith("$")
            self._holes.append(f"tostring({name})" if number_as_text else name)
        else:
            self._holes.append(f'"{template(_quoted(text), self._interpolate)}"')
        return _HOLE.format(len(self._holes) - 1)

    def _interpolate(self, token: str) -> str:
        return f"${{{self._variable(token)}}}"

    def _variable(self, token: str) -> str:
        name = self._name_token(token)
        while self.values.setdefault(name, token) != token:
            name += "_"
        return name


def _encoded(expression: str) -> str:
    encoded = f"jsonencode({expression})"
    # JSON may hold these characters as they are, but YAML may not.
    for character in sorted(set(_NOT_IN_YAML.findall(expression))):
        escape = f"\\u{ord(character):04x}"
        encoded = f'replace({encoded}, "{escape}", "\\{escape}")'
    return encoded


def _quoted(text: str) -> str:
    """The inside of a quoted HCL string."""
    return _NEEDS_ESCAPE.sub(
        lambda found: _SHORT_ESCAPES.get(found[0], f"\\u{ord(found[0]):04x}"), text
    )
