"""What a project's main.py runs."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from constructs_lib.model.errors import InputError
from constructs_lib.process import skip_pydantic_plugins, without_garbage_collection
from constructs_lib.stacks.app_command import take_request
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
    has_shortcuts = not own_code and start_node()
    if has_shortcuts:
        skip_pydantic_plugins()
    # Only now, so that Node boots during these imports.
    from constructs_lib.stacks.choice import choose_clusters
    from constructs_lib.stacks.cluster_folder import (
        default_folder,
        read_clusters,
        read_clusters_around,
    )

    folder = default_folder()
    if stacks and not own_code:
        clusters, names = read_clusters_around(folder, stacks)
        clusters = choose_clusters(clusters, stacks, names)
    else:
        clusters = read_clusters(folder)
        names = {cluster.name for cluster in clusters}
    if has_shortcuts:
        needed_soon = (cluster.package.provider for cluster in clusters[:_SMALL_FLEET])
        take_shortcuts(dict.fromkeys(filter(None, needed_soon)))
    # Only now, because importing cdktf starts Node.
    if stacks or own_code:
        from constructs_lib.stacks.fleet import Fleet

        Fleet(folder, clusters, names).synth(stacks, own_code)
    else:
        from constructs_lib.stacks.build import build

        is_worth_a_helper = has_shortcuts and len(clusters) > _SMALL_FLEET and os.cpu_count() != 1
        build(clusters, for_each=_in_two_processes if is_worth_a_helper else map)


def _in_two_processes(work: Callable[[Any], Any], clusters: Sequence[Any]) -> list[Any]:
    from constructs_lib.stacks.two_processes import map_in_two_processes

    return map_in_two_processes(work, clusters, around_helper=node_of_its_own)
