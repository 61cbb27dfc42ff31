"""Terraform reads a relative path from the root's folder, so a module must name its own."""

import re
from typing import Any

from constructs_lib.core.publish import FILES_FOLDER
from constructs_lib.core.written_files import ASSETS_FOLDER

_OWN_PATH = rf"(?:\./)?(?=(?:{FILES_FOLDER}|{ASSETS_FOLDER})/)"
_IN_MODULE = "${path.module}/"
_STARTS_WITH_OWN_PATH = re.compile(rf"\A{_OWN_PATH}")
# What opens or closes something, in a template's text, in its source, and in a string in that.
_IN_TEXT = re.compile(r"\$\$\{|%%\{|[$%]\{")
_IN_SOURCE = re.compile(rf'(?P<call>\b(?:templatefile|file\w*)\("){_OWN_PATH}|["{{}}]')
_IN_STRING = re.compile(rf'{_IN_TEXT.pattern}|\\.|"')


def find_files_in_module(terraform: dict[str, Any]) -> None:
    for section in terraform.keys() - {"//", "variable"}:  # those two hold no templates
        terraform[section] = _with_own_paths(terraform[section])
    for release in terraform.get("resource", {}).get("helm_release", {}).values():
        if "repository" not in release:
            release["chart"] = _STARTS_WITH_OWN_PATH.sub(_IN_MODULE, release["chart"])


def _with_own_paths(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_own_paths(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_with_own_paths, value))
    return _in_template(value) if isinstance(value, str) else value


def _in_template(template: str) -> str:
    """Changes the calls that read a file, and not a user's text that only looks like one."""
    parts, position, nesting = [], 0, [_IN_TEXT]
    while found := nesting[-1].search(template, position):
        mark, call = found[0], found.groupdict().get("call")
        parts += [template[position : found.start()], call + _IN_MODULE if call else mark]
        position = found.end()
        if mark == "}" or (mark == '"' and nesting[-1] is _IN_STRING):
            nesting.pop()
        elif call or mark == '"':
            nesting.append(_IN_STRING)
        elif mark in ("${", "%{", "{"):
            nesting.append(_IN_SOURCE)
    return "".join([*parts, template[position:]])
