"""Version numbers, and the tables of what goes with each."""

import re
from typing import Annotated, NamedTuple

from constructs_lib.model.fields import Text, matching

DEFAULT_KUBERNETES = "1.36"

_VERSION = r"v?(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4})(?:[-+][\w.+-]+)?)?"

VersionText = Annotated[Text, matching(_VERSION, "a version, like 1.36 or v1.36.4")]


class Minor(NamedTuple):
    """A release line. Compares with plain tuples: `minor_of(version) < (1, 25)`."""

    major: int
    minor: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


def numbers_of(version: str) -> tuple[int, ...]:
    """The two or three numbers of a version; none if the text is not a version."""
    match = re.fullmatch(_VERSION, version, re.ASCII)
    return tuple(int(part) for part in match.groups() if part is not None) if match else ()


def minor_of(version: str) -> Minor:
    return Minor(*numbers_of(version)[:2])
