"""Edits to one deployed cluster, planned by the real AWS provider against moto."""

import re

import pytest
import yaml

from tests.support.moto import AMIS, moto_server
from tests.support.sweep import Sweep, Try, assert_covers_every_input, in_seeded_order
from tests.talos_aws.deployment import PATCH_FILE, Deployment, way_ahead
from tests.talos_aws.edit_sets import assert_harmless, assert_refused, paths_in
from tests.talos_aws.examples import LOGIN, NATIVE, NEW_NETWORK, ON_LOGIN, POLICY

pytestmark = pytest.mark.slow

AUTOSCALING = "worker_groups.autoscaling"
GROUP = {"name": "default"}
DEPLOYED = {
    "talos_version": "v1.13.9",
    "kubernetes_version": "1.33.6",
    "cilium_version": "1.19.6",
    "reset_on_destroy": "none",
    "enable_external_cloud_provider": True,
    "iam_instance_profile_control_plane": "own",
    "config_patch_files": [PATCH_FILE],
    "worker_groups": [GROUP],
}
PATCHES = {
    "harmless": "machine: {sysctls: {vm.swappiness: '1'}}",
    "pods": "cluster: {network: {podSubnets: [10.8.0.0/16]}}",
    "domain": "cluster: {network: {dnsDomain: example.local}}",
    "endpoint": "cluster: {controlPlane: {endpoint: 'https://api.example.com:443'}}",
}
MEMBERS = [f"control_plane_{number}" for number in range(3)]
RELEASE = "-replace=terraform_data.cluster_running_kubernetes"


def patched(name):
    return {"config_patch_files": [f"patches/{name}.yaml"]}


def group(**values):
    return {"worker_groups": [GROUP | values]}


def plain(**values):
    return {name: {name: value} for name, value in values.items()}


ON_NODES = patched("harmless") | {"instance_type": "m7i.large", "tags": {"a": "b"}}
ON_GROUPS = ON_NODES | {"labels": {"a": "b"}, "taints": ["a:NoSchedule"], "spot": True, "count": 3}
METADATA = {
    "http_tokens": "optional",
    "http_put_response_hop_limit": 2,
    "http_protocol_ipv6": "enabled",
    "instance_metadata_tags": "disabled",
}
# Each set is planned at once, as none of its edits undoes another: a loss by any of them shows.
HARMLESS = [
    patched("harmless")
    | {
        "talos_api_allowed_cidr": "192.0.2.0/24",
        "kubernetes_api_allowed_cidr": "192.0.2.0/24",
        "tags": {"a": "b"},
        "talos_version": "v1.14.4",
        "talos_config_contract": "v1.12",
        "allow_workload_on_cp_nodes": True,
        "admission_plugins": "AlwaysPullImages",
        "reset_on_destroy": "all",
        "etcd_snapshot_retention_days": 3,
        "delete_snapshots_on_destroy": True,
        "vpc_cidr": "10.0.0.0/16",
        "allow_all_node_traffic": True,
        "disable_kube_proxy": False,
        "cilium_version": "1.20.0",
        "cilium_values": {"encryption": {"enabled": True}, "routingMode": "tunnel"},
        "iam_instance_profile_control_plane": "other",
        "iam_instance_profile_worker": "other",
        "metadata_options": METADATA,
    },
    group(**ON_GROUPS)
    | {
        "control_plane": ON_NODES | {"disk_size": 80},
        "controlplane_count": 5,
        "ami_id": AMIS["v1.14.99"],
        "apply_mode": "staged",
        "write_config_files": False,
        "subnet_ids": ["subnet-0a"],
        "external_cloud_provider_manifest": "https://example.com/controller.yaml",
    },
    {
        "deploy_external_cloud_provider_iam_policies": True,
        "iam_instance_profile_control_plane": None,
        "iam_policy_arns_control_plane": [POLICY],
        "iam_policy_arns_worker": [POLICY],
        "ebs_csi": True,
        "metrics_server": True,
        "oidc_login": LOGIN | ON_LOGIN | {"scopes": ["groups"]},
        "addons": {"web": {"chart": "web", "repository": "https://a.example", "version": "1.0.0"}},
    },
    {"kubernetes_version": "1.34.1"},
]
# Each set is planned at once too, and each of its settings must be refused by name.
REFUSED = [
    plain(
        cluster_name="other",
        private_nodes=True,
        load_balancer_subnet_ids=["subnet-0a"],
        cni="none",
        pod_cidr="10.8.0.0/16",
        service_cidr="10.9.0.0/16",
        allocate_node_cidrs=False,
        cluster_id=2,
        enable_external_cloud_provider=False,
        kubernetes_version="1.35.8",
        controlplane_count=1,
    )
    | {
        "control_plane.disk_size": {"control_plane": {"disk_size": 40}},
        "worker_groups.default.disk_size": group(disk_size=40),
    },
    plain(vpc_id="vpc-0b", kubernetes_version="1.32.4", cilium_version="1.21.0")
    | {
        "talos_version": {"talos_version": "v1.12.6", "ami_id": "ami-0a"},
        "cluster_architecture": {"cluster_architecture": "arm64"},
        "region": {"region": "us-east-2"},
        "cilium_values.routingMode": NATIVE,
        "pod_cidr": patched("pods"),
    },
    {
        "vpc_id": NEW_NETWORK,
        "worker_groups.default.autoscaling": group(autoscaling={"max_count": 3}),
        "config_patch_files.cluster.network.dnsDomain": patched("domain"),
    },
    {"config_patch_files.cluster.controlPlane.endpoint": patched("endpoint")},
]
REMOVING = {
    "etcd_snapshots": Try({"etcd_snapshots": False}, removes="cluster_snapshots"),
    "workers_count": Try({"workers_count": 1}, removes="worker_default_1"),
    "worker_groups.name": Try(group(name="other"), removes="worker_default"),
    "worker_groups.removed_nodes": Try(group(removed_nodes=[0]), removes="worker_default_0"),
    "internal_load_balancer": Try({"internal_load_balancer": True}, removes="cluster_public"),
}


@pytest.fixture(scope="module")
def deployment(tmp_path_factory, talos):
    folder = tmp_path_factory.mktemp("edits")
    with moto_server(folder) as aws:
        iam = aws.client("iam")
        for name in "own", "other":
            iam.create_role(RoleName=name, AssumeRolePolicyDocument="{}")
            iam.create_instance_profile(InstanceProfileName=name)
            iam.add_role_to_instance_profile(InstanceProfileName=name, RoleName=name)
        deployment = Deployment(folder, aws, talos, DEPLOYED, "machine: {sysctls: {}}")
        for name, text in PATCHES.items():
            deployment.project.write(f"talos_aws/patches/{name}.yaml", text)
        deployment.edit().init()
        deployment.apply_steps()
        yield deployment


@pytest.fixture(scope="module")
def sweep(deployment):
    deployment.edit()
    project, terraform = deployment.project, deployment.terraform
    return Sweep(project, "talos_aws", deployment.values, terraform, deployment.stand_in)


@pytest.fixture
def deployed(deployment):
    with deployment.undone_afterwards():
        yield deployment


def test_the_sweep_has_every_input():
    harmless = [paths_in(edits) for edits in HARMLESS]
    refused = [name.replace(".default.", ".") for edits in REFUSED for name in edits]
    # The other two need a cluster that has them, which test_new_account.py has.
    exempt = "metadata_options.http_endpoint", "addons", "create_network", AUTOSCALING

    assert_covers_every_input("talos_aws", *harmless, refused, REMOVING, exempt=exempt)


@pytest.mark.parametrize("edits", HARMLESS, ids=lambda edits: next(iter(edits)))
def test_harmless_edits_lose_nothing_and_the_review_agrees(sweep, edits):
    assert_harmless(sweep, edits)


@pytest.mark.parametrize("edits", REFUSED, ids=lambda edits: next(iter(edits)))
def test_the_plan_and_the_review_refuse_the_same_settings(deployment, edits):
    assert_refused(deployment, edits)


@pytest.mark.parametrize(("_", "path", "edit"), in_seeded_order(REMOVING))
def test_an_edit_removes_what_it_should_and_the_review_agrees(sweep, _, path, edit):
    sweep.check(path, edit)


def kubernetes_of(calls):
    texts = "".join(call["machine_configuration_input"] for call in calls.values())
    return set(re.findall(r"/kube(?:let|-\S+):v(\S+)", texts))


def modes_of(calls):
    return [calls[node]["apply_mode"] for node in (*MEMBERS, "worker_default_0")]


def controller_of(deployed):
    return deployed.terraform.outputs()["cluster_cloud_controller_tag"]


def test_three_minors_in_turn_each_wait_for_the_upgrade(deployed):
    waiting = deployed.deploy(kubernetes_version="1.34.1")

    assert kubernetes_of(waiting) == {"1.33.6"}
    assert controller_of(deployed).startswith("v1.33.")
    assert deployed.terraform.outputs()["waiting_records"] == [RELEASE.removeprefix("-replace=")]
    for version in ("1.34.1", "1.35.8", "1.36.4"):
        upgraded = deployed.deploy(RELEASE, kubernetes_version=version)

        assert kubernetes_of(upgraded) == {version}
    assert modes_of(upgraded) == ["no_reboot"] * 4
    assert controller_of(deployed).startswith("v1.36.")
    assert deployed.terraform.outputs()["waiting_records"] == []
    (back,) = deployed.refusals(kubernetes_version="1.35.8")
    assert "put the newer version back" in back


def test_while_an_upgrade_waits_no_config_is_sent_but_nodes_can_be_added(deployed):
    newer = {"kubernetes_version": "1.34.1"}
    deployed.deploy(**newer)

    (message,) = deployed.refusals(**newer, patch=PATCHES["harmless"])

    assert way_ahead(message) == RELEASE
    plan = deployed.edit(**newer, workers_count=3).plan("-refresh=false")
    new = [
        each["change"]["after"] for each in plan["resource_changes"] if "default_2" in each["name"]
    ]
    assert kubernetes_of({"new": next(each["input"] for each in new if "input" in each)}) == {
        "1.33.6"
    }


def test_api_servers_take_an_edit_one_at_a_time_and_a_revert_at_once(deployed):
    edit = {"admission_plugins": "AlwaysPullImages"}

    assert modes_of(deployed.deploy(**edit)) == ["staged", "staged", "staged", "no_reboot"]

    first, *_ = deployed.terraform.outputs()["waiting_records"]
    calls = deployed.deploy(f"-replace={first}", **edit)
    assert modes_of(calls) == ["no_reboot", "staged", "staged", "no_reboot"]
    config = yaml.safe_load(calls["control_plane_0"]["machine_configuration_input"])
    assert "AlwaysPullImages" in config["cluster"]["apiServer"]["extraArgs"].values()
    assert modes_of(deployed.deploy()) == ["staged", "no_reboot", "no_reboot", "no_reboot"]


def test_members_go_only_after_they_have_been_told_to_leave_etcd(deployed):
    leaving = {"reset_on_destroy": "control_plane"}

    (message,) = deployed.refusals(**leaving, controlplane_count=1)

    assert "Deploy reset_on_destroy first" in message
    deployed.deploy(**leaving)
    assert deployed.refusals(**leaving, controlplane_count=1) == []


def test_a_patch_cannot_swap_the_encryption_key(deployed):
    patch = "cluster: {secretboxEncryptionSecret: __TF_VAR_other__}"

    (message,) = deployed.refusals(f"-var=other={'A' * 43}=", patch=patch)

    assert "encryption keys are fixed" in message
