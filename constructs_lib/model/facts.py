"""What a module says about the cluster that it built. Nothing here needs pydantic or Node."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from constructs_lib.model.settings import Setting
from constructs_lib.model.traffic import Traffic

# A signer issues the nodes' certificates, and is no Kubernetes node.
Role = Literal["control_plane", "etcd", "worker", "signer"]

# Stands for a node's name in a pool's addresses.
NODE = "{node}"


@dataclass(frozen=True)
class PoolFacts:
    """Nodes that are set up alike. Terraform makes each of them, or their group, or neither."""

    name: str
    role: Role
    # The names by which `Facts.traffic` knows these nodes.
    known_as: Sequence[str]
    are_etcd_members: bool = False
    # A member that is destroyed leaves etcd first, so that the rest keep their quorum.
    leave_by_themselves: bool = False
    # Empty where a group, or the user, decides which nodes there are.
    nodes: Sequence[str] = ()
    # Terraform addresses, with NODE in them: each node's machine, and the disk with its data.
    machine: str | None = None
    disk: str | None = None
    # The address of the group that makes the machines, and its fewest and most.
    group: str | None = None
    group_size: tuple[int, int] | None = None
    # Where the user makes the machines: the Terraform local with their config. May have NODE.
    config: str | None = None

    def machines(self) -> Iterator[tuple[str, str]]:
        """Each node's name, with its machine's address."""
        if self.machine:
            yield from ((node, self.machine.replace(NODE, node)) for node in self.nodes)


@dataclass(frozen=True)
class BalancerFacts:
    # The name by which `Facts.traffic` knows it, where rules apply to it.
    name: str
    address: str
    is_public: bool
    # The names of the pools behind it.
    serves: Sequence[str]


@dataclass(frozen=True)
class LoginFacts:
    """What a client, and a review, need of `oidc_login`. None of it is secret."""

    issuer_url: str
    client_id: str
    scopes: Sequence[str] = ()
    ca_certificate: str | None = None
    # How a token's claims become names, like "oidc:<sub>", and the claim that it must have.
    user: str = ""
    groups: str = ""
    required_claim: str | None = None


@dataclass(frozen=True)
class PlanCheck:
    """A check of a module's own, which stops a plan that changes all of `changes`."""

    # Each is the name of a setting, or a Terraform local, like "local.cluster_guard_calls".
    changes: Sequence[str]
    # The record that has the condition.
    address: str
    # Like "a and b cannot change in one deploy".
    rule: str


@dataclass(frozen=True)
class Facts:
    # The package, like "talos_aws".
    module: str
    cluster_name: str | None = None
    # By program, as people write it: "Kubernetes", "Talos", "k3s", "etcd", "Cilium".
    versions: Mapping[str, str] = field(default_factory=dict)
    # The programs whose new version a deploy brings to running nodes.
    upgraded_in_place: Sequence[str] = ()
    pools: Sequence[PoolFacts] = ()
    balancers: Sequence[BalancerFacts] = ()
    traffic: Sequence[Traffic] = ()
    # The outputs that lead to the cluster, by purpose: "kubeconfig", "talosconfig", "api_url".
    # Where two modules of a stack have one output, each has its module's id in front.
    outputs: Mapping[str, str] = field(default_factory=dict)
    # An input that is not here is applied in place, or is unset and waits for new nodes.
    settings: Mapping[str, Setting] = field(default_factory=dict)
    checks: Sequence[PlanCheck] = ()
    # The range of the network, if the module makes it.
    created_network: str | None = None
    login: LoginFacts | None = None
    # The names of the add-ons that the user asked for, built-in ones such as metrics-server too.
    addons: Sequence[str] = ()


def guard_names(module_id: str) -> tuple[str, ...]:
    """How the names of the guards' own locals and `terraform_data` resources begin."""
    return f"{module_id}_guard", f"{module_id}_first_settings"
