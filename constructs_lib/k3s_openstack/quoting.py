"""Quotes text for a file's own syntax: at once if it is known, and otherwise in Terraform."""

import json
import shlex

from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression
from constructs_lib.model.tokens import has_token


def for_shell(scope: ModuleScope, name: str, text: str) -> str:
    if not has_token(text):
        return shlex.quote(text)
    return "'" + _escaped(scope, name, text, {"'": "'\\''"}) + "'"


def for_terraform(scope: ModuleScope, name: str, word: str) -> str:
    """For a name of letters, digits and plain signs, as part of an `Expression`."""
    return scope.local(name, word) if has_token(word) else json.dumps(word)


def for_cloud_config(scope: ModuleScope, name: str, text: str) -> str:
    """For gcfg, the INI dialect of OpenStack's controllers."""
    return '"' + _escaped(scope, name, text, {"\\": "\\\\", '"': '\\"', "\n": "\\n"}) + '"'


def _escaped(scope: ModuleScope, name: str, text: str, escapes: dict[str, str]) -> str:
    if not has_token(text):
        return text.translate(str.maketrans(escapes))
    source = scope.local(f"{name}_unquoted", text)
    for character, escape in escapes.items():
        source = f"replace({source}, {json.dumps(character)}, {json.dumps(escape)})"
    return scope.local(name, Expression(source))
