"""An editor that has the schema refuses the numbers that `check` refuses."""

import json
import re
import typing

import pytest
from jsonschema import Draft202012Validator
from pydantic import TypeAdapter, ValidationError

from constructs_lib.model.base import nested_config
from constructs_lib.stacks.packages import PACKAGES
from constructs_lib.stacks.schema import cluster_file_schema

NUMBERS = [-1, *range(30), 100, 101, 1000, 1001, 3650, 3651, 5000, 5001, 65535, 65536, 10**7]


def is_number(annotation):
    if typing.get_origin(annotation) in (list, dict, typing.Literal):
        return False
    return annotation is int or any(map(is_number, typing.get_args(annotation)))


def numeric_inputs(config_class, own_schema, schema):
    for name, field in config_class.model_fields.items():
        if nested := nested_config(field.annotation):
            (key,) = re.findall(r'"#/\$defs/([^"]+)"', json.dumps(own_schema["properties"][name]))
            yield from numeric_inputs(nested, schema["$defs"][key], schema)
        elif is_number(field.annotation):
            yield name, field, own_schema["properties"][name]


def is_accepted(adapter, number):
    try:
        adapter.validate_python(number)
    except ValidationError:
        return False
    return True


@pytest.mark.parametrize("package", PACKAGES)
def test_the_schema_has_the_bounds_of_each_number(package):
    schema = cluster_file_schema(PACKAGES[package])
    Draft202012Validator.check_schema(schema)
    inputs = list(numeric_inputs(PACKAGES[package].config_class(), schema, schema))

    assert len(inputs) >= 3
    for name, field, of_input in inputs:
        adapter = TypeAdapter(typing.Annotated[field.annotation, None, *field.metadata])
        by_schema = list(filter(Draft202012Validator(of_input).is_valid, NUMBERS))
        assert by_schema == [number for number in NUMBERS if is_accepted(adapter, number)], name
