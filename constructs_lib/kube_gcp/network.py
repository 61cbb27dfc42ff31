"""What the cluster adds to its network: fixed addresses, DNS records and a way out."""

from collections.abc import Sequence

from cdktf import TerraformResource

from constructs_lib.core.scope import ModuleScope
from constructs_lib.kube_gcp.config import GcpConfig
from constructs_lib.kube_gcp.site import Site
from kubesynth_providers import google


def existing_site(scope: ModuleScope, config: GcpConfig) -> Site:
    if not (config.network_link and config.subnetwork_link and config.dns_zone):
        raise ValueError("the config names no existing network")
    network = config.network_named(config.network_link)
    subnetwork = config.subnetwork_named(config.subnetwork_link)
    return Site(scope, config, network, subnetwork, config.dns_zone)


def reserve_address(site: Site, node_id: str, ip: str) -> "google.compute_address.ComputeAddress":
    role, *number = node_id.split("_")
    return site.scope.add(
        google.compute_address.ComputeAddress,
        node_id,
        **site.location,
        name=site.name("-".join([role, "address", *number])),
        address_type="INTERNAL",
        subnetwork=site.subnetwork,
        address=ip,
    )


def add_record(site: Site, name: str, host: str, addresses: Sequence[str]) -> TerraformResource:
    config = site.config
    return site.scope.add(
        google.dns_record_set.DnsRecordSet,
        name,
        project=config.dns_project_id or config.project_id,
        managed_zone=site.dns_zone,
        name=f"{host}.",
        type="A",
        ttl=30,
        rrdatas=addresses,
        depends_on=[site.private_zone] if site.private_zone else site.apis,
    )


def add_nat(site: Site) -> TerraformResource:
    """For the cluster's subnetwork alone. It also opens the way to Google's own APIs."""
    config = site.config
    router = site.scope.add(
        google.compute_router.ComputeRouter,
        "nat",
        project=config.network_project,
        region=config.region,
        name=site.name("nat"),
        network=site.network,
    )
    return site.scope.add(
        google.compute_router_nat.ComputeRouterNat,
        "nat",
        project=config.network_project,
        region=config.region,
        name=site.name("nat"),
        router=router.name,
        nat_ip_allocate_option="AUTO_ONLY",
        source_subnetwork_ip_ranges_to_nat="LIST_OF_SUBNETWORKS",
        subnetwork=[
            google.compute_router_nat.ComputeRouterNatSubnetwork(
                name=site.subnetwork, source_ip_ranges_to_nat=["ALL_IP_RANGES"]
            )
        ],
        # The fixed default is 64 connections to one destination, for all of a node's pods.
        enable_dynamic_port_allocation=True,
        enable_endpoint_independent_mapping=False,
    )
