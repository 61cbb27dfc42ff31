"""Fills the add-on stack, in the order in which a new cluster can take it."""

from typing import Any

from cdktf import TerraformResource

from constructs_lib.core.addons import AddonStack
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression
from constructs_lib.k3s_openstack import charts
from constructs_lib.k3s_openstack.inputs.cluster import K3sInputs
from constructs_lib.k3s_openstack.quoting import for_cloud_config
from constructs_lib.k3s_openstack.upgrade_plans import PLAN_DEFINITION, upgrade_plans
from constructs_lib.model.addons.chart import Chart


def install_addons(
    stack: AddonStack, config: K3sInputs, subnet_id: str
) -> dict[str, TerraformResource]:
    """Gives the built-in Helm releases by name."""
    releases: dict[str, TerraformResource] = {}
    # What must run before an ordinary pod can start.
    groundwork: list[TerraformResource] = []

    def install(chart: Chart, *after: TerraformResource, wait: bool = True) -> TerraformResource:
        releases[chart.release] = stack.add_chart(chart, [*groundwork, *after], wait=wait)
        return releases[chart.release]

    if config.cilium_cni:
        # Some of its pods cannot be scheduled until the cloud controller has run.
        wait = not config.cloud_controller_manager
        groundwork.append(install(charts.cilium(config), wait=wait))
    if config.needs_credentials:
        content = stack.scope.file("cloud.conf", _cloud_config(stack.scope, config, subnet_id))
        secret = _add_cloud_config(stack, config, content)
        restart = _restart_on_change(stack.scope, content)
        if config.cloud_controller_manager:
            chart = charts.cloud_controller(config).with_values(restart)
            groundwork.append(install(chart, secret))
        if config.cinder_csi:
            install(charts.cinder_csi(config).with_values(restart), secret)
    if config.system_upgrade_controller:
        controller = install(charts.upgrade_controller(config))
        releases["upgrade-plans"] = stack.add_manifests(
            "upgrade-plans",
            charts.UPGRADE_NAMESPACE,
            upgrade_plans(config),
            definitions=[PLAN_DEFINITION],
            after=[controller],
        )
    stack.install(config.addons, login=config.oidc_login)
    return releases


def _restart_on_change(scope: ModuleScope, content: str) -> dict[str, Any]:
    """The controllers read their config once, so a new credential has to roll their pods."""
    # `nonsensitive` refuses what is not sensitive, and a user's own token may not be.
    digest = Expression(f"nonsensitive(sensitive(sha256({content})))")
    return {
        "commonAnnotations": {"checksum/cloud-config": scope.local("cloud_config_digest", digest)}
    }


def _add_cloud_config(stack: AddonStack, config: K3sInputs, content: str) -> TerraformResource:
    data = {"cloud.conf": content}
    if config.cinder_csi and charts.is_older(charts.cinder_csi(config).version, 2, 24):
        data["cloud-config"] = content  # the name that older charts read
    metadata = {"name": charts.CLOUD_CONFIG_SECRET, "namespace": "kube-system"}
    manifest = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}
    return stack.add_object("cloud_config", manifest)


def _cloud_config(scope: ModuleScope, config: K3sInputs, subnet_id: str) -> str:
    secret = scope.secret(
        "openstack_application_credential_secret", config.openstack_application_credential_secret
    )
    sections: dict[str, dict[str, str | bool | None]] = {
        "Global": {
            "auth-url": config.openstack_auth_url,
            "region": config.openstack_region,
            "application-credential-id": config.openstack_application_credential_id,
            "application-credential-secret": secret,
        }
    }
    if config.cloud_controller_manager:
        sections["LoadBalancer"] = {
            "subnet-id": subnet_id,
            "create-monitor": config.cloud_controller_manager_lb_monitor,
            "enable-ingress-hostname": config.cloud_controller_manager_ingress_hostname,
            "lb-provider": config.cluster_load_balancer_provider,
        }
        if config.uses_ovn:
            sections["LoadBalancer"]["lb-method"] = "SOURCE_IP_PORT"
    if config.router_id:
        sections["Route"] = {"router-id": config.router_id}
    if config.cinder_csi and charts.own_volume_zone(config):
        sections["BlockStorage"] = {"ignore-volume-az": True}
    lines = []
    for section, options in sections.items():
        lines.append(f"[{section}]")
        for name, value in options.items():
            is_text = isinstance(value, str)
            written = for_cloud_config(scope, name, str(value)) if is_text else str(value).lower()
            lines.append(f"{name}={written}")
    return "\n".join([*lines, ""])
