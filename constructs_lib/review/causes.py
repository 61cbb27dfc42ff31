"""Puts a changed attribute into words."""

from collections.abc import Iterable

from constructs_lib.review.prediction.differences import Change
from constructs_lib.review.prediction.resource_types import ResourceType
from constructs_lib.review.reading.values import Value, path_text
from constructs_lib.review.report import Cause
from constructs_lib.review.wording import before_and_after, some_of

_OURS = ("count", "depends_on", "lifecycle", "provider")


def causes(changes: Iterable[Change], kind: ResourceType | None = None) -> tuple[Cause, ...]:
    return tuple(_cause(change, kind) for change in changes)


def is_hidden(change: Change, kind: ResourceType | None) -> bool:
    if change.secret or kind is None:
        return change.secret
    return kind.is_secret(change.path) and change.path[0] not in _OURS


def is_inline_file(change: Change) -> bool:
    """Text that is better shown as a diff of its lines."""
    sides: list[Value] = [side for side in (change.old, change.new) if side is not None]
    texts = [side for side in sides if isinstance(side, str)]
    return not change.delta.files and texts == sides and any("\n" in text for text in texts)


def _cause(change: Change, kind: ResourceType | None) -> Cause:
    attribute = path_text(change.path)
    if files := sorted({path for _, path in change.delta.files}):
        return Cause(attribute, f"follows {some_of(files, 2)}", "follows an edited file")
    shown = before_and_after(change.old, change.new)
    if change.delta.upstream and (shown == "changes" or shown.startswith("changes its")):
        address, fate = change.delta.upstream
        general = f"follows its {address.split('[')[0].rpartition('.')[0]}, which {fate}"
        return Cause(attribute, f"follows {address}, which {fate}", general)
    if is_hidden(change, kind):
        return Cause(attribute, "changes" if kind and not kind.is_known else "changes (sensitive)")
    return Cause(attribute, "changes, as its diff shows" if is_inline_file(change) else shown)
