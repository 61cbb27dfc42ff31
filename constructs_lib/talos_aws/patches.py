"""Our own Talos patches, as data."""

from collections.abc import Sequence
from typing import Any

from constructs_lib.model.addons.objects import NAMESPACE
from constructs_lib.model.free_form import deep_merge
from constructs_lib.model.node_registration import parse_taint
from constructs_lib.model.oidc_login import OidcLogin
from constructs_lib.model.versions.talos import aws_installer_image
from constructs_lib.talos_aws.config import TalosConfig
from constructs_lib.talos_aws.inputs.in_effect import KUBEPRISM_PORT, SNAPSHOT_ROLE
from constructs_lib.talos_aws.inputs.nodes import WorkerGroup
from constructs_lib.talos_aws.pools import Pool

# The annotation that a node shows once it runs a config, and not while that is only staged.
CONFIG_DIGEST = "kubesynth/config"

_LOGIN_FOLDER = "/var/lib/oidc-login"


def common_patch(config: TalosConfig) -> dict[str, Any]:
    # The cloud controller finds an older instance, named after its address, by the full name.
    kubelet: dict[str, Any] = {"registerWithFQDN": True}
    if config.vpc_cidr:
        kubelet["nodeIP"] = {"validSubnets": [config.vpc_cidr]}
    if config.metrics_server:
        # It verifies each kubelet, so their certificates must come from the cluster's authority.
        kubelet["extraConfig"] = {"serverTLSBootstrap": True}
    cluster: dict[str, Any] = {
        "network": {
            "cni": {"name": "none"},
            "podSubnets": [config.pod_cidr],
            "serviceSubnets": [config.service_cidr],
        }
    }
    if config.enable_external_cloud_provider:
        cluster["externalCloudProvider"] = {"enabled": True}
        if config.external_cloud_provider_manifest:
            cluster["externalCloudProvider"]["manifests"] = [
                config.external_cloud_provider_manifest
            ]
    machine = {
        "install": {"image": aws_installer_image(config.talos_version)},
        "features": {"kubePrism": {"enabled": True, "port": KUBEPRISM_PORT}},
        "kubelet": kubelet,
    }
    return {"machine": machine, "cluster": cluster}


def pool_patch(
    config: TalosConfig, pool: Pool, dns_names: Sequence[str], authority_digest: str = "ca"
) -> dict[str, Any] | None:
    """`authority_digest` is that of the login's `ca_certificate`, if it has one."""
    if pool.group:
        return _worker_patch(pool.group)
    patch = _control_plane_patch(config, dns_names)
    if login := config.oidc_login:
        return deep_merge(patch, _login_patch(login, authority_digest))
    return patch


def _login_patch(login: OidcLogin, authority_digest: str) -> dict[str, Any]:
    """Talos writes a file only at boot, so a new authority must wait for a reboot.

    Its digest in the file's name is an edit to the API server, which a deploy only stages. By the
    same digest on the Node, `kubesynth roll` knows which nodes have yet to reboot.
    """
    path = f"{_LOGIN_FOLDER}/{authority_digest}.crt"
    api_server: dict[str, Any] = {"extraArgs": login.api_server_flags(path)}
    if not login.ca_certificate:
        return {"cluster": {"apiServer": api_server}}
    folder = {"hostPath": _LOGIN_FOLDER, "mountPath": _LOGIN_FOLDER, "readonly": True}
    file = {"op": "create", "path": path, "permissions": 0o644, "content": login.ca_certificate}
    return {
        "machine": {"files": [file], "nodeAnnotations": {CONFIG_DIGEST: authority_digest}},
        "cluster": {"apiServer": api_server | {"extraVolumes": [folder]}},
    }


def _control_plane_patch(config: TalosConfig, dns_names: Sequence[str]) -> dict[str, Any]:
    api_server: dict[str, Any] = {"certSANs": list(dns_names)}
    if config.admission_plugins:
        api_server["extraArgs"] = {"enable-admission-plugins": config.admission_plugins}
    allocate = str(config.allocate_node_cidrs).lower()
    cluster = {
        "allowSchedulingOnControlPlanes": config.allow_workload_on_cp_nodes,
        "apiServer": api_server,
        "controllerManager": {"extraArgs": {"allocate-node-cidrs": allocate}},
        "proxy": {"disabled": config.disable_kube_proxy},
    }
    if config.vpc_cidr:
        cluster["etcd"] = {"advertisedSubnets": [config.vpc_cidr]}
    # If a public load balancer is added later, Terraform calls the nodes through it before their
    # certificates have its name. The wildcard lets that call succeed; trust rests on our own CA.
    domain = "amazonaws.com.cn" if config.region.startswith("cn-") else "amazonaws.com"
    any_balancer = f"*.elb.{config.region}.{domain}"
    machine: dict[str, Any] = {"certSANs": [*dns_names, any_balancer]}
    if config.etcd_snapshots:
        access = {
            "enabled": True,
            "allowedRoles": [SNAPSHOT_ROLE],
            "allowedKubernetesNamespaces": [NAMESPACE],
        }
        machine["features"] = {"kubernetesTalosAPIAccess": access}
    return {"machine": machine, "cluster": cluster}


def _worker_patch(group: WorkerGroup) -> dict[str, Any] | None:
    machine: dict[str, Any] = {}
    if group.labels:
        machine["nodeLabels"] = group.labels
    if group.taints:
        # A worker may not change its own taints, so `nodeTaints` would never take effect.
        taints = [parse_taint(taint) for taint in group.taints]
        machine["kubelet"] = {"extraConfig": {"registerWithTaints": taints}}
    return {"machine": machine} if machine else None
