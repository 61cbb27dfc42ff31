"""Where `create_network` contradicts the other inputs."""

from collections.abc import Iterator

from constructs_lib.k3s_openstack import charts
from constructs_lib.k3s_openstack.inputs.cluster import K3sInputs
from constructs_lib.k3s_openstack.k3s_settings import is_range, pod_ranges, service_ranges
from constructs_lib.model.addons.cilium_network import CiliumNetwork
from constructs_lib.model.errors import Problem
from constructs_lib.model.networks import is_ipv6, overlaps
from constructs_lib.model.new_network import one_network


def source_problems(config: K3sInputs) -> Iterator[Problem]:
    required = {name: getattr(config, name) for name in ("cluster_network_id", "cluster_subnet_id")}
    yield from one_network(config.create_network, required)


def existing_part_problems(config: K3sInputs) -> Iterator[Problem]:
    """Nothing would join another network or router to the new one."""
    parts = {
        f"cluster_agent_node_pools.{name}.{field}": getattr(pool, field)
        for name, pool in config.cluster_agent_node_pools.items()
        for field in ("network_id", "subnet_id")
    }
    parts["cloud_controller_manager_router_id"] = config.router_id
    yield from one_network(config.create_network, {}, **parts)


def range_problems(config: K3sInputs) -> Iterator[Problem]:
    if not config.create_network:
        return
    taken = {"the pod range": pod_ranges(config), "the Service range": service_ranges(config)}
    if config.cilium_cni:
        taken["Cilium's pod range"] = CiliumNetwork(charts.cilium(config)).own_pod_ranges
    for name, ranges in taken.items():
        for cidr in filter(is_range, ranges):
            yield from overlaps({name: cidr, "create_network.cidr": config.create_network.cidr})
    for cidr in filter(is_ipv6, pod_ranges(config)):
        message = f"makes an IPv4 network, but pods are in {cidr}; give an existing dual-stack one"
        yield Problem("create_network", message)
