"""The `Flannel` construct."""

from cdktf import TerraformResource
from constructs import Construct

from constructs_lib.core.facts import state_facts
from constructs_lib.core.flannel.resources import install_flannel
from constructs_lib.core.scope import ModuleScope
from constructs_lib.flannel.adoption import check_running_flannel, import_objects
from constructs_lib.flannel.config import FlannelConfig
from constructs_lib.flannel.facts import facts_of


class Flannel(Construct):
    """Each attribute is the resource behind the output of that name, or None if it is not made."""

    def __init__(self, scope: Construct, id: str, config: FlannelConfig) -> None:
        super().__init__(scope, id)
        self.config = config
        module = ModuleScope(self)
        guard = state_facts(module, facts_of(config))
        checks = [guard, check_running_flannel(module, config)] if config.adopt else [guard]
        resources = install_flannel(module, config, checks)
        if config.adopt:
            import_objects(module, config, resources)
        self.namespace = resources.get("Namespace")
        self.pod_security_policy = resources.get("PodSecurityPolicy")
        self.cluster_role = resources.get("ClusterRole")
        self.cluster_role_binding = resources["ClusterRoleBinding"]
        self.service_account = resources["ServiceAccount"]
        self.configmap = resources["ConfigMap"]
        self.daemonset = resources["DaemonSet"]

        for name in ("service_account", "configmap", "daemonset"):
            module.output(name, _identity(getattr(self, name), "name", "namespace"))
        module.output("cluster_role_binding", _identity(self.cluster_role_binding, "name"))
        if self.pod_security_policy:
            module.output("pod_security_policy", _identity(self.pod_security_policy, "name"))
        role = config.cluster_role_name
        existing_role = {"id": role, "metadata": [{"name": role}]}
        module.output(
            "cluster_role",
            _identity(self.cluster_role, "name") if self.cluster_role else existing_role,
        )


def _identity(resource: TerraformResource, *fields: str) -> dict[str, object]:
    """The part of a resource that the cluster never changes, so that plans stay empty."""
    metadata = {field: resource.get_string_attribute(f"metadata[0].{field}") for field in fields}
    return {"id": resource.get_string_attribute("id"), "metadata": [metadata]}
