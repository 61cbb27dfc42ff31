"""The `IgnitionKubernetes` construct."""

from functools import cached_property

from cdktf import Token
from constructs import Construct

from constructs_lib.core.kubeconfig import kubeconfig
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression
from constructs_lib.ignition_kubernetes import host, layout
from constructs_lib.ignition_kubernetes.addons import addons_payload
from constructs_lib.ignition_kubernetes.config import IgnitionConfig
from constructs_lib.ignition_kubernetes.control_plane import control_plane_payload
from constructs_lib.ignition_kubernetes.credentials import Credentials
from constructs_lib.ignition_kubernetes.etcd import etcd_payloads
from constructs_lib.ignition_kubernetes.ignition import NodeConfig
from constructs_lib.ignition_kubernetes.inputs.endpoints import HTTPS_PORT, Endpoint, split_url
from constructs_lib.ignition_kubernetes.inputs.nodes import Role, WorkerPool
from constructs_lib.ignition_kubernetes.kubelet import Kubelets
from constructs_lib.ignition_kubernetes.payload import Payload
from constructs_lib.model.cluster_access import ClusterAccess
from constructs_lib.model.tokens import has_token

_SECRET_OUTPUTS = (
    "files",
    "cert_files",
    "admin_kubeconfig_content",
    "bootstrap_kubeconfig_content",
    "control_plane_ignition",
    "worker_ignition",
    "worker_pool_ignition",
    "etcd_ignition",
)


class IgnitionKubernetes(Construct):
    """Each output is an attribute, as a token.

    `control_plane`, `worker`, `worker_pools` and `etcd_members` hold the same configs as
    `NodeConfig`s, which can also give a hash and a pointer.

    `platform` is what a cloud module adds to its nodes. The user's own files and units go over it.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        config: IgnitionConfig,
        *,
        platform: host.Additions | None = None,
        export_outputs: bool = True,
    ) -> None:
        super().__init__(scope, id)
        self.config = config
        self._module = module = ModuleScope(self, export_outputs=export_outputs)
        api = _api_endpoint(module, config.internal_endpoint)
        self.credentials = credentials = Credentials(module, config, api.host)

        authority, name = credentials.pairs["ca"].certificate, config.cluster_name
        self.admin = ClusterAccess(config.internal_endpoint, authority, credentials.pairs["admin"])
        self.admin_kubeconfig_content = kubeconfig(
            module, "kubeconfigs/admin-remote.yaml", self.admin, name, "kubernetes-admin"
        )
        token = f"{credentials.token_id}.{credentials.token_secret}"
        joining = ClusterAccess(config.internal_endpoint, authority, token)
        self.bootstrap_kubeconfig_content = kubeconfig(
            module, "kubeconfigs/bootstrap.yaml", joining, name, "kubelet-bootstrap"
        )

        users = host.Additions(config.extra_files, config.extra_units)
        self._platforms = host.added_payloads(module, "platform", platform or host.Additions())
        self._users = host.added_payloads(module, "extra", users)
        self._mirrors = host.registry_mirrors(module, config)
        self._kubelets = Kubelets(module, config, authority)
        self.control_plane = self._node_config(
            "control-plane",
            "control_plane",
            self._kubelets.control_plane()
            + control_plane_payload(module, config, credentials, api.host)
            + addons_payload(module, config, credentials, api)
            + self._mirrors,
        )
        self.worker = self._worker_config("worker", config.worker)
        self.worker_pools = {
            name: self._worker_config(f"worker-{name}", pool)
            for name, pool in config.worker_pools.items()
        }
        self.etcd_members = {
            name: self._node_config(f"etcd-{name}", "etcd", payload)
            for name, payload in etcd_payloads(module, config, credentials).items()
        }

        self.control_plane_ignition = self.control_plane.content
        self.worker_ignition = self.worker.content
        self.worker_pool_ignition = {name: each.content for name, each in self.worker_pools.items()}
        self.etcd_ignition = {name: each.content for name, each in self.etcd_members.items()}
        self.pointer_ignition = self._pointers()
        if export_outputs:
            self._export()

    @cached_property
    def systemd_units(self) -> list[str]:
        return self._list("systemd_units", self.control_plane.rendered_units())

    @cached_property
    def files(self) -> list[str]:
        return self._list("files", self.control_plane.rendered_files(layout.PKI, inside=False))

    @cached_property
    def cert_files(self) -> list[str]:
        return self._list("cert_files", self.control_plane.rendered_files(layout.PKI, inside=True))

    def _list(self, name: str, items: Expression) -> list[str]:
        return Token.as_list(self._module.local(name, items))

    def _worker_config(self, name: str, pool: WorkerPool) -> NodeConfig:
        kubelet = self._kubelets.worker(name, pool, self.bootstrap_kubeconfig_content)
        return self._node_config(name, "worker", kubelet + self._mirrors)

    def _node_config(self, name: str, role: Role, payload: Payload) -> NodeConfig:
        whole = host.NO_AUTOMATIC_REBOOTS + payload + self._platforms[role] + self._users[role]
        keys = list(dict.fromkeys(key.strip() for key in self.config.ssh_authorized_keys))
        return NodeConfig(self._module, name, whole, keys)

    def _pointers(self) -> dict[str, str]:
        base = self.config.config_base_url
        nodes = [self.control_plane, self.worker, *self.worker_pools.values()]
        return {
            node.name: node.pointer(f"{base.removesuffix('/')}/{node.name}.ign")
            for node in [*nodes, *self.etcd_members.values()]
            if base
        }

    def _export(self) -> None:
        # What comes from another resource may be secret.
        has_deferred_unit = has_token(repr(self.config.extra_units))
        self._module.output("systemd_units", self.systemd_units, sensitive=has_deferred_unit)
        for name in _SECRET_OUTPUTS:
            if value := getattr(self, name):
                self._module.output(name, value, sensitive=True)
        if self.pointer_ignition:
            is_deferred = has_token(self.config.config_base_url)
            self._module.output("pointer_ignition", self.pointer_ignition, sensitive=is_deferred)


def _api_endpoint(module: ModuleScope, url: str) -> Endpoint:
    if endpoint := split_url(url):
        return endpoint
    name = Expression(f'regex("^https://([^:/]+)", {url})[0]')
    port = Expression(f'try(regex(":([0-9]+)/?$", {url})[0], "{HTTPS_PORT}")')
    return Endpoint(module.local("api_host", name), module.local("api_port", port))
