"""A kubeconfig with one context, as data."""

from collections.abc import Mapping
from typing import Any


def kubeconfig_document(
    cluster: str, endpoint: Mapping[str, str], user: str, credentials: Mapping[str, str]
) -> dict[str, Any]:
    context = f"{user}@{cluster}"
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": cluster, "cluster": endpoint}],
        # Named after the cluster too, so that several kubeconfigs can be merged.
        "users": [{"name": context, "user": credentials}],
        "contexts": [{"name": context, "context": {"cluster": cluster, "user": context}}],
        "current-context": context,
    }
