"""The settings in effect: the inputs with their defaults, and with what the patches choose."""

import ipaddress
from collections.abc import Iterator
from typing import Any, cast

from constructs_lib.model.addons.aws_cluster_autoscaler import group_tags
from constructs_lib.model.addons.chart import Chart
from constructs_lib.model.addons.cilium import cilium_chart
from constructs_lib.model.addons.cilium_network import CiliumNetwork
from constructs_lib.model.free_form import deep_merge, value_at
from constructs_lib.model.tokens import has_token
from constructs_lib.model.versions import talos
from constructs_lib.talos_aws.inputs.cluster import TalosInputs
from constructs_lib.talos_aws.inputs.network import NewVpc, usual_zones
from constructs_lib.talos_aws.inputs.nodes import NodeSettings, WorkerGroup
from constructs_lib.talos_aws.inputs.patch_files import Patch
from constructs_lib.talos_aws.inputs.patch_merge import is_on, merged

# Each node's own proxy to the API servers.
KUBEPRISM_HOST = "localhost"
KUBEPRISM_PORT = 7445

# With this role, the Talos API gives a snapshot of etcd and nothing else.
SNAPSHOT_ROLE = "os:etcd:backup"

# What Cilium needs, short of SYS_MODULE, which Talos grants to no workload.
_CLEANUP_CAPABILITIES = ["NET_ADMIN", "SYS_ADMIN", "SYS_RESOURCE"]
_AGENT_CAPABILITIES = [
    *_CLEANUP_CAPABILITIES,
    *("CHOWN", "DAC_OVERRIDE", "FOWNER", "IPC_LOCK", "KILL", "NET_RAW", "SETGID", "SETUID"),
]


def is_range(value: object) -> bool:
    try:
        ipaddress.ip_network(str(value), strict=False)
    except ValueError:
        return False
    return "/" in str(value)


class InEffect(TalosInputs):
    @property
    def kubernetes_release(self) -> str:
        return self.kubernetes_version or talos.kubernetes_support(self.talos_version).default

    @property
    def cluster_tag(self) -> str:
        """By this the cloud controller knows the cluster's instances and security group."""
        return f"kubernetes.io/cluster/{self.cluster_name}"

    @property
    def common_tags(self) -> dict[str, str]:
        """The controller gives up on an instance with two security groups that have its tag."""
        return {key: value for key, value in self.tags.items() if key != self.cluster_tag}

    def zones_of(self, network: NewVpc) -> list[str]:
        return network.zones or usual_zones(self.region)

    @property
    def has_autoscaling(self) -> bool:
        return any(group.autoscaling for group in self.worker_groups)

    def scaling_group_tags(self, group: WorkerGroup) -> dict[str, str]:
        for_autoscaler = group_tags(group.labels, group.taints, group.disk_size)
        return self.common_tags | group.tags | for_autoscaler | {self.cluster_tag: "owned"}

    def node_sets(self) -> Iterator[tuple[str, NodeSettings]]:
        """Each with its field. One that was refused does not hide the other's mistakes."""
        if hasattr(self, "control_plane"):
            yield "control_plane", self.control_plane
        for position, group in enumerate(getattr(self, "worker_groups", ())):
            yield f"worker_groups.{position}", group

    def node_numbers(self, nodes: NodeSettings) -> list[int]:
        """Of the nodes that Terraform makes itself."""
        if not isinstance(nodes, WorkerGroup):
            return list(range(self.controlplane_count))
        if nodes.autoscaling:
            return []
        count = self.workers_count if nodes.count is None else nodes.count
        return sorted(set(range(count)) - set(nodes.removed_nodes))

    @property
    def node_count(self) -> int:
        """With every autoscaled group at its largest."""
        limits = [group.autoscaling for group in self.worker_groups if group.autoscaling]
        return self._numbered_nodes + sum(each.max_count for each in limits)

    @property
    def fewest_nodes(self) -> int:
        limits = [group.autoscaling for group in self.worker_groups if group.autoscaling]
        return self._numbered_nodes + sum(each.min_count for each in limits)

    @property
    def _numbered_nodes(self) -> int:
        workers = sum(len(self.node_numbers(group)) for group in self.worker_groups)
        return self.controlplane_count + workers

    @property
    def members_that_never_leave(self) -> int | None:
        return self.controlplane_count if self.reset_on_destroy == "none" else None

    def patches_of(self, owner: "NodeSettings | InEffect") -> list[Patch]:
        return cast(list[Patch], owner.config_patch_files)

    def machine_settings(self, nodes: NodeSettings) -> dict[str, Any]:
        """The parts of these nodes' machine config that we or the user's patches depend on."""
        network = {
            "cni": {"name": "none"},
            "dnsDomain": "cluster.local",
            "podSubnets": [self.pod_cidr],
            "serviceSubnets": [self.service_cidr],
        }
        cluster = {
            "network": network,
            "proxy": {"disabled": self.disable_kube_proxy},
            "controllerManager": {"extraArgs": {"allocate-node-cidrs": self.allocate_node_cidrs}},
            "externalCloudProvider": {"enabled": self.enable_external_cloud_provider},
        }
        machine = {"features": {"kubePrism": {"enabled": True, "port": KUBEPRISM_PORT}}}
        patches = self.patches_of(self) + self.patches_of(nodes)
        return merged({"machine": machine, "cluster": cluster}, patches)

    @property
    def control_plane_settings(self) -> dict[str, Any]:
        return self.machine_settings(self.control_plane)

    def _setting(self, path: str) -> Any:
        return value_at(self.control_plane_settings, path)

    def _ranges(self, path: str, given: str) -> list[str]:
        """A rule refuses a patch whose ranges are no ranges, so here the input stands in."""
        ranges = self._setting(path)
        is_valid = ranges and isinstance(ranges, list) and all(map(is_range, ranges))
        return (
            [str(ipaddress.ip_network(each, strict=False)) for each in ranges]
            if is_valid
            else [given]
        )

    @property
    def pod_ranges(self) -> list[str]:
        return self._ranges("cluster.network.podSubnets", self.pod_cidr)

    @property
    def service_ranges(self) -> list[str]:
        return self._ranges("cluster.network.serviceSubnets", self.service_cidr)

    @property
    def allocates_node_ranges(self) -> bool:
        return is_on(self._setting("cluster.controllerManager.extraArgs.allocate-node-cidrs"))

    @property
    def has_kube_proxy(self) -> bool:
        return not is_on(self._setting("cluster.proxy.disabled"))

    @property
    def has_cloud_provider(self) -> bool:
        return is_on(self._setting("cluster.externalCloudProvider.enabled"))

    @property
    def installs_cloud_controller(self) -> bool:
        return self.enable_external_cloud_provider and self.external_cloud_provider_manifest is None

    @property
    def talos_own_cni(self) -> str:
        """What Talos itself installs, which with no setting is flannel."""
        return str(self._setting("cluster.network.cni.name") or "flannel")

    @property
    def uses_kubespan(self) -> bool:
        switches = ("machine.network.kubespan.enabled", "KubeSpanConfig.enabled")
        every = (self.machine_settings(nodes) for _, nodes in self.node_sets())
        return any(is_on(value_at(settings, path)) for settings in every for path in switches)

    @property
    def kubeprism(self) -> tuple[str, int]:
        port = self._setting("machine.features.kubePrism.port")
        return KUBEPRISM_HOST, port if isinstance(port, int) else KUBEPRISM_PORT

    @property
    def cilium(self) -> Chart | None:
        if self.cni != "cilium":
            return None
        capabilities = {
            "ciliumAgent": _AGENT_CAPABILITIES,
            "cleanCiliumState": _CLEANUP_CAPABILITIES,
        }
        name = self.cluster_name
        values: dict[str, Any] = {
            "cluster": {"name": name if has_token(name) else name.lower(), "id": self.cluster_id},
            "cgroup": {"autoMount": {"enabled": False}, "hostRoot": "/sys/fs/cgroup"},
            "securityContext": {"capabilities": capabilities},
        }
        if not self.allocates_node_ranges:
            pool = {"clusterPoolIPv4PodCIDRList": self.ipv4_pod_ranges}
            values["ipam"] = {"mode": "cluster-pool", "operator": pool}
        if self.fewest_nodes == 1:
            # The second replica would wait for a second node.
            values["operator"] = {"replicas": 1}
        chart = cilium_chart(
            api_without_kube_proxy=None if self.has_kube_proxy else self.kubeprism,
            version=self.cilium_version,
        )
        return chart.with_values(values, self.cilium_values)

    @property
    def ipv4_pod_ranges(self) -> list[str]:
        return [each for each in self.pod_ranges if ":" not in each]

    @property
    def cilium_release(self) -> str | None:
        return self.cilium_version if self.cni == "cilium" else None

    @property
    def cilium_choices(self) -> dict[str, Any]:
        """With the chart's defaults, so that spelling one out is no change."""
        chart = self.cilium
        defaults = {"routingMode": "tunnel", "tunnelProtocol": "vxlan", "tunnelPort": 0}
        given = {key: value for key, value in chart.values.items() if value} if chart else {}
        return deep_merge(defaults, given)

    @property
    def routes_pod_traffic(self) -> bool:
        chart = self.cilium
        return chart is not None and CiliumNetwork(chart).is_routed
