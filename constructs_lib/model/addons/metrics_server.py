"""metrics-server, and what gets the kubelets certificates that it can verify."""

from collections.abc import Sequence
from dataclasses import dataclass

from constructs_lib.model.addons.chart import Chart
from constructs_lib.model.versions import Minor
from constructs_lib.model.versions import metrics_server as pins

_REPOSITORY = "https://kubernetes-sigs.github.io/metrics-server"
_APPROVER_REPOSITORY = "https://postfinance.github.io/kubelet-csr-approver"
_TEN_YEARS = 3650
_ANY_DNS_NAME = "^[a-z0-9.-]+$"
# A host name, a private name and a public one.
_MOST_NAMES = 3
# So that they also run where the only nodes are the control plane's.
_TOLERATIONS = [
    {"key": f"node-role.kubernetes.io/{role}", "operator": "Exists", "effect": "NoSchedule"}
    for role in ("control-plane", "master")
]


@dataclass(frozen=True)
class KubeletCertificates:
    """What a kubelet with `serverTLSBootstrap` may have in its serving certificate."""

    # Every address that a node reports, public ones too, must be in one of these.
    ranges: Sequence[str]
    # A regular expression for nodes with several DNS names. Otherwise a node has one name, which
    # begins with the node's own.
    name_pattern: str | None = None


@dataclass(frozen=True)
class MetricsServer:
    kubernetes: Minor
    # None where kubelets sign their own certificates, which nobody can verify.
    kubelet_certificates: KubeletCertificates | None

    def chart(self) -> Chart:
        values = {
            # The API server verifies metrics-server too. Helm keeps the certificate on upgrades.
            "tls": {"type": "helm", "helm": {"certDurationDays": _TEN_YEARS}},
            "apiService": {"insecureSkipTLSVerify": False},
            "tolerations": _TOLERATIONS,
        }
        chart = Chart("metrics-server", _REPOSITORY, "metrics-server", pins.CHART, values)
        if self.kubernetes < pins.OLDEST_KUBERNETES:
            chart = chart.with_values({"image": {"tag": pins.IMAGE_TAG_FOR_OLDER}})
        if self.kubelet_certificates is None:
            chart = chart.with_values({"args": ["--kubelet-insecure-tls"]})
        return chart

    def approver_chart(self) -> Chart | None:
        """Kubernetes approves no serving certificate by itself."""
        allowed = self.kubelet_certificates
        if allowed is None:
            return None
        values = {
            "providerIpPrefixes": list(allowed.ranges),
            "providerRegex": allowed.name_pattern or _ANY_DNS_NAME,
            # Not every network has its nodes in DNS.
            "bypassDnsResolution": True,
            "tolerations": _TOLERATIONS,
        }
        if allowed.name_pattern:
            values |= {"bypassHostnameCheck": True, "allowedDnsNames": _MOST_NAMES}
        name = "kubelet-csr-approver"
        return Chart(name, _APPROVER_REPOSITORY, name, pins.APPROVER_CHART, values)
