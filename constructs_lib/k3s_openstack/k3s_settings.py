"""What goes into k3s's config.yaml for each pool, apart from addresses and secrets."""

import ipaddress
import re

from constructs_lib.k3s_openstack.inputs import flag_names
from constructs_lib.k3s_openstack.inputs.cluster import K3sInputs
from constructs_lib.k3s_openstack.inputs.flags import (
    Flags,
    items_of,
    merged,
    parse_arguments,
    values_of,
)
from constructs_lib.k3s_openstack.pools import Pool, host_name, node_count
from constructs_lib.k3s_openstack.releases import kubernetes_minor
from constructs_lib.model.tokens import has_token
from constructs_lib.model.traffic import NODE_PORTS

CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
POOL_LABEL = "k3s-pool"
LOGIN_AUTHORITY = "/etc/k3s-boot/oidc-ca.crt"

_POD_RANGE, _SERVICE_RANGE = "10.42.0.0/16", "10.43.0.0/16"
# Each node takes a /24, so k3s's own range ends at 256 nodes.
_NODE_PREFIX = 24
_WIDE_POD_RANGE = "10.44.0.0/14"


def pool_settings(config: K3sInputs, pool: Pool) -> Flags:
    zone = pool.zone if has_token(pool.zone) else _label_value(pool.zone)
    own: Flags = {"node-label": [f"topology.kubernetes.io/zone={zone}"]}
    if config.cloud_controller_manager:
        own["kubelet-arg"] = ["cloud-provider=external"]
    if pool.name is None:
        return merged(own, server_settings(config))
    own["node-label"].append(f"{POOL_LABEL}={host_name(pool.name)}")
    shared = parse_arguments(config.cluster_k3s_args)
    arguments = config.cluster_agent_node_pools[pool.name].k3s_args
    return merged(
        own,
        {name: value for name, value in shared.items() if name not in flag_names.SERVER_ONLY},
        config.cluster_k3s_agent_config,
        parse_arguments(config.cluster_k3s_agent_args if arguments is None else arguments),
    )


def server_settings(config: K3sInputs) -> Flags:
    return merged(needed_for_servers(config), given_for_servers(config))


def given_for_servers(config: K3sInputs) -> Flags:
    return merged(*server_layers(config).values())


def pod_ranges(config: K3sInputs) -> list[str]:
    if given := items_of(given_for_servers(config), "cluster-cidr"):
        return given
    if config.cloud_controller_manager and config.cloud_controller_manager_cluster_cidr:
        return [config.cloud_controller_manager_cluster_cidr]
    return [_POD_RANGE if node_count(config) <= node_capacity(_POD_RANGE) else _WIDE_POD_RANGE]


def node_ports(config: K3sInputs) -> tuple[int, int] | None:
    """None if the range that was given cannot be read."""
    given = values_of(given_for_servers(config), "service-node-port-range")
    if not given:
        return NODE_PORTS
    ends = re.fullmatch(r"([0-9]{1,5})-([0-9]{1,5})", str(given[-1]))
    return (
        (int(ends[1]), int(ends[2])) if ends and 0 < int(ends[1]) <= int(ends[2]) < 2**16 else None
    )


def service_ranges(config: K3sInputs) -> list[str]:
    return items_of(given_for_servers(config), "service-cidr") or [_SERVICE_RANGE]


def dns_addresses(config: K3sInputs) -> list[str]:
    """k3s's default is the tenth address of each Service range. Empty if only Terraform knows."""
    if given := items_of(given_for_servers(config), "cluster-dns"):
        return given
    known = (cidr for cidr in service_ranges(config) if not has_token(cidr))
    return [str(ipaddress.ip_network(cidr).network_address + 10) for cidr in known]


def fixed_flags(config: K3sInputs) -> Flags:
    """The values in effect, so that spelling out a default is no change."""
    flags = server_settings(config)
    return {name: flags.get(name, default) for name, default in flag_names.FIXED.items()} | {
        "cluster-dns": dns_addresses(config),
        "disable-servicelb": "servicelb" in items_of(flags, "disable"),
        "service-cidr": service_ranges(config),
    }


def snapshot_name(config: K3sInputs) -> str | None:
    """How the names of the snapshots in S3 begin. Each server adds its disk's ID."""
    flags = server_settings(config)
    return str(flags.get("etcd-snapshot-name", "snapshot")) if flags.get("etcd-s3") else None


def needed_for_servers(config: K3sInputs) -> Flags:
    """What the other inputs ask of k3s."""
    flags: Flags = {"disable": ["traefik", "local-storage"]}
    if pod_ranges(config) != [_POD_RANGE] and "cluster-cidr" not in given_for_servers(config):
        flags["cluster-cidr"] = pod_ranges(config)
    if config.cluster_server_taint:
        flags["node-taint"] = [f"{CONTROL_PLANE}=true:NoSchedule"]
    if config.cloud_controller_manager:
        flags["disable"].append("servicelb")
        flags["disable-cloud-controller"] = True
    if config.cilium_cni:
        flags |= {"flannel-backend": "none", "disable-network-policy": True}
    if config.oidc_login:
        login = config.oidc_login.api_server_flags(LOGIN_AUTHORITY)
        flags["kube-apiserver-arg"] = [f"{name}={value}" for name, value in login.items()]
    if s3 := config.cluster_etcd_s3:
        store = {"bucket": s3.bucket, "endpoint": s3.endpoint, "region": s3.region}
        flags["etcd-s3"] = True
        flags |= {f"etcd-s3-{name}": value for name, value in store.items() if value}
        flags["etcd-s3-folder"] = s3.folder or config.cluster_name
        flags["etcd-snapshot-schedule-cron"] = s3.schedule
        flags["etcd-snapshot-retention"] = s3.retention
        # Some releases keep five in S3 unless this says otherwise. Earlier patches pass over it.
        has_own = "etcd-s3-retention" in given_for_servers(config)
        if kubernetes_minor(config) >= (1, 31) and not has_own:
            flags["etcd-s3-retention"] = s3.retention
    return flags


def server_layers(config: K3sInputs) -> dict[str, Flags]:
    return {
        "cluster_k3s_args": parse_arguments(config.cluster_k3s_args),
        "cluster_k3s_server_config": config.cluster_k3s_server_config,
        "cluster_k3s_server_args": parse_arguments(config.cluster_k3s_server_args),
    }


def is_range(text: str) -> bool:
    try:
        ipaddress.ip_network(text)
    except ValueError:
        return False
    return "/" in text


def node_capacity(cidr: str) -> int:
    return ipaddress.ip_network(cidr).num_addresses >> (32 - _NODE_PREFIX)


def _label_value(zone: str) -> str:
    """As OpenStack's cloud controller spells a zone."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", zone).strip("-_.")[:63]
