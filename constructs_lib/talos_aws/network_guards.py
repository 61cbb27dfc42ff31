"""Checks in the plan of the ranges, zones and subnets that only AWS or Terraform knows."""

import ipaddress
from collections.abc import Sequence

from cdktf import ITerraformDependable

from constructs_lib.core.conditions import require
from constructs_lib.core.guards import add_record
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression
from constructs_lib.model.tokens import has_token
from constructs_lib.talos_aws.config import TalosConfig
from constructs_lib.talos_aws.inputs.fields import PRIVATE_RANGES, TOO_OPEN, WIDEST_PUBLIC_PREFIX
from constructs_lib.talos_aws.network import SubnetList, zone_names
from constructs_lib.talos_aws.running import (
    NOW,
)
from kubesynth_providers import aws
from kubesynth_providers.builtin import TerraformData


def check_talos_ranges(scope: ModuleScope, config: TalosConfig) -> list[TerraformData]:
    """Those that are tokens. The input's own check has seen the others."""
    deferred = list(filter(has_token, config.talos_api_allowed_cidr))
    if not deferred:
        return []
    length = 'tonumber(split("/", cidr)[1])'
    narrow = [f"{length} >= {WIDEST_PUBLIC_PREFIX}"] + [
        f"({length} >= {private.prefixlen} && !({_apart('cidr', str(private))}))"
        for private in PRIVATE_RANGES
    ]
    ranges = scope.local("guard_talos_ranges", deferred)
    all_narrow = f"alltrue([for cidr in {ranges} : {' || '.join(narrow)}])"
    check = scope.add(TerraformData, "guard_talos_ranges")
    require(check, "precondition", {all_narrow: f"talos_api_allowed_cidr {TOO_OPEN}."})
    return [check]


def check_zones(scope: ModuleScope, zones: Sequence[str]) -> ITerraformDependable:
    """Only those that are new, so that a zone which AWS no longer lists stops no plan."""
    listed = zone_names(scope)
    records = add_record(scope, "guard_zone", (), for_each=dict.fromkeys(zones, ""), input=NOW)
    message = "This account has no zone %s. Set create_network.zones to some of %s."
    exists = f"self.input != plantimestamp() || contains({listed}, each.key)"
    why_not = Expression(f'format("{message}", each.key, join(", ", {listed}))')
    require(records, "postcondition", {exists: why_not})
    return records


def check_vpc(scope: ModuleScope, config: TalosConfig) -> ITerraformDependable:
    vpc = scope.add(aws.data_aws_vpc.DataAwsVpc, "vpc", id=config.vpc_id)
    ranges = {"pod_cidr": config.pod_ranges[0], "service_cidr": config.service_ranges[0]}
    messages = {
        _apart("self.cidr_block", cidr): f"{name} ({cidr}) overlaps the VPC. Choose another range."
        for name, cidr in ranges.items()
    }
    if config.vpc_cidr:
        given = scope.local("vpc_cidr", config.vpc_cidr)
        known = f"contains(self.cidr_block_associations[*].cidr_block, {given})"
        messages[known] = "vpc_cidr is not a range of this VPC. Correct it, or leave it out."
    require(vpc, "postcondition", messages)
    return vpc


def check_direct_routes(scope: ModuleScope, config: TalosConfig, nodes: SubnetList) -> None:
    """Cilium can route straight to another node only within one subnet."""
    values = config.cilium_choices
    if (
        config.routes_pod_traffic
        and values.get("autoDirectNodeRoutes")
        and not values.get("directRoutingSkipUnreachable")
    ):
        message = (
            "cilium_values has autoDirectNodeRoutes, which works within one subnet, but the nodes "
            "have several. Give one in subnet_ids or create_network.zones, or keep Cilium's tunnel."
        )
        check = scope.add(TerraformData, "guard_direct_routes")
        require(check, "precondition", {f"length({nodes.ids}) <= 1": message})


def _apart(unknown: str, cidr: str) -> str:
    """Two ranges overlap if they start alike, up to the shorter prefix."""
    known = ipaddress.ip_network(cidr)
    shorter = f'min({known.prefixlen}, split("/", {unknown})[1])'
    starts = (f"cidrhost({unknown}, 0)", f'"{known.network_address}"')
    return " != ".join(f'cidrhost(format("%s/%d", {start}, {shorter}), 0)' for start in starts)
