"""Who can log in to a cluster's API through an issuer, from its module's facts."""

from collections.abc import Iterator

from constructs_lib.model.secrets_policy.redaction import redact
from constructs_lib.review.access.grants import Permission
from constructs_lib.review.reading.stack import Stack


def login_permissions(stack: Stack) -> Iterator[Permission]:
    for facts in stack.facts.values():
        if login := facts.login:
            who = f"users of {login.issuer_url} for {login.client_id}"
            # Another claim or prefix gives the roles that are bound to other people.
            names = f"as {login.user} in {login.groups}"
            waits = "oidc_login.issuer_url" in facts.settings
            yield Permission(
                "login",
                redact(who),
                redact(f"log in {names}"),
                ("api",),
                "Kubernetes API",
                redact(login.required_claim or ""),
                note="Running API servers follow once they are replaced" if waits else "",
            )
