"""The `GcpCluster` construct."""

from cdktf import TerraformResource
from constructs import Construct

from constructs_lib.core.facts import state_facts
from constructs_lib.core.scope import ModuleScope
from constructs_lib.kube_gcp import pools
from constructs_lib.kube_gcp.boot import Boots, Software, own_boots
from constructs_lib.kube_gcp.config import GcpConfig
from constructs_lib.kube_gcp.facts import facts_of
from constructs_lib.kube_gcp.firewall import add_firewall_rule
from constructs_lib.kube_gcp.guards import refuse_replacement
from constructs_lib.kube_gcp.identity import add_account
from constructs_lib.kube_gcp.inputs.roles import CFSSL, ETCD, MASTER, WORKER
from constructs_lib.kube_gcp.instance_groups import add_group
from constructs_lib.kube_gcp.instances import Server, add_server
from constructs_lib.kube_gcp.load_balancer import Balancer, add_health_check
from constructs_lib.kube_gcp.network import add_nat, add_record, existing_site, reserve_address
from constructs_lib.kube_gcp.new_network import CreatedNetwork
from constructs_lib.kube_gcp.snapshots import add_snapshot_schedule
from constructs_lib.kube_gcp.traffic import OWN_SOFTWARE_TRAFFIC, outside_traffic
from constructs_lib.model.errors import InputError, Problem
from kubesynth_providers import google

_OUTPUTS = ("master_address", "public_master_address", "cfssl_data_volumeid", "etcd_data_volumeids")


class GcpCluster(Construct):
    """Machines that boot from your own user data. The outputs and resources are attributes."""

    def __init__(self, scope: Construct, id: str, config: GcpConfig) -> None:
        super().__init__(scope, id)
        self.config = config
        module, wanted = ModuleScope(self), config.create_network
        module.use_provider(google.PROVIDER)
        self.created_network = created = CreatedNetwork(module, config, wanted) if wanted else None
        self._site = site = created.site if created else existing_site(module, config)
        self.accounts = {role: add_account(site, role) for role in config.roles}
        self._addresses = {
            id: reserve_address(site, id, ip) for id, ip in pools.fixed_addresses(config).items()
        }
        # The balancer asks for any free address, which could be one of these.
        self.balancer = Balancer(site, public=False, after=list(self._addresses.values()))
        self.public_balancer = Balancer(site, public=True) if config.api_public else None
        self.nat = add_nat(site) if config.create_nat or created else None

        software = self._software()
        self.traffic = [*software.traffic, *outside_traffic(config)]
        self.firewall_rules = {flow.name: add_firewall_rule(site, flow) for flow in self.traffic}
        guard = state_facts(
            site.scope,
            facts_of(site.scope.id, config, software, self.traffic),
            # Once these exist, Google has accepted the project, networks, addresses and domain.
            after=[self.balancer.record, self.firewall_rules["api_probes"]],
            compared=software.compared,
        )
        self._add_machines(self._boots(guard), guard)
        self.snapshot_schedule = add_snapshot_schedule(site, self.etcd_members)
        self.health_check = add_health_check(site, software.health_path)
        for balancer in self.balancers:
            balancer.serve(self.masters.manager.instance_group, self.health_check.id)
        refuse_replacement(site.scope, self._lasting_resources(), created)

        self.master_address = config.master_address
        self.cfssl_data_volumeid = config.cfssl_data_volume_id
        self.etcd_data_volumeids = config.etcd_data_volume_ids
        self.public_master_address = self.public_balancer.host if self.public_balancer else None
        for name in _OUTPUTS:
            if value := getattr(self, name):
                site.scope.output(name, value)

    @property
    def balancers(self) -> list[Balancer]:
        return [self.balancer, *([self.public_balancer] if self.public_balancer else [])]

    def _software(self) -> Software:
        """A subclass can generate it here, once the accounts and the API's addresses exist."""
        if not self.config.has_own_user_data:
            message = (
                "has no user data; give cfssl_user_data, etcd_user_data, master_user_data and "
                "worker_user_data, or get a complete cluster from GcpKubernetes and "
                "GcpKubernetesConfig in constructs_lib.stacks.gcp_kubernetes"
            )
            raise InputError(Problem(self.node.path, message))
        return Software(OWN_SOFTWARE_TRAFFIC)

    def _boots(self, guard: TerraformResource) -> Boots:
        """A subclass that stores configs must let them depend on the guard."""
        return own_boots(self._site)

    def _add_machines(self, boots: Boots, guard: TerraformResource) -> None:
        site, config, accounts = self._site, self.config, self.accounts
        # Machines download at boot, and a name that they ask for too early is cached as missing.
        after = [guard, self.nat] if self.nat else [guard]
        self.cfssl_server: Server | None = None
        if (node := pools.cfssl_server(config)) and boots.cfssl:
            address = self._addresses[node.id]
            self.cfssl_server = add_server(site, node, address, boots.cfssl, accounts[CFSSL], after)
            after = [*after, self.cfssl_server.record]
        self.etcd_members = [
            add_server(site, node, self._addresses[node.id], boot, accounts[ETCD], after)
            for node, boot in zip(pools.etcd_members(config), boots.etcd, strict=True)
        ]
        add_record(site, ETCD, f"etcd.{config.domain}", config.member_addresses)
        after = [*after, self.balancer.record]
        masters = pools.master_pool(config)
        self.masters = add_group(site, masters, boots.master, accounts[MASTER], after)
        self.worker_pools = {
            pool.name: add_group(site, pool, boots.workers[pool.name], accounts[WORKER], after)
            for pool in pools.worker_pools(config)
        }
        self.workers = self.worker_pools.pop(pools.DEFAULT_POOL)

    def _lasting_resources(self) -> list[TerraformResource]:
        servers = filter(None, [self.cfssl_server, *self.etcd_members])
        groups = [self.masters, self.workers, *self.worker_pools.values()]
        return [
            self.balancer.address,
            *self._addresses.values(),
            *(server.disk for server in servers),
            *(group.manager for group in groups),
        ]
