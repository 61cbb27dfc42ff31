"""The JSON Schema of a cluster file."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from constructs_lib.stacks.cluster_file import FileSettings
from constructs_lib.stacks.inheritance import EXTENDS_KEY, STACK_KEY
from constructs_lib.stacks.packages import Package

_BOUNDS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}
_DEFINITIONS = "#/$defs/"
# Starts the name of a definition's twin, for a file that gives only a part of it.
_PART = "PartOf"
_Schema = dict[str, Any]


class _Generator(GenerateJsonSchema):
    def generate_inner(self, schema: Any) -> _Schema:
        """pydantic keeps its own names for the bounds of a number that has a validator."""
        generated = super().generate_inner(schema)
        for own, standard in _BOUNDS.items():
            if own in generated:
                generated[standard] = generated.pop(own)
        return generated


def cluster_file_schema(package: Package, *, is_shared: bool = False) -> _Schema:
    """A file that extends others, or that is shared, need not have all that a cluster needs."""
    inputs = package.config_class().model_json_schema(schema_generator=_Generator)
    settings = FileSettings.model_json_schema(ref_template=_DEFINITIONS + "Stack{model}")
    definitions = inputs.pop("$defs", {})
    definitions |= {f"Stack{name}": body for name, body in settings.pop("$defs").items()}
    # Kept out of `properties`, which lists exactly the module's inputs.
    whole = inputs | {"patternProperties": {f"^{STACK_KEY}$": settings, r"^(\$schema|//)$": {}}}
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **_part_of(whole)}
    if not is_shared:
        # An input that is a variable needs no value either.
        reasons = [{"required": [key]} for key in (EXTENDS_KEY, "variables")]
        is_partial = {"properties": {STACK_KEY: {"anyOf": reasons}}, "required": [STACK_KEY]}
        schema |= {"if": is_partial, "else": whole}
    parts = {_PART + name: _part_of(body) for name, body in definitions.items()}
    return schema | {"$defs": definitions | parts}


def _part_of(schema: _Schema) -> _Schema:
    """Maps merge, so in them nothing is required and null is allowed. Lists stay as they are."""
    part = {key: value for key, value in schema.items() if key != "required"}
    if "$ref" in part:
        part["$ref"] = part["$ref"].replace(_DEFINITIONS, _DEFINITIONS + _PART)
    if "anyOf" in part:
        part["anyOf"] = [_part_of(option) for option in part["anyOf"]]
    for key in part.keys() & {"properties", "patternProperties"}:
        part[key] = {name: _or_null(each) for name, each in part[key].items()}
    if isinstance(part.get("additionalProperties"), dict):
        part["additionalProperties"] = _or_null(part["additionalProperties"])
    return part


def _or_null(schema: _Schema) -> _Schema:
    for_editors: _Schema = {key: schema[key] for key in ("description", "default") if key in schema}
    return {"anyOf": [_part_of(schema), {"type": "null"}], **for_editors}
