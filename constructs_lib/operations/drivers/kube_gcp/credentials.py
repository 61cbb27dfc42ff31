"""Finds the credentials that Terraform's Google provider would use, in the same order."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import google.auth
from google.auth import (
    aws,
    external_account_authorized_user,
    identity_pool,
    impersonated_credentials,
    pluggable,
)
from google.auth.credentials import Credentials
from google.auth.exceptions import GoogleAuthError
from google.oauth2 import service_account
from google.oauth2.credentials import Credentials as UserCredentials

from constructs_lib.operations.errors import OperationError

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_KEY_VARIABLES = ("GOOGLE_CREDENTIALS", "GOOGLE_CLOUD_KEYFILE_JSON", "GCLOUD_KEYFILE_JSON")


def credentials_of(stack_folder: Path) -> Credentials:
    provider = _Provider(stack_folder)
    token, key = provider.setting("access_token"), provider.setting("credentials")
    if not (token or key):
        token, key = _variable("GOOGLE_OAUTH_ACCESS_TOKEN"), _variable(*_KEY_VARIABLES)
    try:
        found = UserCredentials(token) if token else _from_key(key, stack_folder)
    except GoogleAuthError as error:
        raise OperationError(f"Cannot sign in to Google Cloud: {error.args[0]}") from None
    account = provider.setting("impersonate_service_account", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT")
    if account:
        return impersonated_credentials.Credentials(found, account, _SCOPES)
    return found


def _from_key(key: str, stack_folder: Path) -> Credentials:
    """A key is JSON, or the path of a file. With none, the application default credentials."""
    if not key:
        found: Credentials
        found, _ = google.auth.default(_SCOPES)
        return found
    try:
        is_json = key.lstrip().startswith("{")
        document = json.loads(
            key if is_json else (stack_folder / Path(key).expanduser()).read_bytes()
        )
    except (OSError, ValueError):
        # Those errors would quote the key.
        message = "Google's credentials are neither JSON nor the path of a JSON file."
        raise OperationError(message) from None
    try:
        return _LOADERS[document["type"]](document, scopes=_SCOPES)
    except (KeyError, TypeError, ValueError):
        raise OperationError(
            "Cannot sign in to Google Cloud: the credentials must be a whole key of one of the "
            f"types {', '.join(_LOADERS)}."
        ) from None


def _external_account(document: dict[str, Any], scopes: list[str]) -> Credentials:
    """Workload identity federation has a class for each source of the outside token."""
    source = document["credential_source"]
    found: Credentials
    if "environment_id" in source:
        found = aws.Credentials.from_info(document, scopes=scopes)
    elif "executable" in source:
        found = pluggable.Credentials.from_info(document, scopes=scopes)
    else:
        found = identity_pool.Credentials.from_info(document, scopes=scopes)
    return found


def _external_user(document: dict[str, Any], scopes: list[str]) -> Credentials:
    """Its scopes were settled when the user signed in."""
    found: Credentials = external_account_authorized_user.Credentials.from_info(document)
    return found


# By the type that a key states.
_LOADERS: dict[str, Callable[..., Credentials]] = {
    "service_account": service_account.Credentials.from_service_account_info,
    "authorized_user": UserCredentials.from_authorized_user_info,
    "external_account": _external_account,
    "external_account_authorized_user": _external_user,
    "impersonated_service_account": (
        impersonated_credentials.Credentials.from_impersonated_service_account_info
    ),
}


def _variable(*names: str) -> str:
    return next(filter(None, map(os.environ.get, names)), "")


class _Provider:
    """The stack's block for the Google provider."""

    def __init__(self, stack_folder: Path) -> None:
        stack = json.loads((stack_folder / "cdk.tf.json").read_bytes())
        blocks = stack.get("provider", {}).get("google", ())
        self._block: dict[str, Any] = next((each for each in blocks if "alias" not in each), {})

    def setting(self, name: str, *variables: str) -> str:
        value: str = self._block.get(name) or _variable(*variables)
        if reference := re.fullmatch(r"\$\{var\.([\w-]+)\}", value):
            if given := _variable(f"TF_VAR_{reference[1]}"):
                return given
            raise OperationError(f"Set TF_VAR_{reference[1]}, the Google provider's {name}.")
        if "${" in value:
            raise OperationError(
                f"Only Terraform can work out the Google provider's {name}. "
                "Write it out, or make all of it one variable."
            )
        return value
