"""Builds and writes one stack for each cluster."""

import os
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from cdktf import App
from constructs import Construct

from constructs_lib.core.departures import name_of_clusters_folder
from constructs_lib.core.manifest import listed_stacks, write_manifest
from constructs_lib.core.output_folder import RenderedStack, update_output
from constructs_lib.core.own_synth import render_cluster_app, write_app
from constructs_lib.core.publish import cannot_write
from constructs_lib.core.stack import ClusterStack
from constructs_lib.core.synthesis import CLUSTERS_FOLDER
from constructs_lib.model.errors import InputError, Problem
from constructs_lib.stacks.cluster_file import Cluster

# A cluster's stacks, and their entries in the manifest.
_Rendered = tuple[list[RenderedStack], dict[str, Any]]
# As `map`.
ForEach = Callable[[Callable[[Cluster], _Rendered], Sequence[Cluster]], Iterable[_Rendered]]


def build(clusters: Sequence[Cluster], outdir: Path | None = None, for_each: ForEach = map) -> None:
    """Each cluster is rendered in an app of its own, so `for_each` may use several processes.

    Nothing is written until all of them are rendered.
    """
    outdir = outdir or _default_outdir()
    clusters_folder = clusters[0].file.parent.parent
    for package in {cluster.package for cluster in clusters}:
        package.construct_class()  # imported before the first call to Node, which is still loading

    def render(cluster: Cluster) -> _Rendered:
        app = new_app(clusters_folder, outdir)
        add_cluster(app, cluster)
        folder = Path(tempfile.mkdtemp(dir=scratch))
        with _plain_errors():
            return render_cluster_app(app, folder), listed_stacks(folder)

    stacks: list[RenderedStack] = []
    manifest: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for its_stacks, its_entries in for_each(render, clusters):
            stacks += its_stacks
            manifest |= its_entries
        version = App(outdir=scratch).manifest.version
        update_output(outdir, stacks, manifest, name_of_clusters_folder(clusters_folder, outdir))
    write_manifest(outdir, version, manifest, keep_others=False)


def new_app(clusters_folder: Path, outdir: Path | None = None) -> App:
    outdir = outdir or _default_outdir()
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
    with _plain_errors():
        write_app(app, only)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        # jsii hands back only the text of an error that is raised during synth.
        raise InputError(*(Problem("", line) for line in str(error).splitlines())) from error


def _default_outdir() -> Path:
    return Path(os.environ.get("CDKTF_OUTDIR") or "cdktf.out")


def _make_folders(outdir: Path) -> None:
    """CDKTF would make them too, but report a failure with a traceback."""
    try:
        (outdir / "stacks").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise cannot_write(outdir, error) from None
