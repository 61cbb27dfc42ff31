"""The AWS provider. A submodule of its bindings loads when it is first used."""

from functools import partial
from typing import TYPE_CHECKING

from providers.lazy import load_submodule
from providers.spec import Provider

if TYPE_CHECKING:
    import cdktf_cdktf_provider_aws.instance as instance
else:
    __getattr__ = partial(load_submodule, "cdktf_cdktf_provider_aws")

PROVIDER = Provider(
    "aws",
    "registry.terraform.io/hashicorp/aws",
    ">= 5.99.1, < 7.0.0",
    lambda: load_submodule("cdktf_cdktf_provider_aws", "provider").AwsProvider,
)
