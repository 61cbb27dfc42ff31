"""Builds and writes one stack for each cluster."""

from collections.abc import Sequence
from pathlib import Path

from cdktf import App

from constructs_lib.core.publish import publish
from constructs_lib.core.stack import ClusterStack
from constructs_lib.model.errors import InputError, Problem
from constructs_lib.stacks.cluster_file import Cluster


def build(clusters: Sequence[Cluster], outdir: Path | None = None) -> None:
    # Imported before the first call to Node, which is still loading.
    constructs = [cluster.package.construct_class() for cluster in clusters]
    app = App(outdir=str(outdir) if outdir else None, stack_traces=False)
    for cluster, construct in zip(clusters, constructs, strict=True):
        stack = ClusterStack(app, cluster.name, cluster.settings)
        construct(stack, cluster.package.construct_id, cluster.config)
    try:
        app.synth()
    except RuntimeError as error:
        # jsii hands back only the text of an error that is raised during synth.
        raise InputError(Problem("", str(error))) from error
    outdir = Path(app.outdir)
    current = {stack.node.id for stack in app.node.children}
    stale = {path.name for path in outdir.glob("stacks/*") if path.is_dir()} - current
    publish(outdir, {name: {} for name in stale})
