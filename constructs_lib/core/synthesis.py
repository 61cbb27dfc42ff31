"""Takes over the writing of each stack that holds one of our modules, plain stacks included.

CDKTF writes into a scratch folder. Only when every such stack of the app has passed the last
check does any of them reach the output folder, together with its side files.
"""

import json
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import jsii
import pydantic_core
from cdktf import (
    App,
    Aspects,
    IAspect,
    IStackSynthesizer,
    ISynthesisSession,
    Manifest,
    TerraformOutput,
    TerraformStack,
)
from constructs import Construct, IConstruct

from constructs_lib.core.addresses import Addresses
from constructs_lib.core.manifest import listed_stacks, write_manifest
from constructs_lib.core.output_check import find_leaks
from constructs_lib.core.output_folder import RenderedStack, update_output
from constructs_lib.core.provider_needs import ProviderNeeds
from constructs_lib.core.publish import FILES_FOLDER, STACK_FILE
from constructs_lib.core.written_files import ASSETS_FOLDER
from constructs_lib.model.errors import InputError, Problem

# The key, in an app's context, of the folder whose cluster files it builds.
CLUSTERS_FOLDER = "kubesynth:clustersFolder"

_MANAGED_ID = "@kubesynth"


def managed(stack: TerraformStack) -> "ManagedStack":
    found = stack.node.try_find_child(_MANAGED_ID)
    return found if isinstance(found, ManagedStack) else ManagedStack(stack)


@jsii.implements(IStackSynthesizer, IAspect)
class ManagedStack(Construct):
    """What our modules have added to one stack. It is the stack's child, and lives no longer."""

    def __init__(self, stack: TerraformStack) -> None:
        super().__init__(stack, _MANAGED_ID)
        self.name = stack.node.id
        self.addresses = Addresses()
        self.providers = ProviderNeeds(stack)
        self.side_files: dict[str, str] = {}
        # By bare name: the first output of that name, and its name when others share it.
        self.outputs: dict[str, tuple[TerraformOutput, str]] = {}
        self.before_writing: list[Callable[[dict[str, Any]], None]] = []
        self._cdktf_synthesizer = stack.synthesizer
        # Set while the stack is in that folder already, and CDKTF has yet to ask for it.
        self._written_to: str | None = None
        stack.synthesizer = self
        Aspects.of(self).add(self)

    def visit(self, node: IConstruct) -> None:
        """`Testing.synth` runs a stack's aspects, but not its synthesizer."""
        self.providers.create()

    def synthesize(self, session: ISynthesisSession) -> None:
        """Writes all of the app's stacks when CDKTF asks for the first of them."""
        outdir = session.outdir
        if self._written_to != outdir:
            app = self.node.root
            stacks, ours = _stacks_of(app)
            _write(app, stacks, ours, session)
            for stack in ours:
                stack._written_to = outdir
        self._written_to = None

    def render(self, scratch: "_Session") -> RenderedStack:
        self._cdktf_synthesizer.synthesize(scratch)
        folder = Path(scratch.outdir, "stacks", self.name)
        if not (folder / STACK_FILE).exists():
            raise InputError(Problem(self.name, "can be synthesized only as JSON; drop --hcl"))
        terraform = json.loads((folder / STACK_FILE).read_bytes())
        for finish in self.before_writing:
            finish(terraform)
        files = {f"{FILES_FOLDER}/{path}": text for path, text in self.side_files.items()}
        files[STACK_FILE] = pydantic_core.to_json(terraform, indent=2).decode() + "\n"
        if problems := find_leaks(self.name, terraform, files):
            raise InputError(*problems)
        assets = filter(Path.is_file, (folder / ASSETS_FOLDER).rglob("*"))
        copied = {path.relative_to(folder).as_posix(): path for path in assets}
        return RenderedStack(self.name, terraform, {**files, **copied})


def render_cluster_app(app: App, scratch: Path) -> list[RenderedStack]:
    """For an app with one cluster file's stacks and no more. Its manifest is left in `scratch`."""
    cluster, *addons = stacks = cast(list[TerraformStack], app.node.children)
    # Preparing a stack resolves all of it, to find tokens of other stacks. This one has none.
    cluster.ensure_backend_exists()
    for stack in addons:
        stack.prepare_stack()
    manifest = Manifest(app.manifest.version, str(scratch), app.hcl_output)
    rendered = _render(list(map(managed, stacks)), _Session(str(scratch), manifest, False))
    manifest.write_to_file()
    return rendered


def write_app(app: App, only: Collection[str] | None = None) -> None:
    """As `app.synth()`, but it can leave out all stacks except those with the ids in `only`."""
    stacks, ours = _stacks_of(app)
    # All of them, as one that is left out may need an output of one that is written.
    for stack in stacks.values():
        stack.prepare_stack()
    if complaints := app.node.validate():
        raise InputError(*(Problem("", complaint) for complaint in complaints))
    with _manifest_of(app, keep_others=only is not None) as manifest:
        session = _Session(app.outdir, manifest, app.skip_validation)
        _write(app, stacks, ours, session, only)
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


def _stacks_of(app: IConstruct) -> tuple[dict[str, TerraformStack], list[ManagedStack]]:
    """All of them by id, and those that hold our modules."""
    everything = app.node.find_all()
    stacks = {each.node.id: each for each in everything if isinstance(each, TerraformStack)}
    return stacks, [each for each in everything if isinstance(each, ManagedStack)]


def _write(
    app: IConstruct,
    names: Collection[str],
    ours: Collection[ManagedStack],
    session: ISynthesisSession,
    only: Collection[str] | None = None,
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "stacks").mkdir()
        scratch = _Session(folder, session.manifest, session.skip_validation)
        rendered = _render(ours, scratch, only)
        clusters_folder = app.node.try_get_context(CLUSTERS_FOLDER)
        update_output(Path(session.outdir), rendered, names, clusters_folder, only=only)


def _render(
    ours: Collection[ManagedStack], scratch: "_Session", only: Collection[str] | None = None
) -> list[RenderedStack]:
    # Before any is rendered, as a provider's settings can add outputs to another stack.
    for stack in ours:
        stack.providers.create()
    return [stack.render(scratch) for stack in ours if only is None or stack.name in only]


@jsii.implements(ISynthesisSession)
class _Session:
    def __init__(self, outdir: str, manifest: Manifest, skip_validation: bool | None) -> None:
        self._outdir = outdir
        self._manifest = manifest
        self._skip_validation = skip_validation

    @property
    def outdir(self) -> str:
        return self._outdir

    @property
    def manifest(self) -> Manifest:
        return self._manifest

    @property
    def skip_validation(self) -> bool | None:
        return self._skip_validation
