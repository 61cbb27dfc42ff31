"""`stack.providers`, as the arguments of the providers' bindings."""

from typing import Any

from constructs_lib.model.stack_settings import StackSettings
from kubesynth_providers import aws


def provider_arguments(settings: StackSettings) -> dict[str, dict[str, Any]]:
    """By provider. A block is a list of structs, as jsii would drop a dict's keys."""
    arguments = settings.provider_arguments()
    of_aws = arguments.get(aws.PROVIDER.name, {})
    if role := of_aws.pop("assume_role", None):
        of_aws["assume_role"] = [aws.provider.AwsProviderAssumeRole(**role)]
    if tags := of_aws.pop("default_tags", None):
        of_aws["default_tags"] = [aws.provider.AwsProviderDefaultTags(tags=tags)]
    return arguments
