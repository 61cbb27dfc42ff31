"""The plumbing that the install steps share."""

import hashlib
import os
import subprocess
from collections.abc import Callable
from pathlib import Path


def step(home: Path, title: str, stamp: Path, inputs: str, install: Callable[[], object]) -> None:
    """Run `install`, unless it already finished with the same inputs."""
    # Links and scripts hold absolute paths, so a move of `home`, which has it all, is a change.
    digest = hashlib.sha256(f"{home}\n{inputs}".encode()).hexdigest()
    if stamp.exists() and stamp.read_text() == digest:
        return
    print(f"==> Installing {title}", flush=True)
    install()
    stamp.parent.mkdir(parents=True, exist_ok=True)
    stamp.write_text(digest)


def run(*command: str | Path, cwd: Path | None = None, **environment: str) -> None:
    subprocess.run(command, cwd=cwd, env=os.environ | environment, check=True)


def link(target: Path, name: Path) -> None:
    name.parent.mkdir(parents=True, exist_ok=True)
    name.unlink(missing_ok=True)
    name.symlink_to(target.resolve(strict=True))


def write_script(path: Path, *lines: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text("\n".join(["#!/bin/sh", *lines, ""]))
    path.chmod(0o755)
