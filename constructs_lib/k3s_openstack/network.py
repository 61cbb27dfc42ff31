"""The nodes' network: an existing one, or a new one with a router to the outside."""

from constructs_lib.core.scope import ModuleScope
from constructs_lib.k3s_openstack.inputs.cluster import K3sInputs
from constructs_lib.k3s_openstack.inputs.network import K3sNetwork
from constructs_lib.k3s_openstack.pools import Pool
from kubesynth_providers import openstack


class Network:
    """`router_id` is None for an existing network."""

    def __init__(self, scope: ModuleScope, config: K3sInputs) -> None:
        self._scope = scope
        self._config = config
        self._looked_up: dict[str, str] = {}
        self.router_id: str | None = None
        if config.create_network:
            self._create(config.create_network)
        else:
            self.id, self.subnet_id = str(config.cluster_network_id), str(config.cluster_subnet_id)

    def subnet_range(self, pool: Pool | None = None) -> str:
        """That of the cluster's subnet, or of the pool's own."""
        if self._config.create_network:
            return self._config.create_network.cidr
        name, subnet_id = "nodes", self.subnet_id
        if pool and pool.subnet_id and pool.subnet_id != subnet_id:
            name, subnet_id = pool.key, pool.subnet_id
        if name not in self._looked_up:
            lookup = openstack.data_openstack_networking_subnet_v2.DataOpenstackNetworkingSubnetV2
            self._looked_up[name] = self._scope.add(lookup, name, subnet_id=subnet_id).cidr
        return self._looked_up[name]

    def _create(self, wanted: K3sNetwork) -> None:
        """Neutron's subnets span the availability zones, so one serves every pool."""
        scope, name = self._scope, self._config.cluster_name
        self.id = scope.add(
            openstack.networking_network_v2.NetworkingNetworkV2,
            "nodes",
            name=name,
            admin_state_up=True,
        ).id
        subnet = scope.add(
            openstack.networking_subnet_v2.NetworkingSubnetV2,
            "nodes",
            name=name,
            network_id=self.id,
            cidr=wanted.cidr,
            ip_version=4,
            dns_nameservers=wanted.dns_servers or None,
        )
        # A floating IP works only through a router on its own network.
        external = scope.add(
            openstack.data_openstack_networking_network_v2.DataOpenstackNetworkingNetworkV2,
            "external",
            name=self._config.cluster_floating_ip_pool,
            external=True,
        )
        # Neutron turns on source NAT by default, and lets only administrators ask for it.
        self.router_id = scope.add(
            openstack.networking_router_v2.NetworkingRouterV2,
            "nodes",
            name=name,
            admin_state_up=True,
            external_network_id=external.id,
        ).id
        interface = scope.add(
            openstack.networking_router_interface_v2.NetworkingRouterInterfaceV2,
            "nodes",
            router_id=self.router_id,
            subnet_id=subnet.id,
        )
        # Read from the interface, so that nothing joins the subnet before it has its way out.
        self.subnet_id = scope.local("subnet_id", interface.subnet_id)
        scope.output("network_id", self.id)
        scope.output("subnet_id", self.subnet_id)
        scope.output("router_id", self.router_id)
