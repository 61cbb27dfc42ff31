"""`create_network`: a project, a region and a name are enough."""

import ipaddress
import json
import re

import pytest
import yaml

from constructs_lib.kube_gcp import GcpConfig
from constructs_lib.stacks.gcp_kubernetes import GcpKubernetesConfig
from tests.kube_gcp.examples import COMPLETE, NEW_NETWORK, OWN
from tests.kube_gcp.offline import NEWEST, OLDEST, declared, of_type, planned, terraform_for
from tests.support.processes import ROOT
from tests.support.project import Project, problems

USER_DATA = {name: value for name, value in OWN.items() if name.endswith("_user_data")}
SMALL = {"create_network": {"cidr": "192.168.4.0/24"}}
NETWORK = "projects/example-project/global/networks/k8s-demo"
SUBNETWORK = "projects/example-project/regions/europe-west2/subnetworks/k8s-demo"


@pytest.fixture(scope="module")
def starter(tmp_path_factory):
    text = (ROOT / "constructs_lib/starter/clusters/kube_gcp/gcp.tfvars").read_text()
    return (
        Project(tmp_path_factory.mktemp("new") / "project").write("kube_gcp/a.tfvars", text).synth()
    )


def resources(project, **edit):
    return declared(project.write("kube_gcp/a.json", NEW_NETWORK | edit).synth().stack("a"))


@pytest.mark.slow
@pytest.mark.parametrize("version", [OLDEST, NEWEST])
def test_the_real_provider_validates_and_plans_the_starter(starter, version):
    terraform = terraform_for(starter, "a", version)
    assert terraform.validate() == []

    plan = planned(terraform)

    subnetwork = plan["google_compute_subnetwork.cluster_network"]
    assert (subnetwork["ip_cidr_range"], subnetwork["network"]) == ("10.0.0.0/16", NETWORK)
    assert subnetwork["private_ip_google_access"]
    assert not plan["google_compute_network.cluster_network"]["auto_create_subnetworks"]
    (with_a_way_out,) = plan["google_compute_router_nat.cluster_nat"]["subnetwork"]
    assert with_a_way_out["name"] == SUBNETWORK
    used = re.findall(r'"(?:sub)?network": "(.+?)"', json.dumps(plan))
    assert set(used) == {NETWORK, SUBNETWORK}

    zone = plan["google_dns_managed_zone.cluster_private"]
    (visible_in,) = zone["private_visibility_config"][0]["networks"]
    assert (zone["visibility"], zone["dns_name"]) == ("private", "demo.k8s.internal.")
    assert visible_in["network_url"].endswith(f"/v1/{NETWORK}")
    for record in of_type(plan, "dns_record_set").values():
        assert record["managed_zone"] == zone["name"]
        assert record["name"].endswith(f".{zone['dns_name']}")
    assert {each["disable_on_destroy"] for each in of_type(plan, "project_service").values()} == {
        False
    }


def test_every_resource_waits_for_the_apis_and_machines_for_their_way_out(starter):
    made = declared(starter.stack("a"))

    def waits_for(address):
        named = set(re.findall(r"google_\w+\.cluster\w*", json.dumps(made[address]))) - {address}
        return named.union(*map(waits_for, named))

    apis = {address for address in made if address.startswith("google_project_service.")}
    assert {made[each]["service"].partition(".")[0] for each in apis} >= {"compute", "dns", "iam"}
    for address in made.keys() - apis:
        assert not address.startswith("google_") or apis <= waits_for(address), address
        if address.startswith("google_dns_record_set."):
            assert "google_dns_managed_zone.cluster_private" in waits_for(address)
        if re.match(r"google_compute_(instance|region_instance_group_manager)\.", address):
            assert "google_compute_router_nat.cluster_nat" in waits_for(address)


def test_the_kubeconfig_needs_no_name_from_the_private_zone(starter):
    (cluster,) = yaml.safe_load(starter.files("a")["cluster/kubeconfig.yaml"])["clusters"]
    assert "google_compute_address_cluster_api_public_address" in cluster["cluster"]["server"]
    served = declared(starter.stack("a"))["tls_cert_request.cluster_ignition_apiserver"]
    assert cluster["cluster"]["tls-server-name"] in served["dns_names"]


def test_a_later_members_address_is_reserved_from_the_start(project):
    three, nine = resources(project, **SMALL), resources(project, **SMALL, etcd_instance_count=9)

    assert of_type(three, "compute_address") == of_type(nine, "compute_address")
    members = [three[f"google_compute_address.cluster_etcd_{n}"]["address"] for n in range(9)]
    assert members == [str(ipaddress.ip_address("192.168.4.11") + n) for n in range(9)]
    assert len(of_type(three, "compute_instance")) == 3
    assert three["google_dns_record_set.cluster_etcd"]["rrdatas"] == members[:3]


def test_what_the_user_gives_is_not_made(project):
    given = {name: COMPLETE[name] for name in ("dns_zone", "dns_domain", "etcd_addresses")}
    made = resources(project, **given, create_network={"enable_apis": False})

    assert of_type(made, "dns_managed_zone") == of_type(made, "project_service") == {}
    assert len(of_type(made, "compute_address")) == 4
    assert "cluster/kubeconfig.yaml" not in project.files("a")


def test_own_user_data_needs_no_address_either(project):
    made = resources(project, **USER_DATA, master_instance_type="n1-standard-1")

    assert made["google_compute_address.cluster_cfssl"]["address"] == "10.0.0.10"
    types = {
        address: each["machine_type"] for address, each in made.items() if "machine_type" in each
    }
    assert types.pop("google_compute_instance_template.cluster_master") == "n1-standard-1"
    assert set(types.values()) == {"e2-small", "e2-medium"}


@pytest.mark.parametrize(
    ("region", "letters"), [("us-east1", "bcd"), ("europe-west1", "bcd"), ("europe-west12", "abc")]
)
def test_the_zones_are_ones_that_the_region_has(region, letters):
    zones = GcpConfig(**NEW_NETWORK | {"region": region}).zones
    assert zones == [f"{region}-{letter}" for letter in letters]


@pytest.mark.parametrize(
    ("edit", "field", "says"),
    [
        ({"network_link": "main"}, "network_link", "for an existing network"),
        ({"network_project_id": "the-host"}, "network_project_id", "for an existing network"),
        ({"create_nat": False}, "create_nat", "for an existing network"),
        ({"dns_zone": "example"}, "dns_domain", "required with dns_zone"),
        ({"dns_project_id": "dns-project"}, "dns_project_id", "no effect"),
        ({"create_network": {"cidr": "10.244.8.0/22"}}, "create_network.cidr", "pod_network_cidr"),
        ({"create_network": {"cidr": "10.100.0.0/16"}}, "create_network.cidr", "service_network"),
        (SMALL | {"worker_instance_count": 240}, "worker_instance_count", "for only 242"),
        (USER_DATA | {"cfssl_server_address": "10.0.0.19"}, "cfssl_server_address", "kept for"),
        (USER_DATA | {"cfssl_server_address": "10.0.0.1"}, "cfssl_server_address", "from 10.0.0.2"),
        (
            {"etcd_instance_count": 1, "etcd_addresses": ["10.0.255.254"]},
            "etcd_addresses.0",
            "to 10.0.255.253",
        ),
        ({"etcd_instance_count": 10}, "etcd_instance_count", "at most 9"),
        ({"region": "__TF_VAR_region__"}, "available_zones", "not known at synth"),
        ({"metrics_server": True}, "api_allowed_ranges", "add-on stack"),
    ],
)
def test_refused(edit, field, says):
    found = problems(GcpKubernetesConfig, **NEW_NETWORK | edit)
    assert list(found) == [field]
    assert says in found[field]


def test_without_it_each_id_is_asked_for_at_once():
    found = problems(GcpKubernetesConfig, **NEW_NETWORK | {"create_network": False})
    wanted = {"network_link", "subnetwork_link", "dns_zone", "dns_domain", "etcd_addresses"}
    assert found.keys() == wanted
