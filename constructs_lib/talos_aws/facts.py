"""What the module says about its cluster. The shared guards follow from that."""

import hashlib

from cdktf import ITerraformDependable

from constructs_lib.core.addresses import identifier
from constructs_lib.core.facts import state_facts
from constructs_lib.core.guards import record_first_settings
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression
from constructs_lib.model.classified import as_setting_text, settings_of
from constructs_lib.model.facts import NODE, BalancerFacts, Facts, PoolFacts
from constructs_lib.model.free_form import value_at
from constructs_lib.model.secrets import Withheld
from constructs_lib.model.settings import Setting
from constructs_lib.talos_aws import traffic
from constructs_lib.talos_aws.addons import addon_names
from constructs_lib.talos_aws.config import TalosConfig
from constructs_lib.talos_aws.guards import checked_settings, plan_checks, scaling_settings
from constructs_lib.talos_aws.inputs.patch_merge import merged
from constructs_lib.talos_aws.pools import Pool, pools_of
from constructs_lib.talos_aws.running import COMPONENTS

_OUTPUTS = (
    "kubeconfig",
    "talosconfig",
    "launch_settings",
    "lb_dns_name",
    "node_addresses",
    "waiting_records",
)
_FIRST_SETTINGS = (
    "cluster_architecture",
    "cluster_name",
    "private_nodes",
    "region",
    "service_cidr",
)


def add_facts(scope: ModuleScope, config: TalosConfig) -> ITerraformDependable:
    """Gives the guard."""
    values = {name: getattr(config, name) for name in _FIRST_SETTINGS}
    values["vpc_id"] = config.vpc_id or ""
    first = record_first_settings(scope, values | {"kubernetes_version": config.kubernetes_release})
    if config.service_ranges != [config.service_cidr]:
        # The record has the input, but the guard is for the range that a patch put in its place.
        others = f'for name, value in {first} : name => value if name != "service_cidr"'
        first = scope.local("guard_first_settings", Expression(f"{{{others}}}"))
    return state_facts(scope, _facts_of(scope.id, config), first_settings=first)


def _facts_of(module_id: str, config: TalosConfig) -> Facts:
    versions = {"Kubernetes": config.kubernetes_release, "Talos": config.talos_version}
    if config.cilium_release:
        versions["Cilium"] = config.cilium_release
    pools = pools_of(config)
    balancers = {traffic.INTERNAL_LB: "internal"}
    if not config.internal_load_balancer:
        balancers[traffic.PUBLIC_LB] = "public"
    settings = settings_of(config) | _patched_components(config) | checked_settings(config)
    settings |= scaling_settings(config)
    outputs = [*_OUTPUTS, *(["snapshot_bucket"] if config.etcd_snapshots else [])]
    return Facts(
        "talos_aws",
        config.cluster_name,
        versions,
        upgraded_in_place=["Cilium"] if config.cilium_release else [],
        pools=[_pool_facts(module_id, config, pool) for pool in pools],
        balancers=[
            BalancerFacts(
                role, f"aws_lb.{identifier(module_id, name)}", name == "public", [pools[0].key]
            )
            for role, name in balancers.items()
        ],
        traffic=traffic.traffic_of(config),
        outputs={name: name for name in outputs},
        # Sorted, so that the order of the groups changes nothing.
        settings=dict(sorted(settings.items())),
        checks=plan_checks(module_id, config),
        created_network=config.create_network.cidr if config.create_network else None,
        login=config.oidc_login.facts() if config.oidc_login else None,
        addons=addon_names(config),
    )


def _patched_components(config: TalosConfig) -> dict[str, Setting]:
    """The parts of the patches that wait for each control-plane node, each as a short digest."""
    patches = config.patches_of(config) + config.patches_of(config.control_plane)
    # Even a digest could give a weak secret away.
    settings = merged({}, (each for each in patches if not isinstance(each.text, Withheld)))
    digests = {
        path: hashlib.sha256(as_setting_text([part]).encode()).hexdigest()[:8]
        for path in COMPONENTS
        if (part := value_at(settings, path))
    }
    return {f"config_patch_files.{path}": Setting("new_nodes", digests[path]) for path in digests}


def _pool_facts(module_id: str, config: TalosConfig, pool: Pool) -> PoolFacts:
    if limits := pool.autoscaling:
        return PoolFacts(
            pool.key,
            "worker",
            traffic.roles_of(pool),
            group=f"aws_autoscaling_group.{identifier(module_id, pool.key)}",
            group_size=(limits.min_count, limits.max_count),
        )
    is_control_plane = pool.group is None
    return PoolFacts(
        pool.key,
        "control_plane" if is_control_plane else "worker",
        traffic.roles_of(pool),
        are_etcd_members=is_control_plane,
        leave_by_themselves=is_control_plane and config.reset_on_destroy != "none",
        nodes=[str(number) for number in pool.numbers],
        machine=f"aws_instance.{identifier(module_id, pool.key)}_{NODE}",
    )
