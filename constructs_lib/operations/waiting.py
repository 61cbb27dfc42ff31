"""Waits for a condition, up to a deadline."""

import time
from collections.abc import Callable

from constructs_lib.operations.errors import OperationError, UnreachableError

_FIRST_PAUSE = 0.2
_LONGEST_PAUSE = 5.0


def wait_for(
    what: str,
    obstacle: Callable[[], str | None],
    seconds: float,
    show: Callable[[str], object] = lambda _: None,
    despite: type[OperationError] = UnreachableError,
) -> None:
    """Returns once `obstacle` names nothing. At the deadline, the error has what it last named."""
    deadline, pause = time.monotonic() + seconds, _FIRST_PAUSE
    while True:
        try:
            found = obstacle()
        except despite as error:
            found = str(error)
        if found is None:
            return
        if time.monotonic() >= deadline:
            raise OperationError(f"Gave up waiting for {what} after {seconds:g} s: {found}")
        show(f"Waiting for {what}: {found}")
        time.sleep(pause)
        pause = min(pause * 1.5, _LONGEST_PAUSE)
