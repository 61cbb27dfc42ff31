"""Ports and floating IPs. They come before the instances, so user data can name any address."""

from __future__ import annotations

from dataclasses import dataclass

from cdktf import TerraformResourceLifecycle

from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression
from constructs_lib.k3s_openstack.inputs.cluster import K3sInputs
from constructs_lib.k3s_openstack.k3s_settings import pod_ranges
from constructs_lib.k3s_openstack.network import Network
from constructs_lib.k3s_openstack.pools import NodeNames, Pool, node_names
from constructs_lib.k3s_openstack.traffic import pods_are_routed
from constructs_lib.model.networks import is_ipv6
from kubesynth_providers import openstack


@dataclass(frozen=True)
class Endpoint:
    """A node's place in the network."""

    names: NodeNames
    port: openstack.networking_port_v2.NetworkingPortV2
    port_id: str
    ip: str
    # Only when pods have both families.
    ipv6: str | None
    floating_ip: openstack.networking_floatingip_v2.NetworkingFloatingipV2 | None
    external_ip: str | None


def create_endpoints(
    scope: ModuleScope, config: K3sInputs, network: Network, pool: Pool, security_groups: list[str]
) -> list[Endpoint]:
    bindings = openstack.networking_port_v2
    pods = pod_ranges(config)
    pairs, lifecycle = pool.address_pairs, None
    if config.router_id and not pairs:
        # The cloud controller adds each node's pods to its port.
        lifecycle = TerraformResourceLifecycle(ignore_changes=["allowed_address_pairs"])
    elif pods_are_routed(config):
        # Neutron would otherwise drop the packets that come from a pod's address.
        pairs = list(dict.fromkeys([*pairs, *pods]))
    allowed = [bindings.NetworkingPortV2AllowedAddressPairs(ip_address=cidr) for cidr in pairs]
    fixed_ip = [bindings.NetworkingPortV2FixedIp(subnet_id=pool.subnet_id or network.subnet_id)]
    endpoints = []
    for number in range(1, pool.size + 1):
        node = node_names(config, pool.name, number)
        port = scope.add(
            bindings.NetworkingPortV2,
            node.key,
            name=node.instance_name,
            network_id=pool.network_id or network.id,
            fixed_ip=fixed_ip,
            admin_state_up=True,
            port_security_enabled=True,
            security_group_ids=security_groups,
            allowed_address_pairs=allowed or None,
            lifecycle=lifecycle,
        )
        port_id, addresses = port.id, port.get_string_attribute("all_fixed_ips")
        ip = scope.local(f"{node.key}_ip", _first_with(".", addresses))
        ipv6 = None
        if any(map(is_ipv6, pods)):
            ipv6 = scope.local(f"{node.key}_ipv6", _first_with(":", addresses))
        floating_ip = external_ip = None
        if node.is_public:
            floating_ip, external_ip = add_floating_ip(scope, config, node.key, port_id)
        endpoints.append(Endpoint(node, port, port_id, ip, ipv6, floating_ip, external_ip))
    return endpoints


def add_floating_ip(
    scope: ModuleScope, config: K3sInputs, name: str, port_id: str
) -> tuple[openstack.networking_floatingip_v2.NetworkingFloatingipV2, str]:
    """Gives the resource and its address."""
    floating_ip = scope.add(
        openstack.networking_floatingip_v2.NetworkingFloatingipV2,
        name,
        pool=str(config.cluster_floating_ip_pool),
        description=f"{config.cluster_name} {name}",
    )
    address = floating_ip.address
    scope.add(
        openstack.networking_floatingip_associate_v2.NetworkingFloatingipAssociateV2,
        name,
        floating_ip=address,
        port_id=port_id,
    )
    return floating_ip, address


def _first_with(separator: str, addresses: str) -> Expression:
    """Neutron adds SLAAC addresses of its own accord, in no fixed order."""
    return Expression(f'[for ip in {addresses} : ip if strcontains(ip, "{separator}")][0]')
