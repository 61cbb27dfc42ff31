"""A kubeconfig for `oidc_login`. It holds no secret: kubelogin fetches a token for each person."""

import base64
import csv
import io
from typing import Any

from constructs_lib.model.facts import LoginFacts
from constructs_lib.model.settings import UNKNOWN
from constructs_lib.operations.deployed import Deployed
from constructs_lib.operations.errors import OperationError


def login_user(deployed: Deployed) -> dict[str, Any]:
    """What a kubeconfig has in place of the administrator's certificate and key."""
    login = deployed.facts.login
    if login is None:
        raise OperationError(f"{deployed.name} has no oidc_login. Set it, deploy, and roll.")
    if UNKNOWN in (login.issuer_url, login.client_id, login.ca_certificate):
        raise OperationError(
            f"The oidc_login of {deployed.name} has a value that is known only at deploy. "
            "Write the value itself in the cluster's inputs: it is no secret."
        )
    plugin = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": "kubectl",
        "args": ["oidc-login", "get-token", *_flags(login)],
        "interactiveMode": "Never",
    }
    return {"exec": plugin}


def _flags(login: LoginFacts) -> list[str]:
    scopes = io.StringIO()  # kubelogin reads them as one line of CSV
    csv.writer(scopes, lineterminator="").writerow(login.scopes)
    authority = (login.ca_certificate or "").encode()
    flags = {
        "oidc-issuer-url": login.issuer_url,
        "oidc-client-id": login.client_id,
        "oidc-extra-scope": scopes.getvalue(),
        "certificate-authority-data": base64.b64encode(authority).decode(),
    }
    return [f"--{name}={value}" for name, value in flags.items() if value]
