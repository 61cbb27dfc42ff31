"""What a project's main.py runs."""

import glob
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from constructs_lib.model.errors import InputError
from constructs_lib.process import skip_pydantic_plugins, without_garbage_collection
from constructs_lib.stacks.app_command import take_request
from constructs_lib.stacks.packages import PACKAGES
from kubesynth_providers.shortcuts import node_of_its_own, start_node, take_shortcuts

if TYPE_CHECKING:
    from constructs_lib.stacks.fleet import OwnCode

# Up to this many clusters, a second Node would take longer to start than it saves.
_SMALL_FLEET = 15


@without_garbage_collection()
def synth(own_code: "OwnCode | None" = None) -> None:
    """Synthesize the cluster files, or list their mistakes and exit.

    `own_code` gets the app and, by stack name, each file's construct, before anything is written.
    """
    try:
        _synth(take_request(), own_code)
    except InputError as error:
        sys.exit(str(error))


def _synth(stacks: list[str], own_code: "OwnCode | None") -> None:
    """No `stacks` means all of them."""
    # A user's own calls keep jsii's checks and errors, so they get no shortcuts.
    node = None if own_code else start_node()
    if node:
        skip_pydantic_plugins()
    # Only now, so that Node boots during these imports.
    from constructs_lib.stacks.choice import choose_clusters
    from constructs_lib.stacks.cluster_folder import (
        default_folder,
        read_clusters,
        read_clusters_around,
    )

    folder = default_folder()
    if node:
        for provider in _providers_needed_first(folder, stacks):
            node.load_bindings(provider)
    if stacks and not own_code:
        clusters, names = read_clusters_around(folder, stacks)
        clusters = choose_clusters(clusters, stacks, names)
    else:
        clusters = read_clusters(folder)
        names = {cluster.name for cluster in clusters}
    if node:
        take_shortcuts()
    # Only now, because importing cdktf starts Node.
    if stacks or own_code:
        from constructs_lib.stacks.fleet import Fleet

        Fleet(folder, clusters, names).synth(stacks, own_code)
    else:
        from constructs_lib.stacks.build import build

        is_worth_a_helper = node and len(clusters) > _SMALL_FLEET and os.cpu_count() != 1
        build(clusters, for_each=_in_two_processes if is_worth_a_helper else map)


def _providers_needed_first(folder: Path, stacks: Sequence[str]) -> set[str]:
    """A guess from the names of the files, so that Node has work while Python reads them."""
    patterns = [f"*/{glob.escape(stack)}.*" for stack in stacks] or ["*/*.*"]
    files = sorted(file for each in patterns for file in glob.glob(each, root_dir=folder))  # noqa: PTH207  Path.glob can raise
    packages = (PACKAGES.get(Path(file).parent.name) for file in files[:_SMALL_FLEET])
    return {package.provider for package in packages if package and package.provider}


def _in_two_processes(work: Callable[[Any], Any], clusters: Sequence[Any]) -> list[Any]:
    from constructs_lib.stacks.two_processes import map_in_two_processes

    return map_in_two_processes(work, clusters, around_helper=node_of_its_own)
