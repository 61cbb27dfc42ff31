"""Puts a changed attribute into words."""

from collections.abc import Iterable

from constructs_lib.review.inline_texts import inline_texts
from constructs_lib.review.prediction.differences import Change
from constructs_lib.review.prediction.resource_types import ResourceType
from constructs_lib.review.reading.values import Reference, path_text
from constructs_lib.review.report import Cause
from constructs_lib.review.wording import before_and_after, some_of

_OURS = ("count", "depends_on", "lifecycle", "provider")


def causes(changes: Iterable[Change], kind: ResourceType | None = None) -> tuple[Cause, ...]:
    return tuple(_cause(change, kind) for change in changes)


def is_hidden(change: Change, kind: ResourceType | None) -> bool:
    if change.secret or kind is None:
        return change.secret
    sides = change.old, change.new
    # Of an unknown type any text may be a secret, but hardly a switch or a size.
    if not kind.is_known and all(isinstance(side, int | float | None) for side in sides):
        return False
    return kind.is_secret(change.path) and change.path[0] not in _OURS


def _cause(change: Change, kind: ResourceType | None) -> Cause:
    attribute, upstream = path_text(change.path), change.delta.upstream
    is_direct = upstream and isinstance(change.new, Reference) and "replaced" in upstream[1]
    if change.delta.files and not is_direct:
        files = sorted({path for _, path in change.delta.files})
        return Cause(attribute, f"follows {some_of(files, 2)}", "follows an edited file")
    shown = "" if attribute == "depends_on" else before_and_after(change.old, change.new)
    if upstream and not shown:
        address, fate = upstream
        general = f"follows its {address.split('[')[0].rpartition('.')[0]}, which {fate}"
        return Cause(attribute, f"follows {address}, which {fate}", general)
    if is_hidden(change, kind):
        return Cause(attribute, "changes" if kind and not kind.is_known else "changes (sensitive)")
    if kind and inline_texts(change.old, change.new):
        return Cause(attribute, "changes, as its diff shows")
    return Cause(attribute, shown or "changes")
