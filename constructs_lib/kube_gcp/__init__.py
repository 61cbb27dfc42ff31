"""Kubernetes machines, with their load balancer, firewall and DNS, on Google Compute Engine."""

from typing import TYPE_CHECKING

from constructs_lib.model.exports import lazy_exports

if TYPE_CHECKING:
    from constructs_lib.kube_gcp.config import GcpConfig
    from constructs_lib.kube_gcp.construct import GcpCluster
    from constructs_lib.kube_gcp.inputs.new_network import GcpNewNetwork
    from constructs_lib.kube_gcp.inputs.pools import Autoscaling, WorkerPool
else:
    __getattr__ = lazy_exports(
        __name__,
        Autoscaling="inputs.pools",
        GcpCluster="construct",
        GcpConfig="config",
        GcpNewNetwork="inputs.new_network",
        WorkerPool="inputs.pools",
    )

__all__ = ["Autoscaling", "GcpCluster", "GcpConfig", "GcpNewNetwork", "WorkerPool"]
