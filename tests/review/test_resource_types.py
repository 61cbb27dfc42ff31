"""The tables of resource types against the schemas of the real providers."""

import json

import pytest

from constructs_lib.model.secrets_policy.redaction import is_secret_name
from constructs_lib.review.prediction.resource_types import resource_type, type_table
from tests.support.processes import ROOT, run
from tests.support.terraform import Terraform

pytestmark = pytest.mark.slow

# The test tools do not include these.
UNCHECKED = ("talos_", "null_", "cloudinit_", "terraform_")
# All attributes, a block that any type may have, a key of a map, and one from a later provider.
NOT_IN_A_SCHEMA = [(), ("timeouts",), ("metadata", "user-data"), ("workload_identity_config",)]


@pytest.fixture(scope="module")
def attributes(tmp_path_factory):
    """For each type in the table, its attributes by path, in the oldest or the newest provider."""
    found = {}
    for pick in (min, max):
        required = {
            each.name: {
                "source": f"{each.parent.name}/{each.name}",
                "version": pick(version.name for version in each.iterdir()),
            }
            for each in ROOT.glob(".tools/plugins/registry.terraform.io/*/*")
        }
        for name, block in schemas(tmp_path_factory.mktemp("schemas"), required):
            if name in type_table():
                found.setdefault(name, {}).update(flattened(block))
    return found


def schemas(folder, required):
    (folder / "main.tf.json").write_text(
        json.dumps({"terraform": {"required_providers": required}})
    )
    Terraform(folder).init()
    printed = run("terraform", "providers", "schema", "-json", cwd=folder).stdout
    for provider in json.loads(printed)["provider_schemas"].values():
        for prefix, section in (("", "resource_schemas"), ("data.", "data_source_schemas")):
            for name, schema in provider.get(section, {}).items():
                yield prefix + name, schema["block"]


def flattened(block, path=()):
    for name, attribute in block.get("attributes", {}).items():
        yield (*path, name), attribute
        yield from flattened(attribute.get("nested_type", {}), (*path, name))
    for name, nested in block.get("block_types", {}).items():
        yield (*path, name), {}
        yield from flattened(nested["block"], (*path, name))


def test_no_sensitive_argument_would_be_shown(attributes):
    shown = [
        (name, path)
        for name, listed in attributes.items()
        for path, attribute in listed.items()
        if attribute.get("sensitive") and (attribute.get("optional") or attribute.get("required"))
        if not resource_type(name).is_secret(path) and not any(map(is_secret_name, path))
    ]

    assert shown == []


def test_the_table_names_real_types_and_attributes(attributes):
    checked = [
        name for name in type_table() if not name.removeprefix("data.").startswith(UNCHECKED)
    ]
    # Types that share an entry need not each have all of its attributes.
    real = {}
    for name in checked:
        real.setdefault(id(type_table()[name]), set(NOT_IN_A_SCHEMA)).update(attributes[name])

    assert [
        (name, path)
        for name in checked
        for path in resource_type(name).effects.keys() - real[id(type_table()[name])]
    ] == []
