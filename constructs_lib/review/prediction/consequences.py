"""What the loss of a resource means for a cluster."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from constructs_lib.review.prediction.release_contents import IF_DELETED, Holder, data_in
from constructs_lib.review.prediction.resource_types import resource_type
from constructs_lib.review.prediction.roles import Duty, duties, is_node
from constructs_lib.review.reading.stack import Resource, Stack
from constructs_lib.review.reading.values import dig, is_true, references


class Consequence(NamedTuple):
    severity: int
    said: str


_BY_HOLDING = {
    "address": (2, "Its IP address is released; whatever uses that address loses it."),
    "attachment": (1, "The disk is detached from its machine."),
    "authority": (3, "A new CA: nodes and kubeconfigs that trust the old one stop working."),
    "backup": (1, "No snapshots are taken without it."),
    "certificate": (0, "Whatever holds the old certificate keeps it until it is given another."),
    "egress": (2, "Nodes without a public address lose their way out."),
    "endpoint": (3, "The load balancer's address is lost, and kubeconfigs and nodes may name it."),
    "group": (2, "All the machines in the group are deleted together."),
    "key": (2, "What the old key signed, or logs in with it, may stop working."),
    "local file": (0, "Only a file on the machine that runs Terraform."),
    "module": (2, "This applies to the resources in the module, which are not read."),
    "name": (2, "The old DNS name stops resolving."),
    "namespace": (3, "Everything in the namespace is deleted."),
    "network": (3, "Everything on this network has to be made again."),
    "pods": (2, "Its pods stop on all nodes at once."),
    "release": (2, "The chart is uninstalled: its pods stop, and its volumes may go."),
    "route": (2, "Traffic that takes this way through the load balancer is interrupted."),
    "rule": (0, "Only a firewall rule. Any change in what is allowed is under Access."),
    "secret": (3, "The old secret is lost, while nodes and stored data may still need it."),
    "template": (0, "Only a template for new machines."),
}
# What cannot be made again as it was: machines, data, addresses, keys, and what may hold them.
_IRREPLACEABLE = {
    *("node", "group", "data", "namespace", "release", "address", "endpoint", "name", "network"),
    *("authority", "key", "secret", "module", "unknown"),
}
_STOPS_WHAT_RUNS = ("attachment", "pods")


class Consequences:
    """For one stack as it was, given all that a change takes down in it."""

    def __init__(self, old: Stack, new: Stack, taken_down: Iterable[Resource]) -> None:
        self._old = old
        self._duties = duties(old)
        self._members = Counter(self._etcd_of(filter(is_node, old.resources.values())))
        self._lost = Counter(self._etcd_of(filter(is_node, taken_down)))
        self._in_sequence = set(self._etcd_of(self._waiting_for_a_member(new)))
        self._signing_keys = {
            reference.address
            for resource in old.resources.values()
            if is_true(resource.values.get("is_ca_certificate"))
            for reference in references(resource.values.get("private_key_pem"))
        }

    def duty(self, resource: Resource) -> Duty:
        return self._duties.get(resource.address, Duty())

    def risks_of_losing(self, resource: Resource, risk: str) -> tuple[str, ...]:
        """`risk` is "destroy" or "replace", and counts only for what cannot be made again."""
        holds = self._holds(resource)
        if holds in _IRREPLACEABLE:
            return (risk,)
        return ("restart",) if holds in _STOPS_WHAT_RUNS else ()

    def of_losing(self, resource: Resource, *, for_good: bool) -> Consequence:
        holds, duty = self._holds(resource), self.duty(resource)
        if holds == "node":
            what_goes = "The machine and its local disks are deleted"
            return self._of_wiping(resource, what_goes, for_good=for_good)
        if holds == "data":
            said = "Its etcd data is lost" if duty.etcd else "Its data is lost"
            if is_true(resource.values.get("create_snapshot_before_destroy")):
                said += ", but for a last snapshot"
            return Consequence(3, f"{said}.")
        if holds == "release" and (data := data_in(self._old, resource)) is not None:
            said = "Its objects are deleted. None is a namespace or a volume."
            return of_deleting(data) if data else Consequence(2, said)
        if holds == "authority" and for_good:
            said = "The CA is lost: no more certificates can be issued for what trusts it."
            return Consequence(3, said)
        if holds == "group" and duty.role == "control_plane":
            return Consequence(3, "All control-plane machines are deleted, and the API is down.")
        severity, said = _BY_HOLDING.get(holds, (0, ""))
        return Consequence(1 if holds == "address" and duty.role == "worker" else severity, said)

    def of_rebuilding(self, node: Resource) -> Consequence:
        return self._of_wiping(node, "Its root disk is wiped", for_good=False)

    def of_restarting(self, node: Resource) -> Consequence:
        said, etcd = "The machine is stopped and started.", self.duty(node).etcd
        if not etcd:
            return Consequence(1, said)
        if etcd in self._in_sequence:
            order = "Members go one after another, but nothing waits for etcd between them."
            return Consequence(2, f"{said} {order}")
        loses_quorum, sentence = self._quorum(etcd)
        return Consequence(2 if loses_quorum else 1, f"{said} {sentence}")

    def _of_wiping(self, node: Resource, what_goes: str, *, for_good: bool) -> Consequence:
        duty = self.duty(node)
        if duty.etcd:
            loses_quorum, sentence = self._quorum(duty.etcd)
            if loses_quorum and for_good and duty.leaves_by_itself:
                sentence = f"It is asked to leave etcd first. If it does not: {sentence}"
            return Consequence(3 if loses_quorum else 2, f"{what_goes}. {sentence}")
        if duty.role == "control_plane":
            return Consequence(2, f"{what_goes}. The API is down while no such node is left.")
        return Consequence(1, f"{what_goes}; drain it first.")

    def _quorum(self, etcd: str) -> tuple[bool, str]:
        members, lost = self._members[etcd], self._lost[etcd]
        if members == 1:
            return True, "It is the only etcd member, so the API goes down with it."
        if members - lost > members // 2:
            return False, f"etcd keeps its quorum, with {lost} of {members} members down at once."
        return True, f"etcd loses its quorum, with {lost} of {members} members down at once."

    def _holds(self, resource: Resource) -> str:
        if resource.address in self._signing_keys:
            return "authority"
        match resource.type:
            case "module":
                return "module"
            case "tls_self_signed_cert" if not is_true(resource.values.get("is_ca_certificate")):
                return "certificate"
            case "google_compute_forwarding_rule" if not resource.values.get("ip_address"):
                return "endpoint"  # its address is its own, not a reserved one
        return resource_type(resource.type).holds

    def _etcd_of(self, nodes: Iterable[Resource]) -> list[str]:
        return [etcd for node in nodes if (etcd := self.duty(node).etcd)]

    def _waiting_for_a_member(self, stack: Stack) -> Iterable[Resource]:
        members = {
            each.address: each
            for each in stack.resources.values()
            if is_node(each) and self.duty(each).etcd
        }
        for member in members.values():
            needed = stack.references_in(member.written.get("depends_on"))
            if any(each.address in members for each in needed):
                yield member


def of_deleting(data: Iterable[Holder]) -> Consequence:
    return Consequence(3, " ".join(dict.fromkeys(IF_DELETED[each.kind] for each in data)))


def protections(resource: Resource) -> list[str]:
    """The settings that stand in the way of destroying it."""
    switches = {
        "prevent_destroy": resource.lifecycle("prevent_destroy"),
        "deletion_protection": dig(resource.values, ["deletion_protection"]),
        "disable_api_termination": dig(resource.values, ["disable_api_termination"]),
        "enable_deletion_protection": dig(resource.values, ["enable_deletion_protection"]),
    }
    return [name for name, value in switches.items() if is_true(value)]
