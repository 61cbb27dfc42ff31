"""Generates the projects that are timed."""

import itertools
import json
import shutil
from pathlib import Path
from typing import Any

from constructs_lib.model.documents.hcl_reader import read_hcl
from constructs_lib.model.documents.tree import TreeBuilder
from tools.layout import ROOT

EXAMPLES = sorted(ROOT.glob("clusters/*/*.tfvars"))

_UNIQUE = {
    "cluster_name": "{}",
    "dns_domain": "{}.example.com",
    "subnetwork_link": "projects/example-project/regions/europe-west2/subnetworks/{}",
}


def new_project(folder: Path) -> Path:
    folder.mkdir()
    for name in ("main.py", "cdktf.json"):
        shutil.copy(ROOT / name, folder)
    (folder / ".venv").symlink_to(ROOT / ".venv")
    return folder


def add_cluster(project: Path, example: Path, name: str, **changes: Any) -> None:
    """Writes the cluster as a variable file, and again as JSON for the Python API to read."""
    values = read_hcl(example.read_text(), TreeBuilder()) | changes
    # Two files may not make the same cloud resources.
    for key in values.keys() & _UNIQUE.keys():
        values[key] = _UNIQUE[key].format(name)
    # A JSON value is also an HCL value.
    as_hcl = "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items())
    for path, text in (
        (project / "clusters" / example.parent.name / f"{name}.tfvars", as_hcl),
        (project / "values" / example.parent.name / f"{name}.json", json.dumps(values)),
    ):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def example_of(package: str) -> Path:
    return next(path for path in EXAMPLES if path.parent.name == package)


def fleet(folder: Path, size: int) -> Path:
    """Clusters of each kind in turn, starting with flannel. Five of them are the examples."""
    project = new_project(folder)
    for number, example in zip(range(size), itertools.cycle(EXAMPLES)):
        add_cluster(project, example, f"c{number}")
    return project


def single(folder: Path, package: str, **changes: Any) -> Path:
    project = new_project(folder)
    add_cluster(project, example_of(package), "c0", **changes)
    return project
