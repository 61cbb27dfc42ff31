"""The API's Octavia load balancer. Plain TCP suits both the Amphora and the OVN provider."""

from collections.abc import Sequence

from cdktf import Fn

from constructs_lib.core.scope import ModuleScope
from constructs_lib.k3s_openstack.endpoints import Endpoint, add_floating_ip
from constructs_lib.k3s_openstack.inputs.cluster import K3sInputs
from constructs_lib.k3s_openstack.network import Network
from constructs_lib.k3s_openstack.pools import Pool
from constructs_lib.k3s_openstack.traffic import API_PORT
from constructs_lib.model.networks import is_ipv6
from kubesynth_providers import openstack

_LISTENER_PORT = 443
# Octavia's 50 seconds would cut a quiet `kubectl exec` or `logs --follow`.
_IDLE_MS = 4 * 60 * 60 * 1000


class ApiLoadBalancer:
    def __init__(
        self,
        scope: ModuleScope,
        config: K3sInputs,
        network: Network,
        pools: Sequence[Pool],
        servers: Sequence[Endpoint],
    ) -> None:
        name = f"{config.cluster_name}-master"
        self.load_balancer = scope.add(
            openstack.lb_loadbalancer_v2.LbLoadbalancerV2,
            "api",
            name=name,
            vip_subnet_id=network.subnet_id,
            loadbalancer_provider=config.cluster_load_balancer_provider,
        )
        self.ip = self.load_balancer.vip_address
        self.floating_ip = self.external_ip = None
        if config.load_balancer_is_public:
            port_id = self.load_balancer.vip_port_id
            self.floating_ip, self.external_ip = add_floating_ip(scope, config, "api", port_id)
        # OVN has neither setting. It keeps the client's address, so the servers' rules apply.
        idle = None if config.uses_ovn else _IDLE_MS
        self.listener = scope.add(
            openstack.lb_listener_v2.LbListenerV2,
            "api",
            name=name,
            loadbalancer_id=self.load_balancer.id,
            protocol="TCP",
            protocol_port=_LISTENER_PORT,
            allowed_cidrs=None if config.uses_ovn else _clients(config, network, pools),
            timeout_client_data=idle,
            timeout_member_data=idle,
        )
        self.pool = scope.add(
            openstack.lb_pool_v2.LbPoolV2,
            "api",
            name=name,
            listener_id=self.listener.id,
            protocol="TCP",
            lb_method="SOURCE_IP_PORT" if config.uses_ovn else "LEAST_CONNECTIONS",
        )
        pool_id = self.pool.id
        self.monitor = scope.add(
            openstack.lb_monitor_v2.LbMonitorV2,
            "api",
            name=name,
            pool_id=pool_id,
            type="TCP",
            delay=5,
            timeout=3,
            max_retries=3,
        )
        self.members = [
            scope.add(
                openstack.lb_member_v2.LbMemberV2,
                server.names.key,
                name=server.names.instance_name,
                pool_id=pool_id,
                subnet_id=network.subnet_id,
                address=server.ip,
                protocol_port=API_PORT,
            )
            for server in servers
        ]


def _clients(config: K3sInputs, network: Network, pools: Sequence[Pool]) -> list[str]:
    """Never empty, which would admit everyone. The address is IPv4, so the ranges must be."""
    subnets = [network.subnet_range(pool) for pool in pools]
    given = [cidr for cidr in config.cluster_api_allowed_cidrs if not is_ipv6(cidr)]
    # Octavia keeps a set, so a repeat would show as drift.
    return Fn.sort(Fn.distinct(list(dict.fromkeys([*given, *subnets]))))
