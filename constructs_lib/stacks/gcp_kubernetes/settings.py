"""The `ignition` input of a Google cluster: that module's settings, less what the cluster sets."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

from pydantic import Field

from constructs_lib.ignition_kubernetes import EtcdConfig, IgnitionSettings, NetworkPlugin
from constructs_lib.model.base import Config, rule
from constructs_lib.model.edits import Fixed
from constructs_lib.model.errors import Problem

# The Ignition module's inputs that follow from one of the cluster's.
WIRED_FROM = {
    "apiserver_secure_port": "api_port",
    "cluster_name": "cluster_name",
    "etcd_endpoints": "etcd_addresses",
    "internal_endpoint": "dns_domain",
}
# Those that every module has at its top level.
SET_OUTSIDE = ("addons", "metrics_server", "oidc_login")
_ETCD_ADDRESSES = (
    "advertise-client-urls",
    "initial-advertise-peer-urls",
    "listen-client-urls",
    "listen-peer-urls",
)


class GcpEtcdSettings(Config):
    config: EtcdConfig = Field({}, description="Merged over each member's configuration file.")


class GcpIgnitionSettings(IgnitionSettings):
    advice_for_unknown: ClassVar[Mapping[str, str]] = {
        **IgnitionSettings.advice_for_unknown,
        **{
            name: f"it follows from the cluster's {source}, so set that, outside ignition"
            for name, source in WIRED_FROM.items()
        },
        **dict.fromkeys(SET_OUTSIDE, "set it outside ignition"),
    }
    # boot.py adds these.
    platform_unit_files: ClassVar[tuple[str, ...]] = (
        "api-routes.service",
        "api-routes.service.d/10-addresses.conf",
        "block-pod-metadata.service",
        "fetch-restore-order.service",
        "remove-gone-nodes.service",
        "remove-gone-nodes.timer",
    )

    network_plugin: Fixed[NetworkPlugin] = Field(
        "flannel", description='What connects the pods: `"flannel"` or `"cilium-vxlan"`.'
    )
    etcd: GcpEtcdSettings = Field(default_factory=GcpEtcdSettings, description="The members.")

    @rule
    def _plugin_suits_the_cloud(self) -> Iterator[Problem]:
        if self.uses_vpc_cni:
            message = 'works only on AWS; choose "flannel" or "cilium-vxlan" (got "amazon-vpc")'
            yield Problem("network_plugin", message)

    @rule
    def _runs_on_google(self) -> Iterator[Problem]:
        if self.on_aws:
            yield Problem("cloud_provider", 'cannot be "aws" on Google Cloud; remove it')

    @rule
    def _pods_have_a_tunnel(self) -> Iterator[Problem]:
        if self.cilium and self.cilium.is_routed:
            message = "choose native routing, but the network has no routes to pods; use a tunnel"
            yield Problem("charts.cilium.values", message)

    @rule
    def _servers_listen_where_the_firewall_expects(self) -> Iterator[Problem]:
        fixed = [
            ("apiserver_flags", self.apiserver_flags, ["bind-address"]),
            ("kubelet_flags", self.kubelet_flags, ["port"]),
            ("kubelet_config", self.kubelet_config, ["port"]),
            ("etcd.config", self.etcd.config, _ETCD_ADDRESSES),
        ]
        for field, given, keys in fixed:
            for key in filter(given.__contains__, keys):
                message = "is fixed, since the firewall and the load balancer follow it; remove it"
                yield Problem(f"{field}.{key}", message)

    @rule
    def _flatcar_has_an_image(self) -> Iterator[Problem]:
        chosen = {
            "architecture": self.architecture,
            "worker.architecture": self.worker.architecture,
            **{
                f"worker_pools.{name}.architecture": pool.architecture
                for name, pool in self.worker_pools.items()
            },
        }
        for field, architecture in chosen.items():
            if architecture == "arm64":
                message = "must be amd64, as Flatcar has no Arm image for Google Cloud (got arm64)"
                yield Problem(field, message)

    @property
    def health_path(self) -> str | None:
        """None where the API may turn away Google's probes, which have no credentials."""
        flags = self.apiserver_flags
        is_closed = (
            flags.get("anonymous-auth", "true") != "true" or "authentication-config" in flags
        )
        return None if is_closed else "/readyz"
