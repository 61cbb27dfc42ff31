"""The API's load balancers. They pass packets through, with address and port unchanged."""

from collections.abc import Sequence

from cdktf import TerraformResource

from constructs_lib.kube_gcp.network import add_record
from constructs_lib.kube_gcp.site import Site
from kubesynth_providers import google


def add_health_check(
    site: Site, path: str | None
) -> "google.compute_region_health_check.ComputeRegionHealthCheck":
    checks, port = google.compute_region_health_check, site.config.api_port
    return site.scope.add(
        checks.ComputeRegionHealthCheck,
        "api",
        **site.location,
        name=site.name("master-api"),
        https_health_check=(
            checks.ComputeRegionHealthCheckHttpsHealthCheck(port=port, request_path=path)
            if path
            else None
        ),
        tcp_health_check=None if path else checks.ComputeRegionHealthCheckTcpHealthCheck(port=port),
        depends_on=site.apis,
    )


class Balancer:
    """Its address and name come first, since the masters behind it need them to boot."""

    backend_service: TerraformResource
    forwarding_rule: TerraformResource

    def __init__(
        self, site: Site, *, public: bool, after: Sequence[TerraformResource] = ()
    ) -> None:
        config = site.config
        self._site = site
        self._public = public
        self._id = "api_public" if public else "api"
        self._name = site.name("master-public-lb" if public else "master-lb")
        self._scheme = "EXTERNAL" if public else "INTERNAL"
        self._subnetwork = None if public else site.subnetwork
        self.address = site.scope.add(
            google.compute_address.ComputeAddress,
            self._id,
            **site.location,
            name=self._name,
            address_type=self._scheme,
            subnetwork=self._subnetwork,
            depends_on=list(after) or site.apis,
        )
        self.ip = self.address.address
        self.host = config.public_master_address if public else config.master_address
        self.record = add_record(site, self._id, self.host, [self.ip])

    def serve(self, instance_group: str, health_check: str) -> None:
        site, services = self._site, google.compute_region_backend_service
        self.backend_service = service = site.scope.add(
            services.ComputeRegionBackendService,
            self._id,
            **site.location,
            name=self._name,
            load_balancing_scheme=self._scheme,
            protocol="TCP",
            health_checks=[health_check],
            # Google refuses the provider's default mode on a passthrough balancer.
            backend=[
                services.ComputeRegionBackendServiceBackend(
                    group=instance_group, balancing_mode="CONNECTION"
                )
            ],
        )
        self.forwarding_rule = site.scope.add(
            google.compute_forwarding_rule.ComputeForwardingRule,
            self._id,
            **site.location,
            name=self._name,
            load_balancing_scheme=self._scheme,
            backend_service=service.id,
            ip_address=self.ip,
            ip_protocol="TCP",
            ports=[str(site.config.api_port)],
            network=None if self._public else site.network,
            subnetwork=self._subnetwork,
            # The firewall says who may connect, whichever region their VPN ends in.
            allow_global_access=None if self._public else True,
        )
