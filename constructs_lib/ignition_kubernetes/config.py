"""The Ignition module's inputs."""

import ipaddress
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from constructs_lib.ignition_kubernetes.inputs.components import EtcdSettings
from constructs_lib.ignition_kubernetes.inputs.endpoints import (
    HTTPS_PORT,
    ApiUrl,
    EtcdUrls,
    address_of,
    split_url,
)
from constructs_lib.ignition_kubernetes.inputs.fields import SourceUrl
from constructs_lib.ignition_kubernetes.inputs.settings import IgnitionSettings
from constructs_lib.ignition_kubernetes.inputs.snapshots import EtcdSnapshots
from constructs_lib.model.addons.inputs import AddonsInput, MetricsServerInput
from constructs_lib.model.base import rule
from constructs_lib.model.edits import Fixed, InPlace, NewNodes, fixed, in_steps
from constructs_lib.model.errors import Problem, suggest
from constructs_lib.model.fields import Deferred, DnsLabel, Port
from constructs_lib.model.oidc_login import OidcLoginInput, conflicts_with_login
from constructs_lib.model.tokens import has_token
from constructs_lib.model.traffic import KUBELET_PORT

ETCD_METRICS_PORT = 2381

_DEFAULT_API_PORT = 6443
_PORTS_OF_OTHER_COMPONENTS = {8081, 10248, 10249, KUBELET_PORT, 10256, 10257, 10259}


@dataclass(frozen=True)
class EtcdMember:
    name: str
    host: str
    port: int
    data_device: str


class IgnitionConfig(IgnitionSettings):
    """Ignition configs for the control plane, etcd members and workers of one cluster."""

    internal_endpoint: Fixed[ApiUrl] = Field(
        description="The https URL at which workers reach the API, such as a load balancer's."
    )
    apiserver_secure_port: Annotated[Port | None, fixed(value="api_port")] = Field(
        None, description="Where API servers listen. The endpoint's port, or 6443 if that is 443."
    )
    etcd_endpoints: Annotated[EtcdUrls, in_steps("member", value="listed_members")] = Field(
        description="The https URL of each etcd member, as a list or separated by commas."
    )
    etcd: NewNodes[EtcdSettings] = Field(
        default_factory=EtcdSettings, description="The etcd members."
    )
    etcd_snapshots: NewNodes[EtcdSnapshots | None] = Field(
        None, description="Where members store snapshots. Without it there are none."
    )
    cluster_name: NewNodes[Annotated[DnsLabel, Deferred]] = Field(
        "kubernetes", description="Names the kubeconfigs' context."
    )
    config_base_url: InPlace[SourceUrl | None] = Field(
        None, description="Where you will store the whole configs. Adds `pointer_ignition`."
    )
    oidc_login: OidcLoginInput = None
    metrics_server: InPlace[MetricsServerInput] = False
    addons: AddonsInput = None

    @property
    def api_port(self) -> int:
        if self.apiserver_secure_port:
            return self.apiserver_secure_port
        endpoint = split_url(self.internal_endpoint)
        port = endpoint.known_port if endpoint else None
        return _DEFAULT_API_PORT if port is None or port == HTTPS_PORT else port

    @property
    def etcd_members(self) -> list[EtcdMember]:
        """The members to make configs for: none without the key of etcd's authority."""
        if not self.certs.can_sign("etcd_ca"):
            return []
        endpoints = [endpoint for url in self.etcd_endpoints if (endpoint := split_url(url))]
        names = self.etcd.member_names or [e.host.lower().replace(".", "-") for e in endpoints]
        devices = self.etcd.data_devices
        return [
            EtcdMember(name, at.host, at.known_port or 0, devices.get(name, self.etcd.data_device))
            for name, at in zip(names, endpoints, strict=False)
        ]

    @property
    def listed_members(self) -> list[str] | None:
        """A member that gets another name or address counts as another member."""
        return [f"{each.name}={each.host}:{each.port}" for each in self.etcd_members] or None

    @property
    def addon_names(self) -> list[str]:
        return [*(self.addons or ()), *(["metrics-server"] if self.metrics_server else [])]

    @rule
    def _base_url_takes_a_name(self) -> Iterator[Problem]:
        if {"?", "#"} & set(self.config_base_url or ""):
            yield Problem("config_base_url", "must end in a path, to which each name is added")

    @rule
    def _the_login_has_one_source(self) -> Iterator[Problem]:
        if not self.oidc_login:
            return
        for field in ("apiserver_flags", "audit_log_flags"):
            for flag in filter(conflicts_with_login, getattr(self, field)):
                yield Problem(f"{field}.{flag}", "clashes with oidc_login; remove one of them")

    @rule
    def _the_issuer_is_not_the_clusters_own(self) -> Iterator[Problem]:
        if self.oidc_login and self.oidc_login.issuer_url == self.token_issuer:
            message = "is the issuer of the cluster's service-account tokens; name your provider"
            yield Problem("oidc_login.issuer_url", message)

    @rule
    def _api_port_is_free(self) -> Iterator[Problem]:
        if self.api_port in _PORTS_OF_OTHER_COMPONENTS:
            yield Problem(
                "apiserver_secure_port",
                f"is {self.api_port}, which another component listens on; choose another",
            )

    @rule
    def _hosts_are_outside_the_clusters_ranges(self) -> Iterator[Problem]:
        ranges = {"service_network_cidr": self.service_network_cidr}
        if not self.uses_vpc_cni:
            ranges["pod_network_cidr"] = self.pod_network_cidr
        for endpoint in filter(
            None, map(split_url, [self.internal_endpoint, *self.etcd_endpoints])
        ):
            address = address_of(endpoint.host)
            for field, cidr in ranges.items():
                if address and address in ipaddress.ip_network(cidr):
                    yield Problem(
                        field, f"{cidr} holds the node address {address}; choose a separate range"
                    )

    @rule
    def _members_can_be_told_apart(self) -> Iterator[Problem]:
        urls, names, members = self.etcd_endpoints, self.etcd.member_names, self.etcd_members
        if not self.certs.can_sign("etcd_ca"):
            if self.etcd.model_fields_set:
                yield Problem("etcd", "needs certs.etcd_ca_key, to sign the members' certificates")
            if self.etcd_snapshots:
                yield Problem("etcd_snapshots", "needs certs.etcd_ca_key, as our members take them")
        elif not all(map(split_url, urls)):
            yield Problem(
                "etcd_endpoints", "must list each member as https://HOST:2379; HOST may be a token"
            )
        elif len(names) != len(urls) and (names or any(map(has_token, urls))):
            yield Problem(
                "etcd.member_names",
                f"must have {len(urls)} names, one for each of etcd_endpoints (got {len(names)})",
            )
        elif len({member.host.lower() for member in members}) < len(members):
            yield Problem("etcd_endpoints", "has one host twice; give each member its own machine")
        elif not names and len({member.name for member in members}) < len(members):
            yield Problem("etcd.member_names", "is required, because two hosts give the same name")

    @rule
    def _devices_belong_to_members(self) -> Iterator[Problem]:
        names = [member.name for member in self.etcd_members]
        for name in self.etcd.data_devices:
            if names and name not in names:
                yield Problem(f"etcd.data_devices.{name}", f"is no member; {suggest(name, names)}")

    @rule
    def _etcd_ports_differ(self) -> Iterator[Problem]:
        for port in sorted({member.port for member in self.etcd_members}):
            if len({port, self.etcd.peer_port, ETCD_METRICS_PORT}) < 3:
                yield Problem(
                    "etcd.peer_port",
                    f"{self.etcd.peer_port}, the client port {port} and the metrics port "
                    f"{ETCD_METRICS_PORT} must all differ",
                )
