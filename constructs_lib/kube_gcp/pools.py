"""The cluster's pools and single machines, resolved against their defaults."""

from dataclasses import dataclass

from constructs_lib.kube_gcp.config import GcpConfig
from constructs_lib.kube_gcp.inputs.machine_types import disk_type
from constructs_lib.kube_gcp.inputs.pools import Autoscaling, WorkerPool
from constructs_lib.kube_gcp.inputs.roles import CFSSL, ETCD, MASTER, WORKER

# The name of a role's pool in the top-level inputs. No entry of `worker_pools` can have it.
DEFAULT_POOL = ""

_CFSSL_DISK_GB = 5


@dataclass(frozen=True)
class Pool:
    """Masters or workers that are all alike, in one instance group."""

    role: str
    name: str
    # What its resources are called, in Terraform and in Google Cloud.
    id: str
    cloud_name: str
    # The fewest and the most machines. They differ only with autoscaling.
    size: tuple[int, int]
    autoscaling: Autoscaling | None
    machine_type: str
    disk_gb: int
    zones: list[str]
    spot: bool
    tags: list[str]


@dataclass(frozen=True)
class FixedNode:
    """An etcd member or the cfssl server: one machine that keeps its address and its data disk."""

    role: str
    # None for the cfssl server.
    number: int | None
    host: str
    ip: str
    zone: str
    machine_type: str
    device: str
    disk_gb: int
    disk_type: str

    @property
    def id(self) -> str:
        return self.role if self.number is None else f"{self.role}_{self.number}"

    def label(self, part: str = "") -> str:
        """Such as etcd-0, or etcd-data-0 for its part "data"."""
        number = "" if self.number is None else str(self.number)
        return "-".join(filter(None, (self.role, part, number)))


def master_pool(config: GcpConfig) -> Pool:
    given = WorkerPool(
        instance_count=config.master_instance_count, instance_type=config.machine_type(MASTER)
    )
    return _resolve(config, MASTER, DEFAULT_POOL, given)


def worker_pools(config: GcpConfig) -> list[Pool]:
    """The default pool comes first."""
    default = WorkerPool(instance_count=config.worker_instance_count)
    given = {DEFAULT_POOL: default, **config.worker_pools}
    return [_resolve(config, WORKER, name, pool) for name, pool in given.items()]


def etcd_members(config: GcpConfig) -> list[FixedNode]:
    zones = config.zones
    return [
        FixedNode(
            role=ETCD,
            number=number,
            host=f"{number}.etcd.{config.domain}",
            ip=config.member_addresses[number],
            zone=zones[number % len(zones)],
            machine_type=config.machine_type(ETCD),
            device=device,
            disk_gb=config.etcd_data_volume_size,
            disk_type=disk_type(config.machine_type(ETCD), "pd-ssd"),
        )
        for number, device in enumerate(config.etcd_data_volume_ids)
    ]


def cfssl_server(config: GcpConfig) -> FixedNode | None:
    if config.cfssl_address is None:
        return None
    return FixedNode(
        role=CFSSL,
        number=None,
        host=f"cfssl.{config.domain}",
        ip=config.cfssl_address,
        zone=config.zones[0],
        machine_type=config.machine_type(CFSSL),
        device=config.cfssl_data_volume_id,
        disk_gb=_CFSSL_DISK_GB,
        disk_type=disk_type(config.machine_type(CFSSL)),
    )


def fixed_nodes(config: GcpConfig) -> list[FixedNode]:
    server = cfssl_server(config)
    return [server, *etcd_members(config)] if server else etcd_members(config)


def fixed_addresses(config: GcpConfig) -> dict[str, str]:
    """By the id of the node that has each, or that will have it once it is added."""
    members = {f"{ETCD}_{number}": ip for number, ip in enumerate(config.reserved_member_addresses)}
    return {CFSSL: config.cfssl_address, **members} if config.cfssl_address else members


def _resolve(config: GcpConfig, role: str, name: str, given: WorkerPool) -> Pool:
    return Pool(
        role=role,
        name=name,
        id=f"{role}_{name}" if name else role,
        cloud_name="-".join(filter(None, (role, config.cluster_name, name))),
        size=given.size,
        autoscaling=given.autoscaling,
        machine_type=given.instance_type or config.machine_type(WORKER),
        disk_gb=given.disk_size,
        zones=given.zones or config.zones,
        spot=given.spot,
        tags=config.tags(role, *given.instance_tags),
    )
