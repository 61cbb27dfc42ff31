"""One cluster from the Ignition module's outputs, behind a closed bridge, and what can befall it.

The classes share the cluster, and run in order: the first two see it as it first came up.
"""

import base64
import re
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from constructs_lib.model.facts_file import read_facts
from tests.machines.cluster import (
    CONTROL_PLANE,
    ETCD,
    Cluster,
    containers_of,
    eventually,
    failed_units,
    is_ready,
    machine_inputs,
    wait_for_etcd,
)
from tests.machines.firewall import close_bridge, take_dropped
from tests.machines.network import GATEWAY
from tests.machines.site import running_site
from tests.support.project import Project
from tools.machines.layout import BUSYBOX_IMAGE

ADDRESSES = {"etcd": "10.0.0.11", "control": "10.0.0.21", "web": "10.0.0.31", "batch": "10.0.0.32"}
ROLES = {"etcd": ["etcd"], "control_plane": ["control"], "worker": ["web", "batch"]}
NODES = ("control", "web", "batch")
NAMES = {"api.machines.test": ADDRESSES["control"]}
FLANNEL, KUBE_PROXY, COREDNS = "app=flannel", "k8s-app=kube-proxy", "k8s-app=kube-dns"

NOTE = 'a "b" ${HOME} %{x} \\n é\n'
COPY_NOTE = """\
[Service]
Type=oneshot
ExecStart=cp /etc/note /var/tmp/note

[Install]
WantedBy=multi-user.target
"""
INPUTS = {
    "internal_endpoint": "https://api.machines.test:6443",
    "etcd_endpoints": [f"https://{ADDRESSES['etcd']}:2379"],
    "etcd": {"member_names": ["etcd"], "data_device": "/dev/disk/by-id/virtio-etcd"},
    "network_plugin": "flannel",
    "config_base_url": f"http://{GATEWAY}/configs",
    "worker": {"labels": {"example.com/pool": "web"}},
    "worker_pools": {
        "batch": {"labels": {"example.com/pool": "batch"}, "taints": ["dedicated=batch:NoSchedule"]}
    },
    "extra_files": {"/etc/note": {"content": NOTE, "mode": "0640", "roles": ["worker"]}},
    "extra_units": {"copy-note.service": {"content": COPY_NOTE, "roles": ["worker"]}},
}
GREETING = "hello {{ .Release.Name }} ${name} %{if}"
# It takes its time, so a node that does not wait for it cuts it short.
ON_STOP = "sleep 5; echo gracefully >/host/ended"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with running_site("ignition", tmp_path_factory.mktemp("ignition"), NAMES) as running:
        yield running


@pytest.fixture(scope="module")
def stack(site):
    project = Project(site.folder / "project")
    project.write("ignition_kubernetes/a.json", INPUTS | machine_inputs(site)).synth()
    facts = read_facts(project.files("a")["cluster/facts.yaml"])
    outputs = project.terraform("a").init().apply().outputs()
    return SimpleNamespace(project=project, facts=facts, outputs=outputs)


@pytest.fixture(scope="module")
def machines(site, stack):
    """The control plane boots last, once a worker has tried to reach it."""
    outputs = stack.outputs
    addresses = {role: [ADDRESSES[name] for name in names] for role, names in ROLES.items()}
    close_bridge(stack.facts.traffic, addresses)
    booted = {}

    def boot(name, config, **hardware):
        booted[name] = site.boot(name, ADDRESSES[name], config, **hardware)

    boot("etcd", outputs["etcd_ignition"]["etcd"], data_disk=site.blank_disk("etcd"), **ETCD)
    boot("web", outputs["worker_ignition"])
    wait_for_etcd(booted["etcd"])
    eventually(lambda: has_missed_the_api(booted["web"]), "the worker to try the API")
    boot("control", outputs["control_plane_ignition"], **CONTROL_PLANE)
    site.publish("configs/worker-batch.ign", outputs["worker_pool_ignition"]["batch"])
    boot("batch", outputs["pointer_ignition"]["worker-batch"])
    return booted


@pytest.fixture(scope="module")
def cluster(site, stack, machines):
    """With a pod on each node, under the node's name."""
    cluster = Cluster(site.folder, stack.outputs["admin_kubeconfig_content"], NAMES)
    cluster.wait_for("nodes", "", len(NODES))
    cluster.wait_for("pods", FLANNEL, len(NODES))
    for node in NODES:
        cluster.start_pod(node, node, ON_STOP)
    # The control plane's 3, 2 of CoreDNS, and on each node flannel, kube-proxy and the tests'.
    cluster.wait_for("pods", "", 3 + 2 + 3 * len(NODES))
    return cluster


@pytest.fixture(scope="module")
def secret(cluster):
    """Written before any fault. Gives a way to tell that it is still there."""
    stored = {"password": base64.b64encode(b"written before").decode()}
    cluster.create("Secret", "kept", data=stored)

    def check():
        found = eventually(lambda: cluster.list("secrets", "-lapp=kept"), "the Secret")
        assert [each["data"] for each in found] == [stored]

    return check


def has_missed_the_api(worker):
    return re.search(rf"dial tcp {ADDRESSES['control']}:6443: \w", worker.journal())


def nodes_of(cluster, selector):
    return sorted(pod["spec"]["nodeName"] for pod in cluster.list("pods", f"-l{selector}"))


def can_connect(machine, target, port):
    dial = f"timeout 10 bash -c '</dev/tcp/{ADDRESSES[target]}/{port}'"
    return machine.run(dial, check=False).returncode == 0


class TestFirstBoot:
    def test_each_node_runs_flannel_and_kube_proxy(self, cluster):
        assert nodes_of(cluster, FLANNEL) == nodes_of(cluster, KUBE_PROXY) == sorted(NODES)

    def test_coredns_is_spread_over_two_nodes(self, cluster):
        eventually(lambda: len(set(nodes_of(cluster, COREDNS))) == 2, "CoreDNS to spread")
        cluster.wait_for("pods", COREDNS, 2)

    @pytest.mark.parametrize(
        ("pod", "service"), [("web", "batch"), ("batch", "control"), ("control", "web")]
    )
    def test_a_pod_reaches_a_service_on_another_node_by_name(self, cluster, pod, service):
        assert nodes_of(cluster, f"app in ({pod},{service})") == sorted([pod, service])
        cluster.wait_until_reaches(pod, service)

    @pytest.mark.parametrize("pod", NODES)
    def test_logs_and_exec(self, cluster, pod):
        assert cluster.kubectl("logs", pod).stdout == f"{pod} has started\n"
        assert cluster.run_in(pod, "hostname").stdout == f"{pod}\n"

    def test_labels_and_taints_arrive(self, cluster):
        nodes = {node["metadata"]["name"]: node for node in cluster.list("nodes")}
        labels = {name: node["metadata"]["labels"] for name, node in nodes.items()}
        pools = {name: labels[name].get("example.com/pool") for name in nodes}
        assert pools == {"control": None, "web": "web", "batch": "batch"}
        role = "node-role.kubernetes.io/control-plane"
        assert [name for name in nodes if role in labels[name]] == ["control"]
        assert {name: node["spec"].get("taints") for name, node in nodes.items()} == {
            "control": [{"key": role, "effect": "NoSchedule"}],
            "web": None,
            "batch": [{"key": "dedicated", "value": "batch", "effect": "NoSchedule"}],
        }

    def test_extra_files_and_units_reach_their_role_even_through_a_pointer(self, machines):
        for name in ROLES["worker"]:
            script = "systemctl is-system-running --wait --quiet; stat -c %a /etc/note"
            assert machines[name].run(f"{script}; cat /var/tmp/note").stdout == f"640\n{NOTE}"
        for name in ("control", "etcd"):
            machines[name].run("test ! -e /etc/note -a ! -e /etc/systemd/system/copy-note.service")

    def test_the_control_plane_needs_no_balancer_to_reach_its_api(self, cluster, machines):
        listing = "iptables --table nat --list-rules OWN-API --verbose"
        (packets,) = re.findall(
            r"-c (\d+) \d+ -j REDIRECT", machines["control"].run(listing).stdout
        )
        assert int(packets) > 0

    def test_no_container_has_restarted(self, cluster):
        assert cluster.restarts() == {}

    def test_no_unit_has_failed(self, cluster, machines):
        failures = {name: failed_units(machine) for name, machine in machines.items()}
        assert failures == {name: [] for name in ADDRESSES}


@pytest.mark.usefixtures("cluster")
class TestClosedBridge:
    def test_the_cluster_has_sent_nothing_undeclared(self):
        assert take_dropped() == set()

    def test_only_the_control_plane_reaches_etcd(self, machines):
        attempts = [("control", 2379), ("control", 2380), ("web", 2379), ("web", 2380)]
        reached = [each for each in attempts if can_connect(machines[each[0]], "etcd", each[1])]
        assert reached == attempts[:1]
        assert take_dropped() == {
            (ADDRESSES[name], ADDRESSES["etcd"], "tcp", port) for name, port in attempts[1:]
        }

    def test_nor_does_a_workers_pod(self, cluster):
        assert cluster.run_in("web", f"nc -w 10 {ADDRESSES['etcd']} 2379", check=False).returncode
        assert take_dropped() == {(ADDRESSES["web"], ADDRESSES["etcd"], "tcp", 2379)}


class TestAddons:
    def test_a_users_addon_runs_as_a_pod(self, site, stack, cluster):
        labels = {"app": "greeter"}
        command = ["sh", "-c", 'echo "$0"; trap exit TERM; sleep 1d & wait', GREETING]
        container = {"name": "greeter", "image": BUSYBOX_IMAGE, "command": command}
        template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
        manifest = {
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {"name": "greeter"},
            "spec": {"selector": {"matchLabels": labels}, "template": template},
        }
        addons = {"team": {"manifests": ["manifests/team.yaml"], "namespace": "team"}}
        project = stack.project.write("ignition_kubernetes/manifests/team.yaml", manifest)
        values = INPUTS | machine_inputs(site) | {"addons": addons}
        project.write("ignition_kubernetes/a.json", values)

        project.run(*site.with_its_dns("cdktf", "deploy", "--auto-approve", "a", "a-addons"))

        # No wait: the deploy ends only once the add-on is ready.
        (pod,) = cluster.kubectl.get("pods", "--namespace=team")["items"]
        assert is_ready(pod)
        logs = cluster.kubectl("logs", "--namespace=team", pod["metadata"]["name"])
        assert logs.stdout == f"{GREETING}\n"


class TestFaults:
    def test_a_worker_that_booted_before_the_control_plane_has_joined(self, cluster, machines):
        assert has_missed_the_api(machines["web"])
        assert is_ready(cluster.kubectl.get("node", "web"))

    def test_etcd_is_replaced_with_its_disk(self, site, stack, machines, cluster, secret):
        old = machines["etcd"]
        old.run("touch /var/tmp/old")
        new = machines["etcd"] = site.replace(old, stack.outputs["etcd_ignition"]["etcd"])

        wait_for_etcd(new)
        new.run("test ! -e /var/tmp/old")
        secret()
        cluster.create("ConfigMap", "written-after")
        assert failed_units(new) == []

    def test_a_worker_that_shuts_down_ends_its_pods_gracefully(self, site, machines, cluster):
        worker = machines["batch"]
        cluster.wait_for("pods", "app=batch", 1)
        worker.run("test ! -e /var/tmp/ended")
        site.reboot(worker)
        assert worker.run("cat /var/tmp/ended").stdout == "gracefully\n"

    def test_everything_reboots_at_once(self, site, machines, cluster, secret):
        site.reboot(*machines.values())
        booted_at = datetime.now(UTC).strftime("%FT%TZ")

        def started_since(state):
            return state.get("startedAt", "") >= booted_at

        # Nodes and pods still say Ready from before, so only a later start shows that one is back.
        def is_back(pod):
            states = (each["state"] for each in pod["status"].get("containerStatuses", []))
            return is_ready(pod) and all(started_since(each.get("running", {})) for each in states)

        secret()
        for selector, count in ((FLANNEL, 3), (KUBE_PROXY, 3), (COREDNS, 2)):
            for pod in cluster.wait_for("pods", selector, count, is_back):
                ended = [each["lastState"].get("terminated", {}) for each in containers_of(pod)]
                assert not list(filter(started_since, ended)), f"{pod['metadata']['name']} crashed"
        for node in ROLES["worker"]:
            cluster.start_pod(f"{node}-later", node)
        cluster.wait_until_reaches("web-later", "batch-later")
