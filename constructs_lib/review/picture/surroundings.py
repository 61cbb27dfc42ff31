"""What a picture shows beside the traffic: a created network, the login and the add-ons."""

from collections import Counter
from dataclasses import dataclass

from constructs_lib.review.reading.stack import Stack
from constructs_lib.review.wording import counted

# What takes nodes to the internet. The first that a module has counts.
_WAYS_OUT = {
    "aws_nat_gateway": "NAT gateway",
    "google_compute_router_nat": "Cloud NAT gateway",
    "openstack_networking_router_v2": "router",
    "aws_internet_gateway": "internet gateway",
}


@dataclass(frozen=True)
class CreatedNetwork:
    cidr: str
    # The roles and internal load balancers in it.
    members: list[str]
    # Like "3 NAT gateways", or empty.
    way_out: str


@dataclass(frozen=True)
class Surroundings:
    """Those of one module."""

    network: CreatedNetwork | None
    # The issuer of `oidc_login`, and the role whose API servers trust it.
    login: tuple[str, str] | None
    addons: list[str]


def way_out(stack: Stack, module_id: str) -> str:
    own = (each for each in stack.resources.values() if each.name.startswith(f"{module_id}_"))
    found = Counter(each.type for each in own)
    return next((counted(found[kind], name) for kind, name in _WAYS_OUT.items() if found[kind]), "")
