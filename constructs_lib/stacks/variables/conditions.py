"""An input's checks as Terraform's own, because synth never sees what a variable is given."""

import re
from collections.abc import Iterator
from typing import Any, get_args

from annotated_types import Ge, Le, MinLen

from constructs_lib.core.text import quoted
from constructs_lib.model.fields import Format
from constructs_lib.model.networks import Cidr, IpAddress, Ipv4Cidr, Ipv6Cidr
from constructs_lib.stacks.variables.places import Shape

# What Python's regular expressions have, and Terraform's lack.
_ONLY_IN_PYTHON = re.compile(r"\(\?<?[=!]|[*+]\+|\\\d")


def _last_check(annotated: Any) -> Any:
    return get_args(annotated)[-1]


# Each completes "must be ...", and `{0}` is the value.
_ADDRESS_CHECKS = (
    (
        _last_check(Cidr),
        "a range in CIDR form, from its first address, like 10.244.0.0/16",
        "try(cidrsubnet({0}, 0, 0) == {0}, false)",
    ),
    (_last_check(IpAddress), "an IP address", 'can(cidrhost(format("%s/32", {0}), 0))'),
    (_last_check(Ipv4Cidr), "IPv4", '!strcontains({0}, ":")'),
    (_last_check(Ipv6Cidr), "IPv6", 'strcontains({0}, ":")'),
)


def conditions_on(shape: Shape, value: str) -> Iterator[tuple[str, str]]:
    """For a string or a number: what it must be, in words, and as source about `value`."""
    if shape.kind is int:
        yield "a whole number", f"floor({value}) == {value}"
    for check in shape.checks:
        if isinstance(check, Format) and not _ONLY_IN_PYTHON.search(check.pattern):
            pattern = quoted(f"^(?:{check.pattern})$")
            yield check.wanted, f"length(regexall({pattern}, {value})) > 0"
        elif isinstance(check, Ge):
            yield f"at least {check.ge}", f"{value} >= {check.ge}"
        elif isinstance(check, Le):
            yield f"at most {check.le}", f"{value} <= {check.le}"
        elif isinstance(check, MinLen):
            yield "some text", f"length({value}) >= {check.min_length}"
        for known, wanted, source in _ADDRESS_CHECKS:
            if check == known:
                yield wanted, source.format(value)
