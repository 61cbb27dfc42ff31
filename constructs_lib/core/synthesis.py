"""Takes over the writing of each stack that holds one of our modules, plain stacks included.

CDKTF writes into a scratch folder. Only when every such stack of the app has passed the last
check does any of them reach the output folder, together with its side files.
"""

import json
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import jsii
import pydantic_core
from cdktf import (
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
            stacks, ours = stacks_of(app)
            write_stacks(app, stacks, ours, session)
            for stack in ours:
                stack._written_to = outdir
        self._written_to = None

    def render(self, scratch: "Session") -> RenderedStack:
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


def stacks_of(app: IConstruct) -> tuple[dict[str, TerraformStack], list[ManagedStack]]:
    """All of them by id, and those that hold our modules."""
    everything = app.node.find_all()
    stacks = {each.node.id: each for each in everything if isinstance(each, TerraformStack)}
    return stacks, [each for each in everything if isinstance(each, ManagedStack)]


def write_stacks(
    app: IConstruct,
    names: Collection[str],
    ours: Collection[ManagedStack],
    session: ISynthesisSession,
    only: Collection[str] | None = None,
) -> None:
    """`names` are those of all the app's stacks, as any other stack in the output has left."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "stacks").mkdir()
        scratch = Session(folder, session.manifest, session.skip_validation)
        rendered = render_stacks(ours, scratch, only)
        clusters_folder = app.node.try_get_context(CLUSTERS_FOLDER)
        update_output(Path(session.outdir), rendered, names, clusters_folder, only=only)


def render_stacks(
    ours: Collection[ManagedStack], scratch: "Session", only: Collection[str] | None = None
) -> list[RenderedStack]:
    # Before any is rendered, as a provider's settings can add outputs to another stack.
    for stack in ours:
        stack.providers.create()
    return [stack.render(scratch) for stack in ours if only is None or stack.name in only]


@jsii.implements(ISynthesisSession)
class Session:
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
