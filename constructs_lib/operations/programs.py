"""Runs another program. Arguments never pass through a shell."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from constructs_lib.operations.errors import OperationError, UnreachableError


def find_program(*names: str) -> str:
    """The first of them that is on PATH, or beside this Python."""
    beside_python = str(Path(sys.executable).parent)
    for name in names:
        if found := shutil.which(name) or shutil.which(name, path=beside_python):
            return str(Path(found).absolute())
    raise OperationError(f"Cannot find {' or '.join(names)}; put it on PATH.")


def run_program(
    command: Sequence[str | Path],
    *,
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    seconds: float | None = None,
    input: str = "",
) -> str:
    """Gives its output. What it writes to disk, such as a plan, only this user can read."""
    name = Path(command[0]).name
    try:
        finished = subprocess.run(
            command,
            cwd=folder,
            env={**os.environ, **(environment or {})},
            input=input,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
            umask=0o077,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise UnreachableError(f"{name} gave no answer in {seconds:g} s.") from None
    except OSError as error:
        raise OperationError(f"Cannot run {command[0]}: {error.strerror}.") from None
    if finished.returncode:
        said = finished.stderr.strip() or finished.stdout.strip()
        raise OperationError(f"{name} failed with status {finished.returncode}:\n{said}")
    return finished.stdout
