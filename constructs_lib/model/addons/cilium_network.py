"""What Cilium's Helm values mean for the network under it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from constructs_lib.model.addons.chart import Chart
from constructs_lib.model.free_form import value_at
from constructs_lib.model.tokens import has_token
from constructs_lib.model.traffic import Traffic, between, routed_pod_traffic
from constructs_lib.model.versions import numbers_of

_TUNNEL_PORTS = {"vxlan": 8472, "geneve": 6081}
_WIREGUARD_PORT = 51871
_DEFAULT_POOL = "10.0.0.0/8"
# What the firewall follows, and so must be known at synth.
_CHOICES = {
    "routingMode": ("", "tunnel", "native"),
    "tunnelProtocol": ("", *_TUNNEL_PORTS),
    "encryption.type": ("ipsec", "wireguard", "ztunnel"),
}
_SWITCHES = ("encryption.enabled", "hubble.enabled", "eni.enabled")
_PORTS = ("tunnelPort", "authentication.mutual.port")


@dataclass(frozen=True)
class CiliumNetwork:
    """Give it the chart with the user's values merged in."""

    chart: Chart

    @property
    def is_routed(self) -> bool:
        """Packets leave a node with a pod's address, which the cloud must then let through."""
        return (
            self._value("routingMode") == "native"
            or self._value("tunnel") == "disabled"
            or self._is_on("eni.enabled")
        )

    @property
    def replaces_kube_proxy(self) -> bool:
        return self._value("kubeProxyReplacement") in (True, "true", "strict")

    @property
    def own_pod_ranges(self) -> list[str]:
        """The IPv4 ranges of Cilium's own pool, where pods do not get their node's podCIDR."""
        if self._value("ipam.mode") != "cluster-pool":
            return []
        given = self._value("ipam.operator.clusterPoolIPv4PodCIDRList") or _DEFAULT_POOL
        return [str(each) for each in (given if isinstance(given, list) else [given])]

    def traffic(self, nodes: tuple[str, ...], pod_ranges: tuple[str, ...]) -> list[Traffic]:
        hubble = self._hubble_port
        flows = [
            *self._tunnel(nodes),
            *self._encryption(nodes),
            between(nodes, "cilium_health", "Cilium checks other nodes", "tcp", 4240),
            between(nodes, "cilium_ping", "Cilium pings other nodes", "icmp"),
            between(nodes, "cilium_hubble", "Hubble Relay reads each node", "tcp", hubble),
        ]
        if self._is_on("authentication.mutual.spire.enabled"):
            port = self._port("authentication.mutual.port", 4250)
            flows.append(between(nodes, "cilium_auth", "Cilium authenticates pods", "tcp", port))
        return flows + (routed_pod_traffic(nodes, pod_ranges) if self.is_routed else [])

    def contradictions(self, *, has_kube_proxy: bool) -> Iterator[tuple[str, str]]:
        """Each as a path into the values, and a message."""
        for path, choices in _CHOICES.items():
            if (given := self._value(path)) is not None and given not in choices:
                yield path, f"must be one of {', '.join(filter(None, choices))} (got {given})"
        for path in _SWITCHES:
            if not isinstance(self._value(path), bool | None):
                yield path, "must be true or false, with no quotes: Helm takes any text for true"
        for path in _PORTS:
            if (given := self._value(path)) is not None and not _is_port(given):
                yield path, "must be a port that is known at synth, since the firewall follows it"
        if self._value("tunnel") and numbers_of(self.chart.version) >= (1, 15):
            yield "tunnel", "was removed in Cilium 1.15; set routingMode or tunnelProtocol"
        if not has_kube_proxy and not self.replaces_kube_proxy:
            message = "is off, but the cluster has no kube-proxy, so no Service would work"
            yield "kubeProxyReplacement", f"{message}; remove it, or run kube-proxy"
        if self._masquerades_without_a_range:
            message = "is required with native routing; give the range that needs no masquerading"
            yield "ipv4NativeRoutingCIDR", f"{message}, such as the pods'"

    @property
    def _masquerades_without_a_range(self) -> bool:
        """The agent refuses to start like this."""
        return (
            self.is_routed
            and not self._value("ipv4NativeRoutingCIDR")
            and self._value("enableIPv4Masquerade") is not False
            and self._value("ipv4.enabled") is not False
            and self._value("ipam.mode") != "eni"
            and not self._is_on("eni.enabled")
            and not self._is_on("ipMasqAgent.enabled")
        )

    def _tunnel(self, nodes: tuple[str, ...]) -> Iterator[Traffic]:
        if not self.is_routed:
            protocol = self._value("tunnelProtocol") or self._value("tunnel") or "vxlan"
            port = self._port("tunnelPort", _TUNNEL_PORTS.get(protocol, 0))
            yield between(nodes, f"cilium_{protocol}", "Cilium carries pod traffic", "udp", port)

    def _encryption(self, nodes: tuple[str, ...]) -> Iterator[Traffic]:
        kind = self._is_on("encryption.enabled") and (self._value("encryption.type") or "ipsec")
        reason = "Cilium encrypts pod traffic"
        if kind == "wireguard":
            yield between(nodes, "cilium_wireguard", reason, "udp", _WIREGUARD_PORT)
        if kind == "ipsec":
            yield between(nodes, "cilium_ipsec", reason, "esp")

    @property
    def _hubble_port(self) -> int:
        port = str(self._value("hubble.listenAddress")).rpartition(":")[2]
        return int(port) if _is_port(port) else 4244

    def _port(self, path: str, default: int) -> int:
        given = self._value(path)
        return (int(given) if _is_port(given) else 0) or default

    def _is_on(self, path: str) -> bool:
        return bool(self._value(path))

    def _value(self, path: str) -> Any:
        return value_at(self.chart.values, path)


def _is_port(value: object) -> bool:
    """The chart takes 0 for its default."""
    return not has_token(value) and str(value).isdecimal() and int(str(value)) <= 65535
