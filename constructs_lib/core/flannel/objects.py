"""flannel's Kubernetes objects, as data."""

from collections.abc import Mapping
from typing import Any

from constructs_lib.core.flannel.settings import FlannelSettings
from constructs_lib.model.addons.objects import Manifest, api_server_environment
from constructs_lib.model.versions import numbers_of

# Its host and port. Without it flanneld dials the API's Service, and exits if kube-proxy has not
# made that yet.
ApiServer = tuple[str, int | str]

_RBAC = "rbac.authorization.k8s.io"
_CAPABILITIES = ["NET_ADMIN", "NET_RAW"]
_CONFIG_FOLDER = "/etc/kube-flannel"  # where flanneld looks for net-conf.json
_HEALTH_PORT = 8081
# A node keeps its list of addresses in use under this name.
CNI_NETWORK = "cbr0"
HOST_PATHS = {
    "cni-programs": "/opt/cni/bin",
    "cni-config": "/etc/cni/net.d",
    "subnet-lease": "/run/flannel",
    "xtables-lock": "/run/xtables.lock",
}


def flannel_config_files(settings: FlannelSettings) -> dict[str, Any]:
    """The JSON documents of the config map, by file name."""
    bridge = {"type": "flannel", "delegate": {"hairpinMode": True, "isDefaultGateway": True}}
    host_ports = {"type": "portmap", "capabilities": {"portMappings": True}}
    backend: dict[str, Any] = {
        "Type": "vxlan",
        "VNI": settings.vxlan_id,
        "Port": settings.vxlan_port,
    }
    if settings.mtu:
        backend["MTU"] = settings.mtu
    network: dict[str, Any] = {"Network": settings.cluster_cidr, "Backend": backend}
    if settings.cluster_ipv6_cidr:
        network |= {"EnableIPv6": True, "IPv6Network": settings.cluster_ipv6_cidr}
    return {
        "cni-conf.json": {
            "cniVersion": "0.3.1",
            "name": CNI_NETWORK,
            "plugins": [bridge, host_ports],
        },
        "net-conf.json": network,
    }


def flannel_objects(
    settings: FlannelSettings,
    config_files: Mapping[str, str],
    config_digest: str,
    api_server: ApiServer | None,
) -> list[Manifest]:
    """Every object, each after those that it needs."""
    labels = settings.labels | settings.pod_selector
    objects = []

    def add(api_version: str, kind: str, metadata: Mapping[str, Any], **body: Any) -> None:
        objects.append({"apiVersion": api_version, "kind": kind, "metadata": metadata, **body})

    def cluster_wide(name: str) -> Manifest:
        return {"name": name, "labels": labels}

    def namespaced(name: str) -> Manifest:
        return cluster_wide(name) | {"namespace": settings.namespace}

    if settings.create_namespace:
        admitted = labels | {"pod-security.kubernetes.io/enforce": "privileged"}
        add("v1", "Namespace", {"name": settings.namespace, "labels": admitted})
    if settings.needs_pod_security_policy:
        policy = cluster_wide(settings.daemonset_name)
        add("policy/v1beta1", "PodSecurityPolicy", policy, spec=_security_policy())
    if settings.create_cluster_role:
        role = cluster_wide(settings.cluster_role_name)
        add(f"{_RBAC}/v1", "ClusterRole", role, rules=_permissions(settings))
    add("v1", "ServiceAccount", namespaced(settings.account))
    subject = {"kind": "ServiceAccount", "name": settings.account, "namespace": settings.namespace}
    add(
        f"{_RBAC}/v1",
        "ClusterRoleBinding",
        cluster_wide(settings.binding),
        roleRef={"apiGroup": _RBAC, "kind": "ClusterRole", "name": settings.cluster_role_name},
        subjects=[subject],
    )
    add("v1", "ConfigMap", namespaced(settings.configmap), data=dict(config_files))
    # flanneld reads its config once, so a changed digest has to roll the pods.
    pod_metadata = {"labels": labels, "annotations": {"checksum/config": config_digest}}
    pod = {"metadata": pod_metadata, "spec": _pod(settings, api_server)}
    add(
        "apps/v1",
        "DaemonSet",
        namespaced(settings.daemonset_name),
        spec={"selector": {"matchLabels": settings.pod_selector}, "template": pod},
    )
    return objects


def _permissions(settings: FlannelSettings) -> list[Manifest]:
    verbs = {"pods": ["get"], "nodes": ["get", "list", "watch"], "nodes/status": ["patch"]}
    rules = [{"apiGroups": [""], "resources": [kind], "verbs": verbs[kind]} for kind in verbs]
    if settings.needs_pod_security_policy:
        policy = {"resources": ["podsecuritypolicies"], "resourceNames": [settings.daemonset_name]}
        rules.append({"apiGroups": ["policy"], **policy, "verbs": ["use"]})
    return rules


def _security_policy() -> Manifest:
    unrestricted = ("fsGroup", "runAsUser", "seLinux", "supplementalGroups")
    return {
        "privileged": False,
        "allowPrivilegeEscalation": True,
        "hostNetwork": True,
        "allowedCapabilities": _CAPABILITIES,
        "allowedHostPaths": [{"pathPrefix": path} for path in HOST_PATHS.values()],
        # The service account's token arrives as one of the last two.
        "volumes": ["configMap", "hostPath", "projected", "secret"],
        **{setting: {"rule": "RunAsAny"} for setting in unrestricted},
    }


def _pod(settings: FlannelSettings, api_server: ApiServer | None) -> Manifest:
    systems = {"key": "kubernetes.io/os", "operator": "In", "values": settings.node_selector_os}
    required = {"nodeSelectorTerms": [{"matchExpressions": [systems]}]}
    volumes: list[Manifest] = [{"name": "config", "configMap": {"name": settings.configmap}}]
    for name, path in HOST_PATHS.items():
        # Left to itself, the kubelet would create a missing lock file as a folder.
        kind = {"type": "FileOrCreate"} if path.endswith(".lock") else {}
        volumes.append({"name": name, "hostPath": {"path": path, **kind}})
    return {
        "serviceAccountName": settings.account,
        "hostNetwork": True,
        "priorityClassName": "system-node-critical",
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}},
        "tolerations": [{"operator": "Exists", "effect": "NoSchedule"}],
        "initContainers": _installers(settings),
        "containers": [_daemon(settings, api_server)],
        "volumes": volumes,
    }


def _installers(settings: FlannelSettings) -> list[Manifest]:
    copy = ["/opt/bin/install-conf"] if flannel_version(settings) >= (0, 28, 6) else ["cp", "-f"]
    network_list = f"{HOST_PATHS['cni-config']}/10-flannel.conflist"
    return [
        {
            "name": "install-plugin",
            "image": settings.flannel_cni_plugin_image,
            "command": ["cp", "-f", "/flannel", f"{HOST_PATHS['cni-programs']}/flannel"],
            "volumeMounts": _mounts("cni-programs"),
        },
        {
            "name": "install-config",
            "image": settings.flannel_image,
            "command": [*copy, f"{_CONFIG_FOLDER}/cni-conf.json", network_list],
            "volumeMounts": _mounts("config", "cni-config"),
        },
    ]


def _daemon(settings: FlannelSettings, api_server: ApiServer | None) -> Manifest:
    command = ["/opt/bin/flanneld", "--kube-subnet-mgr", "--ip-masq"]
    if settings.interface:
        command.append(f"--iface={settings.interface}")
    env: list[Manifest] = [
        {"name": f"POD_{field.upper()}", "valueFrom": {"fieldRef": {"fieldPath": path}}}
        for field, path in (("name", "metadata.name"), ("namespace", "metadata.namespace"))
    ]
    if api_server:
        env += api_server_environment(*api_server)
    probe = {}
    if flannel_version(settings) >= (0, 28, 9):
        command += ["--healthz-ip=127.0.0.1", f"--healthz-port={_HEALTH_PORT}"]
        ready = {"host": "127.0.0.1", "port": _HEALTH_PORT, "path": "/readyz"}
        probe = {"readinessProbe": {"httpGet": ready}}
    return {
        "name": "flanneld",
        "image": settings.flannel_image,
        "command": command,
        "env": env,
        # No limits: a node whose flanneld is killed for memory loses its pod network.
        "resources": {"requests": {"cpu": "100m", "memory": "50Mi"}},
        "securityContext": {"privileged": False, "capabilities": {"add": _CAPABILITIES}},
        "volumeMounts": _mounts("config", "subnet-lease", "xtables-lock"),
        **probe,
    }


def _mounts(*names: str) -> list[Manifest]:
    return [{"name": name, "mountPath": HOST_PATHS.get(name, _CONFIG_FOLDER)} for name in names]


def flannel_version(settings: FlannelSettings) -> tuple[int, ...]:
    """The image's version. One with no readable tag counts as old, which every image can run."""
    return numbers_of(settings.flannel_image.partition("@")[0].rpartition(":")[2])
