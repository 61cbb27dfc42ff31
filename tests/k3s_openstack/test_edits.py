"""What the real OpenStack provider plans for an edit, from the state of a mocked apply."""

import pytest

from tests.k3s_openstack.clusters import PUBLIC
from tests.k3s_openstack.mock_cloud import evaluate
from tests.support.processes import free_port
from tests.support.project import Project

pytestmark = pytest.mark.slow

POOLS = {"a": {"size": 1}, "b": {"size": 1}, "c": {"size": 2, "ephemeral_data_volume": True}}
# With an image's ID and OVN there is nothing to look up, so a plan needs no cloud.
DEPLOYED = PUBLIC | {
    "cluster_servers": 3,
    "cluster_image_id": "image-1",
    "cluster_load_balancer_provider": "ovn",
    "cluster_agent_node_pools": POOLS,
}
SERVER1 = "openstack_compute_instance_v2.cluster_server1"


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    """Gives Terraform in the deployed stack, after an edit to its cluster file."""
    project = Project(tmp_path_factory.mktemp("edits") / "project")
    project.write("k3s_openstack/a.json", DEPLOYED).synth()
    evaluate(project, "a").save_as_state(project.folder / "tfstate/a.tfstate")

    def edit(**values):
        project.write("k3s_openstack/a.json", DEPLOYED | values).synth()
        return project.terraform("a", OS_AUTH_URL=f"http://127.0.0.1:{free_port()}/v3")

    return edit


def destroyed(terraform, *arguments):
    changes = terraform.changes("-refresh=false", *arguments)
    return {address for address, actions in changes.items() if "delete" in actions}


def test_new_images_and_arguments_touch_no_running_node(edited):
    terraform = edited(
        cluster_image_id="image-2",
        kubernetes_version="1.37",
        cluster_k3s_args=["--debug"],
        cluster_key_pair="another",
        cluster_flavor_name="m1.large",
        cluster_image_scsi_bus=True,
        cluster_data_volume_size=20,
        cluster_data_volume_type="fast",
        cluster_server_group_policy="anti-affinity",
        cluster_server_taint=True,
        k3s_master_load_balancer=True,
        cluster_servers=5,
    )
    changes = terraform.plan("-refresh=false")["resource_changes"]

    replaced = {each["type"] for each in changes if "delete" in each["change"]["actions"]}
    assert replaced == {"openstack_compute_servergroup_v2"}
    (server,) = (each["change"] for each in changes if each["address"] == SERVER1)
    for rebuilds_or_restarts in ("image_id", "flavor_name", "user_data"):
        assert server["after"][rebuilds_or_restarts] == server["before"][rebuilds_or_restarts]


def test_replacing_a_server_keeps_its_disk_and_address_and_takes_the_edits(edited):
    terraform = edited(cluster_image_id="image-2", cluster_k3s_args=["--debug"])

    assert destroyed(terraform, f"-replace={SERVER1}") == {SERVER1}
    changes = terraform.plan("-refresh=false", f"-replace={SERVER1}")["resource_changes"]
    (server,) = (each["change"] for each in changes if each["address"] == SERVER1)
    assert server["after"]["image_id"] == server["after"]["block_device"][0]["uuid"] == "image-2"
    assert server["after"]["user_data"] != server["before"]["user_data"]


def test_a_new_volume_brings_a_new_instance(edited):
    volume = "openstack_blockstorage_volume_v3.cluster_server1"

    assert destroyed(edited(), f"-replace={volume}") == {volume, SERVER1}


def test_removing_a_pool_destroys_only_that_pool(edited):
    terraform = edited(cluster_agent_node_pools={"c": POOLS["c"], "a": POOLS["a"]})

    assert {address.partition(".")[2] for address in destroyed(terraform)} == {
        "cluster_b_agent1",
        "cluster_b_agents",
    }


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        ({"cluster_ephemeral_data_volume": True}, "server_data_disk"),
        ({"cluster_network_id": "network-2"}, "cluster_network_id"),
        ({"cilium_cni": True}, "cilium_cni"),
    ],
)
def test_an_edit_that_would_cost_the_cluster_stops_the_plan(edited, edit, named):
    terraform = edited(**edit)

    refusal = terraform("plan", "-refresh=false", check=False)

    assert refusal.returncode == 1
    assert f"{named} cannot change on a running cluster" in " ".join(refusal.stderr.split())
    terraform("plan", "-refresh=false", "-replace=terraform_data.cluster_first_settings")
