"""The Google provider. A submodule of its bindings loads when it is first used."""

from functools import partial
from typing import TYPE_CHECKING

from providers.lazy import load_submodule
from providers.spec import Provider

if TYPE_CHECKING:
    import cdktf_cdktf_provider_google.compute_instance as compute_instance
else:
    __getattr__ = partial(load_submodule, "cdktf_cdktf_provider_google")

PROVIDER = Provider(
    "google",
    "registry.terraform.io/hashicorp/google",
    ">= 6.38.0, < 8.0.0",
    lambda: load_submodule("cdktf_cdktf_provider_google", "provider").GoogleProvider,
)
