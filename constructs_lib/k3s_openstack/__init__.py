"""k3s on OpenStack: servers, agent pools, an API load balancer and add-ons."""

from typing import TYPE_CHECKING

from constructs_lib.model.exports import lazy_exports

if TYPE_CHECKING:
    from constructs_lib.k3s_openstack.config import K3sConfig
    from constructs_lib.k3s_openstack.construct import K3sCluster
    from constructs_lib.k3s_openstack.inputs.cluster import EtcdS3
    from constructs_lib.k3s_openstack.inputs.network import K3sNetwork
    from constructs_lib.k3s_openstack.inputs.nodes import AgentNodePool
else:
    __getattr__ = lazy_exports(
        __name__,
        AgentNodePool="inputs.nodes",
        EtcdS3="inputs.cluster",
        K3sCluster="construct",
        K3sConfig="config",
        K3sNetwork="inputs.network",
    )

__all__ = ["AgentNodePool", "EtcdS3", "K3sCluster", "K3sConfig", "K3sNetwork"]
