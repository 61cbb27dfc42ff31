"""`kubesynth check --talosctl`."""

from collections.abc import Iterable

from constructs_lib.model.errors import InputError, Problem
from constructs_lib.stacks.cluster_file import Cluster
from constructs_lib.talos_aws import TalosConfig
from constructs_lib.talos_aws.talosctl import talosctl_problems


def check_with_talosctl(clusters: Iterable[Cluster]) -> None:
    """Raises `InputError` with what talosctl refuses in any of the Talos clusters."""
    try:
        problems = [
            cluster.source.problem(tuple(problem.field.split(".")), problem.message)
            for cluster in clusters
            if isinstance(cluster.config, TalosConfig)
            for problem in talosctl_problems(cluster.config)
        ]
    except FileNotFoundError as no_talosctl:
        problems = [Problem("", str(no_talosctl))]
    if problems:
        raise InputError(*problems)
