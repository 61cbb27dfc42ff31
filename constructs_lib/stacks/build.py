"""Builds and writes one stack for each cluster."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import cast

from cdktf import App
from constructs import Construct

from constructs_lib.core.departures import name_of_clusters_folder
from constructs_lib.core.publish import cannot_write
from constructs_lib.core.stack import ClusterStack
from constructs_lib.core.synthesis import CLUSTERS_FOLDER, write_app
from constructs_lib.model.errors import InputError, Problem
from constructs_lib.stacks.cluster_file import Cluster


def build(clusters: Sequence[Cluster], outdir: Path | None = None) -> None:
    app = new_app(clusters[0].file.parent.parent, outdir)
    for cluster in clusters:
        add_cluster(app, cluster)
    write(app)


def new_app(clusters_folder: Path, outdir: Path | None = None) -> App:
    outdir = outdir or Path(os.environ.get("CDKTF_OUTDIR") or "cdktf.out")
    _make_folders(outdir)
    source = name_of_clusters_folder(clusters_folder, outdir)
    return App(outdir=str(outdir), stack_traces=False, context={CLUSTERS_FOLDER: source})


def add_cluster(app: App, cluster: Cluster) -> Construct:
    """Makes the cluster's stack, and gives the module's construct in it."""
    stack = ClusterStack(app, cluster.name, cluster.settings)
    construct_class = cluster.package.construct_class()
    config = cluster.variables.declare(stack) if cluster.variables else cluster.config
    return cast(Construct, construct_class(stack, cluster.package.construct_id, config))


def write(app: App, only: Collection[str] | None = None) -> None:
    """Writes all of the app's stacks, or only those with these ids."""
    try:
        write_app(app, only)
    except RuntimeError as error:
        # jsii hands back only the text of an error that is raised during synth.
        raise InputError(*(Problem("", line) for line in str(error).splitlines())) from error


def _make_folders(outdir: Path) -> None:
    """CDKTF would make them too, but report a failure with a traceback."""
    try:
        (outdir / "stacks").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise cannot_write(outdir, error) from None
