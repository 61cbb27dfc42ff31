"""Times whole processes, and weighs them together with their children."""

import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tools.layout import VENV_BIN

_ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    # Every side of a comparison gets to keep its bytecode.
    if name not in ("PYTHONDONTWRITEBYTECODE", "CLUSTERS_DIR", "CDKTF_OUTDIR")
} | {"PATH": f"{VENV_BIN}{os.pathsep}{os.environ['PATH']}"}


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str | Path]
    folder: Path
    expected_status: int = 0

    def start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            self.arguments,
            cwd=self.folder,
            env=_ENVIRONMENT,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL if self.expected_status else None,
            start_new_session=True,
        )

    def finish(self, process: subprocess.Popen[bytes]) -> None:
        if process.wait() != self.expected_status:
            raise subprocess.CalledProcessError(process.returncode, self.arguments)

    def seconds(self) -> float:
        started = time.perf_counter()
        self.finish(self.start())
        return time.perf_counter() - started

    def peak_megabytes(self) -> float:
        """The largest sum of resident memory over Python and Node. Sampling slows the run."""
        process, peak = self.start(), 0
        while process.poll() is None:
            table = subprocess.check_output(["ps", "-A", "-o", "pgid=", "-o", "rss="], text=True)
            rows = (map(int, line.split()) for line in table.splitlines())
            peak = max(peak, sum(size for group, size in rows if group == process.pid))
            time.sleep(0.01)
        self.finish(process)
        return peak / 1024


@dataclass(frozen=True)
class Result:
    seconds: float
    times_empty: float
    megabytes: float


def measure(command: Command, empty_app: Command) -> Result:
    """Alternates with the empty app, so that a change in the machine's load hits both."""
    megabytes = command.peak_megabytes()  # also warms the caches
    pairs: list[tuple[float, float]] = []
    while len(pairs) < 7 and sum(own for own, _ in pairs) < 15:
        pairs.append((command.seconds(), empty_app.seconds()))
    own, empty = map(statistics.median, zip(*pairs, strict=True))
    return Result(own, own / empty, megabytes)
