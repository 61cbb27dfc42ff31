"""Taking over a running flannel, on real API servers. The objects are written here."""

import json
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import pytest

from tests.support.kubernetes import bare_cluster
from tests.support.plans import plan_errors, refused_settings

pytestmark = pytest.mark.slow

RBAC = "rbac.authorization.k8s.io"
RANGE = "10.244.0.0/16"


@dataclass(frozen=True)
class Running:
    """A flannel that something else installed. The defaults are upstream's names."""

    namespace: str = "kube-flannel"
    daemonset: str = "kube-flannel-ds"
    configmap: str = "kube-flannel-cfg"
    # Of the account, the role and the binding.
    name: str = "flannel"
    selector: dict = field(default_factory=lambda: {"app": "flannel", "k8s-app": "flannel"})
    backend: dict = field(default_factory=lambda: {"Type": "vxlan"})
    flags: tuple = ("--ip-masq", "--kube-subnet-mgr")

    def objects(self):
        def of_kind(api_version, kind, name, **body):
            metadata = {"name": name, "labels": {"tier": "node"}}
            if not kind.startswith("Cluster"):
                metadata["namespace"] = self.namespace
            return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}

        network = {"Network": RANGE, "EnableNFTables": False, "Backend": self.backend}
        files = {"net-conf.json": json.dumps(network), "cni-conf.json": '{"name": "cbr0"}'}
        daemon = {"name": "old", "image": "flannel:old", "command": ["flanneld"]}
        pod = {
            "serviceAccountName": self.name,
            "containers": [daemon | {"args": self.flags, "env": [{"name": "A", "value": "b"}]}],
            "volumes": [
                {"name": "lease", "hostPath": {"path": "/run/flannel"}},
                {"name": "files", "configMap": {"name": self.configmap}},
            ],
        }
        template = {"metadata": {"labels": self.selector | {"tier": "node"}}, "spec": pod}
        rule = {"apiGroups": [""], "resources": ["nodes"], "verbs": ["list"]}
        return [
            of_kind(f"{RBAC}/v1", "ClusterRole", self.name, rules=[rule]),
            of_kind("v1", "ServiceAccount", self.name),
            of_kind(
                f"{RBAC}/v1",
                "ClusterRoleBinding",
                self.name,
                roleRef={"apiGroup": RBAC, "kind": "ClusterRole", "name": self.name},
                subjects=[
                    {"kind": "ServiceAccount", "name": self.name, "namespace": self.namespace}
                ],
            ),
            of_kind("v1", "ConfigMap", self.configmap, data=files),
            of_kind(
                "apps/v1",
                "DaemonSet",
                self.daemonset,
                spec={"selector": {"matchLabels": self.selector}, "template": template},
            ),
        ]

    def send(self, cluster, *command):
        listed = {"apiVersion": "v1", "kind": "List", "items": self.objects()}
        return cluster(*command, "--filename=-", input=json.dumps(listed)).stdout

    def live(self, cluster):
        found = json.loads(self.send(cluster, "get", "--output=json"))["items"]
        return {each["kind"]: each for each in found}

    def uids(self, cluster):
        return {kind: each["metadata"]["uid"] for kind, each in self.live(cluster).items()}

    @contextmanager
    def installed(self, cluster):
        self.send(cluster, "create", "--validate=false")
        try:
            yield self
        finally:
            self.send(cluster, "delete", "--ignore-not-found")


# The original module's defaults, with the two numbers that it requires.
ORIGINAL = Running(
    "kube-system",
    "flannel",
    "flannel",
    selector={"app": "flannel"},
    backend={"type": "vxlan", "vni": 4096, "port": 4789},
)
ADOPT_ORIGINAL = {"adopt": True, "cluster_cidr": RANGE, "vxlan_id": 4096, "vxlan_port": 4789}


class Stack:
    def __init__(self, project, cluster, values, **providers):
        self.project, self.values = project, values
        self.terraform = project.terraform("a", KUBE_CONFIG_PATH=cluster.kubeconfig)
        self.edit().init(**providers)

    def edit(self, **values):
        self.values = self.values | values
        self.project.write("flannel/a.json", self.values).synth()
        return self.terraform

    def try_plan(self):
        return self.terraform("plan", "-json", check=False)

    def complaints(self):
        return [error["detail"] for error in plan_errors(self.try_plan())]


def test_upstreams_is_adopted_with_the_lines_that_the_plan_asks_for(project, cluster):
    cluster("create", "namespace", "kube-flannel")
    running = Running(flags=("--ip-masq", "--kube-subnet-mgr", "--iface", "eth1"))
    with running.installed(cluster):
        before = running.uids(cluster)
        stack = Stack(project, cluster, {"adopt": True, "cluster_cidr": "10.245.0.0/16"})
        (complaint,) = stack.complaints()
        assert "no flannel to adopt" in complaint

        stack.edit(
            namespace="kube-flannel", daemonset_name="kube-flannel-ds", create_namespace=True
        )
        (complaint,) = stack.complaints()
        asked = dict(line.split(" = ") for line in complaint.splitlines()[1:])
        asked = {name: json.loads(value) for name, value in asked.items()}
        assert asked == {
            "cluster_cidr": RANGE,
            "cluster_role_binding_name": "flannel",
            "configmap_name": "kube-flannel-cfg",
            "interface": "eth1",
            "selector": {"app": "flannel", "k8s-app": "flannel"},
            "service_account_name": "flannel",
        }

        stack.edit(**asked).apply()

        assert running.uids(cluster) == before
        live = running.live(cluster)
        (daemon,) = live["DaemonSet"]["spec"]["template"]["spec"]["containers"]
        assert (daemon["name"], "--iface=eth1" in daemon["command"]) == ("flanneld", True)
        assert len(live["ClusterRole"]["rules"]) == 3
        assert stack.edit(adopt=None).changes() == {"terraform_data.flannel_adoption": ["delete"]}
        stack.edit(selector=None)
        assert refused_settings(stack.try_plan()).keys() == {"daemonset_name"}


def test_the_originals_is_adopted_and_then_edited_and_destroyed_with_adopt_on(project, cluster):
    with ORIGINAL.installed(cluster):
        before = ORIGINAL.uids(cluster)
        stack = Stack(project, cluster, ADOPT_ORIGINAL, kubernetes="~> 2.37.0")

        assert stack.terraform.apply().changes() == {}

        stack.edit(vxlan_id=7).apply()
        assert ORIGINAL.uids(cluster) == before
        network = json.loads(ORIGINAL.live(cluster)["ConfigMap"]["data"]["net-conf.json"])
        assert network["Backend"]["VNI"] == 7

        stack.terraform("destroy", "-auto-approve")
        assert ORIGINAL.send(cluster, "get", "--ignore-not-found") == ""


def test_what_would_be_lost_or_is_shared_stops_the_plan(project, cluster):
    running = replace(
        ORIGINAL, backend={"Type": "host-gw", "DirectRouting": True}, flags=("--iface-regex=e.*",)
    )
    with running.installed(cluster):
        cluster("create", "clusterrolebinding", "other", "--clusterrole=flannel", "--user=other")
        extras, shared = sorted(Stack(project, cluster, ADOPT_ORIGINAL).complaints())
        cluster("delete", "clusterrolebinding", "other")

    lost = "setting directrouting, the backend host-gw, the flag --iface-regex, no --ip-masq, which"
    assert lost in extras
    assert "create_cluster_role = false" in shared


def test_on_1_24_the_policy_is_adopted_if_it_has_our_name(project, tmp_path):
    anything = {"rule": "RunAsAny"}
    policy = {
        "apiVersion": "policy/v1beta1",
        "kind": "PodSecurityPolicy",
        "metadata": {"name": "flannel"},
        "spec": dict.fromkeys(("fsGroup", "runAsUser", "seLinux", "supplementalGroups"), anything),
    }
    address = "kubernetes_pod_security_policy_v1beta1.flannel"
    with bare_cluster(tmp_path, program="kube-apiserver-1.24") as cluster:
        ORIGINAL.send(cluster, "create", "--validate=false")
        stack = Stack(project, cluster, ADOPT_ORIGINAL | {"kubernetes_version": "1.24"})
        assert stack.terraform.changes()[address] == ["create"]

        cluster("create", "--validate=false", "--filename=-", input=json.dumps(policy))
        assert stack.terraform.changes()[address] == ["update"]
