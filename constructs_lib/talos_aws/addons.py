"""What goes into the add-on stack: the cloud controller and the pod network."""

from typing import Any

from constructs_lib.core.addons import AddonStack
from constructs_lib.core.scope import ModuleScope
from constructs_lib.model.addons.aws_cloud_controller import aws_cloud_controller_chart
from constructs_lib.model.addons.chart import Chart
from constructs_lib.model.addons.cilium import cilium_chart
from constructs_lib.model.cluster_access import KeyPair
from constructs_lib.model.versions import minor_of
from constructs_lib.talos_aws.config import TalosConfig
from constructs_lib.talos_aws.traffic import KUBEPRISM, flannel_settings

# What Cilium needs, short of SYS_MODULE, which Talos grants to no workload.
_CLEANUP_CAPABILITIES = ["NET_ADMIN", "SYS_ADMIN", "SYS_RESOURCE"]
_AGENT_CAPABILITIES = [
    *_CLEANUP_CAPABILITIES,
    *("CHOWN", "DAC_OVERRIDE", "FOWNER", "IPC_LOCK", "KILL", "NET_RAW", "SETGID", "SETUID"),
]


def add_addons(
    scope: ModuleScope, config: TalosConfig, server: str, ca_certificate: str, admin: KeyPair
) -> AddonStack | None:
    if config.cni == "none" and not config.installs_cloud_controller:
        return None
    stack = AddonStack(scope, server, ca_certificate, admin)
    # First, because nodes stay tainted until it has seen them.
    first = [stack.add_chart(_cloud_controller(config))] if config.installs_cloud_controller else []
    if config.cni == "cilium":
        stack.add_chart(_cilium(config), first)
    if config.cni == "flannel":
        stack.add_flannel(flannel_settings(config))
    return stack


def _cloud_controller(config: TalosConfig) -> Chart:
    # Without kube-proxy, the API's Service address leads nowhere until Cilium runs.
    env = [
        {"name": f"KUBERNETES_SERVICE_{part}", "value": str(value)}
        for part, value in zip(("HOST", "PORT"), KUBEPRISM, strict=True)
    ]
    return aws_cloud_controller_chart(minor_of(config.kubernetes_release)).with_values({"env": env})


def _cilium(config: TalosConfig) -> Chart:
    values: dict[str, Any] = {
        "cluster": {"name": config.cluster_name.lower(), "id": config.cluster_id},
        "cgroup": {"autoMount": {"enabled": False}, "hostRoot": "/sys/fs/cgroup"},
        "securityContext": {
            "capabilities": {
                "ciliumAgent": _AGENT_CAPABILITIES,
                "cleanCiliumState": _CLEANUP_CAPABILITIES,
            }
        },
    }
    if not config.allocate_node_cidrs:
        pool = {"clusterPoolIPv4PodCIDRList": [config.pod_cidr]}
        values["ipam"] = {"mode": "cluster-pool", "operator": pool}
    if config.node_count == 1:
        # The second replica would wait for a second node.
        values["operator"] = {"replicas": 1}
    chart = cilium_chart(
        api_without_kube_proxy=KUBEPRISM if config.disable_kube_proxy else None,
        version=config.cilium_version,
    )
    return chart.with_values(values, config.cilium_values)
