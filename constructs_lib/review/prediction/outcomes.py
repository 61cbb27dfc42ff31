"""Decides for each resource whether it is updated or replaced, and follows that downstream."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field

from constructs_lib.review.prediction.differences import (
    MAYBE,
    SAME,
    Certainty,
    Change,
    Comparer,
    Delta,
    combined,
)
from constructs_lib.review.prediction.resource_types import resource_type
from constructs_lib.review.reading.stack import Resource, Stack
from constructs_lib.review.reading.values import (
    Path,
    Reference,
    Value,
    blocks,
    dig,
    is_scalar,
    is_true,
    items,
    names,
    references,
    scalar_text,
)

# Provider settings that choose the account, region or cluster, unless a resource does so itself.
_PLACES = (
    *("assume_role", "assume_role_with_web_identity", "profile", "shared_config_files"),
    *("shared_credentials_files", "project", "region", "zone", "auth_url", "cloud"),
    *("project_domain_id", "project_domain_name", "tenant_id", "tenant_name", "config_context"),
    *("config_path", "config_paths", "host"),
)
_STABLE_ATTRIBUTES = ("arn", "id", "name", "self_link")
_WAITS = ("depends_on",)
_CERTAINTY = {"replace": Certainty.YES, "may_replace": Certainty.MAYBE}


@dataclass
class Outcome:
    # By effect: one of those in the resource_types package, or "ignored".
    changes: dict[str, list[Change]] = field(default_factory=dict)

    @property
    def replaced(self) -> Certainty:
        found = (_CERTAINTY[effect] for effect in self.changes if effect in _CERTAINTY)
        return max(found, default=Certainty.NO)

    @property
    def delta(self) -> Delta:
        """Of all that Terraform will act on."""
        applied = (changes for effect, changes in self.changes.items() if effect != "ignored")
        return combined(change.delta for changes in applied for change in changes)


class Predictor:
    def __init__(
        self, old: Mapping[str, Stack], new: Mapping[str, Stack], edited: Container[tuple[str, str]]
    ) -> None:
        self._old, self._new = old, new
        self._outcomes: dict[tuple[str, str], Outcome] = {}
        self.comparer = Comparer(edited, self._follow)

    def outcome(self, stack: str, address: str) -> Outcome:
        """Empty unless the resource is on both sides."""
        if (stack, address) not in self._outcomes:
            self._outcomes[stack, address] = Outcome()  # ends a cycle
            old, new = (_resource(side, stack, address) for side in (self._old, self._new))
            changes: dict[str, list[Change]] = {}
            for effect, change in self._effects(stack, old, new) if old and new else ():
                if effect == "replace" and change.delta.certainty is Certainty.MAYBE:
                    effect = "may_replace"
                changes.setdefault(effect, []).append(change)
            self._outcomes[stack, address] = Outcome(changes)
        return self._outcomes[stack, address]

    def _effects(self, stack: str, old: Resource, new: Resource) -> Iterator[tuple[str, Change]]:
        ignored = self._ignored(stack, new)
        for change in self.comparer.changes(old.values, new.values):
            yield "ignored" if _covers(ignored, change.path) else _effect(old, new, change), change
        if new.is_data:
            yield from (("in_place", change) for change in self._reasons_to_wait(stack, new))
            return
        kind = resource_type(new.type)
        for path in self._ignored(stack, old):
            if not _covers(ignored, path) and (not path or kind.effect(path) != "in_place"):
                # Edits that were held back until now take effect.
                was = old.lifecycle("ignore_changes")
                change = Change(
                    ("lifecycle", "ignore_changes"), was, new.lifecycle("ignore_changes"), MAYBE
                )
                yield "may_replace", change
                break
        for trigger in self._new[stack].references_in(new.lifecycle("replace_triggered_by")):
            delta = self._follow(trigger) if trigger.path else self._pending(trigger)
            if delta.certainty:
                yield "replace", Change(("replace_triggered_by",), None, None, delta)
        before, after = _provider(self._old[stack], old), _provider(self._new[stack], new)
        if before == after:
            return
        for key in _PLACES:
            place, new_place = before.get(key), after.get(key)
            if key not in new.values and place != new_place:
                yield "may_replace", Change(("provider", key), place, new_place, MAYBE)

    def _reasons_to_wait(self, stack: str, data: Resource) -> Iterator[Change]:
        """Terraform reads a data source only at apply if what it depends on will change."""
        needed = self._new[stack].references_in(data.written.get("depends_on"))
        needed += references(data.values)
        delta = combined(self._pending(each) for each in needed if each.stack == stack)
        if delta.certainty:
            yield Change(_WAITS, None, None, delta._replace(files=frozenset()))

    def _pending(self, reference: Reference) -> Delta:
        """Whether anything at all is planned for a resource."""
        deltas = []
        for resource, _ in self._targets(reference):
            outcome = self.outcome(reference.stack, resource.address)
            if outcome.changes:
                deltas.append(outcome.delta._replace(upstream=(resource.address, "changes")))
        return combined(deltas)

    def _follow(self, reference: Reference) -> Delta:
        stack, address = reference.stack, reference.address
        if stack not in self._old or stack not in self._new:
            return SAME
        if address.startswith("var."):
            defaults = (side[stack].variable_default(address) for side in (self._old, self._new))
            changed = self.comparer.delta(*defaults).certainty
            return MAYBE._replace(upstream=(address, "has a new default")) if changed else SAME
        return combined(self._attribute(stack, *target) for target in self._targets(reference))

    def _attribute(self, stack: str, new: Resource, path: Path) -> Delta:
        old = _resource(self._old, stack, new.address)
        if old is None:
            return MAYBE._replace(upstream=(new.address, "is new"))
        outcome = self.outcome(stack, new.address)
        if not outcome.changes:
            return SAME
        if new.is_data:
            only_waits = all(each.path == _WAITS for each in outcome.changes.get("in_place", []))
            fate = "is not read until the apply" if only_waits else "changes"
            return outcome.delta.at_most(Certainty.MAYBE)._replace(upstream=(new.address, fate))
        if path and dig(new.values, path) is not None:
            if not outcome.replaced and _covers(self._ignored(stack, new), path):
                return SAME
            delta = self.comparer.delta(dig(old.values, path), dig(new.values, path))
            is_origin = delta.certainty and not delta.upstream
            return delta._replace(upstream=(new.address, "changes")) if is_origin else delta
        if outcome.replaced:
            fate = "is replaced" if outcome.replaced is Certainty.YES else "may be replaced"
            return Delta(outcome.replaced, outcome.delta.files, (new.address, fate))
        kind = resource_type(new.type)
        if path and path[0] in kind.volatile:
            return outcome.delta._replace(upstream=(new.address, "changes"))
        if not path or ("*" in kind.volatile and path[0] not in _STABLE_ATTRIBUTES):
            return outcome.delta.at_most(Certainty.MAYBE)._replace(
                upstream=(new.address, "changes")
            )
        return SAME

    def _targets(self, reference: Reference) -> list[tuple[Resource, Path]]:
        return self._new[reference.stack].targets(reference)

    def _ignored(self, stack: str, resource: Resource) -> list[Path]:
        listed = [str(entry) for entry in items(resource.lifecycle("ignore_changes"))]
        if "all" in listed:
            return [()]
        # An entry is an attribute's path, which is read like that in a reference to any resource.
        as_references = [f"any_type.any_name.{entry.strip('${}')}" for entry in listed]
        return [reference.path for reference in self._new[stack].references_in(as_references)]


def _resource(side: Mapping[str, Stack], stack: str, address: str) -> Resource | None:
    return side[stack].resources.get(address) if stack in side else None


def _provider(stack: Stack, resource: Resource) -> dict[str, Value]:
    written = resource.written.get("provider", resource.type.split("_")[0])
    name, _, alias = str(written).partition(".")
    configs = blocks(stack.json.get("provider", {}).get(name))
    config = next((config for config in configs if config.get("alias", "") == alias), {})
    # Helm's provider names its cluster in a block.
    return config | next(iter(blocks(config.get("kubernetes"))), {})


def _covers(entries: list[Path], path: Path) -> bool:
    for entry in entries:
        # A block that stands alone has no position in our paths.
        if names(path)[: len(names(entry))] == names(entry) and all(
            (ours or 0) == theirs
            for ours, theirs in zip(_positions(path), _positions(entry), strict=False)
            if theirs is not None
        ):
            return True
    return False


def _positions(path: Path) -> Iterator[int | None]:
    for key, following in zip(path, (*path[1:], None), strict=False):
        if isinstance(key, str):
            yield following if isinstance(following, int) else None


def _effect(old: Resource, new: Resource, change: Change) -> str:
    if new.is_data:
        return "in_place"
    if change.path[0] in ("count", "for_each"):
        return "may_replace"
    kind = resource_type(new.type)
    switch = kind.replace_if.get(str(change.path[0]))
    # A switch that locks a value counts once it has been applied.
    if switch and is_true((old if switch == "immutable" else new).values.get(switch)):
        return "replace"
    effect = kind.effect(change.path)
    if effect == "replace_if_set":
        return "replace" if change.old is None or change.new is None else "in_place"
    before, after = _size(change.old), _size(change.new)
    if effect == "never_shrinks":
        return effect if before and after and after < before else "in_place"
    if effect != "grow_only":
        return effect
    if before is None or after is None:
        return "may_replace"
    return "replace" if after < before else "in_place"


def _size(value: Value) -> tuple[int, ...] | None:
    """Of a number, or of a version such as v1.12."""
    parts = (scalar_text(value) if is_scalar(value) else "").removeprefix("v").split(".")
    return tuple(map(int, parts)) if all(part.isdecimal() for part in parts) else None
