"""Renders side files. One that holds tokens becomes a template that names each of them."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from constructs_lib.core.secret_scalars import Scalar, is_manifest, split_json, split_yaml
from constructs_lib.core.text import quoted, template
from constructs_lib.model.tokens import DEPLOY_SECRET, NOT_SECRET, SCALAR_TOKEN, has_token

# Stands in for a deferred value while the serializer runs. Cluster files cannot hold this word.
_HOLE = "TfToken-hole-{}-"
_WRITTEN_HOLE = re.compile(r'"?TfToken-hole-(\d+)-"?')
_NOT_IN_YAML = re.compile(r"[\x7f-\x9f\ufeff]")
_SPLITTERS = {".json": split_json, ".yaml": split_yaml, ".yml": split_yaml}


class Renderer:
    """Renders one file, and collects the values that Terraform must fill in."""

    def __init__(self, name_token: Callable[[str], str]) -> None:
        self._name_token = name_token
        self._holes: list[str] = []
        self.values: dict[str, str] = {}

    def text(self, path: str, content: str) -> str:
        """In a YAML or JSON file, a scalar with a deploy-time secret stays one scalar."""
        content = content.replace(NOT_SECRET, "")
        if not has_token(content):
            return content
        split = _SPLITTERS.get(PurePath(path).suffix) if DEPLOY_SECRET.search(content) else None
        parts = split(content) if split else [content]
        marked = (part if isinstance(part, str) else self._hole(part.value) for part in parts)
        return self._filled("".join(marked))

    def data(self, serialize: Callable[..., str], documents: Sequence[Any]) -> str:
        written = serialize(*map(self._with_holes, documents))
        return self._filled(written) if self._holes else written

    def _filled(self, written: str) -> str:
        # Terraform encodes each deferred value, so that it stays one scalar whatever it holds.
        return _WRITTEN_HOLE.sub(
            lambda hole: f"${{{self._holes[int(hole[1])]}}}", template(written, self._interpolate)
        )

    def _with_holes(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {self._with_holes(key): self._with_holes(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._with_holes(item) for item in value]
        if isinstance(value, str):
            value = value.replace(NOT_SECRET, "")
        return self._hole(value) if has_token(value) else value

    def _hole(self, value: str | float) -> str:
        self._holes.append(self._encoded(value))
        return _HOLE.format(len(self._holes) - 1)

    def _encoded(self, value: str | float) -> str:
        """The source of the value as JSON, which is YAML too."""
        text = str(value)
        if SCALAR_TOKEN.fullmatch(text):
            source = self._variable(text)
            is_number_as_text = isinstance(value, str) and text.startswith("-")
            if is_number_as_text:
                source = f"tostring({source})"
        elif "\n" in text and DEPLOY_SECRET.search(text):
            source = self._joined_lines(text)
        else:
            source = self._string(text)
        encoded = f"jsonencode({source})"
        # JSON may hold these characters as they are, but YAML may not.
        for character in sorted(set(_NOT_IN_YAML.findall(text))):
            escape = f"\\u{ord(character):04x}"
            encoded = f'replace({encoded}, "{escape}", "\\{escape}")'
        return encoded

    def _joined_lines(self, text: str) -> str:
        """Keeps each line on a line, for reviewers, and the scalars of a manifest whole."""
        items = []
        for part in split_yaml(text) if is_manifest(text) else [text]:
            if isinstance(part, Scalar):
                items.append(f"{self._encoded(part.value)},")
            else:
                items += [
                    f"{self._string(line)}," + ("\n " if line.endswith("\n") else "")
                    for line in re.findall(r".*\n|.+", part)
                ]
        return f'join("", [\n  {" ".join(items)}])'

    def _string(self, text: str) -> str:
        return quoted(text, self._interpolate)

    def _interpolate(self, token: str) -> str:
        return f"${{{self._variable(token)}}}"

    def _variable(self, token: str) -> str:
        name = self._name_token(token)
        while self.values.setdefault(name, token) != token:
            name += "_"
        return name
