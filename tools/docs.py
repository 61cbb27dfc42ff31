"""Writes the generated parts of docs/: whatever stands between `<!-- KIND: ARGUMENT -->` and
`<!-- end -->`."""

import json
import re
import tempfile
import typing
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import SecretStr
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from constructs_lib.model.base import Config
from constructs_lib.model.classified import classified_inputs
from constructs_lib.model.edits import Edit
from constructs_lib.review import as_text, graph, review
from constructs_lib.stacks.cluster_folder import read_clusters
from constructs_lib.stacks.packages import PACKAGES
from tools.layout import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]

_GENERATED = re.compile(r"(<!-- (\w+): (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
_SAMPLE_EDIT = {"kubernetes_api_allowed_cidr": "0.0.0.0/0", "workers_count": 1}
# The inputs inside these are another module's, or the same in every module.
_LISTED_ELSEWHERE = ("ignition.", "addons.", "oidc_login.")
_EFFECTS = {
    "in_place": "in place",
    "new_nodes": "new nodes",
    "fixed": "fixed",
    "minor": "one minor up",
    "member": "one member",
    "growth": "grows only",
    "additions": "additions only",
}
_TYPE_NAMES = {str: "string", int: "number", float: "number", bool: "bool", SecretStr: "secret"}


def input_table(package: str) -> str:
    return _table(package, lambda path: not path.startswith(_LISTED_ELSEWHERE))


def shared_input_table(name: str) -> str:
    return _table("ignition_kubernetes", lambda path: path.startswith(f"{name}."))


def _table(package: str, is_listed: Callable[[str], bool]) -> str:
    header = ["| Input | Type | Default | An edit | Meaning |", "|---|---|---|---|---|"]
    rows = (
        _row(path, field, edit)
        for path, field, edit in classified_inputs(PACKAGES[package].config_class())
        if is_listed(path)
    )
    return "\n".join([*header, *rows]) + "\n"


def _row(path: str, field: FieldInfo, edit: Edit | None) -> str:
    default = "required"
    if not field.is_required():
        value = field.get_default(call_default_factory=True)
        plain = to_jsonable_python(value, exclude_none=True)
        default = "" if value is None or isinstance(value, Config) else f"`{json.dumps(plain)}`"
    cells = [
        f"`{path}`",
        _type_name(field.annotation),
        default,
        _effect(edit) if edit else "",
        field.description or "",
    ]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _effect(edit: Edit) -> str:
    effect = edit.shown or _EFFECTS[edit.step or edit.edit_class]
    return f"{effect}; some keys fixed" if edit.fixed_inside else effect


def _type_name(annotation: Any) -> str:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return _type_name(arguments[0])
    if origin is typing.Literal:
        return ", ".join(f"`{json.dumps(choice)}`" for choice in arguments)
    if origin in (list, tuple):
        return f"list of {_type_name(arguments[0])}"
    if origin is dict:
        return "object" if arguments[1] is Any else f"map of {_type_name(arguments[1])}"
    if arguments:
        return " or ".join(_type_name(each) for each in arguments if each is not type(None))
    return _TYPE_NAMES.get(annotation, "object")


def picture(stack: str) -> str:
    return f"```mermaid\n{graph(ROOT / 'cdktf.out', stack).rstrip()}\n```\n"


def sample_review(package: str) -> str:
    """The report on the package's example, after `_SAMPLE_EDIT`."""
    from constructs_lib.stacks.build import build

    (example,) = (
        each for each in read_clusters(ROOT / "clusters") if each.package is PACKAGES[package]
    )
    given = {name: getattr(example.config, name) for name in example.config.model_fields_set}
    edited = replace(example, config=type(example.config)(**given | _SAMPLE_EDIT))
    with tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder, "old"), Path(folder, "new")
        build([example], old)
        build([edited], new)
        return f"```text\n{as_text(review(old, new)).rstrip()}\n```\n"


GENERATORS: dict[str, Callable[[str], str]] = {
    "graph": picture,
    "inputs": input_table,
    "review": sample_review,
    "shared": shared_input_table,
}


def regenerated(page: str) -> str:
    return _GENERATED.sub(lambda part: part[1] + GENERATORS[part[2]](part[3]) + part[4], page)


if __name__ == "__main__":
    for path in PAGES:
        page = path.read_text()
        if (current := regenerated(page)) != page:
            path.write_text(current)
