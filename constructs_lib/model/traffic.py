"""Who may reach whom, and why. A module lists its traffic once and renders it for its cloud."""

from dataclasses import dataclass
from typing import Literal

Protocol = Literal["tcp", "udp", "icmp", "ipip", "all"]

NODE_PORTS = (30000, 32767)


@dataclass(frozen=True)
class Traffic:
    """One allowed flow into the roles `to`. A role is a group of nodes or a load balancer."""

    # Part of the rules' addresses, so it must not change.
    name: str
    reason: str
    to: tuple[str, ...]
    protocol: Protocol
    # One port, or the first and the last; none for protocols that have no ports.
    ports: int | tuple[int, int] | None = None
    from_roles: tuple[str, ...] = ()
    from_ranges: tuple[str, ...] = ()

    @property
    def port_range(self) -> tuple[int, int] | None:
        return (
            self.ports if self.ports is None or isinstance(self.ports, tuple) else (self.ports,) * 2
        )


def between(
    roles: tuple[str, ...],
    name: str,
    reason: str,
    protocol: Protocol,
    ports: int | tuple[int, int] | None = None,
) -> Traffic:
    """A flow from each of the roles to each of them."""
    return Traffic(name, reason, roles, protocol, ports, from_roles=roles)
