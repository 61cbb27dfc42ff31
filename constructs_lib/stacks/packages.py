"""The modules that a cluster file can name. Each is imported only when a file needs it."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from constructs_lib.model.base import Config
    from constructs_lib.model.claims import Claim


@dataclass(frozen=True)
class Package:
    # The module's own package, which is also its folder under clusters/.
    name: str
    # Where the config and the construct are, under constructs_lib.
    config: str
    construct: str
    # The provider that `stack.providers` may configure.
    provider: str | None = None
    # Starts every address, so it must not change.
    construct_id: str = "cluster"

    def config_class(self) -> type[Config]:
        found: type[Config] = pkgutil.resolve_name(f"constructs_lib.{self.config}")
        return found

    def construct_class(self) -> Callable[[Any, str, Any], object]:
        found: Callable[..., object] = pkgutil.resolve_name(f"constructs_lib.{self.construct}")
        return found

    def claims(self) -> Callable[[Any, Any], Iterator[Claim]]:
        """It takes the config, and the provider's settings if there are any."""
        found: Callable[..., Any] = pkgutil.resolve_name(
            f"constructs_lib.{self.name}.claims:claims"
        )
        return found


PACKAGES = {
    package.name: package
    for package in (
        Package("flannel", "flannel:FlannelConfig", "flannel:Flannel", "kubernetes", "flannel"),
        Package(
            "ignition_kubernetes",
            "ignition_kubernetes:IgnitionConfig",
            "ignition_kubernetes:IgnitionKubernetes",
        ),
        Package(
            "k3s_openstack", "k3s_openstack:K3sConfig", "k3s_openstack:K3sCluster", "openstack"
        ),
        Package(
            "kube_gcp",
            "stacks.gcp_kubernetes:GcpKubernetesConfig",
            "stacks.gcp_kubernetes:GcpKubernetes",
            "google",
        ),
        Package("talos_aws", "talos_aws:TalosConfig", "talos_aws:TalosCluster", "aws"),
    )
}
