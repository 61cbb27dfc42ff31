"""A variable's block, as Terraform's JSON."""

from collections.abc import Iterator, Mapping
from typing import Any

from constructs_lib.core.text import quoted, template
from constructs_lib.model.lists import AsSet, Distinct
from constructs_lib.model.tokens import DEPLOY_SECRET
from constructs_lib.stacks.variables.conditions import conditions_on
from constructs_lib.stacks.variables.variable import Variable

_SET_AT_SYNTH = "To change that, edit the cluster file and synthesize again."


def block_of(variable: Variable) -> dict[str, Any]:
    place, scalar = variable.place, variable.scalar_type
    collection = "map" if place.shape.kind is dict else "list"
    block: dict[str, Any] = {
        "type": f"{collection}({scalar})" if variable.is_collection else scalar,
        # No output may hold the mark of a deploy-time secret, even as an example.
        "description": DEPLOY_SECRET.sub("a variable", place.field.description or ""),
        "nullable": False,
    }
    if variable.is_sensitive:
        block["sensitive"] = True
    if variable.default is not None:
        block["default"] = variable.default
    validations = [
        {"condition": f"${{{condition}}}", "error_message": template(message)}
        for message, condition in _validations(variable)
    ]
    return block | ({"validation": validations} if validations else {})


def _validations(variable: Variable) -> Iterator[tuple[str, str]]:
    """Each message, with the source of its condition."""
    name, source = variable.name, f"var.{variable.name}"
    if not variable.is_collection:
        for wanted, condition in conditions_on(variable.scalar, source):
            yield f"{name} must be {wanted}.", condition
        return
    if isinstance(variable.value, Mapping):
        keys = f"toset([{', '.join(map(quoted, variable.value))}])"
        message = f"{name} must have exactly the keys {', '.join(variable.value)}. {_SET_AT_SYNTH}"
        yield message, f"toset(keys({source})) == {keys}"
    else:
        yield from _validations_of_a_list(variable)
    for wanted, condition in conditions_on(variable.scalar, "item"):
        yield f"Each of {name} must be {wanted}.", f"alltrue([for item in {source} : {condition}])"


def _validations_of_a_list(variable: Variable) -> Iterator[tuple[str, str]]:
    name, source, count = variable.name, f"var.{variable.name}", len(variable.value)
    yield f"{name} must have a length of {count}. {_SET_AT_SYNTH}", f"length({source}) == {count}"
    members = [variable.around_host(position) for position in range(count)]
    checks = variable.place.shape.checks
    if any(members) or AsSet in checks or Distinct in checks:
        yield f"{name} must not repeat an item.", f"distinct({source}) == {source}"
    for position, around in enumerate(members):
        if around:
            start, end = around
            pattern = quoted(f"^{start}[A-Za-z0-9.-]+{end}$")
            condition = f"can(regex({pattern}, {source}[{position}]))"
            yield f"{name}[{position}] must be {start}HOST{end}.", condition
