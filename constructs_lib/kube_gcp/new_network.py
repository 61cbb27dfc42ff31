"""What `create_network` makes before all else: the APIs, the network and a private DNS zone."""

from cdktf import TerraformResource

from constructs_lib.core.scope import ModuleScope
from constructs_lib.kube_gcp.config import GcpConfig
from constructs_lib.kube_gcp.inputs.new_network import GcpNewNetwork
from constructs_lib.kube_gcp.site import Site
from kubesynth_providers import google

_APIS = ("cloudresourcemanager", "compute", "dns", "iam", "logging", "monitoring", "storage")


class CreatedNetwork:
    """A subnetwork spans its region, so one serves every zone and has the whole range."""

    def __init__(self, scope: ModuleScope, config: GcpConfig, wanted: GcpNewNetwork) -> None:
        self._scope, self._project = scope, config.project_id
        self._name = f"k8s-{config.cluster_name}"
        self.apis = [self._enable(api) for api in _APIS] if wanted.enable_apis else None
        self.network = scope.add(
            google.compute_network.ComputeNetwork,
            "network",
            project=self._project,
            name=self._name,
            auto_create_subnetworks=False,
            depends_on=self.apis,
        )
        # Not the ids, which a first plan does not know.
        network = f"projects/{self._project}/global/networks/{self.network.name}"
        self.subnetwork = scope.add(
            google.compute_subnetwork.ComputeSubnetwork,
            "network",
            project=self._project,
            region=config.region,
            name=self._name,
            network=network,
            ip_cidr_range=wanted.cidr,
            # Machines fetch their configs from Cloud Storage.
            private_ip_google_access=True,
        )
        subnetworks = f"projects/{self._project}/regions/{config.region}/subnetworks"
        subnetwork = f"{subnetworks}/{self.subnetwork.name}"
        zone = None if config.dns_zone else self._add_private_zone(config.domain, network)
        zone_name = config.dns_zone or self._name
        self.site = Site(scope, config, network, subnetwork, zone_name, self.apis, zone)

    def _enable(self, api: str) -> TerraformResource:
        return self._scope.add(
            google.project_service.ProjectService,
            api,
            project=self._project,
            service=f"{api}.googleapis.com",
            # Other things in the project may use it.
            disable_on_destroy=False,
        )

    def _add_private_zone(self, domain: str, network: str) -> TerraformResource:
        zones = google.dns_managed_zone
        visible_in = zones.DnsManagedZonePrivateVisibilityConfigNetworks(
            network_url=f"https://www.googleapis.com/compute/v1/{network}"
        )
        return self._scope.add(
            zones.DnsManagedZone,
            "private",
            project=self._project,
            name=self._name,
            dns_name=f"{domain}.",
            visibility="private",
            private_visibility_config=zones.DnsManagedZonePrivateVisibilityConfig(
                networks=[visible_in]
            ),
        )
