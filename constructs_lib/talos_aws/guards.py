"""The module's own checks in the plan, for what synth cannot know."""

from collections.abc import Mapping
from typing import Any

from cdktf import ITerraformDependable

from constructs_lib.core.addresses import identifier
from constructs_lib.core.conditions import require
from constructs_lib.core.guards import add_record
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression, as_text
from constructs_lib.model.facts import PlanCheck
from constructs_lib.model.free_form import value_at
from constructs_lib.model.settings import Setting
from constructs_lib.talos_aws.config import TalosConfig
from constructs_lib.talos_aws.inputs.nodes import WorkerGroup
from constructs_lib.talos_aws.pools import Pool
from constructs_lib.talos_aws.running import (
    NOW,
    RunningCluster,
    digest,
    record_address,
    settings_at,
)
from kubesynth_providers import aws
from kubesynth_providers.builtin import TerraformData

_USER_DATA_IN_BASE64 = 16 * 1024 // 3 * 4
# AWS takes 200 in one call, with those of the other filters.
_VALUES_IN_A_FILTER = 190
_SWITCH_BY_NEW_GROUP = (
    "Switching would end all of the group's machines at once. Add a group under another name, "
    "drain this one, and then remove it."
)
_PATCHED_KEYS = "keys in patches"
_KEYS = (
    "machine.ca",
    "cluster.ca",
    "cluster.aggregatorCA",
    "cluster.etcd.ca",
    "cluster.serviceAccount",
    "cluster.secretboxEncryptionSecret",
    "cluster.aescbcEncryptionSecret",
)


def plan_checks(module_id: str, config: TalosConfig) -> list[PlanCheck]:
    """What the checks below refuse, for the review."""
    changes = f"terraform_data.{identifier(module_id, 'guard_changes')}"
    return [
        PlanCheck(
            ["kubernetes_version", f"local.{identifier(module_id, 'guard_calls')}"],
            changes,
            "kubernetes_version and a machine config cannot change in one deploy",
        ),
        PlanCheck(
            list(_resizing_settings(config)),
            changes,
            "controlplane_count and reset_on_destroy cannot change in one deploy",
        ),
        PlanCheck(
            [_PATCHED_KEYS],
            f"terraform_data.{identifier(module_id, 'guard_keys')}",
            "the authorities and encryption keys are fixed",
        ),
    ]


def checked_settings(config: TalosConfig) -> dict[str, Setting]:
    settings = config.control_plane_settings
    keys = ",".join(path for path in _KEYS if value_at(settings, path))
    values = _resizing_settings(config) | {_PATCHED_KEYS: keys}
    return {name: Setting("in_place", value) for name, value in values.items()}


def _resizing_settings(config: TalosConfig) -> dict[str, str]:
    """One deploy may change either of these, but not both."""
    return {
        "members": str(config.controlplane_count),
        "resets": str(config.reset_on_destroy != "none"),
    }


def guard_keys(scope: ModuleScope, documents: str) -> TerraformData:
    """`documents` is a token for the control plane's config."""
    keys = scope.local("guard_keys_digest", digest(f"[{settings_at(documents, _KEYS)}]"))
    guard = add_record(scope, "guard_keys", (), input=keys)
    message = (
        "The cluster's authorities and encryption keys are fixed, and a patch changes one. "
        "Put it back. To go ahead at the risk of losing the cluster, apply with "
        f"-replace={record_address(scope, 'guard_keys')}."
    )
    require(guard, "postcondition", {f"self.input == {keys}": message})
    return guard


def guard_calls(
    scope: ModuleScope, config: TalosConfig, running: RunningCluster, arguments: Mapping[str, Any]
) -> TerraformData:
    """Refuses the changes that are unsafe together. `arguments` are those of calls to nodes."""
    watched = {
        "first plan": "",
        "calls": digest(scope.local("guard_calls", arguments)),
        **_resizing_settings(config),
    }
    trigger = Expression("each.value")
    marks = add_record(
        scope, "guard_change", (), for_each=watched, triggers_replace=trigger, input=NOW
    )

    def changed(name: str) -> str:
        return f'{record_address(scope, "guard_change")}["{name}"].input == plantimestamp()'

    upgrading = (
        f"The nodes have yet to be upgraded to Kubernetes {config.kubernetes_release}, and "
        "until then their configs cannot change: that could undo an upgrade under way. Deploy "
        "the two edits apart, with `kubesynth roll` after kubernetes_version. If you have run "
        f"`talosctl upgrade-k8s` yourself, apply with -replace={running.record}."
    )
    resizing = (
        "A node leaves etcd by the reset_on_destroy that was deployed before, not by a new "
        "one. Deploy reset_on_destroy first, and controlplane_count after it."
    )
    both = f"{changed('members')} && {changed('resets')}"
    guard = scope.add(TerraformData, "guard_changes", depends_on=[marks])
    require(
        guard,
        "precondition",
        {
            f"!({running.is_upgrading} && {changed('calls')})": upgrading,
            f"{changed('first plan')} || !({both})": resizing,
        },
    )
    return guard


def guard_membership(
    scope: ModuleScope, config: TalosConfig, node: str, membership: TerraformData
) -> None:
    """A new instance needs a new record of membership, which says that the old one has left."""
    launch, record = (record_address(scope, f"{node}_{kind}") for kind in ("launch", "member"))
    may_join = f"{launch}.input != plantimestamp() || self.input == plantimestamp()"
    require(membership, "postcondition", {may_join: _why_not(config, node, record)})


def _why_not(config: TalosConfig, node: str, record: str) -> str:
    if config.controlplane_count == 1:
        return (
            f"{node} is the only control-plane node, and a new instance has none of etcd's "
            "data. Grow to three before you replace it. If it is lost already, run "
            f"`kubesynth restore`, or start empty with -replace={record} and `talosctl bootstrap`."
        )
    return (
        f"{node} would get a new instance while the old one is a member of etcd, which keeps "
        "the new one from joining. Run `kubesynth roll`. Or run `talosctl reset` on the old one "
        "or, if it is dead, `talosctl etcd remove-member` on a live one, and then apply with "
        f"-replace={record}."
    )


def user_data_fits(scope: ModuleScope, pool: Pool, packed: str) -> dict[str, str]:
    """The condition, with its message. Synth only estimates the size, and sees no variable."""
    small_enough = Expression(f"length({packed}) <= {_USER_DATA_IN_BASE64}")
    message = "The machine config is past EC2's 16 KB of user data. Shorten the patches."
    return {scope.local(f"{pool.key}_fits", small_enough): message}


def scaling_settings(config: TalosConfig) -> dict[str, Setting]:
    """Whether each group is autoscaled. Without the cloud provider, which is fixed, none can be."""
    return {
        f"worker_groups.{group.name}.autoscaling": Setting(
            "fixed", "on" if group.autoscaling else "off", advice=_SWITCH_BY_NEW_GROUP
        )
        for group in config.worker_groups
        if config.has_cloud_provider
    }


def check_no_instances(
    scope: ModuleScope, config: TalosConfig, pool: Pool, group: WorkerGroup
) -> ITerraformDependable:
    """Of its own, from before it was autoscaled. The guard may be too new to know of them."""
    names = scope.local(f"guard_{pool.key}_name", pool.instance_name)
    numbered = f'formatlist("%s-%d", {names}, range({_VALUES_IN_A_FILTER}))'
    found = scope.add(
        aws.data_aws_instances.DataAwsInstances,
        pool.key,
        instance_tags={config.cluster_tag: "owned"},
        instance_state_names=["pending", "running", "stopping", "stopped"],
    )
    found.add_override("filter", as_text([{"name": "tag:Name", "values": Expression(numbered)}]))
    message = f"The group {group.name} has nodes that are not autoscaled. {_SWITCH_BY_NEW_GROUP}"
    require(found, "postcondition", {"length(self.ids) == 0": message})
    return found
