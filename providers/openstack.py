"""The OpenStack provider. A submodule of its bindings loads when it is first used."""

from functools import partial
from typing import TYPE_CHECKING

from providers.lazy import load_submodule
from providers.spec import Provider

if TYPE_CHECKING:
    import cdktf_cdktf_provider_openstack.compute_instance_v2 as compute_instance_v2
else:
    __getattr__ = partial(load_submodule, "cdktf_cdktf_provider_openstack")

PROVIDER = Provider(
    "openstack",
    "registry.terraform.io/terraform-provider-openstack/openstack",
    ">= 3.0.0, < 4.0.0",
    lambda: load_submodule("cdktf_cdktf_provider_openstack", "provider").OpenstackProvider,
)
