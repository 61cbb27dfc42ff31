"""Turns a finished stack into a child module, which HCL calls with `source`."""

import json
import re
from typing import Any

from constructs_lib.core.module_paths import find_files_in_module
from constructs_lib.core.sensitive_outputs import mark_sensitive_outputs
from constructs_lib.model.child_modules import MODULE_NOTE
from constructs_lib.model.errors import InputError, Problem

_OTHER_STACKS_OUTPUT = re.compile(r"\bdata\.terraform_remote_state\.([\w-]+)\.outputs\.([\w-]+)")
# A guard's message names the record to replace. From the root, that is inside a module.
_WAY_PAST_A_GUARD = re.compile(r"-replace='?(?=[a-z0-9]+_\w+\.)")


def make_child_module(name: str, terraform: dict[str, Any]) -> None:
    _refuse_imports(name, terraform)
    terraform["//"][MODULE_NOTE] = True
    terraform["//"]["metadata"].pop("backend", None)
    terraform["terraform"].pop("backend", None)
    _leave_providers_to_the_caller(terraform)
    _take_the_cluster_as_a_variable(name, terraform)
    find_files_in_module(terraform)
    _name_the_module_in_messages(terraform)
    _refuse_to_be_a_root(name, terraform)


def _refuse_imports(name: str, terraform: dict[str, Any]) -> None:
    if imports := terraform.get("import"):
        messages = [
            "imports what exists already, and Terraform allows that only in a root",
            "remove `adopt`, and put these in the root that calls the module:",
            *(
                f"import {{ to = module.NAME.{each['to']}, id = {json.dumps(each['id'])} }}"
                for each in imports
            ),
        ]
        raise InputError(*(Problem(name, message) for message in messages))


def _leave_providers_to_the_caller(terraform: dict[str, Any]) -> None:
    for kind, blocks in terraform.pop("provider", {}).items():
        if aliases := [f"{kind}.{block['alias']}" for block in blocks if "alias" in block]:
            terraform["terraform"]["required_providers"][kind]["configuration_aliases"] = aliases
        for block in blocks:
            if kind == "aws" and "region" in block and "alias" not in block:
                _require_aws_region(terraform, block["region"])


def _require_aws_region(terraform: dict[str, Any], region: str) -> None:
    """AWS makes resources in the provider's region, whatever the module's `region` says."""
    # The attribute with the bare name differs between the provider's versions.
    check = {
        "condition": f'${{strcontains(self.endpoint, ".{region}.")}}',
        "error_message": f"This module is for {region}. Give it an aws provider with that region.",
    }
    regions = terraform.setdefault("data", {}).setdefault("aws_region", {})
    regions["of_the_caller"] = {"lifecycle": {"postcondition": [check]}}


def _take_the_cluster_as_a_variable(name: str, terraform: dict[str, Any]) -> None:
    """An add-on stack would read its cluster's state, and a module has none of its own."""
    states = terraform.get("data", {}).get("terraform_remote_state", {})
    # CDKTF's own follow the workspace. Any other is the user's, and stays.
    stacks = [
        stack for stack in states if states[stack].get("workspace") == "${terraform.workspace}"
    ]
    if not stacks:
        return
    if len(stacks) > 1:
        message = f"reads {' and '.join(stacks)}, but a module can read only its cluster"
        raise InputError(Problem(name, f"{message}; give it a TerraformVariable"))
    del states[stacks[0]]
    if not states:
        del terraform["data"]["terraform_remote_state"]
    outputs = set()

    def as_variable(found: re.Match[str]) -> str:
        if found[1] != stacks[0]:
            return found[0]
        outputs.add(found[2])
        return f"var.cluster.{found[2]}"

    terraform.update(json.loads(_OTHER_STACKS_OUTPUT.sub(as_variable, json.dumps(terraform))))
    variables = terraform.setdefault("variable", {})
    if "cluster" in variables:
        raise InputError(Problem(name, "needs the variable name cluster for itself; rename yours"))
    variables["cluster"] = {
        "type": f"object({{{', '.join(f'{output} = any' for output in sorted(outputs))}}})",
        "description": f"The whole of the module that {stacks[0]} is called as: module.NAME.",
        "nullable": False,
    }
    mark_sensitive_outputs(terraform, ["cluster"])


def _name_the_module_in_messages(terraform: dict[str, Any]) -> None:
    for section in ("resource", "data"):
        for of_one_type in terraform.get(section, {}).values():
            for body in of_one_type.values():
                lifecycle = body.get("lifecycle", {})
                for check in (
                    *lifecycle.get("precondition", ()),
                    *lifecycle.get("postcondition", ()),
                ):
                    message = check["error_message"]
                    check["error_message"] = _WAY_PAST_A_GUARD.sub(r"\g<0>module.NAME.", message)


def _refuse_to_be_a_root(name: str, terraform: dict[str, Any]) -> None:
    """The `cdktf` command takes every stack for a root, and would keep its state in the output."""
    message = (
        f"{name} is a child module, so it cannot be deployed by itself. Call it from a root with "
        "a module block, or remove stack.module."
    )
    terraform.setdefault("output", {})["kubesynth_stack"] = {
        "value": name,
        "description": "The stack that this module was written as.",
        "precondition": [{"condition": "${path.module != path.root}", "error_message": message}],
    }
