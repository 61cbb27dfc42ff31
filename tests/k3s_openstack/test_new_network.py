"""`create_network`, under the real provider. It logs in to a small Keystone on loopback."""

import pytest

from tests.k3s_openstack.clusters import ADDONS, NEW_NETWORK, PUBLIC, SECRETS, SMALLEST
from tests.k3s_openstack.mock_cloud import EXTERNAL_NETWORKS, evaluate
from tests.support.processes import ROOT

pytestmark = pytest.mark.slow


def test_the_starter_example_plans_in_an_empty_project(project, cloud):
    example = ROOT / "constructs_lib/starter/clusters/k3s_openstack/k3s.tfvars"
    project.write("k3s_openstack/a.tfvars", example.read_text()).synth()
    terraform = project.terraform("a", **cloud).init()

    assert terraform.validate() == []
    planned = {
        each["type"]: each["change"]["after"] for each in terraform.plan()["resource_changes"]
    }
    router = planned["openstack_networking_router_v2"]
    assert router["external_network_id"] == EXTERNAL_NETWORKS["public"]
    assert planned["openstack_networking_subnet_v2"]["cidr"] == "10.0.0.0/16"


def test_a_private_cluster_joins_the_network_once_it_has_a_way_out(project):
    values = {"k3s_master_load_balancer": True, "create_network": {"dns_servers": "192.0.2.53"}}
    project.write("k3s_openstack/a.json", SMALLEST | ADDONS | NEW_NETWORK | values).synth()
    cluster = evaluate(project, "a", **SECRETS)
    subnet, router, interface = (
        cluster.values(f"networking_{kind}_v2", "nodes")
        for kind in ("subnet", "router", "router_interface")
    )

    assert (interface["subnet_id"], interface["router_id"]) == (subnet["id"], router["id"])
    assert subnet["dns_nameservers"] == ["192.0.2.53"]
    port = cluster.values("networking_port_v2", "server1")
    assert port["network_id"] == subnet["network_id"] == cluster.outputs["network_id"]
    assert port["fixed_ip"][0]["subnet_id"] == subnet["id"] == cluster.outputs["subnet_id"]
    assert cluster.values("lb_loadbalancer_v2", "api")["vip_subnet_id"] == subnet["id"]
    assert cluster.values("lb_listener_v2", "api")["allowed_cidrs"] == ["10.0.0.0/16"]
    for waits in ("compute_instance_v2.cluster_server1", "lb_loadbalancer_v2.cluster_api"):
        before = cluster.resources[f"openstack_{waits}"]["depends_on"]
        assert "openstack_networking_router_interface_v2.cluster_nodes" in before
    assert cluster.of_kind("networking_floatingip_v2") == {}
    lookup = project.stack("a")["data"]["openstack_networking_network_v2"]["cluster_external"]
    assert lookup == {"external": True}
    # The cloud controller's config, in the other stack, names the subnet too.
    assert "outputs.cluster_subnet_id" in str(project.stack("a-addons"))
    assert cluster.outputs["cluster_subnet_id"] == subnet["id"]


def test_the_clusters_name_can_be_a_variable(project):
    values = PUBLIC | NEW_NETWORK | {"stack": {"variables": ["cluster_name"]}}
    project.write("k3s_openstack/a.json", values).synth()
    cluster = evaluate(project, "a", TF_VAR_cluster_name="second")

    assert cluster.k3s_config("server1")["node-name"] == "second-server1"
    assert cluster.values("compute_instance_v2", "server1")["name"] == "second-server1"
    assert cluster.values("networking_network_v2", "nodes")["name"] == "second"
    assert "at most 40 lower-case" in str(project.stack("a")["variable"]["cluster_name"])
