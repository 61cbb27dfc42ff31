"""What a review finds. Nothing in here holds a secret."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

# What --fail-on takes.
RISKS = ("destroy", "replace", "restart", "refused", "access")
# As the facts name it among their versions.
KUBERNETES = "Kubernetes"
# How an entry is headed, the most risky first.
ACTIONS = {
    "orphan": "Left running",
    "guarded": "Stops at",
    "fails": "Fails at",
    "remove": "Removes",
    "prune": "Deletes from",
    "shrink": "Shrinks",
    "replace": "Replaces",
    "refused": "Cannot replace",
    "rebuild": "Rebuilds",
    "may_replace": "May replace",
    "restart": "Restarts",
    "unprotect": "Unprotects",
    "not_applied": "Does not reach",
    "add": "Adds",
    "update": "Changes",
    "move": "Moves",
    "drop": "Drops",
}
_RANKS = {action: rank for rank, action in enumerate(ACTIONS)}
_LOSSES = ("remove", "replace", "may_replace", "orphan")

# The fewest nodes and the most. They differ in a pool that scales by itself.
Size = tuple[int, int]


class Cause(NamedTuple):
    attribute: str
    detail: str
    # The detail without the names that differ from node to node.
    general: str = ""


@dataclass(frozen=True)
class Finding:
    action: str
    stack: str
    # Empty when it is about the stack as a whole.
    address: str
    causes: tuple[Cause, ...] = ()
    consequence: str = ""
    # 3 can cost the cluster or its data, 2 interrupts it, 1 costs a node, 0 is routine.
    severity: int = 0
    risks: tuple[str, ...] = ()

    @property
    def is_minor_loss(self) -> bool:
        """What goes holds no machine, data, address or key."""
        return self.action in _LOSSES and not {"destroy", "replace"} & set(self.risks)

    @property
    def is_disruption(self) -> bool:
        if self.is_minor_loss:
            return bool(self.severity or self.risks)
        return _RANKS[self.action] < _RANKS["not_applied"]


@dataclass(frozen=True)
class AccessChange:
    stack: str
    added: bool
    kind: str
    who: str
    what: str
    to: str
    widens: bool
    to_everyone: bool
    reason: str


@dataclass
class FileEdit:
    """One edit, with every stack and path that it is made in."""

    lines: list[str]
    places: list[tuple[str, str]] = field(default_factory=list)
    # The stacks and addresses that read those files.
    feeds: list[tuple[str, str]] = field(default_factory=list)


@dataclass(frozen=True)
class VersionChange:
    program: str
    old: str
    new: str
    # The deploy upgrades the running nodes, so they need no replacing for it.
    in_place: bool


@dataclass(frozen=True)
class PoolChange:
    pool: str
    old: Size
    new: Size


@dataclass(frozen=True)
class StalePool:
    """A pool with running nodes that get the edit only when they are replaced."""

    pool: str
    # None where the user decides how many nodes there are.
    nodes: Size | None


@dataclass(frozen=True)
class ClusterChange:
    stack: str
    module_id: str
    # The rules that the edit breaks, like "pod_cidr is fixed".
    refusals: tuple[str, ...] = ()
    possible_refusals: tuple[str, ...] = ()
    versions: tuple[VersionChange, ...] = ()
    resized: tuple[PoolChange, ...] = ()
    stale: tuple[StalePool, ...] = ()
    # The changed settings, and Kubernetes, that the deploy does not bring to running nodes.
    waiting: tuple[str, ...] = ()
    addons_added: tuple[str, ...] = ()
    addons_removed: tuple[str, ...] = ()


@dataclass(frozen=True)
class MissingOutput:
    """One side of the comparison lacks all of its output, or some."""

    # The folder or revision.
    side: str
    reason: str
    # The stacks or paths that the reason is about.
    names: tuple[str, ...] = ()
    # True if there was nothing to miss, as the project had no stack then.
    had_none: bool = False


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    access: list[AccessChange] = field(default_factory=list)
    edits: list[FileEdit] = field(default_factory=list)
    clusters: list[ClusterChange] = field(default_factory=list)
    missing_output: list[MissingOutput] = field(default_factory=list)

    def disruptions(self) -> list[Finding]:
        found = [each for each in self.findings if each.is_disruption]
        return sorted(found, key=lambda each: (-each.severity, _RANKS[each.action]))

    def not_applied(self) -> list[Finding]:
        return [each for each in self.findings if each.action == "not_applied"]

    def rest(self) -> list[Finding]:
        found = [e for e in self.findings if not e.is_disruption and e.action != "not_applied"]
        return sorted(found, key=lambda each: _RANKS[each.action])

    def stacks(self) -> list[str]:
        names = {finding.stack for finding in self.findings} | {row.stack for row in self.access}
        names |= {cluster.stack for cluster in self.clusters}
        return sorted(names | {stack for edit in self.edits for stack, _ in edit.places})

    def counts(self) -> Counter[str]:
        """A resource that is replaced, say, does not also count as changed."""
        said = {(each.stack, each.address) for each in self.findings if each.action != "update"}
        counts = Counter(
            "minor_loss" if each.is_minor_loss else each.action
            for each in self.findings
            if each.action != "update" or (each.stack, each.address) not in said
        )
        counts.update("everyone" for row in self.access if row.widens and row.to_everyone)
        counts.update("wider" if row.widens else "other_access" for row in self.access)
        counts.update("file" for edit in self.edits for _ in edit.places)
        return counts

    def risks(self) -> set[str]:
        """Output that cannot be read may hide anything, so it has them all."""
        if not all(each.had_none for each in self.missing_output):
            return set(RISKS)
        risks = {risk for finding in self.findings for risk in finding.risks}
        versions = (version for cluster in self.clusters for version in cluster.versions)
        if any(version.in_place and version.program == KUBERNETES for version in versions):
            risks.add("restart")
        return risks | {"access" for row in self.access if row.widens}
