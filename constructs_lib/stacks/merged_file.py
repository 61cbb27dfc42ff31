"""A cluster's values over those that it inherits, and the way back to the file of each."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from constructs_lib.model.documents.tree import KeyPath
from constructs_lib.model.errors import Problem
from constructs_lib.stacks.file_formats import ParsedFile
from constructs_lib.stacks.inheritance import EXTENDS_KEY, STACK_KEY

_UNSET = object()
_ABSENT = object()


class MergedFile:
    def __init__(self, lineage: Sequence[ParsedFile]) -> None:
        """The last of `lineage` is the cluster's own file."""
        self._lineage = lineage
        merged: dict[str, Any] = {}
        for file in lineage:
            _merge(merged, file.values)
        self.values: dict[str, Any] = _without_unset(merged)
        if isinstance(settings := self.values.get(STACK_KEY), dict):
            settings.pop(EXTENDS_KEY, None)
        self._texts: dict[str, list[tuple[str, KeyPath]]] | None = None

    def problem(self, field: KeyPath, message: str) -> Problem:
        return self._setter_of(field).problem(field, message)

    def is_inherited(self, field: KeyPath) -> bool:
        return self._setter_of(field) is not self._lineage[-1]

    def drop_null(self, field: KeyPath) -> bool:
        """For a null that had nothing to unset, and that its input does not take. False if none."""
        around = _value_at(self.values, field[:-1])
        is_null = _value_at(self.values, field) is None and isinstance(around, dict)
        if is_null and len(self._lineage) > 1:
            del around[field[-1]]
            return True
        return False

    def folder_of(self, name: str) -> Path:
        """That of the file from which the text `name` comes."""
        own_folder = self._lineage[-1].path.parent
        if len(self._lineage) == 1:
            return own_folder
        if self._texts is None:
            self._texts = {}
            for text, field in _texts_in(self.values, ()):
                self._texts.setdefault(text, []).append((text, field))
        equal = self._texts.get(name, [])
        # Two files may both say "values.yaml". Then each has its own string, which pydantic keeps.
        same = [(text, field) for text, field in equal if text is name] or equal
        folders = {self._setter_of(field).path.parent for _, field in same}
        if len(folders) > 1:
            raise ValueError("is also in a file in another folder; put ./ before one of the two")
        return folders.pop() if folders else own_folder

    def _setter_of(self, field: KeyPath) -> ParsedFile:
        """The last file to set or unset it. If none does, the last to set what it is in."""
        if _value_at(self.values, field) is _ABSENT:
            nulls = (file for file in self._lineage[::-1] if _value_at(file.values, field) is None)
            return next(nulls, None) or self._setter_of(field[:-1])
        return next(
            file for file in self._lineage[::-1] if _value_at(file.values, field) is not _ABSENT
        )


def _merge(merged: dict[str, Any], later: dict[str, Any]) -> None:
    for key, value in later.items():
        if isinstance(value, dict):
            if not isinstance(merged.get(key), dict):
                merged[key] = {}
            _merge(merged[key], value)
        elif value is None and merged.get(key) is not None:
            merged[key] = _UNSET
        else:
            # A null with nothing to unset stays, since Helm gives it a meaning of its own.
            merged[key] = value


def _without_unset(value: Any) -> Any:
    """A copy, so that clusters share nothing that a config could change."""
    if isinstance(value, dict):
        return {key: _without_unset(item) for key, item in value.items() if item is not _UNSET}
    if isinstance(value, list):
        return [_without_unset(item) for item in value]
    return value


def _value_at(value: Any, field: KeyPath) -> Any:
    for key in field:
        if isinstance(value, list) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        elif isinstance(value, dict) and key in value:
            value = value[key]
        else:
            return _ABSENT
    return value


def _texts_in(value: Any, field: KeyPath) -> Iterator[tuple[str, KeyPath]]:
    if isinstance(value, str):
        yield value, field
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts_in(item, (*field, str(key)))
