"""Mistakes in what the user gave us, as opposed to bugs."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    """One mistake. The message gives the value received and the fix."""

    field: str
    message: str
    file: str = ""
    line: int | None = None

    def __str__(self) -> str:
        place = self.file
        if self.line:
            place += f":{self.line}" if self.file else f"line {self.line}"
        return ": ".join(part for part in (place, self.field, self.message) if part)


class InputError(ValueError):
    """Commands print this without a traceback."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


def suggest(given: str, known: Iterable[str]) -> str:
    """Advice for a name that is not among `known`: the nearest one, or else all of them."""
    names = sorted(known)
    nearest = difflib.get_close_matches(given[:100].lower(), names, n=1)
    return f"did you mean {nearest[0]}?" if nearest else f"choose from {', '.join(names)}"
