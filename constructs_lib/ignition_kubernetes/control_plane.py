"""What only control-plane nodes hold: the static pods, their keys and their kubeconfigs."""

import math

from constructs_lib.core.kubeconfig import kubeconfig
from constructs_lib.core.scope import ModuleScope
from constructs_lib.ignition_kubernetes import layout
from constructs_lib.ignition_kubernetes.config import IgnitionConfig
from constructs_lib.ignition_kubernetes.identity import Credentials
from constructs_lib.ignition_kubernetes.inputs.endpoints import HTTPS_PORT, Endpoint
from constructs_lib.ignition_kubernetes.layout import ETC, PKI
from constructs_lib.ignition_kubernetes.payload import (
    File,
    Payload,
    data_file,
    enabled_unit,
    lines,
    script,
    text_file,
)
from constructs_lib.ignition_kubernetes.static_pods import static_pods
from constructs_lib.model.cluster_access import ClusterAccess
from constructs_lib.model.kubeconfig import kubeconfig_document
from constructs_lib.model.node_files import SECRET

_USERS = {
    "admin": "kubernetes-admin",
    "controller_manager": "system:kube-controller-manager",
    "scheduler": "system:kube-scheduler",
}
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [
        # Probes and heartbeats would be most of the log.
        {"level": "None", "nonResourceURLs": ["/healthz*", "/livez*", "/readyz*"]},
        {
            "level": "None",
            "verbs": ["get", "update"],
            "resources": [{"group": "coordination.k8s.io", "resources": ["leases"]}],
        },
        # Never a body, which could hold a secret.
        {"level": "Metadata"},
    ],
}


def control_plane_payload(
    scope: ModuleScope, config: IgnitionConfig, credentials: Credentials
) -> Payload:
    files = {
        f"{layout.MANIFESTS}/{name}.yaml": data_file(scope, f"manifests/{name}.yaml", pod)
        for name, pod in static_pods(scope, config).items()
    }
    policy = config.audit_log_policy_content
    files[layout.AUDIT_POLICY] = (
        text_file(scope, "config/policy.yaml", policy)
        if policy
        else data_file(scope, "config/policy.yaml", _AUDIT_POLICY)
    )
    providers = [*credentials.encryption_providers, {"identity": {}}]
    encryption = {
        "apiVersion": "apiserver.config.k8s.io/v1",
        "kind": "EncryptionConfiguration",
        "resources": [{"resources": ["secrets"], "providers": providers}],
    }
    files[layout.ENCRYPTION_CONFIG] = File(
        scope.data_file("config/encryption.yaml", encryption), SECRET
    )
    if config.oidc_login and (authority := config.oidc_login.ca_certificate):
        files[layout.ISSUER_AUTHORITY] = text_file(scope, "config/oidc-login-ca.pem", authority)
    own = Payload(files | _keys(credentials) | _kubeconfigs(scope, config, credentials))
    own += _kubelet_certificate(scope, config) + _own_api(scope, config, credentials.api)
    return own + _etcd_report(scope, config) if config.etcd_members else own


def _etcd_report(scope: ModuleScope, config: IgnitionConfig) -> Payload:
    endpoints = File(scope.local("etcd_endpoints", lines(*config.etcd_endpoints)))
    files = script(scope, "report-etcd") | {f"{ETC}/etcd-endpoints": endpoints}
    return Payload(files, enabled_unit(scope, "report-etcd.service"))


def _own_api(scope: ModuleScope, config: IgnitionConfig, api: Endpoint) -> Payload:
    ports = f"{api.port or HTTPS_PORT} {config.api_port}"
    files = {
        f"{ETC}/api-endpoint": File(scope.local("api_endpoint", lines(f"{api.host} {ports}"))),
        **script(scope, "use-own-api"),
    }
    return Payload(files, enabled_unit(scope, "use-own-api.service"))


def _keys(credentials: Credentials) -> dict[str, File]:
    # etcd's authority signs nothing on a node, so its key stays in Terraform's state.
    files = {f"{PKI}/etcd/ca.crt": File(credentials.pairs["etcd_ca"].certificate)}
    for name, pair in credentials.pairs.items():
        if name != "etcd_ca" and name not in _USERS:
            stem = f"{PKI}/{name.replace('_', '-')}"
            files[f"{stem}.crt"] = File(pair.certificate)
            if pair.key:
                files[f"{stem}.key"] = File(pair.key, SECRET)
    files[f"{PKI}/sa.pub"] = File(credentials.service_account.certificate)
    files[f"{PKI}/sa.key"] = File(credentials.service_account.key, SECRET)
    return files


def _kubeconfigs(
    scope: ModuleScope, config: IgnitionConfig, credentials: Credentials
) -> dict[str, File]:
    """All on loopback: a load balancer has no healthy target until these have done their work."""
    server, authority = f"https://127.0.0.1:{config.api_port}", credentials.pairs["ca"].certificate
    # The endpoint's is the one name that the user's own certificate is sure to have.
    options = {"tls-server-name": credentials.api.host} if config.certs.apiserver_cert else {}
    texts = {}
    for name, user in _USERS.items():
        stem = name.replace("_", "-")
        access = ClusterAccess(server, authority, credentials.pairs[name])
        path = f"kubeconfigs/{stem}.yaml"
        texts[stem] = kubeconfig(scope, path, access, config.cluster_name, user, options)
    rotated = f"{layout.KUBELET}/pki/kubelet-client-current.pem"
    of_kubelet = kubeconfig_document(
        config.cluster_name,
        {"server": server, **options, "certificate-authority": f"{PKI}/ca.crt"},
        "kubelet",
        {"client-certificate": rotated, "client-key": rotated},
    )
    texts["kubelet"] = scope.data_file("kubeconfigs/kubelet.yaml", of_kubelet)
    return {f"{ETC}/{stem}.conf": File(text, SECRET) for stem, text in texts.items()}


def _kubelet_certificate(scope: ModuleScope, config: IgnitionConfig) -> Payload:
    """The node signs its own, so that it needs neither the bootstrap token nor a running API."""
    wanted = config.kubelet_cert
    key = ["RSA", f"rsa_keygen_bits:{wanted.bits}"]
    if wanted.algo == "ecdsa":
        key = ["EC", f"ec_paramgen_curve:P-{wanted.bits}"]
    days = math.ceil(int(wanted.expiry.removesuffix("h")) / 24)
    program = f"{layout.BIN}/issue-kubelet-certificate"
    dropin = lines("[Service]", f"ExecStartPre={program} {' '.join(key)} {days}")
    return Payload(
        script(scope, "issue-kubelet-certificate"),
        {
            "kubelet.service": {
                "dropins": {"30-certificate.conf": scope.file("units/30-certificate.conf", dropin)}
            }
        },
    )
