"""What the real OpenStack provider plans for an edit or for drift, after a mocked apply."""

import re

import pytest

from constructs_lib.k3s_openstack import releases
from tests.k3s_openstack.clusters import PUBLIC
from tests.k3s_openstack.mock_cloud import evaluate
from tests.support.plans import losses, plan_errors, refused_settings
from tests.support.released import as_released, assert_nothing_is_lost
from tests.support.terraform import wait_for_the_next_second

pytestmark = pytest.mark.slow

POOLS = "cluster_agent_node_pools"
SERVER_ARGS = "cluster_k3s_server_args"
SERVER1 = "openstack_compute_instance_v2.cluster_server1"
VOLUME1 = "openstack_blockstorage_volume_v3.cluster_server1"
EMPTY_ON_PURPOSE = "-replace=terraform_data.cluster_guard_data"


@pytest.fixture(scope="module")
def three(deploy):
    pools = {"a": {"size": 2}, "b": {"size": 1}, "c": {"size": 2, "ephemeral_data_volume": True}}
    return deploy(PUBLIC | {"cluster_servers": 3, "kubernetes_version": "1.35", POOLS: pools})


@pytest.fixture(scope="module")
def one(deploy):
    return deploy(PUBLIC)


def change_of(plan, address):
    (change,) = (each["change"] for each in plan["resource_changes"] if each["address"] == address)
    return change


def test_new_images_flavors_and_arguments_touch_no_running_node(three):
    three.edit(
        cluster_image_id="image-2",
        kubernetes_version="1.36",
        cluster_k3s_args=["--debug"],
        cluster_flavor_name="m1.large",
        cluster_boot_volume_size=20,
        cluster_data_volume_size=20,
        k3s_master_load_balancer=True,
        cluster_servers=4,
    )

    assert losses(three.plan()) == {}


def test_replacing_a_server_keeps_its_disk_and_address_and_takes_the_edits(three):
    three.edit(cluster_image_id="image-2", cluster_flavor_name="large", cluster_boot_volume_size=20)

    plan = three.plan(f"-replace={SERVER1}")

    assert losses(plan) == {SERVER1: "replace"}
    server = change_of(plan, SERVER1)["after"]
    root = server["block_device"][0]
    assert (server["flavor_name"], root["uuid"], root["volume_size"]) == ("large", "image-2", 20)


def test_a_new_volume_brings_a_new_instance(three):
    assert losses(three.edit().plan(f"-replace={VOLUME1}")).keys() == {VOLUME1, SERVER1}


def test_removing_a_pool_destroys_only_that_pool(three):
    pools = {name: three.values[POOLS][name] for name in "ac"}
    three.project.write("k3s_openstack/a.json", three.values | {POOLS: pools}).synth()

    assert {address.partition(".")[2] for address in losses(three.plan())} == {"cluster_b_agent1"}


@pytest.mark.parametrize(
    ("edit", "setting"),
    [
        ({"cluster_servers": 1}, "cluster_servers"),
        ({"cluster_servers": 5}, "cluster_servers"),
        ({"kubernetes_version": "1.34"}, "kubernetes_version"),
        ({"kubernetes_version": None, "cluster_k3s_version": "v1.37.2+k3s1"}, "kubernetes_version"),
        ({SERVER_ARGS: ["--flannel-backend=wireguard-native"]}, "k3s.flannel-backend"),
        ({SERVER_ARGS: ["--secrets-encryption=false"]}, "k3s.secrets-encryption"),
        ({SERVER_ARGS: ["--disable=metrics-server,servicelb"]}, "k3s.disable-servicelb"),
        ({SERVER_ARGS: ["--cluster-cidr=10.8.0.0/16"]}, "pod_range"),
        ({POOLS: {"a": {"data_volume_size": 0}}}, f"{POOLS}.a.ephemeral_data_volume"),
        ({"cluster_data_volume_size": 0}, "server_data_disk"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refused_edit_goes_ahead_only_on_purpose(three, edit, setting):
    refused = three.edit(**edit).refusals()

    assert setting in refused
    assert not three.refusals(*(f'-replace=terraform_data.cluster_guard["{n}"]' for n in refused))


def test_spelling_out_a_default_is_no_edit(three):
    flags = "--secrets-encryption --flannel-backend=vxlan --cluster-dns=10.43.0.10"

    assert losses(three.edit(**{SERVER_ARGS: [flags]}).plan()) == {}


def test_steps_pass_in_turn_and_a_revert_is_told_what_to_do(deploy):
    cluster = deploy(PUBLIC | {"kubernetes_version": "1.33"})

    for minor, servers in ((34, 2), (35, 3), (36, 2)):
        cluster.edit(kubernetes_version=f"1.{minor}", cluster_servers=servers)
        assert losses(cluster.plan()) == {}
        # Of a deploy, the guards remember only these.
        cluster.terraform.apply("-refresh=false", "-target=terraform_data.cluster_guard_mark")
        wait_for_the_next_second()

    refused = cluster.edit(kubernetes_version="1.35", cluster_servers=3).refusals()
    assert refused.keys() == {"kubernetes_version"}
    assert "put the newer version back" in refused["kubernetes_version"]


def test_a_new_default_does_not_move_a_running_cluster(one, monkeypatch):
    monkeypatch.setattr(releases, "DEFAULT_KUBERNETES", "1.37")

    assert "is unset" in one.edit().refusals()["kubernetes_version"]
    assert not one.edit(kubernetes_version="1.36").refusals()


@pytest.mark.parametrize(
    ("kind", "attributes"),
    [
        ("blockstorage_volume_v3", {"availability_zone": "fallback", "volume_type": "ceph"}),
        ("compute_instance_v2", {"flavor_name": "", "flavor_id": ""}),
        ("compute_instance_v2", {"availability_zone": "renamed"}),
    ],
    ids=["volume in another zone", "retired flavor", "renamed zone"],
)
def test_drift_replaces_nothing(three, kind, attributes):
    with three.drifted(kind, attributes):
        assert losses(three.plan()) == {}


def assert_keeps_its_data(result):
    (error,) = plan_errors(result)
    assert "would start with an empty disk" in error["detail"]
    assert EMPTY_ON_PURPOSE in error["detail"]


def test_an_only_server_is_replaced_but_its_volume_is_not(one):
    assert losses(one.edit().plan(f"-replace={SERVER1}")) == {SERVER1: "replace"}
    assert_keeps_its_data(one.try_plan(f"-replace={VOLUME1}"))
    with one.drifted("blockstorage_volume_v3", None):
        assert_keeps_its_data(one.try_plan())
        assert losses(one.plan(EMPTY_ON_PURPOSE)) == {SERVER1: "replace"}


def test_an_only_server_without_a_volume_is_not_replaced(deploy):
    cluster = deploy(PUBLIC | {"cluster_ephemeral_data_volume": True})

    assert_keeps_its_data(cluster.try_plan(f"-replace={SERVER1}"))


def test_the_first_state_format_opens_whole_and_is_guarded_at_once(project, cloud):
    as_released(project, "k3s_openstack", "k3s")
    evaluate(project, "k3s").save_as_state(project.folder / "tfstate/k3s.tfstate")
    terraform = project.synth().terraform("k3s", **cloud)

    plan = terraform.plan("-refresh=false")

    assert_nothing_is_lost(plan)
    # Its servers were made without, and a new one could not join them with it.
    guard = change_of(plan, 'terraform_data.cluster_guard["k3s.secrets-encryption"]')
    assert guard["after"]["input"]["value"] == "false"

    example = project.folder / "clusters/k3s_openstack/k3s.tfvars"
    released = example.read_text()
    example.write_text(released + "cluster_ephemeral_data_volume = true\n")
    project.synth()
    result = terraform("plan", "-json", "-refresh=false", check=False)
    assert "server_data_disk" in refused_settings(result)

    example.write_text(re.sub(r"cluster_\w+_id .*", "", released) + "create_network = true\n")
    project.synth()
    result = terraform("plan", "-json", "-refresh=false", check=False)
    assert "cluster_network_id" in refused_settings(result)
