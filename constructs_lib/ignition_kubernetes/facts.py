"""What the module says about its cluster, and the settings that no edit may change."""

from dataclasses import replace

from constructs_lib.core.addresses import identifier
from constructs_lib.ignition_kubernetes import pools
from constructs_lib.ignition_kubernetes.config import IgnitionConfig
from constructs_lib.ignition_kubernetes.inputs.settings import IgnitionSettings
from constructs_lib.ignition_kubernetes.layout import IDENTITY_FILES
from constructs_lib.ignition_kubernetes.traffic import node_traffic
from constructs_lib.model.addons.cilium_network import CiliumNetwork
from constructs_lib.model.classified import settings_of
from constructs_lib.model.facts import NODE, Facts, PoolFacts, Role
from constructs_lib.model.free_form import value_at
from constructs_lib.model.settings import Setting, member_removal_guard
from constructs_lib.model.tokens import has_token
from constructs_lib.model.versions.kubernetes import ETCD_VERSION


def facts_of(config: IgnitionConfig, module_id: str) -> Facts:
    def pool(name: str, role: Role, config_name: str) -> PoolFacts:
        local = f"local.{identifier(module_id)}_{config_name}_ignition"
        return PoolFacts(name, role, [role], config=local)

    control_plane = pools.control_plane_pool(config)
    workers = [pools.default_worker_pool(config), *pools.named_worker_pools(config).values()]
    listed = [pool(control_plane.name, "control_plane", control_plane.name)]
    outputs = {
        "kubeconfig": "admin_kubeconfig_content",
        "control_plane_config": "control_plane_ignition",
        "worker_config": "worker_ignition",
    }
    if config.worker_pools:
        outputs["pool_configs"] = "worker_pool_ignition"
    members = [member.name for member in config.etcd_members]
    if members:
        outputs["member_configs"] = "etcd_ignition"
        etcd = pool("etcd", "etcd", f"etcd-{NODE}")
        listed.append(replace(etcd, are_etcd_members=True, nodes=members))
    return Facts(
        "ignition_kubernetes",
        cluster_name=config.cluster_name,
        versions=versions_of(config),
        pools=listed + [pool(each.name, "worker", each.name) for each in workers],
        traffic=node_traffic(config),
        outputs=outputs,
        settings=cluster_settings(config)
        | member_removal_guard(len(members))
        | _deferred_members(config),
        login=config.oidc_login.facts() if config.oidc_login else None,
        addons=config.addon_names,
    )


def _deferred_members(config: IgnitionConfig) -> dict[str, Setting]:
    """With a token among them, the guard of `etcd_endpoints` itself can only count the members."""
    if not config.etcd_members or not any(map(has_token, config.etcd_endpoints)):
        return {}
    advice = "Put it back. Members come and go only at the end of etcd_endpoints."
    return {
        f"etcd_endpoints.{number}": Setting("fixed", url, advice=advice)
        for number, url in enumerate(config.etcd_endpoints)
    }


def versions_of(config: IgnitionConfig) -> dict[str, str]:
    """A program that comes from the user's own download has no known version."""
    versions = {"Kubernetes": config.kubernetes_release}
    if config.etcd_members and "etcd" not in config.binaries:
        versions["etcd"] = ETCD_VERSION.removeprefix("v")
    if config.cilium:
        versions["Cilium"] = config.cilium.chart.version
    return versions


def cluster_settings(config: IgnitionSettings, prefix: str = "") -> dict[str, Setting]:
    """The fields' own settings, and the values in effect where several inputs decide one."""
    replaced_keys = sorted(IDENTITY_FILES & config.extra_files.keys())
    in_effect = {
        "coredns_config.cluster_dns_ip": config.dns_address,
        "coredns_config.cluster_domain": config.cluster_domain,
        "oidc_config.issuer": config.token_issuer,
        "extra_files that replace keys": ",".join(replaced_keys),
    }
    if config.cilium:
        in_effect["the datapath in charts.cilium.values"] = _datapath(config.cilium)
    fixed = {prefix + name: Setting("fixed", value) for name, value in in_effect.items()}
    return settings_of(config, prefix) | fixed


def _datapath(cilium: CiliumNetwork) -> str:
    """A firewall follows these at once, and running nodes and pods do not."""
    flows = cilium.traffic(("nodes",), ())
    parts = [f"{flow.name} {flow.ports or flow.protocol}" for flow in flows]
    parts.append(f"ipam {value_at(cilium.chart.values, 'ipam.mode')}")
    parts.append("no kube-proxy" if cilium.replaces_kube_proxy else "kube-proxy")
    return ", ".join(parts)
