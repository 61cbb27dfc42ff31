"""Who may reach the nodes. Every node is in the role "nodes", and servers are in "servers" too."""

from collections.abc import Iterator
from dataclasses import replace

from constructs_lib.core.flannel.traffic import flannel_traffic
from constructs_lib.k3s_openstack import charts
from constructs_lib.k3s_openstack.inputs.cluster import K3sInputs
from constructs_lib.k3s_openstack.k3s_settings import given_for_servers, node_ports, pod_ranges
from constructs_lib.k3s_openstack.pools import Pool
from constructs_lib.model.addons.cilium_network import CiliumNetwork
from constructs_lib.model.traffic import (
    Traffic,
    all_traffic,
    between,
    etcd_traffic,
    kubelet_traffic,
    routed_pod_traffic,
)

API_PORT = 6443
NODES, SERVERS = ("nodes",), ("servers",)
# Stands in `from_ranges` for the range of an existing subnet, which only Terraform knows.
SUBNET = "subnet"
FLANNEL = "flannel"

_WIREGUARD_PORTS = (51820, 51821)


def cluster_traffic(config: K3sInputs) -> list[Traffic]:
    flows = [
        Traffic("api_nodes", "Nodes join and use the API", SERVERS, "tcp", API_PORT, NODES),
        kubelet_traffic(NODES),
        *([etcd_traffic(SERVERS)] if config.cluster_servers > 1 else []),
        *_pod_network(config),
        *_embedded_registry(config),
        *(flow for flow in _from_outside(config) if flow.from_ranges),
    ]
    if config.cluster_allow_all_node_traffic:
        flows.append(all_traffic(NODES))
    if pods_are_routed(config):
        flows += routed_pod_traffic(NODES, tuple(pod_ranges(config)))
    return list(dict.fromkeys(flows))


def roles_of(pool: Pool) -> tuple[str, ...]:
    return (*NODES, *SERVERS) if pool.are_servers else NODES


def pods_are_routed(config: K3sInputs) -> bool:
    """Whether packets cross the cloud's network with the pods' own addresses."""
    if config.router_id:
        return True
    if config.cilium_cni:
        return CiliumNetwork(charts.cilium(config)).is_routed
    return given_for_servers(config).get("flannel-backend") == "host-gw"


def _pod_network(config: K3sInputs) -> list[Traffic]:
    if config.cilium_cni:
        return CiliumNetwork(charts.cilium(config)).traffic(NODES, tuple(pod_ranges(config)))
    backend = given_for_servers(config).get("flannel-backend", "vxlan")
    if backend == "vxlan":
        return flannel_traffic(NODES, name=FLANNEL)
    if backend == "wireguard-native":
        return flannel_traffic(NODES, _WIREGUARD_PORTS, FLANNEL)
    # Routes, or a network whose ports are not known here.
    return [all_traffic(NODES)]


def _embedded_registry(config: K3sInputs) -> Iterator[Traffic]:
    if given_for_servers(config).get("embedded-registry"):
        yield between(NODES, "registry", "Nodes share images", "tcp", API_PORT)
        yield between(NODES, "registry_index", "Nodes tell which images they have", "tcp", 5001)


def _from_outside(config: K3sInputs) -> list[Traffic]:
    prefix = config.cluster_allow_remote_prefix_v6 if config.cluster_enable_ipv6 else None
    # An amphora connects from its own address in the subnet. OVN keeps the client's.
    api_balancer = config.k3s_master_load_balancer and not config.uses_ovn
    service_balancers = config.cloud_controller_manager and not config.uses_ovn
    own_range = config.create_network.cidr if config.create_network else SUBNET

    def ranges(given: list[str], subnet: bool = False) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, [*given, prefix, own_range if subnet else None])))

    api_ranges = config.cluster_api_allowed_cidrs
    api = ranges(api_ranges, api_balancer or not api_ranges)
    ssh = ranges(config.cluster_ssh_allowed_cidrs)
    services = Traffic(
        "node_ports_tcp",
        "Clients reach Services on NodePorts",
        NODES,
        "tcp",
        node_ports(config),
        from_ranges=ranges(config.cluster_node_port_allowed_cidrs, service_balancers),
    )
    return [
        Traffic("api", "Clients use the API", SERVERS, "tcp", API_PORT, from_ranges=api),
        Traffic("ssh", "Administrators log in", NODES, "tcp", 22, from_ranges=ssh),
        services,
        replace(services, name="node_ports_udp", protocol="udp"),
    ]
