"""What no other Talos cluster may have. Every name in AWS starts with the cluster's."""

from collections.abc import Iterator

from constructs_lib.model.claims import Claim
from constructs_lib.model.stack_settings import AwsSettings
from constructs_lib.talos_aws.config import TalosConfig

_ADVICE = (
    "rename one, or if their accounts differ, name each in stack.providers.aws.allowed_account_ids"
)


def claims(config: TalosConfig, login: AwsSettings | None) -> Iterator[Claim]:
    # IAM ignores case. It has no regions, but the region is part of the names there.
    what = f"the AWS resources named {config.cluster_name.lower()}-* in {config.region}"
    role = login.assume_role if login else None
    if role:
        yield Claim("cluster_name", what, ("account", role.account or role.role_arn), _ADVICE)
        return
    allowed = set(login.allowed_account_ids or ()) if login else set()
    names_its_account = len(allowed) == 1
    if names_its_account:
        yield Claim("cluster_name", what, ("account", *allowed), _ADVICE)
    # One profile, or the environment, leads to one account, unless both files say otherwise.
    profile = login.profile if login else None
    yield Claim("cluster_name", what, ("profile", profile), _ADVICE, not names_its_account)
