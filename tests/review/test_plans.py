"""Reports against Terraform's own plans, for the same edits to something that was applied."""

import json
import shutil

import pytest

from constructs_lib.review import review
from tests.k3s_openstack.mock_cloud import evaluate
from tests.kube_gcp.offline import MockedApply, terraform_for
from tests.review.plain_project import plain_app
from tests.review.support import EditedCluster, example
from tests.support.moto import moto_server
from tests.support.processes import free_port
from tests.support.project import Project
from tests.support.talos import stand_in_address, talos_stand_in

pytestmark = pytest.mark.slow


def assert_agrees(report, terraform, *, destroys):
    """The report has all that the plan destroys, and the plan all that the report is sure of."""
    without_guards(terraform.folder / "cdk.tf.json")
    changes = terraform.changes("-refresh=false")
    planned = {
        address: "remove" if actions == ["delete"] else "replace"
        for address, actions in changes.items()
        if "delete" in actions and not address.startswith("output.")
    }
    reported = {
        stand_in_address(each.address): each.action
        for each in report.findings
        if each.stack == "a" and each.action in ("remove", "replace", "may_replace")
    }
    certain = {address: action for address, action in reported.items() if action != "may_replace"}

    assert planned.keys() <= reported.keys()
    assert certain.items() <= planned.items()
    assert bool(certain) == destroys
    assert report.stacks()


def without_guards(path):
    """So that Terraform shows what the edits that they refuse would do."""
    stack = json.loads(path.read_text())
    for body in stack["resource"].get("terraform_data", {}).values():
        body.get("lifecycle", {}).pop("postcondition", None)
    path.write_text(json.dumps(stack))


def each_edit(**edits):
    """By name: whether it certainly destroys something, and the changed inputs."""
    return pytest.mark.parametrize(("destroys", "changes"), edits.values(), ids=edits)


@pytest.fixture(scope="module")
def flannel(tmp_path_factory, cluster):
    edited = EditedCluster(tmp_path_factory.mktemp("flannel"), "flannel", example("flannel"))
    return edited, edited.project.terraform("a", KUBE_CONFIG_PATH=cluster.kubeconfig).init().apply()


@each_edit(
    harmless=(False, {"vxlan_port": 4789, "labels": {"team": "net"}, "flannel_image": "a/b:v1"}),
    namespace=(True, {"namespace": "kube-flannel", "create_namespace": True}),
    name=(True, {"daemonset_name": "overlay"}),
    role_name=(True, {"cluster_role_name": "overlay"}),
    own_role=(True, {"cluster_role_name": "view", "create_cluster_role": False}),
)
def test_flannel_on_a_real_api_server(flannel, destroys, changes):
    edited, terraform = flannel

    assert_agrees(review(edited.before, edited.edit(changes)), terraform, destroys=destroys)


@pytest.fixture(scope="module")
def ignition(tmp_path_factory):
    package = "ignition_kubernetes"
    edited = EditedCluster(tmp_path_factory.mktemp("ignition"), package, example(package))
    return edited, edited.project.terraform("a").init().apply()


@each_edit(
    harmless=(False, {"kubernetes_version": "1.35", "certificate_renewal_days": 30}),
    names=(True, {"apiserver_extra_sans": ["k8s.example.org"]}),
    validity=(True, {"certificate_validity_days": 365}),
    service_range=(True, {"service_network_cidr": "172.20.0.0/16"}),
    members=(True, {"etcd_endpoints": "https://10.0.0.11:2379"}),
)
def test_certificates_with_the_real_tls_provider(ignition, destroys, changes):
    edited, terraform = ignition

    assert_agrees(review(edited.before, edited.edit(changes)), terraform, destroys=destroys)


@pytest.fixture(scope="module")
def aws(tmp_path_factory):
    with moto_server(tmp_path_factory.mktemp("moto")) as running:
        yield running


@pytest.fixture(scope="module")
def talos(tmp_path_factory, aws):
    """Gives the report on an edit, and Terraform ready to plan it."""
    folder = tmp_path_factory.mktemp("talos")
    with talos_stand_in(folder) as stand_in:
        edited = EditedCluster(folder, "talos_aws", example("talos_aws") | {"vpc_id": aws.vpc_id})
        terraform = edited.project.terraform("a", **aws.env)

        def edit(changes):
            report = review(edited.before, edited.edit(changes))
            stand_in.rewrite(terraform.folder)
            return report, terraform

        edit({})[1].init().apply("-parallelism=30")
        yield edit


@each_edit(
    tags_and_sizes=(False, {"tags": {"a": "b"}, "control_plane": {"instance_type": "m7i.xlarge"}}),
    versions=(False, {"talos_version": "v1.13.9", "kubernetes_version": "1.35.2"}),
    fewer_nodes_and_open=(
        True,
        {"controlplane_count": 1, "workers_count": 1, "kubernetes_api_allowed_cidr": "0.0.0.0/0"},
    ),
    internal=(True, {"internal_load_balancer": True}),
    rename=(True, {"cluster_name": "other"}),
)
def test_talos_on_moto(talos, destroys, changes):
    assert_agrees(*talos(changes), destroys=destroys)


@pytest.fixture(scope="module")
def plain(tmp_path_factory, aws):
    project = Project(tmp_path_factory.mktemp("plain") / "project")
    before = shutil.copytree(plain_app(project), project.folder / "before")
    return project, before, project.terraform("a", **aws.env).init().apply()


@each_edit(
    harmless=(False, {"size": "t3.small", "cidr": "0.0.0.0/0", "disk": "moved"}),
    script_in_place=(False, {"script": "echo two\n", "replace_on_change": False}),
    script=(True, {"script": "echo two\n"}),
    disk_renamed=(True, {"disk": "renamed"}),
    key_and_zone=(True, {"bits": 3072, "zone": "b"}),
)
def test_a_plain_cdktf_project_on_moto(plain, destroys, changes):
    project, before, terraform = plain

    assert_agrees(review(before, plain_app(project, **changes)), terraform, destroys=destroys)


@pytest.fixture(scope="module")
def google(tmp_path_factory):
    values = example("kube_gcp") | {"protect_data": False}
    edited = EditedCluster(tmp_path_factory.mktemp("google"), "kube_gcp", values)
    terraform = terraform_for(edited.project, "a")
    MockedApply(terraform).save_as_state(edited.project.folder / "tfstate/a.tfstate")
    return edited, terraform


@each_edit(
    harmless=(False, {"etcd_data_volume_size": 20, "ssh_allowed_ranges": ["10.0.0.0/8"]}),
    node_files=(True, {"ignition": {"max_pods": 200}, "worker_instance_type": "n2-standard-2"}),
    members=(True, {"etcd_instance_count": 1, "etcd_addresses": ["10.0.0.11"]}),
    smaller_disks=(True, {"etcd_data_volume_size": 4}),
    rename=(True, {"cluster_name": "other"}),
)
def test_google_s_provider_from_a_mocked_state(google, destroys, changes):
    edited, terraform = google

    assert_agrees(review(edited.before, edited.edit(changes)), terraform, destroys=destroys)


@pytest.fixture(scope="module")
def openstack(tmp_path_factory):
    """With an image's id there is nothing to look up, so a plan needs no cloud."""
    values = example("k3s_openstack") | {"cluster_image_name": None, "cluster_image_id": "one"}
    edited = EditedCluster(tmp_path_factory.mktemp("openstack"), "k3s_openstack", values)
    evaluate(edited.project, "a").save_as_state(edited.project.folder / "tfstate/a.tfstate")
    return edited, edited.project.terraform("a", OS_AUTH_URL=f"http://127.0.0.1:{free_port()}/v3")


@each_edit(
    harmless=(False, {"cluster_image_id": "two", "cluster_flavor_name": "m1.large"}),
    pool=(True, {"cluster_agent_node_pools": {"general": {"size": 1}}}),
    zone=(True, {"cluster_availability_zone": "az2"}),
    network=(True, {"cluster_network_id": "0e9d8c7b-6a5f-4e3d-8c1b-0a9f8e7d6c5b"}),
)
def test_openstack_s_provider_from_a_mocked_state(openstack, destroys, changes):
    edited, terraform = openstack

    assert_agrees(review(edited.before, edited.edit(changes)), terraform, destroys=destroys)
