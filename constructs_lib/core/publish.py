"""Puts finished output in place. State, .terraform and lock files are never touched."""

import signal
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

STACK_FILE = "cdk.tf.json"
FILES_FOLDER = "files"


def publish(outdir: Path, stacks: Mapping[str, Mapping[str, str]]) -> None:
    """Make each named stack hold exactly these files. A stack with none is removed."""
    with tempfile.TemporaryDirectory(prefix=".staging-", dir=outdir) as staging:
        changed = []
        for name, files in stacks.items():
            wanted = {path: content.encode() for path, content in files.items()}
            if wanted != _current(outdir / "stacks" / name):
                changed.append(name)
                _write(Path(staging, name, "new"), wanted)
        with _uninterrupted():
            for name in changed:
                _swap(Path(staging, name), outdir / "stacks" / name)


def _current(folder: Path) -> dict[str, bytes]:
    paths = [folder / STACK_FILE, *(folder / FILES_FOLDER).rglob("*")]
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths if p.is_file()}


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    for parent in {folder} | {(folder / path).parent for path in files}:
        parent.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        (folder / path).write_bytes(content)


def _swap(staged: Path, folder: Path) -> None:
    # The JSON leaves first and arrives last, so that even SIGKILL cannot pair it with the
    # side files of another run.
    folder.mkdir(parents=True, exist_ok=True)
    moves = [(folder / entry, staged / entry) for entry in (STACK_FILE, FILES_FOLDER)]
    moves += [(staged / "new" / entry, folder / entry) for entry in (FILES_FOLDER, STACK_FILE)]
    for source, target in moves:
        with suppress(FileNotFoundError):
            source.rename(target)
    if not any(folder.iterdir()):
        folder.rmdir()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    stops = {signal.SIGHUP, signal.SIGINT, signal.SIGTERM}
    before = signal.pthread_sigmask(signal.SIG_BLOCK, stops)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
