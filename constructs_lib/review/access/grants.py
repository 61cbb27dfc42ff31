"""The two forms that every cloud's rules are brought into."""

import ipaddress
from dataclasses import dataclass, field

from constructs_lib.model.secrets_policy.redaction import redact
from constructs_lib.review.reading.stack import Stack
from constructs_lib.review.reading.values import (
    Reference,
    Text,
    Value,
    is_scalar,
    items,
    references,
    scalar_text,
)
from constructs_lib.review.wording import source_text

Network = ipaddress.IPv4Network | ipaddress.IPv6Network

ALL_PORTS = (0, 65535)
ALL_MACHINES = "all instances"
ADDRESS_PAIR = "address pair"
# Attributes by which one resource names another.
_IDENTITIES = {"arn", "email", "id", "member", "name", "self_link"}
_HOST_MASKS = (["/32"], ["/128"])


@dataclass(frozen=True)
class Flow:
    """Traffic between a group of machines and a peer, which is a range or another group."""

    group: str
    peer: Network | str
    protocol: str
    # Text if it is not known until apply.
    ports: tuple[int, int] | str = ALL_PORTS
    outbound: bool = False
    denied: bool = False
    # Flows cover each other only within one scope, such as a network.
    scope: str = ""
    reason: str = field(default="", compare=False)

    @property
    def service(self) -> str:
        if self.ports == ALL_PORTS:
            if self.protocol in ("sctp", "tcp", "udp"):
                return f"{self.protocol}/all"
            return "all traffic" if self.protocol == "all" else self.protocol
        ports = (
            self.ports
            if isinstance(self.ports, str)
            else "-".join(map(str, dict.fromkeys(self.ports)))
        )
        return f"{self.protocol}/{ports}"


@dataclass(frozen=True)
class Permission:
    kind: str
    who: str
    # This and each part of `on` may hold wildcards.
    action: str
    on: tuple[str, ...]
    # How `on` is shown.
    target: str
    condition: str = ""
    denied: bool = False
    # The machine that it is about, if others of its pool may share its row.
    machine: str = ""
    note: str = field(default="", compare=False)


def label(stack: Stack, value: Value) -> str:
    """A resource by its name in the stack, and any other value as it is written."""
    if isinstance(value, Reference) and value.path and value.path[-1] in _IDENTITIES:
        found = stack.others[value.stack].targets(value)
        if len(found) == 1 and len(found[0][1]) == 1 and not found[0][0].is_data:
            return found[0][0].name
    value = stack.known(value)
    if (
        isinstance(value, Text)
        and len(value.parts) == 3
        and value.parts[::2] == ["serviceAccount:", ""]
    ):
        return f"serviceAccount:{label(stack, value.parts[1])}"
    if is_scalar(value):
        return redact(scalar_text(value))
    return source_text(value).removeprefix('"').removesuffix('"')


def labels(stack: Stack, value: Value) -> list[str]:
    return [label(stack, item) for item in items(stack.known(value))]


def peers(stack: Stack, value: Value) -> list[Network | str]:
    texts = (_one_host(stack, item) or label(stack, item) for item in items(stack.known(value)))
    return [as_peer(text) for text in texts if text]


def _one_host(stack: Stack, value: Value) -> str:
    """For a range of one address, which a resource will get at apply."""
    if not (isinstance(value, Text) and value.parts[0] == "" and value.parts[2:] in _HOST_MASKS):
        return ""
    read = {(each.stack, each.address) for each in references(value)}
    if len(read) != 1:
        return ""
    ((name, address),) = read
    resource = stack.others[name].resources.get(address)
    return f"address of {resource.name}" if resource and not resource.is_data else ""


def as_peer(text: str) -> Network | str:
    try:
        return ipaddress.ip_network(text, strict=False)
    except ValueError:
        return text
