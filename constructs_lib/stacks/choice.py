"""From the names that `kubesynth synth` was given, to the clusters that make those stacks."""

from collections.abc import Collection, Sequence

from constructs_lib.model.errors import InputError, Problem, suggest
from constructs_lib.model.stack_names import addon_stack_of, cluster_stack_of
from constructs_lib.stacks.cluster_file import Cluster


def cluster_named(stack: str, clusters: Collection[str]) -> str | None:
    """An add-on stack stands for its cluster, as neither is built without the other."""
    return next((name for name in (stack, cluster_stack_of(stack)) if name in clusters), None)


def choose_clusters(
    clusters: Sequence[Cluster], stacks: Sequence[str], all_names: Collection[str]
) -> list[Cluster]:
    names = {cluster.name for cluster in clusters}
    chosen = {stack: cluster_named(stack, names) for stack in stacks}
    if unknown := [stack for stack, cluster in chosen.items() if cluster is None]:
        raise no_such_stacks(unknown, all_names)
    wanted = set(chosen.values())
    return [cluster for cluster in clusters if cluster.name in wanted]


def no_such_stacks(unknown: Sequence[str], known: Collection[str]) -> InputError:
    problems = []
    for stack in unknown:
        choices = set(known)
        if cluster_stack_of(stack) != stack:
            choices |= {addon_stack_of(cluster_stack_of(name)) for name in known}
        problems.append(Problem(stack, f"is not a stack; {suggest(stack, choices - {stack})}"))
    return InputError(*problems)
