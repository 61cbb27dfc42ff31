"""The `IgnitionKubernetes` construct."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from cdktf import Token
from constructs import Construct

from constructs_lib.core.addons import AddonStack
from constructs_lib.core.facts import state_facts
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression
from constructs_lib.ignition_kubernetes import layout, pools
from constructs_lib.ignition_kubernetes.addon_stack import Addons
from constructs_lib.ignition_kubernetes.boot import BootConfigs
from constructs_lib.ignition_kubernetes.config import IgnitionConfig
from constructs_lib.ignition_kubernetes.facts import facts_of
from constructs_lib.ignition_kubernetes.identity import Credentials
from constructs_lib.ignition_kubernetes.platform import Additions, WorkerRelease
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
    With `for_workers` it can keep workers on an earlier release until the control plane is done.
    With `states_facts=False` it must state the cluster's facts itself, with `cluster_settings`
    and `credentials.secret_digests`. `addons_by` makes the add-on stack from the credentials, for
    a cluster whose API has another address from outside.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        config: IgnitionConfig,
        *,
        platform: Additions | None = None,
        for_workers: Callable[[WorkerRelease], WorkerRelease] | None = None,
        export_outputs: bool = True,
        states_facts: bool = True,
        addons_by: Callable[[Credentials], Addons] | None = None,
    ) -> None:
        super().__init__(scope, id)
        self.config = config
        self._module = module = ModuleScope(self, export_outputs=export_outputs)
        self.credentials = credentials = Credentials(module, config)
        self.admin = credentials.admin
        self.admin_kubeconfig_content = credentials.admin_kubeconfig
        self.bootstrap_kubeconfig_content = credentials.bootstrap_kubeconfig

        boot = BootConfigs(module, config, credentials, platform or Additions(), for_workers)
        self.control_plane = boot.control_plane(pools.control_plane_pool(config))
        self.worker = boot.worker(pools.default_worker_pool(config))
        self.worker_pools = {
            name: boot.worker(pool) for name, pool in pools.named_worker_pools(config).items()
        }
        self.etcd_members = boot.etcd_members()

        self.control_plane_ignition = self.control_plane.content
        self.worker_ignition = self.worker.content
        self.worker_pool_ignition = {name: each.content for name, each in self.worker_pools.items()}
        self.etcd_ignition = {name: each.content for name, each in self.etcd_members.items()}
        self.pointer_ignition = self._pointers()
        if states_facts:
            facts = facts_of(config, id)
            facts = facts if export_outputs else replace(facts, outputs={})
            state_facts(module, facts, compared=credentials.secret_digests)
        if export_outputs:
            self._export()
        self._addons = (
            addons_by(credentials)
            if addons_by
            else Addons(module, config, credentials, config.internal_endpoint)
        )

    @property
    def addons(self) -> AddonStack:
        return self._addons.after_pod_network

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
