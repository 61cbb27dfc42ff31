"""Brings the output folder in line with an app, or refuses and leaves it whole."""

import glob
import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from constructs_lib.core import departures, local_state
from constructs_lib.core.former_root import state_left_behind
from constructs_lib.core.publish import StackOutput, exclusive_use, publish, refuse_obstacles
from constructs_lib.core.written_files import LIST_FILE, list_text, written_in
from constructs_lib.model.errors import InputError, Problem
from constructs_lib.model.stack_names import cluster_stack_of

# The settings that together say where a remote backend keeps state.
_STATE_PLACE = {
    "s3": ("bucket", "key", "endpoint", "endpoints"),
    "gcs": ("bucket", "prefix"),
    "http": ("address",),
}


@dataclass(frozen=True)
class RenderedStack:
    name: str
    terraform: Mapping[str, Any]
    # By path in the stack's folder: the text, or a file to copy.
    files: Mapping[str, str | Path]


def update_output(
    outdir: Path,
    rendered: Collection[RenderedStack],
    current: Collection[str],
    clusters_folder: str | None,
    *,
    only: Collection[str] | None = None,
) -> None:
    """`current` names all of the app's stacks, also those that are not ours to write.

    With `only`, the one stack that can go is the former add-on stack of one of those.
    """
    with exclusive_use(outdir):
        outputs: list[StackOutput] = []
        states: list[Path] = []
        problems = list(_shared_states(outdir, rendered))
        for stack in rendered:
            folder = outdir / "stacks" / stack.name
            earlier = written_in(folder)
            # The list arrives first, so that it covers whatever a kill leaves.
            files = {LIST_FILE: list_text(clusters_folder, stack.files), **stack.files}
            outputs.append(StackOutput(folder, files, earlier.paths if earlier else ()))
            problems += state_left_behind(outdir, stack.name, stack.terraform)
            if state := local_state.state_file(folder, stack.terraform):
                states.append(state)
                owner = departures.other_clusters_folder(earlier, clusters_folder, outdir)
                if owner and clusters_folder:
                    problems += _taking_over(stack.name, state, owner)
        refuse_obstacles(outdir, outputs)
        leaving = departures.find_departures(outdir, current, clusters_folder)
        if only is not None:
            leaving = [each for each in leaving if cluster_stack_of(each.folder.name) in only]
        problems += [problem for departure in leaving for problem in departure.objections()]
        if problems:
            raise InputError(*problems)

        terraform_runs_next = departures.under_cdktf_command()
        for state in states:
            local_state.protect_state(outdir, state, terraform_runs_next=terraform_runs_next)
        for departure in leaving:
            departure.carry_out()
        publish(outdir, outputs)
        if clusters_folder and only is None:
            _mention_state_without_a_stack(outdir, states)


def _shared_states(outdir: Path, rendered: Collection[RenderedStack]) -> Iterator[Problem]:
    """Each of two stacks with one state would destroy what the other made."""
    first_with: dict[str, str] = {}
    for stack in rendered:
        for kind, backend in stack.terraform.get("terraform", {}).get("backend", {}).items():
            place: Path | list[Any] | None
            if kind == "local":
                place = local_state.state_file(outdir / "stacks" / stack.name, stack.terraform)
            else:
                place = [backend.get(key) for key in _STATE_PLACE.get(kind, ())]
            if place and (first := first_with.setdefault(repr(place), stack.name)) != stack.name:
                yield Problem(stack.name, f"keeps its state where {first} does; give each its own")


def _taking_over(name: str, state: Path, owner: Path) -> Iterator[Problem]:
    """Stacks of one name in two folders of cluster files would share one state."""
    for file in owner.glob(f"*/{glob.escape(name)}.*"):
        if local_state.holds_resources(state):
            message = f"was deployed from {file}, and this one would take over its resources"
            yield Problem(name, f"{message}; rename one of the two files")
            return


def _mention_state_without_a_stack(outdir: Path, in_use: Collection[Path]) -> None:
    """As after pulling a commit that removed a cluster together with its output."""
    for state in sorted(set(local_state.state_folder(outdir).glob("*.tfstate")) - set(in_use)):
        has_stack = (outdir / "stacks" / state.stem / LIST_FILE).exists()
        if not has_stack and local_state.holds_resources(state):
            print(f"{os.path.relpath(state)} holds resources, but no stack here uses it.")
