"""The rows of the access table."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from constructs_lib.review.access.coverage import FlowCoverage, PermissionCoverage
from constructs_lib.review.access.exposure import exposures, open_metadata, pool
from constructs_lib.review.access.firewalls import flows, stated_flows
from constructs_lib.review.access.grants import Flow, Permission
from constructs_lib.review.access.iam import iam_permissions
from constructs_lib.review.access.logins import login_permissions
from constructs_lib.review.access.rbac import rbac_permissions
from constructs_lib.review.prediction.outcomes import Predictor
from constructs_lib.review.reading.stack import Stack
from constructs_lib.review.report import AccessChange
from constructs_lib.review.wording import some_of

_Grant = TypeVar("_Grant", Flow, Permission)
_EVERYONE = {
    *("*", "0.0.0.0/0", "::/0", "allAuthenticatedUsers", "allUsers", "anyone"),
    *("Group system:authenticated", "Group system:unauthenticated", "User system:anonymous"),
}
_HELD_BACK = "Not for what is running: ignore_changes"


def access_changes(old: Stack | None, new: Stack, predictor: Predictor) -> list[AccessChange]:
    rows = _rows(old, new)
    if not (rows and old and (applied := _as_applied(old, new, predictor))):
        return rows
    effective = set(_rows(old, applied))
    return [row if row in effective else replace(row, reason=_HELD_BACK) for row in rows]


def _rows(old: Stack | None, new: Stack) -> list[AccessChange]:
    return [*_flow_rows(old, new), *_permission_rows(old, new)]


def _as_applied(old: Stack, new: Stack, predictor: Predictor) -> Stack | None:
    """`new` with the old values that ignore_changes keeps, if there are any."""
    held = {}
    for address, resource in new.resources.items():
        outcome = predictor.outcome(new.name, address)
        if "ignored" in outcome.changes and not outcome.replaced:
            before = old.resources[address].values
            keys = (str(change.path[0]) for change in outcome.changes["ignored"])
            kept = {key: before.get(key) for key in keys}
            held[address] = replace(resource, values=resource.values | kept)
    applied = copy.copy(new)
    applied.resources = new.resources | held
    return applied if held else None


def _differences(
    old: Sequence[_Grant],
    new: Sequence[_Grant],
    coverage: Callable[[Sequence[_Grant]], Callable[[_Grant], bool]],
) -> Iterator[tuple[_Grant, bool, bool]]:
    """Each grant that comes or goes, whether it comes, and whether that widens access."""
    for added, side, other in ((True, new, old), (False, old, new)):
        kept = set(other)
        different = [grant for grant in dict.fromkeys(side) if grant not in kept]
        covers = coverage(other if different else ())
        for grant in different:
            yield grant, added, added != grant.denied and not covers(grant)


def _flow_rows(old: Stack | None, new: Stack) -> Iterator[AccessChange]:
    sides = flows(old) if old else [], flows(new)
    makes_no_rules = not any(sides)
    if makes_no_rules and old and old.facts and new.facts:
        sides = stated_flows(old), stated_flows(new)
    for flow, added, widens in _differences(*sides, lambda side: FlowCoverage(side).covers):
        ends = (flow.group, str(flow.peer)) if flow.outbound else (str(flow.peer), flow.group)
        is_open = not isinstance(flow.peer, str) and flow.peer.prefixlen <= 1 and not flow.outbound
        what = f"deny {flow.service}" if flow.denied else flow.service
        if flow.outbound:
            what += " out"
        row = AccessChange(
            new.name, added, "network", ends[0], what, ends[1], widens, is_open, flow.reason
        )
        if makes_no_rules:
            row = replace(row, widens=False, reason=f"For your own firewall: {flow.reason}")
        yield row


def _permission_rows(old: Stack | None, new: Stack) -> Iterator[AccessChange]:
    before, after = _permissions(old, new) if old else [], _permissions(new, old)
    # Like permissions share a row: one holder's actions, or the machines of one pool.
    rows: dict[AccessChange, list[Permission]] = {}
    for each, added, widens in _differences(before, after, lambda s: PermissionCoverage(s).covers):
        condition = f"only if {each.condition}" if each.condition else ""
        is_open = each.who in _EVERYONE
        denial = "deny " if each.denied else ""
        row = AccessChange(
            new.name,
            added,
            each.kind,
            pool(each.who) if each.who == each.machine else each.who,
            each.action if each.machine else denial,
            pool(each.target) if each.target == each.machine else each.target,
            widens,
            is_open,
            ". ".join(filter(None, [condition, each.note])),
        )
        rows.setdefault(row, []).append(each)
    for row, listed in rows.items():
        if not (first := listed[0]).machine:
            yield replace(row, what=row.what + ", ".join(each.action for each in listed))
            continue
        machines = some_of([each.machine for each in listed], 1)
        yield (
            replace(row, who=machines) if first.who == first.machine else replace(row, to=machines)
        )


def _permissions(stack: Stack, other_side: Stack | None) -> list[Permission]:
    found = [*exposures(stack, other_side), *iam_permissions(stack), *rbac_permissions(stack)]
    if other_side is None or other_side.facts:
        found += [*open_metadata(stack), *login_permissions(stack)]
    return found
