"""Logs in to AWS as Terraform does for one stack: with its profile, and then its role."""

import json
from pathlib import Path
from typing import Any

import boto3  # type: ignore[import-untyped]
from botocore.credentials import (  # type: ignore[import-untyped]
    AssumeRoleCredentialFetcher,
    DeferredRefreshableCredentials,
)
from botocore.exceptions import NoCredentialsError  # type: ignore[import-untyped]

from constructs_lib.model.aws_roles import seconds_of
from constructs_lib.operations.errors import OperationError

_STS_NAMES = {"external_id": "ExternalId", "session_name": "RoleSessionName"}


def aws_session(stack_folder: Path) -> Any:
    """A new boto3 session. A role is assumed on first use, and again before it expires."""
    provider = _default_provider(stack_folder)
    region = provider.get("region", "")
    # It only says which STS to ask, so a region that is a variable can be left out.
    known_region = region if region and "${" not in region else None
    session = boto3.Session(profile_name=provider.get("profile"), region_name=known_region)
    # Terraform takes several roles as a chain.
    for role in provider.get("assume_role", ()):
        session = _assuming(role, session)
    return session


def _default_provider(stack_folder: Path) -> dict[str, Any]:
    terraform = json.loads((stack_folder / "cdk.tf.json").read_bytes())
    providers = terraform.get("provider", {}).get("aws", ())
    provider: dict[str, Any] = next((each for each in providers if "alias" not in each), {})
    if "${" in json.dumps([provider.get("profile"), provider.get("assume_role")]):
        raise OperationError(
            f"Only Terraform can work out the AWS profile or role of {stack_folder.name}. "
            "Write it out in the stack's settings."
        )
    return provider


def _assuming(role: dict[str, Any], source: Any) -> Any:
    if (credentials := source.get_credentials()) is None:
        raise NoCredentialsError
    arguments = {name: role[key] for key, name in _STS_NAMES.items() if key in role}
    if "duration" in role:
        arguments["DurationSeconds"] = seconds_of(role["duration"])
    fetcher = AssumeRoleCredentialFetcher(source.client, credentials, role["role_arn"], arguments)
    profile = source.profile_name if source.profile_name in source.available_profiles else None
    session = boto3.Session(profile_name=profile, region_name=source.region_name)
    # boto3 has no public way to give a session credentials that renew themselves.
    session._session._credentials = DeferredRefreshableCredentials(
        fetcher.fetch_credentials, "assume-role"
    )
    return session
