"""Starts the real etcd and control plane from whole Ignition configs.

Only paths, addresses and ports are changed. The nodes' own scripts run too, but no container,
so the kubelet is played by the few requests that it would make.
"""

import json
import os
import re
import shutil
import signal
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

import yaml

from tests.support.ignition import Node, files_of
from tests.support.kubernetes import Kubectl
from tests.support.processes import free_port, listening, run, server, wait_until

NODE_NAME = "control-plane-1"

# The API server only publishes this address, and refuses loopback for that.
ADVERTISED = "192.0.2.1"
_NOT_A_DISK = 'echo "$0 must not run in this test" >&2; exit 1'


@dataclass
class Cluster:
    control_plane: Node
    worker: Node
    etcd: list[Node]
    # Ends the names of the Kubernetes programs to run, like "-1.31".
    suffix: str
    server: str
    admin: Kubectl

    def client(self, kubeconfig, name):
        return _client(self.control_plane.root.parent / name, kubeconfig, self.server)

    def command(self, program):
        return _pod(self.control_plane, program)["command"]

    def flag(self, name, program="kube-apiserver"):
        return _flags(self.command(program))[name]

    def etcdctl(self, *arguments):
        """With the API server's own credentials."""
        names = {"endpoints": "servers", "cacert": "cafile", "cert": "certfile", "key": "keyfile"}
        options = [f"--{option}={self.flag(f'etcd-{flag}')}" for option, flag in names.items()]
        return run("etcdctl", "--command-timeout=60s", *options, *arguments).stdout

    def install_addons(self, node=None, **options):
        node = node or self.control_plane
        for chart in node.path("/etc/kubernetes/charts").glob("*.args"):
            assert "--repo=http://127.0.0.1:" in chart.read_text(), "serve the chart on loopback"
        return node.run("kubeinit-addons.service", **options)

    def joining_worker(self, name):
        """A worker before its first start, whose kubelet only says that it has started."""
        node = Node(self.control_plane.root.parent / name, self.worker.config)
        joining = node.path("/etc/kubernetes/bootstrap-kubelet.conf")
        joining.write_text(self.client(joining.read_text(), name).kubeconfig.read_text())
        node.stand_in("uname", f"echo {name}")
        kubelet = shutil.which(f"kubelet{self.suffix}")
        node.stand_in("kubelet", f'[[ $1 == --version ]] && exec {kubelet} "$1"; echo started')
        return node

    def another_control_plane(self, name, config):
        """A node that has booted with `config`, and shares this cluster's API server."""
        node = Node(self.control_plane.root.parent / name, config, self.control_plane.moved)
        _register(node, name, self.suffix)
        return node


@contextmanager
def running_cluster(folder, *, control_plane, etcd, worker, admin_kubeconfig, suffix=""):
    """Each argument is the text of an output, and `etcd` a list of them. Gives a `Cluster`."""
    shared, of_members = etcd_addresses(etcd)
    members = [
        Node(folder / f"etcd-{index}", config, shared | own)
        for index, (config, own) in enumerate(zip(etcd, of_members, strict=True))
    ]
    ports = {program: free_port() for program in _secure_ports(control_plane)}
    moved = dict(shared)
    for program, old in _secure_ports(control_plane).items():
        moved[f"--secure-port={old}"] = f"--secure-port={ports[program]}"
        moved[f"https://127.0.0.1:{old}"] = f"https://127.0.0.1:{ports[program]}"
    node = Node(folder / NODE_NAME, control_plane, moved)
    address = f"https://127.0.0.1:{ports['kube-apiserver']}"
    admin = _client(folder / "admin", admin_kubeconfig, address)
    cluster = Cluster(node, Node(folder / "worker", worker), members, suffix, address, admin)
    # Also keeps the API server from dialling an address that has not been moved.
    assert set(cluster.flag("etcd-servers").split(",")) <= set(shared.values())
    with ExitStack() as running:
        for member in members:
            running.enter_context(etcd_member(member))
        for member in members:
            wait_for_vote(member)
        for program, port in ports.items():
            running.enter_context(static_pod(node, program, port, suffix))
            wait_until(admin.ready, "the API server")
        _register(node, NODE_NAME, suffix)
        cluster.install_addons()
        yield cluster


@contextmanager
def etcd_member(node):
    # Its folder stands for a data disk that is mounted already.
    node.stand_in("mountpoint", "exit 0")
    for program in ("mount", "mkfs.ext4"):
        node.stand_in(program, _NOT_A_DISK)
    node.run("etcd.service", "ExecStartPre")
    with service(node, "etcd") as process:
        yield process


@contextmanager
def service(node, name):
    (command,) = node.commands(f"{name}.service", "ExecStart")
    log, env = node.root / f"{name}.log", {"TMPDIR": str(node.root)}
    with server(["setsid", *command], log, lambda: True, env) as process:
        try:
            yield process
        finally:
            # As systemd would, end what the script left running.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def etcdctl(node, *arguments, **options):
    """Asks that member alone, with its own credentials."""
    settings = yaml.safe_load(node.path("/etc/etcd/etcd.yaml").read_text())
    files = {"cacert": "ca.crt", "cert": "member.crt", "key": "member.key"}
    given = [f"--{name}={node.path('/etc/etcd/pki') / file}" for name, file in files.items()]
    given += [f"--endpoints={settings['advertise-client-urls']}", "--command-timeout=3s"]
    return run("etcdctl", *given, *arguments, **options)


def wait_for_vote(node):
    # A learner refuses to list the members.
    wait_until(lambda: etcdctl(node, "member", "list", check=False).stdout, f"{node.root} to vote")


def static_pod(node, program, port, suffix="", advertised=ADVERTISED):
    container = _pod(node, program)
    mounts = [mount["mountPath"] for mount in container["volumeMounts"]]
    for flag, value in _flags(container["command"]).items():
        if value.startswith(str(node.root)) and flag != "flex-volume-plugin-dir":
            assert value.startswith(tuple(mounts)), f"{program}'s pod cannot see --{flag}"
    # As the kubelet reads a command.
    arguments = [argument.replace("$$", "$") for argument in container["command"][1:]]
    if program == "kube-apiserver":
        arguments += ["--bind-address=127.0.0.1", f"--advertise-address={advertised}"]
    command = [container["command"][0] + suffix, *arguments]
    return server(command, node.root / f"{program}.log", lambda: listening(port))


def _register(node, name, suffix):
    """Runs the kubelet's first step, and registers the node with the certificate that it made."""
    node.stand_in("uname", f"echo {name}")
    version = run(f"kubelet{suffix}", "--version").stdout.strip()
    node.stand_in("kubelet", f"echo {version}")
    if node.path("/opt/kubernetes/bin/ec2-metadata").exists():
        node.path("/opt/kubernetes/bin/ec2-metadata").write_text(f"#!/bin/bash\necho {name}\n")
    node.run("kubelet.service", "ExecStartPre")
    settings = yaml.safe_load(node.path("/var/lib/kubelet/config.yaml").read_text())
    registration = {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {"kubernetes.io/os": "linux"}},
        "spec": {"taints": settings.get("registerWithTaints", [])},
        "status": {"nodeInfo": {"kubeletVersion": version.split()[1]}},
    }
    kubelet = Kubectl(node.path("/etc/kubernetes/kubelet.conf"))
    kubelet("create", "--validate=false", "--filename=-", input=json.dumps(registration))


def _client(folder, kubeconfig, address):
    """Dials loopback, but checks the certificate for the name that the kubeconfig has."""
    document = yaml.safe_load(kubeconfig)
    endpoint = document["clusters"][0]["cluster"]
    endpoint |= {"tls-server-name": urlsplit(endpoint["server"]).hostname, "server": address}
    folder.mkdir(exist_ok=True)
    (folder / "kubeconfig").write_text(json.dumps(document))
    return Kubectl(folder / "kubeconfig")


def etcd_addresses(configs):
    """The changes for every file, and those for each member's own."""
    shared, of_members = {}, []
    for config in configs:
        settings = yaml.safe_load(files_of(config)["/etc/etcd/etcd.yaml"])
        own = {settings["listen-metrics-urls"]: f"http://127.0.0.1:{free_port()}"}
        for advertised, listened in (
            ("advertise-client-urls", "listen-client-urls"),
            ("initial-advertise-peer-urls", "listen-peer-urls"),
        ):
            assert urlsplit(settings[advertised]).port == urlsplit(settings[listened]).port
            url = f"https://127.0.0.1:{free_port()}"
            shared[settings[advertised]] = own[settings[listened]] = url
        of_members.append(own)
    return shared, of_members


def _secure_ports(config):
    files = files_of(config)
    return {
        program: re.search(
            r"--secure-port=(\d+)", files[f"/etc/kubernetes/manifests/{program}.yaml"]
        )[1]
        for program in ("kube-apiserver", "kube-controller-manager", "kube-scheduler")
    }


def _pod(node, program):
    manifest = node.path(f"/etc/kubernetes/manifests/{program}.yaml")
    (container,) = yaml.safe_load(manifest.read_text())["spec"]["containers"]
    return container


def _flags(command):
    return dict(argument.removeprefix("--").split("=", 1) for argument in command[1:])
