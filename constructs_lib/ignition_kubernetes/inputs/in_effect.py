"""The values in effect, where they follow from a default or from several inputs."""

import ipaddress
from typing import Any

from constructs_lib.ignition_kubernetes.inputs import artifacts
from constructs_lib.ignition_kubernetes.inputs.cluster import ClusterFields
from constructs_lib.ignition_kubernetes.inputs.endpoints import address_of
from constructs_lib.model.addons.cilium import cilium_chart
from constructs_lib.model.addons.cilium_network import CiliumNetwork
from constructs_lib.model.traffic import KUBELET_PORT
from constructs_lib.model.versions.addons import CILIUM
from constructs_lib.model.versions.kubernetes import coredns_image, full_version

_KUBELETS_MAX_PODS = 110
_OWN_ISSUER = "https://kubernetes.default.svc"


class ValuesInEffect(ClusterFields):
    @property
    def on_aws(self) -> bool:
        return self.cloud_provider == "aws"

    @property
    def uses_vpc_cni(self) -> bool:
        return self.network_plugin == "amazon-vpc"

    @property
    def uses_ecr(self) -> bool:
        chosen = self.enable_ecr_credentials
        return self.uses_vpc_cni if chosen is None else chosen

    @property
    def pod_range(self) -> str | None:
        """None where pods take addresses of the VPC, and the user has not said which."""
        is_unknown = self.uses_vpc_cni and "pod_network_cidr" not in self.model_fields_set
        return None if is_unknown else self.pod_network_cidr

    @property
    def pod_addresses_on_a_node(self) -> int:
        """Its share of the pod range, less the network, gateway and broadcast addresses."""
        return (1 << (32 - self.node_cidr_mask_size)) - 3

    @property
    def pod_limit(self) -> int | None:
        """None where the kubelet's own default will do."""
        is_short = not self.uses_vpc_cni and self.pod_addresses_on_a_node < _KUBELETS_MAX_PODS
        return self.max_pods or (self.pod_addresses_on_a_node if is_short else None)

    @property
    def kubernetes_release(self) -> str:
        return full_version(self.kubernetes_version).removeprefix("v")

    @property
    def cilium(self) -> CiliumNetwork | None:
        """Its network as the user's values choose it. charts.py adds what does not affect that."""
        if self.network_plugin != "cilium-vxlan":
            return None
        given = self.charts.get("cilium") or artifacts.ChartOverride()
        chart = cilium_chart(version=given.version or CILIUM)
        return CiliumNetwork(chart.with_values({"kubeProxyReplacement": True}, given.values))

    @property
    def runs_kube_proxy(self) -> bool:
        return not (self.cilium and self.cilium.replaces_kube_proxy)

    @property
    def token_issuer(self) -> str:
        own = self.enable_irsa and self.oidc_config.issuer
        return self.apiserver_flags.get("service-account-issuer") or own or _OWN_ISSUER

    def given_to_kubelets(self, flag: str, setting: str) -> dict[str, Any]:
        """What the user gave for it in either form, by input. The flag wins, and is first."""
        given = {
            f"kubelet_flags.{flag}": self.kubelet_flags.get(flag) or None,
            f"kubelet_config.{setting}": self.kubelet_config.get(setting),
        }
        return {path: value for path, value in given.items() if value is not None}

    @property
    def kubelet_port(self) -> int:
        return int(next(iter(self.given_to_kubelets("port", "port").values()), KUBELET_PORT))

    @property
    def cluster_domain(self) -> str:
        of_kubelets = self.given_to_kubelets("cluster-domain", "clusterDomain").values()
        return str(self.coredns_config.cluster_domain or next(iter(of_kubelets), "cluster.local"))

    @property
    def dns_address(self) -> str:
        if self.coredns_config.cluster_dns_ip:
            return self.coredns_config.cluster_dns_ip
        services, usual = ipaddress.ip_network(self.service_network_cidr), self.service_address(10)
        given = next(iter(self.given_to_kubelets("cluster-dns", "clusterDNS").values()), "")
        servers = given if isinstance(given, list) else str(given).split(",")
        chosen = [str(at) for each in servers if (at := address_of(str(each))) and at in services]
        return chosen[0] if chosen and usual not in chosen else usual

    def service_address(self, position: int) -> str:
        return str(ipaddress.ip_network(self.service_network_cidr).network_address + position)

    @property
    def coredns_image(self) -> str:
        return self.image("coredns", coredns_image(self.kubernetes_version))

    def image(self, name: str, default: str) -> str:
        return self.containers[name].image if name in self.containers else default
