"""Finds the clusters in an output folder. Each is known by its stack, and read from its state."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from constructs_lib.model.child_modules import is_child_module
from constructs_lib.model.documents.tree import read_file
from constructs_lib.model.errors import suggest
from constructs_lib.model.facts import Facts
from constructs_lib.model.facts_file import FACTS_FILE, read_facts
from constructs_lib.operations.errors import OperationError
from constructs_lib.operations.terraform import State, Terraform


@dataclass
class Deployed:
    # The stack's name, or STACK/ID where a stack has several clusters.
    name: str
    folder: Path
    module_id: str
    facts: Facts
    terraform: Terraform = field(init=False)
    _state: State | None = field(init=False, default=None, repr=False)

    def __post_init__(self) -> None:
        self.terraform = Terraform(self.folder)

    @property
    def state(self) -> State:
        # Not a cached_property: in Python 3.11 that lets one thread in at a time, for all clusters.
        if self._state is None:
            self._state = self.terraform.state()
        return self._state

    @property
    def why_out_of_reach(self) -> str | None:
        if not is_child_module(json.loads((self.folder / "cdk.tf.json").read_bytes())):
            return None
        return (
            f"{self.name} is a child module: its state is in the root that calls it, which "
            "kubesynth cannot reach. See docs/terraform-modules.md."
        )

    def forget_state(self) -> None:
        """After an apply, so that it is read again."""
        self._state = None

    def output(self, purpose: str) -> Any:
        """The value of one of the outputs that the facts name."""
        name, outputs = self.facts.outputs.get(purpose), self.state.outputs
        if name is None:
            raise OperationError(f"{self.name} has no {purpose} among its outputs.")
        for spelling in f"{self.module_id}_{name}", name:
            if spelling in outputs:
                return outputs[spelling]
        raise OperationError(f"The state of {self.name} has no {name}; deploy the stack first.")


def clusters_in(output_folder: Path, stack: str | None = None) -> list[Deployed]:
    """Of all stacks, or of one. A stack that only has add-ons holds no cluster."""
    stacks = sorted(output_folder.glob("stacks/*/"))
    return [
        cluster
        for folder in stacks
        if stack in (None, folder.name)
        for cluster in _clusters_of(folder)
    ]


def find_cluster(output_folder: Path, name: str) -> Deployed:
    for cluster in clusters_in(output_folder, name.partition("/")[0]):
        if cluster.name == name:
            if reason := cluster.why_out_of_reach:
                raise OperationError(reason)
            return cluster
    known = [cluster.name for cluster in clusters_in(output_folder)]
    advice = suggest(name, known) if known else "synthesize first, or set --output-dir"
    raise OperationError(f"{output_folder} has no cluster called {name}; {advice}")


def _clusters_of(folder: Path) -> list[Deployed]:
    files = sorted(folder.glob(f"files/*/{FACTS_FILE}"))
    stated = {path.parent.name: read_facts(read_file(path), str(path)) for path in files}
    with_nodes = {id: facts for id, facts in stated.items() if facts.pools}
    return [
        Deployed(folder.name if len(with_nodes) == 1 else f"{folder.name}/{id}", folder, id, facts)
        for id, facts in with_nodes.items()
    ]
