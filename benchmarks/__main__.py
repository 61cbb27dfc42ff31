"""Prints the tables of docs/performance.md. Each row also goes to stderr as it is measured."""

import argparse
import tempfile
from pathlib import Path

import tests.conftest  # noqa: F401  keeps every program on loopback, with no real credentials
from benchmarks.bench import TINY, Bench, Sizes
from benchmarks.fleets import fleets
from benchmarks.plans import plans
from benchmarks.rivals import rivals
from benchmarks.shortcuts import shortcuts
from benchmarks.status import status

GROUPS = {group.__name__: group for group in (fleets, rivals, plans, status, shortcuts)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--tiny", action="store_true", help="only show that the benchmark works")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), TINY if options.tiny else Sizes())
        for name in options.only:
            GROUPS[name](bench)
    print(bench.report())
