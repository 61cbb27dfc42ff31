"""`oidc_login`: people log in with a token from an OpenID Connect provider."""

from typing import Annotated

from pydantic import AfterValidator, Field

from constructs_lib.model.addons.objects import Manifest, cluster_binding
from constructs_lib.model.base import Config
from constructs_lib.model.edits import InPlace, NewNodes
from constructs_lib.model.facts import LoginFacts
from constructs_lib.model.fields import (
    Certificate,
    Deferred,
    KnownText,
    OneOrMany,
    Text,
    matching,
)
from constructs_lib.model.lists import AsSet

# The API server refuses these beside its `--oidc-` flags.
_RIVAL_FLAG = "authentication-config"
# All that the API server has. By itself it takes only the first, and some issuers use others.
_SIGNING_ALGORITHMS = "RS256,RS384,RS512,ES256,ES384,ES512,PS256,PS384,PS512"
# Users and groups of these names have rights without any binding of ours.
_RESERVED_NAMES = ("system:", "kubeadm:")


def _check_prefix(prefix: str) -> str:
    # To the API server, "-" means no prefix.
    for reserved in _RESERVED_NAMES:
        if prefix == "-" or reserved.startswith(prefix) or prefix.startswith(reserved):
            raise ValueError(f'must keep the issuer from making {reserved} names, as "oidc:" does')
    return prefix


_Word = Annotated[Text, matching(r"[!-~]{1,255}", "printable ASCII with no spaces")]
_Prefix = Annotated[
    KnownText, AfterValidator(_check_prefix), matching(r"[!-~]{1,63}", 'one word, like "oidc:"')
]
_IssuerUrl = Annotated[
    Text,
    matching(r"https://[^\s/@?#]+(/[^\s?#]*)?", "an https:// URL with no query or credentials"),
    Deferred,
]
_Claim = Annotated[Text, matching(r"[^\s=]+=\S+", "a claim and its value, like hd=example.com")]
_Role = Annotated[Text, matching(r"[a-z0-9][-a-z0-9.:]{0,199}", "a ClusterRole's name, like view")]
_Group = Annotated[KnownText, Field(min_length=1)]


class OidcLogin(Config):
    issuer_url: _IssuerUrl = Field(description="The issuer, exactly as its tokens name it.")
    client_id: Annotated[_Word, Deferred] = Field(description="Tokens must be for this client.")
    ca_certificate: Certificate | None = Field(
        None, description="The issuer's authority as PEM, if it is not a public one."
    )
    username_claim: _Word = Field("sub", description="The claim that names the user.")
    username_prefix: _Prefix = Field("oidc:", description="Goes before each user's name.")
    groups_claim: _Word = Field("groups", description="The claim that lists the user's groups.")
    groups_prefix: _Prefix = Field("oidc:", description="Goes before each group's name.")
    required_claim: _Claim | None = Field(
        None, description="A claim that every token must have, like `hd=example.com`."
    )
    scopes: InPlace[Annotated[list[_Word], AsSet, OneOrMany]] = Field(
        [], description="What a client asks for besides `openid`, such as `groups`."
    )
    group_roles: InPlace[dict[_Group, Annotated[list[_Role], AsSet, OneOrMany]]] = Field(
        {}, description="Each group, as the issuer names it, with its ClusterRoles."
    )

    def api_server_flags(self, ca_file: str) -> dict[str, str]:
        """`ca_file` is where the API server finds `ca_certificate`, if there is one."""
        flags = {
            "oidc-issuer-url": self.issuer_url,
            "oidc-client-id": self.client_id,
            "oidc-ca-file": self.ca_certificate and ca_file,
            "oidc-username-claim": self.username_claim,
            "oidc-username-prefix": self.username_prefix,
            "oidc-groups-claim": self.groups_claim,
            "oidc-groups-prefix": self.groups_prefix,
            "oidc-required-claim": self.required_claim,
            "oidc-signing-algs": _SIGNING_ALGORITHMS,
        }
        return {name: value for name, value in flags.items() if value}

    def role_bindings(self) -> list[Manifest]:
        """One for each role, as a binding's groups can change and its role cannot."""
        groups_with: dict[str, list[str]] = {}
        for group, roles in sorted(self.group_roles.items()):
            for role in roles:
                groups_with.setdefault(role, []).append(self.groups_prefix + group)
        return [
            cluster_binding(f"oidc-login:{role}", role, "Group", *groups)
            for role, groups in sorted(groups_with.items())
        ]

    def facts(self) -> LoginFacts:
        # A token has this claim only if the client asks for the scope of the same name.
        for_name = ["email"] if self.username_claim == "email" else []
        scopes = tuple(dict.fromkeys([*for_name, *self.scopes]))
        return LoginFacts(
            self.issuer_url,
            self.client_id,
            scopes,
            self.ca_certificate,
            user=f"{self.username_prefix}<{self.username_claim}>",
            groups=f"{self.groups_prefix}<{self.groups_claim}>",
            required_claim=self.required_claim,
        )


# Write `oidc_login: OidcLoginInput = None`.
OidcLoginInput = Annotated[
    NewNodes[OidcLogin | None],
    Field(description="Log in through an OpenID Connect provider. See [add-ons](addons.md)."),
]


def conflicts_with_login(flag: str) -> bool:
    """Whether a user's own flag for the API server, without its dashes, clashes with the input."""
    return flag.startswith("oidc-") or flag == _RIVAL_FLAG
