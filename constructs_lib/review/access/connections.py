"""For a stack that makes no firewall rules: the connections that its node files name."""

import itertools
import re
from collections.abc import Iterator

from constructs_lib.review.access.rbac import rbac_permissions
from constructs_lib.review.reading.stack import Stack
from constructs_lib.review.reading.values import File, Value, nodes

# Who calls, who is called, and with what.
Connection = tuple[str, str, str]

_KUBELET = "tcp/10250"
_API_SERVER = re.compile(r"- kube-apiserver\n.*?--secure-port=(\d+)", re.DOTALL)
_API_ADDRESS = re.compile(r"^ +server: https://(?!127\.0\.0\.1)([\w.-]+):(\d+)$", re.MULTILINE)
_ETCD_CLIENT = re.compile(r"--etcd-servers=\S+:(\d+)")
_ETCD_PEER = re.compile(r"initial-advertise-peer-urls: \S+:(\d+)")
_VXLAN = re.compile(r'"Type": "vxlan",[^}]*"Port": (\d+)')


def connections(stack: Stack) -> list[Connection]:
    roles = {
        name.removesuffix("_ignition"): _files_in(stack, value)
        for name, value in stack.outputs.items()
        if name.endswith("_ignition")
    }
    return list(dict.fromkeys(_of_roles(roles) if roles else _of_pods(stack)))


def _files_in(stack: Stack, value: Value) -> str:
    files = (node for node in nodes(value) if isinstance(node, File) and node.stack == stack.name)
    return "\n".join(stack.files[file.path].decode(errors="replace") for file in files)


def _of_roles(roles: dict[str, str]) -> Iterator[Connection]:
    kubelets = [role for role, files in roles.items() if "kind: KubeletConfiguration" in files]
    addresses = [
        (role, host, port) for role in roles for host, port in _API_ADDRESS.findall(roles[role])
    ]
    yield from ((role, host, f"tcp/{port}") for role, host, port in addresses)
    for role, files in roles.items():
        for port in _API_SERVER.findall(files):
            yield from ((host, role, f"tcp/{port}") for _, host, _ in addresses)
        yield from ((role, "etcd", f"tcp/{port}") for port in _ETCD_CLIENT.findall(files))
        yield from ((role, role, f"tcp/{port}") for port in _ETCD_PEER.findall(files))
    overlay = [f"udp/{port}" for files in roles.values() for port in _VXLAN.findall(files)]
    yield from itertools.product(kubelets, kubelets, [_KUBELET, *overlay])


def _of_pods(stack: Stack) -> Iterator[Connection]:
    """flannel's, on a cluster that exists already."""
    files = _files_in(stack, [resource.values for resource in stack.resources.values()])
    for port in _VXLAN.findall(files):
        pods = "flannel on each node"
        yield pods, pods, f"udp/{port}"
        verbs: dict[str, list[str]] = {}
        for each in rbac_permissions(stack):
            if each.who.startswith("ClusterRole "):
                verbs.setdefault(each.target, []).append(each.action)
        uses = [f"{', '.join(listed)} {target}" for target, listed in verbs.items()]
        yield from ((pods, "Kubernetes API", use) for use in uses or ["HTTPS"])
