"""Ignition configs for the control plane, etcd members and workers of a cluster on Flatcar."""

from typing import TYPE_CHECKING

from constructs_lib.model.exports import lazy_exports

if TYPE_CHECKING:
    from constructs_lib.ignition_kubernetes.addon_stack import Addons
    from constructs_lib.ignition_kubernetes.config import IgnitionConfig
    from constructs_lib.ignition_kubernetes.construct import IgnitionKubernetes
    from constructs_lib.ignition_kubernetes.facts import (
        cluster_settings,
        versions_of,
    )
    from constructs_lib.ignition_kubernetes.inputs.cluster import NetworkPlugin
    from constructs_lib.ignition_kubernetes.inputs.components import EtcdConfig
    from constructs_lib.ignition_kubernetes.inputs.nodes import (
        ExtraFile,
        ExtraUnit,
        Role,
        WorkerPool,
    )
    from constructs_lib.ignition_kubernetes.inputs.settings import IgnitionSettings
    from constructs_lib.ignition_kubernetes.layout import BIN
    from constructs_lib.ignition_kubernetes.node_config import NodeConfig
    from constructs_lib.ignition_kubernetes.platform import Additions, WorkerRelease
    from constructs_lib.ignition_kubernetes.traffic import node_traffic
else:
    __getattr__ = lazy_exports(
        __name__,
        Additions="platform",
        Addons="addon_stack",
        BIN="layout",
        EtcdConfig="inputs.components",
        ExtraFile="inputs.nodes",
        ExtraUnit="inputs.nodes",
        IgnitionConfig="config",
        IgnitionKubernetes="construct",
        IgnitionSettings="inputs.settings",
        NetworkPlugin="inputs.cluster",
        NodeConfig="node_config",
        Role="inputs.nodes",
        WorkerPool="inputs.nodes",
        WorkerRelease="platform",
        cluster_settings="facts",
        node_traffic="traffic",
        versions_of="facts",
    )

__all__ = [
    "BIN",
    "Additions",
    "Addons",
    "EtcdConfig",
    "ExtraFile",
    "ExtraUnit",
    "IgnitionConfig",
    "IgnitionKubernetes",
    "IgnitionSettings",
    "NetworkPlugin",
    "NodeConfig",
    "Role",
    "WorkerPool",
    "WorkerRelease",
    "cluster_settings",
    "node_traffic",
    "versions_of",
]
