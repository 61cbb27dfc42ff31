"""`create_network`, and the addresses that the module chooses in that network."""

import ipaddress

from pydantic import Field

from constructs_lib.model.edits import InPlace
from constructs_lib.model.new_network import NewNetwork

# So many members' addresses are reserved from the start. Google gives any free address to the
# next master or worker, so a later member could otherwise find its own taken.
MOST_CHOSEN_MEMBERS = 9

_CFSSL_POSITION = 10
_FIRST_MEMBER_POSITION = 11


class GcpNewNetwork(NewNetwork):
    enable_apis: InPlace[bool] = Field(
        True, description="Enable the APIs that the cluster needs. Nothing disables them again."
    )

    @property
    def cfssl_address(self) -> str:
        return str(self._range[_CFSSL_POSITION])

    @property
    def member_addresses(self) -> list[str]:
        first = self._range[_FIRST_MEMBER_POSITION]
        return [str(first + number) for number in range(MOST_CHOSEN_MEMBERS)]

    @property
    def usable(self) -> tuple[ipaddress.IPv4Address, ipaddress.IPv4Address]:
        """The first and the last address for a machine. Google keeps two at each end."""
        return self._range[2], self._range[-3]

    @property
    def _range(self) -> ipaddress.IPv4Network:
        return ipaddress.IPv4Network(self.cidr)
