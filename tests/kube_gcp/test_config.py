"""What is refused before Node starts."""

import pytest

from constructs_lib.kube_gcp import GcpConfig
from constructs_lib.stacks.gcp_kubernetes import GcpKubernetesConfig
from constructs_lib.stacks.gcp_kubernetes.boot import google_additions
from tests.ignition_kubernetes.edits import LOGIN
from tests.kube_gcp.examples import COMPLETE, OWN
from tests.support.project import problems

COREOS = "projects/coreos-cloud/global/images/family/coreos-stable"
CILIUM = "ignition.charts.cilium.values"


def pool(**values):
    return {"worker_pools": {"a": values}}


@pytest.mark.parametrize(
    ("edit", "field", "says"),
    [
        ({"container_linux_image": COREOS}, "container_linux_image", "ended in 2020"),
        ({"container_linux_image": "coreos-cloud/coreos-beta"}, "container_linux_image", "Flatcar"),
        ({"etcd_addresses": ["10.0.0.11"]}, "etcd_addresses", "each of the 3 members"),
        ({"etcd_user_data": ["a", "b", "c", "d"]}, "etcd_user_data", "(got 4)"),
        ({"etcd_addresses": ["10.0.0.1", "10.0.0.2", "10.0.0.1"]}, "etcd_addresses", "10.0.0.1"),
        ({"cfssl_server_address": "10.0.0.12"}, "cfssl_server_address", "also in etcd_addresses"),
        ({"cfssl_server_address": None}, "cfssl_server_address", "is required"),
        ({"cfssl_server_address": "fd00::1"}, "cfssl_server_address", "IPv4"),
        ({"available_zones": ["europe-west1-b"]}, "available_zones", "only zones of europe-west2"),
        ({"available_zones": ["europe-west20-b"]}, "available_zones", "only zones of"),
        ({"available_zones": ["europe-west-2a"]}, "available_zones.0", "like europe-west2-a"),
        ({"available_zones": ["europe-west2-a"] * 2}, "available_zones", "repeat"),
        ({"available_zones": []}, "available_zones", "at least 1"),
        ({"subnetwork_link": "regions/us-east1/subnetworks/a"}, "subnetwork_link", "us-east1"),
        ({"cfssl_data_volume_id": "cfssl-data"}, "cfssl_data_volume_id", "no dash"),
        ({"cluster_name": "a" * 24}, "cluster_name", "at most 23"),
        ({"cluster_name": "My_Cluster"}, "cluster_name", "lower-case"),
        ({"cluster_instance_tags": ["a" * 64]}, "cluster_instance_tags.0", "at most 63"),
        ({"cluster_instance_tags": [f"t{n}" for n in range(63)]}, "cluster_instance_tags", "65"),
        ({"cluster_instance_tags": ["master-demo"]}, "cluster_instance_tags", "one role's ports"),
        ({"dns_domain": "a." * 120 + "com"}, "dns_domain", "239"),
        ({"master_user_data": "é" * 131_073}, "master_user_data", "262146 bytes"),
        ({"master_user_data": {"ignition": {}}}, "master_user_data", "JSON string"),
        ({"worker_user_data": None}, "worker_user_data", "all four user data, or none"),
        ({"api_public": True}, "api_allowed_ranges", "required with api_public"),
        ({"api_allowed_ranges": ["2001:db8::/32"]}, "api_allowed_ranges.0", "IPv4"),
        ({"worker_project_roles": ["roles/compute.viewer"]}, "worker_project_roles.0", "secrets"),
        ({"worker_instance_type": "t2a-standard-2"}, "worker_instance_type", "no Arm image"),
        (pool(disk_size=12), "worker_pools.a.disk_size", "at least 13"),
        (pool(autoscaling={"max_count": 4995}), "worker_pools.a.autoscaling.max_count", "5001"),
        ({"coreos_image": COREOS}, "coreos_image", "container_linux_image"),
        ({"worker_public_http_port": 30180}, "worker_public_http_port", "node_port_allowed"),
        ({"worker_instance_count": 10**6}, "worker_instance_count", "5000"),
        ({"worker_pools": {"a" * 23: {}}}, f"worker_pools.{'a' * 23}.[key]", "at most 22"),
        (pool(zones=["us-east1-b"]), "worker_pools.a.zones", "only zones of"),
        (pool(instance_tags=["etcd-demo"]), "worker_pools.a.instance_tags", "one role's ports"),
        (
            pool(instance_count=2, autoscaling={"max_count": 3}),
            "worker_pools.a.instance_count",
            "no effect",
        ),
        (
            pool(autoscaling={"min_count": 4, "max_count": 3}),
            "worker_pools.a.autoscaling.max_count",
            "at least min_count",
        ),
    ],
)
def test_refused(edit, field, says):
    found = problems(GcpConfig, **OWN | edit)
    assert list(found) == [field]
    assert says in found[field]


def ignition(**values):
    return {"ignition": values}


def cilium(**values):
    return ignition(network_plugin="cilium-vxlan", charts={"cilium": {"values": values}})


@pytest.mark.parametrize(
    ("edit", "field", "says"),
    [
        (OWN | ignition(max_pods=50), "ignition", "no effect on your own user data"),
        (OWN | {"pod_metadata_access": True}, "pod_metadata_access", "no effect"),
        (OWN | {"metrics_server": True}, "metrics_server", "no effect"),
        (OWN | LOGIN, "oidc_login", "no effect"),
        (ignition(**LOGIN), "ignition.oidc_login", "outside ignition"),
        (
            LOGIN | ignition(apiserver_flags={"oidc-client-id": "a"}),
            "ignition.apiserver_flags.oidc-client-id",
            "clashes with oidc_login",
        ),
        (
            LOGIN | ignition(apiserver_flags={"service-account-issuer": "https://id.example.com"}),
            "oidc_login.issuer_url",
            "service-account tokens",
        ),
        ({"master_instance_count": 0}, "master_instance_count", "at least 1"),
        ({"api_port": 10250}, "api_port", "another component"),
        ({"cfssl_data_volume_id": "other"}, "cfssl_data_volume_id", "no effect"),
        ({"cfssl_machine_type": "e2-small"}, "cfssl_machine_type", "no effect"),
        ({"cfssl_server_address": "10.0.0.10"}, "cfssl_server_address", "no effect"),
        ({"worker_instance_count": 254}, "worker_instance_count", "257 nodes"),
        (pool(autoscaling={"max_count": 251}), "worker_pools.a.autoscaling.max_count", "only 256"),
        ({"container_linux_image": "mine"} | pool(disk_size=12), "worker_pools.a.disk_size", "13"),
        (cilium(bpf={"hostLegacyRouting": False}), f"{CILIUM}.bpf.hostLegacyRouting", "metadata"),
        (cilium(routingMode="native", ipv4NativeRoutingCIDR="10.244.0.0/16"), CILIUM, "no routes"),
        (ignition(component_resources={}), "ignition.component_resources", "components_resource"),
        (ignition(architecture="arm64"), "ignition.architecture", "no Arm image"),
        (ignition(apiserver_secure_port=6443), "ignition.apiserver_secure_port", "api_port"),
        (ignition(etcd_endpoints="https://a:2379"), "ignition.etcd_endpoints", "etcd_addresses"),
        (ignition(network_plugin="amazon-vpc"), "ignition.network_plugin", "only on AWS"),
        (ignition(cloud_provider="aws"), "ignition.cloud_provider", "on Google Cloud"),
        (ignition(pod_network_cidr="10.0.0.0/16"), "ignition.pod_network_cidr", "10.0.0.11"),
        (ignition(kubelet_config={"port": 1}), "ignition.kubelet_config.port", "firewall"),
        (ignition(worker_pools={"a": {}}), "ignition.worker_pools.a", "not in worker_pools"),
        (
            ignition(worker={"architecture": "arm64"}),
            "ignition.worker.architecture",
            "no Arm image",
        ),
        (
            {"container_linux_image": "mine", "worker_instance_type": "t2a-standard-2"},
            "worker_instance_type",
            "no Arm image",
        ),
    ],
)
def test_refused_in_a_complete_cluster(edit, field, says):
    found = problems(GcpKubernetesConfig, **COMPLETE | edit)
    assert list(found) == [field]
    assert says in found[field]


def test_what_is_just_within_the_limits_is_taken():
    assert GcpKubernetesConfig(**COMPLETE | pool(disk_size=13, instance_count=250)).boots_flatcar
    own_image = OWN | {"container_linux_image": "mine", "worker_instance_count": 4996}
    small_arm = pool(disk_size=10, instance_type="t2a-standard-2")
    assert not GcpKubernetesConfig(**own_image | small_arm).boots_flatcar


def test_no_extra_file_can_take_the_place_of_a_unit_that_the_cloud_needs():
    units = google_additions(GcpKubernetesConfig(**COMPLETE), ["10.0.0.9"], "bucket").units
    dropins = [f"{name}.d/{dropin}" for name, unit in units.items() for dropin in unit.dropins]
    for name in [*units, *dropins]:
        files = {f"/etc/systemd/system/{name}": {"content": "[Unit]"}}
        assert problems(GcpKubernetesConfig, **COMPLETE | ignition(extra_files=files))


def test_one_user_data_alone_names_all_that_is_missing():
    found = problems(GcpConfig, **COMPLETE, master_user_data="{}")
    assert found.keys() == {
        "cfssl_server_address",
        "cfssl_user_data",
        "etcd_user_data",
        "worker_user_data",
    }


def test_a_pool_cannot_be_alone_in_having_user_data():
    assert list(problems(GcpConfig, **COMPLETE | pool(user_data="{}"))) == [
        "worker_pools.a.user_data"
    ]


def test_every_mistake_comes_at_once():
    edit = {"cluster_name": "Bad", "etcd_instance_count": 5, "available_zones": ["us-east1-b"]}
    assert problems(GcpConfig, **OWN | edit).keys() == {
        "available_zones",
        "cluster_name",
        "etcd_addresses",
        "etcd_user_data",
    }


def test_what_the_original_takes_is_taken():
    root = "https://www.googleapis.com/compute/v1/"
    config = GcpConfig(
        **OWN
        | {
            "etcd_instance_count": "3",
            "etcd_data_volume_size": "50",
            "dns_domain": "K8s.Example.com.",
            "network_link": root + OWN["network_link"],
            "subnetwork_link": "k8s",
            "cfssl_user_data": "",
        }
    )
    assert (config.etcd_data_volume_size, config.dns_domain) == (50, "k8s.example.com")
    assert config.has_own_user_data


def test_user_data_stays_out_of_a_configs_text():
    assert '"role"' not in repr(GcpConfig(**OWN))
