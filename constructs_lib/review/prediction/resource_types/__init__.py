"""What an edit does to each resource type, from the tables in this folder.

A type that is in none of them "may be replaced" by any edit.

Each entry lists attribute paths, with * for all. The most exact path decides, and an attribute
that is not listed is updated in place.

  replace         Terraform destroys the resource and makes another.
  may_replace     It does so in some cases, or with some versions of the provider.
  in_place        An exception to a wider entry.
  grow_only       Replaced if the number or version goes down.
  never_shrinks   Planned as an update, which the cloud refuses if the number goes down.
  replace_if_set  Replaced if it is set or unset.
  replace_if      Replaced if the named switch is on.
  rebuild         Planned as an update, but the machine's root disk is written anew.
  restart         Planned as an update, which stops the machine.
  first_boot      Planned as an update, but only a new machine reads it.
  volatile        Results that an update in place changes.
  secret          Never shown. Attributes with names like `password` need no entry.
  holds           What is lost with it, which decides its risks; see consequences.py.
  also            Types of which the same is true.
"""

import functools
import pathlib
import tomllib
from dataclasses import dataclass, field
from typing import Any

from constructs_lib.review.reading.values import Path, names

_EFFECTS = (
    "replace",
    "may_replace",
    "in_place",
    "grow_only",
    "never_shrinks",
    "replace_if_set",
    "rebuild",
    "restart",
    "first_boot",
)
_UNKNOWN = {
    "holds": "unknown",
    "may_replace": "*",
    "in_place": "labels tags timeouts",
    "secret": "*",
    "volatile": "*",
}


@dataclass(frozen=True)
class ResourceType:
    is_known: bool
    holds: str
    effects: dict[tuple[str, ...], str]
    secret: list[tuple[str, ...]]
    volatile: list[str]
    replace_if: dict[str, str] = field(default_factory=dict)

    def effect(self, path: Path) -> str:
        """What an edit of this attribute does. The most exact entry decides."""
        keys = names(path)
        for length in range(len(keys), -1, -1):
            if keys[:length] in self.effects:
                return self.effects[keys[:length]]
        # A whole block that is not known until apply.
        inside = (effect for entry, effect in self.effects.items() if entry[: len(keys)] == keys)
        return "may_replace" if "replace" in inside else "in_place"

    def is_secret(self, path: Path) -> bool:
        return any(names(path)[: len(entry)] == entry for entry in self.secret)


@functools.cache
def resource_type(name: str) -> ResourceType:
    entry = type_table().get(name, _UNKNOWN)
    listed = {"in_place": "timeouts", **entry}
    return ResourceType(
        is_known=entry is not _UNKNOWN,
        holds=entry.get("holds", ""),
        effects={path: effect for effect in _EFFECTS for path in _paths(listed.get(effect, ""))},
        secret=_paths(entry.get("secret", "")),
        volatile=entry.get("volatile", "").split(),
        replace_if=entry.get("replace_if", {}),
    )


@functools.cache
def type_table() -> dict[str, dict[str, Any]]:
    files = sorted(pathlib.Path(__file__).parent.glob("*.toml"))
    return {
        name: entry
        for file in files
        for first, entry in tomllib.loads(file.read_text()).items()
        for name in [first, *entry.get("also", "").split()]
    }


def _paths(listed: str) -> list[tuple[str, ...]]:
    return [() if entry == "*" else tuple(entry.split(".")) for entry in listed.split()]
