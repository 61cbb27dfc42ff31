"""The Google provider. A submodule of its bindings loads when it is first used."""

from functools import partial
from typing import TYPE_CHECKING

from kubesynth_providers.lazy import load_submodule
from kubesynth_providers.spec import Provider

if TYPE_CHECKING:
    import cdktf_cdktf_provider_google.compute_address as compute_address
    import cdktf_cdktf_provider_google.compute_disk as compute_disk
    import cdktf_cdktf_provider_google.compute_disk_resource_policy_attachment as compute_disk_resource_policy_attachment
    import cdktf_cdktf_provider_google.compute_firewall as compute_firewall
    import cdktf_cdktf_provider_google.compute_forwarding_rule as compute_forwarding_rule
    import cdktf_cdktf_provider_google.compute_instance as compute_instance
    import cdktf_cdktf_provider_google.compute_instance_template as compute_instance_template
    import cdktf_cdktf_provider_google.compute_network as compute_network
    import cdktf_cdktf_provider_google.compute_region_autoscaler as compute_region_autoscaler
    import cdktf_cdktf_provider_google.compute_region_backend_service as compute_region_backend_service
    import cdktf_cdktf_provider_google.compute_region_health_check as compute_region_health_check
    import cdktf_cdktf_provider_google.compute_region_instance_group_manager as compute_region_instance_group_manager
    import cdktf_cdktf_provider_google.compute_resource_policy as compute_resource_policy
    import cdktf_cdktf_provider_google.compute_router as compute_router
    import cdktf_cdktf_provider_google.compute_router_nat as compute_router_nat
    import cdktf_cdktf_provider_google.compute_subnetwork as compute_subnetwork
    import cdktf_cdktf_provider_google.dns_managed_zone as dns_managed_zone
    import cdktf_cdktf_provider_google.dns_record_set as dns_record_set
    import cdktf_cdktf_provider_google.project_iam_member as project_iam_member
    import cdktf_cdktf_provider_google.project_service as project_service
    import cdktf_cdktf_provider_google.service_account as service_account
    import cdktf_cdktf_provider_google.storage_bucket as storage_bucket
    import cdktf_cdktf_provider_google.storage_bucket_iam_binding as storage_bucket_iam_binding
    import cdktf_cdktf_provider_google.storage_bucket_object as storage_bucket_object
else:
    __getattr__ = partial(load_submodule, "cdktf_cdktf_provider_google")

PROVIDER = Provider(
    "google",
    "registry.terraform.io/hashicorp/google",
    ">= 6.38.0, < 8.0.0",
    lambda: load_submodule("cdktf_cdktf_provider_google", "provider").GoogleProvider,
)
