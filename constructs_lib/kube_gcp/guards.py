"""Stops a plan that would replace a data disk, a fixed address or a whole group, for any reason.

The guards of the settings know only what is in the cluster file. This one also sees a change made
in the cloud, a value that is unknown until apply, and a provider that plans in a new way.
"""

from collections.abc import Sequence

from cdktf import TerraformResource

from constructs_lib.core.addresses import identifier
from constructs_lib.core.conditions import require
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression, as_text
from constructs_lib.kube_gcp.new_network import CreatedNetwork
from kubesynth_providers.builtin import TerraformData


def refuse_replacement(
    scope: ModuleScope, resources: Sequence[TerraformResource], created: CreatedNetwork | None
) -> None:
    """Both records hold the time of the plan that made them. The first is made anew whenever one
    of the resources is replaced, and so is newer than the second exactly then."""
    what = "a data disk, a fixed address or a whole instance group"
    if created:
        resources, what = [created.network, created.subnetwork, *resources], f"the network, {what}"
    replaced = _time_record(scope, "guard_replaced")
    ids = [f"{each.terraform_resource_type}.{each.friendly_unique_id}.id" for each in resources]
    replaced.add_override("lifecycle.replace_triggered_by", ids)

    allowed = _time_record(scope, "guard_replacement")
    replaced_at = f"terraform_data.{identifier(scope.id, 'guard_replaced')}.input"
    message = (
        f"This plan would replace {what}; it marks "
        'the cause with "forces replacement". Undo that change, or make the cluster file agree '
        "with it. To go ahead at the risk of losing the cluster, apply with "
        f"-replace=terraform_data.{identifier(scope.id, 'guard_replacement')}."
    )
    condition = f"{replaced_at} != plantimestamp() || self.input == plantimestamp()"
    require(allowed, "postcondition", {condition: message})


def _time_record(scope: ModuleScope, name: str) -> TerraformData:
    record = scope.add(TerraformData, name)
    record.add_override("input", as_text(Expression("plantimestamp()")))
    record.add_override("lifecycle.ignore_changes", ["input"])
    return record
