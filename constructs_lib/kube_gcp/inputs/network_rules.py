"""The region, the zones, the network, the addresses and the DNS zone must fit together."""

import ipaddress
from collections.abc import Iterator

from constructs_lib.kube_gcp.inputs.derived import DerivedValues
from constructs_lib.kube_gcp.inputs.fields import part_of_link
from constructs_lib.kube_gcp.inputs.new_network import MOST_CHOSEN_MEMBERS
from constructs_lib.model.base import rule
from constructs_lib.model.errors import Problem
from constructs_lib.model.new_network import one_network
from constructs_lib.model.tokens import has_token

_OR_A_NEW_NETWORK = "is required, unless create_network makes the network"


class NetworkRules(DerivedValues):
    @rule
    def _one_network(self) -> Iterator[Problem]:
        yield from one_network(
            self.create_network,
            {"network_link": self.network_link, "subnetwork_link": self.subnetwork_link},
            network_project_id=self.network_project_id,
            create_nat="create_nat" in self.model_fields_set,
        )

    @rule
    def _records_have_a_zone(self) -> Iterator[Problem]:
        if self.dns_zone is None and not self.create_network:
            yield Problem("dns_zone", f"{_OR_A_NEW_NETWORK}; name a Cloud DNS zone")
        elif self.dns_zone is None and self.dns_project_id:
            yield Problem("dns_project_id", "has no effect without dns_zone; remove it")
        if self.dns_domain is None and (self.dns_zone or not self.create_network):
            yield Problem("dns_domain", "is required with dns_zone; give a name in that zone")

    @rule
    def _members_have_addresses(self) -> Iterator[Problem]:
        if self.etcd_addresses is not None:
            return
        if not self.create_network:
            message = f"{_OR_A_NEW_NETWORK}; give a free address in the subnetwork for each member"
            yield Problem("etcd_addresses", message)
        elif self.etcd_instance_count > MOST_CHOSEN_MEMBERS:
            message = f"must be at most {MOST_CHOSEN_MEMBERS} without etcd_addresses"
            yield Problem("etcd_instance_count", f"{message} (got {self.etcd_instance_count})")

    @rule
    def _cfssl_has_its_own_address(self) -> Iterator[Problem]:
        if not self.has_own_user_data:
            return
        address = self.cfssl_address
        if address is None:
            message = "is required with your own user data; give a free address in the subnetwork"
            yield Problem("cfssl_server_address", message)
        elif address in self.reserved_member_addresses:
            where = "also in etcd_addresses" if self.etcd_addresses else "kept for an etcd member"
            message = f"is {where}; give each machine its own (got {address})"
            yield Problem("cfssl_server_address", message)

    @rule
    def _addresses_are_in_the_new_network(self) -> Iterator[Problem]:
        if not self.create_network:
            return
        first, last = self.create_network.usable
        given = {f"etcd_addresses.{n}": each for n, each in enumerate(self.etcd_addresses or ())}
        for field, ip in {**given, "cfssl_server_address": self.cfssl_server_address}.items():
            if ip and not has_token(ip) and not first <= ipaddress.IPv4Address(ip) <= last:
                message = f"must be from {first} to {last}, in create_network.cidr (got {ip})"
                yield Problem(field, message)

    @rule
    def _machines_fit_the_new_network(self) -> Iterator[Problem]:
        if not self.create_network:
            return
        first, last = self.create_network.usable
        # The internal balancer has one too.
        fixed = len(self.reserved_member_addresses) + bool(self.cfssl_address) + 1
        free = int(last) - int(first) + 1 - fixed
        reason = (
            f"the network {self.create_network.cidr} has addresses for only {free}; lower it, "
            "or give a new cluster a wider create_network.cidr"
        )
        yield from self.more_nodes_than(free, reason)

    @rule
    def _zones_are_in_the_region(self) -> Iterator[Problem]:
        if self.available_zones is None and has_token(self.region):
            yield Problem("available_zones", "is required, as the region is not known at synth")
        yield from self._outside_the_region("available_zones", self.available_zones or [])

    @rule
    def _pools_are_in_the_region(self) -> Iterator[Problem]:
        for name, pool in self.worker_pools.items():
            yield from self._outside_the_region(f"worker_pools.{name}.zones", pool.zones or [])

    def _outside_the_region(self, field: str, zones: list[str]) -> Iterator[Problem]:
        for zone in zones:
            if not has_token(zone + self.region) and zone[:-2] != self.region:
                yield Problem(field, f"must hold only zones of {self.region} (got {zone})")

    @rule
    def _subnetwork_is_in_the_region(self) -> Iterator[Problem]:
        linked = part_of_link(self.subnetwork_link or "", "regions")
        if linked not in (None, self.region) and not has_token(self.region):
            message = f"must be a subnetwork in {self.region} (got one in {linked})"
            yield Problem("subnetwork_link", message)
