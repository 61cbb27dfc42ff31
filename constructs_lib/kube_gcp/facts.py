"""What the module says about the cluster that it built, and the settings that are guarded."""

from collections.abc import Iterator, Sequence

from constructs_lib.core.addresses import identifier
from constructs_lib.kube_gcp import pools
from constructs_lib.kube_gcp.boot import Software
from constructs_lib.kube_gcp.config import GcpConfig
from constructs_lib.kube_gcp.inputs.roles import CFSSL, ETCD, MASTER
from constructs_lib.model.classified import as_setting_text, settings_of
from constructs_lib.model.facts import NODE, BalancerFacts, Facts, PoolFacts
from constructs_lib.model.settings import Setting, member_removal_guard
from constructs_lib.model.traffic import Traffic

_MEMBERS_KEEP_ADDRESSES = "Put it back. Members come and go only at the end of etcd_addresses."
_DISKS_KEEP_THEIR_TYPE = (
    "It follows from the machine type. Choose one that can attach the same kind of disk."
)
_SOFTWARE_STAYS = (
    "A cluster runs either your user data or the generated configs, whose keys are in the state. "
    "Put it back, or build a new cluster."
)


def facts_of(
    module_id: str, config: GcpConfig, software: Software, traffic: Sequence[Traffic]
) -> Facts:
    return Facts(
        "kube_gcp",
        cluster_name=config.cluster_name,
        versions=software.versions,
        pools=list(_pools(module_id, config)),
        balancers=list(_balancers(module_id, config)),
        traffic=traffic,
        outputs=software.outputs,
        settings={**_settings(config), **software.settings},
        created_network=config.create_network.cidr if config.create_network else None,
        login=software.login,
        addons=software.addons,
    )


def _pools(module_id: str, config: GcpConfig) -> Iterator[PoolFacts]:
    if config.has_own_user_data:
        yield PoolFacts(
            CFSSL,
            "signer",
            [CFSSL],
            nodes=[CFSSL],
            machine=f"google_compute_instance.{identifier(module_id)}_{NODE}",
            disk=f"google_compute_disk.{identifier(module_id)}_{NODE}",
        )
    yield PoolFacts(
        ETCD,
        "etcd",
        [ETCD],
        are_etcd_members=True,
        nodes=[str(number) for number in range(config.etcd_instance_count)],
        machine=f"google_compute_instance.{identifier(module_id, ETCD)}_{NODE}",
        disk=f"google_compute_disk.{identifier(module_id, ETCD)}_{NODE}",
    )
    for pool in [pools.master_pool(config), *pools.worker_pools(config)]:
        yield PoolFacts(
            f"{pool.role}-{pool.name}" if pool.name else pool.role,
            "control_plane" if pool.role == MASTER else "worker",
            [pool.role],
            group=f"google_compute_region_instance_group_manager.{identifier(module_id, pool.id)}",
            group_size=pool.size,
        )


def _balancers(module_id: str, config: GcpConfig) -> Iterator[BalancerFacts]:
    for name in ("api", "api_public") if config.api_public else ("api",):
        address = f"google_compute_forwarding_rule.{identifier(module_id, name)}"
        yield BalancerFacts(name, address, is_public=name == "api_public", serves=[MASTER])


def _counts(config: GcpConfig, setting: str) -> bool:
    """Own user data leaves a subclass's inputs unused, and generated configs those of cfssl."""
    if config.has_own_user_data:
        return setting.partition(".")[0] in GcpConfig.model_fields
    return not setting.startswith(CFSSL)


def _settings(config: GcpConfig) -> dict[str, Setting]:
    settings = {name: each for name, each in settings_of(config).items() if _counts(config, name)}
    has_own = as_setting_text(config.has_own_user_data)
    settings["own_user_data"] = Setting("fixed", has_own, advice=_SOFTWARE_STAYS)
    settings |= member_removal_guard(config.etcd_instance_count)
    for number, ip in enumerate(config.member_addresses):
        settings[f"etcd_addresses.{number}"] = Setting("fixed", ip, advice=_MEMBERS_KEEP_ADDRESSES)
    for node in pools.fixed_nodes(config):
        disk_type = Setting("fixed", node.disk_type, advice=_DISKS_KEEP_THEIR_TYPE)
        settings[f"{node.role}_disk_type"] = disk_type
    return settings
