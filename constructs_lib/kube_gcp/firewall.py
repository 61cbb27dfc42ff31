"""The cluster's traffic as Google's firewall rules, which know a role by its network tag."""

from cdktf import TerraformResource

from constructs_lib.kube_gcp.site import Site
from constructs_lib.model.traffic import Traffic
from kubesynth_providers import google


def add_firewall_rule(site: Site, flow: Traffic) -> TerraformResource:
    if not flow.to or not (flow.from_roles or flow.from_ranges):
        raise ValueError(f"{flow.name} lacks a source or a target, which Google reads as any")
    config = site.config
    ports = flow.port_range and ["-".join(map(str, dict.fromkeys(flow.port_range)))]
    return site.scope.add(
        google.compute_firewall.ComputeFirewall,
        flow.name,
        project=config.network_project,
        name=site.name(f"allow-{flow.name.replace('_', '-')}"),
        description=flow.reason,
        network=site.network,
        direction="INGRESS",
        allow=[google.compute_firewall.ComputeFirewallAllow(protocol=flow.protocol, ports=ports)],
        source_tags=[config.role_tag(role) for role in flow.from_roles] or None,
        source_ranges=flow.from_ranges or None,
        target_tags=[config.role_tag(role) for role in flow.to],
    )
