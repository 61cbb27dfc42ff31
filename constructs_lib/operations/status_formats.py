"""Writes clusters' statuses for people, and for programs."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from constructs_lib.model.errors import printable
from constructs_lib.operations.status import ClusterStatus, NodeStatus


def as_json(statuses: Sequence[ClusterStatus]) -> str:
    clusters = [{"is_healthy": each.is_healthy} | asdict(each) for each in statuses]
    return json.dumps({"clusters": clusters}, indent=2) + "\n"


def as_lines(statuses: Sequence[ClusterStatus]) -> str:
    """One for each cluster."""
    return as_columns([(each.name, _verdict(each), _summary(each)) for each in statuses])


def in_detail(status: ClusterStatus) -> str:
    if status.error:
        return f"{status.name}  {_verdict(status)}\n{printable(status.error)}\n"
    heading = "NODE", "ROLE", "POOL", "HEALTH", "VERSION", "CERTIFICATES", "STALE"
    members = ", ".join(
        f"{member.name} {'up' if member.is_healthy else 'DOWN'}" for member in status.members
    )
    table = as_columns([heading, *map(_row, status.nodes)])
    return f"{as_lines([status])}\n{table}\netcd: {printable(members) or 'no member is known'}\n"


def as_columns(rows: Sequence[Sequence[str]]) -> str:
    cells = [[printable(cell.replace("\n", " ")) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in cells)


def _verdict(status: ClusterStatus) -> str:
    if status.error:
        return "UNREACHABLE"
    return "healthy" if status.is_healthy else "UNHEALTHY"


def _summary(status: ClusterStatus) -> str:
    if status.error:
        return " ".join(status.error.split())[:200]
    healthy = sum(node.trouble is None for node in status.nodes)
    up = sum(member.is_healthy for member in status.members)
    hours = status.newest_snapshot_hours
    parts = [
        " and ".join(sorted(set(status.api_servers.values()))),
        f"{healthy} of {len(status.nodes)} nodes healthy",
        f"{sum(bool(node.stale) for node in status.nodes)} stale",
        *(f"{edit} waits for a roll" for edit in status.waiting_edits),
        f"etcd {up} of {len(status.members)}" if status.members else "",
        f"certificates last {status.fewest_days} days",
        "no snapshot found" if hours is None else f"newest snapshot {hours} h old",
    ]
    return ", ".join(filter(None, parts))


def _row(node: NodeStatus) -> tuple[str, ...]:
    days = min(node.certificate_days.values(), default=None)
    return (
        node.name,
        node.role.replace("_", " "),
        node.pool,
        node.trouble or "healthy",
        node.version,
        "" if days is None else f"{days} days",
        "; ".join(node.stale) or "no",
    )
