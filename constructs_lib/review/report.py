"""What a review finds. Nothing in here holds a secret."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

# By action: how an entry is headed, and the risk that --fail-on knows it by.
ACTIONS = {
    "orphan": ("Left running", "destroy"),
    "guarded": ("May be refused by", None),
    "fails": ("Fails at", None),
    "remove": ("Removes", "destroy"),
    "shrink": ("Shrinks", "destroy"),
    "replace": ("Replaces", "replace"),
    "refused": ("Cannot replace", "replace"),
    "rebuild": ("Rebuilds", "replace"),
    "may_replace": ("May replace", "replace"),
    "restart": ("Restarts", None),
    "unprotect": ("Unprotects", None),
    "not_applied": ("Does not reach", None),
    "add": ("Adds", None),
    "update": ("Changes", None),
    "move": ("Moves", None),
    "drop": ("Drops", None),
}
_DISRUPTIVE = list(ACTIONS)[: list(ACTIONS).index("not_applied")]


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


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    access: list[AccessChange] = field(default_factory=list)
    edits: list[FileEdit] = field(default_factory=list)

    def disruptions(self) -> list[Finding]:
        found = [finding for finding in self.findings if finding.action in _DISRUPTIVE]
        return sorted(found, key=lambda each: (-each.severity, _DISRUPTIVE.index(each.action)))

    def not_applied(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.action == "not_applied"]

    def rest(self) -> list[Finding]:
        shown = {*_DISRUPTIVE, "not_applied"}
        found = [finding for finding in self.findings if finding.action not in shown]
        return sorted(found, key=lambda each: list(ACTIONS).index(each.action))

    def stacks(self) -> list[str]:
        names = {finding.stack for finding in self.findings} | {row.stack for row in self.access}
        return sorted(names | {stack for edit in self.edits for stack, _ in edit.places})

    def counts(self) -> Counter[str]:
        """A resource that is replaced, say, does not also count as changed."""
        said = {(each.stack, each.address) for each in self.findings if each.action != "update"}
        counts = Counter(
            each.action
            for each in self.findings
            if each.action != "update" or (each.stack, each.address) not in said
        )
        counts.update("everyone" for row in self.access if row.widens and row.to_everyone)
        counts.update("wider" if row.widens else "other_access" for row in self.access)
        counts.update("file" for edit in self.edits for _ in edit.places)
        return counts

    def risks(self) -> set[str]:
        risks = {risk for finding in self.findings if (risk := ACTIONS[finding.action][1])}
        return risks | {"access" for row in self.access if row.widens}
