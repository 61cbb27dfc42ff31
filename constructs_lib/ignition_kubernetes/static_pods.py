"""The API server, the controller manager and the scheduler, as pods that the kubelet starts."""

from collections.abc import Mapping
from typing import Any

from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression
from constructs_lib.ignition_kubernetes import layout
from constructs_lib.ignition_kubernetes.config import IgnitionConfig
from constructs_lib.ignition_kubernetes.identity import FRONT_PROXY_CLIENT
from constructs_lib.ignition_kubernetes.layout import ETC, PKI
from constructs_lib.ignition_kubernetes.payload import as_arguments
from constructs_lib.model.addons.objects import Manifest, host_volume, system_object
from constructs_lib.model.tokens import DEPLOY_SECRET, SCALAR_TOKEN, variable_of
from constructs_lib.model.versions.kubernetes import component_image

_REQUESTS = {
    "kube-apiserver": {"cpu": "400m", "memory": "1536Mi"},
    "kube-controller-manager": {"cpu": "200m"},
    "kube-scheduler": {"cpu": "100m"},
}
_FOLDERS = {
    "kube-apiserver": {"pki": PKI, "config": layout.CONFIG},
    "kube-controller-manager": {"pki": PKI},
    "kube-scheduler": {},
}
_CIPHERS = [
    f"TLS_ECDHE_{signature}_WITH_{cipher}"
    for cipher in ("AES_128_GCM_SHA256", "AES_256_GCM_SHA384", "CHACHA20_POLY1305_SHA256")
    for signature in ("ECDSA", "RSA")
]


def static_pods(scope: ModuleScope, config: IgnitionConfig) -> dict[str, Manifest]:
    """By program."""
    gates = ",".join(f"{gate}={str(on).lower()}" for gate, on in config.feature_gates.items())
    shared = {"profiling": "false", "feature-gates": gates}
    flags = {
        "kube-apiserver": _apiserver(config) | config.apiserver_flags | config.audit_log_flags,
        "kube-controller-manager": _controller_manager(config) | config.controller_manager_flags,
        "kube-scheduler": _api_client("scheduler", 10259) | config.scheduler_flags,
    }
    secrets = _escaped_secrets(scope, repr(flags))
    return {program: _pod(config, program, shared | own, secrets) for program, own in flags.items()}


def _apiserver(config: IgnitionConfig) -> dict[str, str]:
    flags = {
        "secure-port": str(config.api_port),
        "tls-cert-file": f"{PKI}/apiserver.crt",
        "tls-private-key-file": f"{PKI}/apiserver.key",
        "tls-cipher-suites": ",".join(_CIPHERS),
        "client-ca-file": f"{PKI}/ca.crt",
        "allow-privileged": "true",
        "authorization-mode": "Node,RBAC",
        "enable-admission-plugins": "NodeRestriction",
        "enable-bootstrap-token-auth": "true",
        "service-cluster-ip-range": config.service_network_cidr,
        "etcd-servers": ",".join(config.etcd_endpoints),
        "etcd-cafile": f"{PKI}/etcd/ca.crt",
        "etcd-certfile": f"{PKI}/apiserver-etcd-client.crt",
        "etcd-keyfile": f"{PKI}/apiserver-etcd-client.key",
        "encryption-provider-config": layout.ENCRYPTION_CONFIG,
        "kubelet-client-certificate": f"{PKI}/apiserver-kubelet-client.crt",
        "kubelet-client-key": f"{PKI}/apiserver-kubelet-client.key",
        "kubelet-preferred-address-types": "InternalIP,ExternalIP,Hostname",
        "proxy-client-cert-file": f"{PKI}/front-proxy-client.crt",
        "proxy-client-key-file": f"{PKI}/front-proxy-client.key",
        "requestheader-client-ca-file": f"{PKI}/front-proxy-ca.crt",
        "requestheader-allowed-names": FRONT_PROXY_CLIENT,
        "requestheader-extra-headers-prefix": "X-Remote-Extra-",
        "requestheader-group-headers": "X-Remote-Group",
        "requestheader-username-headers": "X-Remote-User",
        "service-account-issuer": config.token_issuer,
        "service-account-key-file": f"{PKI}/sa.pub",
        "service-account-signing-key-file": f"{PKI}/sa.key",
        "audit-policy-file": layout.AUDIT_POLICY,
        "audit-log-path": f"{layout.LOGS}/kube-apiserver-audit.log",
        "audit-log-maxage": "30",
        "audit-log-maxbackup": "10",
        "audit-log-maxsize": "128",
    }
    if config.enable_iam_auth:
        flags["authentication-token-webhook-config-file"] = config.auth_webhook_config_path
    if config.enable_irsa and config.oidc_config.issuer:
        flags["api-audiences"] = config.oidc_config.api_audiences
    if config.oidc_login:
        flags |= config.oidc_login.api_server_flags(layout.ISSUER_AUTHORITY)
    return flags


def _api_client(name: str, port: int) -> dict[str, str]:
    kubeconfigs = ("kubeconfig", "authentication-kubeconfig", "authorization-kubeconfig")
    serving = {"bind-address": "127.0.0.1", "secure-port": str(port), "leader-elect": "true"}
    return dict.fromkeys(kubeconfigs, f"{ETC}/{name}.conf") | serving


def _controller_manager(config: IgnitionConfig) -> dict[str, str]:
    flags = _api_client("controller-manager", 10257) | {
        "client-ca-file": f"{PKI}/ca.crt",
        "root-ca-file": f"{PKI}/ca.crt",
        "cluster-signing-cert-file": f"{PKI}/ca.crt",
        "cluster-signing-key-file": f"{PKI}/ca.key",
        "requestheader-client-ca-file": f"{PKI}/front-proxy-ca.crt",
        "service-account-private-key-file": f"{PKI}/sa.key",
        "use-service-account-credentials": "true",
        "controllers": "*,bootstrapsigner,tokencleaner",
        "terminated-pod-gc-threshold": "10",
        "flex-volume-plugin-dir": layout.VOLUME_PLUGINS,
        "cloud-provider": "external" if config.on_aws else "",
    }
    if not config.uses_vpc_cni:
        flags |= {
            "allocate-node-cidrs": "true",
            "cluster-cidr": config.pod_network_cidr,
            "node-cidr-mask-size": str(config.node_cidr_mask_size),
            "service-cluster-ip-range": config.service_network_cidr,
        }
    return flags


def _pod(
    config: IgnitionConfig, program: str, flags: Mapping[str, str], secrets: Mapping[str, str]
) -> Manifest:
    name = program.replace("-", "_")
    given = {str(key): value for key, value in config.components_resource.items()}.get(name)
    volumes = _volumes(config, program, flags)
    arguments = [_escaped(argument, secrets) for argument in as_arguments(flags)]
    container = {
        "name": program,
        "image": config.image(name, component_image(program, config.kubernetes_version)),
        "command": [program, *arguments],
        "resources": given.for_pod() if given else {"requests": _REQUESTS[program]},
        **_probes(program, flags),
        "volumeMounts": [
            {"name": volume["name"], "mountPath": path, "readOnly": volume["name"] != "logs"}
            for path, volume in volumes.items()
        ],
    }
    spec = {
        "hostNetwork": True,
        "priorityClassName": "system-node-critical",
        # The kubelet does not look up the class of a static pod.
        "priority": 2000001000,
        "securityContext": {"seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [container],
        "volumes": list(volumes.values()),
    }
    labels = {"component": program, "tier": "control-plane"}
    return system_object("v1", "Pod", program, labels, spec=spec)


def _escaped(argument: str, secrets: Mapping[str, str]) -> str:
    """The kubelet would expand $(NAME), and turn $$ into $."""
    parts = SCALAR_TOKEN.split(argument)
    parts[::2] = [text.replace("$", "$$") for text in parts[::2]]
    parts[1::2] = [secrets.get(token, token) for token in parts[1::2]]
    return "".join(parts)


def _escaped_secrets(scope: ModuleScope, text: str) -> dict[str, str]:
    """For each deploy-time secret in the text, a token for its value with every $ doubled."""
    return {
        secret: scope.local(
            f"escaped_{variable_of(secret)}", Expression(f'replace("{secret}", "$", "$$")')
        )
        for secret in dict.fromkeys(DEPLOY_SECRET.findall(text))
    }


def _volumes(config: IgnitionConfig, program: str, flags: Mapping[str, str]) -> dict[str, Manifest]:
    """By path: the program's folders, and each other file of the node that a flag names."""
    folders = dict(_FOLDERS[program])
    log_folder = flags.get("audit-log-path", "").rpartition("/")[0]
    if log_folder:
        folders["logs"] = log_folder
    volumes = {path: host_volume(name, path, "DirectoryOrCreate") for name, path in folders.items()}
    files = {f"{ETC}/{program.removeprefix('kube-')}.conf"}
    files |= {path for path, file in config.extra_files.items() if "control_plane" in file.roles}
    mounted = tuple(f"{folder}/" for folder in folders.values())
    for flag, path in flags.items():
        if path in files and not path.startswith(mounted):
            volumes.setdefault(path, host_volume(flag[:63], path, "File"))
    return volumes


def _probes(program: str, flags: Mapping[str, str]) -> dict[str, Any]:
    bound = flags.get("bind-address") or "0.0.0.0"
    port = flags.get("secure-port", "")
    if not port.isdigit() or not int(port):
        return {}
    where = {"host": "127.0.0.1" if bound == "0.0.0.0" else bound, "port": int(port)}

    def probe(path: str, failures: int) -> dict[str, Any]:
        check: dict[str, Any] = {"httpGet": where | {"scheme": "HTTPS", "path": path}}
        if program == "kube-apiserver" and flags.get("anonymous-auth") == "false":
            check = {"tcpSocket": where}  # a probe has no credentials
        return check | {"timeoutSeconds": 15, "failureThreshold": failures}

    if program != "kube-apiserver":
        return {"startupProbe": probe("/healthz", 30), "livenessProbe": probe("/healthz", 8)}
    # Restarting the API server does nothing for an etcd that is down.
    alive = "/livez?exclude=etcd"
    return {
        "startupProbe": probe(alive, 30),
        "livenessProbe": probe(alive, 8),
        "readinessProbe": probe("/readyz", 3),
    }
