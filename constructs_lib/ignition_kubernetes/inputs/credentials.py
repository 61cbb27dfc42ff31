"""Certificates, keys and tokens that users bring instead of having Terraform make them."""

import hashlib
import re
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field, SecretStr

from constructs_lib.ignition_kubernetes.inputs.fields import BlankIsUnset
from constructs_lib.model.base import Config, rule
from constructs_lib.model.edits import Edit, fixed
from constructs_lib.model.errors import Problem
from constructs_lib.model.fields import PEM, Certificate, Deferred, Int, Text, matching
from constructs_lib.model.secrets import secret_format
from constructs_lib.model.secrets_policy.shapes import has_private_key
from constructs_lib.model.tokens import has_token

# Each certificate that is not an authority, with the authority that signs it.
SIGNERS = {
    "admin": "ca",
    "apiserver": "ca",
    "apiserver_kubelet_client": "ca",
    "controller_manager": "ca",
    "scheduler": "ca",
    "apiserver_etcd_client": "etcd_ca",
    "front_proxy_client": "front_proxy_ca",
}
AUTHORITIES = tuple(dict.fromkeys(SIGNERS.values()))

_Certificate = Annotated[Certificate | None, BlankIsUnset]
_PublicKey = Annotated[
    Annotated[Text, matching(PEM.format("(?:RSA )?PUBLIC KEY"), "a PEM public key"), Deferred]
    | None,
    BlankIsUnset,
]
_Key = Annotated[
    Annotated[SecretStr, secret_format(has_private_key, "a PEM private key")] | None, BlankIsUnset
]
EncryptionSecret = Annotated[
    SecretStr, secret_format(lambda key: len(key.encode()) in (16, 24, 32), "16, 24 or 32 bytes")
]


IDENTITY_ADVICE = (
    "New nodes would have another identity than the running ones. Put it back, or build a new "
    "cluster with the new value."
)


def _fixed_as(digest: str) -> Edit:
    return fixed(value=digest, advice=IDENTITY_ADVICE)


def _digest(pem: str | None) -> str | None:
    """Short enough to read in the facts, and the same however the lines are broken."""
    if pem is None or has_token(pem):
        return pem
    return f"sha256:{hashlib.sha256(''.join(pem.split()).encode()).hexdigest()[:16]}"


class Certs(Config):
    ca_cert: Annotated[_Certificate, _fixed_as("ca_digest")] = Field(
        None, description="The cluster's authority."
    )
    ca_key: _Key = Field(None, description="Its key.")
    etcd_ca_cert: Annotated[_Certificate, _fixed_as("etcd_ca_digest")] = Field(
        None, description="etcd's authority."
    )
    etcd_ca_key: _Key = Field(None, description="Its key. Needed for the etcd members' configs.")
    front_proxy_ca_cert: Annotated[_Certificate, _fixed_as("front_proxy_ca_digest")] = Field(
        None, description="The front proxy's authority."
    )
    front_proxy_ca_key: _Key = Field(None, description="Its key.")
    admin_cert: _Certificate = Field(None, description="A client in `system:masters`.")
    admin_key: _Key = Field(None, description="Its key.")
    apiserver_cert: _Certificate = Field(None, description="What the API server serves.")
    apiserver_key: _Key = Field(None, description="Its key.")
    apiserver_kubelet_client_cert: _Certificate = Field(
        None, description="The API server as a client of kubelets."
    )
    apiserver_kubelet_client_key: _Key = Field(None, description="Its key.")
    apiserver_etcd_client_cert: _Certificate = Field(
        None, description="The API server as a client of etcd."
    )
    apiserver_etcd_client_key: _Key = Field(None, description="Its key.")
    controller_manager_cert: _Certificate = Field(None, description="The controller manager.")
    controller_manager_key: _Key = Field(None, description="Its key.")
    scheduler_cert: _Certificate = Field(None, description="The scheduler.")
    scheduler_key: _Key = Field(None, description="Its key.")
    front_proxy_client_cert: _Certificate = Field(
        None, description="The API server as a client of extension servers."
    )
    front_proxy_client_key: _Key = Field(None, description="Its key.")
    sa_pub: Annotated[_PublicKey, _fixed_as("sa_pub_digest")] = Field(
        None, description="Verifies service-account tokens."
    )
    sa_key: _Key = Field(None, description="Signs them.")

    @property
    def ca_digest(self) -> str | None:
        return _digest(self.ca_cert)

    @property
    def etcd_ca_digest(self) -> str | None:
        return _digest(self.etcd_ca_cert)

    @property
    def front_proxy_ca_digest(self) -> str | None:
        return _digest(self.front_proxy_ca_cert)

    @property
    def sa_pub_digest(self) -> str | None:
        return _digest(self.sa_pub)

    def certificate(self, name: str) -> str | None:
        found: str | None = getattr(self, f"{name}_cert")
        return found

    def key(self, name: str) -> SecretStr | None:
        found: SecretStr | None = getattr(self, f"{name}_key")
        return found

    def can_sign(self, authority: str) -> bool:
        """False for an authority whose key stays with the user, because nothing here needs it."""
        leaves = (leaf for leaf, signer in SIGNERS.items() if signer == authority)
        is_needed = authority == "ca" or not all(map(self.certificate, leaves))
        return is_needed or self.key(authority) is not None

    @rule
    def _keys_have_their_certificates(self) -> Iterator[Problem]:
        for name in (*AUTHORITIES, *SIGNERS):
            if self.key(name) is not None and not self.certificate(name):
                yield Problem(f"{name}_cert", f"is required with {name}_key")
        if self.sa_key is not None and not self.sa_pub:
            yield Problem("sa_pub", "is required with sa_key")

    @rule
    def _certificates_have_their_authorities(self) -> Iterator[Problem]:
        for leaf, signer in SIGNERS.items():
            if self.certificate(leaf) and not self.certificate(signer):
                yield Problem(f"{leaf}_cert", f"needs {signer}_cert, the authority that signed it")


class BootstrapToken(Config):
    id: Annotated[Text, matching("[a-z0-9]{6}", "6 lower-case letters or digits"), Deferred] = (
        Field(description="The public part: 6 lower-case letters or digits.")
    )
    secret: (
        Annotated[
            SecretStr,
            secret_format(re.compile("[a-z0-9]{16}").fullmatch, "16 lower-case letters or digits"),
        ]
        | None
    ) = Field(None, description="The secret part: 16 of them.")


class KubeletCert(Config):
    algo: Literal["rsa", "ecdsa"] = Field("rsa", description="The kind of key.")
    size: Int | None = Field(None, description="Its bits. 2048 for RSA and 256 for ECDSA if unset.")
    expiry: Annotated[Text, matching(r"[1-9]\d{0,5}h", "a number of hours, like 8760h")] = Field(
        "8760h", description="Its lifetime, rounded up to days. The kubelet then renews it."
    )

    @property
    def bits(self) -> int:
        return self.size or self._sizes()[0]

    def _sizes(self) -> tuple[int, ...]:
        return (2048, 3072, 4096) if self.algo == "rsa" else (256, 384, 521)

    @rule
    def _size_suits_the_algorithm(self) -> Iterator[Problem]:
        if self.size is not None and self.size not in self._sizes():
            yield Problem(
                "size", f"must be one of {self._sizes()} for {self.algo} (got {self.size})"
            )
