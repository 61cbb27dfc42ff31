"""What a change means for each cluster as a whole, from its module's facts."""

from collections.abc import Iterator, Sequence

from constructs_lib.model.facts import NODE, Facts, PoolFacts
from constructs_lib.model.secrets_policy.redaction import redact
from constructs_lib.review.guard_findings import refusals
from constructs_lib.review.prediction.differences import Comparer
from constructs_lib.review.prediction.roles import machines_of
from constructs_lib.review.reading.stack import Stack
from constructs_lib.review.report import (
    KUBERNETES,
    ClusterChange,
    Finding,
    PoolChange,
    Size,
    StalePool,
    VersionChange,
)


def cluster_changes(
    old: Stack, new: Stack, findings: Sequence[Finding], comparer: Comparer
) -> Iterator[tuple[ClusterChange, list[Finding]]]:
    """Each with its guards' findings. `findings` are those of the stack's resources."""
    not_reached = {each.address for each in findings if each.action == "not_applied"}
    for module_id, facts in new.facts.items():
        before = old.facts.get(module_id, Facts(facts.module))
        refused = list(refusals(old, new, module_id, comparer))
        change = ClusterChange(
            new.name,
            module_id,
            refusals=tuple(each.rule for each in refused if each.is_certain),
            possible_refusals=tuple(each.rule for each in refused if not each.is_certain),
            versions=tuple(version_changes(before, facts)),
            resized=tuple(_resized(before, facts)) if module_id in old.facts else (),
            waiting=tuple(_waiting(before, facts)) if module_id in old.facts else (),
            stale=tuple(_stale(old, new, before, facts, not_reached, comparer)),
            addons_added=_only_in(facts.addons, before.addons),
            addons_removed=_only_in(before.addons, facts.addons),
        )
        if change != ClusterChange(new.name, module_id):
            yield change, [each.finding for each in refused]


def version_changes(old: Facts, new: Facts) -> Iterator[VersionChange]:
    for program, version in new.versions.items():
        sides = old.versions.get(program, version), version
        before, after = (redact(str(each).removeprefix("v")) for each in sides)
        if before != after:
            yield VersionChange(program, before, after, program in new.upgraded_in_place)


def _only_in(names: Sequence[str], others: Sequence[str]) -> tuple[str, ...]:
    return tuple(redact(str(name)) for name in names if name not in others)


def _waiting(old: Facts, new: Facts) -> Iterator[str]:
    for version in version_changes(old, new):
        if version.program == KUBERNETES and not version.in_place:
            yield KUBERNETES
    before, after = (
        {name: each.value for name, each in side.settings.items() if each.edit_class == "new_nodes"}
        for side in (old, new)
    )
    # The settings of a pool that comes or goes wait for nothing.
    has_same_pools = _by_name(old).keys() == _by_name(new).keys()
    names = before.keys() | after.keys() if has_same_pools else before.keys() & after.keys()
    yield from sorted(name for name in names if before.get(name) != after.get(name))


def _size(pool: PoolFacts | None) -> Size | None:
    """None where the user decides how many nodes there are."""
    if pool is None:
        return 0, 0
    if pool.group_size:
        return pool.group_size
    return (len(pool.nodes),) * 2 if pool.nodes or pool.machine else None


def _by_name(facts: Facts) -> dict[tuple[str, str], PoolFacts]:
    return {(pool.role, pool.name): pool for pool in facts.pools}


def _resized(old: Facts, new: Facts) -> Iterator[PoolChange]:
    before, after = _by_name(old), _by_name(new)
    for key in before | after:
        was, now = _size(before.get(key)), _size(after.get(key))
        if was and now and was != now:
            yield PoolChange(key[1], was, now)


def _stale(
    old: Stack, new: Stack, before: Facts, after: Facts, not_reached: set[str], comparer: Comparer
) -> Iterator[StalePool]:
    def is_edited(config: str) -> bool:
        name = config.removeprefix("local.")
        if any(name not in side.json.get("locals", {}) for side in (old, new)):
            return False
        return bool(comparer.delta(*(side.look_up("local", name) for side in (old, new))).certainty)

    earlier = _by_name(before)
    for key, pool in _by_name(after).items():
        was = earlier.get(key, pool)
        size: Size | None = 0, 0
        if pool.machine:
            count = len(not_reached.intersection(machines_of(new, pool)))
            size = count, count
        elif pool.group in not_reached:
            size = min(filter(None, (_size(was), _size(pool))), default=None)
        elif pool.config and pool.nodes:
            running = set(pool.nodes).intersection(was.nodes)
            count = sum(is_edited(pool.config.replace(NODE, node)) for node in running)
            size = count, count
        elif pool.config and is_edited(pool.config):
            size = None
        if size != (0, 0):
            yield StalePool(pool.name, size)
