"""The cluster's authorities and tokens, which Terraform makes before any node exists."""

from dataclasses import dataclass

from constructs_lib.core import pki
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression
from constructs_lib.model.cluster_access import KeyPair

_TOKEN_LENGTH = 48


@dataclass(frozen=True)
class Identity:
    server_ca: KeyPair
    client_ca: KeyPair
    admin: KeyPair
    # The secure form starts with the CA's hash, so a node checks the server before it logs in.
    server_token: str
    agent_token: str
    # Servers take the agents' token in its short form.
    agent_password: str
    server_password: str

    def node_password(self, node_name: str) -> Expression:
        """The same for each instance of that name, which is given as Terraform source. No agent
        can work out another's."""
        return Expression(f'sha256(join(" ", [{self.server_password}, {node_name}]))')


def create_identity(scope: ModuleScope) -> Identity:
    server_ca = pki.certificate_authority(scope, "server_ca", "k3s-server-ca")
    client_ca = pki.certificate_authority(scope, "client_ca", "k3s-client-ca")
    admin = pki.issue_certificate(
        scope,
        "admin",
        client_ca,
        common_name="admin",
        organization="system:masters",
        uses=["client_auth"],
    )
    ca_hash = scope.local("ca_hash", Expression(f"sha256({server_ca.certificate})"))
    server_password = pki.random_token(scope, "server_token", _TOKEN_LENGTH)
    agent_password = pki.random_token(scope, "agent_token", _TOKEN_LENGTH)
    return Identity(
        server_ca,
        client_ca,
        admin,
        server_token=scope.local("server_token", f"K10{ca_hash}::server:{server_password}"),
        agent_token=scope.local("agent_token", f"K10{ca_hash}::node:{agent_password}"),
        agent_password=agent_password,
        server_password=server_password,
    )
