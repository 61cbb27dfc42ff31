"""What the Talos module accepts and refuses, before any synth."""

import pytest

from constructs_lib.model.versions import talos as versions
from constructs_lib.talos_aws import TalosConfig
from tests.support.project import problems
from tests.talos_aws.examples import CLOUD_PROVIDER, FLANNEL, NATIVE, NEW_NETWORK, POLICY, SMALLEST

POLICIES = "deploy_external_cloud_provider_iam_policies"


def group(**values):
    return {"worker_groups": [{"name": "a", **values}]}


def network(**values):
    return NEW_NETWORK | {"create_network": values}


def scaled(limits=None, **values):
    return CLOUD_PROVIDER | group(autoscaling={"max_count": 3} | (limits or {}), **values)


SCALING = "worker_groups.0.autoscaling"


@pytest.mark.parametrize(
    ("values", "field", "complaint"),
    [
        ({"vpc_id": None}, "vpc_id", "unless create_network"),
        ({"create_network": True}, "vpc_id", "for an existing network"),
        (NEW_NETWORK | {"subnet_ids": ["subnet-0a"]}, "subnet_ids", "for an existing network"),
        (network(cidr="10.0.0.0/15"), "create_network.cidr", "a /16 to a /22"),
        (network(cidr="100.64.0.0/16"), "pod_cidr", "overlaps create_network.cidr"),
        (network(cidr="100.68.0.0/20"), "service_cidr", "overlaps create_network.cidr"),
        (network(zones=["us-east-1a"]), "create_network.zones", "not in eu-west-1"),
        (network() | {"region": "us-west-1"}, "create_network.zones", "is required"),
        (group(autoscaling={"max_count": 3}), SCALING, "needs enable_external_cloud_provider"),
        (scaled() | NATIVE, SCALING, "native routing"),
        (scaled() | {"talos_version": "v1.13.9", "kubernetes_version": "1.31.9"}, SCALING, "1.32"),
        (scaled({"min_count": 4}), f"{SCALING}.max_count", "at least min_count"),
        (scaled({"other_instance_types": ["m7g.large"]}), f"{SCALING}.other_instance_types", "arm"),
        (scaled({"max_count": 2000}), "pod_cidr", "2003 nodes"),
        (scaled(count=2), "worker_groups.0.count", "autoscaling decides"),
        (scaled(removed_nodes=[0]), "worker_groups.0.removed_nodes", "have no numbers"),
        (scaled(labels=dict.fromkeys(map(str, range(48)), "")), SCALING, "makes 51 tags"),
        (scaled(labels={f"{'a' * 40}.com/{'b' * 40}": ""}), SCALING, "past AWS's 128"),
        (scaled(taints=["a:NoSchedule", "a:NoExecute"]), SCALING, "only one effect"),
        ({"iam_policy_arns_worker": ["own"]}, "iam_policy_arns_worker.0", "a policy's ARN"),
        (
            {"iam_policy_arns_worker": [POLICY], "iam_instance_profile_worker": "own"},
            "iam_policy_arns_worker",
            "attach them to its role",
        ),
        ({"talos_api_allowed_cidr": None}, "talos_api_allowed_cidr", "is required"),
        ({"kubernetes_api_allowed_cidr": None}, "kubernetes_api_allowed_cidr", "is required"),
        ({"talos_api_allowed_cidr": []}, "talos_api_allowed_cidr", "at least 1"),
        ({"talos_api_allowed_cidr": "2001:db8::/32"}, "talos_api_allowed_cidr.0", "IPv4"),
        *(
            ({"talos_api_allowed_cidr": cidr}, "talos_api_allowed_cidr.0", "handed the cluster's")
            for cidr in ("0.0.0.0/0", "128.0.0.0/1", "10.0.0.0/7", "52.0.0.0/15")
        ),
        ({"cluster_name": "a" * 25}, "cluster_name", "at most 24"),
        ({"cluster_name": "demo-"}, "cluster_name", "inner hyphens"),
        ({"cluster_name": "internal"}, "cluster_name", "AWS reserves"),
        ({"cluster_name": "sg-1"}, "cluster_name", "AWS reserves"),
        ({"cluster_name": "default"}, "cluster_name", "cluster_id = 0"),
        ({"region": "eu-west-1a"}, "region", "like eu-west-1"),
        ({"tags": {"a": "x" * 257}}, "tags.a", "at most 256"),
        ({"tags": {"aws:a": "b"}}, "tags.aws:a.[key]", "aws:"),
        (
            {"tags": dict.fromkeys(map(str, range(48)), "")} | group(tags={"a": "b"}),
            "worker_groups.0.tags",
            "49 together",
        ),
        ({"cluster_architecture": "x86"}, "cluster_architecture", "arm64"),
        (group(instance_type="m7g.large"), "worker_groups.0.instance_type", "is arm64"),
        (
            {"cluster_architecture": "arm64", "control_plane": {"instance_type": "g4dn.xlarge"}},
            "control_plane.instance_type",
            "is amd64",
        ),
        ({"service_cidr": "100.64.8.0/24"}, "service_cidr", "overlaps"),
        ({"vpc_cidr": "100.64.0.0/16"}, "pod_cidr", "overlaps"),
        ({"pod_cidr": "10.8.0.0/22"}, "pod_cidr", "use a /21"),
        ({"pod_cidr": "10.0.0.0/7"}, "pod_cidr", "too large"),
        ({"worker_groups": [{"name": "a"}, {"name": "a"}]}, "worker_groups.1.name", "duplicates"),
        ({"worker_groups": [{"name": "a.b"}, {"name": "A_b"}]}, "worker_groups.1.name", "a.b"),
        (group(removed_nodes=[2]), "worker_groups.0.removed_nodes", "count from 0"),
        (
            group(labels={"kubernetes.io/a": ""}),
            "worker_groups.0.labels.kubernetes.io/a.[key]",
            "is reserved",
        ),
        (
            group(labels={"node-role.kubernetes.io/a": ""}),
            "worker_groups.0.labels.node-role.kubernetes.io/a.[key]",
            "is reserved",
        ),
        (group(labels={"kubernetes.io/hostname": "a"}), "worker_groups.0.labels", "to set"),
        (group(taints=["gpu"]), "worker_groups.0.taints.0", "like gpu=true:NoSchedule"),
        (group(taints=["a=b:NoExecute", "a:NoExecute"]), "worker_groups.0.taints", "twice"),
        ({"controlplane_count": 0}, "controlplane_count", "greater than or equal to 1"),
        ({"talos_version": "1.14.4"}, "talos_version", "like v1.14.4"),
        ({"talos_version": "v1.8.4"}, "talos_version", "1.9 or later"),
        ({"kubernetes_version": "1.36"}, "kubernetes_version", "like 1.36.4"),
        ({"kubernetes_version": "1.31.9"}, "kubernetes_version", "1.32 to 1.37"),
        ({"talos_version": "v1.9.1", "kubernetes_version": "1.33.0"}, "kubernetes_version", "1.32"),
        ({"talos_config_contract": "v1.14"}, "talos_config_contract", "to v1.13"),
        (
            {"talos_version": "v1.11.6", "talos_config_contract": "v1.12"},
            "talos_config_contract",
            "newer than Talos",
        ),
        ({"cni": "flannel"}, "disable_kube_proxy", "flannel needs kube-proxy"),
        (FLANNEL | {"allocate_node_cidrs": False}, "allocate_node_cidrs", "flannel needs"),
        (group(instance_type="t2.large"), "worker_groups.0.instance_type", "no UEFI"),
        (
            {"control_plane": {"instance_type": "m5.metal"}},
            "control_plane.instance_type",
            "no UEFI",
        ),
        ({"external_source_cidrs": []}, "external_source_cidrs", "set talos_api_allowed_cidr and"),
        (
            {"cilium_values": {"kubeProxyReplacement": False}},
            "cilium_values.kubeProxyReplacement",
            "no kube-proxy",
        ),
        (NATIVE | {"allow_all_node_traffic": False}, "allow_all_node_traffic", "native routing"),
        ({"cluster_id": 256}, "cluster_id", "at most 255"),
        ({POLICIES: True}, POLICIES, "enable_external_cloud_provider must be true"),
        ({"enable_external_cloud_provider": True}, "enable_external_cloud_provider", "credentials"),
        (
            CLOUD_PROVIDER | {"iam_instance_profile_worker": "a"},
            "iam_instance_profile_worker",
            "one",
        ),
        (
            CLOUD_PROVIDER | {"talos_version": "v1.9.1", "kubernetes_version": "1.28.1"},
            "external_cloud_provider_manifest",
            "no cloud controller is known",
        ),
        (
            {"internal_load_balancer": True, "load_balancer_subnet_ids": ["subnet-0a"]},
            "load_balancer_subnet_ids",
            "remove it",
        ),
        (
            {"metadata_options": {"http_endpoint": "disabled"}},
            "metadata_options.http_endpoint",
            "user data",
        ),
    ],
)
def test_refused(values, field, complaint):
    found = problems(TalosConfig, **SMALLEST | values)

    assert list(found) == [field]
    assert complaint in found[field]


def test_every_mistake_is_reported_at_once():
    values = {"cluster_name": "a" * 25, "cni": "flannel", "kubernetes_version": "1.20.0"}

    assert problems(TalosConfig, **SMALLEST | values).keys() == {
        "cluster_name",
        "disable_kube_proxy",
        "kubernetes_version",
    }


@pytest.mark.parametrize(
    ("values", "kubernetes"),
    [
        ({}, "1.36.4"),
        ({"kubernetes_version": ""}, "1.36.4"),
        ({"talos_version": "v1.9.1"}, "1.32.4"),
        ({"talos_version": "v1.12.0-beta.1"}, "1.35.8"),
        ({"talos_version": "v1.17.0", "kubernetes_version": "v1.40.1"}, "1.40.1"),
    ],
)
def test_kubernetes_follows_talos(values, kubernetes):
    assert TalosConfig(**SMALLEST | values).kubernetes_release == kubernetes


@pytest.mark.parametrize("cidr", ["52.0.0.0/16", "10.0.0.0/8", "172.16.0.0/12", "100.64.0.0/10"])
def test_narrow_and_private_ranges_may_reach_the_talos_api(cidr):
    assert TalosConfig(**SMALLEST | {"talos_api_allowed_cidr": cidr}).talos_api_allowed_cidr == [
        cidr
    ]


def test_each_talos_runs_its_default_kubernetes():
    for minor in range(versions.OLDEST_TALOS.minor, versions.NEWEST_TALOS.minor + 1):
        assert TalosConfig(**SMALLEST, talos_version=f"v1.{minor}.0").kubernetes_release


@pytest.mark.parametrize(
    ("architecture", "instance_type"),
    [("arm64", "c7gn.large"), ("arm64", "a1.large"), ("amd64", "g5.xlarge"), ("amd64", "q12.big")],
)
def test_only_a_known_mismatch_is_refused(architecture, instance_type):
    values = {"cluster_architecture": architecture} | group(instance_type=instance_type)

    assert TalosConfig(**SMALLEST | values).worker_groups[0].instance_type == instance_type


@pytest.mark.parametrize("values", [{"talos_version": "v1.12.6"}, {"ami_id": "ami-0a"}])
def test_a_bios_instance_passes_where_the_image_may_boot_it(values):
    config = TalosConfig(**SMALLEST | values | group(instance_type="t2.large"))

    assert config.worker_groups[0].instance_type == "t2.large"


@pytest.mark.parametrize(("talos", "schematic"), [("v1.11.6", "37656798"), ("v1.12.0", "10e276a0")])
def test_the_installer_has_the_extensions_of_the_ami(talos, schematic):
    assert f"/aws-installer/{schematic}" in versions.aws_installer_image(talos)
