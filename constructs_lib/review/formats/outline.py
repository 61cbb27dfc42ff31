"""What the text and Markdown reports both say: the verdict, and like findings as one entry."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from constructs_lib.review.report import ACTIONS, AccessChange, Cause, Finding, Report
from constructs_lib.review.wording import counted

NO_CHANGE = "No change."
NOT_A_PLAN = (
    "This is not a plan: it compares generated files, and cannot see state, drift or what data "
    "sources return. Run `cdktf diff` for a plan."
)
DISRUPTIONS = "Removed, replaced or at risk"
NOT_APPLIED = "Edits that will not reach what is running"
ACCESS = "Access"
FILES = "Files"
REST = "Other changes"

_VERDICT = {
    "orphan": "left running without state",
    "guarded": "guarded against this edit",
    "fails": "refused by the cloud",
    "remove": "removed",
    "shrink": "shrunk",
    "replace": "replaced",
    "refused": "blocked by prevent_destroy",
    "rebuild": "rebuilt",
    "may_replace": "may be replaced",
    "wider": "access widened",
    "restart": "restarted",
    "unprotect": "unprotected",
    "not_applied": "not reached",
}
# Control characters, and those that reorder or hide the text around them.
_UNPRINTABLE = re.compile(
    "[\0-\x08\n-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff]"
)


@dataclass
class Entry:
    action: str
    stacks: list[str]
    addresses: list[str]
    causes: Sequence[Cause]
    consequence: str

    @property
    def heading(self) -> str:
        return ACTIONS[self.action][0]


def printable(text: str) -> str:
    """On one line, with nothing that a terminal or browser would act on."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def verdict(report: Report) -> str:
    counts = report.counts()
    to_everyone = {"wider": f" ({counts['everyone']} to everyone)"} if counts["everyone"] else {}
    parts = [
        f"{counts[key]} {words}{to_everyone.get(key, '')}"
        for key, words in _VERDICT.items()
        if counts[key]
    ]
    others = sum(counts[key] for key in ("update", "move", "drop"))
    parts += [
        words
        for number, words in (
            (counts["other_access"], counted(counts["other_access"], "other access change")),
            (counts["file"], f"{counted(counts['file'], 'file')} edited"),
            (counts["add"], f"{counts['add']} added"),
            (others, f"{others} changed"),
        )
        if number
    ]
    return ", ".join(parts)


def scope(stacks: Sequence[str]) -> str:
    return ", ".join(stacks) if len(stacks) < 3 else counted(len(stacks), "stack")


def entries(findings: Iterable[Finding]) -> list[Entry]:
    """Findings that say the same of several resources, and then of several stacks, as one."""
    in_stack: dict[tuple[object, ...], list[Finding]] = {}
    for each in findings:
        general = tuple((cause.attribute, cause.general or cause.detail) for cause in each.causes)
        key = each.stack, each.action, each.consequence, general, bool(each.address)
        in_stack.setdefault(key, []).append(each)
    merged: dict[tuple[object, ...], Entry] = {}
    for first, *others in in_stack.values():
        causes = tuple(
            cause
            if all(other.causes[n] == cause for other in others)
            else Cause(cause.attribute, cause.general)
            for n, cause in enumerate(first.causes)
        )
        addresses = [each.address for each in (first, *others) if each.address]
        entry = Entry(first.action, [], addresses, causes, first.consequence)
        merged.setdefault(
            (first.action, first.consequence, causes, *addresses), entry
        ).stacks.append(first.stack)
    return list(merged.values())


def access_rows(report: Report) -> list[tuple[AccessChange, list[str]]]:
    """Each distinct row, with the stacks that have it."""
    stacks: dict[AccessChange, dict[str, None]] = {}
    for row in report.access:
        stacks.setdefault(replace(row, stack=""), {})[row.stack] = None
    return [(row, list(names)) for row, names in stacks.items()]


def effect(row: AccessChange) -> str:
    return "" if not row.widens else "wider: everyone" if row.to_everyone else "wider"


def distinct(places: Iterable[tuple[str, str]]) -> tuple[list[str], list[str]]:
    """The stacks, and the names in them."""
    listed = list(places)
    return [*dict.fromkeys(stack for stack, _ in listed)], [*dict.fromkeys(n for _, n in listed)]
