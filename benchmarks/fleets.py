"""Each way to synthesize, check and review, on one cluster and on many."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks import projects
from benchmarks.bench import APPS, KUBESYNTH, MAIN, Bench, Result
from benchmarks.measure import Command
from tools.layout import VENV_BIN

# So that a program of its own leaves the output of the cluster files alone.
_ELSEWHERE = {"CDKTF_OUTDIR": "api.out"}


@dataclass(frozen=True)
class _Row:
    synth: Result
    check: Result
    review: Result


def fleets(bench: Bench) -> None:
    fleet, large_fleet = bench.sizes.fleet, bench.sizes.large_fleet
    _row(bench, 1)
    five = _row(bench, 5)
    bench.at_most("Five examples, times the empty app", five.synth.times_empty, 2)
    bench.at_most("Five examples, MB", five.synth.megabytes, 400)
    bench.at_most("`check` of five, times the empty app", five.check.times_empty, 0.5)
    with_a_typo = projects.fleet(bench.folder / "typo", 5)
    projects.add_cluster(with_a_typo, projects.example_of("flannel"), "c0", vxlan_prot=1)
    typo = bench.time(Command(MAIN, with_a_typo, expected_status=1))
    bench.at_most("A typo among five, times the empty app", typo.times_empty, 0.5)

    many = _row(bench, fleet)
    bench.at_most(f"{fleet} clusters, times the empty app", many.synth.times_empty, 8)
    bench.at_most(f"{fleet} clusters, MB", many.synth.megabytes, 1024)
    title = f"`kubesynth synth` of one among {fleet}, the slowest module, times the empty app"
    bench.at_most(title, _slowest_of_one(bench, fleet), 2)
    title = f"`review` of one edit in {fleet}, times the empty app"
    bench.at_most(title, many.review.times_empty, 0.33)

    most = _row(bench, large_fleet, every_interface=False)
    for name, few, all_of_them in (
        ("synth", many.synth, most.synth),
        ("`check`", many.check, most.check),
        ("`review`", many.review, most.review),
    ):
        growth = all_of_them.times_empty / few.times_empty
        bench.at_most(f"{large_fleet:,} clusters against {fleet}, {name}", growth, 11)


def _row(bench: Bench, size: int, *, every_interface: bool = True) -> _Row:
    project = bench.fleet(size)
    synth = bench.weigh_and_time(Command(MAIN, project))
    others: list[Result | str] = ["", ""]
    if every_interface:
        others = [
            bench.time(Command([VENV_BIN / "cdktf", "synth"], project)),
            bench.time(Command([sys.executable, APPS / "python_api.py"], project, 0, _ELSEWHERE)),
        ]
    check = bench.time(Command([KUBESYNTH, "check"], project))
    review = _review_of_one_edit(bench, project)
    headings = "`python main.py`", "`cdktf synth`", "Python API", "`check`", "`review` of one edit"
    table = bench.table("Each interface", "Clusters", *headings)
    table.row(f"{size:,}", synth, *others, check, review)
    return _Row(synth, check, review)


def _slowest_of_one(bench: Bench, size: int) -> float:
    table = bench.table("One stack", "Module", f"`kubesynth synth` of one among {size}")
    found = []
    for number, example in enumerate(projects.EXAMPLES[:size]):
        result = bench.time(Command([KUBESYNTH, "synth", f"c{number}"], bench.fleet(size)))
        table.row(example.parent.name, result)
        found.append(result.times_empty)
    return max(found)


def _review_of_one_edit(bench: Bench, project: Path) -> Result:
    shutil.copytree(project / "cdktf.out", project / "before")
    edited = max(project.glob("clusters/*/*.tfvars"))
    original = edited.read_text()
    edited.write_text(original.replace("203.0.113.0/24", "203.0.0.0/16").replace("8472", "4789"))
    Command([KUBESYNTH, "synth", edited.stem], project).seconds()
    edited.write_text(original)
    return bench.time(Command([KUBESYNTH, "review", "before"], project))
