"""Where a pod must run to call AWS with the control plane's role."""

from typing import Any

_CONTROL_PLANE = "node-role.kubernetes.io/control-plane"


def with_control_plane_role(*, uses_cluster_dns: bool = False) -> dict[str, Any]:
    """The metadata service answers over one hop only, so no pod in the pod network reaches it."""
    return {
        "hostNetwork": True,
        "dnsPolicy": "ClusterFirstWithHostNet" if uses_cluster_dns else "Default",
        "nodeSelector": {_CONTROL_PLANE: ""},
        "tolerations": [{"key": _CONTROL_PLANE, "operator": "Exists"}],
    }
