"""Finds cluster files that would make the same stack, or the same things in a cloud."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from constructs_lib.model.claims import Claim
from constructs_lib.model.errors import Problem
from constructs_lib.model.stack_names import cluster_stack_of
from constructs_lib.model.tokens import has_token
from constructs_lib.stacks.cluster_file import Cluster
from constructs_lib.stacks.file_formats import stack_name


def name_clashes(paths: Iterable[Path]) -> Iterator[Problem]:
    """Every backend keeps state under the stack's name, so this keeps states apart too."""
    # Without case, because stacks are folders and some file systems ignore it.
    first_with: dict[str, Path] = {}
    for path in paths:
        name = stack_name(path)
        earlier = first_with.setdefault(name.lower(), path)
        if earlier != path:
            yield Problem("", f"makes the stack {name}, as {earlier} does; keep one", str(path))
    for name, path in first_with.items():
        if (owner := first_with.get(cluster_stack_of(name), path)) != path:
            yield Problem("", f"takes the name of {owner}'s add-on stack; rename it", str(path))


def resource_clashes(clusters: Iterable[Cluster]) -> Iterator[tuple[Cluster, Problem]]:
    """Each with the later of its two clusters."""
    claimed: dict[object, Cluster] = {}
    claimed_for_certain: dict[object, Cluster] = {}
    for cluster in clusters:
        reported = set()
        for claim in _claims_of(cluster):
            key = cluster.package, claim.what, claim.place
            earlier = (claimed if claim.is_certain else claimed_for_certain).get(key, cluster)
            if earlier is not cluster and claim.field not in reported:
                reported.add(claim.field)
                message = f"makes {claim.what}, as {earlier.file} does; {claim.advice}"
                yield cluster, cluster.source.problem(tuple(claim.field.split(".")), message)
            claimed.setdefault(key, cluster)
            if claim.is_certain:
                claimed_for_certain.setdefault(key, cluster)


def _claims_of(cluster: Cluster) -> list[Claim]:
    """A child module makes nothing until it is called, and a variable can be anything."""
    if cluster.settings and cluster.settings.module:
        return []
    providers = cluster.settings.providers if cluster.settings else None
    login = getattr(providers, cluster.package.provider or "", None)
    claims = cluster.package.claims()(cluster.config, login)
    return [claim for claim in claims if not any(map(has_token, (claim.what, *claim.place)))]
