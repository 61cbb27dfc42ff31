"""`kubesynth status` on an Ignition cluster's real state, and a real API server with many nodes."""

import json
import subprocess
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks import projects
from benchmarks.bench import KUBESYNTH, Bench
from benchmarks.measure import Command
from constructs_lib.model.ignition_nodes import STAMP
from constructs_lib.operations.api import Api
from constructs_lib.operations.flatcar.stamps import file_in
from constructs_lib.operations.registrations import NODES
from tests.support.kubernetes import bare_cluster
from tools.layout import MIRROR, TOOLS_BIN, VENV_BIN

_STACK = "c0"
_CONDITIONS = ("MemoryPressure", "DiskPressure", "PIDPressure", "Ready")


def status(bench: Bench) -> None:
    count = bench.sizes.many_workers
    with _running_cluster(bench.folder / "status", count) as (project, kubeconfig):
        cache = f"--cache-dir={project / 'kubectl-cache'}"
        nodes = [f"--kubeconfig={kubeconfig}", cache, "get", "nodes", "--output=json"]
        outputs = [f"-chdir=cdktf.out/stacks/{_STACK}", "output", "-json"]
        commands = (
            Command([KUBESYNTH, "status", _STACK], project),
            Command([TOOLS_BIN / "kubectl", *nodes], project),
            Command([VENV_BIN / "terraform", *outputs], project),
        )
        ours, kubectl, terraform = (bench.time(each).times_empty for each in commands)
    title = f"`status` of {count} nodes, times `kubectl get nodes -o json` plus `terraform output`"
    bench.at_most(title, ours / (kubectl + terraform), 2)


@contextmanager
def _running_cluster(folder: Path, node_count: int) -> Iterator[tuple[Path, Path]]:
    """Gives the project, and a kubeconfig."""
    project = projects.single(folder, "ignition_kubernetes")
    subprocess.run([sys.executable, "main.py"], cwd=project, check=True)
    for arguments in ("init", f"-plugin-dir={MIRROR}"), ("apply", "-auto-approve"):
        subprocess.run(
            [VENV_BIN / "terraform", f"-chdir={project}/cdktf.out/stacks/{_STACK}", *arguments],
            stdout=subprocess.DEVNULL,
            check=True,
        )
    with bare_cluster(project) as kubectl:
        state_file = project / f"tfstate/{_STACK}.tfstate"
        state = json.loads(state_file.read_text())
        state["outputs"]["admin_kubeconfig_content"]["value"] = kubectl.kubeconfig.read_text()
        state_file.write_text(json.dumps(state))
        api = Api(kubectl.kubeconfig.read_text())
        stamp = file_in(state["outputs"]["worker_ignition"]["value"], STAMP)
        for number in range(node_count):
            api.create(NODES, _node(number, str(stamp)))
        yield project, kubectl.kubeconfig


def _node(number: int, stamp: str) -> dict[str, Any]:
    """About as large as a kubelet makes it, which is mostly the list of its images."""
    boot_id = str(uuid.UUID(int=number))
    images = [
        {"names": [f"example.com/a{each}@sha256:{each:064}", f"example.com/a{each}:v1"]}
        for each in range(20)
    ]
    return {
        "metadata": {
            "name": f"worker-{number}",
            "annotations": {"kubesynth/boot": f"{boot_id} {stamp}"},
        },
        "status": {
            "conditions": [{"type": kind, "status": str(kind == "Ready")} for kind in _CONDITIONS],
            "addresses": [
                {"type": "InternalIP", "address": f"10.1.{number // 250}.{number % 250}"}
            ],
            "nodeInfo": {"bootID": boot_id, "kubeletVersion": "v1.34.3"},
            "images": images,
        },
    }
