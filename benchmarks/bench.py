"""One run of the benchmark: its sizes, its measurements and the tables that it prints."""

import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks import projects
from benchmarks.measure import Command, median_seconds
from tools.layout import ROOT, VENV_BIN

APPS = ROOT / "benchmarks" / "apps"
MAIN = [sys.executable, "main.py"]
KUBESYNTH = VENV_BIN / "kubesynth"


@dataclass(frozen=True)
class Sizes:
    fleet: int = 100
    large_fleet: int = 1000
    few_workers: int = 50
    many_workers: int = 500
    most_runs: int = 9


# Only shows that the benchmark works. Its figures mean nothing.
TINY = Sizes(fleet=2, large_fleet=3, few_workers=1, many_workers=2, most_runs=1)


@dataclass(frozen=True)
class Result:
    seconds: float
    times_empty: float
    megabytes: float = 0

    def __str__(self) -> str:
        return f"{self.times_empty:.2f}" + (f" ({self.megabytes:.0f} MB)" if self.megabytes else "")


class Table:
    def __init__(self, *headings: str) -> None:
        self._lines = [f"| {' | '.join(headings)} |", "|---|" + "--:|" * (len(headings) - 1)]

    def row(self, *cells: object) -> None:
        self._lines.append(f"| {' | '.join(map(str, cells))} |")
        print(self._lines[-1], file=sys.stderr, flush=True)  # to show progress

    def __str__(self) -> str:
        return "\n".join(self._lines)


class Bench:
    def __init__(self, folder: Path, sizes: Sizes) -> None:
        self.folder = folder
        self.sizes = sizes
        # By their headings in docs/performance.md.
        self.tables = {"Targets": Table("Target", "Wanted", "Measured", "Met")}
        self.fleet = cache(self._fleet)
        self._empty_app = Command([sys.executable, APPS / "empty.py"], folder)
        self._empty_megabytes = self._empty_app.peak_megabytes()
        self._empty_seconds: list[float] = []

    def table(self, title: str, *headings: str) -> Table:
        return self.tables.setdefault(title, Table(*headings))

    def time(self, command: Command) -> Result:
        """For a command whose caches are warm, or too slow for them to matter."""
        own, empty = median_seconds(command, self._empty_app, self.sizes.most_runs)
        self._empty_seconds.append(empty)
        return Result(own, own / empty)

    def weigh_and_time(self, command: Command) -> Result:
        megabytes = command.peak_megabytes()  # also warms the caches
        timed = self.time(command)
        return Result(timed.seconds, timed.times_empty, megabytes)

    def at_most(self, title: str, found: float, limit: float) -> None:
        self._target(title, found, f"at most {limit:g}", round(found, 2) <= limit)

    def at_least(self, title: str, found: float, limit: float) -> None:
        self._target(title, found, f"at least {limit:g}", round(found, 2) >= limit)

    def report(self) -> str:
        fastest, slowest = min(self._empty_seconds), max(self._empty_seconds)
        floor = (
            f"An empty CDKTF app took {fastest:.2f} to {slowest:.2f} seconds, "
            f"and {self._empty_megabytes:.0f} MB."
        )
        tables = (f"## {title}\n\n{table}" for title, table in self.tables.items())
        return "\n\n".join([floor, *tables])

    def _fleet(self, size: int) -> Path:
        return projects.fleet(self.folder / f"fleet-{size}", size)

    def _target(self, title: str, found: float, wanted: str, met: bool) -> None:
        shown = f"{found:.0f}" if found > 100 else f"{found:.2f}"
        self.tables["Targets"].row(title, wanted, shown, "yes" if met else "no")
