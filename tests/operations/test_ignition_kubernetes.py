"""The life of one cluster with three etcd members, and one API server and then two.

The tests share it, and run in order.
"""

import json
import signal
from contextlib import ExitStack, suppress

import pytest

from constructs_lib.operations.drivers.ignition_kubernetes import s3_store
from constructs_lib.operations.errors import UnreachableError
from constructs_lib.operations.flatcar import etcd_report
from constructs_lib.operations.registrations import serving_addresses
from tests.operations.ignition_site import ADDRESSES, DISK, MEMBERS, Site
from tests.operations.staged import BUDGETS, PODS, READY
from tests.support.control_plane import etcdctl, service, wait_for_vote
from tests.support.kubernetes import Kubectl
from tests.support.operating import BUCKET, s3_bucket
from tests.support.processes import run, wait_until

pytestmark = pytest.mark.slow

SECRETS = "/api/v1/namespaces/default/secrets"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """At first its nodes report nothing, like those of the first release."""
    folder = tmp_path_factory.mktemp("ignition")
    with s3_bucket(folder) as bucket, Site(folder, bucket) as site:
        outputs = site.outputs
        for name in MEMBERS:
            site.boot(name, "etcd", outputs["etcd_ignition"][name])
        for name in MEMBERS:
            wait_for_vote(site.nodes[name])
        site.boot("control-1", "control_plane", outputs["control_plane_ignition"], reports=False)
        site.boot("gpu-1", "worker", outputs["worker_pool_ignition"]["gpu"], reports=False)
        yield site


def status_of(site):
    result = site.kubesynth("status", "a", "--format=json")
    (cluster,) = json.loads(result.out)["clusters"]
    assert cluster["error"] is None
    return result.status, {node["name"]: node for node in cluster["nodes"]}


def wait_for_members(site):
    def are_back():
        try:
            report = etcd_report.read_etcd_report(site.api)
        except UnreachableError:
            return False
        boots = {name: site.nodes[name].path("/boot_id").read_text().strip() for name in MEMBERS}
        members = report.members.items() if report else ()
        return {name: each.boot_id for name, each in members if each.is_healthy} == boots

    wait_until(are_back, "a report of the members' boots")


def snapshot_names(site):
    lines = site.kubesynth("backup", "a", "--list").out.splitlines()
    return [line.split()[0] for line in lines]


def test_kubeconfig(site, tmp_path):
    mine = tmp_path / "config"

    assert site.kubesynth("kubeconfig", "a", env={"KUBECONFIG": str(mine)}).status == 0

    assert mine.stat().st_mode & 0o777 == 0o600
    assert Kubectl(mine)("--context=a", "get", "--raw=/readyz").stdout == "ok"


def test_nodes_that_report_nothing_are_stale_and_no_guess_is_made(site):
    status, nodes = status_of(site)
    assert status == 0
    assert nodes.keys() == {*MEMBERS, "control-1", "gpu-1"}
    assert all("has not said" in node["stale"][0] for node in nodes.values())

    for arguments, refusal in [
        ((), "Roll the control plane first"),
        (("--node=gpu-1",), "kubesynth/pool=POOL` with one of: worker, worker-gpu"),
    ]:
        result = site.kubesynth("roll", "a", "--yes", *arguments)
        assert (result.status, result.made) == (1, [])
        assert refusal in result.err


def test_they_can_be_rolled_and_then_report(site):
    site.admin("label", "node", "gpu-1", "kubesynth/pool=worker-gpu")

    result = site.kubesynth("roll", "a", "--yes", "--pool=control-plane", "--pool=worker-gpu")

    assert result.status == 0, result.err
    assert "THE API WILL BE DOWN" in result.out
    assert [(each.name, each.role, each.stamp.split(".")[0]) for each in result.made] == [
        ("control-1", "control_plane", "control-plane"),
        ("gpu-1", "worker", "worker-gpu"),
    ]
    assert {(each.mode, each.path.exists()) for each in result.made} == {(0o600, False)}
    wait_for_members(site)
    status, nodes = status_of(site)
    assert status == 0
    assert [name for name, node in nodes.items() if node["stale"]] == []
    assert nodes["one"]["version"] == run("etcd", "--version").stdout.split()[2]
    assert nodes["one"]["certificate_days"] == {"etcd": 1094}
    assert nodes["control-1"]["certificate_days"] == {"kube-apiserver": 1094}


def test_a_second_api_server_counts_only_while_it_serves(site):
    def wait_until_serving(*names):
        wanted = {ADDRESSES[name] for name in names}
        wait_until(lambda: serving_addresses(site.api) == wanted, f"{names} to serve")

    site.boot("control-2", "control_plane", site.outputs["control_plane_ignition"])
    wait_until_serving("control-1", "control-2")
    site.stop("control-2")
    wait_until_serving("control-1")

    result = site.kubesynth("roll", "a", "--yes", "--node=control-1")

    assert (result.status, result.made) == (1, [])
    assert "control-1 has the only API server that is serving. Mend control-2" in result.err
    status, nodes = status_of(site)
    assert (status, nodes["control-2"]["trouble"]) == (1, "its API server is down")
    assert site.kubesynth("roll", "a", "--yes", "--node=control-2").status == 0


def test_a_blocking_budget_is_named(site):
    labels = {"app": "db"}
    site.api.create("/api/v1/namespaces/default/serviceaccounts", {"metadata": {"name": "default"}})
    pod = {"nodeName": "gpu-1", "containers": [{"name": "a", "image": "a"}]}
    site.api.create(PODS, {"metadata": {"name": "db", "labels": labels}, "spec": pod})
    site.api.patch(f"{PODS}/db/status", {"status": {"phase": "Running", "conditions": READY}})
    budget = {"minAvailable": 1, "selector": {"matchLabels": labels}}
    site.api.create(BUDGETS, {"metadata": {"name": "db-budget"}, "spec": budget})
    counts = {"observedGeneration": 1, "currentHealthy": 1, "desiredHealthy": 1}
    site.api.patch(f"{BUDGETS}/db-budget/status", {"status": counts})

    result = site.kubesynth("roll", "a", "--yes", "--node=gpu-1", "--drain-timeout=1")

    site.api.call("DELETE", f"{PODS}/db", query={"gracePeriodSeconds": "0"})
    assert (result.status, result.made) == (1, [])
    assert "default/db cannot be evicted. The disruption budget db-budget" in result.err


def test_a_node_that_never_returns_stops_the_roll_until_it_is_named_again(site):
    arguments = "roll", "a", "--yes", "--node=gpu-1"

    result = site.kubesynth(*arguments, "--timeout=5", boots=False)

    assert result.status == 1
    assert "Gave up waiting for gpu-1 after 5 s: no machine has taken its place" in result.err
    again = site.kubesynth(*arguments)
    assert (again.status, [each.name for each in again.made]) == (0, ["gpu-1"])


def test_status_says_who_still_serves_the_old_certificate(site):
    site.deploy(certificate_validity_days=2000, extra_files={"/etc/note": {"content": "a"}})

    result = site.kubesynth("status", "a")

    assert result.status == 0
    rows = {line.split()[0]: line for line in result.out.splitlines() if line.strip()}
    for name in (*MEMBERS, "control-1", "control-2"):
        assert "older certificates" in rows[name]
        assert "1094" in rows[name]
    assert "its config has changed" in rows["gpu-1"]
    assert "no snapshot found" in rows["a"]


def test_a_report_that_is_out_of_date_shows_no_member_as_healthy(site, monkeypatch):
    monkeypatch.setattr(etcd_report, "_TRUSTED_SECONDS", -3600)
    monkeypatch.setattr(etcd_report, "_NEXT_REPORT_SECONDS", 0)

    members = etcd_report.read_etcd_report(site.api).members

    assert [each.is_healthy for each in members.values()] == [False] * 3


def test_no_member_is_replaced_while_another_is_down(site):
    site.stop("three")

    result = site.kubesynth("roll", "a", "--yes", "--node=one")

    assert (result.status, result.made) == (1, [])
    assert "cannot spare one while three is down" in result.err
    status, nodes = status_of(site)
    assert (status, nodes["three"]["trouble"]) == (1, "its etcd member is down")


def test_a_roll_keeps_its_order_though_it_is_killed_after_each_step(site):
    steps = [f"{step} {name}" for step in ("asked for", "made") for name in ("one", "gpu-1")]
    steps += ["one is back", "Draining control-1", "made control-1", "Draining gpu-1"]
    made = []

    def kill_at(event):
        return event in steps and not steps.remove(event)

    while (result := site.kubesynth("roll", "a", "--yes", kill_at=kill_at)).status:
        assert result.status == -signal.SIGKILL, result.err
        assert "WILL BE DOWN" not in result.out
        made += result.made

    assert steps == []
    order = list(dict.fromkeys(each.name for each in made + result.made))
    assert order == ["three", "one", "two", "control-1", "control-2", "gpu-1"]
    status, nodes = status_of(site)
    assert status == 0
    assert [name for name, node in nodes.items() if node["stale"]] == []
    assert nodes["one"]["certificate_days"] == {"etcd": 1999}
    assert [
        node for node in site.admin.get("nodes")["items"] if "unschedulable" in node["spec"]
    ] == []


def test_snapshots_are_taken_on_request_and_when_due(site):
    member, last = site.nodes["one"], "/kubesynth/snapshots/last"
    site.api.create(SECRETS, {"metadata": {"name": "kept"}, "stringData": {"word": "before"}})
    with ExitStack() as running:
        for name in MEMBERS:
            running.enter_context(service(site.nodes[name], "snapshot-etcd"))

        result = site.kubesynth("backup", "a", "--timeout=90")
        assert result.status == 0, result.err
        wait_until(lambda: etcdctl(member, "get", last).stdout, "the schedule to start")
        assert snapshot_names(site) == [result.out.splitlines()[-1].split()[0]]

        etcdctl(member, "put", last, "1")
        wait_until(lambda: etcdctl(member, "get", last).stdout != f"{last}\n1\n", "a snapshot")

    assert len(snapshot_names(site)) == 2
    assert "newest snapshot 0 h old" in site.kubesynth("status").out


def test_a_long_list_of_snapshots_is_read_page_by_page(site, monkeypatch):
    store = s3_store.S3Store(site.outputs["etcd_ignition"]["one"])
    whole = list(store.objects())
    monkeypatch.setattr(s3_store, "_PAGE_SIZE", 2)

    assert len(whole) > 2
    assert list(store.objects()) == whole


def test_a_snapshot_that_is_damaged_or_of_another_key_touches_no_member(site):
    newest = snapshot_names(site)[-1]
    whole = site.bucket.client.get_object(Bucket=BUCKET, Key=f"a/b/{newest}")["Body"].read()
    key_id = newest.removesuffix(".db").split("-")[2]
    for name, content, refusal in [
        (f"etcd-20200101T000000Z-{key_id}.db", whole[:-512], "is damaged"),
        ("etcd-20200101T000000Z-00000000.db", whole, "another key"),
    ]:
        site.bucket.client.put_object(Bucket=BUCKET, Key=f"a/b/{name}", Body=content)

        result = site.kubesynth("restore", "a", name, "--yes")

        assert (result.status, result.made) == (1, [])
        assert refusal in result.err


def once_served(site, path):
    """The API server fills its caches again after etcd has gone back."""

    def answer():
        with suppress(UnreachableError):
            return site.api.get(path)

    return wait_until(answer, path)


def test_a_restore_brings_a_secret_back_after_the_data_is_lost(site):
    site.api.delete(f"{SECRETS}/kept")
    later = site.api.create(SECRETS, {"metadata": {"name": "later"}})
    site.lose_disk("one")
    site.lose_disk("two")

    result = site.kubesynth("restore", "a", "--yes")

    assert result.status == 0, result.err
    assert [each.name for each in result.made] == sorted(MEMBERS)
    listed = once_served(site, SECRETS)
    assert {each["metadata"]["name"]: each["data"] for each in listed["items"]} == {
        "kept": {"word": "YmVmb3Jl"}
    }
    assert int(listed["metadata"]["resourceVersion"]) > int(later["metadata"]["resourceVersion"])
    assert list(site.nodes["three"].path(DISK).glob("data/member.before-*/wal/*.wal"))
    wait_until(lambda: site.kubesynth("status", "a").status == 0, "a healthy status")
    _, nodes = status_of(site)
    assert [name for name, node in nodes.items() if node["stale"]] == []


def test_the_order_to_restore_is_not_obeyed_again(site):
    site.api.create(SECRETS, {"metadata": {"name": "after"}})
    for name in MEMBERS:
        site.stop(name)
    site.lose_disk("one")

    for name in "two", "three":
        site.boot(name, "etcd", site.nodes[name].config)
    wait_for_vote(site.nodes["two"])
    site.boot("one", "etcd", site.nodes["one"].config)

    wait_for_members(site)
    for name in MEMBERS:
        key = "/registry/secrets/default/after"
        assert key in etcdctl(site.nodes[name], "get", key, "--keys-only").stdout
