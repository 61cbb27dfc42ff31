"""The rows of the access table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from constructs_lib.review.access.coverage import FlowCoverage, PermissionCoverage
from constructs_lib.review.access.exposure import exposures
from constructs_lib.review.access.firewalls import flows
from constructs_lib.review.access.grants import Flow, Permission
from constructs_lib.review.access.iam import iam_permissions
from constructs_lib.review.access.rbac import rbac_permissions
from constructs_lib.review.reading.stack import Stack
from constructs_lib.review.report import AccessChange

_Grant = TypeVar("_Grant", Flow, Permission)
_EVERYONE = {
    *("*", "allAuthenticatedUsers", "allUsers", "anyone", "Group system:authenticated"),
    *("Group system:unauthenticated", "User system:anonymous"),
}


def access_changes(old: Stack | None, new: Stack) -> list[AccessChange]:
    return [*_flow_rows(old, new), *_permission_rows(old, new)]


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
    for flow, added, widens in _differences(*sides, lambda side: FlowCoverage(side).covers):
        ends = (flow.group, str(flow.peer)) if flow.outbound else (str(flow.peer), flow.group)
        is_open = not isinstance(flow.peer, str) and flow.peer.prefixlen <= 1 and not flow.outbound
        what = "deny " * flow.denied + flow.service + " out" * flow.outbound
        yield AccessChange(
            new.name, added, "network", ends[0], what, ends[1], widens, is_open, flow.reason
        )


def _permission_rows(old: Stack | None, new: Stack) -> Iterator[AccessChange]:
    before, after = _permissions(old, new) if old else [], _permissions(new, old)
    actions: dict[AccessChange, list[str]] = {}
    for each, added, widens in _differences(before, after, lambda s: PermissionCoverage(s).covers):
        condition = f"only if {each.condition}" if each.condition else ""
        is_open = each.who in _EVERYONE
        row = AccessChange(
            new.name,
            added,
            each.kind,
            each.who,
            "deny " * each.denied,
            each.target,
            widens,
            is_open,
            condition,
        )
        actions.setdefault(row, []).append(each.action)
    for row, listed in actions.items():
        yield replace(row, what=row.what + ", ".join(listed))


def _permissions(stack: Stack, other_side: Stack | None) -> list[Permission]:
    return [*exposures(stack, other_side), *iam_permissions(stack), *rbac_permissions(stack)]
