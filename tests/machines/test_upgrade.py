"""An upgrade and a restore of one Ignition cluster, with the commands that a user would type.

The tests share the cluster, and run in order. The Service's pods may run on the control-plane node,
so one worker is enough.
"""

import base64
import itertools
import json
import socket
import threading
from contextlib import contextmanager, suppress

import pytest

from tests.machines.cluster import (
    CONTROL_PLANE,
    ETCD,
    PORT,
    Cluster,
    eventually,
    failed_units,
    machine_inputs,
    wait_for_etcd,
)
from tests.machines.machine import DEADLINE
from tests.machines.network import GATEWAY
from tests.machines.site import running_site
from tests.support.operating import BUCKET, run_kubesynth, s3_bucket
from tests.support.project import Project
from tools.machines.layout import BUSYBOX_IMAGE, KUBERNETES_VERSIONS

OLD, NEW = KUBERNETES_VERSIONS
ADDRESSES = {"etcd": "10.0.0.11", "control": "10.0.0.21", "worker": "10.0.0.31"}
NODES = ("control", "worker")
NODE_PORT = 30080
WEB = {"app": "web"}
INPUTS = {
    "internal_endpoint": f"https://{ADDRESSES['control']}:6443",
    "etcd_endpoints": [f"https://{ADDRESSES['etcd']}:2379"],
    "etcd": {"member_names": ["etcd"], "data_device": "/dev/disk/by-id/virtio-etcd"},
    "network_plugin": "flannel",
}
# It answers with its name. When asked to stop, it goes on until each node has had time to notice.
SERVE = f"trap 'sleep 25; exit' TERM; nc -ll -p {PORT} -e /bin/hostname & wait"


class Operator:
    """A user with a project, and with a way to make machines."""

    def __init__(self, site, bucket):
        self.site, self.bucket = site, bucket
        self.project = Project(site.folder / "project")
        self.machines, self.made = {}, []
        self._commands = itertools.count(1)

    def deploy(self, version):
        snapshots = {"etcd_snapshots": {"endpoint": self.bucket.url, "bucket": BUCKET}}
        values = INPUTS | snapshots | machine_inputs(self.site, version)
        self.project.write("ignition_kubernetes/a.json", values)
        self.project.run("cdktf", "deploy", "--auto-approve", "a", env=self.bucket.env)
        return self.project.terraform("a").outputs()

    def boot(self, name, config, **hardware):
        self.machines[name] = self.site.boot(name, ADDRESSES[name], config, **hardware)

    def kubesynth(self, command, *options, check=True):
        logs = self.site.logs / "commands" / f"{next(self._commands)}-{command}"
        arguments = command, "a", *options
        result = run_kubesynth(self.project, logs, arguments, self._replace, seconds=3 * DEADLINE)
        assert not (check and result.status), result.out + result.err
        return result

    def nodes_once_healthy(self):
        def asked():
            result = self.kubesynth("status", "--format=json", check=False)
            (cluster,) = json.loads(result.out)["clusters"]
            return not result.status and cluster["members"] and cluster["nodes"]

        return {node["name"]: node for node in eventually(asked, "a healthy status")}

    def _replace(self, name, role, config):
        self.made.append((name, role))
        self.machines[name] = self.site.replace(self.machines[name], config.read_text())


@pytest.fixture(scope="module")
def operator(tmp_path_factory):
    folder = tmp_path_factory.mktemp("upgrade")
    with running_site("upgrade", folder) as site, s3_bucket(folder, GATEWAY) as bucket:
        yield Operator(site, bucket)


@pytest.fixture(scope="module")
def cluster(operator):
    outputs = operator.deploy(OLD)
    disk = operator.site.blank_disk("etcd")
    operator.boot("etcd", outputs["etcd_ignition"]["etcd"], data_disk=disk, **ETCD)
    wait_for_etcd(operator.machines["etcd"])
    operator.boot("control", outputs["control_plane_ignition"], **CONTROL_PLANE)
    operator.boot("worker", outputs["worker_ignition"])
    api = {ADDRESSES["control"]: ADDRESSES["control"]}
    cluster = Cluster(operator.site.folder, outputs["admin_kubeconfig_content"], api)
    cluster.wait_for("nodes", "", len(NODES))
    start_service(cluster)
    return cluster


def start_service(cluster):
    container = {
        "name": "web",
        "image": BUSYBOX_IMAGE,
        "command": ["sh", "-c", SERVE],
        "readinessProbe": {"tcpSocket": {"port": PORT}, "timeoutSeconds": 15},
    }
    on_the_control_plane = {"key": "node-role.kubernetes.io/control-plane", "operator": "Exists"}
    pod = {"containers": [container], "tolerations": [on_the_control_plane]}
    chosen = {"selector": {"matchLabels": WEB}}
    replicas = {"replicas": 2, "template": {"metadata": {"labels": WEB}, "spec": pod}}
    cluster.create("Deployment", "web", apiVersion="apps/v1", spec=chosen | replicas)
    budget = chosen | {"minAvailable": 1}
    cluster.create("PodDisruptionBudget", "web", apiVersion="policy/v1", spec=budget)
    ports = [{"port": PORT, "nodePort": NODE_PORT}]
    cluster.create("Service", "web", spec={"type": "NodePort", "selector": WEB, "ports": ports})
    cluster.wait_for("pods", "app=web", 2)
    eventually(lambda: all(map(answer_from, NODES)), "the Service on each node")


def answer_from(node):
    """The name of the pod that answers, or None."""
    with (
        suppress(OSError),
        socket.create_connection((ADDRESSES[node], NODE_PORT), 10) as connection,
    ):
        return connection.recv(256).decode().strip() or None
    return None


@contextmanager
def probing():
    """Gives the list of answers, one each second. As a load balancer would, it tries each node."""
    answers, has_ended = [], threading.Event()

    def probe():
        while not has_ended.wait(1):
            answers.append(next(filter(None, map(answer_from, NODES)), None))

    thread = threading.Thread(target=probe)
    thread.start()
    try:
        yield answers
    finally:
        has_ended.set()
        thread.join()


def pod_names(pods):
    return {pod["metadata"]["name"] for pod in pods}


def stale(nodes):
    return [name for name, node in nodes.items() if node["stale"]]


def test_a_new_cluster_is_healthy_and_current(operator, cluster):
    eventually(lambda: not stale(operator.nodes_once_healthy()), "each node's report")

    nodes = operator.nodes_once_healthy()

    assert [nodes[name]["version"] for name in NODES] == [f"v{OLD}"] * 2
    assert list(nodes["control"]["certificate_days"]) == ["kube-apiserver"]
    assert list(nodes["etcd"]["certificate_days"]) == ["etcd"]


def test_one_edit_one_deploy_and_one_roll_upgrade_it_while_a_service_stays_up(operator, cluster):
    old_pods = pod_names(cluster.wait_for("pods", "app=web", 2))

    with probing() as answers:
        operator.deploy(NEW)
        assert stale(operator.nodes_once_healthy()) == list(NODES)
        roll = operator.kubesynth("roll", "--yes")
        new_pods = pod_names(cluster.wait_for("pods", "app=web", 2))

    assert operator.made == [("control", "control_plane"), ("worker", "worker")]
    # By then the worker has both pods.
    assert "cannot be evicted. The disruption budget web" in roll.out
    assert None not in answers
    assert answers[0] in old_pods
    assert answers[-1] in new_pods - old_pods
    nodes = operator.nodes_once_healthy()
    assert stale(nodes) == []
    assert [nodes[name]["version"] for name in NODES] == [f"v{NEW}"] * 2
    assert json.loads(cluster.kubectl("get", "--raw=/version").stdout)["gitVersion"] == f"v{NEW}"
    assert [node["spec"].get("unschedulable") for node in cluster.list("nodes")] == [None] * 2


def test_a_restore_brings_a_secret_back_after_etcds_disk_is_lost(operator, cluster):
    stored = {"password": base64.b64encode(b"written before").decode()}
    cluster.create("Secret", "kept", data=stored)
    operator.kubesynth("backup")
    # Otherwise the API server's cache could pass for a restore.
    cluster.kubectl("delete", "secret", "kept")
    cluster.create("Secret", "later")
    member = operator.machines["etcd"]
    member.kill()
    member.data_disk.path.unlink()
    operator.site.blank_disk(member.data_disk.serial)

    operator.kubesynth("restore", "--yes")

    assert operator.made[-1] == ("etcd", "etcd")
    secrets = eventually(lambda: cluster.list("secrets", "-lapp in (kept,later)"), "the Secrets")
    assert {each["metadata"]["name"]: each.get("data") for each in secrets} == {"kept": stored}
    assert failed_units(operator.machines["etcd"]) == []


def test_the_restored_cluster_runs_new_pods(operator, cluster):
    cluster.start_pod("after", "worker")

    cluster.wait_for("pods", "app=after", 1)

    cluster.wait_until_reaches("after", "after")
    assert stale(operator.nodes_once_healthy()) == []
