"""The inputs for a VPC that the module makes."""

import ipaddress
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from constructs_lib.model.base import rule
from constructs_lib.model.edits import in_steps
from constructs_lib.model.errors import Problem
from constructs_lib.model.fields import Text, matching
from constructs_lib.model.lists import AsSet
from constructs_lib.model.new_network import NewNetwork

SubnetKind = Literal["public", "private"]

# The range is cut into 16: a public and a private subnet for each of these zones.
_LETTERS = "abcdefgh"
_ADDED_BITS = 4
# AWS takes no larger VPC. In a smaller one, the load balancers would fill much of a subnet.
_PREFIX_LENGTHS = range(16, 23)
# The regions in which an account may lack one of the zones a, b and c. Which two it has in
# us-west-1 differs from one account to the next.
_USUAL_LETTERS = {"ap-northeast-1": "acd", "ca-central-1": "abd", "us-west-1": ""}
_ZONE_STAYS = "Put the zone back. Its subnets cannot go while a node or a load balancer is in them."

_Zone = Annotated[Text, matching(rf"[-a-z]+\d[{_LETTERS}]", "a zone, like eu-west-1a")]


class NewVpc(NewNetwork):
    zones: Annotated[
        Annotated[list[_Zone], Field(min_length=1), AsSet] | None,
        in_steps("additions", value="zones_of", advice=_ZONE_STAYS),
    ] = Field(None, description="Each gets its subnets. Default: the region's first three.")

    def subnet_range(self, kind: SubnetKind, zone: str) -> str:
        first = 0 if kind == "public" else len(_LETTERS)
        return self.part(first + _LETTERS.index(zone[-1]), _ADDED_BITS)

    @rule
    def _has_a_size_that_aws_takes(self) -> Iterator[Problem]:
        if ipaddress.ip_network(self.cidr).prefixlen not in _PREFIX_LENGTHS:
            yield Problem("cidr", f"must be a /16 to a /22 on AWS (got {self.cidr})")


def usual_zones(region: str) -> list[str]:
    """Not looked up, so that a zone which AWS opens or closes changes no cluster."""
    return [region + letter for letter in _USUAL_LETTERS.get(region, "abc")]
