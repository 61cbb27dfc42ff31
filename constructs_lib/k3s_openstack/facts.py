"""What the k3s module says about its cluster."""

from constructs_lib.core.addresses import identifier
from constructs_lib.k3s_openstack import charts
from constructs_lib.k3s_openstack.config import K3sConfig
from constructs_lib.k3s_openstack.pools import Pool, all_pools, node_key
from constructs_lib.k3s_openstack.releases import server_release
from constructs_lib.k3s_openstack.traffic import cluster_traffic, roles_of
from constructs_lib.model.classified import settings_of
from constructs_lib.model.facts import NODE, BalancerFacts, Facts, PoolFacts

_SERVERS = "servers"


def facts_of(config: K3sConfig, module_id: str) -> Facts:
    settings = settings_of(config)
    balancers = []
    if config.k3s_master_load_balancer:
        address = f"openstack_lb_loadbalancer_v2.{identifier(module_id, 'api')}"
        balancers.append(BalancerFacts("api", address, config.load_balancer_is_public, [_SERVERS]))
    else:
        # Then it is only for the load balancers of new Services.
        del settings["cluster_load_balancer_provider"]
    versions = _versions(config)
    return Facts(
        "k3s_openstack",
        cluster_name=config.cluster_name,
        versions=versions,
        upgraded_in_place=[
            name for name in versions if name == "Cilium" or config.system_upgrade_controller
        ],
        pools=[_pool_facts(pool, module_id) for pool in all_pools(config)],
        balancers=balancers,
        traffic=cluster_traffic(config),
        outputs={
            "kubeconfig": "kubeconfig",
            "api_url": "k3s_url",
            "authority": "cluster_ca_certificate",
            "joining": "cluster_join_token",
            "node_settings": "node_settings",
        },
        settings=settings,
        created_network=config.create_network.cidr if config.create_network else None,
        login=config.oidc_login.facts() if config.oidc_login else None,
        addons=list(config.addons or ()),
    )


def name_in_facts(pool: Pool) -> str:
    """An agents' pool that is called "servers" goes by its longer name."""
    return pool.key if pool.name in (None, _SERVERS) else str(pool.name)


def _versions(config: K3sConfig) -> dict[str, str]:
    release = server_release(config)
    versions = {"Kubernetes": release.name.removeprefix("v").partition("+")[0], "k3s": release.name}
    if config.cilium_cni:
        versions["Cilium"] = charts.cilium(config).version
    return versions


def _pool_facts(pool: Pool, module_id: str) -> PoolFacts:
    name = identifier(module_id, node_key(pool.name, "")) + NODE
    return PoolFacts(
        name_in_facts(pool),
        "control_plane" if pool.are_servers else "worker",
        roles_of(pool),
        are_etcd_members=pool.are_servers,
        nodes=[str(number) for number in range(1, pool.size + 1)],
        machine=f"openstack_compute_instance_v2.{name}",
        disk=f"openstack_blockstorage_volume_v3.{name}" if pool.has_volumes else None,
    )
