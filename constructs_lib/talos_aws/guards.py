"""Checks that need the state or the cloud, and so wait for Terraform's plan."""

import ipaddress
from collections.abc import Mapping
from typing import Literal

from cdktf import ITerraformDependable, TerraformElement, TerraformResourceLifecycle

from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression, as_text
from constructs_lib.talos_aws.config import TalosConfig
from providers import aws
from providers.builtin import TerraformData

# A new value would replace the whole control plane or its address, or cut the nodes off.
_FIXED = (
    "cluster_architecture",
    "cluster_name",
    "private_nodes",
    "region",
    "service_cidr",
    "vpc_id",
)


def require(
    element: TerraformElement,
    when: Literal["precondition", "postcondition"],
    messages: Mapping[str, str],
) -> None:
    """Fail with the message of each condition, given as Terraform source, that is false."""
    checks = [
        {"condition": Expression(condition), "error_message": message}
        for condition, message in messages.items()
    ]
    element.add_override(f"lifecycle.{when}", as_text(checks))


def add_guards(scope: ModuleScope, config: TalosConfig) -> list[ITerraformDependable]:
    """What must pass before anything is built or changed."""
    return [_first_settings(scope, config), _vpc(scope, config)]


def _first_settings(scope: ModuleScope, config: TalosConfig) -> TerraformData:
    """Remembers what the cluster was created with."""
    values = {name: getattr(config, name) for name in _FIXED}
    current = scope.local("settings", values | {"kubernetes_version": config.kubernetes_release})
    record = scope.add(
        TerraformData,
        "first_settings",
        lifecycle=TerraformResourceLifecycle(ignore_changes=["input"]),
    )
    record.add_override("input", current)
    messages = {
        name: f"{name} cannot change on a running cluster. Put it back, or build a new cluster."
        for name in _FIXED
    }
    if config.kubernetes_version is None:
        messages["kubernetes_version"] = (
            "kubernetes_version is unset, and its default is not the one that this cluster was "
            "created with. Set it to the version that the cluster runs."
        )
    require(
        record,
        "postcondition",
        {f'self.input.{name} == {current}["{name}"]': text for name, text in messages.items()},
    )
    return record


def _vpc(scope: ModuleScope, config: TalosConfig) -> ITerraformDependable:
    vpc = scope.add(aws.data_aws_vpc.DataAwsVpc, "vpc", id=config.vpc_id)
    messages = {
        _apart("self.cidr_block", cidr): f"{name} ({cidr}) overlaps the VPC. Choose another range."
        for name, cidr in (("pod_cidr", config.pod_cidr), ("service_cidr", config.service_cidr))
    }
    if config.vpc_cidr:
        given = scope.local("vpc_cidr", config.vpc_cidr)
        known = f"contains(self.cidr_block_associations[*].cidr_block, {given})"
        messages[known] = "vpc_cidr is not a range of this VPC. Correct it, or leave it out."
    require(vpc, "postcondition", messages)
    return vpc


def _apart(unknown: str, cidr: str) -> str:
    """Two ranges overlap if they start alike, up to the shorter prefix."""
    known = ipaddress.ip_network(cidr)
    shorter = f'min({known.prefixlen}, split("/", {unknown})[1])'
    starts = (f"cidrhost({unknown}, 0)", f'"{known.network_address}"')
    return " != ".join(f'cidrhost(format("%s/%d", {start}, {shorter}), 0)' for start in starts)
