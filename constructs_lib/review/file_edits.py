"""Side files and inline scripts as line diffs, each distinct edit once."""

import posixpath
from collections.abc import Iterator, Mapping

from constructs_lib.review.causes import is_hidden, is_inline_file
from constructs_lib.review.line_diff import hunks
from constructs_lib.review.prediction.outcomes import Predictor
from constructs_lib.review.prediction.resource_types import resource_type
from constructs_lib.review.reading.sources import STACK_FILE
from constructs_lib.review.reading.stack import Stack
from constructs_lib.review.reading.values import (
    Call,
    File,
    nodes,
    path_text,
)
from constructs_lib.review.redaction import is_secret_name, redact_lines
from constructs_lib.review.report import FileEdit
from constructs_lib.review.wording import holds_secret

Place = tuple[str, str]

# A text that has fields of its own is redacted line by line. Any other may be one whole secret.
_STRUCTURED = (".conf", ".env", ".ini", ".json", ".service", ".sh", ".toml", ".yaml", ".yml")
_LONGEST_LINE = 400


def edited_files(old: Stack, new: Stack) -> list[Place]:
    paths = (old.files.keys() | new.files.keys()) - {STACK_FILE}
    return [
        (new.name, path) for path in sorted(paths) if old.files.get(path) != new.files.get(path)
    ]


class FileEdits:
    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        self._by_texts: dict[tuple[str | None, str | None, bool], FileEdit] = {}
        self._by_lines: dict[object, FileEdit] = {}

    def found(self) -> list[FileEdit]:
        for edit in self._by_lines.values():
            edit.feeds = list(dict.fromkeys(edit.feeds))
        # An edit says more than a file that comes or goes whole.
        return sorted(self._by_lines.values(), key=lambda edit: len(edit.lines))

    def add_stack(self, old: Stack, new: Stack) -> None:
        feeds: dict[Place, list[Place]] = {}
        for address, resource in new.resources.items():
            kind = resource_type(resource.type)
            for changes in self._predictor.outcome(new.name, address).changes.values():
                for change in changes:
                    for place in change.delta.files if not change.delta.upstream else ():
                        feeds.setdefault(place, []).append((new.name, address))
                    if is_inline_file(change) and not is_hidden(change, kind):
                        place = new.name, f"{address}.{path_text(change.path)}"
                        self._add(place, change.old, change.new, [], hidden=False)
        for name, value in new.outputs.items():
            for place in self._predictor.comparer.delta(old.outputs.get(name), value).files:
                feeds.setdefault(place, []).append((new.name, f"output.{name}"))
        edited = edited_files(old, new)
        secret = {path for side in (old, new) for path in _secret_files(side)} if edited else ()
        for place in edited:
            before, after = (_text(side.files, place[1]) for side in (old, new))
            name = posixpath.basename(place[1])
            hidden = place[1] in secret or is_secret_name(name) or name.endswith(".key")
            hidden &= not name.endswith(_STRUCTURED)
            self._add(place, before, after, feeds.get(place, []), hidden=hidden)

    def _add(
        self, place: Place, old: str | None, new: str | None, feeds: list[Place], *, hidden: bool
    ) -> None:
        if (old, new, hidden) not in self._by_texts:
            key, lines = _diff(old, new, hidden=hidden)
            self._by_texts[old, new, hidden] = self._by_lines.setdefault(key, FileEdit(lines))
        self._by_texts[old, new, hidden].places.append(place)
        self._by_texts[old, new, hidden].feeds += feeds


def _text(files: Mapping[str, bytes], path: str) -> str | None:
    return files[path].decode(errors="replace") if path in files else None


def _diff(old: str | None, new: str | None, *, hidden: bool) -> tuple[object, list[str]]:
    """What makes two edits the same one, and the lines to show."""
    state = "new file" if old is None else "file removed" if new is None else ""
    if hidden or "\0" in f"{old}{new}":
        said = "sensitive, so not shown" if hidden else "binary, so not shown"
        return (state, said), [f"@@ {state or 'changed'}: {said} @@"]
    before, after = (_lines(text or "") for text in (old, new))
    raw = {"-": before, "+": after, " ": after}
    shown = {"-": redact_lines(before), "+": redact_lines(after)}
    found = hunks(before, after)
    lines = []
    for hunk in found:
        lines.append(f"@@ {state or f'line {hunk[0][1] + 1}'} @@")
        for sign, number in hunk:
            line = shown.get(sign, shown["+"])[number]
            lines.append(sign + line[:_LONGEST_LINE] + "…" * (len(line) > _LONGEST_LINE))
    key = tuple((sign, raw[sign][n]) for hunk in found for sign, n in hunk if sign != " ")
    return (state, key), lines or [f"@@ {state}, empty @@"]


def _lines(text: str) -> list[str]:
    *lines, last = text.split("\n")
    return [*lines, last, "(no line end)"] if last else lines


def _secret_files(stack: Stack) -> Iterator[str]:
    """The files that are read into something sensitive."""
    secrets = [value for value in stack.outputs.values() if isinstance(value, Call)]
    secrets = [value for value in secrets if value.name == "sensitive"]
    bodies = [resource.values for resource in stack.resources.values()]
    for node in nodes([bodies, stack.read(stack.json.get("provider"))]):
        if isinstance(node, dict):
            secrets += [item for key, item in node.items() if holds_secret(node, key)]
        elif isinstance(node, Call) and node.name == "sensitive":
            secrets.append(node)
    for resource in stack.resources.values():
        kind = resource_type(resource.type)
        secrets += [item for key, item in resource.values.items() if kind.is_secret((key,))]
    return (
        node.path
        for node in nodes(secrets)
        if isinstance(node, File) and isinstance(node.content, str)
    )
