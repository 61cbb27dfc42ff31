"""What the generated configs add to the facts of the cluster's machines."""

from constructs_lib.ignition_kubernetes import (
    IgnitionKubernetes,
    cluster_settings,
    node_traffic,
    versions_of,
)
from constructs_lib.kube_gcp.boot import Software
from constructs_lib.kube_gcp.inputs.roles import ETCD, MASTER, WORKER
from constructs_lib.stacks.gcp_kubernetes.config import GcpKubernetesConfig

_NESTED = "ignition."


def software_of(config: GcpKubernetesConfig, ignition: IgnitionKubernetes) -> Software:
    digests = ignition.credentials.secret_digests
    return Software(
        traffic=node_traffic(ignition.config, control_plane=MASTER, worker=WORKER, etcd=ETCD),
        health_path=config.ignition.health_path,
        versions=versions_of(ignition.config),
        outputs={"kubeconfig": "kubeconfig"},
        settings=cluster_settings(config.ignition, _NESTED),
        login=config.oidc_login.facts() if config.oidc_login else None,
        addons=ignition.config.addon_names,
        compared={_NESTED + name: digest for name, digest in digests.items()},
    )
