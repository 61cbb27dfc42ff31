"""Machines that run the Ignition module's configs: real etcd, real API servers, and our scripts.

Only the kubelet is played. The `kubesynth` command runs as a user would run it.
"""

import json
import shutil
import signal
import uuid
from contextlib import ExitStack
from types import SimpleNamespace

import yaml

from constructs_lib.operations.api import Api
from constructs_lib.operations.lease import LEASES, NAME
from constructs_lib.operations.registrations import NODES
from constructs_lib.operations.waiting import wait_for
from tests.ignition_kubernetes.support import deploy
from tests.support.balancer import balancer
from tests.support.control_plane import etcd_addresses, etcd_member, service, static_pod
from tests.support.ignition import Node, files_of, validate
from tests.support.kubernetes import Kubectl
from tests.support.operating import BUCKET, run_kubesynth
from tests.support.processes import free_port, wait_until
from tests.support.project import Project

MEMBERS = ["one", "two", "three"]
DISK = "/var/lib/etcd-disk"
# An API server only publishes its address, and refuses loopback for that.
ADDRESSES = {"control-1": "192.0.2.1", "control-2": "192.0.2.2", "gpu-1": "192.0.2.3"}


class Site(ExitStack):
    def __init__(self, folder, bucket):
        super().__init__()
        self.folder, self.bucket = folder, bucket
        self.project = Project(folder / "project")
        self.nodes, self._running, self._serving = {}, {}, {}
        self._port = self.enter_context(balancer(self._serving))
        self.deploy()
        self._shared, own = etcd_addresses([self.outputs["etcd_ignition"][n] for n in MEMBERS])
        self._own = dict(zip(MEMBERS, own, strict=True))
        self.api = Api(self.kubeconfig)
        (folder / "kubeconfig").write_text(self.kubeconfig)
        self.admin = Kubectl(folder / "kubeconfig")

    def deploy(self, **edits):
        values = {
            "kubernetes_version": "1.34",
            "etcd": {"member_names": MEMBERS},
            "etcd_snapshots": {"endpoint": self.bucket.url, "bucket": BUCKET, "folder": "a/b"},
            "worker_pools": {"gpu": {}},
        }
        self.outputs = deploy(self.project, values | edits, **self.bucket.env)
        document = yaml.safe_load(self.outputs["admin_kubeconfig_content"])
        document["clusters"][0]["cluster"]["server"] = f"https://127.0.0.1:{self._port}"
        self.kubeconfig = json.dumps(document)
        # The endpoint's name is not ours, so the state gets the API's address on loopback.
        (path,) = self.project.folder.glob("tfstate/*.tfstate")
        state = json.loads(path.read_text())
        state["outputs"]["admin_kubeconfig_content"]["value"] = self.kubeconfig
        path.write_text(json.dumps(state))

    def boot(self, name, role, config, *, reports=True):
        """Ends the old machine, and gives its data disk to a new one."""
        self.stop(name)
        boot_id = str(uuid.uuid4())
        root, port = self.folder / f"{name}-{boot_id[:8]}", free_port()
        moved = self._shared | self._own.get(name, {})
        moved |= {
            "/proc/sys/kernel/random/boot_id": str(root / "boot_id"),
            "--secure-port=6443": f"--secure-port={port}",
            "https://127.0.0.1:6443": f"https://127.0.0.1:{port}",
            "pause=15": "pause=3",
        }
        old, node = self.nodes.get(name), Node(root, config, moved)
        (root / "boot_id").write_text(f"{boot_id}\n")
        self.nodes[name] = node
        running = self._running[name] = self.enter_context(ExitStack())
        if role == "etcd":
            if old and old.path(DISK).exists():
                node.path(DISK).parent.mkdir(parents=True)
                old.path(DISK).rename(node.path(DISK))
            running.enter_context(etcd_member(node))
            return
        if role == "control_plane":
            running.enter_context(static_pod(node, "kube-apiserver", port, "", ADDRESSES[name]))
            wait_until(Kubectl(node.path("/etc/kubernetes/admin.conf")).ready, "the API server")
            self._serving[name] = port
        self._register(name, role, boot_id)
        if reports:
            node.run("report-boot.service", timeout=60)
        if reports and role == "control_plane":
            running.enter_context(service(node, "report-etcd"))

    def stop(self, name):
        self._serving.pop(name, None)
        if name in self._running:
            self._running.pop(name).close()

    def lose_disk(self, name):
        self.stop(name)
        shutil.rmtree(self.nodes[name].path(DISK))

    def kubesynth(self, command, *arguments, boots=True, **options):
        """Makes the machines that it asks for, and gives them as `made`."""
        made = []

        def make(name, role, path):
            config = path.read_text()
            validate(config)
            noted = SimpleNamespace(
                name=name, role=role, path=path, mode=path.stat().st_mode & 0o777
            )
            noted.stamp = files_of(config)["/etc/kubernetes/stamp"]
            made.append(noted)
            self.stop(name)
            if boots:
                self.boot(name, role, config)

        if "--yes" in arguments:
            arguments = ("--timeout=180", *arguments)
        folder = self.folder / f"run-{uuid.uuid4().hex[:8]}"
        result = run_kubesynth(self.project, folder, (command, *arguments), make, **options)
        if result.status == -signal.SIGKILL:
            wait_for("the API", self._shorten_lease, 180)
        result.made = made
        return result

    def _shorten_lease(self):
        """So that the next roll need not wait half a minute for a killed one."""
        self.api.patch(f"{LEASES}/{NAME}", {"spec": {"leaseDurationSeconds": 1}})

    def _register(self, name, role, boot_id):
        """As the kubelet would, whose rights the node's scripts get."""
        node, is_control_plane = self.nodes[name], role == "control_plane"
        node.stand_in("uname", f"echo {name}")
        document = json.loads(self.kubeconfig)
        document["users"][0]["user"] |= {"as": f"system:node:{name}", "as-groups": ["system:nodes"]}
        node.path("/etc/kubernetes/kubelet.conf").write_text(json.dumps(document))
        if self.api.find(f"{NODES}/{name}") is None:
            labels = {"node-role.kubernetes.io/control-plane": ""} if is_control_plane else {}
            self.api.create(NODES, {"metadata": {"name": name, "labels": labels}})
        status = {
            "conditions": [{"type": "Ready", "status": "True"}],
            "addresses": [{"type": "InternalIP", "address": ADDRESSES[name]}],
            "nodeInfo": {"bootID": boot_id, "kubeletVersion": "v1.34.3"},
        }
        self.api.patch(f"{NODES}/{name}/status", {"status": status})
