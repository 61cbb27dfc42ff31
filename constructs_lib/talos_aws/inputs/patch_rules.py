"""Patches that Talos would merge, and that would then break the cluster."""

import ipaddress
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

from constructs_lib.model.errors import Problem
from constructs_lib.model.free_form import value_at
from constructs_lib.model.oidc_login import conflicts_with_login
from constructs_lib.model.tokens import has_token
from constructs_lib.model.versions import minor_of, talos
from constructs_lib.talos_aws.inputs.in_effect import SNAPSHOT_ROLE, InEffect, is_range
from constructs_lib.talos_aws.inputs.nodes import NodeSettings, WorkerGroup
from constructs_lib.talos_aws.inputs.patch_merge import is_on

# What a worker's config with no patches leaves of EC2's user data, compressed.
PATCH_ROOM = 13000

_PODS, _SERVICES = "cluster.network.podSubnets", "cluster.network.serviceSubnets"
_NODE_RANGES = ("machine.kubelet.nodeIP.validSubnets", "cluster.etcd.advertisedSubnets")
# A kubelet takes these from its own config, and hands them to its pods.
_ALIKE_ON_ALL_NODES = (
    _SERVICES,
    "cluster.network.dnsDomain",
    "machine.features.kubePrism.port",
)
_IMAGES = (
    "machine.kubelet.image",
    *(f"cluster.{each}.image" for each in ("apiServer", "controllerManager", "scheduler", "proxy")),
)
# Talos refuses each of these documents beside the field, which our own patch sets.
_RIVAL_DOCUMENTS = {
    "KubeNetworkConfig": "cluster.network",
    "KubePrismConfig": "machine.features.kubePrism",
    "KubeProxyConfig": "cluster.proxy",
}
_SERVING_CERTIFICATES = (
    "machine.kubelet.extraArgs.rotate-server-certificates",
    "machine.kubelet.extraConfig.serverTLSBootstrap",
)
_APPROVER = re.compile(r"approver|talos-cloud-controller", re.IGNORECASE)
# CoreDNS has the tenth address of each Service range.
_DNS_OFFSET = 10


def patch_problems(config: InEffect) -> Iterator[Problem]:
    """A mistake in the patches for all nodes is reported once."""
    problems: dict[Problem, None] = {}
    for field, nodes in config.node_sets():
        own = f"{field}.config_patch_files" if nodes.config_patch_files else "config_patch_files"
        for message in _Patched(config, nodes).mistakes():
            if Problem("config_patch_files", message) not in problems:
                problems[Problem(own, message)] = None
    yield from problems


class _Patched:
    """One pool's patches. Each check yields messages."""

    def __init__(self, config: InEffect, nodes: NodeSettings) -> None:
        self._config = config
        self._nodes = nodes
        self._patches = config.patches_of(config) + config.patches_of(nodes)
        self._settings = config.machine_settings(nodes)
        self._has_many_documents = (
            minor_of(config.talos_config_contract) >= talos.FIRST_MULTI_DOCUMENT_CONTRACT
        )

    def mistakes(self) -> Iterator[str]:
        yield from self._documents()
        yield from self._ranges()
        yield from self._dns()
        yield from self._host_name()
        yield from self._images()
        yield from self._kubelet_certificates()
        yield from self._kubeprism()
        is_worker = isinstance(self._nodes, WorkerGroup)
        yield from self._worker() if is_worker else self._control_plane()

    def _at(self, path: str) -> Any:
        return value_at(self._settings, path)

    def _list(self, path: str) -> list[Any]:
        return _items(self._at(path))

    def _documents(self) -> Iterator[str]:
        contract = self._config.talos_config_contract
        obstacle = f"contract {contract}" if self._has_many_documents else None
        for patch in self._patches:
            if patch.is_json_patch and obstacle:
                yield (
                    f"{patch} is a JSON patch, which Talos refuses once {obstacle} has added a "
                    "second document; rewrite it as part of a machine config"
                )
            obstacle = obstacle or (patch if patch.adds_documents else None)
        for kind, path in _RIVAL_DOCUMENTS.items():
            if kind in self._settings:
                yield f"has a {kind}, which Talos refuses beside {path}; patch that instead"

    def _ranges(self) -> Iterator[str]:
        for path in (_PODS, _SERVICES):
            if not self._list(path) or not all(map(is_range, self._list(path))):
                yield f"must leave {path} a list of ranges, like [10.244.0.0/16]"
        for path in _NODE_RANGES:
            for given in self._list(path):
                # Talos also takes one address, and leaves out what has a "!" in front.
                text = str(given).removeprefix("!")
                if not (has_token(given) or is_range(text) or is_range(f"{text}/32")):
                    yield f"has {given} in {path}, which must be a range, like 10.0.0.0/16"

    def _dns(self) -> Iterator[str]:
        if is_on(self._at("cluster.coreDNS.disabled")) or is_on(
            value_at(self._config.control_plane_settings, "cluster.coreDNS.disabled")
        ):
            return
        services = [ipaddress.ip_network(each) for each in self._config.service_ranges]
        ours = [str(each.network_address + _DNS_OFFSET) for each in services]
        given = self._list("machine.kubelet.clusterDNS")
        # A link-local address is that of a cache on each node.
        if given and not any(each in ours or str(each).startswith("169.254.") for each in given):
            yield (
                f"sets machine.kubelet.clusterDNS to {given[0]}, but CoreDNS is at {ours[0]}; "
                "remove it, or set cluster.coreDNS.disabled if you run your own"
            )

    def _host_name(self) -> Iterator[str]:
        old, new = self._at("machine.network.hostname"), self._at("HostnameConfig.hostname")
        if not (old or new):
            return
        if len(self._config.node_numbers(self._nodes)) > 1:
            yield "sets a host name, which several nodes would then share; remove it"
        elif self._config.has_cloud_provider:
            yield "sets a host name, by which the cloud controller cannot find a node; remove it"
        elif self._has_many_documents and self._keeps_automatic_name(is_named_by_field=bool(old)):
            yield (
                f"sets a host name, but contract {self._config.talos_config_contract} has chosen "
                'an automatic one; use a HostnameConfig document with hostname and auto: "off"'
            )

    def _keeps_automatic_name(self, is_named_by_field: bool) -> bool:
        documents = [each for patch in self._patches for each in patch.documents]
        own = [each for each in documents if value_at(each, "kind") == "HostnameConfig"]
        if any("$patch" in each for each in own):
            return False
        turns_it_off = any(each.get("auto") in ("off", {"$patch": "delete"}) for each in own)
        return is_named_by_field or not turns_it_off

    def _images(self) -> Iterator[str]:
        release = self._config.kubernetes_release
        for path in _IMAGES:
            image = self._at(path)
            if image and not re.search(rf":v{re.escape(release)}(?!\d)", str(image)):
                yield (
                    f"sets {path} to a tag other than v{release}; make it match "
                    "kubernetes_version, which decides what every node runs"
                )

    def _kubelet_certificates(self) -> Iterator[str]:
        config = self._config
        switches = {path: self._at(path) for path in _SERVING_CERTIFICATES}
        if config.metrics_server:
            for path, value in switches.items():
                if value is not None and not is_on(value):
                    yield f"turns off {path}, which metrics_server needs; remove that"
            return
        patches = self._patches + config.patches_of(config.control_plane)
        texts = [*(patch.text for patch in patches), *(config.addons or ())]
        if any(map(is_on, switches.values())) and not any(map(_APPROVER.search, texts)):
            yield (
                "has kubelets ask for serving certificates, which nothing approves, so logs and "
                "exec would fail; set metrics_server, which brings an approver. If you install one "
                'another way, say so in the patch, in a comment with the word "approver"'
            )

    def _kubeprism(self) -> Iterator[str]:
        config = self._config
        is_used = config.installs_cloud_controller or (config.cilium and not config.has_kube_proxy)
        if is_used and not is_on(self._at("machine.features.kubePrism.enabled")):
            yield "turns off KubePrism, through which the add-ons reach the API; leave it on"

    def _worker(self) -> Iterator[str]:
        for path in _ALIKE_ON_ALL_NODES:
            if self._at(path) != value_at(self._config.control_plane_settings, path):
                yield f"leaves {path} unlike the control plane's; set it in a patch for all nodes"
        # Without comments, as they will be in the config.
        contents = json.dumps([patch.documents for patch in self._patches], ensure_ascii=False)
        if (size := len(zlib.compress(contents.encode()))) > PATCH_ROOM:
            yield (
                f"gives workers {size:,} bytes of compressed patches, but EC2's 16 KB of user "
                f"data has room for {PATCH_ROOM:,}; move manifests to "
                "control_plane.config_patch_files, which has no limit"
            )

    def _control_plane(self) -> Iterator[str]:
        config = self._config
        if config.talos_own_cni != "none" and config.cni != "none":
            yield (
                f"has Talos install a pod network, but cni is {config.cni}; "
                'set cni = "none", or leave cluster.network.cni alone'
            )
        if self._at("cluster.controlPlane.localAPIServerPort") not in (None, 6443):
            yield "moves the API servers off port 6443, where the load balancers call; remove that"
        if config.enable_external_cloud_provider and not config.has_cloud_provider:
            yield "turns the cloud provider off, but enable_external_cloud_provider is true"
        for name, ranges in (
            ("pod_cidr", config.pod_ranges),
            ("service_cidr", config.service_ranges),
        ):
            if name in config.model_fields_set and getattr(config, name) not in ranges:
                yield f"replaces {name} with {', '.join(ranges)}; keep one of the two"
        yield from self._exemptions()
        if config.metrics_server and "metrics-server" in str(self._at("cluster.extraManifests")):
            yield "installs metrics-server, and so does metrics_server; keep one of the two"
        if config.oidc_login:
            yield from self._login()
        if config.etcd_snapshots:
            yield from self._talos_access()

    def _login(self) -> Iterator[str]:
        flags = self._at("cluster.apiServer.extraArgs")
        rivals = list(filter(conflicts_with_login, flags)) if isinstance(flags, dict) else []
        if "KubeAuthenticationConfig" in self._settings:
            rivals.append("KubeAuthenticationConfig")
        if rivals:
            yield f"sets {', '.join(rivals)}, but oidc_login sets up the login; keep one of the two"

    def _talos_access(self) -> Iterator[str]:
        """Talos appends these lists to ours, and gives each namespace every role."""
        access = "machine.features.kubernetesTalosAPIAccess"
        if self._at(f"{access}.enabled") is not None and not is_on(self._at(f"{access}.enabled")):
            yield f"turns off {access}, which the snapshots need; set etcd_snapshots = false too"
        roles = self._list(f"{access}.allowedRoles")
        namespaces = self._list(f"{access}.allowedKubernetesNamespaces")
        others = [str(each) for each in namespaces if each != "kube-system"]
        if others and not any(each in roles for each in (SNAPSHOT_ROLE, "os:admin", "os:operator")):
            yield (
                f"opens the Talos API to {', '.join(others)}, which with etcd_snapshots could then "
                f"read all of etcd; use kube-system, or agree by allowing {SNAPSHOT_ROLE}"
            )

    def _exemptions(self) -> Iterator[str]:
        """Talos appends these to its own, and the API server refuses a name that it gets twice."""
        exempt = ["kube-system"]
        for patch in self._patches:
            if patch.is_json_patch:
                return  # it may have replaced the whole list
            for document in patch.documents:
                plugins = value_at(document, "cluster.apiServer.admissionControl")
                if isinstance(plugins, dict):
                    exempt = []  # `$patch: delete`
                for plugin in _items(plugins):
                    if value_at(plugin, "name") != "PodSecurity":
                        continue
                    if "$patch" in json.dumps(plugin):
                        exempt = []
                    exempt += map(
                        str, _items(value_at(plugin, "configuration.exemptions.namespaces"))
                    )
        for name, times in Counter(exempt).items():
            if times > 1:
                yield (
                    f"exempts {name} from PodSecurity a second time, which stops the API server; "
                    "list only the namespaces to add, as Talos has kube-system already"
                )


def _items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
