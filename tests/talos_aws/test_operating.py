"""Rolls, backs up and restores a cluster of the first release. The tests build on each other."""

import pytest

from constructs_lib.operations.backup import restore
from constructs_lib.operations.drivers.talos_aws import talosctl
from constructs_lib.operations.errors import OperationError
from constructs_lib.operations.registrations import NODES
from constructs_lib.operations.roll import Roll
from constructs_lib.operations.survey import take_survey
from tests.support.kubernetes import etcd
from tests.support.processes import run
from tests.talos_aws.deployment import applied
from tests.talos_aws.played import Played

pytestmark = pytest.mark.slow

CONTROL_PLANE = [f"control_plane_{number}" for number in range(3)]
WORKERS = ["worker_default_0", "worker_default_1"]


@pytest.fixture(scope="module")
def running(upgraded, cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("snapshot")
    with etcd(folder) as url:
        run("etcdctl", f"--endpoints={url}", "snapshot", "save", folder / "a.db")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in upgraded.aws.env.items():
            patch.setenv(name, value)
        played = Played(upgraded, "talos", cluster, (folder / "a.db").read_bytes())
        patch.setattr(talosctl, "run_program", played.talosctl)
        yield played


@pytest.fixture
def played(running):
    running.log.clear()
    return running


def roll(played, **options):
    Roll(played.driver(), print, **options).run(lambda _: True)


def stale(played):
    machines = take_survey(played.driver()).machines
    return {machine.key: "; ".join(machine.stale) for machine in machines if machine.stale}


def is_healthy(played):
    survey = take_survey(played.driver())
    return len(survey.members) == 3 and not any(map(survey.trouble, survey.machines))


def test_the_first_releases_control_plane_is_stale(played):
    assert stale(played) == dict.fromkeys(CONTROL_PLANE, "its user data holds the cluster's keys")
    assert is_healthy(played)


def test_a_dead_member_goes_first_and_each_leaves_before_its_successor_comes(played):
    before = played.instances()
    played.lose("control_plane_2")

    roll(played)

    assert played.log == [
        *("etcd remove-member", "apply control_plane_2"),
        *("etcd leave", "apply control_plane_0"),
        *("etcd leave", "apply control_plane_1"),
    ]
    after = played.instances()
    assert {k for k in after if after[k]["InstanceId"] == before[k]["InstanceId"]} == {*WORKERS}
    assert len(played.api.items(NODES)) == 5
    assert (stale(played), is_healthy(played)) == ({}, True)


def test_workers_that_never_came_up_are_shown_and_replaced_together(played, upgraded):
    run("terraform", "state", "rm", *map(applied, WORKERS), cwd=upgraded.terraform.folder)
    for key in WORKERS:
        played.api.delete(f"{NODES}/{played.name_of(key)}")
    assert ["never came up" in stale(played)[key] for key in WORKERS] == [True, True]

    roll(played)

    assert played.log == ["apply worker_default_0"]
    assert (stale(played), is_healthy(played)) == ({}, True)


def test_talos_is_upgraded_in_place_and_never_past_a_minor(played):
    before = played.instances()
    played.boot(before["control_plane_1"]["PrivateIpAddress"], "v1.13.9")
    played.boot(before["worker_default_0"]["PrivateIpAddress"], "v1.12.6")
    assert stale(played)["control_plane_1"] == "it runs Talos v1.13.9, not v1.14.4"

    with pytest.raises(OperationError, match="one minor at a time"):
        roll(played)

    assert played.log == ["upgrade"]
    assert stale(played).keys() == {"worker_default_0"}
    played.boot(before["worker_default_0"]["PrivateIpAddress"])


def test_a_restore_checks_first_keeps_the_old_data_and_replaces_a_lost_node(played, upgraded):
    s3, bucket = upgraded.aws.client("s3"), upgraded.terraform.outputs()["snapshot_bucket"]
    taken = played.driver().take_snapshot()
    s3.put_object(Bucket=bucket, Key="scheduled/broken.snap", Body=b"<html>")
    played.lose("control_plane_0")
    played.log.clear()

    with pytest.raises(OperationError, match="not a snapshot"):
        restore(played.driver(), "scheduled/broken.snap", lambda _: True, print)
    assert played.log == []
    restore(played.driver(), taken.name, lambda _: True, print)

    assert played.log == [
        *("etcd snapshot", "copy", "copy", "apply control_plane_0"),
        *("reset", "reset", "reset", "bootstrap"),
    ]
    assert s3.list_objects_v2(Bucket=bucket, Prefix="before-restore/")["KeyCount"] == 3
    listed = {each.name for each in played.driver().snapshots()}
    assert listed == {taken.name, "scheduled/broken.snap"}
    assert is_healthy(played)


def test_an_edit_to_the_api_servers_and_a_new_kubernetes_need_no_reboot(played, upgraded):
    edit = 'admission_plugins = "AlwaysPullImages"'
    upgraded.deploy(edit)
    upgraded.deploy(edit, 'kubernetes_version = "1.37.1"')
    assert played.driver().waiting_edits() == ["Kubernetes 1.37.1", "an edit to the control plane"]

    roll(played)

    restarts = [f"apply {key}_components" for key in CONTROL_PLANE]
    assert played.log == [*restarts, "upgrade-k8s", "apply running_kubernetes"]
    assert played.driver().waiting_edits() == []


def test_what_makes_a_worker_stale_and_that_an_undeployed_edit_stops_the_roll(played, upgraded):
    kept = 'admission_plugins = "AlwaysPullImages"', 'kubernetes_version = "1.37.1"'
    group = '{ name = "default", instance_type = "m7i.large", taints = ["a:NoSchedule"] }'
    edits = *kept, f"worker_groups = [{group}]", 'apply_mode = "staged"'
    upgraded.deploy(*edits)

    found = stale(played)

    assert found["control_plane_0"] == "a staged config waits for its reboot"
    assert found["worker_default_0"].startswith(
        "its type is m5.large, not m7i.large; it joined with other taints"
    )
    upgraded.synth(*edits, "etcd_snapshot_retention_days = 3")
    driver = played.driver()
    with pytest.raises(OperationError, match="Deploy the stack first"):
        driver.prepare_replacement(take_survey(driver).machines[-1:])
