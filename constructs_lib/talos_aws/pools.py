"""The control plane and the worker groups in one shape, with their defaults filled in."""

from dataclasses import dataclass
from typing import Literal

from constructs_lib.talos_aws.config import TalosConfig
from constructs_lib.talos_aws.inputs.nodes import Autoscaling, NodeSettings, WorkerGroup

_DEFAULT_INSTANCE_TYPES = {"amd64": "m5.large", "arm64": "m7g.large"}


@dataclass(frozen=True)
class Pool:
    # Part of addresses and paths, so it must not change.
    key: str
    settings: NodeSettings
    # Empty if it is autoscaled.
    numbers: list[int]
    instance_type: str
    instance_name: str

    @property
    def group(self) -> WorkerGroup | None:
        """None for the control plane."""
        return self.settings if isinstance(self.settings, WorkerGroup) else None

    @property
    def autoscaling(self) -> Autoscaling | None:
        return self.group.autoscaling if self.group else None

    @property
    def instance_types(self) -> list[str]:
        """Its own first: the cluster autoscaler takes every machine to be like that."""
        others = self.autoscaling.other_instance_types if self.autoscaling else []
        return list(dict.fromkeys([self.instance_type, *others]))

    @property
    def machine_type(self) -> Literal["controlplane", "worker"]:
        return "worker" if self.group else "controlplane"

    def node_key(self, number: int) -> str:
        return f"{self.key}_{number}"


def pools_of(config: TalosConfig) -> list[Pool]:
    """The control plane, and then the groups by name, so that their order changes nothing."""

    def pool(key: str, settings: NodeSettings, name: str) -> Pool:
        kind = settings.instance_type or _DEFAULT_INSTANCE_TYPES[config.cluster_architecture]
        return Pool(
            key, settings, config.node_numbers(settings), kind, f"{config.cluster_name}-{name}"
        )

    return [pool("control_plane", config.control_plane, "control-plane")] + [
        pool(f"worker_{each.name}", each, f"worker-group-{each.name}")
        for each in sorted(config.worker_groups, key=lambda group: group.name)
    ]
