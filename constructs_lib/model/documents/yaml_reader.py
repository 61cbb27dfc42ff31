"""Reads YAML without its guesses: `no`, `010` and `2027-01-02` stay as they were typed."""

import re
from typing import Any

import yaml

from constructs_lib.model.documents.tree import (
    MAX_DEPTH,
    KeyPath,
    SpeltNumber,
    TreeBuilder,
    mistake,
    syntax_error,
    too_deep,
)

MAX_ALIASES = 1000

_TAG = "tag:yaml.org,2002:"
_WHOLE = re.compile(r"[-+]?(0|[1-9]\d{0,30})")
_DECIMAL = re.compile(r"[-+]?\d{0,30}\.\d+([eE][-+]?\d{1,2})?")


def read_yaml_documents(source: str, builder: TreeBuilder | None = None) -> list[Any]:
    """Every document of the text that is not empty."""
    reader = _Reader(builder or TreeBuilder())
    try:
        _check_limits(source)
        documents = [reader.value((), root) for root in yaml.compose_all(source, yaml.CSafeLoader)]
    except yaml.MarkedYAMLError as error:
        # Not str(error), which may quote a line that holds a secret.
        line = error.problem_mark.line + 1 if error.problem_mark else None
        if "nesting depth" in str(error.problem):  # libyaml's own limit, met while looking ahead
            raise too_deep(line) from None
        hint = "; indent with spaces, not tabs" if re.search(r"(?m)^ *\t", source) else ""
        raise syntax_error(f"is not valid YAML: {error.problem}{hint}", line, source) from None
    except yaml.reader.ReaderError:
        raise mistake("is not valid YAML: it holds a control character") from None
    return [document for document in documents if document is not None]


def read_yaml(source: str, builder: TreeBuilder | None = None) -> Any:
    documents = read_yaml_documents(source, builder)
    if len(documents) > 1:
        raise mistake(f"holds {len(documents)} YAML documents; keep one")
    return documents[0] if documents else {}


def _check_limits(source: str) -> None:
    """Runs on the event stream, because building the nodes recurses in C."""
    depth = aliases = 0
    for event in yaml.parse(source, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > MAX_DEPTH:
            raise too_deep(event.start_mark.line + 1 if event.start_mark else None)
        if aliases > MAX_ALIASES:
            raise mistake(f"has more than the limit of {MAX_ALIASES:,} YAML aliases")


class _Reader:
    def __init__(self, builder: TreeBuilder) -> None:
        self._builder = builder

    def value(self, path: KeyPath, node: yaml.Node) -> Any:
        if not node.tag.startswith(_TAG):
            raise mistake(f"has the YAML tag {node.tag}; quote the value", _line(node), path)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(path, node)
        if isinstance(node, yaml.SequenceNode):
            return self._builder.sequence(path, node.value, self.value)
        if isinstance(node, yaml.ScalarNode) and not node.style and ":\u00a0" in node.value:
            message = "has a no-break space after a colon; type an ordinary one"
            raise mistake(message, _line(node), path)
        kind, text = node.tag.removeprefix(_TAG), node.value
        if kind == "null":
            return None
        if kind == "bool" and text.lower() in ("true", "false"):
            return text.lower() == "true"
        if kind == "int" and _WHOLE.fullmatch(text):
            return int(text)
        if kind == "float" and _DECIMAL.fullmatch(text):
            return SpeltNumber(text)
        return self._builder.text(path, text)

    def _mapping(self, path: KeyPath, node: yaml.MappingNode) -> dict[str, Any]:
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise mistake("has a key that is not text; quote it", _line(key), path)
        entries = ((key.value, _line(key), value) for key, value in node.value)
        own = self._builder.mapping(path, entries, self.value)
        if not any(key.tag == f"{_TAG}merge" for key, _ in node.value):
            return own
        merged = own.pop("<<")
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise mistake("can only merge objects with <<", _line(node), path)
            own = defaults | own
        return own


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
