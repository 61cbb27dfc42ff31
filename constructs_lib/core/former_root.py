"""A root stack that becomes a child module leaves its state behind."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from constructs_lib.core.local_state import holds_resources, state_file, state_folder
from constructs_lib.core.publish import STACK_FILE
from constructs_lib.core.written_files import read_json
from constructs_lib.model.child_modules import is_child_module
from constructs_lib.model.errors import Problem

_WAY_OUT = (
    'move that state into the calling root, as "From a root to a module" in '
    "docs/terraform-modules.md shows, or destroy the stack"
)


def state_left_behind(outdir: Path, name: str, terraform: Mapping[str, Any]) -> Iterator[Problem]:
    """Objections to writing `terraform` over what the stack's folder holds."""
    if not is_child_module(terraform):
        return
    folder = outdir / "stacks" / name
    earlier = read_json(folder / STACK_FILE)
    states = {
        # Also where there is no earlier output, as state outlives it.
        state_folder(outdir) / f"{name}.tfstate",
        *filter(None, [state_file(folder, earlier)]),
        *folder.glob("terraform.tfstate.d/*/terraform.tfstate"),
    }
    for state in sorted(filter(holds_resources, states)):
        message = f"cannot become a module while {os.path.relpath(state)} holds its resources"
        yield Problem(name, f"{message}; {_WAY_OUT}")
    for backend in earlier.get("terraform", {}).get("backend", {}).keys() - {"local"}:
        message = f"was a root with its state in the {backend} backend, which synth cannot read"
        last_step = f"then delete {os.path.relpath(folder / STACK_FILE)}"
        yield Problem(name, f"{message}; {_WAY_OUT}, {last_step}")
