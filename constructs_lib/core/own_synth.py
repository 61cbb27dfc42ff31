"""What our own commands call in place of `app.synth()`, which can only write a whole app."""

import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from cdktf import App, Manifest, TerraformStack

from constructs_lib.core.manifest import listed_stacks, write_manifest
from constructs_lib.core.output_folder import RenderedStack
from constructs_lib.core.synthesis import Session, managed, render_stacks, stacks_of, write_stacks
from constructs_lib.model.errors import InputError, Problem


def render_cluster_app(app: App, scratch: Path) -> list[RenderedStack]:
    """For an app with one cluster file's stacks and no more. Its manifest is left in `scratch`."""
    cluster, *addons = stacks = cast(list[TerraformStack], app.node.children)
    # Preparing a stack resolves all of it, to find tokens of other stacks. This one has none.
    cluster.ensure_backend_exists()
    for stack in addons:
        stack.prepare_stack()
    manifest = Manifest(app.manifest.version, str(scratch), app.hcl_output)
    rendered = render_stacks(list(map(managed, stacks)), Session(str(scratch), manifest, False))
    manifest.write_to_file()
    return rendered


def write_app(app: App, only: Collection[str] | None = None) -> None:
    """As `app.synth()`, but it can leave out all stacks except those with the ids in `only`."""
    stacks, ours = stacks_of(app)
    # All of them, as one that is left out may need an output of one that is written.
    for stack in stacks.values():
        stack.prepare_stack()
    if complaints := app.node.validate():
        raise InputError(*(Problem("", complaint) for complaint in complaints))
    with _manifest_of(app, keep_others=only is not None) as manifest:
        session = Session(app.outdir, manifest, app.skip_validation)
        write_stacks(app, stacks, ours, session, only)
        written_by_us = {stack.name for stack in ours}
        for name, stack in stacks.items():
            if name not in written_by_us and (only is None or name in only):
                stack.synthesizer.synthesize(session)


@contextmanager
def _manifest_of(app: App, *, keep_others: bool) -> Iterator[Manifest]:
    """One for CDKTF to fill. Its entries reach the output folder at the end."""
    with tempfile.TemporaryDirectory() as folder:
        version = app.manifest.version
        manifest = Manifest(version, folder, app.hcl_output)
        yield manifest
        manifest.write_to_file()
        entries = listed_stacks(Path(folder))
    write_manifest(Path(app.outdir), version, entries, keep_others=keep_others)
