"""What every part of a cluster shares: its scope, its config, its network and its names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from cdktf import TerraformResource

from constructs_lib.core.scope import ModuleScope
from constructs_lib.kube_gcp.config import GcpConfig


class _Location(TypedDict):
    project: str
    region: str


@dataclass(frozen=True)
class Site:
    scope: ModuleScope
    config: GcpConfig
    # Paths. Each has a token in it if the module makes the network, so its users wait for that.
    network: str
    subnetwork: str
    dns_zone: str
    # For `depends_on` of each resource that uses neither these paths nor another resource.
    apis: Sequence[TerraformResource] | None = None
    private_zone: TerraformResource | None = None

    @property
    def location(self) -> _Location:
        return {"project": self.config.project_id, "region": self.config.region}

    def name(self, what: str) -> str:
        return f"{what}-{self.config.cluster_name}"

    def labels(self, role: str) -> dict[str, str]:
        cluster = self.config.cluster_name
        return {"cluster": cluster, "name": f"{cluster}-{role}"}
