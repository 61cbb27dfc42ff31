"""Kubernetes on the machines: the inputs that make one possible here, and ways to look at it."""

import json
import time
from urllib.parse import urlsplit

import yaml

from tests.machines.machine import DEADLINE
from tests.support.kubernetes import Kubectl
from tests.support.processes import wait_until
from tools.machines import layout

CONTROL_PLANE = {"niceness": 0, "megabytes": 4096}
ETCD = {"niceness": 0, "megabytes": 1024}
# A leader exits if it cannot renew its lease in 10 seconds, which is short for an emulated CPU.
# The controller manager also exits if the API server is not healthy 10 seconds after it became
# the leader. Asking seldom makes it unlikely to win just before a new server is ready.
_LEASES = {
    "leader-elect-lease-duration": "60s",
    "leader-elect-renew-deadline": "50s",
    "leader-elect-retry-period": "20s",
}
PORT = 8080
_ENDED = ("Succeeded", "Failed")


def machine_inputs(site, version=layout.KUBERNETES_VERSIONS[-1]):
    """Inputs of the Ignition module for these machines: chiefly, where to get what was built."""
    files = {"kubernetes": layout.kubernetes_extension(version), "etcd": layout.ETCD_RELEASE}
    images = {"coredns": layout.COREDNS_IMAGE, "flannel_cni_plugin": layout.FLANNEL_PLUGIN_IMAGE}
    return {
        "kubernetes_version": version,
        "controller_manager_flags": _LEASES,
        "scheduler_flags": _LEASES,
        # So that the control plane's pods fit on one CPU.
        "components_resource": {"kube_apiserver": {"cpu_request": "200m"}},
        # Nothing reads the containers' statistics here.
        "kubelet_flags": {"housekeeping-interval": "5m"},
        "binaries": {name: {"source": site.publish(f.name, f)} for name, f in files.items()},
        "containers": {
            name: dict(zip(("repo", "tag"), image.split(":"), strict=True))
            for name, image in images.items()
        },
    }


def eventually(condition, what):
    """Polls gently, because the machines need the CPU."""
    return wait_until(lambda: condition() or time.sleep(3), what, DEADLINE)


def wait_for_etcd(member):
    client = (
        "/opt/kubernetes/bin/etcdctl --endpoints=https://127.0.0.1:2379"
        " --cacert=/etc/etcd/pki/ca.crt --cert=/etc/etcd/pki/member.crt"
        " --key=/etc/etcd/pki/member.key"
    )
    eventually(lambda: "ready to serve client requests" in member.journal(), f"{member.name}")
    eventually(lambda: not member.run(f"{client} endpoint health", check=False).returncode, "etcd")


def failed_units(machine):
    """Since it was made, even those that systemd has started again."""
    machine.run("systemctl is-system-running --wait", check=False)
    signs = ("Failed with result", "Dependency failed for", "Found ordering cycle")
    lines = machine.journal().splitlines()
    return [line for line in lines if "systemd[1]" in line and any(s in line for s in signs)]


def is_ready(thing):
    """Of a node or a pod."""
    conditions = {each["type"]: each["status"] for each in thing["status"].get("conditions", [])}
    return conditions.get("Ready") == "True" and "deletionTimestamp" not in thing["metadata"]


def containers_of(pod):
    status = pod["status"]
    return status.get("initContainerStatuses", []) + status.get("containerStatuses", [])


class Cluster:
    def __init__(self, folder, kubeconfig, names):
        """The tests' own process does not use the machines' DNS, so `names` stands in for it."""
        document = yaml.safe_load(kubeconfig)
        endpoint = document["clusters"][0]["cluster"]
        url = urlsplit(endpoint["server"])
        endpoint["server"] = f"https://{names[url.hostname]}:{url.port}"
        endpoint["tls-server-name"] = url.hostname
        self.kubectl = Kubectl(folder / "kubeconfig")
        self.kubectl.kubeconfig.write_text(json.dumps(document))

    def list(self, kind, *arguments):
        """Empty while the API does not answer."""
        options = ["--all-namespaces", "--output=json", "--request-timeout=30s"]
        answer = self.kubectl("get", kind, *options, *arguments, check=False)
        return [] if answer.returncode else json.loads(answer.stdout)["items"]

    def wait_for(self, kind, selector, count, condition=is_ready):
        """Gives the objects, once there are just so many and each meets the condition.

        Pods that have ended, as at a node's shutdown, do not count.
        """

        def found():
            listed = self.list(kind, f"--selector={selector}")
            listed = [each for each in listed if each["status"].get("phase") not in _ENDED]
            return len(listed) == count and all(map(condition, listed)) and listed

        return eventually(found, f"{count} {kind} with the labels '{selector}'")

    def restarts(self):
        """Of each container that has restarted, by its pod's name and its own."""
        return {
            (pod["metadata"]["name"], container["name"]): container["restartCount"]
            for pod in self.kubectl.get("pods", "--all-namespaces")["items"]
            for container in containers_of(pod)
            if container["restartCount"]
        }

    def create(self, kind, name, **body):
        metadata = {"name": name, "labels": {"app": name}}
        document = json.dumps({"apiVersion": "v1", "kind": kind, "metadata": metadata, **body})
        apply = ["apply", "--server-side", "--validate=false", "--filename=-"]
        # A busy API server may time out, and a new one has yet to make the default account.
        eventually(
            lambda: not self.kubectl(*apply, input=document, check=False).returncode,
            f"the API to take the {kind} {name}",
        )

    def start_pod(self, name, node, on_stop="true"):
        """It and its Service answer on PORT with its name. /host is the node's /var/tmp."""
        script = (
            f"trap '{on_stop}; exit' TERM; echo {name} has started; "
            f"nc -ll -p {PORT} -e /bin/echo {name} & wait"
        )
        container = {
            "name": name,
            "image": layout.BUSYBOX_IMAGE,
            "command": ["sh", "-c", script],
            "volumeMounts": [{"name": "host", "mountPath": "/host"}],
        }
        spec = {
            "nodeSelector": {"kubernetes.io/hostname": node},
            "tolerations": [{"operator": "Exists", "effect": "NoSchedule"}],
            "containers": [container],
            "volumes": [{"name": "host", "hostPath": {"path": "/var/tmp"}}],
        }
        self.create("Pod", name, spec=spec)
        self.create("Service", name, spec={"selector": {"app": name}, "ports": [{"port": PORT}]})

    def run_in(self, pod, script, **options):
        return self.kubectl("exec", pod, "--", "sh", "-c", script, **options)

    def wait_until_reaches(self, pod, service):
        """By the Service's DNS name. A new Service takes a moment to reach DNS and each node."""
        dial = f"sleep 2 | nc -w 10 {service}.default.svc.cluster.local {PORT}"
        eventually(
            lambda: self.run_in(pod, dial, check=False).stdout == f"{service}\n",
            f"{pod} to reach {service}",
        )
