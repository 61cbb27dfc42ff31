"""The add-ons' charts, with the values that they need on k3s."""

from collections.abc import Iterator
from typing import Any

from constructs_lib.k3s_openstack.inputs.cluster import K3sInputs
from constructs_lib.k3s_openstack.k3s_settings import CONTROL_PLANE, given_for_servers, pod_ranges
from constructs_lib.k3s_openstack.pools import node_count
from constructs_lib.k3s_openstack.releases import kubernetes_minor
from constructs_lib.model.addons.chart import Chart
from constructs_lib.model.addons.cilium import cilium_chart
from constructs_lib.model.addons.cilium_network import CiliumNetwork
from constructs_lib.model.documents.writers import write_yaml
from constructs_lib.model.errors import Problem
from constructs_lib.model.free_form import value_at
from constructs_lib.model.networks import is_ipv6
from constructs_lib.model.versions import numbers_of
from constructs_lib.model.versions.k3s import CHARTS, NEWEST, ChartVersions

CLOUD_CONFIG_SECRET = "openstack-cloud-config"
UPGRADE_NAMESPACE = "system-upgrade"

_OWN_SECRET = {"enabled": True, "create": False, "name": CLOUD_CONFIG_SECRET}
# k3s serves the API here on every node. Through an OVN load balancer, a server would reach
# itself from the balancer's address, which its security group does not admit.
_LOCAL_API = ("127.0.0.1", 6444)


def cilium(config: K3sInputs) -> Chart:
    has_kube_proxy = not given_for_servers(config).get("disable-kube-proxy")
    chart = cilium_chart(
        api_without_kube_proxy=None if has_kube_proxy else _LOCAL_API,
        repository=config.cilium_cni_repository,
        name=config.cilium_cni_chart,
        version=config.cilium_cni_version or _versions(config).cilium,
    )
    # Routing in BPF would skip the host's rule that keeps pods from the metadata service.
    values: dict[str, Any] = {"bpf": {"hostLegacyRouting": True}}
    if node_count(config) == 1:
        values["operator"] = {"replicas": 1}  # two cannot share a node
    if CiliumNetwork(chart.with_values(config.cilium_cni_values)).is_routed:
        for cidr in pod_ranges(config):
            values[f"ipv{6 if is_ipv6(cidr) else 4}NativeRoutingCIDR"] = cidr
    return chart.with_values(values, config.cilium_cni_values)


def cilium_transport(config: K3sInputs) -> dict[str, Any]:
    """How pods get addresses and reach each other, with the chart's defaults filled in."""
    if not config.cilium_cni:
        return {}
    chart = cilium(config)
    return {
        "ipam": {"mode": value_at(chart.values, "ipam.mode")},
        "routingMode": "native" if CiliumNetwork(chart).is_routed else "tunnel",
        "tunnelPort": chart.values.get("tunnelPort") or None,
        "tunnelProtocol": "geneve" if _uses_geneve(chart) else "vxlan",
    }


def _uses_geneve(chart: Chart) -> bool:
    return "geneve" in (chart.values.get("tunnelProtocol"), chart.values.get("tunnel"))


def cloud_controller(config: K3sInputs) -> Chart:
    values: dict[str, Any] = {
        # Part of the load balancers' names, which must differ between a project's clusters.
        "cluster": {"name": config.cluster_name},
        "secret": _OWN_SECRET,
        "nodeSelector": {CONTROL_PLANE: "true"},
        # Nodes are tainted until both the CNI and this controller have seen them.
        "tolerations": [{"operator": "Exists"}],
    }
    version = config.cloud_controller_manager_version or _versions(config).cloud_controller
    arguments = []
    if is_older(version, 2):
        arguments.append(f"--cluster-name={config.cluster_name}")  # these charts lack the value
    if config.cloud_controller_manager_cluster_cidr:
        arguments.append(f"--cluster-cidr={config.cloud_controller_manager_cluster_cidr}")
    if arguments:
        values["controllerExtraArgs"] = write_yaml(arguments)
    return Chart(
        "cloud-controller-manager",
        config.cloud_provider_repository,
        "openstack-cloud-controller-manager",
        version,
        values,
    ).with_values(config.cloud_controller_manager_values)


def cinder_csi(config: K3sInputs) -> Chart:
    values: dict[str, Any] = {
        "clusterID": config.cluster_name,
        "secret": _OWN_SECRET,
        "storageClass": {"enabled": True, "delete": {"isDefault": True}},
    }
    if config.cluster_server_taint:
        tolerations = [{"key": CONTROL_PLANE, "operator": "Exists"}]
        values["csi"] = {"plugin": {"controllerPlugin": {"tolerations": tolerations}}}
    given = config.cinder_csi_values
    if value_at(given, "storageClass.retain.isDefault"):
        values["storageClass"]["delete"]["isDefault"] = False  # there can be only one
    chart = Chart(
        "cinder-csi",
        config.cloud_provider_repository,
        "openstack-cinder-csi",
        config.cinder_csi_version or _versions(config).cinder_csi,
        values,
    ).with_values(given)
    zone, classes = own_volume_zone(config), chart.values["storageClass"] or {}
    if zone and classes.get("enabled") and not classes.get("custom"):
        return chart.with_values({"storageClass": _classes_in_zone(zone, classes)})
    return chart


def cinder_problems(config: K3sInputs) -> Iterator[Problem]:
    if not (config.cinder_csi and own_volume_zone(config)):
        return
    chart = cinder_csi(config)
    if is_older(chart.version, 1, 3, 7) and value_at(chart.values, "storageClass.custom"):
        message = f"must be 1.3.7 or later, as {chart.version} makes no StorageClass for a zone"
        yield Problem("cinder_csi_version", f"{message} and the volumes have one of their own")


def is_older(chart_version: str, *numbers: int) -> bool:
    """A version that has no numbers, such as a token, counts as new."""
    return () < numbers_of(chart_version) < numbers


def own_volume_zone(config: K3sInputs) -> str | None:
    """Cinder's zone, if it is not named like the nodes'."""
    zone = config.cluster_data_volume_availability_zone
    return None if zone == config.cluster_availability_zone else zone


def _classes_in_zone(zone: str, classes: dict[str, Any]) -> dict[str, Any]:
    """The chart's two classes name no zone, so the driver asks Cinder for the node's. A class's
    parameters cannot change, so two more take over from them."""
    manifests = []
    for policy in ("delete", "retain"):
        metadata: dict[str, Any] = {"name": f"csi-cinder-zone-{policy}"}
        if value_at(classes, f"{policy}.isDefault"):
            metadata["annotations"] = {"storageclass.kubernetes.io/is-default-class": "true"}
        manifests.append(
            {
                "apiVersion": "storage.k8s.io/v1",
                "kind": "StorageClass",
                "metadata": metadata,
                "provisioner": "cinder.csi.openstack.org",
                "parameters": {"availability": zone},
                "reclaimPolicy": policy.title(),
                "allowVolumeExpansion": value_at(classes, f"{policy}.allowVolumeExpansion")
                is not False,
            }
        )
    no_default = {"isDefault": False}
    return {"delete": no_default, "retain": no_default, "custom": write_yaml(*manifests)}


def upgrade_controller(config: K3sInputs) -> Chart:
    name = "system-upgrade-controller"
    return Chart(
        name,
        config.system_upgrade_controller_repository,
        name,
        config.system_upgrade_controller_version or _versions(config).upgrade_controller,
        config.system_upgrade_controller_values,
        UPGRADE_NAMESPACE,
    )


def _versions(config: K3sInputs) -> ChartVersions:
    return CHARTS[min(kubernetes_minor(config), NEWEST)]
