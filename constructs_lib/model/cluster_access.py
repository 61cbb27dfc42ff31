"""How a client reaches a cluster's API. Any of these values may be a token."""

from dataclasses import dataclass


@dataclass(frozen=True)
class KeyPair:
    """A certificate and its private key, as PEM."""

    certificate: str
    key: str


@dataclass(frozen=True)
class ClusterAccess:
    server: str
    ca_certificate: str
    # A client certificate, or a bearer token.
    login: KeyPair | str
