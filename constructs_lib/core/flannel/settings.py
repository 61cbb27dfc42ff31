"""flannel's inputs."""

import ipaddress
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from constructs_lib.core.flannel.traffic import VXLAN_PORT
from constructs_lib.model.base import Config, rule
from constructs_lib.model.edits import Fixed, InPlace, fixed
from constructs_lib.model.errors import Problem
from constructs_lib.model.fields import (
    Deferred,
    DeferredNumber,
    DnsLabel,
    DnsName,
    Image,
    Int,
    Labels,
    Port,
    Text,
    matching,
)
from constructs_lib.model.networks import Ipv4Cidr, Ipv6Cidr
from constructs_lib.model.tokens import has_token
from constructs_lib.model.versions import VersionText, minor_of
from constructs_lib.model.versions.addons import FLANNEL_IMAGE, FLANNEL_PLUGIN_IMAGE

_SMALLEST_NETWORK = 28
# The device is named flannel.<VNI>, and Linux allows 15 characters.
_LARGEST_VNI = 9_999_999
# The same for flannel-v6.<VNI>.
_LARGEST_IPV6_VNI = 9999
_SMALLEST_IPV6_NETWORK = 124
# IPv6 needs 1,280 bytes, and flannel takes 50 for VXLAN.
_SMALLEST_IPV6_MTU = 1330
_WINDOWS_VNIS = range(4096, 65536)
_WINDOWS_PORT = 4789

_RoleName = Annotated[Text, matching(r"[^\s/%]+", "a name with no space, '/' or '%'"), Deferred]
_Interface = Annotated[
    Text, matching(r"\w[\w.-]{0,14}", "an interface's name, like eth1"), Deferred
]
_POD_RANGE = fixed(advice="Put it back: each node keeps the share of it that it was first given.")
# Kubernetes lets neither change, so another name or selector means another DaemonSet.
_DAEMONSET = fixed(value="daemonset_identity", name="daemonset_name")


class FlannelSettings(Config):
    cluster_cidr: Annotated[Ipv4Cidr, Deferred, _POD_RANGE] = Field(
        description="The cluster's pod range. It must contain every node's podCIDR."
    )
    cluster_ipv6_cidr: Annotated[Annotated[Ipv6Cidr, Deferred] | None, _POD_RANGE] = Field(
        None, description="Its IPv6 pod range, for a dual-stack cluster."
    )
    interface: InPlace[_Interface | None] = Field(
        None, description="The nodes' interface for pod traffic. Default: the default route's."
    )
    mtu: InPlace[Annotated[Int, Field(ge=576, le=65535), DeferredNumber] | None] = Field(
        None, description="Between nodes; pods get 50 less. Default: the interface's."
    )
    vxlan_id: InPlace[Annotated[Int, Field(ge=1, le=_LARGEST_VNI), DeferredNumber]] = Field(
        1, description="The VXLAN network identifier, from 1 to 9,999,999."
    )
    vxlan_port: InPlace[Annotated[Port, DeferredNumber]] = Field(
        VXLAN_PORT, description="The UDP port that carries pod traffic between nodes."
    )
    cluster_role_name: InPlace[_RoleName] = Field(
        "flannel", description="The role that flanneld gets."
    )
    create_cluster_role: Fixed[bool] = Field(
        True, description="Create that role. If false, it must exist already."
    )
    daemonset_name: Annotated[DnsLabel, Deferred, _DAEMONSET] = Field(
        "flannel", description="Names the DaemonSet, and by default the next three."
    )
    service_account_name: InPlace[DnsName | None] = Field(
        None, description="Names its service account."
    )
    cluster_role_binding_name: InPlace[_RoleName | None] = Field(
        None, description="Names the binding of that account to its role."
    )
    configmap_name: InPlace[DnsName | None] = Field(None, description="Names its config map.")
    selector: Annotated[Annotated[Labels, Field(min_length=1)] | None, _DAEMONSET] = Field(
        None,
        description="The labels by which it finds its pods. Default: `app`, with its name. "
        "The plan refuses an edit as one to `daemonset_name`.",
    )
    flannel_cni_plugin_image: InPlace[Image] = Field(
        FLANNEL_PLUGIN_IMAGE,
        description="The image that holds the CNI plugin.",
    )
    flannel_image: InPlace[Image] = Field(
        FLANNEL_IMAGE, description="The image that holds flanneld."
    )
    namespace: Fixed[Annotated[DnsLabel, Deferred]] = Field(
        "kube-system", description="Where flannel runs. It must admit privileged pods."
    )
    create_namespace: Fixed[bool] = Field(
        False, description="Create that namespace, labelled to admit privileged pods."
    )
    node_selector_os: InPlace[list[Literal["linux", "windows"]]] = Field(
        ["linux"], min_length=1, description="The `kubernetes.io/os` values of the nodes to run on."
    )
    windows_nodes: InPlace[bool] = Field(
        False, description="Refuse VXLAN settings that Windows nodes cannot use."
    )
    labels: InPlace[Labels] = Field(
        {}, description="Added to every object and pod, never to the selector."
    )
    kubernetes_version: InPlace[VersionText | None] = Field(
        None, description="The cluster's version. Below 1.25, a PodSecurityPolicy is added."
    )

    @property
    def account(self) -> str:
        return self.service_account_name or self.daemonset_name

    @property
    def binding(self) -> str:
        return self.cluster_role_binding_name or self.daemonset_name

    @property
    def configmap(self) -> str:
        return self.configmap_name or self.daemonset_name

    @property
    def pod_selector(self) -> dict[str, str]:
        return self.selector or self._default_selector

    @property
    def daemonset_identity(self) -> list[str]:
        own = {} if self.pod_selector == self._default_selector else self.pod_selector
        return [self.daemonset_name, *(f"{key}={own[key]}" for key in sorted(own))]

    @property
    def _default_selector(self) -> dict[str, str]:
        return {"app": self.daemonset_name}

    @property
    def needs_pod_security_policy(self) -> bool:
        return self.kubernetes_version is not None and minor_of(self.kubernetes_version) < (1, 25)

    @rule
    def _network_is_large_enough(self) -> Iterator[Problem]:
        cidr = self.cluster_cidr
        if not has_token(cidr) and ipaddress.ip_network(cidr).prefixlen > _SMALLEST_NETWORK:
            yield Problem("cluster_cidr", f"{cidr} is too small; flannel needs /28 or larger")

    @rule
    def _ipv6_fits(self) -> Iterator[Problem]:
        cidr, vni, mtu = self.cluster_ipv6_cidr, self.vxlan_id, self.mtu
        if not cidr:
            return
        if not has_token(cidr) and ipaddress.ip_network(cidr).prefixlen > _SMALLEST_IPV6_NETWORK:
            yield Problem("cluster_ipv6_cidr", f"{cidr} is too small; flannel needs /124 or larger")
        if not has_token(vni) and vni > _LARGEST_IPV6_VNI:
            yield Problem("vxlan_id", f"must be at most 9999 with IPv6 (got {vni})")
        if mtu and not has_token(mtu) and mtu < _SMALLEST_IPV6_MTU:
            yield Problem("mtu", f"must be at least 1330 with IPv6 (got {mtu})")

    @rule
    def _windows_can_join(self) -> Iterator[Problem]:
        if not self.windows_nodes and "windows" not in self.node_selector_os:
            return
        if not has_token(self.vxlan_id) and self.vxlan_id not in _WINDOWS_VNIS:
            yield Problem("vxlan_id", f"must be 4096 to 65535 for Windows (got {self.vxlan_id})")
        if not has_token(self.vxlan_port) and self.vxlan_port != _WINDOWS_PORT:
            yield Problem("vxlan_port", f"must be 4789 for Windows (got {self.vxlan_port})")

    @rule
    def _image_runs_on_the_nodes(self) -> Iterator[Problem]:
        if "windows" in self.node_selector_os and self.flannel_image == FLANNEL_IMAGE:
            yield Problem(
                "node_selector_os",
                'lists "windows", but the default flannel_image runs only on Linux; '
                "remove it and set windows_nodes = true, or give your own image",
            )

    @rule
    def _namespace_is_new(self) -> Iterator[Problem]:
        if self.create_namespace and self.namespace in ("default", "kube-public", "kube-system"):
            yield Problem(
                "create_namespace",
                f"is true, but {self.namespace} always exists; set namespace to a new name",
            )

    @rule
    def _selector_stays_fixed(self) -> Iterator[Problem]:
        for key in sorted(self.labels.keys() & self.pod_selector.keys()):
            yield Problem(f"labels.{key}", "is in the DaemonSet's fixed selector; use another key")
