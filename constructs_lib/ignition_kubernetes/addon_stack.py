"""The add-on stack: what Terraform installs once the nodes have installed addons.py's own."""

from functools import cache, cached_property, partial

from constructs_lib.core.addons import AddonStack, needs_addon_stack
from constructs_lib.core.scope import ModuleScope
from constructs_lib.ignition_kubernetes.config import IgnitionConfig
from constructs_lib.ignition_kubernetes.identity import Credentials
from constructs_lib.model.addons.metrics_server import MetricsServer
from constructs_lib.model.addons.objects import Manifest, system_object
from constructs_lib.model.versions import minor_of

_WAIT = "wait-for-pod-network"
_LONGEST_WAIT = "15m"
_NOBODY = "65534"


class Addons:
    """Makes the stack if the config needs it, or else when a user's program asks for it."""

    def __init__(
        self,
        owner: ModuleScope,
        config: IgnitionConfig,
        credentials: Credentials,
        server: str,
        tls_server_name: str | None = None,
    ) -> None:
        """`owner` is the module that the stack is named after."""
        self._config = config
        authority, admin = credentials.pairs["ca"].certificate, credentials.pairs["admin"]
        self._stack = cache(partial(AddonStack, owner, server, authority, admin, tls_server_name))
        if not needs_addon_stack(config.addons, config.oidc_login, config.metrics_server):
            return
        # Role bindings need no pods, and `addons = {}` must leave the stack empty.
        needs_pods = config.addons or config.metrics_server
        stack = self.after_pod_network if needs_pods else self._stack()
        # Kubelets sign their own serving certificates.
        metrics = MetricsServer(minor_of(config.kubernetes_version), kubelet_certificates=None)
        stack.install(
            config.addons,
            login=config.oidc_login,
            metrics_server=metrics if config.metrics_server else None,
        )

    @cached_property
    def after_pod_network(self) -> AddonStack:
        """The stack, whose `ready` now waits for the pod network."""
        stack = self._stack()
        wait = stack.add_object(_WAIT, _job_that_needs_the_pod_network(self._config))
        wait.add_override("timeouts.create", _LONGEST_WAIT)
        return stack


def _job_that_needs_the_pod_network(config: IgnitionConfig) -> Manifest:
    """The API answers before the nodes have installed the network, or its custom resources.

    Terraform waits for a Job to end. This one runs an image that every cluster needs anyway.
    """
    container = {
        "name": _WAIT,
        "image": config.coredns_image,
        "args": ["-version"],
        "securityContext": {
            "runAsUser": _NOBODY,
            "allowPrivilegeEscalation": False,
            # The program's file has this capability, and does not start without it.
            "capabilities": {"drop": ["ALL"], "add": ["NET_BIND_SERVICE"]},
        },
    }
    on_control_plane = {"key": "node-role.kubernetes.io/control-plane", "operator": "Exists"}
    pod = {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "tolerations": [on_control_plane],
        "containers": [container],
    }
    return system_object("batch/v1", "Job", _WAIT, spec={"template": {"metadata": {}, "spec": pod}})
