"""`create_network`: a network that the module makes, in place of an existing one's ids."""

import ipaddress
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, GetJsonSchemaHandler

from constructs_lib.model.base import Config
from constructs_lib.model.edits import Edit
from constructs_lib.model.errors import Problem
from constructs_lib.model.networks import Ipv4Cidr

_LONGEST_PREFIX = 24
_NOT_FOR_MACHINES = ("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3")


def _check_usable(cidr: str) -> str:
    network = ipaddress.IPv4Network(cidr)
    if network.prefixlen > _LONGEST_PREFIX:
        raise ValueError(f"must be a /{_LONGEST_PREFIX} or larger, like 10.0.0.0/16")
    for reserved in _NOT_FOR_MACHINES:
        if network.overlaps(ipaddress.IPv4Network(reserved)):
            raise ValueError(f"must not overlap {reserved}, in which no machine can be")
    return cidr


class NewNetwork(Config):
    """A module with more to choose derives from this."""

    cidr: Annotated[Ipv4Cidr, AfterValidator(_check_usable)] = Field(
        "10.0.0.0/16", description="The network's range."
    )

    def part(self, number: int, added_bits: int) -> str:
        """One of the equal parts of the range, as Terraform's `cidrsubnet` numbers them.

        Take `number` from what the part is for, such as a zone's letter. A place in a list
        would move the part when the list changes.
        """
        parts = ipaddress.IPv4Network(self.cidr).subnets(added_bits)
        return str(list(parts)[number])


class _SwitchAllowed(BeforeValidator):
    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> Any:
        return {"anyOf": [handler(schema), {"type": "boolean"}]}


def _from_switch(value: Any) -> Any:
    if isinstance(value, bool):
        return {} if value else None
    return value


_Network = TypeVar("_Network", bound=NewNetwork)
# Write `create_network: CreateNetwork[NewNetwork]`. `true` takes every default.
CreateNetwork = Annotated[
    _Network | None, _SwitchAllowed(_from_switch), Edit("fixed", by_parts=True)
]


def one_network(
    create_network: NewNetwork | None, required: Mapping[str, object], **optional: object
) -> Iterator[Problem]:
    """The rule that there is a new network or an existing one, and not both.

    The other arguments are the inputs that describe an existing network, by name.
    """
    for name, value in {**required, **optional}.items():
        if create_network and value:
            yield Problem(name, "is for an existing network; remove it, or create_network")
        elif not create_network and not value and name in required:
            yield Problem(name, "is required, unless create_network makes the network")
