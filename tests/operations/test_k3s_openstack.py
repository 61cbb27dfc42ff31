"""The k3s driver, with a real API server, the real provider's plans, etcd's snapshots and moto."""

import hashlib
import io
import json
import zipfile
from contextlib import ExitStack
from dataclasses import replace

import boto3
import pytest
from moto.server import ThreadedMotoServer

from constructs_lib.operations.backup import restore
from constructs_lib.operations.errors import OperationError
from constructs_lib.operations.registrations import NODES
from constructs_lib.operations.roll import Roll
from constructs_lib.operations.survey import take_survey
from tests.k3s_openstack.clusters import PUBLIC, SECRETS
from tests.k3s_openstack.deployed import Deployed, lookups
from tests.operations.staged import READY
from tests.operations.staged_k3s import INSTANCE, StagedK3s
from tests.support.kubernetes import etcd
from tests.support.plans import losses
from tests.support.processes import free_port, run, serving
from tests.support.project import Project

pytestmark = pytest.mark.slow

TAINT = {"key": "node-role.kubernetes.io/control-plane", "value": "true", "effect": "NoSchedule"}
VOLUME = "openstack_blockstorage_volume_v3.cluster_"
THREE = {"cluster_servers": 3, "cluster_agent_node_pools": {"a": {"size": 1}}}


@pytest.fixture(scope="module")
def s3():
    server = ThreadedMotoServer("127.0.0.1", port := free_port(), verbose=False)
    server.start()
    client = boto3.client("s3", region_name="us-east-1", endpoint_url=f"http://127.0.0.1:{port}")
    client.create_bucket(Bucket="k3s-snapshots")
    yield client
    server.stop()


@pytest.fixture(scope="module")
def staged_with(cluster, s3, tmp_path_factory):
    """Gives a function that deploys each cluster once, and puts it back as it was deployed."""
    host = s3.meta.endpoint_url.removeprefix("http://")
    shared = PUBLIC | {
        "cluster_server_taint": True,
        "cluster_etcd_s3": {"bucket": "k3s-snapshots", "endpoint": host},
        "cluster_k3s_server_args": ["--etcd-s3-insecure"],
    }
    made = {}
    with lookups() as cloud, pytest.MonkeyPatch.context() as patch, ExitStack() as running:
        for name, value in (cloud | {"TF_CLI_ARGS_plan": "-refresh=false"}).items():
            patch.setenv(name, value)

        def staged(values):
            if str(values) not in made:
                folder = tmp_path_factory.mktemp("k3s")
                stack = Deployed(Project(folder / "project"), shared | values, cloud).settle()
                made[str(values)] = StagedK3s(stack, cluster, folder)
                running.enter_context(serving(made[str(values)].web))
            made[str(values)].reset()
            return made[str(values)]

        yield staged


@pytest.fixture
def three(staged_with):
    return staged_with(THREE)


@pytest.fixture
def one(staged_with):
    return staged_with({})


def roll(staged, agrees=True, **options):
    """Gives the steps that were shown."""
    shown = []
    Roll(staged.driver(), lambda _: None, **options).run(lambda s: shown.extend(s) or agrees)
    return shown


def stale(staged):
    return {each.name: each.stale for each in take_survey(staged.driver()).machines if each.stale}


def with_cloud_controller(staged):
    staged.has_cloud_controller = True
    staged.api.delete(NODES)
    for key in staged.keys:
        staged.boot(key)


def snapshot_of(password, folder):
    """A real one, with the key under which k3s stores what that token encrypts."""
    folder.mkdir()
    key = f"/bootstrap/{hashlib.sha256(password.encode()).hexdigest()[:12]}"
    with etcd(folder) as url:
        run("etcdctl", f"--endpoints={url}", "put", key, "keys")
        run("etcdctl", f"--endpoints={url}", "snapshot", "save", folder / "a.db")
    return (folder / "a.db").read_bytes()


def store(s3, name, content):
    s3.put_object(Bucket="k3s-snapshots", Key=f"demo/{name}", Body=content)


def test_a_new_cluster_is_healthy_and_current(three):
    survey = take_survey(three.driver())

    assert [(each.name, each.stale, survey.trouble(each)) for each in survey.machines] == [
        (f"demo-{name}", [], None) for name in ("server1", "server2", "server3", "a-agent1")
    ]
    drop_in = three.stack.applied.files("a_agent1")[
        "/etc/systemd/system/k3s-agent.service.d/prerequisites.conf"
    ]
    assert "\nEnvironmentFile=/etc/k3s-boot/booted-with.env\n" in drop_in["content"]


def test_each_edit_is_named_on_the_nodes_that_lack_it(three):
    pool = {"k3s_args": ["--debug"], "flavor_name": "large", "image_id": "image-2"}
    edits = {
        "cluster_agent_node_pools": {"a": pool | {"image_scsi_bus": True, "boot_volume_size": 9}},
        "extra_files": {"/etc/a": {"content": "a", "roles": ["control_plane"]}},
        "cluster_key_pair": "ops",
    }
    try:
        planned = three.stack.edit(**edits).plan()["output_changes"]["node_settings"]["after"]
    finally:
        three.stack.edit()
    three.set_output("node_settings", planned)

    found = stale(three)

    assert found["demo-server2"] == [
        "its key pair is none, not ops",
        "its extra files, registry mirrors or the login's authority have changed",
    ]
    assert found["demo-a-agent1"] == [
        "its image is image-by-name, not image-2",
        "its flavor is m1.medium, not large",
        "its boot volume's size is none, not 9",
        "its key pair is none, not ops",
        "its installer, disk bus or other boot options have changed",
        "k3s's settings have changed",
    ]


def test_a_node_is_judged_by_what_it_reports(three):
    with_cloud_controller(three)
    three.boot("server1", **{"node-external-ip": "198.18.0.99"})
    three.boot("server2", release="v1.35.9+k3s1")
    three.set_resource(f"{INSTANCE}server3", {"id": "another"})
    three.api.delete(f"{NODES}/demo-a-agent1")

    assert stale(three) == {
        "demo-server1": ["its floating IP has changed"],
        "demo-server2": ["it runs v1.35.9+k3s1, not v1.36"],
        "demo-server3": ["its Node has the ID of an earlier instance"],
        "demo-a-agent1": ["it has not reported what it booted with"],
    }


def test_a_server_keeps_its_member_and_node_while_an_agent_registers_again(three):
    old_flags = {"node-label": ["old=a"], "node-taint": ["old:NoExecute"]}
    three.boot("server2", has_record=False, **old_flags)
    three.boot("a_agent1", has_record=False, **old_flags)
    foreign = {"key": "foreign", "effect": "NoSchedule"}
    taints = [{"key": "old", "effect": "NoExecute"}, foreign]
    marks = {"metadata": {"labels": {"foreign": "a"}}, "spec": {"taints": taints}}
    three.api.patch(f"{NODES}/demo-server2", marks)

    shown = roll(three)

    assert shown[0].endswith("it was made before nodes recorded what they boot with")
    assert three.log == ["replace server2", "replace a_agent1"]
    assert [losses(plan) for plan in three.plans] == [
        {f"{INSTANCE}{key}": "replace"} for key in ("server2", "a_agent1")
    ]
    server, agent = three.node("demo-server2"), three.node("demo-a-agent1")
    assert server["spec"]["taints"] == [foreign, TAINT]
    assert server["metadata"]["labels"].keys() & {"old", "foreign"} == {"foreign"}
    assert "old" not in agent["metadata"]["labels"]
    assert roll(three) == []


def test_with_the_cloud_controller_a_server_leaves_and_gets_a_new_node(three):
    with_cloud_controller(three)

    roll(three, nodes=["demo-server3"])

    assert three.log == ["remove demo-server3", "replace server3"]
    assert (stale(three), len(three.members)) == ({}, 3)


def test_an_old_founder_never_leaves_as_it_would_start_another_cluster(three):
    with_cloud_controller(three)
    three.boot("server1", has_record=False, **{"cluster-init": True})
    three.boot("server2", has_record=False)

    first, second, *_ = take_survey(three.driver()).machines

    assert (first.keeps_data, second.keeps_data) == (True, False)


def test_a_member_that_is_down_holds_the_others_back_and_joins_afresh(three):
    three.report("demo-server3", conditions=[*READY, {"type": "EtcdIsVoter", "status": "False"}])
    with pytest.raises(OperationError, match="cannot spare demo-server2 while demo-server3-"):
        roll(three, nodes=["demo-server2"])
    three.report("demo-server3", conditions=[{"type": "Ready", "status": "Unknown"}])

    roll(three, nodes=["demo-server3"])

    assert three.log == ["remove demo-server3", "replace server3"]


def test_a_member_with_neither_machine_nor_node_is_removed(three):
    three.members["10.0.0.99"] = "demo-server4-0a1b2c3d"

    roll(three)

    assert three.log == ["remove demo-server4"]
    assert len(three.api.items(NODES)) == len(three.keys)


def test_the_server_with_the_apis_address_says_so_and_can_still_leave(three):
    three.set_resource(
        "openstack_networking_floatingip_v2.cluster_server1", {"address": "127.0.0.1"}
    )
    assert "THE API WILL BE DOWN" in roll(three, agrees=False, nodes=["demo-server1"])[0]
    assert "THE API" not in roll(three, agrees=False, nodes=["demo-server2"])[0]
    three.answering_on = "10.0.0.11"
    driver = three.driver()

    driver.remove_member(take_survey(driver).members[0])

    assert (three.log, three.node("demo-server1")) == (["remove demo-server1"], None)


def test_an_only_server_is_replaced_but_its_node_is_never_deleted(one):
    before = one.node("demo-server1")["metadata"]["uid"]

    roll(one, nodes=["demo-server1"])

    assert (one.log, one.node("demo-server1")["metadata"]["uid"]) == (["replace server1"], before)
    with_cloud_controller(one)
    with pytest.raises(OperationError, match=r"only server.*Raise cluster_servers"):
        roll(one, nodes=["demo-server1"])
    assert not one.node("demo-server1")["spec"].get("unschedulable")


def test_a_backup_counts_only_once_it_is_in_the_bucket(three, s3):
    requests = []
    three.save = lambda request: requests.append(request) or {"created": ["on-demand-1"]}
    with pytest.raises(OperationError, match="did not reach s3://k3s-snapshots/demo/"):
        three.driver().take_snapshot()
    store(s3, "on-demand-1", b"abc")
    store(s3, ".metadata/on-demand-1", b"{}")

    taken = three.driver().take_snapshot()

    assert (taken.location, taken.size) == ("s3://k3s-snapshots/demo/on-demand-1", 3)
    assert not [each for each in three.driver().snapshots() if "metadata" in each.name]
    assert (requests[0]["operation"], requests[0]["retention"]) == ("save", 0)
    assert requests[0]["s3"] == {
        "accessKey": SECRETS["TF_VAR_etcd_s3_access_key"],
        "secretKey": SECRETS["TF_VAR_etcd_s3_secret_key"],
        "bucket": "k3s-snapshots",
        "folder": "demo",
        "endpoint": s3.meta.endpoint_url.removeprefix("http://"),
        "insecure": True,
        "region": "us-east-1",
        "timeout": "5m",
    }


def test_without_a_bucket_there_is_no_backup(three):
    settings = json.loads(three.stack.applied.outputs["node_settings"])
    del settings["s3"]
    three.set_output("node_settings", json.dumps(settings))

    with pytest.raises(OperationError, match="Set cluster_etcd_s3"):
        three.driver().take_snapshot()


def test_a_restore_checks_the_snapshot_and_then_replaces_only_the_servers(three, s3, tmp_path):
    whole, packed = snapshot_of(three.password, tmp_path / "own"), io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("whole", whole)
    store(s3, "whole.zip", packed.getvalue())
    store(s3, "cut.zip", packed.getvalue()[:-50])
    store(s3, "cut", whole[:-512])
    store(s3, "foreign", snapshot_of("another", tmp_path / "foreign"))
    three.answering_on, three.members = "10.0.0.11", {}
    for name, why in {
        "cut": "damaged",
        "cut.zip": "damaged",
        "foreign": "another server token",
        "whole.zap": "no snapshot called.*whole.zip",
    }.items():
        with pytest.raises(OperationError, match=why):
            restore(three.driver(), name, lambda _: True, print)
    assert three.plans == []

    restore(three.driver(), "whole.zip", lambda _: True, print)

    (plan,) = three.plans
    assert losses(plan) == {f"{INSTANCE}server{number}": "replace" for number in (1, 2, 3)}
    assert plan["variables"]["cluster_restore"]["value"].endswith("Z whole.zip")
    assert (len(three.members), stale(three)) == (3, {})
    # So the restore in their user data does not make them stale.
    settings = plan["output_changes"]["node_settings"]["after"]
    assert settings == three.stack.applied.outputs["node_settings"]


def test_an_only_server_is_restored_onto_a_new_volume(one, s3, tmp_path):
    store(s3, "only", snapshot_of(one.password, tmp_path / "own"))
    one.set_resource(f"{VOLUME}server1", None)

    restore(one.driver(), "only", lambda _: True, print)

    assert one.log == ["replace server1"]

    driver = one.driver()
    (pool,) = driver.deployed.facts.pools
    driver.deployed.facts = replace(driver.deployed.facts, pools=[replace(pool, disk=None)])
    with pytest.raises(OperationError, match="the old data would be lost"):
        driver.prepare_restore("only")
