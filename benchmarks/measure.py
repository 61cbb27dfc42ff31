"""Times whole processes, and weighs them together with their children."""

import os
import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

# A command is timed again until it has used this many seconds.
_ENOUGH_SECONDS = 7
# Every side of a comparison gets to keep its bytecode.
_FOR_ALL = {"PYTHONDONTWRITEBYTECODE": "", "NODE_NO_WARNINGS": "1"}


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str | Path]
    folder: Path
    expected_status: int = 0
    environment: Mapping[str, str] = field(default_factory=dict)

    def start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            self.arguments,
            cwd=self.folder,
            env={**os.environ, **_FOR_ALL, **self.environment},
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
        """The largest sum of resident memory over all its processes. Sampling slows the run."""
        process, peak = self.start(), 0
        while process.poll() is None:
            table = subprocess.check_output(["ps", "-A", "-o", "pgid=", "-o", "rss="], text=True)
            rows = (map(int, line.split()) for line in table.splitlines())
            peak = max(peak, sum(size for group, size in rows if group == process.pid))
            time.sleep(0.02)
        self.finish(process)
        return peak / 1024


def median_seconds(command: Command, empty_app: Command, most_runs: int) -> tuple[float, float]:
    """Of both. They alternate, so that a change in the machine's load hits both."""
    own: list[float] = []
    empty: list[float] = []
    while len(own) < most_runs and sum(own) < _ENOUGH_SECONDS:
        own.append(command.seconds())
        empty.append(empty_app.seconds())
    empty += (empty_app.seconds() for _ in range(len(empty), min(most_runs, 3)))
    return statistics.median(own), statistics.median(empty)
