"""Writes a kubeconfig as a side file, for Terraform to fill in."""

from cdktf import Fn

from constructs_lib.core.scope import ModuleScope
from constructs_lib.model.cluster_access import ClusterAccess, KeyPair


def kubeconfig(
    scope: ModuleScope, path: str, access: ClusterAccess, cluster: str, user: str
) -> str:
    """A token for the kubeconfig's text. The certificates and the key must be tokens."""
    if isinstance(access.login, KeyPair):
        credentials = {
            "client-certificate-data": Fn.base64encode(access.login.certificate),
            "client-key-data": Fn.base64encode(access.login.key),
        }
    else:
        credentials = {"token": access.login}
    endpoint = {
        "server": access.server,
        "certificate-authority-data": Fn.base64encode(access.ca_certificate),
    }
    context = f"{user}@{cluster}"
    document = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": cluster, "cluster": endpoint}],
        # Named after the cluster too, so that several kubeconfigs can be merged.
        "users": [{"name": context, "user": credentials}],
        "contexts": [{"name": context, "context": {"cluster": cluster, "user": context}}],
        "current-context": context,
    }
    return scope.data_file(path, document)
