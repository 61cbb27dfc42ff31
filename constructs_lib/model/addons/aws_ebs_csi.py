"""The EBS driver: its node part from its publisher's chart, and its controller as manifests.

The chart cannot put the controller in a node's own network. In the pod network it would get the
node's role only if every other pod could.
"""

from constructs_lib.model.addons.aws_node_role import with_control_plane_role
from constructs_lib.model.addons.chart import Chart
from constructs_lib.model.addons.objects import (
    NAMESPACE,
    Manifest,
    cluster_binding,
    cluster_role,
    system_object,
)
from constructs_lib.model.versions.aws import EBS_CSI_CHART, EBS_CSI_IMAGES

NAME = "aws-ebs-csi-driver"
CONTROLLER = "ebs-csi-controller"
REPOSITORY = "https://kubernetes-sigs.github.io/aws-ebs-csi-driver"
# The controller puts the cluster's name in this tag, on each volume that it makes.
VOLUME_TAG = "ebs.csi.aws.com/cluster-name"

_DRIVER = "ebs.csi.aws.com"
_STORAGE = "storage.k8s.io"
_RBAC = "rbac.authorization.k8s.io"
_SOCKET_FOLDER = "/csi"
# Each turns one kind of Kubernetes object into calls to the driver.
_HELPERS = {
    "provisioner": ["--timeout=60s", "--default-fstype=ext4", "--extra-create-metadata"],
    "attacher": ["--timeout=6m"],
    # EBS grows a volume while it is in use.
    "resizer": ["--timeout=60s", "--handle-volume-inuse-error=false"],
}
_READS = {
    "": ["nodes", "persistentvolumeclaims", "persistentvolumes", "pods"],
    _STORAGE: ["csinodes", "storageclasses", "volumeattachments", "volumeattributesclasses"],
}
_WRITES = [
    ("", ["persistentvolumes"], ["create", "delete", "patch"]),
    ("", ["persistentvolumeclaims"], ["update"]),
    ("", ["persistentvolumeclaims/status"], ["patch"]),
    ("", ["events"], ["create", "patch", "update"]),
    (_STORAGE, ["volumeattachments", "volumeattachments/status"], ["patch"]),
]


def node_chart() -> Chart:
    # In the node's network, since it asks the metadata service which instance it is on.
    values = {"nodeComponentOnly": True, "node": {"hostNetwork": True, "enableWindows": False}}
    return Chart(NAME, REPOSITORY, NAME, EBS_CSI_CHART, values)


def controller_manifests(region: str, cluster_name: str) -> list[Manifest]:
    driver = {
        "apiVersion": f"{_STORAGE}/v1",
        "kind": "CSIDriver",
        "metadata": {"name": _DRIVER},
        "spec": {"attachRequired": True, "fsGroupPolicy": "File"},
    }
    return [driver, _default_class(), *_rights(), _controller(region, cluster_name)]


def _default_class() -> Manifest:
    is_default = {"storageclass.kubernetes.io/is-default-class": "true"}
    return {
        "apiVersion": f"{_STORAGE}/v1",
        "kind": "StorageClass",
        "metadata": {"name": "gp3", "annotations": is_default},
        "provisioner": _DRIVER,
        "parameters": {"type": "gp3", "encrypted": "true"},
        # A volume is in one zone, so it is made once its pod has a node.
        "volumeBindingMode": "WaitForFirstConsumer",
        "allowVolumeExpansion": True,
    }


def _rights() -> list[Manifest]:
    role = cluster_role(CONTROLLER, ["get", "list", "watch"], _READS)
    role["rules"] += [_rule(*each) for each in _WRITES]
    leases = _rule("coordination.k8s.io", ["leases"], ["create", "get", "update"])
    binding = cluster_binding(CONTROLLER, CONTROLLER, "ServiceAccount", CONTROLLER)
    return [
        system_object("v1", "ServiceAccount", CONTROLLER),
        role,
        binding,
        system_object(f"{_RBAC}/v1", "Role", CONTROLLER, rules=[leases]),
        system_object(
            f"{_RBAC}/v1",
            "RoleBinding",
            CONTROLLER,
            roleRef=binding["roleRef"] | {"kind": "Role"},
            subjects=[{"kind": "ServiceAccount", "name": CONTROLLER, "namespace": NAMESPACE}],
        ),
    ]


def _rule(group: str, resources: list[str], verbs: list[str]) -> Manifest:
    return {"apiGroups": [group], "resources": resources, "verbs": verbs}


def _controller(region: str, cluster_name: str) -> Manifest:
    """One on each control-plane node. They elect the one that acts."""
    socket = f"{_SOCKET_FOLDER}/csi.sock"
    arguments = [
        "controller",
        f"--endpoint=unix://{socket}",
        f"--k8s-tag-cluster-id={cluster_name}",
    ]
    driver = _container("driver", arguments) | {"env": [{"name": "AWS_REGION", "value": region}]}
    helpers = [
        _container(name, [f"--csi-address={socket}", "--leader-election", *flags])
        for name, flags in _HELPERS.items()
    ]
    pod = {
        **with_control_plane_role(),
        "serviceAccountName": CONTROLLER,
        "priorityClassName": "system-cluster-critical",
        "securityContext": {"runAsUser": 65534, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [driver, *helpers],
        "volumes": [{"name": "socket", "emptyDir": {}}],
    }
    labels = {"app": CONTROLLER}
    template = {"metadata": {"labels": labels}, "spec": pod}
    spec = {"selector": {"matchLabels": labels}, "template": template}
    return system_object("apps/v1", "DaemonSet", CONTROLLER, spec=spec)


def _container(name: str, arguments: list[str]) -> Manifest:
    return {
        "name": name,
        "image": EBS_CSI_IMAGES[name],
        "args": arguments,
        "resources": {"requests": {"cpu": "10m", "memory": "40Mi"}},
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
            "readOnlyRootFilesystem": True,
        },
        "volumeMounts": [{"name": "socket", "mountPath": _SOCKET_FOLDER}],
    }
