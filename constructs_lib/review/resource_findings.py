"""What happens to each resource of a stack that is on both sides."""

from collections.abc import Iterator

from constructs_lib.model.secrets_policy.redaction import redact
from constructs_lib.review.causes import causes
from constructs_lib.review.cluster_changes import version_changes
from constructs_lib.review.prediction.consequences import (
    Consequence,
    Consequences,
    of_deleting,
    protections,
)
from constructs_lib.review.prediction.differences import Certainty, Change
from constructs_lib.review.prediction.group_sizes import group_sizes
from constructs_lib.review.prediction.outcomes import Outcome, Predictor
from constructs_lib.review.prediction.release_contents import Holder, data_in
from constructs_lib.review.prediction.resource_types import resource_type
from constructs_lib.review.prediction.roles import is_node
from constructs_lib.review.reading.stack import Resource, Stack
from constructs_lib.review.reading.values import blocks, dig, is_true, items, references
from constructs_lib.review.report import Cause, Finding

_META_ARGUMENTS = ("depends_on", "lifecycle", "provider")
_ONLY_NEW_NODES = "Running nodes keep what they have; only a new or replaced node gets this."
_SENT_TO_NODE = "Sent to the running node. A setting that needs a reboot may wait for one."
_NO_CONSEQUENCE = Consequence(0, "")


class ResourceFindings:
    def __init__(self, old: Stack, new: Stack, predictor: Predictor) -> None:
        self._old, self._new, self._predictor = old, new, predictor
        self._forgotten = {
            str(block.get("from"))
            for block in blocks(new.json.get("removed"))
            if dig(block, ("lifecycle", "destroy")) is False
        }
        # Nodes that are sent their config over an API, and so need no new user data.
        self._configured_live = {
            reference.address
            for each in new.resources.values()
            if resource_type(each.type).holds == "applied config"
            and each.lifecycle("ignore_changes") != "all"
            for reference in references(each.values.get("node"))
        }
        self._versions_in_place = [
            version.new.encode()
            for module_id in old.facts.keys() & new.facts.keys()
            for version in version_changes(old.facts[module_id], new.facts[module_id])
            if version.in_place
        ]
        self._group_sizes = group_sizes(old), group_sizes(new)
        self._consequences = Consequences(old, new, filter(self._goes_down, old.resources.values()))

    def __iter__(self) -> Iterator[Finding]:
        for address, old in self._old.resources.items():
            if self._is_guard_record(address):
                continue
            new = self._new.resources.get(address)
            if new is None:
                yield self._removed(old)
                continue
            if old.moved_from:
                yield self._finding("move", new, (Cause("moved", f"from {old.moved_from}"),))
            yield from self._changed(old, new, self._predictor.outcome(self._new.name, address))
        for address, new in self._new.resources.items():
            if address not in self._old.resources and not self._is_guard_record(address):
                yield self._finding("add", new)

    def _is_guard_record(self, address: str) -> bool:
        return self._old.is_guard_record(address) or self._new.is_guard_record(address)

    def _goes_down(self, old: Resource) -> bool:
        if old.address not in self._new.resources:
            return old.address.split("[")[0] not in self._forgotten
        outcome = self._predictor.outcome(self._new.name, old.address)
        return bool(outcome.replaced or outcome.changes.keys() & {"rebuild", "restart"})

    def _removed(self, old: Resource) -> Finding:
        if old.is_data:
            return self._finding("drop", old)
        risks = self._consequences.risks_of_losing(old, "destroy")
        if not self._goes_down(old):
            said = "A removed block takes it out of the state; nothing manages it any more."
            risks = tuple(risk for risk in risks if risk != "restart")
            return self._finding("orphan", old, (), Consequence(1, said), risks)
        severity, said = self._consequences.of_losing(old, for_good=True)
        for protection in protections(old):
            if protection != "prevent_destroy":
                said += f" The apply fails while {protection} is on."
            elif self._new.has_block(old.address):
                said += " prevent_destroy makes Terraform refuse the plan."
                risks += ("refused",)
            else:
                said += " Its prevent_destroy is removed with it, and so does not protect it."
        lost = _as_causes(self._data_lost(old))
        return self._finding("remove", old, lost, Consequence(severity, said.strip()), risks)

    def _changed(self, old: Resource, new: Resource, outcome: Outcome) -> Iterator[Finding]:
        kind, changes = resource_type(new.type), dict(outcome.changes)
        if lifted := [name for name in protections(old) if name not in protections(new)]:
            why = tuple(Cause(name, "is switched off") for name in lifted)
            yield self._finding(
                "unprotect", new, why, Consequence(1, "Terraform can now destroy it.")
            )
        if outcome.replaced:
            forcing = changes.pop("replace", None) or changes.pop("may_replace")
            yield self._replaced(old, new, outcome, causes(forcing, kind))
            if outcome.replaced is Certainty.YES:
                # The new one has all the edits. Those in files show in their diffs.
                others = (change for listed in changes.values() for change in listed)
                changes = {"in_place": [change for change in others if not change.delta.files]}
        if found := changes.pop("never_shrinks", None):
            said = "A disk can only grow: the cloud refuses the apply."
            yield self._finding("fails", new, causes(found, kind), Consequence(2, said))
        if found := changes.pop("rebuild", None):
            consequence = self._consequences.of_rebuilding(old)
            yield self._finding("rebuild", new, causes(found, kind), consequence, ("replace",))
        if found := changes.pop("restart", None):
            consequence = self._consequences.of_restarting(old)
            yield self._finding("restart", new, causes(found, kind), consequence, ("restart",))
        yield from self._held_back(new, changes.pop("ignored", []))
        if found := changes.pop("first_boot", None):
            yield self._not_applied(new, found, f"This is read at first boot. {_ONLY_NEW_NODES}")
        updates = [change for listed in changes.values() for change in listed]
        if kind.holds == "group" and not outcome.replaced:
            yield from self._group(new, updates)
        if updates and not outcome.replaced and (lost := self._data_lost(old, new)):
            yield self._finding("prune", new, _as_causes(lost), of_deleting(lost), ("destroy",))
        if why := causes(updates, kind) + self._meta_arguments(old, new):
            is_sent = kind.holds == "applied config" and updates and not outcome.replaced
            yield self._finding(
                "update", new, why, Consequence(0, _SENT_TO_NODE if is_sent else "")
            )

    def _data_lost(self, old: Resource, new: Resource | None = None) -> list[Holder]:
        """What a Helm release takes with it when it is uninstalled, or upgraded to `new`."""
        before = data_in(self._old, old) or []
        kept = data_in(self._new, new) or [] if before and new else []
        return [each for each in before if each not in kept]

    def _held_back(self, new: Resource, ignored: list[Change]) -> Iterator[Finding]:
        if self._new.facts and new.type == "terraform_data":
            return  # a module's record of how something was, which is meant to stay
        if ignored and new.type == "terraform_data" and new.lifecycle("postcondition"):
            if self._is_guarded(new):
                said = "This fails the plan of a cluster that was created with another value."
                yield self._finding(
                    "guarded", new, causes(ignored), Consequence(3, said), ("refused",)
                )
            return
        if found := [change for change in ignored if not self._arrives_otherwise(new, change)]:
            kept = _ONLY_NEW_NODES if is_node(new) else "It keeps its value until it is replaced."
            yield self._not_applied(new, found, f"ignore_changes holds this back. {kept}")

    def _is_guarded(self, record: Resource) -> bool:
        """In output with no facts: whether a record's condition reads a value that changes."""
        conditions = [check.get("condition") for check in blocks(record.lifecycle("postcondition"))]
        before, after = (side.read(conditions) for side in (self._old, self._new))
        return bool(self._predictor.comparer.delta(before, after).certainty)

    def _arrives_otherwise(self, resource: Resource, change: Change) -> bool:
        """Whether a running node gets an edit of its first config in some other way."""
        if resource_type(resource.type).holds == "applied config":
            nodes = references(resource.values.get("node"))
            return any(node.address in self._configured_live for node in nodes)
        if not str(change.path[0]).startswith("user_data"):
            return False
        if resource.address in self._configured_live:
            return True
        edited = [path for _, path in change.delta.files]
        return bool(edited and self._versions_in_place) and all(
            map(self._only_names_the_upgrade, edited)
        )

    def _only_names_the_upgrade(self, path: str) -> bool:
        """Whether each new line of a side file has a version that is installed in place."""
        before, after = (side.files.get(path, b"").splitlines() for side in (self._old, self._new))
        added = set(after).difference(before)
        return bool(added) and all(
            any(version in line for version in self._versions_in_place) for line in added
        )

    def _replaced(
        self, old: Resource, new: Resource, outcome: Outcome, why: tuple[Cause, ...]
    ) -> Finding:
        action = "replace" if outcome.replaced is Certainty.YES else "may_replace"
        severity, said = self._consequences.of_losing(old, for_good=False)
        risks = self._consequences.risks_of_losing(old, "replace")
        if why[0].attribute in ("count", "for_each"):
            said = f"How many there are is not known until the plan. {said}".strip()
        elif not resource_type(new.type).is_known and not said:
            said = "Which edits replace this type is not known; see the plan."
        if "prevent_destroy" in protections(new):
            action = "refused" if action == "replace" else action
            refusal = "prevent_destroy makes Terraform refuse such a plan."
            said = f"{refusal} Without it: {said}" if said else refusal
            risks += ("refused",)
        why += _as_causes(self._data_lost(old))
        return self._finding(action, new, why, Consequence(severity, said), risks)

    def _group(self, group: Resource, updates: list[Change]) -> Iterator[Finding]:
        """Takes out of `updates` those that decide the fate of an instance group's machines."""
        severity = 2 if self._consequences.duty(group).role == "control_plane" else 1
        if found := [change for change in updates if _is_for_new_machines(change)]:
            updates[:] = [change for change in updates if change not in found]
            if dig(group.values, ("update_policy", "type")) == "PROACTIVE":
                said = "The group replaces its machines, as its update policy is PROACTIVE."
                consequence = Consequence(severity, said)
                yield self._finding("rebuild", group, causes(found), consequence, ("replace",))
            else:
                yield self._not_applied(group, found, _ONLY_NEW_NODES)
        before, after = (sizes.get(group.address) for sizes in self._group_sizes)
        if before and after and after.is_below(before):
            updates[:] = [change for change in updates if change.path != ("target_size",)]
            is_autoscaled = before.is_autoscaled or after.is_autoscaled
            why = (Cause("machines" if is_autoscaled else "target_size", f"{before} → {after}"),)
            verb = "may delete" if is_autoscaled else "deletes"
            said = f"The group {verb} machines of its own choosing, without draining them."
            yield self._finding("shrink", group, why, Consequence(severity, said), ("destroy",))

    def _not_applied(self, resource: Resource, changes: list[Change], said: str) -> Finding:
        why = causes(changes, resource_type(resource.type))
        return self._finding("not_applied", resource, why, Consequence(0, said))

    def _meta_arguments(self, old: Resource, new: Resource) -> tuple[Cause, ...]:
        before, after = (
            {key: side.written.get(key) for key in _META_ARGUMENTS} for side in (old, new)
        )
        for side in (before, after):
            needed = items(side["depends_on"])
            side["depends_on"] = [
                e for e in needed if not self._is_guard_record(str(e).strip("${}"))
            ]
        if before == after:
            return ()
        found = self._predictor.comparer.changes(before, after)
        # A condition's source is too long to read here. A lifted protection has its own entry.
        paths = {change.path[:2]: change for change in found}
        return tuple(
            Cause(".".join(map(str, path)), "changes")
            if str(path[-1]).endswith("condition")
            else causes([change])[0]
            for path, change in paths.items()
            if path[-1] != "prevent_destroy" or is_true(change.new)
        )

    def _finding(
        self,
        action: str,
        resource: Resource,
        why: tuple[Cause, ...] = (),
        consequence: Consequence = _NO_CONSEQUENCE,
        risks: tuple[str, ...] = (),
    ) -> Finding:
        severity, said = consequence
        return Finding(action, self._new.name, resource.address, why, said, severity, risks)


def _as_causes(lost: list[Holder]) -> tuple[Cause, ...]:
    return tuple(Cause(f"{kind} {redact(name)}", "is deleted") for kind, name in lost)


def _is_for_new_machines(change: Change) -> bool:
    """Whether it is in what a group makes its machines from, on Google or on AWS."""
    return change.path[-1] == "instance_template" or change.path[0] == "mixed_instances_policy"
