"""The last look at a stack before it is written where git will see it."""

from collections.abc import Iterator, Mapping
from typing import Any

from constructs_lib.model.errors import Problem
from constructs_lib.model.secrets import has_private_key
from constructs_lib.model.tokens import has_token

_BACKEND_CREDENTIALS = {
    "access_key",
    "access_token",
    "client_secret",
    "credentials",
    "encryption_key",
    "password",
    "sas_token",
    "secret_key",
    "sse_customer_key",
    "token",
}


def find_leaks(stack: str, terraform: Mapping[str, Any], files: Mapping[str, str]) -> list[Problem]:
    problems = [
        Problem("", fault, f"{stack}/{path}") for path in files for fault in _faults(files[path])
    ]
    backends = list(terraform.get("terraform", {}).get("backend", {}).values())
    remote_states = terraform.get("data", {}).get("terraform_remote_state", {}).values()
    for backend in backends + [state.get("config", {}) for state in remote_states]:
        problems += [
            Problem(f"backend.{key}", "is a credential; give it through the environment", stack)
            for key in sorted(_BACKEND_CREDENTIALS & backend.keys())
        ]
    return problems


def _faults(content: str) -> Iterator[str]:
    if has_private_key(content):
        yield "would hold a private key; pass it through a sensitive Terraform variable"
    # The last is the marker in base64, at each of its three alignments.
    if has_token(content) or any(
        marker in content for marker in ("TfToken", "VGZUb2tlbl", "RmVG9rZW5b", "UZlRva2VuW")
    ):
        yield "would hold an unresolved token; let Terraform encode it, with Fn, not Python"
