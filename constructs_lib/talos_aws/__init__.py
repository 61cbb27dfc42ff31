"""Talos Linux on EC2, behind network load balancers."""

from typing import TYPE_CHECKING

from constructs_lib.model.exports import lazy_exports

if TYPE_CHECKING:
    from constructs_lib.talos_aws.config import TalosConfig
    from constructs_lib.talos_aws.construct import TalosCluster
    from constructs_lib.talos_aws.inputs.network import NewVpc
    from constructs_lib.talos_aws.inputs.nodes import (
        Autoscaling,
        ControlPlane,
        MetadataOptions,
        WorkerGroup,
    )
else:
    __getattr__ = lazy_exports(
        __name__,
        Autoscaling="inputs.nodes",
        ControlPlane="inputs.nodes",
        MetadataOptions="inputs.nodes",
        NewVpc="inputs.network",
        TalosCluster="construct",
        TalosConfig="config",
        WorkerGroup="inputs.nodes",
    )

__all__ = [
    "Autoscaling",
    "ControlPlane",
    "MetadataOptions",
    "NewVpc",
    "TalosCluster",
    "TalosConfig",
    "WorkerGroup",
]
