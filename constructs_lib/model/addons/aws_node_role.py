"""Where a pod must run to call AWS with the control plane's role."""

from typing import Any

_CONTROL_PLANE = "node-role.kubernetes.io/control-plane"

# The metadata service answers over one hop only, so no pod in the pod network reaches it.
WITH_CONTROL_PLANE_ROLE: dict[str, Any] = {
    "hostNetwork": True,
    "nodeSelector": {_CONTROL_PLANE: ""},
    "tolerations": [{"key": _CONTROL_PLANE, "operator": "Exists"}],
}
