"""Field types for what AWS names, within its limits."""

import ipaddress
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from constructs_lib.model.fields import Deferred, KnownText, Text, matching
from constructs_lib.model.lists import AsSet
from constructs_lib.model.networks import Ipv4Cidr, NotEmpty, SourceRanges
from constructs_lib.model.tokens import has_token

Architecture = Literal["amd64", "arm64"]

# AWS allows 50, and each instance also gets its name and the cluster's tag.
MAX_TAGS = 48

PRIVATE_RANGES = tuple(
    map(ipaddress.IPv4Network, ("10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16"))
)
WIDEST_PUBLIC_PREFIX = 16
TOO_OPEN = (
    "is open to too much of the internet: whoever is in it can claim a new control-plane node, "
    "and be handed the cluster's keys. Give the addresses that you deploy from, like "
    f"203.0.113.7/32; a public range may be a /{WIDEST_PUBLIC_PREFIX} at the widest"
)

_ARM_FAMILY = re.compile(r"[a-z]+\dg[a-z]*|a1|p6e-gb200")
# Before generation 9 the naming is settled: no "g" after the digit means Intel or AMD.
_X86_FAMILY = re.compile(r"[cdhimrtxz][1-8][a-z]*(-flex)?|g[3-6][a-z]*|p[2-5][a-z]*")
# Those on Xen, and the few on Nitro that AWS lists as having only a BIOS.
_BIOS_FAMILY = re.compile(
    r"t[12]|m[1-4]|c[134]|r[34]|x1e?|d2|h1|i[23]|f1|g[23]s?|p[23]|dl1|g4ad|p4de?|vt1|u-\d+tb1"
)


def has_only_bios(instance_type: str) -> bool:
    family, _, size = instance_type.partition(".")
    is_x86_metal = size.startswith("metal") and architecture_of(instance_type) == "amd64"
    return is_x86_metal or bool(_BIOS_FAMILY.fullmatch(family))


def architecture_of(instance_type: str) -> Architecture | None:
    """None for a family that we do not know, which is then let through."""
    family = instance_type.partition(".")[0]
    if _ARM_FAMILY.fullmatch(family):
        return "arm64"
    return "amd64" if _X86_FAMILY.fullmatch(family) else None


def _check_cluster_name(name: str) -> str:
    if f"{name}-".lower().startswith(("internal-", "sg-")):
        raise ValueError('must not start with "internal-" or "sg-", which AWS reserves')
    return name


def _check_tag_key(key: str) -> str:
    if not 1 <= len(key) <= 127 or key.lower().startswith("aws:"):
        raise ValueError('must be a tag key of 1 to 127 characters that does not start with "aws:"')
    return key


def _check_tag_value(value: str) -> str:
    if len(value) > 256 and not has_token(value):
        raise ValueError("must be at most 256 characters")
    return value


def _check_is_trusted(cidr: str) -> str:
    network = ipaddress.IPv4Network(cidr)
    if network.prefixlen < WIDEST_PUBLIC_PREFIX and not any(map(network.subnet_of, PRIVATE_RANGES)):
        raise ValueError(TOO_OPEN)
    return cidr


ClusterName = Annotated[
    Text,
    matching(
        r"[A-Za-z0-9]([-A-Za-z0-9]{0,22}[A-Za-z0-9])?",
        "at most 24 letters, digits or inner hyphens, to fit a load balancer's name",
    ),
    AfterValidator(_check_cluster_name),
    Deferred,
]
Region = Annotated[Text, matching(r"[a-z]{2,4}(-[a-z]{2,10}){1,2}-\d", "a region, like eu-west-1")]
VpcId = Annotated[Text, matching(r"vpc-\w+", "a VPC's id, like vpc-0a1b2c3d4e5f67890"), Deferred]
AmiId = Annotated[Text, matching(r"ami-\w+", "an AMI's id, like ami-0a1b2c3d4e5f67890"), Deferred]
SubnetIds = Annotated[
    list[Annotated[Text, matching(r"subnet-\w+", "a subnet's id, like subnet-0a1b2c3d"), Deferred]],
    Field(min_length=1),
    AsSet,
]
InstanceType = Annotated[
    Text, matching(r"[a-z][-a-z0-9]*\.[-a-z0-9]+", "an instance type, like m7i.large"), Deferred
]
InstanceProfile = Annotated[
    Text, matching(r"[\w+=,.@-]{1,128}", "an instance profile's name, not its ARN"), Deferred
]
_PolicyArn = Annotated[
    Text,
    matching(
        r"arn:aws[-a-z]*:iam::(aws|\d{12}):policy/[\w+=,.@/-]+",
        "a policy's ARN, like arn:aws:iam::aws:policy/CloudWatchAgentServerPolicy",
    ),
    Deferred,
]
# AWS attaches 10 to a role, or 25 once that quota is raised.
PolicyArns = Annotated[list[_PolicyArn], Field(max_length=25), AsSet]
Tags = Annotated[
    dict[
        Annotated[KnownText, AfterValidator(_check_tag_key)],
        Annotated[Text, AfterValidator(_check_tag_value)],
    ],
    Field(max_length=MAX_TAGS),
]
# The load balancers have no IPv6 address.
Ipv4SourceRanges = Annotated[SourceRanges[Ipv4Cidr], NotEmpty]
_TrustedRange = Annotated[Ipv4Cidr, AfterValidator(_check_is_trusted)]
TrustedRanges = Annotated[SourceRanges[_TrustedRange], NotEmpty]
