"""Synth and Terraform's first plan of one cluster, with few workers and with many.

The providers are the real ones, and the clouds are the tests' stand-ins on loopback.
"""

from collections.abc import Callable, Mapping
from pathlib import Path

from benchmarks import projects
from benchmarks.bench import MAIN, Bench
from benchmarks.measure import Command
from tests.k3s_openstack.deployed import lookups
from tests.support.moto import moto_server
from tests.support.talos import talos_stand_in
from tools.layout import MIRROR, VENV_BIN


def plans(bench: Bench) -> None:
    with lookups() as openstack:
        _grow(
            bench,
            "k3s_openstack",
            lambda count: {"cluster_agent_node_pools": {"general": {"size": count}}},
            openstack,
        )
    servers = bench.folder / "servers"
    servers.mkdir()
    with talos_stand_in(servers) as talos, moto_server(servers) as aws:
        _grow(
            bench,
            "talos_aws",
            lambda count: {"workers_count": count, "vpc_id": aws.vpc_id},
            aws.env,
            before_plan=talos.rewrite,
        )


def _grow(
    bench: Bench,
    package: str,
    with_workers: Callable[[int], Mapping[str, object]],
    cloud: Mapping[str, str],
    before_plan: Callable[[Path], object] = lambda stack: None,
) -> None:
    table = bench.table("Many workers", "Cluster", "`python main.py`", "`terraform plan`")
    few, many = bench.sizes.few_workers, bench.sizes.many_workers
    planned = {}
    for count in (few, many):
        folder = bench.folder / f"{package}-{count}"
        project = projects.single(folder, package, **with_workers(count))
        synth = bench.time(Command(MAIN, project))
        stack = project / "cdktf.out/stacks/c0"
        before_plan(stack)
        terraform = VENV_BIN / "terraform"
        Command([terraform, "init", f"-plugin-dir={MIRROR}"], stack, 0, cloud).seconds()
        planned[count] = bench.time(Command([terraform, "plan"], stack, 0, cloud))
        table.row(f"{package}, {count} workers", synth, planned[count])
    growth = planned[many].times_empty / planned[few].times_empty
    bench.at_most(f"`terraform plan` of {many} workers against {few}, {package}", growth, 12)
