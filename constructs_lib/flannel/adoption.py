"""Takes over a running flannel.

The inputs must describe it, and `adopt` adds only that check and the imports. So the resources
are the same with it and without, and it can stay in the file or go.
"""

from collections.abc import Mapping
from typing import Any

from cdktf import TerraformElement, TerraformResource
from constructs import Construct

from constructs_lib.core.addresses import identifier
from constructs_lib.core.conditions import require
from constructs_lib.core.guards import add_record
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression, as_text
from constructs_lib.flannel.config import FlannelConfig
from constructs_lib.flannel.running import look_up, read_running_flannel

_NOT_FOUND = (
    "There is no flannel to adopt under this namespace and daemonset_name. Set them to what "
    "`kubectl get daemonsets --all-namespaces` shows; upstream's are kube-flannel and "
    "kube-flannel-ds. For a new flannel, remove adopt."
)
_DIFFERS = (
    r"The running flannel differs from the inputs. To adopt it, set these (null unsets one):\n%s"
)
_HAS_EXTRAS = (
    "The running flannel has %s, which this module would not keep. Change that in the running "
    "flannel first, or leave it unadopted."
)
_SHARED_ROLE = (
    "The running flannel shares its role with another binding, and adopting the role would "
    "rewrite its rules. Set create_cluster_role = false."
)


def check_running_flannel(scope: ModuleScope, config: FlannelConfig) -> TerraformResource:
    """Gives a record whose conditions stop only the plan that makes it. After that the objects
    are ours, and an edit is meant to differ from them."""
    running = read_running_flannel(scope, config)
    scope.local("adoption_inputs", _inputs_in_effect(config))
    given = f"try(local.{identifier(scope.id, 'adoption_inputs')}[name], null)"
    lines = (
        f'[for name, value in {running.inputs} : format("%s = %s", name, jsonencode(value)) '
        f"if jsonencode(value) != jsonencode({given})]"
    )
    differing = scope.local("adoption_differences", Expression(lines))
    extras = scope.local("adoption_extras", Expression(running.extras))
    faults: dict[str, str | Expression] = {
        f"length({differing}) > 0 && length({extras}) == 0": Expression(
            f'format("{_DIFFERS}", join("\\n", {differing}))'
        ),
        f"length({extras}) > 0": Expression(f'format("{_HAS_EXTRAS}", join(", ", {extras}))'),
    }
    if config.create_cluster_role:
        faults[running.shares_its_role] = _SHARED_ROLE
    faults = {f"{running.exists} && {fault}": message for fault, message in faults.items()}
    faults[f"!({running.exists})"] = _NOT_FOUND

    record = add_record(scope, "adoption", (), input=Expression("plantimestamp()"))
    checks = {f"self.input != plantimestamp() || !({fault})": faults[fault] for fault in faults}
    require(record, "postcondition", checks)
    return record


def import_objects(
    scope: ModuleScope, config: FlannelConfig, resources: Mapping[str, TerraformResource]
) -> None:
    ids = {
        "Namespace": config.namespace,
        "PodSecurityPolicy": config.daemonset_name,
        "ClusterRole": config.cluster_role_name,
        "ClusterRoleBinding": config.binding,
        "ServiceAccount": f"{config.namespace}/{config.account}",
        "ConfigMap": f"{config.namespace}/{config.configmap}",
        "DaemonSet": f"{config.namespace}/{config.daemonset_name}",
    }
    blocks = []
    for kind, resource in resources.items():
        address = f"{resource.terraform_resource_type}.{resource.friendly_unique_id}"
        block: dict[str, Any] = {"to": address, "id": ids[kind]}
        if kind == "PodSecurityPolicy":
            # Only the role names the running one, so under another name it can stay as it is.
            found = look_up(scope, "policy/v1beta1", kind, ids[kind])
            block["for_each"] = Expression(f"toset(try({found}[*].metadata.name, []))")
        blocks.append(block)
    _Imports(scope.construct, as_text(blocks))


def _inputs_in_effect(config: FlannelConfig) -> dict[str, Any]:
    return {
        "cluster_cidr": config.cluster_cidr,
        "cluster_ipv6_cidr": config.cluster_ipv6_cidr,
        "cluster_role_binding_name": config.binding,
        "cluster_role_name": config.cluster_role_name,
        "configmap_name": config.configmap,
        "interface": config.interface,
        "mtu": config.mtu,
        "selector": config.pod_selector,
        "service_account_name": config.account,
        "vxlan_id": config.vxlan_id,
        "vxlan_port": config.vxlan_port,
    }


class _Imports(TerraformElement):
    """CDKTF's own `import_from` runs Terraform at synth, and has no `for_each`."""

    def __init__(self, scope: Construct, blocks: list[dict[str, Any]]) -> None:
        super().__init__(scope, "imports")
        self._blocks = blocks

    def to_terraform(self) -> dict[str, Any]:
        return {"import": self._blocks}
