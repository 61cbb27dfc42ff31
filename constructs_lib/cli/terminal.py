"""Shows a long operation's steps and progress, and asks before it starts."""

import sys
from collections.abc import Sequence
from typing import Self

from rich.console import Console
from rich.text import Text

from constructs_lib.model.errors import printable
from constructs_lib.operations.errors import OperationError


class Terminal:
    def __init__(self, *, is_dry_run: bool, has_consent: bool) -> None:
        self._is_dry_run = is_dry_run
        self._has_consent = has_consent
        self._console = Console(highlight=False, soft_wrap=True)
        self._spinner = self._console.status("Looking at the cluster")
        self._last_shown = ""

    def __enter__(self) -> Self:
        self._spinner.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._spinner.stop()

    def say(self, line: str) -> None:
        self._console.print(_as_text(line))
        self._spinner.update(_as_text(line))

    def show(self, line: str) -> None:
        """In place of the last such line. A log gets each one once."""
        if self._console.is_terminal:
            self._spinner.update(_as_text(line))
        elif line != self._last_shown:
            self._last_shown = line
            self._console.print(_as_text(line))

    def agrees(self, steps: Sequence[str]) -> bool:
        self._spinner.stop()
        for number, step in enumerate(steps, 1):
            self._console.print(_as_text(f"{number}. {step}"))
        if self._is_dry_run:
            return False
        if not self._has_consent:
            self._console.print("Go ahead? Only 'yes' will do: ", end="")
            if sys.stdin.readline().strip() != "yes":
                raise OperationError("Nothing was changed. Without a terminal, pass --yes.")
        self._spinner.start()
        return True


def _as_text(line: str) -> Text:
    """It may quote the cluster, so it is no markup."""
    return Text(printable(line.replace("\n", " ")))
