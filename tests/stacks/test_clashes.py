"""Two files that would make the same things are refused, and no others."""

import pytest
from cdktf import S3Backend

from constructs_lib import ClusterStack
from tests.stacks.fleets import TALOS, clusters_of, example, extending, refusal

ONE, TWO = "111111111111", "222222222222"


def login(provider, **settings):
    return {"stack": {"providers": {provider: settings}}}


def role(account, name="deploy", **more):
    return login("aws", assume_role={"role_arn": f"arn:aws:iam::{account}:role/{name}"}, **more)


def allowed(*accounts, **more):
    return login("aws", allowed_account_ids=list(accounts), **more)


GOOGLE_APART = {
    "cluster_name": "other",
    "dns_domain": "other.example.com",
    "etcd_addresses": ["10.0.0.21", "10.0.0.22", "10.0.0.23"],
}
METRICS = {"metrics_server": True}
K3S_STORE = {"cluster_etcd_s3": {"bucket": "snapshots"}}
STORE = {"etcd_snapshots": {"endpoint": "https://s3.example.com", "bucket": "snapshots"}}


@pytest.mark.parametrize(
    ("package", "first", "second", "fields"),
    [
        ("talos_aws", {}, {}, ["cluster_name"]),
        ("talos_aws", {}, {"cluster_name": "DEMO"}, ["cluster_name"]),
        ("talos_aws", {}, {"vpc_id": "vpc-0a1b2c3d4e5f67891"}, ["cluster_name"]),
        ("talos_aws", {}, {"cluster_name": "other"}, []),
        ("talos_aws", {}, {"region": "us-east-1"}, []),
        ("talos_aws", {}, {"stack": {"module": True}}, []),
        ("talos_aws", login("aws", profile="a"), login("aws", profile="b"), []),
        ("talos_aws", role(ONE), role(TWO), []),
        ("talos_aws", role(ONE), {}, []),
        ("talos_aws", role(ONE), role(ONE, "other", profile="b"), ["cluster_name"]),
        ("talos_aws", role(ONE), allowed(ONE), ["cluster_name"]),
        ("talos_aws", allowed(ONE), allowed(TWO), []),
        ("talos_aws", allowed(ONE), {}, ["cluster_name"]),
        ("talos_aws", {}, allowed(ONE), ["cluster_name"]),
        ("talos_aws", allowed(ONE, TWO, profile="a"), allowed(ONE, TWO, profile="b"), []),
        ("k3s_openstack", {}, {}, ["cluster_name"]),
        ("k3s_openstack", {}, {"cluster_name": "other"}, []),
        ("k3s_openstack", login("openstack", cloud="a"), login("openstack", cloud="b"), []),
        (
            "k3s_openstack",
            login("openstack", region="a") | K3S_STORE,
            login("openstack", region="b") | K3S_STORE,
            ["cluster_etcd_s3.folder"],
        ),
        ("kube_gcp", {}, {}, ["cluster_name", "dns_domain", "etcd_addresses"]),
        ("kube_gcp", {}, GOOGLE_APART, []),
        # Both have their firewall rules in the project of the network.
        (
            "kube_gcp",
            {},
            GOOGLE_APART | {"cluster_name": "demo", "project_id": "other-project"},
            ["cluster_name"],
        ),
        (
            "kube_gcp",
            {},
            {"project_id": "other-project", "network_link": "main", "subnetwork_link": "k8s"},
            [],
        ),
        ("ignition_kubernetes", {}, {}, []),
        ("ignition_kubernetes", STORE, STORE, ["etcd_snapshots.folder"]),
        ("ignition_kubernetes", STORE, STORE | {"cluster_name": "other"}, []),
        ("ignition_kubernetes", METRICS, METRICS, ["internal_endpoint"]),
        ("flannel", {}, {}, []),
        (
            "flannel",
            login("kubernetes", config_context="a"),
            login("kubernetes", config_context="a") | {"daemonset_name": "other"},
            ["stack.providers.kubernetes.config_context"],
        ),
        (
            "flannel",
            login("kubernetes", config_context="a"),
            login("kubernetes", config_context="b"),
            [],
        ),
    ],
)
def test_only_what_would_collide_is_refused(project, package, first, second, fields):
    project.write(f"{package}/a.json", example(package) | first)
    project.write(f"{package}/b.json", example(package) | second)

    if not fields:
        assert len(clusters_of(project)) == 2
        return
    lines = refusal(project)
    assert [line.split(": ")[1] for line in lines] == fields
    for line in lines:
        assert line.startswith(f"clusters/{package}/b.json:")
        assert f"as clusters/{package}/a.json does" in line


def test_a_name_that_many_inherit_is_refused_once(project):
    project.write("shared/org.json", TALOS)
    for name in "abc":
        project.write(f"talos_aws/{name}.json", extending("../shared/org.json"))

    (line,) = refusal(project)

    assert line.startswith("clusters/shared/org.json:2: cluster_name: makes the AWS resources")
    assert line.endswith("(inherited by b, c)")


def test_two_stacks_cannot_share_a_state(project):
    app = project.app()
    for name in "ab":
        S3Backend(ClusterStack(app, name), bucket="state", key="all.tfstate", region="eu-west-1")

    with pytest.raises(RuntimeError, match="b: keeps its state where a does"):
        app.synth()
    assert not project.stack_folder("a").exists()
