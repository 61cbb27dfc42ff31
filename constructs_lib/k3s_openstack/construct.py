"""The `K3sCluster` construct."""

from collections.abc import Sequence
from functools import cached_property

from cdktf import TerraformResource
from constructs import Construct

from constructs_lib.core.addons import AddonStack, needs_addon_stack
from constructs_lib.core.kubeconfig import kubeconfig
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression
from constructs_lib.k3s_openstack.addons import install_addons
from constructs_lib.k3s_openstack.boot import UserData
from constructs_lib.k3s_openstack.config import K3sConfig
from constructs_lib.k3s_openstack.endpoints import create_endpoints
from constructs_lib.k3s_openstack.firewall import Firewall
from constructs_lib.k3s_openstack.guards import FirstSettings, add_facts_and_guards
from constructs_lib.k3s_openstack.identity import create_identity
from constructs_lib.k3s_openstack.instances import Instances, Node
from constructs_lib.k3s_openstack.load_balancer import ApiLoadBalancer
from constructs_lib.k3s_openstack.network import Network
from constructs_lib.k3s_openstack.node_settings import export_node_settings
from constructs_lib.k3s_openstack.pools import all_pools
from constructs_lib.k3s_openstack.traffic import API_PORT
from constructs_lib.model.cluster_access import ClusterAccess
from kubesynth_providers import openstack

# Every server's certificate has this name. It lacks an address that was added after its boot.
_API_NAME = "kubernetes"


class K3sCluster(Construct):
    """Each output but `node_settings` is an attribute of the same name.

    The resources are under `servers`, `agents`, `server_groups`, `network`, `firewall`,
    `load_balancer` and `releases`.
    """

    def __init__(self, scope: Construct, id: str, config: K3sConfig) -> None:
        super().__init__(scope, id)
        self.config = config
        self._module = module = ModuleScope(self)
        module.use_provider(openstack.PROVIDER)
        pools = all_pools(config)
        identity = create_identity(module)
        self._admin = identity.admin
        first_settings = FirstSettings(module, config)

        self.network = network = Network(module, config)
        self.firewall = Firewall(module, config, network)
        self.secgroup_id = self.firewall.ids["nodes"]
        endpoints = [
            (pool, create_endpoints(module, config, network, pool, self.firewall.group_ids(pool)))
            for pool in pools
        ]
        self.firewall.add_rules(endpoints)
        _, servers = endpoints[0]
        self.load_balancer = (
            ApiLoadBalancer(module, config, network, pools, servers)
            if config.k3s_master_load_balancer
            else None
        )

        user_data = UserData(
            module, config, identity, servers, self.load_balancer, first_settings.encrypts_secrets
        )
        self.agents: dict[str, list[Node]] = {}
        self.server_groups = {}
        made = [Instances(module, config, pool, in_pool, user_data) for pool, in_pool in endpoints]
        for instances in made:
            pool = instances.pool
            if pool.name is None:
                self.servers = instances.nodes
            else:
                self.agents[pool.name] = instances.nodes
            if instances.server_group:
                self.server_groups[pool.key] = instances.server_group
        add_facts_and_guards(module, config, first_settings, self.servers, self.load_balancer)

        self.cluster_name = config.cluster_name
        self.k3s_url = self._api_url()
        self.cluster_ca_certificate = identity.server_ca.certificate
        self.client_certificate = identity.admin.certificate
        self.client_key = identity.admin.key
        self.cluster_token = identity.agent_token
        self.cluster_join_token = identity.server_token
        access = ClusterAccess(self.k3s_url, self.cluster_ca_certificate, identity.admin)
        self.kubeconfig = kubeconfig(
            module,
            "kubeconfig.yaml",
            access,
            self.cluster_name,
            "admin",
            {"tls-server-name": _API_NAME},
        )
        self.servers_node_ips = [node.ip for node in self.servers]
        self.servers_node_external_ips = [node.external_ip for node in self.servers]
        self.agents_node_ips = {
            pool: [node.ip for node in nodes] for pool, nodes in self.agents.items()
        }
        self.agents_node_external_ips = {
            pool: [node.external_ip for node in nodes] for pool, nodes in self.agents.items()
        }
        self._export(module)
        export_node_settings(module, config, made, user_data.s3_keys)

        self.releases: dict[str, TerraformResource] = {}
        if config.built_in_addons or needs_addon_stack(config.addons, config.oidc_login):
            self.releases = install_addons(self.addons, config, network.subnet_id)

    @cached_property
    def addons(self) -> AddonStack:
        """The add-on stack. If no input needs it, the first use makes it."""
        return AddonStack(
            self._module,
            self.k3s_url,
            self.cluster_ca_certificate,
            self._admin,
            tls_server_name=_API_NAME,
        )

    def _api_url(self) -> str:
        if balancer := self.load_balancer:
            return f"https://{balancer.external_ip or balancer.ip}"
        public = (node.external_ip for node in self.servers if node.external_ip)
        return f"https://{next(public, self.servers[0].ip)}:{API_PORT}"

    def _export(self, module: ModuleScope) -> None:
        for name in (
            "cluster_name",
            "k3s_url",
            "secgroup_id",
            "cluster_ca_certificate",
            "client_certificate",
            "servers_node_ips",
            "agents_node_ips",
        ):
            module.output(name, getattr(self, name))
        for name in ("kubeconfig", "client_key", "cluster_token", "cluster_join_token"):
            module.output(name, getattr(self, name), sensitive=True)
        module.output("servers_node_external_ips", _with_nulls(self.servers_node_external_ips))
        by_pool = {pool: _with_nulls(ips) for pool, ips in self.agents_node_external_ips.items()}
        module.output("agents_node_external_ips", by_pool)


def _with_nulls(addresses: Sequence[str | None]) -> list[str | Expression]:
    """CDKTF would drop a None, and so move the other nodes' addresses up the list."""
    return [address or Expression("null") for address in addresses]
