"""The nodes' scripts, run as they are in the user data, with servers on loopback."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import mkdtemp

import pytest

from tests.k3s_openstack.clusters import PUBLIC, SECRETS
from tests.k3s_openstack.fake_node import INSTALLER, FakeNode, running_k3s
from tests.k3s_openstack.mock_cloud import LOAD_BALANCER_IP, evaluate
from tests.support.charts import serve_folder
from tests.support.processes import free_port, run, wait_until
from tests.support.project import Project

pytestmark = pytest.mark.slow

ADDRESSES = ["127.0.0.11", "127.0.0.12", "127.0.0.13"]
POOLS = {"a": {"size": 1}, "b": {"size": 1, "ephemeral_data_volume": True}}
MANIFEST = "/var/lib/rancher/k3s/server/manifests/own.yaml"
FILES = {MANIFEST: {"content": "kind: Namespace\n", "mode": "0664"}}
TOMBSTONE = "/var/lib/rancher/k3s/server/db/etcd/tombstone"
CLUSTERS = {
    "three": {"cluster_servers": 3, "cluster_agent_node_pools": POOLS},
    "one": {"cluster_etcd_s3": {"bucket": "a"}, "extra_files": FILES},
    "stable": {"cluster_k3s_channel": "stable"},
    "balanced": {"k3s_master_load_balancer": True, "cluster_agent_node_pools": POOLS},
    "joining": {"cluster_init": False, "k3s_master_load_balancer": True},
    "restoring": {"cluster_servers": 3, "cluster_etcd_s3": {"bucket": "a"}},
}
STATE = "var/lib/rancher/k3s/server"
WAL = "etcd/member/wal/0.wal"
SNAPSHOT = "on-demand $(id) 'a'-1"
VARIABLES = {"restoring": SECRETS | {"TF_VAR_cluster_restore": f"r1 {SNAPSHOT}"}}


@pytest.fixture(scope="module")
def clusters(tmp_path_factory):
    folder = tmp_path_factory.mktemp("boot")
    (folder / "web").mkdir()
    (folder / "web/install").write_text(INSTALLER)
    # A project for each, as they have one cluster_name.
    projects = {name: Project(folder / name) for name in CLUSTERS}
    with serve_folder(folder / "web") as url:
        for name, values in CLUSTERS.items():
            values = PUBLIC | values | {"cluster_k3s_install_url": f"{url}/install"}
            projects[name].write(f"k3s_openstack/{name}.json", values).synth()
        yield {
            name: evaluate(project, name, network="127.0.0", **VARIABLES.get(name, SECRETS))
            for name, project in projects.items()
        }


@pytest.fixture
def api_port():
    return free_port()


@pytest.fixture
def node(clusters, tmp_path, api_port):
    replacements = {
        "api_port=6443": f"api_port={api_port}",
        "peer_port=2380": f"peer_port={free_port()}",
        f"https://{LOAD_BALANCER_IP}": f"https://{ADDRESSES[2]}:{api_port}",
    }
    return lambda name, of="three": FakeNode(
        Path(mkdtemp(dir=tmp_path)), clusters[of], name, replacements
    )


@pytest.fixture
def k3s_on(clusters, tmp_path, api_port):
    def start(address, of="three", release="v1.36.2+k3s1", data=None):
        return running_k3s(clusters[of], address, api_port, release, tmp_path, data=data)

    return start


@pytest.fixture
def a_server(k3s_on):
    with k3s_on(ADDRESSES[0]):
        yield


def entry(settings):
    return {name: settings[name] for name in settings.keys() & {"server", "cluster-init"}}


def assert_keeps_waiting(server):
    wait_until(lambda: server.calls().count("sleep") >= 3 or "k3s" in server.calls(), "retries")
    assert "k3s" not in server.calls()


def test_new_servers_form_one_cluster(node, k3s_on, api_port):
    first, *others = (node(f"server{number}") for number in (1, 2, 3))
    with ExitStack() as running:
        waiting = [running.enter_context(other.booting()) for other in others]
        first.boot()
        assert not any("k3s" in other.calls() for other in others)
        with k3s_on(ADDRESSES[0]):
            assert [process.wait(120) for process in waiting] == [0, 0]

    assert entry(first.started_with()) == {"cluster-init": True}
    assert entry(first.restarts_with()) == {"server": f"https://{ADDRESSES[1]}:{api_port}"}
    for other in others:
        assert entry(other.started_with()) == {"server": f"https://{ADDRESSES[0]}:{api_port}"}
    authorities = (first.root / "var/lib/rancher/k3s/server/tls").iterdir()
    assert {path.name: path.stat().st_mode & 0o777 for path in authorities} == dict.fromkeys(
        ["server-ca.crt", "server-ca.key", "client-ca.crt", "client-ca.key"], 0o600
    )


def test_a_first_server_without_its_disk_joins_the_others(node, k3s_on, api_port):
    first = node("server1")
    with k3s_on(ADDRESSES[2]):
        first.boot()

    assert entry(first.started_with()) == {"server": f"https://{ADDRESSES[2]}:{api_port}"}
    assert not (first.root / "var/lib/rancher/k3s/server/tls").exists()


def test_it_starts_no_cluster_while_another_server_is_silent(node):
    first, second = node("server1"), node("server2")
    with second.booting():
        assert_keeps_waiting(second)
        with first.booting():
            assert_keeps_waiting(first)


def test_it_does_not_join_a_stranger(node, k3s_on):
    first = node("server1")
    with k3s_on(ADDRESSES[1], of="one"), first.booting():
        assert_keeps_waiting(first)


@pytest.mark.parametrize(("cluster", "line"), [("three", "server"), ("one", "cluster-init")])
def test_a_server_with_its_disk_resumes_alone(node, cluster, line):
    first = node("server1", cluster)
    first.keep_disk()

    first.boot()

    assert entry(first.started_with()).keys() == {line}
    assert "mkfs.ext4" not in first.calls()
    assert not (first.root / "var/lib/rancher/k3s/server/tls").exists()


def test_an_only_server_starts_the_cluster(node):
    first = node("server1", "one")

    first.boot()

    assert entry(first.started_with()) == {"cluster-init": True}


def test_without_cluster_init_a_server_waits_for_the_load_balancer(node):
    first = node("server1", "joining")
    with first.booting():
        assert_keeps_waiting(first)

    assert "LOAD_BALANCER=https://" in (first.root / "etc/k3s-boot/pool.env").read_text()


@pytest.mark.parametrize("name", ["a_agent1", "b_agent1"])
def test_the_firewall_and_the_disk_come_before_k3s(node, a_server, name):
    agent = node(name)

    agent.boot()

    steps = [call for call in agent.calls() if call in ("iptables", "mkfs.ext4", "mount", "k3s")]
    assert steps == ["iptables", "iptables", "mkfs.ext4", "mount", "k3s"]
    assert "k3s agent\n" in (agent.root / "calls").read_text()
    assert (agent.root / "etc/rancher/k3s/config.yaml").stat().st_mode & 0o777 == 0o600
    assert (agent.root / "etc/rancher/node").resolve() == agent.root / "var/lib/rancher/node"

    (agent.root / "mounted").unlink()
    agent.boot()

    assert agent.calls().count("mkfs.ext4") == 1
    assert (agent.root / "etc/fstab").read_text().count(str(agent.disk)) == 1


@pytest.mark.parametrize("broken", ["wipefs", "mount", "iptables"])
def test_k3s_does_not_start_after_a_failed_step(node, broken):
    agent = node("a_agent1")
    agent.stand_in(broken, "exit 1")

    assert agent.boot(check=False).returncode != 0
    assert "k3s" not in agent.calls()
    assert ("mkfs.ext4" in agent.calls()) == (broken == "mount")


def test_another_disk_is_not_taken_for_a_missing_one(node):
    agent = node("a_agent1")
    agent.disk.rename(agent.disk.with_name("virtio-another-volume"))

    assert "Found no virtio data disk" in agent.boot(check=False).stderr
    assert not {"mkfs.ext4", "k3s"} & {*agent.calls()}


def test_without_iptables_nft_hides_the_metadata(node, a_server):
    agent = node("a_agent1")
    (agent.root / "bin/iptables").unlink()
    assert "needs iptables or nft" in agent.boot(check=False).stderr

    agent.stand_in("nft", 'cat >"$NODE/rules"')
    agent.boot()

    assert (agent.root / "rules").read_text().endswith("tcp dport 80 drop\n")


def test_an_agent_passes_over_a_balancer_that_the_certificates_lack(
    node, clusters, k3s_on, tmp_path, api_port
):
    cluster = clusters["balanced"]
    balancer = running_k3s(cluster, ADDRESSES[2], api_port, "", tmp_path, known_as=ADDRESSES[0])
    early, late = node("a_agent1", "balanced"), node("a_agent1", "balanced")
    with k3s_on(ADDRESSES[0], "balanced"):
        with balancer:
            early.boot()
        with k3s_on(ADDRESSES[2], "balanced"):
            late.boot()

    assert entry(early.started_with()) == {"server": f"https://{ADDRESSES[0]}:{api_port}"}
    assert entry(late.started_with()) == {"server": f"https://{ADDRESSES[2]}:{api_port}"}


@pytest.mark.parametrize(
    ("running", "installed"),
    [
        (["v1.36.10+k3s1", "v1.35.9+k3s2"], "v1.35.9+k3s2"),
        (["v1.36.10+k3s1", "v1.36.9+k3s1"], "v1.36.9+k3s1"),
        (["v1.37.1+k3s1", "v1.37.1+k3s1"], "v1.36"),
    ],
)
def test_an_agent_is_never_newer_than_a_server(node, k3s_on, running, installed):
    agent = node("a_agent1")
    with k3s_on(ADDRESSES[0], release=running[0]), k3s_on(ADDRESSES[2], release=running[1]):
        agent.boot()

    assert agent.release() == installed


def test_a_moving_channel_does_not_move_a_replaced_server(node):
    server = node("server1", "stable")
    server.boot()
    assert server.release() == "stable"

    server.boot()

    assert server.release() == "v1.35.1+k3s1"


def test_an_agent_that_lost_its_disk_has_the_same_password(node, a_server):
    first, successor, other, older = map(node, ["a_agent1", "a_agent1", "b_agent1", "a_agent1"])
    older.write("/var/lib/rancher/node/password", "made by k3s")

    def password(agent):
        agent.boot()
        return (agent.root / "etc/rancher/node/password").read_text()

    assert password(first) == password(successor) != password(other)
    assert password(older) == "made by k3s"


@pytest.mark.parametrize(
    ("name", "found", "is_formatted"),
    [("b_agent1", "vfat", True), ("b_agent1", "xfs", False), ("a_agent1", "vfat", False)],
)
def test_only_an_ephemeral_disk_loses_vfat(node, a_server, name, found, is_formatted):
    agent = node(name)
    agent.disk.write_text(found)

    agent.boot()

    assert ("mkfs.ext4" in agent.calls()) == is_formatted


def test_a_server_with_a_new_disk_prunes_no_earlier_snapshot(node):
    first, successor = node("server1", "one"), node("server1", "one")

    def prefix(server):
        server.boot()
        return server.started_with()["etcd-snapshot-name"]

    before = prefix(first)

    assert prefix(first) == before
    assert not before.startswith(prefix(successor))
    assert not before.startswith("etcd-snapshot")  # what servers without such a name prune


def test_a_file_for_the_data_disk_arrives_after_the_mount(node):
    server = node("server1", "one")
    manifest = server.root / MANIFEST.lstrip("/")
    assert not manifest.exists()

    server.boot()

    assert (manifest.read_text(), manifest.stat().st_mode & 0o777) == ("kind: Namespace\n", 0o664)


def test_a_removed_server_stays_out_until_it_reboots(node, a_server):
    server = node("server2")
    server.boot()
    was_ready = server.write("/run/k3s-was-ready", "")
    server.run("stay-removed.sh")

    server.write(TOMBSTONE, "")

    assert "Reboot it" in server.run("stay-removed.sh", check=False).stderr
    was_ready.unlink()
    server.run("stay-removed.sh")


def test_a_removed_founder_never_founds_again(node):
    server = node("server1", "one")
    server.boot()
    server.write(TOMBSTONE, "")
    assert "knows no other" in server.run("stay-removed.sh", check=False).stderr

    successor = node("server1", "one")
    successor.keep_disk()
    successor.write(TOMBSTONE, "")
    with successor.booting():
        assert_keeps_waiting(successor)


@pytest.mark.parametrize("was_removed", [True, False])
def test_a_server_that_was_removed_while_it_was_down_is_restarted_once(node, was_removed):
    server = node("server2")
    server.keep_disk()
    # k3s learns it from the others, leaves a tombstone, and then never becomes ready.
    removed = f"""touch "$NODE{TOMBSTONE}"
        until grep -q "systemctl kill" "$NODE/calls"; do sleep 1; done"""
    server.stand_in("starting", f"{removed if was_removed else ''}\nsleep 1; sleep 1")

    server.boot()

    calls = (server.root / "calls").read_text()
    assert calls.count("systemctl kill k3s.service") == was_removed


def test_a_restore_loads_one_server_and_the_others_join_only_that(node, k3s_on, api_port):
    first, second = node("server1", "restoring"), node("server2", "restoring")
    for server in first, second:
        server.keep_disk()
    with second.booting() as waiting:
        with k3s_on(ADDRESSES[2], "restoring"):  # from before, and not yet destroyed
            assert_keeps_waiting(second)
            first.boot()
        with k3s_on(ADDRESSES[0], "restoring", data=first.root / STATE):
            assert waiting.wait(120) == 0

    assert (first.root / STATE / "db" / WAL).read_text() == f"{SNAPSHOT}\n"
    assert "systemctl enable --now k3s.service" in (first.root / "calls").read_text()
    assert entry(first.restarts_with()).keys() == {"server"}
    assert entry(second.started_with()) == {"server": f"https://{ADDRESSES[0]}:{api_port}"}
    assert not (second.root / STATE / "db" / WAL).exists()
    for server in first, second:
        assert (server.root / STATE / "db-before-r1" / WAL).read_text() == "data"


def test_a_restore_outlasts_a_failure_and_is_never_repeated(node):
    first = node("server1", "restoring")
    first.keep_disk()
    outage = first.write("/bucket-is-down", "")
    assert first.boot(check=False).returncode != 0
    assert "enable" not in (first.root / "calls").read_text()

    outage.unlink()
    first.boot()
    since = first.write(f"{STATE}/db/{WAL}", "written since")
    first.boot()

    assert since.read_text() == "written since"
    assert (first.root / STATE / "db-before-r1" / WAL).read_text() == "data"


def test_a_restored_first_server_that_loses_its_disk_joins_the_others(node, k3s_on, tmp_path):
    (tmp_path / "static").mkdir()
    (tmp_path / "static/restored-r1").touch()
    first = node("server1", "restoring")
    with k3s_on(ADDRESSES[1], "restoring"):
        first.boot()

    assert entry(first.started_with()).keys() == {"server"}
    assert "--cluster-reset" not in (first.root / "calls").read_text()


@pytest.mark.parametrize(("days_left", "restarts"), [(59, True), (61, False)])
def test_k3s_restarts_before_its_certificates_end(node, days_left, restarts):
    agent = node("a_agent1")
    certificate = agent.write("/var/lib/rancher/k3s/agent/client-kubelet.crt", "")
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=node"
    key = certificate.with_suffix(".key")
    run("openssl", *request.split(), "-days", str(days_left), "-out", certificate, "-keyout", key)

    agent.run("renew.sh")

    calls = (agent.root / "calls").read_text()
    assert calls == ("systemctl try-restart k3s-agent.service\n" if restarts else "")
