"""What a picture shows, wherever it was read from."""

from collections.abc import Sequence
from dataclasses import dataclass

from constructs_lib.review.access.grants import Flow
from constructs_lib.review.picture.surroundings import Surroundings


@dataclass(frozen=True)
class Network:
    flows: list[Flow]
    # By the name that the flows know each by: the lines under that name.
    roles: dict[str, list[str]]
    balancers: dict[str, str]
    # Each load balancer, with a role behind it.
    forwards: list[tuple[str, str]]
    title: str = ""
    surroundings: Sequence[Surroundings] = ()


def roles_in(flows: list[Flow]) -> set[str]:
    """A peer with a dot is a range, or a value that is not known until the plan."""
    peers = {flow.peer for flow in flows if isinstance(flow.peer, str) and "." not in flow.peer}
    return peers | {flow.group for flow in flows}


def wider_roles(role: str, members: dict[str, set[str]]) -> list[str]:
    """The other roles that all of this one's members have too."""
    own = members.get(role)
    return [other for other in sorted(members) if own and other != role and own <= members[other]]


def balancer_text(is_public: bool) -> str:
    return "public load balancer" if is_public else "internal load balancer"
