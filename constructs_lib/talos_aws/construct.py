"""The `TalosCluster` construct."""

from functools import cached_property

from cdktf import ITerraformDependable
from constructs import Construct

from constructs_lib.core.addons import AddonStack
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression
from constructs_lib.talos_aws import guards, network_guards
from constructs_lib.talos_aws.addons import has_addons, install_addons
from constructs_lib.talos_aws.boot import MachineConfigs
from constructs_lib.talos_aws.config import TalosConfig
from constructs_lib.talos_aws.facts import add_facts
from constructs_lib.talos_aws.firewall import SecurityGroups
from constructs_lib.talos_aws.iam import Profile, instance_profiles
from constructs_lib.talos_aws.identity import Administrator, add_secrets
from constructs_lib.talos_aws.instances import (
    Launch,
    Node,
    add_instances,
    find_ami,
    launch_settings,
)
from constructs_lib.talos_aws.load_balancer import LoadBalancer
from constructs_lib.talos_aws.members import Member
from constructs_lib.talos_aws.network import Network
from constructs_lib.talos_aws.new_network import CreatedVpc
from constructs_lib.talos_aws.pools import Pool, pools_of
from constructs_lib.talos_aws.running import RunningCluster
from constructs_lib.talos_aws.scaling_groups import ScalingGroups
from constructs_lib.talos_aws.snapshots import add_bucket
from constructs_lib.talos_aws.talos_api import TalosApi
from constructs_lib.talos_aws.traffic import (
    INTERNAL_LB,
    entrance,
    roles_of,
)
from kubesynth_providers import aws, talos
from kubesynth_providers.builtin import TerraformData

_SENSITIVE_OUTPUTS = ("kubeconfig", "talosconfig")
_OUTPUTS = (
    "cluster_name",
    "elb_dns_name",
    "lb_dns_name",
    "lb_zone_id",
    "launch_settings",
    "node_addresses",
    "path_to_kubeconfig_file",
    "path_to_talosconfig_file",
    "private_subnet_ids",
    "public_subnet_ids",
    "snapshot_bucket",
    "vpc_id",
    "waiting_records",
)


class TalosCluster(Construct):
    """Each output is an attribute, and so are the resources behind them.

    `instances` and `config_applies` are keyed by node, like "control_plane_0" or
    "worker_default_1"; `machine_configs` and `scaling_groups` by pool; `security_groups` by role.
    """

    def __init__(self, scope: Construct, id: str, config: TalosConfig) -> None:
        super().__init__(scope, id)
        self.config = config
        self._module = module = ModuleScope(self)
        module.use_provider(aws.PROVIDER, region=config.region)
        module.use_provider(talos.PROVIDER)

        self._add_network()
        self._add_balancers()
        self._add_configs()
        self._add_nodes()
        self._add_access()

        for name in (*_OUTPUTS, *_SENSITIVE_OUTPUTS):
            if (value := getattr(self, name)) is not None:
                module.output(name, value, sensitive=name in _SENSITIVE_OUTPUTS)

    def _add_network(self) -> None:
        module, config = self._module, self.config
        guard, created = add_facts(module, config), None
        if wanted := config.create_network:
            checks = [guard, network_guards.check_zones(module, config.zones_of(wanted))]
            created = CreatedVpc(module, config, wanted, checks)
        else:
            checks = [guard, network_guards.check_vpc(module, config)]
        self._network = network = Network(module, config, created)
        checks = [*checks, *network_guards.check_talos_ranges(module, config)]
        self._firewall = SecurityGroups(module, config, network.vpc_id, checks)
        network_guards.check_direct_routes(module, config, network.nodes)
        self.vpc_id = created.id if created else None
        self.public_subnet_ids = created.subnets["public"] if created else None
        self.private_subnet_ids = created.subnets.get("private") if created else None

    def _add_balancers(self) -> None:
        module, config = self._module, self.config
        self._balancers = {
            role: LoadBalancer(module, config, role, self._network, self._firewall.ids[role])
            for role in dict.fromkeys((INTERNAL_LB, entrance(config)))
        }
        self._front = front = self._balancers[entrance(config)]
        self.security_groups = self._firewall.groups
        self.load_balancer = front.resource
        self.internal_load_balancer = self._balancers[INTERNAL_LB].resource
        self.cluster_name = config.cluster_name
        self.lb_dns_name = self.elb_dns_name = front.dns_name
        self.lb_zone_id = front.resource.zone_id

    def _add_configs(self) -> None:
        module, config = self._module, self.config
        self.secrets = add_secrets(module, config)
        self._client_configuration = self.secrets.client_configuration
        self._running = RunningCluster(module, config, [self.internal_load_balancer])
        dns_names = [balancer.dns_name for balancer in self._balancers.values()]
        configs = MachineConfigs(module, config, self.secrets, dns_names, self._running.kubernetes)
        self._pools = pools_of(config)
        self.machine_configs = {pool.key: configs.add(pool) for pool in self._pools}
        self._texts = {
            key: each.machine_configuration for key, each in self.machine_configs.items()
        }

    def _add_nodes(self) -> None:
        module, config = self._module, self.config
        control_plane, *groups = self._pools
        control_plane_profile, worker_profile = profiles = instance_profiles(module, config)
        self.snapshot_bucket = (
            add_bucket(module, config, profiles) if config.etcd_snapshots else None
        )
        self._ami = find_ami(module, config)
        self.instances: dict[str, aws.instance.Instance] = {}
        self.node_addresses: dict[str, str] = {}
        self.launch_settings = {pool.key: launch_settings(config, pool) for pool in self._pools}
        self._api = api = TalosApi(module, config, self._front, self._client_configuration)
        self.config_applies = api.applied

        # A load balancer sends nothing to a zone that it is not in.
        served = self.internal_load_balancer.get_string_attribute("subnets")
        subnets = module.local("control_plane_subnets", Expression(f"sort({served})"))
        launch = self._launch(control_plane, None, subnets, control_plane_profile)
        nodes = self._add_instances(control_plane, launch)
        self._start_control_plane(nodes, self._texts[control_plane.key])
        scaling = ScalingGroups(module, config)
        self.scaling_groups = scaling.groups
        for pool in groups:
            text = self._texts[pool.key]
            # A worker with invalid user data never answers, so it waits until the control plane
            # has accepted the patches that they share.
            subnets = self._network.nodes.ids
            launch = self._launch(pool, text, subnets, worker_profile, self.bootstrap)
            if pool.group and pool.autoscaling:
                scaling.add(pool, pool.group, pool.autoscaling, launch)
            else:
                api.configure_workers(self._add_instances(pool, launch), text, self.bootstrap)
        self.admin_credentials = api.fetch_kubeconfig(nodes[0], self.bootstrap)

    def _launch(
        self,
        pool: Pool,
        user_data: str | None,
        subnets: str,
        profile: Profile | None,
        *after: ITerraformDependable,
    ) -> Launch:
        groups = [self._firewall.ids[role] for role in roles_of(pool)]
        return Launch(
            self._ami, user_data, subnets, groups, profile.name if profile else None, after
        )

    def _add_instances(self, pool: Pool, launch: Launch) -> list[Node]:
        nodes = add_instances(self._module, self.config, pool, launch)
        self.instances |= {node.key: node.instance for node in nodes}
        self.node_addresses |= {node.key: node.private_ip for node in nodes}
        return nodes

    def _start_control_plane(self, nodes: list[Node], machine_config: str) -> None:
        module, config, api, running = self._module, self.config, self._api, self._running
        documents = running.documents_of(machine_config)
        components = running.digest_of_components(documents)
        keys_guard = guards.guard_keys(module, documents)
        calls = {"configs": self._texts, "shared": api.shared_arguments}
        calls_guard = guards.guard_calls(module, config, running, calls)
        members = [Member(module, config, node, components) for node in nodes]
        # One resource stands for the many, so that each node's call need not list them.
        open_and_safe = [*self._firewall.rules, keys_guard, calls_guard]
        may_call = module.add(TerraformData, "may_call", depends_on=open_and_safe)
        for member in members:
            guards.guard_membership(module, config, member.node.key, member.membership)
            configured = api.give_first_config(member, machine_config, [may_call])
            member.record_components(configured)
            for balancer in self._balancers.values():
                balancer.attach(member.node, configured)
        route = [each for balancer in self._balancers.values() for each in balancer.wiring]
        self.bootstrap = api.start_control_plane(members, machine_config, route)
        self.waiting_records = running.waiting(
            {member.components: member.has_old_components for member in members}
        )

    def _add_access(self) -> None:
        module, config = self._module, self.config
        self._admin = admin = Administrator(
            module, config, self.lb_dns_name, self._client_configuration, self.admin_credentials
        )
        self.access = admin.access
        self.kubeconfig = admin.kubeconfig
        self.talosconfig = admin.talosconfig
        self.path_to_kubeconfig_file = admin.paths.get("kubeconfig")
        self.path_to_talosconfig_file = admin.paths.get("talosconfig")
        if has_addons(config):
            kubernetes, bucket = self._running.kubernetes, self.snapshot_bucket
            install_addons(module, self.addons, config, kubernetes, bucket)

    @cached_property
    def addons(self) -> AddonStack:
        admin = self._admin
        return AddonStack(self._module, admin.access.server, admin.ca_certificate, admin.key_pair)
