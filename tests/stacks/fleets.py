"""What the tests of several cluster files share."""

import re
from contextlib import chdir
from pathlib import Path

import pytest

from constructs_lib.model.errors import InputError
from constructs_lib.stacks.cluster_folder import read_clusters
from constructs_lib.stacks.file_formats import parse_file
from tests.support.processes import ROOT


def example(package):
    return parse_file(next(ROOT.glob(f"clusters/{package}/*.tfvars"))).values


FLANNEL = {"cluster_cidr": "10.244.0.0/16"}
TALOS = example("talos_aws")


def extending(*names):
    return {"stack": {"extends": list(names)}}


def clusters_of(project):
    with chdir(project.folder):
        return {cluster.name: cluster for cluster in read_clusters(Path("clusters"))}


def refusal(project):
    with pytest.raises(InputError) as raised:
        clusters_of(project)
    return str(raised.value).splitlines()


def write_files_shown_in(project, page):
    """Each block of the page that starts with `# File: PATH`."""
    blocks = re.findall(r"```\w+\n(# File: (\S+)\n.*?)```", (ROOT / page).read_text(), re.S)
    for text, path in blocks:
        (project.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (project.folder / path).write_text(text)
    return project
