"""Renders the cluster's traffic as security groups."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from cdktf import TerraformResource, Token

from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression
from constructs_lib.k3s_openstack.endpoints import Endpoint
from constructs_lib.k3s_openstack.inputs.cluster import K3sInputs
from constructs_lib.k3s_openstack.k3s_settings import given_for_servers
from constructs_lib.k3s_openstack.network import Network
from constructs_lib.k3s_openstack.pools import Pool
from constructs_lib.k3s_openstack.traffic import FLANNEL, SUBNET, cluster_traffic, roles_of
from constructs_lib.model.networks import is_ipv6
from constructs_lib.model.tokens import has_token
from constructs_lib.model.traffic import Traffic
from kubesynth_providers import openstack


class Firewall:
    def __init__(self, scope: ModuleScope, config: K3sInputs, network: Network) -> None:
        self._scope = scope
        self._config = config
        self._network = network
        self.groups = {
            role: scope.add(
                openstack.networking_secgroup_v2.NetworkingSecgroupV2,
                role,
                name=f"{config.cluster_name}-{name}",
                description=f"The {role} of a k3s cluster",
            )
            for role, name in (("nodes", "k3s"), ("servers", "k3s-servers"))
        }
        self.ids = {role: group.id for role, group in self.groups.items()}
        self.rules: dict[str, TerraformResource] = {}

    def group_ids(self, pool: Pool) -> list[str]:
        return [self.ids[role] for role in roles_of(pool)]

    def add_rules(self, endpoints: Sequence[tuple[Pool, Sequence[Endpoint]]]) -> None:
        for flow in cluster_traffic(self._config):
            for role in flow.from_roles:
                in_role = [(pool, nodes) for pool, nodes in endpoints if role in roles_of(pool)]
                self._allow_role(flow, role, in_role)
            self._allow_ranges(flow)

    def _allow_role(
        self, flow: Traffic, role: str, endpoints: Sequence[tuple[Pool, Sequence[Endpoint]]]
    ) -> None:
        """Neutron counts a port's address pairs as members of its groups. So where a pair is a
        whole range, the rules name each node instead of the group."""
        pairs = [cidr for pool, nodes in endpoints if nodes for cidr in pool.address_pairs]
        nodes = [node for _, in_pool in endpoints for node in in_pool]
        for ipv6 in (False, True) if self._config.cluster_enable_ipv6 else (False,):
            name = f"{flow.name}_v6" if ipv6 else flow.name
            if any(_is_wide(cidr, ipv6) for cidr in pairs):
                addresses = {node.names.key: node.ipv6 if ipv6 else node.ip for node in nodes}
                self._allow_addresses(f"{name}_from", flow, ipv6, addresses)
            else:
                self._add_rule(name, flow, ipv6, remote_group_id=self.ids[role])
        if flow.name == FLANNEL and given_for_servers(self._config).get("flannel-external-ip"):
            # A floating IP is in no group.
            addresses = {node.names.key: node.external_ip for node in nodes}
            self._allow_addresses(f"{flow.name}_external", flow, False, addresses)

    def _allow_addresses(
        self, name: str, flow: Traffic, ipv6: bool, addresses: Mapping[str, str | None]
    ) -> None:
        for key, address in addresses.items():
            if address:
                alone = f"{address}/{128 if ipv6 else 32}"
                self._add_rule(f"{name}_{key}", flow, ipv6, remote_ip_prefix=alone)

    def _allow_ranges(self, flow: Traffic) -> None:
        given = [cidr for cidr in flow.from_ranges if cidr != SUBNET]
        deferred = [cidr for cidr in given if has_token(cidr)]
        for cidr in given:
            key = f"deferred{deferred.index(cidr) + 1}" if has_token(cidr) else cidr
            self._add_rule(f"{flow.name}_{key}", flow, is_ipv6(cidr), remote_ip_prefix=cidr)
        if SUBNET in flow.from_ranges:
            name = f"{flow.name}_subnet"
            subnet = self._network.subnet_range()
            count = None
            if given:
                # Neutron refuses a second rule for the same range.
                others = self._scope.local(f"{flow.name}_ranges", given)
                wanted = Expression(f"contains({others}, {subnet}) ? 0 : 1")
                count = Token.as_number(self._scope.local(f"{name}_count", wanted))
            self._add_rule(name, flow, False, remote_ip_prefix=subnet, count=count)

    def _add_rule(self, name: str, flow: Traffic, ipv6: bool, **source: Any) -> None:
        protocol = "ipv6-icmp" if ipv6 and flow.protocol == "icmp" else flow.protocol
        first, last = flow.port_range or (None, None)
        (role,) = flow.to
        self.rules[name] = self._scope.add(
            openstack.networking_secgroup_rule_v2.NetworkingSecgroupRuleV2,
            name,
            description=flow.reason,
            security_group_id=self.ids[role],
            direction="ingress",
            ethertype="IPv6" if ipv6 else "IPv4",
            protocol=None if protocol == "all" else protocol,
            port_range_min=first,
            port_range_max=last,
            **source,
        )


def _is_wide(pair: str, ipv6: bool) -> bool:
    """Whether it may hold more than one address of the family."""
    return has_token(pair) or (
        is_ipv6(pair) == ipv6 and not pair.endswith("/128" if ipv6 else "/32")
    )
