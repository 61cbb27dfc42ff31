"""Reads a Terraform variable file: literal values only, as in Terraform itself."""

import re
from typing import Any

import hcl2
from hcl2.utils import process_escape_sequences
from lark import Token, Tree, UnexpectedInput

from constructs_lib.model.documents.tree import (
    KeyPath,
    SpeltNumber,
    TreeBuilder,
    mistake,
    syntax_error,
)

_Node = Tree[Token]
_LITERALS = {"true": True, "false": False, "null": None}
_TEMPLATE = re.compile(r"[$%]\{")
# The parser lets an escaped opening run on to the next brace, even past the closing quote. So it
# sees stand-ins of the same length, made of code points that no UTF-8 file can hold.
_HIDDEN_OPENINGS = {"${": "\ud800" * 3, "%{": "\ud801" * 3}
_HEREDOC_AS_TEXT = hcl2.SerializationOptions(preserve_heredocs=False, strip_string_quotes=True)
_NOT_LITERAL = "is a Terraform expression; a variable file takes only literal values"


def read_hcl(source: str, builder: TreeBuilder) -> dict[str, Any]:
    for opening, hidden in _HIDDEN_OPENINGS.items():
        source = source.replace(opening[0] + opening, hidden)
    try:
        (body,) = _branches(hcl2.parses_to_tree(source))
    except UnexpectedInput as error:
        # Not str(error), which quotes text that may be a secret.
        line = min(error.line, len(source.splitlines()))
        message = f"is not valid HCL: unexpected text at column {error.column}"
        raise syntax_error(message, line, source) from None
    return _Reader(builder).mapping((), body)


def _revealed(text: str) -> str:
    for opening, hidden in _HIDDEN_OPENINGS.items():
        text = text.replace(hidden, opening)
    return text


def _branches(node: _Node) -> list[_Node]:
    return [
        child
        for child in node.children
        if isinstance(child, Tree) and child.data != "new_line_or_comment"
    ]


class _Reader:
    def __init__(self, builder: TreeBuilder) -> None:
        self._builder = builder

    def mapping(self, path: KeyPath, node: _Node) -> dict[str, Any]:
        entries = (self._entry(path, entry) for entry in _branches(node))
        return self._builder.mapping(path, entries, self._value)

    def _entry(self, path: KeyPath, entry: _Node) -> tuple[str, int, _Node]:
        key, *_, value = _branches(entry)
        while key.data in ("object_elem_key", "expr_term"):
            key = _branches(key)[0]
        if key.data == "string":
            name = self._string(path, key)
        elif key.data in ("identifier", "keyword", "literal_value", "int_lit", "float_lit"):
            name = str(key.children[0])
        else:
            raise mistake("has a key that is an expression; quote it", key.meta.line, path)
        if entry.data == "block":
            raise mistake(f"is a block; write {name} = {{ ... }}", key.meta.line, (*path, name))
        return name, key.meta.line, value

    def _value(self, path: KeyPath, node: _Node) -> Any:
        sign = ""
        if node.data == "unary_op" and node.children[0] == "-":
            sign, node = "-", _branches(node)[0]
        if node.data == "expr_term":
            node = _branches(node)[0]
        first = str(node.children[0]) if isinstance(node.children[0], Token) else ""
        match node.data, sign:
            case "int_lit", _ if len(first) < 100:
                return int(sign + first)
            case "float_lit" | "int_lit", _:
                return SpeltNumber(sign + first)
            case "literal_value", "":
                return _LITERALS[first]
            case "string", "":
                return self._builder.text(path, self._string(path, node))
            case "heredoc_template" | "heredoc_template_trim", "":
                self._refuse_template(path, node, first)
                text = hcl2.loads(f"text = {first}", serialization_options=_HEREDOC_AS_TEXT)["text"]
                return self._builder.text(path, _revealed(text))
            case "tuple", "":
                return self._builder.sequence(path, _branches(node), self._value)
            case "object", "":
                return self.mapping(path, node)
        raise mistake(f"{_NOT_LITERAL}, with text in double quotes", node.meta.line, path)

    def _string(self, path: KeyPath, node: _Node) -> str:
        parts = [part.children[0] for part in _branches(node)]
        written = "".join(part if isinstance(part, Token) else " ${" for part in parts)
        self._refuse_template(path, node, written)
        if "\n" in written:
            raise mistake("has a string with no closing quote on its line", node.meta.line, path)
        return process_escape_sequences(_revealed(written))

    def _refuse_template(self, path: KeyPath, node: _Node, written: str) -> None:
        if _TEMPLATE.search(written):
            advice = "Write $${ for a literal ${, and %%{ for a literal %{"
            raise mistake(f"{_NOT_LITERAL}. {advice}", node.meta.line, path)
