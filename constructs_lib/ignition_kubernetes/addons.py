"""What a control-plane node installs into the cluster once its API server answers."""

from constructs_lib.core.flannel.resources import flannel_manifests
from constructs_lib.core.flannel.settings import FlannelSettings
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression
from constructs_lib.ignition_kubernetes import layout
from constructs_lib.ignition_kubernetes.charts import charts
from constructs_lib.ignition_kubernetes.config import IgnitionConfig
from constructs_lib.ignition_kubernetes.downloads import source_of
from constructs_lib.ignition_kubernetes.identity import KUBELET_CLIENT, Credentials
from constructs_lib.ignition_kubernetes.inputs.endpoints import HTTPS_PORT
from constructs_lib.ignition_kubernetes.payload import (
    File,
    Payload,
    enabled_unit,
    lines,
    script,
)
from constructs_lib.ignition_kubernetes.platform import Additions
from constructs_lib.model.addons import kube_proxy
from constructs_lib.model.addons.chart import Chart
from constructs_lib.model.addons.coredns import coredns_config_map, coredns_objects
from constructs_lib.model.addons.objects import (
    Manifest,
    cluster_binding,
    cluster_role,
    system_object,
)
from constructs_lib.model.free_form import deep_merge
from constructs_lib.model.node_files import SECRET
from constructs_lib.model.versions.kubernetes import component_image

_JOINING_GROUP = "system:bootstrappers:kubesynth:workers"
_CSR_ROLES = "system:certificates.k8s.io:certificatesigningrequests"


def addons_payload(
    scope: ModuleScope, config: IgnitionConfig, credentials: Credentials, platform: Additions
) -> Payload:
    files = {
        f"{layout.ADDONS}/{name}.yaml": File(
            scope.data_file(f"addons/{name}.yaml", *objects), SECRET
        )
        for name, objects in _manifests(scope, config, credentials).items()
    }
    for chart in charts(config, credentials.api, platform):
        files[f"{layout.OPT}/helm.tar.gz"] = File(source_of(config, "helm"))
        files |= _chart_files(scope, chart)
    files |= script(scope, "init-addons")
    return Payload(files, enabled_unit(scope, "kubeinit-addons.service"))


def _manifests(
    scope: ModuleScope, config: IgnitionConfig, credentials: Credentials
) -> dict[str, list[Manifest]]:
    dns = config.coredns_config
    manifests = {
        "bootstrap-token-secret": [_bootstrap_token(config, credentials)],
        "bootstrap-token-rbac": _node_permissions(),
        # In a file of its own, so that a new image does not put back an edited Corefile.
        "coredns-cm": [coredns_config_map(config.cluster_domain, dns.upstream_nameservers)],
        "coredns": coredns_objects(
            image=config.coredns_image,
            replicas=dns.replicas,
            address=config.dns_address,
            spread=not dns.located_on_the_same_host,
        ),
    }
    if config.runs_kube_proxy:
        manifests |= _kube_proxy(scope, config)
    if config.network_plugin == "flannel":
        api = credentials.api.host, credentials.api.port or HTTPS_PORT
        manifests["flannel-cni"] = flannel_manifests(
            scope, _flannel(config), "addons/flannel/", api
        )
    if config.on_aws and config.ccm_config.use_service_account_credentials:
        # The chart lets the controller make its service accounts, but not look them up.
        role = "kubesynth:cloud-controller-manager"
        manifests["aws-ccm-rbac"] = [
            cluster_role(role, ["get"], {"": ["serviceaccounts"]}),
            cluster_binding(role, role, "ServiceAccount", "cloud-controller-manager"),
        ]
    return manifests


def _bootstrap_token(config: IgnitionConfig, credentials: Credentials) -> Manifest:
    fields = {
        "token-id": credentials.token_id,
        "token-secret": credentials.token_secret,
        "usage-bootstrap-authentication": "true",
        "auth-extra-groups": _JOINING_GROUP,
    }
    if config.bootstrap_token_expiration:
        fields["expiration"] = config.bootstrap_token_expiration
    name = f"bootstrap-token-{credentials.token_id}"
    kind = "bootstrap.kubernetes.io/token"
    return system_object("v1", "Secret", name, type=kind, stringData=fields)


def _node_permissions() -> list[Manifest]:
    bindings = [
        ("request-certificate", "system:node-bootstrapper", "Group", _JOINING_GROUP),
        ("approve-first-certificate", f"{_CSR_ROLES}:nodeclient", "Group", _JOINING_GROUP),
        ("approve-renewal", f"{_CSR_ROLES}:selfnodeclient", "Group", "system:nodes"),
        ("call-kubelets", "system:kubelet-api-admin", "User", KUBELET_CLIENT),
    ]
    granted = [cluster_binding(f"kubesynth:{name}", *rest) for name, *rest in bindings]
    return granted + _may_read_control_plane_version()


def _may_read_control_plane_version() -> list[Manifest]:
    """init-addons writes it, and wait-for-control-plane reads it."""
    name, group = "kubesynth:read-control-plane-version", "rbac.authorization.k8s.io"
    rule = {
        "apiGroups": [""],
        "resources": ["configmaps"],
        "resourceNames": ["control-plane-version"],
        "verbs": ["get"],
    }
    return [
        system_object(f"{group}/v1", "Role", name, rules=[rule]),
        system_object(
            f"{group}/v1",
            "RoleBinding",
            name,
            roleRef={"apiGroup": group, "kind": "Role", "name": name},
            subjects=[{"apiGroup": group, "kind": "Group", "name": _JOINING_GROUP}],
        ),
    ]


def _kube_proxy(scope: ModuleScope, config: IgnitionConfig) -> dict[str, list[Manifest]]:
    optional = {"clusterCIDR": config.pod_range, "featureGates": config.feature_gates}
    chosen = {key: value for key, value in optional.items() if value}
    documents = {
        kube_proxy.CONFIG_FILE: deep_merge(
            kube_proxy.DEFAULT_CONFIG, chosen, config.kube_proxy_config
        ),
        kube_proxy.KUBECONFIG_FILE: kube_proxy.kube_proxy_kubeconfig(config.internal_endpoint),
    }
    files = {
        name: scope.data_file(f"addons/kube-proxy/{name}", document)
        for name, document in documents.items()
    }
    digest = Expression(f'sha256(join("", [{", ".join(files.values())}]))')
    image = config.image("kube_proxy", component_image("kube-proxy", config.kubernetes_version))
    return {
        "kube-proxy-cm": [kube_proxy.kube_proxy_config_map(files)],
        "kube-proxy": kube_proxy.kube_proxy_objects(
            image, scope.local("kube_proxy_digest", digest)
        ),
    }


def _flannel(config: IgnitionConfig) -> FlannelSettings:
    fields = {"flannel_cni": "flannel_image", "flannel_cni_plugin": "flannel_cni_plugin_image"}
    images = {
        fields[name]: each.image for name, each in config.containers.items() if name in fields
    }
    return FlannelSettings.model_validate({"cluster_cidr": config.pod_network_cidr, **images})


def _chart_files(scope: ModuleScope, chart: Chart) -> dict[str, File]:
    """Helm's arguments, one on each line, and the values."""
    source = [chart.name, f"--repo={chart.repository}"]
    if chart.repository.startswith("oci://"):
        source = [f"{chart.repository.removesuffix('/')}/{chart.name}"]
    arguments = lines(*source, f"--version={chart.version}", f"--namespace={chart.namespace}")
    values = f"{chart.release}.values.yaml"
    return {
        f"{layout.CHARTS}/{chart.release}.args": File(
            scope.file(f"charts/{chart.release}.args", arguments)
        ),
        f"{layout.CHARTS}/{values}": File(
            scope.data_file(f"charts/{values}", chart.values), SECRET
        ),
    }
