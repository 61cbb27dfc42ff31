"""Writes a kubeconfig as a side file, for Terraform to fill in."""

from collections.abc import Mapping

from cdktf import Fn

from constructs_lib.core.scope import ModuleScope
from constructs_lib.model.cluster_access import ClusterAccess, KeyPair
from constructs_lib.model.kubeconfig import kubeconfig_document


def kubeconfig(
    scope: ModuleScope,
    path: str,
    access: ClusterAccess,
    cluster: str,
    user: str,
    endpoint_options: Mapping[str, str] | None = None,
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
        **(endpoint_options or {}),
        "certificate-authority-data": Fn.base64encode(access.ca_certificate),
    }
    return scope.data_file(path, kubeconfig_document(cluster, endpoint, user, credentials))
