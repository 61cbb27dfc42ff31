"""Shorthand for the Kubernetes objects that add-ons are made of."""

from collections.abc import Mapping, Sequence
from typing import Any

Manifest = dict[str, Any]

NAMESPACE = "kube-system"
_RBAC = "rbac.authorization.k8s.io"


def system_object(
    api_version: str, kind: str, name: str, labels: Mapping[str, str] | None = None, **body: Any
) -> Manifest:
    metadata = {"name": name, "namespace": NAMESPACE, **({"labels": labels} if labels else {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}


def cluster_role(name: str, verbs: Sequence[str], resources: Mapping[str, list[str]]) -> Manifest:
    """`resources` are listed by API group."""
    rules = [
        {"apiGroups": [group], "resources": names, "verbs": list(verbs)}
        for group, names in resources.items()
    ]
    return _rbac_object("ClusterRole", name, rules=rules)


def cluster_binding(name: str, role: str, kind: str, *subjects: str) -> Manifest:
    """Give a cluster role to Users, Groups or ServiceAccounts of kube-system."""
    where = {"namespace": NAMESPACE} if kind == "ServiceAccount" else {"apiGroup": _RBAC}
    return _rbac_object(
        "ClusterRoleBinding",
        name,
        roleRef={"apiGroup": _RBAC, "kind": "ClusterRole", "name": role},
        subjects=[{"kind": kind, "name": subject, **where} for subject in subjects],
    )


def api_server_environment(host: str, port: int | str) -> list[Manifest]:
    """Points a container at the API itself, in place of the API's Service."""
    return [
        {"name": "KUBERNETES_SERVICE_HOST", "value": host},
        {"name": "KUBERNETES_SERVICE_PORT", "value": str(port)},
    ]


def host_volume(name: str, path: str, kind: str) -> Manifest:
    return {"name": name, "hostPath": {"path": path, "type": kind}}


def is_namespace(manifest: Mapping[str, Any]) -> bool:
    return (manifest["apiVersion"], manifest["kind"]) == ("v1", "Namespace")


def is_definition(manifest: Mapping[str, Any]) -> bool:
    return bool(manifest["kind"] == "CustomResourceDefinition")


def describe(manifest: Mapping[str, Any]) -> str:
    """Like "Deployment web"."""
    return f"{manifest['kind']} {manifest['metadata']['name']}"


def _rbac_object(kind: str, name: str, **body: Any) -> Manifest:
    return {"apiVersion": f"{_RBAC}/v1", "kind": kind, "metadata": {"name": name}, **body}
