"""Takes over the writing of each stack that holds one of our modules, plain stacks included.

CDKTF writes into a scratch folder. Only when every such stack of the app has passed the last
check does any of them reach the output folder, together with its side files.
"""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jsii
import pydantic_core
from cdktf import IStackSynthesizer, ISynthesisSession, Manifest, TerraformOutput, TerraformStack

from constructs_lib.core.addresses import Addresses
from constructs_lib.core.output_check import find_leaks
from constructs_lib.core.provider_needs import ProviderNeeds
from constructs_lib.core.publish import FILES_FOLDER, STACK_FILE, publish
from constructs_lib.model.errors import InputError, Problem

_STACKS: dict[TerraformStack, "ManagedStack"] = {}
_APPS: dict[object, "_AppWriter"] = {}


def managed(stack: TerraformStack) -> "ManagedStack":
    if stack not in _STACKS:
        _STACKS[stack] = ManagedStack(stack)
    return _STACKS[stack]


@jsii.implements(IStackSynthesizer)
class ManagedStack:
    """What our modules have added to one stack."""

    def __init__(self, stack: TerraformStack) -> None:
        node = stack.node
        self.name = node.id
        self.addresses = Addresses()
        self.providers = ProviderNeeds(stack)
        self.side_files: dict[str, str] = {}
        # By bare name: the first output of that name, and its name when others share it.
        self.outputs: dict[str, tuple[TerraformOutput, str]] = {}
        self.before_writing: list[Callable[[Path, dict[str, Any]], None]] = []
        self._cdktf_synthesizer = stack.synthesizer
        self._app = _APPS.setdefault(node.root, _AppWriter())
        self._app.stacks.append(self)
        stack.synthesizer = self

    def synthesize(self, session: ISynthesisSession) -> None:
        self._app.write(self, session)

    def render(self, scratch: "_ScratchSession", outdir: Path) -> dict[str, str]:
        self._cdktf_synthesizer.synthesize(scratch)
        written = Path(scratch.outdir, "stacks", self.name, STACK_FILE)
        if not written.exists():
            raise InputError(Problem(self.name, "can be synthesized only as JSON; drop --hcl"))
        terraform = json.loads(written.read_bytes())
        for finish in self.before_writing:
            finish(outdir, terraform)
        files = {f"{FILES_FOLDER}/{path}": text for path, text in self.side_files.items()}
        files[STACK_FILE] = pydantic_core.to_json(terraform, indent=2).decode() + "\n"
        if problems := find_leaks(self.name, terraform, files):
            raise InputError(*problems)
        return files


class _AppWriter:
    """Writes all of an app's stacks when CDKTF asks for the first of them."""

    def __init__(self) -> None:
        self.stacks: list[ManagedStack] = []
        self._written_early: set[ManagedStack] = set()

    def write(self, asked: ManagedStack, session: ISynthesisSession) -> None:
        if asked not in self._written_early:
            outdir = Path(session.outdir)
            for stack in self.stacks:
                stack.providers.create()
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "stacks").mkdir()
                scratch = _ScratchSession(folder, session)
                rendered = {stack.name: stack.render(scratch, outdir) for stack in self.stacks}
            publish(outdir, rendered)
            self._written_early = set(self.stacks)
        self._written_early.remove(asked)


@jsii.implements(ISynthesisSession)
class _ScratchSession:
    def __init__(self, outdir: str, real: ISynthesisSession) -> None:
        self._outdir = outdir
        self._manifest = real.manifest
        self._skip_validation = real.skip_validation

    @property
    def outdir(self) -> str:
        return self._outdir

    @property
    def manifest(self) -> Manifest:
        return self._manifest

    @property
    def skip_validation(self) -> bool | None:
        return self._skip_validation
