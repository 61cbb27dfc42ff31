"""kube-proxy's Kubernetes objects, as data."""

from collections.abc import Mapping

from constructs_lib.model.addons.objects import (
    Manifest,
    cluster_binding,
    host_volume,
    system_object,
)
from constructs_lib.model.kubeconfig import kubeconfig_document

_NAME = "kube-proxy"
_LABELS = {"k8s-app": _NAME}
_FOLDER = "/var/lib/kube-proxy"
_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"

CONFIG_FILE = "config.yaml"
KUBECONFIG_FILE = "kubeconfig.yaml"

DEFAULT_CONFIG = {
    "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
    "kind": "KubeProxyConfiguration",
    "clientConnection": {"kubeconfig": f"{_FOLDER}/{KUBECONFIG_FILE}"},
    "mode": "iptables",
    "metricsBindAddress": "127.0.0.1:10249",
}


def kube_proxy_kubeconfig(server: str) -> Manifest:
    """The API's own Service has no route until kube-proxy makes one."""
    cluster = {"server": server, "certificate-authority": f"{_ACCOUNT}/ca.crt"}
    return kubeconfig_document("kubernetes", cluster, _NAME, {"tokenFile": f"{_ACCOUNT}/token"})


def kube_proxy_config_map(files: Mapping[str, str]) -> Manifest:
    return system_object("v1", "ConfigMap", _NAME, _LABELS, data=dict(files))


def kube_proxy_objects(image: str, config_digest: str) -> list[Manifest]:
    node_name = {"name": "NODE_NAME", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}
    container = {
        "name": _NAME,
        "image": image,
        "command": [_NAME, f"--config={_FOLDER}/{CONFIG_FILE}", "--hostname-override=$(NODE_NAME)"],
        "env": [node_name],
        "resources": {"requests": {"cpu": "100m"}},
        "securityContext": {"privileged": True},
        "volumeMounts": [
            {"name": "config", "mountPath": _FOLDER, "readOnly": True},
            {"name": "modules", "mountPath": "/lib/modules", "readOnly": True},
            {"name": "xtables-lock", "mountPath": "/run/xtables.lock"},
        ],
    }
    pod = {
        "serviceAccountName": _NAME,
        "hostNetwork": True,
        "priorityClassName": "system-node-critical",
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "tolerations": [{"operator": "Exists"}],
        "containers": [container],
        "volumes": [
            {"name": "config", "configMap": {"name": _NAME}},
            host_volume("modules", "/lib/modules", "Directory"),
            host_volume("xtables-lock", "/run/xtables.lock", "FileOrCreate"),
        ],
    }
    # A changed digest rolls the pods one by one.
    metadata = {"labels": _LABELS, "annotations": {"checksum/config": config_digest}}
    spec = {"selector": {"matchLabels": _LABELS}, "template": {"metadata": metadata, "spec": pod}}
    return [
        system_object("v1", "ServiceAccount", _NAME),
        cluster_binding("kubesynth:kube-proxy", "system:node-proxier", "ServiceAccount", _NAME),
        system_object("apps/v1", "DaemonSet", _NAME, _LABELS, spec=spec),
    ]
