"""Ignition configs for the control plane, etcd members and workers of a cluster on Flatcar."""

from typing import TYPE_CHECKING

from constructs_lib.model.exports import lazy_exports

if TYPE_CHECKING:
    from constructs_lib.ignition_kubernetes.config import IgnitionConfig
    from constructs_lib.ignition_kubernetes.construct import IgnitionKubernetes
    from constructs_lib.ignition_kubernetes.inputs.nodes import ExtraFile, ExtraUnit, WorkerPool
    from constructs_lib.ignition_kubernetes.inputs.settings import IgnitionSettings
else:
    __getattr__ = lazy_exports(
        __name__,
        ExtraFile="inputs.nodes",
        ExtraUnit="inputs.nodes",
        IgnitionConfig="config",
        IgnitionKubernetes="construct",
        IgnitionSettings="inputs.settings",
        WorkerPool="inputs.nodes",
    )

__all__ = [
    "ExtraFile",
    "ExtraUnit",
    "IgnitionConfig",
    "IgnitionKubernetes",
    "IgnitionSettings",
    "WorkerPool",
]
