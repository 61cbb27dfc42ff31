"""Field types that hold Google's naming rules and limits."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from constructs_lib.model.fields import Deferred, DnsName, Int, Text, matching
from constructs_lib.model.lists import Distinct
from constructs_lib.model.tokens import has_token

FLATCAR_PROJECT = "kinvolk-public"
FLATCAR_IMAGE = f"projects/{FLATCAR_PROJECT}/global/images/family/flatcar-stable"
# Its partitions take 12.3 GB, and a disk cannot be smaller than its image.
FLATCAR_DISK_GB = 13

_NAME = r"[a-z]([-a-z0-9]{0,61}[a-z0-9])?"
_PROJECT = r"([a-z0-9.-]+:)?[a-z][-a-z0-9]{4,28}[a-z0-9]"
_REGION = r"[a-z]+-[a-z]+\d+"
_LINK_START = rf"((https://[\w.]+/compute/\w+/)?projects/{_PROJECT}/)?"
# Roles that can read any instance's metadata or any bucket, or act as another account.
_READS_OTHER_NODES = re.compile(
    r"roles/(owner|editor|viewer|admin|writer|reader"
    r"|compute\.(admin|viewer|networkAdmin|networkViewer|instanceAdmin(\.v1)?)"
    r"|storage\.(admin|objectAdmin|objectUser|objectViewer)"
    r"|iam\.serviceAccount(Admin|KeyAdmin|TokenCreator)|resourcemanager\.projectIamAdmin)"
)


def _live_image(image: str) -> str:
    if "coreos-cloud" in image.split("/"):
        raise ValueError(
            "names CoreOS Container Linux, which ended in 2020 and whose images Google has "
            "removed; leave it unset for Flatcar, its successor"
        )
    return image


def _safe_for_workers(role: str) -> str:
    if _READS_OTHER_NODES.fullmatch(role):
        raise ValueError(
            "would let workers read the control plane's secrets; "
            "grant it on single resources, or use a narrower custom role"
        )
    return role


def _plain_domain(value: Any) -> Any:
    return value.lower().removesuffix(".") if isinstance(value, str) else value


def short_name(longest: int, because: str) -> AfterValidator:
    return matching(
        rf"[a-z0-9]([-a-z0-9]{{0,{longest - 2}}}[a-z0-9])?",
        f"at most {longest} lower-case letters, digits or inner hyphens, as {because}",
    )


Name = Annotated[
    Text,
    matching(
        _NAME, "at most 63 lower-case letters, digits or inner hyphens, starting with a letter"
    ),
    Deferred,
]
ProjectId = Annotated[Text, matching(_PROJECT, "a project's id, like my-project-123"), Deferred]
Region = Annotated[Text, matching(_REGION, "a region, like europe-west2"), Deferred]
Zone = Annotated[Text, matching(rf"{_REGION}-[a-z]", "a zone, like europe-west2-a"), Deferred]
Zones = Annotated[list[Zone], Field(min_length=1), Distinct]
NetworkLink = Annotated[
    Text,
    matching(
        rf"({_LINK_START}global/networks/)?{_NAME}",
        "a network's name or link, like projects/my-project/global/networks/main",
    ),
    Deferred,
]
SubnetworkLink = Annotated[
    Text,
    matching(
        rf"({_LINK_START}regions/{_REGION}/subnetworks/)?{_NAME}",
        "a subnetwork's name or link, like projects/my-project/regions/us-east1/subnetworks/k8s",
    ),
    Deferred,
]
# The longest record's own labels take 14 of a name's 253 characters.
Domain = Annotated[DnsName, Field(max_length=239), BeforeValidator(_plain_domain), Deferred]
BootImage = Annotated[
    Text,
    matching(r"[\w./:-]+", f"an image or an image family, like {FLATCAR_IMAGE}"),
    AfterValidator(_live_image),
    Deferred,
]
MachineType = Annotated[
    Text, matching(r"[a-z][a-z0-9]*(-[a-z0-9]+)+", "a machine type, like e2-standard-2"), Deferred
]
DiskSize = Annotated[Int, Field(ge=1, le=65536)]
DeviceName = Annotated[
    Text,
    matching(
        r"[\w.]{1,63}",
        "at most 63 letters, digits or '_', with no dash, which systemd would read as a slash",
    ),
    Deferred,
]
IamRole = Annotated[
    Text,
    matching(
        r"((projects|organizations)/[\w.:-]+/)?roles/[\w.]+", "a role, like roles/compute.viewer"
    ),
]
WorkerIamRole = Annotated[IamRole, AfterValidator(_safe_for_workers)]


def part_of_link(link: str, collection: str) -> str | None:
    """What a link names in a collection such as "projects", if that is known at synth."""
    found = re.search(rf"(?:^|/){collection}/([^/]+)/", link)
    return found[1] if found and not has_token(found[1]) else None
