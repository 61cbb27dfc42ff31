"""What no other Google cluster may have. A project's id is unique, so logins do not matter."""

from collections.abc import Iterator

from constructs_lib.kube_gcp.config import GcpConfig
from constructs_lib.model.claims import Claim
from constructs_lib.model.stack_settings import GoogleSettings


def claims(config: GcpConfig, login: GoogleSettings | None) -> Iterator[Claim]:
    # Service accounts have no region, and firewall rules are in the network's project.
    for project in (config.project_id, config.network_project):
        what = f"the resources named *-{config.cluster_name} in the project {project}"
        yield Claim("cluster_name", what, (), "rename one")
    if config.dns_zone:
        what = f"the records of {config.dns_domain} in the DNS zone {config.dns_zone}"
        zones_project = config.dns_project_id or config.project_id
        yield Claim("dns_domain", what, (zones_project,), "give each its own domain")
    if config.subnetwork_link:
        reserved = [("etcd_addresses", address) for address in config.etcd_addresses or ()]
        if config.cfssl_server_address:
            reserved.append(("cfssl_server_address", config.cfssl_server_address))
        for field, address in reserved:
            what = f"the address {address} in {config.subnetwork_path}"
            yield Claim(field, what, (), "give each its own addresses")
