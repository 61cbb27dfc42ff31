"""What a project's main.py runs."""

import sys
from typing import TYPE_CHECKING

from constructs_lib.model.errors import InputError
from constructs_lib.process import without_garbage_collection
from constructs_lib.stacks.app_command import take_request
from kubesynth_providers.shortcuts import start_node, take_shortcuts

if TYPE_CHECKING:
    from constructs_lib.stacks.fleet import OwnCode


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
    if not own_code:
        start_node()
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
    if not own_code:
        take_shortcuts({each.package.provider for each in clusters if each.package.provider})
    # Only now, because importing cdktf starts Node.
    if stacks or own_code:
        from constructs_lib.stacks.fleet import Fleet

        Fleet(folder, clusters, names).synth(stacks, own_code)
    else:
        from constructs_lib.stacks.build import build

        build(clusters)
