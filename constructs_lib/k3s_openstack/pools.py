"""The servers and each pool as one kind of value, with every default filled in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from constructs_lib.k3s_openstack.inputs.cluster import K3sInputs
from constructs_lib.k3s_openstack.inputs.nodes import AgentNodePool
from constructs_lib.k3s_openstack.releases import Release, pool_release
from constructs_lib.model.errors import Problem
from constructs_lib.model.fields import MAX_NODES
from constructs_lib.model.tokens import has_token

# A volume is named by the bus that it is attached to.
DataDisk = Literal["none", "ephemeral", "virtio", "scsi"]

_LONGEST_NODE_NAME = 63
_DEFAULT_POLICY = "soft-anti-affinity"
# Nova refuses an eleventh member, unless the project's quota was raised.
_SERVER_GROUP_QUOTA = 10


@dataclass(frozen=True)
class NodeNames:
    """`key` is part of the node's addresses."""

    key: str
    instance_name: str
    node_name: str
    is_public: bool


@dataclass(frozen=True)
class Pool:
    # None for the servers.
    name: str | None
    size: int
    zone: str
    # None in the network that the module makes.
    network_id: str | None
    subnet_id: str | None
    image_name: str | None
    image_id: str | None
    flavor: str
    # 0 for the flavor's own root disk.
    boot_volume_size: int
    disk: DataDisk
    disk_size: int
    volume_type: str | None
    # None without volumes.
    volume_zone: str | None
    policy: str
    # How many of the nodes, from the first, are in the server group.
    grouped: int
    release: Release
    install_url: str
    properties: dict[str, str]
    address_pairs: list[str]

    @property
    def key(self) -> str:
        return f"{self.name}_agents" if self.name else "servers"

    @property
    def has_volumes(self) -> bool:
        return self.disk in ("virtio", "scsi")

    @property
    def volume_size(self) -> int | None:
        return self.disk_size if self.has_volumes else None

    @property
    def disk_kind(self) -> str:
        return "volume" if self.has_volumes else self.disk

    @property
    def are_servers(self) -> bool:
        return self.name is None


def all_pools(config: K3sInputs) -> list[Pool]:
    """The servers, then the pools by name."""
    pools = sorted(config.cluster_agent_node_pools.items())
    return [server_pool(config), *(resolve(config, name, pool) for name, pool in pools)]


def server_pool(config: K3sInputs) -> Pool:
    return resolve(config, None, AgentNodePool.model_construct(size=config.cluster_servers))


def node_count(config: K3sInputs) -> int:
    pools = config.cluster_agent_node_pools.values()
    return config.cluster_servers + sum(pool.size for pool in pools)


def node_key(pool: str | None, number: str) -> str:
    return f"{pool}_agent{number}" if pool else f"server{number}"


def node_names(config: K3sInputs, pool: str | None, number: int) -> NodeNames:
    key = node_key(pool, str(number))
    node_name = registered_name(config, key)
    instance_name = _instance_name(config, key)
    if config.cloud_controller_manager:
        instance_name = node_name  # the controller finds a node's instance by this name
    if pool:
        is_public = config.cluster_agent_node_pools[pool].floating_ip
    else:
        is_public = config.server_is_public(number)
    return NodeNames(key, instance_name, node_name, is_public)


def registered_name(config: K3sInputs, key: str) -> str:
    if config.cluster_node_domain:
        return f"{host_name(key)}.{config.cluster_node_domain}"
    return _instance_name(config, key)


def _instance_name(config: K3sInputs, key: str) -> str:
    cluster = config.cluster_name
    return f"{cluster if has_token(cluster) else host_name(cluster)}-{host_name(key)}"


def host_name(name: str) -> str:
    return re.sub("[._]", "-", name.lower())


def name_problems(config: K3sInputs) -> Iterator[Problem]:
    last = node_names(config, None, config.cluster_servers)
    if _too_long(last):
        field = "cluster_name" if "." not in _too_long(last) else "cluster_node_domain"
        yield Problem(field, _too_long_message(last))
        return
    first_with: dict[str, str] = {}
    for name, pool in config.cluster_agent_node_pools.items():
        field = f"cluster_agent_node_pools.{name}"
        earlier = first_with.setdefault(host_name(name), name)
        if earlier != name:
            yield Problem(field, f"gives its nodes the same names as {earlier}; rename one of them")
        if _too_long(last := node_names(config, name, pool.size)):
            yield Problem(field, _too_long_message(last))


def pool_problems(config: K3sInputs) -> Iterator[Problem]:
    for name, pool in config.cluster_agent_node_pools.items():
        is_elsewhere = pool.network_id not in (None, config.cluster_network_id)
        if is_elsewhere and not pool.subnet_id and not config.create_network:
            message = "is required, because the pool is on a network of its own"
            yield Problem(f"cluster_agent_node_pools.{name}.subnet_id", message)
    if node_count(config) > MAX_NODES:
        message = f"make {node_count(config)} nodes; Kubernetes supports {MAX_NODES}"
        yield Problem("cluster_agent_node_pools", message)


def _too_long(node: NodeNames) -> str:
    names = [name for name in (node.instance_name, node.node_name) if not has_token(name)]
    return next((name for name in names if len(name) > _LONGEST_NODE_NAME), "")


def _too_long_message(node: NodeNames) -> str:
    return f"makes the node name {_too_long(node)}; shorten it to {_LONGEST_NODE_NAME} characters"


def resolve(config: K3sInputs, name: str | None, pool: AgentNodePool) -> Pool:
    def setting(attribute: str) -> Any:
        own = getattr(pool, attribute)
        return getattr(config, f"cluster_{attribute}") if own is None else own

    disk: DataDisk = "scsi" if setting("image_scsi_bus") else "virtio"
    volume_zone = setting("data_volume_availability_zone") or setting("availability_zone")
    if not setting("data_volume_size"):
        disk, volume_zone = "none", None
    elif setting("ephemeral_data_volume"):
        disk, volume_zone = "ephemeral", None
    policy, release = setting("server_group_policy"), pool_release(config, pool)
    return Pool(
        name=name,
        size=pool.size,
        zone=setting("availability_zone"),
        network_id=setting("network_id"),
        subnet_id=setting("subnet_id"),
        image_name=setting("image_name"),
        # A pool's own image name wins over the cluster's image ID.
        image_id=pool.image_id if pool.image_name else setting("image_id"),
        flavor=setting("flavor_name"),
        boot_volume_size=setting("boot_volume_size"),
        disk=disk,
        disk_size=setting("data_volume_size"),
        volume_type=setting("data_volume_type"),
        volume_zone=volume_zone,
        policy=policy or _DEFAULT_POLICY,
        grouped={None: _SERVER_GROUP_QUOTA, "none": 0}.get(policy, MAX_NODES),
        release=release,
        install_url=setting("k3s_install_url") or release.installer,
        properties=setting("instance_properties"),
        address_pairs=setting("allowed_address_cidrs"),
    )
