"""Each input reaches the output, and the example's addresses stay."""

import re
from pathlib import Path

import pytest
import yaml
from cdktf import TerraformStack, TerraformVariable

from constructs_lib import ClusterStack
from constructs_lib.ignition_kubernetes import IgnitionSettings
from constructs_lib.kube_gcp import GcpCluster, GcpConfig
from constructs_lib.model.errors import InputError
from constructs_lib.model.facts_file import FACTS_FILE, read_facts
from constructs_lib.stacks.gcp_kubernetes import GcpKubernetes, GcpKubernetesConfig
from tests.ignition_kubernetes.edits import ADDONS, LOGIN, LOGIN_EDITS, SCOPES
from tests.kube_gcp.examples import COMPLETE, EXTRAS, NEW_NETWORK, OWN
from tests.kube_gcp.offline import declared, planned, terraform_for
from tests.support.addresses import addresses_of, example_addresses
from tests.support.edits import edits_by_path
from tests.support.inputs import assert_each_input_matters

ONE_MEMBER = {"etcd_instance_count": 1, "etcd_addresses": ["10.0.0.11"]}
PUBLIC = {"api_public": True, "api_allowed_ranges": ["203.0.113.0/24"]}
OWN_ONE = OWN | ONE_MEMBER | {"etcd_user_data": ["a"]}

# What must be switched on, and then new values by path. A map's key is in brackets.
EDITS = [
    (
        {},
        {
            "project_id": "other-project",
            "cluster_name": "other",
            "available_zones": ["europe-west2-c"],
            "network_link": "other",
            "subnetwork_link": "other",
            "network_project_id": "the-host",
            "cluster_instance_tags": [],
            "container_linux_image": "other",
            "dns_zone": "other",
            "dns_domain": "other.example.com",
            "dns_project_id": "dns-project",
            "create_nat": True,
            "api_port": 6443,
            "api_allowed_ranges": ["10.8.0.0/16"],
            "ssh_allowed_ranges": ["10.8.0.0/16"],
            "node_port_allowed_ranges": ["10.8.0.0/16"],
            "etcd_addresses": ["10.0.0.12"],
            "etcd_machine_type": "e2-small",
            "etcd_data_volume_size": 10,
            "etcd_snapshot_hours": 1,
            "etcd_snapshot_retention_days": 1,
            "protect_data": False,
            "master_instance_count": 5,
            "master_instance_type": "e2-small",
            "master_project_roles": ["roles/compute.viewer"],
            "worker_instance_count": 0,
            "worker_instance_type": "e2-small",
            "worker_project_roles": ["roles/artifactregistry.reader"],
            "pod_metadata_access": True,
            "metrics_server": True,
            "ignition.network_plugin": "cilium-vxlan",
            "ignition.etcd.config": {"log-level": "warn"},
        },
    ),
    ({"api_allowed_ranges": ["10.8.0.0/16"]}, {"api_public": True}),
    (LOGIN, LOGIN_EDITS),
    (
        {"create_network": True, "network_link": None, "subnetwork_link": None},
        {"create_network.cidr": "10.0.0.0/20", "create_network.enable_apis": False},
    ),
    (
        OWN_ONE,
        {
            "cfssl_server_address": "10.0.0.9",
            "cfssl_machine_type": "e2-small",
            "cfssl_data_volume_id": "other",
            "cfssl_user_data": "b",
            "etcd_user_data": ["b"],
            "master_user_data": "b",
            "worker_user_data": "b",
            "secret_user_data": True,
        },
    ),
    (
        {"worker_pools": {"a": {}}},
        {
            "worker_pools.[a].instance_count": 2,
            "worker_pools.[a].instance_type": "e2-small",
            "worker_pools.[a].disk_size": 100,
            "worker_pools.[a].zones": ["europe-west2-c"],
            "worker_pools.[a].spot": True,
            "worker_pools.[a].instance_tags": ["other"],
        },
    ),
    (OWN_ONE | {"worker_pools": {"a": {}}}, {"worker_pools.[a].user_data": "b"}),
    (
        {"worker_pools": {"a": {"autoscaling": {"max_count": 3}}}},
        {
            f"worker_pools.[a].autoscaling.{name}": 2
            for name in ("min_count", "max_count", "cpu_percent")
        },
    ),
]
# These two cannot change alone.
LINKED = {
    "etcd_instance_count": {"etcd_instance_count": 2, "etcd_addresses": ["10.0.0.11", "10.0.0.12"]},
    "region": {"region": "us-east1", "available_zones": ["us-east1-b"], "subnetwork_link": "k8s"},
}


def test_each_input_changes_the_output(project):
    # The Ignition module's own test covers these, and the next test that they reach it.
    passed_on = [f"ignition.{n}" for n in IgnitionSettings.model_fields if n != "network_plugin"]
    edits = edits_by_path(EDITS) | LINKED
    exempt = [*passed_on, "addons", *SCOPES]
    assert_each_input_matters(project, "kube_gcp", COMPLETE | ONE_MEMBER, edits, exempt=exempt)


@pytest.mark.parametrize(
    ("values", "server", "name"),
    [
        (COMPLETE, "https://lb.master.demo.example.com:443", ""),
        (COMPLETE | PUBLIC, "https://public.master.demo.example.com:443", ""),
        (
            NEW_NETWORK | PUBLIC,
            "https://${google_compute_address.cluster_api_public.address}:443",
            "lb.master.demo.k8s.internal",
        ),
    ],
)
def test_the_addon_stack_reaches_the_api_as_an_administrator_would(project, values, server, name):
    login = {"oidc_login": LOGIN["oidc_login"] | {"scopes": "groups"}}
    project.write("kube_gcp/a.json", values | ADDONS | login).synth()

    assert project.stack("a")["locals"]["cluster_api_server"] == server
    addons = project.stack("a-addons")
    assert addons["provider"]["kubernetes"][0]["tls_server_name"] == name
    assert addons["resource"].keys() == {"helm_release", "kubernetes_job_v1"}
    facts = read_facts(project.files("a")[f"cluster/{FACTS_FILE}"])
    assert (list(facts.addons), list(facts.login.scopes)) == (["web"], ["groups"])


def test_own_user_data_has_no_addon_stack(project):
    cluster = GcpKubernetes(ClusterStack(project.app(), "a"), "cluster", GcpKubernetesConfig(**OWN))
    with pytest.raises(InputError, match="no credentials for an add-on stack"):
        _ = cluster.addons


def test_ignition_settings_are_passed_on():
    given = {"kubernetes_version": "1.35", "max_pods": 50, "apiserver_flags": {"v": "2"}}
    config = GcpKubernetesConfig(**COMPLETE, ignition=given | {"apiserver_extra_sans": ["a.org"]})

    passed = config.ignition_config

    assert {name: getattr(passed, name) for name in given} == given
    assert passed.apiserver_extra_sans == ["public.master.demo.example.com", "a.org"]


@pytest.mark.parametrize("pod_metadata_access", [False, True])
def test_cilium_leaves_pods_to_iptables_while_that_hides_the_metadata_server(
    project, pod_metadata_access
):
    charts = {"cilium": {"values": {"bpf": {"masquerade": True}}}}
    edit = {"ignition": {"network_plugin": "cilium-vxlan", "charts": charts}}
    project.write("kube_gcp/a.json", COMPLETE | edit | {"pod_metadata_access": pod_metadata_access})

    values = yaml.safe_load(
        project.synth().files("a")["cluster_ignition/charts/cilium.values.yaml"]
    )

    assert values["bpf"].get("hostLegacyRouting", False) is not pod_metadata_access


@pytest.mark.parametrize("values", [COMPLETE, OWN])
def test_a_cluster_has_one_statement_of_facts_and_all_that_it_names_exists(project, values):
    project.write("kube_gcp/a.json", values | EXTRAS).synth()
    (text,) = (text for path, text in project.files("a").items() if path.endswith(FACTS_FILE))
    facts, made = read_facts(text), declared(project.stack("a"))

    machines = {address for pool in facts.pools for _, address in pool.machines()}
    groups = {pool.group for pool in facts.pools if pool.group}
    assert machines | groups == {a for a in made if re.search(r"_instance(_group_manager)?\.", a)}
    assert {each.address for each in facts.balancers} == {a for a in made if "forwarding" in a}
    assert [pool.name for pool in facts.pools if pool.are_etcd_members] == ["etcd"]
    assert {pool.name: pool.group_size for pool in facts.pools}["worker-batch"] == (0, 9)
    assert set(facts.outputs.values()) <= project.stack("a")["output"].keys()
    assert ("ignition.kubernetes_version" in facts.settings) == (values is COMPLETE)


def test_the_ignition_config_is_validated_once():
    config = GcpKubernetesConfig(**COMPLETE)
    assert vars(config)["ignition_config"] is config.ignition_config
    edited = config.model_copy(update={"api_port": 6443})
    assert edited.ignition_config.apiserver_secure_port == 6443


def promised(name):
    return Path(__file__).with_name(name).read_text().split()


def test_the_examples_addresses_stay(project):
    assert example_addresses(project, "kube_gcp/gcp.tfvars") == promised("addresses.txt")


def test_the_addresses_with_own_user_data_stay(project):
    stack = project.write("kube_gcp/a.json", OWN).synth().stack("a")
    assert addresses_of(stack) == promised("addresses-own.txt")


def test_the_plain_construct_says_where_the_complete_cluster_is(project):
    with pytest.raises(InputError, match="GcpKubernetes"):
        GcpCluster(ClusterStack(project.app(), "a"), "cluster", GcpConfig(**COMPLETE))


@pytest.mark.slow
def test_two_clusters_share_a_plain_stack_and_take_tokens(project):
    stack = TerraformStack(app := project.app(), "a")
    values = COMPLETE | ONE_MEMBER
    deferred = ("project_id", "network_link", "subnetwork_link", "dns_zone", "dns_domain")
    tokens = {n: TerraformVariable(stack, n, default=values[n]).string_value for n in deferred}
    address = TerraformVariable(stack, "address", default="10.0.0.21").string_value
    name = TerraformVariable(stack, "name", default="green").string_value
    GcpKubernetes(stack, "blue", GcpKubernetesConfig(**values))
    values |= tokens | {"cluster_name": name, "etcd_addresses": [address]}
    GcpKubernetes(stack, "green", GcpKubernetesConfig(**values))
    app.synth()

    plan = planned(terraform_for(project, "a"))

    assert plan["google_compute_address.green_api"]["subnetwork"] == COMPLETE["subnetwork_link"]
    assert plan["google_compute_instance.green_etcd_0"]["name"] == "etcd-0-green"
    assert plan["google_dns_record_set.green_api"]["name"] == "lb.master.demo.example.com."
    assert "10.0.0.21" in plan["tls_cert_request.green_ignition_etcd_member_0"]["ip_addresses"]
    assert project.stack("a")["output"].keys() >= {"blue_kubeconfig", "green_kubeconfig"}
