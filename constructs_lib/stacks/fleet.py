"""Synthesizes some of a project's stacks, or its cluster files together with a user's own code."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from cdktf import App, TerraformStack

from constructs_lib.core.departures import check_departures_left_for_later
from constructs_lib.core.manifest import listed_stacks
from constructs_lib.core.synthesis import CLUSTERS_FOLDER
from constructs_lib.model.errors import InputError, Problem, suggest
from constructs_lib.model.stack_names import addon_stack_of, cluster_stack_of
from constructs_lib.stacks.build import add_cluster, new_app, write
from constructs_lib.stacks.choice import cluster_named, no_such_stacks
from constructs_lib.stacks.cluster_file import Cluster

OwnCode = Callable[[App, Mapping[str, Any]], object]


class FileConstructs(Mapping[str, Any]):
    """Each cluster file's construct, by its stack's name. It is made when it is first asked for."""

    def __init__(self, app: App, clusters: Sequence[Cluster]) -> None:
        self._app = app
        self._clusters = {cluster.name: cluster for cluster in clusters}
        self.made: dict[str, Any] = {}

    def make(self, name: str) -> Any:
        if name not in self.made:
            self.made[name] = add_cluster(self._app, self._clusters[name])
        return self.made[name]

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(f"{name} is not the name of a cluster file; {suggest(name, self)}")
        return self.make(name)

    def __contains__(self, name: object) -> bool:
        return name in self._clusters

    def __iter__(self) -> Iterator[str]:
        return iter(self._clusters)

    def __len__(self) -> int:
        return len(self._clusters)


class Fleet:
    def __init__(self, folder: Path, clusters: Sequence[Cluster], names: Collection[str]) -> None:
        """`names` are the stacks of all cluster files, also of those that were not read."""
        self._app = new_app(folder)
        self._constructs = FileConstructs(self._app, clusters)
        self._names = names

    def synth(self, named: Sequence[str], own_code: OwnCode | None) -> None:
        """Writes the stacks that are named and their add-ons, or all if none is."""
        owners = [cluster_named(stack, self._constructs) for stack in named]
        # A stack of the user's own could draw on all that the app holds.
        for name in filter(None, owners if named and all(owners) else self._constructs):
            self._constructs.make(name)
        if own_code:
            own_code(self._app, self._constructs)
        stacks = [each for each in self._app.node.find_all() if isinstance(each, TerraformStack)]
        not_made = [name for name in self._names if name not in self._constructs.made]
        self._refuse_shared_names([*(stack.node.id for stack in stacks), *not_made])
        if named:
            self._write_only(named, {stack.node.id: stack for stack in stacks}, not_made)
        else:
            write(self._app)

    def _write_only(
        self, named: Sequence[str], stacks: Mapping[str, TerraformStack], not_made: Sequence[str]
    ) -> None:
        if unknown := [name for name in named if name not in stacks]:
            if cluster_stack_of(unknown[0]) in stacks:
                raise InputError(Problem(unknown[0], "is not a stack, as that one has no add-ons"))
            raise no_such_stacks(unknown, [*stacks, *not_made])
        outdir = Path(self._app.outdir)
        listed_stacks(outdir)  # refuses a damaged manifest while nothing is written yet
        known = {*stacks, *not_made, *map(addon_stack_of, self._names)}
        clusters_folder = self._app.node.try_get_context(CLUSTERS_FOLDER)
        check_departures_left_for_later(outdir, known, clusters_folder)
        owners = {_owner_of(name, stacks) for name in named}
        only = sorted(name for name in stacks if _owner_of(name, stacks) in owners)
        write(self._app, only)
        print(f"Synthesized {', '.join(only)}.")

    @staticmethod
    def _refuse_shared_names(names: Sequence[str]) -> None:
        """Without case, because stacks are folders and some file systems ignore it."""
        counts = Counter(name.lower() for name in names)
        message = "is the name of two stacks, which would share a folder and a state; rename one"
        if shared := [name for name, count in counts.items() if count > 1]:
            raise InputError(*(Problem(name, message) for name in shared))


def _owner_of(name: str, stacks: Mapping[str, TerraformStack]) -> str:
    """The stack of an add-on stack's cluster. Any other stack is its own."""
    shortened = cluster_stack_of(name)
    if shortened in stacks:
        return shortened
    # A module with an id of its own has `<stack>-<id>-addons`.
    needed = (stack.node.id for stack in stacks[name].dependencies)
    return next((owner for owner in needed if name.startswith(f"{owner}-")), name)
