"""The stack for what needs a live API server.

It has its own state, because a provider cannot be configured from a cluster that the same run
is still creating or replacing.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from cdktf import App, Fn, ITerraformDependable, TerraformResource
from constructs import Construct

from constructs_lib.core.flannel.resources import install_flannel
from constructs_lib.core.flannel.settings import FlannelSettings
from constructs_lib.core.helm_releases import Releases
from constructs_lib.core.kubernetes_objects import add_object
from constructs_lib.core.publish import FILES_FOLDER
from constructs_lib.core.scope import MAIN_ID, ModuleScope
from constructs_lib.core.stack import ClusterStack, is_module
from constructs_lib.core.user_addons import install_user_addons
from constructs_lib.model.addons.chart import Chart
from constructs_lib.model.addons.inputs import Addon
from constructs_lib.model.addons.metrics_server import MetricsServer
from constructs_lib.model.addons.objects import NAMESPACE
from constructs_lib.model.cluster_access import KeyPair
from constructs_lib.model.oidc_login import OidcLogin
from constructs_lib.model.stack_settings import StackSettings
from kubesynth_providers import helm, http, kubernetes

_API_ATTEMPTS = 90
_API_PAUSE_MS = 10_000
_EMPTY_KUBECONFIG = "empty-kubeconfig.yaml"
_BLANK_SETTINGS = (
    "config_context",
    "config_context_auth_info",
    "config_context_cluster",
    "password",
    "token",
    "username",
)


def needs_addon_stack(
    addons: Mapping[str, Addon] | None, login: OidcLogin | None, metrics_server: bool = False
) -> bool:
    """`addons = {}` keeps the stack, so that a deploy can uninstall the last add-on."""
    return addons is not None or metrics_server or bool(login and login.group_roles)


class AddonStack(ClusterStack):
    """`<stack>-addons`, or `<stack>-<id>-addons` for a module whose id is not "cluster"."""

    def __init__(
        self,
        owner: ModuleScope,
        server: str,
        ca_certificate: str,
        admin: KeyPair,
        tls_server_name: str | None = None,
    ) -> None:
        """`tls_server_name` is for a server whose certificate may lack the address in `server`."""
        cluster_stack = owner.stack
        name = cluster_stack.node.id + ("" if owner.id == MAIN_ID else f"-{owner.id}") + "-addons"
        backend = (
            cluster_stack.settings.backend if isinstance(cluster_stack, ClusterStack) else None
        )
        settings = StackSettings.model_construct(backend=backend, module=is_module(cluster_stack))
        super().__init__(App.of(cluster_stack), name, settings)
        self.add_dependency(cluster_stack)
        self.scope = ModuleScope(Construct(self, MAIN_ID))
        # Locals of the cluster's stack, which CDKTF exports under their names.
        self._connection = {
            "host": owner.local("api_server", server),
            "cluster_ca_certificate": owner.local("api_ca_certificate", ca_certificate),
            "client_certificate": owner.local("api_client_certificate", admin.certificate),
            # Remote state forgets that an output was sensitive.
            "client_key": Fn.sensitive(owner.local("api_client_key", admin.key)),
        }
        self._tls_server_name = tls_server_name
        if settings.module:
            # For the provider blocks of the calling root.
            connection = self._connection | {"tls_server_name": tls_server_name or ""}
            owner.output("api_connection", connection, sensitive=True)
        # Always both: without its provider, what is removed could not be uninstalled.
        self.scope.use_provider(kubernetes.PROVIDER, **self._only_this_cluster())
        self.scope.use_provider(helm.PROVIDER, **self._helm_settings())
        self.scope.data_file(_EMPTY_KUBECONFIG, {"apiVersion": "v1", "kind": "Config"})
        self.api_ready = self._wait_for_api()
        self._releases = Releases(self.scope, self.api_ready)
        # For `depends_on`: the API, the pod network and the module's other add-ons.
        self.ready: list[ITerraformDependable] = [self.api_ready]
        # The same, for each of the user's add-ons by its name.
        self.installed: dict[str, list[TerraformResource]] = {}

    def install(
        self,
        addons: Mapping[str, Addon] | None,
        *,
        login: OidcLogin | None = None,
        metrics_server: MetricsServer | None = None,
    ) -> None:
        """What all modules share. Call it after the module's own add-ons, which it waits for."""
        if login and (bindings := login.role_bindings()):
            self._releases.print_objects("oidc-login", NAMESPACE, bindings, "oidc-login.yaml")
        groundwork = list(self.ready)
        if metrics_server:
            approver = metrics_server.approver_chart()
            first = [self._releases.add_chart(approver, groundwork)] if approver else []
            # It is not ready until it has read a kubelet, and those may wait for a roll.
            self._releases.add_chart(metrics_server.chart(), [*groundwork, *first], wait=False)
        self.installed = install_user_addons(self._releases, addons or {}, groundwork)

    def add_chart(
        self, chart: Chart, after: Sequence[ITerraformDependable] = (), *, wait: bool = True
    ) -> TerraformResource:
        """Install a chart. `wait=False` is for one whose pods need a later add-on to start."""
        return self._as_groundwork(self._releases.add_chart(chart, after, wait=wait))

    def add_manifests(
        self,
        release: str,
        namespace: str,
        manifests: Sequence[Mapping[str, Any]],
        *,
        definitions: Sequence[Mapping[str, Any]] = (),
        after: Sequence[ITerraformDependable] = (),
    ) -> TerraformResource:
        """Install custom resources. Helm creates each of `definitions` if the cluster lacks it."""
        chart = self._releases.printing_chart(release, definitions)
        values = self.scope.data_file(f"{release}.values.yaml", {"manifests": list(manifests)})
        added = self._releases.add(release, namespace, after, chart=chart, values=[values])
        return self._as_groundwork(added)

    def add_object(
        self, name: str, manifest: Mapping[str, Any], after: Sequence[ITerraformDependable] = ()
    ) -> TerraformResource:
        return self._as_groundwork(add_object(self.scope, name, manifest, [self.api_ready, *after]))

    def add_flannel(self, settings: FlannelSettings) -> dict[str, TerraformResource]:
        """The same resources, at the same addresses, as `Flannel(stack, "flannel", ...)`."""
        made = install_flannel(ModuleScope(Construct(self, "flannel")), settings, [self.api_ready])
        self.ready += made.values()
        return made

    def _as_groundwork(self, resource: TerraformResource) -> TerraformResource:
        self.ready.append(resource)
        return resource

    def _only_this_cluster(self) -> dict[str, Any]:
        """Both providers fill in whatever is unset from `KUBE_*` variables, so all is set."""
        return {
            **self._connection,
            **dict.fromkeys(_BLANK_SETTINGS, ""),
            # A blank path would leave it to KUBE_CONFIG_PATHS.
            "config_path": f"{FILES_FOLDER}/{MAIN_ID}/{_EMPTY_KUBECONFIG}",
            "insecure": False,
            "tls_server_name": self._tls_server_name or "",
        }

    def _helm_settings(self) -> dict[str, Any]:
        return {"kubernetes": helm.provider.HelmProviderKubernetes(**self._only_this_cluster())}

    def _wait_for_api(self) -> ITerraformDependable:
        """The cluster's apply ends when its machines exist, minutes before they serve."""
        self.scope.use_provider(http.PROVIDER)
        # This provider cannot check another name than the URL's. It only waits, and sends no data.
        trust: dict[str, Any] = (
            {"insecure": True}
            if self._tls_server_name
            else {"ca_cert_pem": self._connection["cluster_ca_certificate"]}
        )
        return self.scope.add(
            http.data_http.DataHttp,
            "api_ready",
            url=f"{self._connection['host']}/readyz",
            **trust,
            client_cert_pem=self._connection["client_certificate"],
            client_key_pem=self._connection["client_key"],
            request_timeout_ms=_API_PAUSE_MS,
            retry=http.data_http.DataHttpRetry(
                attempts=_API_ATTEMPTS, min_delay_ms=1000, max_delay_ms=_API_PAUSE_MS
            ),
        )
