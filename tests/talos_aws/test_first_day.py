"""The created network, autoscaling, volumes and the shared add-ons, read without Terraform."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from constructs_lib.model.errors import InputError
from constructs_lib.model.facts_file import read_facts
from constructs_lib.review import review
from constructs_lib.review.formats.json_format import as_json
from tests.support.addresses import addresses_of
from tests.talos_aws.examples import CLOUD_PROVIDER, FIRST_DAY, LOGIN, NEW_NETWORK, WEB, synth

CHART = {"chart": "web", "repository": "https://charts.example.com", "version": "1.0.0"}


def test_a_zones_ranges_follow_its_letter_and_public_nodes_need_no_nat(project):
    resources = synth(project, **NEW_NETWORK, region="ap-northeast-1")["resource"]

    assert {s["availability_zone"]: s["cidr_block"] for s in resources["aws_subnet"].values()} == {
        "ap-northeast-1a": "10.0.0.0/20",
        "ap-northeast-1c": "10.0.32.0/20",
        "ap-northeast-1d": "10.0.48.0/20",
    }
    assert "aws_nat_gateway" not in resources


def test_the_addresses_that_these_inputs_add(project):
    def addresses(**values):
        stack = synth(project, **values)
        return {*addresses_of(stack), *addresses_of(project.stack("a-addons"))}

    promised = Path(__file__).with_name("first_day_addresses.txt").read_text().split()
    without = addresses(**CLOUD_PROVIDER, worker_groups=FIRST_DAY["worker_groups"][1:])

    assert sorted(addresses(**FIRST_DAY) - without) == promised


def test_the_policies_follow_a_name_that_is_a_variable(project):
    synth(project, **FIRST_DAY, stack={"variables": ["cluster_name"]})

    for name in "cluster-autoscaler", "ebs-csi":
        policy = project.files("a")[f"cluster/iam/{name}.json"]
        assert "cluster_name" in policy
        assert "demo" not in policy


def test_the_facts_and_the_order_of_the_add_ons(project):
    stack = synth(project, **FIRST_DAY, addons={"web": CHART})
    facts = read_facts(project.files("a")["cluster/facts.yaml"])
    releases = project.stack("a-addons")["resource"]["helm_release"]
    (pool,) = (each for each in facts.pools if each.group)

    assert (pool.name, tuple(pool.group_size)) == ("worker_web", (2, 9))
    assert pool.group in addresses_of(stack)
    assert (facts.created_network, facts.login.client_id) == ("10.0.0.0/16", "kubernetes")
    assert {*facts.addons} == {"web", "cluster-autoscaler", "aws-ebs-csi-driver", "metrics-server"}
    waits_for = {each["name"]: " ".join(each["depends_on"]) for each in releases.values()}
    assert "cilium" in waits_for["cluster-autoscaler"]
    assert "cluster-autoscaler" in waits_for["web"]
    assert "ebs-csi-controller" in waits_for["web"]


@pytest.mark.parametrize("name", ["cluster-autoscaler", "ebs-csi"])
def test_all_that_changes_something_is_tied_to_this_cluster_and_region(project, name):
    synth(project, **FIRST_DAY, region="cn-north-1")
    statements = json.loads(project.files("a")[f"cluster/iam/{name}.json"])["Statement"]
    reading, *changing = (each for each in statements if each["Effect"] == "Allow")

    assert all(":Describe" in action for action in reading["Action"])
    assert "ec2:DescribeLaunchTemplateVersions" not in reading["Action"]
    assert changing
    for each in changing:
        assert all(arn.split(":")[1::2][:2] == ["aws-cn", "cn-north-1"] for arn in each["Resource"])
        condition = each["Condition"]["StringEquals"]
        assert "demo" in json.dumps(condition) or condition == {"ec2:CreateAction": "CreateVolume"}


def test_a_profile_of_the_users_own_is_left_alone_and_its_policy_is_written(project):
    stack = synth(project, ebs_csi=True, iam_instance_profile_control_plane="own")

    assert [kind for kind in stack["resource"] if kind.startswith("aws_iam")] == []
    assert "ec2:CreateVolume" in project.files("a")["cluster/iam/ebs-csi.json"]


@pytest.mark.parametrize(
    ("values", "ranges"),
    [
        (NEW_NETWORK, ["10.0.0.0/16"]),
        (NEW_NETWORK | CLOUD_PROVIDER | {"private_nodes": True}, ["10.0.0.0/16"]),
        (NEW_NETWORK | CLOUD_PROVIDER, ["0.0.0.0/0"]),
    ],
    ids=["no cloud provider", "private", "public"],
)
def test_the_approver_takes_every_address_that_a_node_reports(project, values, ranges):
    synth(project, **values, metrics_server=True)
    approver = project.files("a-addons")["cluster/kubelet-csr-approver.values.yaml"]

    assert yaml.safe_load(approver)["providerIpPrefixes"] == ranges


@pytest.mark.parametrize(
    ("patch", "complaint"),
    [
        ("cluster: {apiServer: {extraArgs: {oidc-client-id: a}}}", "sets oidc-client-id"),
        ("cluster: {apiServer: {extraArgs: {authentication-config: /a}}}", "sets authentication"),
        ("machine: {kubelet: {extraConfig: {serverTLSBootstrap: false}}}", "metrics_server needs"),
        ("cluster: {extraManifests: [https://a.example/metrics-server.yaml]}", "keep one"),
    ],
    ids=["flag", "file", "certificates", "manifest"],
)
def test_a_patch_cannot_set_what_an_input_does(project, patch, complaint):
    project.write("talos_aws/a.yml.patch", patch)

    with pytest.raises(InputError, match=complaint):
        synth(project, oidc_login=LOGIN, metrics_server=True, config_patch_files=["a.yml.patch"])


def test_the_review_shows_new_rights_stale_nodes_and_a_smaller_group(project):
    synth(project, **FIRST_DAY | {"ebs_csi": False, "iam_policy_arns_worker": []})
    before = shutil.copytree(project.out, project.folder / "before")
    smaller = WEB | {"labels": {}, "autoscaling": WEB["autoscaling"] | {"max_count": 4}}
    synth(project, **FIRST_DAY | {"worker_groups": [smaller, FIRST_DAY["worker_groups"][1]]})

    report = review(before, project.out)

    assert "ec2:DeleteVolume" in as_json(report)
    assert "policy/own" in as_json(report)
    (cluster,) = report.clusters
    assert [pool.pool for pool in cluster.stale] == ["worker_web"]
    assert [each.action for each in report.findings if each.risks] == ["shrink"]
