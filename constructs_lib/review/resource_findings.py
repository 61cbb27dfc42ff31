"""What happens to each resource of a stack that is on both sides."""

from collections.abc import Iterator

from constructs_lib.review.causes import causes
from constructs_lib.review.prediction.consequences import Consequences, is_node, protections, role
from constructs_lib.review.prediction.differences import Certainty, Change
from constructs_lib.review.prediction.outcomes import Outcome, Predictor
from constructs_lib.review.prediction.resource_types import resource_type
from constructs_lib.review.reading.stack import Resource, Stack
from constructs_lib.review.reading.values import blocks, dig, is_true, references, whole_number
from constructs_lib.review.report import Cause, Finding

_META_ARGUMENTS = ("depends_on", "lifecycle", "provider")
_ONLY_NEW_NODES = "Running nodes keep what they have; only a new or replaced node gets this."

_GUARDED = "This fails the plan of a cluster that was created with another value."
_SENT_TO_NODE = "Sent to the running node. A setting that needs a reboot may wait for one."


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
            for reference in references(each.values.get("node"))
        }
        self._consequences = Consequences(old, filter(self._goes_down, old.resources.values()))

    def __iter__(self) -> Iterator[Finding]:
        for address, old in self._old.resources.items():
            new = self._new.resources.get(address)
            if new is None:
                yield self._removed(old)
                continue
            if old.moved_from:
                yield self._finding("move", new, (Cause("moved", f"from {old.moved_from}"),))
            yield from self._changed(old, new, self._predictor.outcome(self._new.name, address))
        for address, new in self._new.resources.items():
            if address not in self._old.resources:
                yield self._finding("add", new)

    def _goes_down(self, old: Resource) -> bool:
        if old.address not in self._new.resources:
            return old.address.split("[")[0] not in self._forgotten
        outcome = self._predictor.outcome(self._new.name, old.address)
        return bool(outcome.replaced or outcome.changes.keys() & {"rebuild", "restart"})

    def _removed(self, old: Resource) -> Finding:
        if old.is_data:
            return self._finding("drop", old)
        if not self._goes_down(old):
            said = "A removed block takes it out of the state; nothing manages it any more."
            return self._finding("orphan", old, (), said, 1)
        severity, said = self._consequences.of_losing(old, for_good=True)
        for protection in protections(old):
            if protection != "prevent_destroy":
                said += f" The apply fails while {protection} is on."
            elif self._new.has_block(old.address):
                said += " prevent_destroy makes Terraform refuse the plan."
            else:
                said += " Its prevent_destroy is removed with it, and so does not protect it."
        return self._finding("remove", old, (), said.strip(), severity)

    def _changed(self, old: Resource, new: Resource, outcome: Outcome) -> Iterator[Finding]:
        kind, changes = resource_type(new.type), dict(outcome.changes)
        if lifted := [name for name in protections(old) if name not in protections(new)]:
            why = tuple(Cause(name, "is switched off") for name in lifted)
            yield self._finding("unprotect", new, why, "Terraform can now destroy it.", 1)
        if outcome.replaced:
            forcing = changes.pop("replace", None) or changes.pop("may_replace")
            yield self._replaced(old, new, outcome, causes(forcing, kind))
            if outcome.replaced is Certainty.YES:
                # The new one has all the edits. Those in files show in their diffs.
                others = (change for listed in changes.values() for change in listed)
                changes = {"in_place": [change for change in others if not change.delta.files]}
        if found := changes.pop("never_shrinks", None):
            said = "A disk can only grow: the plan passes, and the cloud then refuses the apply."
            yield self._finding("fails", new, causes(found, kind), said, 2)
        if found := changes.pop("rebuild", None):
            severity, said = self._consequences.of_losing(old, for_good=False)
            said = said.replace(
                "The machine and its local disks are deleted", "Its root disk is wiped"
            )
            yield self._finding("rebuild", new, causes(found, kind), said, severity)
        if found := changes.pop("restart", None):
            severity, said = self._consequences.of_restarting(old)
            yield self._finding("restart", new, causes(found, kind), said, severity)
        found = changes.pop("ignored", [])
        if found and new.type == "terraform_data" and new.lifecycle("postcondition"):
            if self._is_guarded(new):
                yield self._finding("guarded", new, causes(found, kind), _GUARDED, 3)
            else:
                changes["recorded"] = found
            found = []
        if new.address in self._configured_live:
            found = [change for change in found if not str(change.path[0]).startswith("user_data")]
        if found:
            kept = _ONLY_NEW_NODES if is_node(new) else "It keeps its value until it is replaced."
            said = f"ignore_changes holds this back. {kept}"
            yield self._finding("not_applied", new, causes(found, kind), said)
        if found := changes.pop("first_boot", None):
            said = f"This is read at first boot. {_ONLY_NEW_NODES}"
            yield self._finding("not_applied", new, causes(found, kind), said)
        updates = [change for listed in changes.values() for change in listed]
        if kind.holds == "group" and not outcome.replaced:
            yield from self._group(new, updates)
        if why := causes(updates, kind) + self._meta_arguments(old, new):
            said = _SENT_TO_NODE * bool(kind.holds == "applied config" and updates)
            yield self._finding("update", new, why, "" if outcome.replaced else said)

    def _is_guarded(self, record: Resource) -> bool:
        """A record of a cluster's first settings matters if a condition reads one that changes."""
        conditions = [check.get("condition") for check in blocks(record.lifecycle("postcondition"))]
        before, after = (side.read(conditions) for side in (self._old, self._new))
        return bool(self._predictor.comparer.delta(before, after).certainty)

    def _replaced(
        self, old: Resource, new: Resource, outcome: Outcome, why: tuple[Cause, ...]
    ) -> Finding:
        action = "replace" if outcome.replaced is Certainty.YES else "may_replace"
        severity, said = self._consequences.of_losing(old, for_good=False)
        if why[0].attribute in ("count", "for_each"):
            said = f"How many there are is not known until the plan. {said}".strip()
        elif not resource_type(new.type).is_known and not said:
            said = "Which edits replace this type is not known; see the plan."
        if "prevent_destroy" in protections(new):
            action = "refused" if action == "replace" else action
            said = f"prevent_destroy makes Terraform refuse such a plan. Without it: {said}"
            said = said.removesuffix(" Without it: ")
        return self._finding(action, new, why, said, severity)

    def _group(self, group: Resource, updates: list[Change]) -> Iterator[Finding]:
        """Takes out of `updates` those that decide the fate of an instance group's machines."""
        severity = 2 if role(group) == "master" else 1
        for change in list(updates):
            why = causes([change])
            sizes = whole_number(change.old), whole_number(change.new)
            if change.path[-1] == "instance_template":
                if dig(group.values, ("update_policy", "type")) == "PROACTIVE":
                    said = "The group replaces its machines, as its update policy is PROACTIVE."
                    yield self._finding("rebuild", group, why, said, severity)
                else:
                    yield self._finding("not_applied", group, why, _ONLY_NEW_NODES)
            elif (
                change.path == ("target_size",)
                and sizes[1] is not None
                and sizes[1] < (sizes[0] or 0)
            ):
                said = "The group deletes machines of its own choosing, without draining them."
                yield self._finding("shrink", group, why, said, severity)
            else:
                continue
            updates.remove(change)

    def _meta_arguments(self, old: Resource, new: Resource) -> tuple[Cause, ...]:
        before, after = (
            {key: side.written.get(key) for key in _META_ARGUMENTS} for side in (old, new)
        )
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
        consequence: str = "",
        severity: int = 0,
    ) -> Finding:
        return Finding(action, self._new.name, resource.address, why, consequence, severity)
