"""What each shortcut through jsii is worth."""

import sys

from benchmarks.apps import without
from benchmarks.bench import APPS, Bench
from benchmarks.measure import Command


def shortcuts(bench: Bench) -> None:
    table = bench.table("The shortcuts", "Without", "Clusters", "Times the empty app")
    for size, names in ((5, without.IN_ANY_RUN), (bench.sizes.fleet, without.IN_A_FLEET)):
        for name in names:
            command = Command([sys.executable, APPS / "without.py", name], bench.fleet(size))
            table.row(name, size, bench.time(command))
