"""What the loss of a resource means for a cluster. Roles are read from resources' names."""

import re
from collections import Counter
from collections.abc import Iterable

from constructs_lib.review.prediction.resource_types import resource_type
from constructs_lib.review.reading.stack import Resource, Stack
from constructs_lib.review.reading.values import dig, is_true, items, references

_ROLES = re.compile(
    r"(?<![a-z])(?:(?P<worker>worker|agent|pool)|(?P<etcd>etcd)|(?P<master>master)"
    r"|(?P<control_plane>control.?plane|server))s?(?![a-z])"
)
# The roles whose machines are etcd members.
_MEMBERS = ("etcd", "control_plane")
_NEW_AUTHORITY = 3, "A new CA: nodes and kubeconfigs that trust the old one stop working."
_BY_HOLDING = {
    "address": (2, "Its IP address is released; whatever uses that address loses it."),
    "attachment": (1, "The disk is detached from its machine."),
    "authority": _NEW_AUTHORITY,
    "backup": (1, "No snapshots are taken without it."),
    "certificate": (0, "Whatever holds the old certificate keeps it until it is given another."),
    "egress": (2, "Nodes without a public address lose their way out."),
    "endpoint": (3, "The load balancer's address is lost, and kubeconfigs and nodes may name it."),
    "group": (2, "All the machines in the group are deleted together."),
    "key": (2, "What the old key signed, or logs in with it, may stop working."),
    "local file": (0, "Only a file on the machine that runs Terraform."),
    "name": (2, "The old DNS name stops resolving."),
    "namespace": (3, "Everything in the namespace is deleted."),
    "network": (3, "Everything on this network has to be made again."),
    "node": (1, "The machine and its local disks are deleted; drain it first."),
    "pods": (2, "Its pods stop on all nodes at once."),
    "release": (2, "The chart is uninstalled, and its pods stop."),
    "route": (2, "Traffic through the load balancer is interrupted."),
    "rule": (0, "Only a firewall rule. Any change in what is allowed is under Access."),
    "secret": (3, "The old secret is lost, while nodes and stored data may still need it."),
    "template": (0, "Only a template for new machines."),
}


def role(resource: Resource) -> str:
    found = _ROLES.search(resource.name)
    return str(found.lastgroup) if found else ""


def is_node(resource: Resource) -> bool:
    return resource_type(resource.type).holds == "node"


class Consequences:
    """For one stack as it was, given all that a change takes down in it."""

    def __init__(self, stack: Stack, taken_down: Iterable[Resource]) -> None:
        self._members = Counter(map(_cohort, filter(is_node, stack.resources.values())))
        self._lost = Counter(map(_cohort, filter(is_node, taken_down)))
        self._in_sequence = {
            _cohort(node)
            for node in filter(is_node, stack.resources.values())
            if any(
                str(other).startswith(".".join(_cohort(node)))
                for other in items(node.written.get("depends_on"))
            )
        }
        self._leave_gracefully = {
            reference.address
            for resource in stack.resources.values()
            if all(is_true(dig(resource.values, ("on_destroy", k))) for k in ("graceful", "reset"))
            for reference in references(resource.values.get("node"))
        }
        self._signing_keys = {
            reference.address
            for resource in stack.resources.values()
            if is_true(resource.values.get("is_ca_certificate"))
            for reference in references(resource.values.get("private_key_pem"))
        }

    def of_losing(self, resource: Resource, *, for_good: bool) -> tuple[int, str]:
        """The severity, and a sentence or two."""
        holds = resource_type(resource.type).holds
        if resource.address in self._signing_keys:
            holds = "authority"
        elif resource.type == "tls_self_signed_cert":
            is_authority = is_true(resource.values.get("is_ca_certificate"))
            holds = "authority" if is_authority else "certificate"
        if holds == "authority" and for_good:
            return 3, "The CA is lost: no more certificates can be issued for what trusts it."
        if resource.type == "module":
            return 2, "This applies to the resources in the module, which are not read."
        if holds == "data":
            kept = is_true(resource.values.get("create_snapshot_before_destroy"))
            data = "etcd data" if role(resource) in _MEMBERS else "data"
            return 3, f"Its {data} is lost" + ", but for a last snapshot" * kept + "."
        if holds == "node" and role(resource) in _MEMBERS:
            loses_quorum, sentence = self._quorum(resource)
            if loses_quorum and for_good and resource.address in self._leave_gracefully:
                sentence = f"It is asked to leave etcd first. If it does not: {sentence}"
            return 2 + loses_quorum, f"The machine and its local disks are deleted. {sentence}"
        if holds in ("node", "group") and role(resource) == "master":
            return 2, "Control-plane machines are deleted; the API is down while none is left."
        if holds == "address" and role(resource) == "worker":
            return 1, _BY_HOLDING[holds][1]
        return _BY_HOLDING.get(holds, (0, ""))

    def of_restarting(self, node: Resource) -> tuple[int, str]:
        said = "The machine is stopped and started."
        if role(node) not in _MEMBERS:
            return 1, said
        if _cohort(node) in self._in_sequence:
            return (
                2,
                f"{said} Members go one after another, but nothing waits for etcd between them.",
            )
        loses_quorum, sentence = self._quorum(node)
        return 1 + loses_quorum, f"{said} {sentence}"

    def _quorum(self, node: Resource) -> tuple[bool, str]:
        members, lost = self._members[_cohort(node)], self._lost[_cohort(node)]
        if members == 1:
            return True, "It is the only etcd member, so the API goes down with it."
        if members - lost > members // 2:
            return False, f"etcd keeps its quorum, with {lost} of {members} members down at once."
        return True, f"etcd loses its quorum, with {lost} of {members} members down at once."


def protections(resource: Resource) -> list[str]:
    """The settings that stand in the way of destroying it."""
    switches = {
        "prevent_destroy": resource.lifecycle("prevent_destroy"),
        "deletion_protection": dig(resource.values, ["deletion_protection"]),
        "disable_api_termination": dig(resource.values, ["disable_api_termination"]),
        "enable_deletion_protection": dig(resource.values, ["enable_deletion_protection"]),
    }
    return [name for name, value in switches.items() if is_true(value)]


def _cohort(node: Resource) -> tuple[str, str]:
    """The same for one cluster's nodes of one role, even with two clusters in the stack."""
    found = _ROLES.search(node.name)
    return node.type, node.name[: found.end()] if found else ""
