"""The inputs that describe nodes: the cluster's defaults, and what a pool may override."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from constructs_lib.k3s_openstack.inputs.flags import AgentArguments
from constructs_lib.model.base import Config, rule
from constructs_lib.model.edits import Edit, Fixed, InPlace, NewNodes, fixed, in_steps
from constructs_lib.model.errors import Problem
from constructs_lib.model.fields import (
    Deferred,
    EmptyIsUnset,
    HttpUrl,
    Int,
    KnownText,
    NodeCount,
    NonEmptyText,
    Text,
    matching,
)
from constructs_lib.model.networks import Cidr
from constructs_lib.model.tokens import has_token
from constructs_lib.model.versions import Minor, minor_of, numbers_of

_LONGEST_PROPERTY = 255


def _check_property(text: str) -> str:
    if len(text.encode()) > _LONGEST_PROPERTY and not has_token(text):
        raise ValueError(f"must be at most {_LONGEST_PROPERTY} bytes, which is Nova's limit")
    return text


def _as_range(value: Any) -> Any:
    """Neutron takes a single address too."""
    if isinstance(value, str) and "/" not in value and not has_token(value):
        return f"{value}/{128 if ':' in value else 32}"
    return value


OptionalText = Annotated[Text | None, EmptyIsUnset]

_Version = Annotated[
    Annotated[Text, matching(r"v1\.\d{1,3}\.\d{1,3}(-rc\d+)?\+k3s\d+", "like v1.36.2+k3s1")] | None,
    EmptyIsUnset,
]
_Channel = Annotated[
    Annotated[
        Text,
        matching(r"stable|latest|testing|v1\.\d{1,3}(-testing)?", "like v1.36, stable or latest"),
    ]
    | None,
    EmptyIsUnset,
]
_Policy = Literal["affinity", "anti-affinity", "soft-affinity", "soft-anti-affinity", "none"]
_Gigabytes = Annotated[Int, Field(ge=0, le=1_000_000)]
_Properties = dict[
    Annotated[KnownText, Field(min_length=1), AfterValidator(_check_property)],
    Annotated[Text, AfterValidator(_check_property)],
]
_AddressPairs = list[Annotated[Cidr, BeforeValidator(_as_range), Deferred]]


# Three inputs can choose the servers' release, and one guard watches the result.
KUBERNETES_STEPS = in_steps("minor", value="server_minor", name="kubernetes_version")


def _fixed_for_pool(value: str) -> Edit:
    advice = "Put it back. Add a pool with the new value, drain this one, and then remove it."
    return fixed(value=value, advice=advice)


def release_minor(release: str | None) -> Minor | None:
    """None for a channel that moves from one minor to the next."""
    number = (release or "").removesuffix("-testing")
    return minor_of(number) if numbers_of(number) else None


def _overrides(name: str) -> Any:
    return Field(None, description=f"Overrides `cluster_{name}`.")


class AgentNodePool(Config):
    size: InPlace[NodeCount] = Field(description="How many agents the pool has.")
    availability_zone: Annotated[OptionalText, _fixed_for_pool("pool_zone")] = _overrides(
        "availability_zone"
    )
    network_id: Annotated[OptionalText, _fixed_for_pool("pool_network")] = _overrides("network_id")
    subnet_id: Annotated[OptionalText, _fixed_for_pool("pool_subnet")] = _overrides("subnet_id")
    image_name: NewNodes[OptionalText] = _overrides("image_name")
    image_id: NewNodes[OptionalText] = _overrides("image_id")
    image_scsi_bus: NewNodes[bool | None] = _overrides("image_scsi_bus")
    flavor_name: NewNodes[OptionalText] = _overrides("flavor_name")
    boot_volume_size: NewNodes[_Gigabytes | None] = _overrides("boot_volume_size")
    ephemeral_data_volume: Annotated[bool | None, _fixed_for_pool("pool_data_disk")] = _overrides(
        "ephemeral_data_volume"
    )
    data_volume_type: NewNodes[OptionalText] = _overrides("data_volume_type")
    data_volume_size: Annotated[_Gigabytes | None, in_steps("growth", value="pool_volume_size")] = (
        _overrides("data_volume_size")
    )
    data_volume_availability_zone: Annotated[OptionalText, _fixed_for_pool("pool_volume_zone")] = (
        _overrides("data_volume_availability_zone")
    )
    server_group_policy: NewNodes[_Policy | None] = _overrides("server_group_policy")
    floating_ip: InPlace[bool] = Field(False, description="Give each agent a floating IP.")
    k3s_args: NewNodes[AgentArguments | None] = _overrides("k3s_agent_args")
    k3s_version: Annotated[_Version, in_steps("minor", value="version_minor")] = _overrides(
        "k3s_version"
    )
    k3s_channel: Annotated[_Channel, in_steps("minor", value="channel_minor")] = _overrides(
        "k3s_channel"
    )
    k3s_install_url: NewNodes[HttpUrl | None] = _overrides("k3s_install_url")
    instance_properties: InPlace[_Properties | None] = _overrides("instance_properties")
    allowed_address_cidrs: InPlace[_AddressPairs | None] = _overrides("allowed_address_cidrs")

    @property
    def version_minor(self) -> str | None:
        return str(minor) if (minor := release_minor(self.k3s_version)) else None

    @property
    def channel_minor(self) -> str | None:
        return str(minor) if (minor := release_minor(self.k3s_channel)) else None


class NodeDefaults(Config):
    cluster_availability_zone: Fixed[NonEmptyText] = Field(
        "nova", description="Where the nodes run."
    )
    cluster_image_name: NewNodes[OptionalText] = Field(
        None, description="The newest image of this name boots the nodes. Give this or an ID."
    )
    cluster_image_id: NewNodes[OptionalText] = Field(
        None, description="One exact image. Wins over the name."
    )
    cluster_image_scsi_bus: NewNodes[bool] = Field(
        False, description="The image attaches disks by SCSI, not virtio."
    )
    cluster_flavor_name: NewNodes[NonEmptyText] = Field(
        "m1.medium", description="The nodes' flavor."
    )
    cluster_boot_volume_size: NewNodes[_Gigabytes] = Field(
        0, description="Boot from a new volume of this many GB, for flavors with no disk."
    )
    cluster_ephemeral_data_volume: Annotated[
        bool, fixed(value="server_data_disk", name="server_data_disk")
    ] = Field(False, description="Keep k3s's data on the flavor's ephemeral disk, not on a volume.")
    cluster_data_volume_type: NewNodes[OptionalText] = Field(
        None, description="Cinder's type for new data volumes. Default: the project's."
    )
    cluster_data_volume_size: Annotated[
        _Gigabytes, in_steps("growth", value="server_volume_size")
    ] = Field(10, description="Each node's data disk in GB. With 0 the data is on the root disk.")
    cluster_data_volume_availability_zone: Annotated[
        OptionalText, fixed(value="server_volume_zone")
    ] = Field(None, description="Cinder's zone, where its name differs from the node's.")
    cluster_server_group_policy: NewNodes[_Policy | None] = Field(
        None, description="How each pool spreads over hosts. Default: softly, for its first ten."
    )
    cluster_k3s_version: Annotated[_Version, KUBERNETES_STEPS] = Field(
        None, description="One exact release of k3s."
    )
    cluster_k3s_channel: Annotated[_Channel, KUBERNETES_STEPS] = Field(
        None, description="The release channel. Default: that of `kubernetes_version`."
    )
    cluster_k3s_install_url: NewNodes[HttpUrl | None] = Field(
        None, description="k3s's installer. Default: an exact release's own, or get.k3s.io."
    )
    cluster_k3s_agent_args: NewNodes[AgentArguments] = Field(
        [], description="k3s arguments for agents."
    )
    cluster_instance_properties: InPlace[_Properties] = Field(
        {}, description="Metadata for each instance."
    )
    cluster_allowed_address_cidrs: InPlace[_AddressPairs] = Field(
        [],
        description="More source ranges that a node's port may send from.",
    )

    @rule
    def _has_an_image(self) -> Iterator[Problem]:
        if not (self.cluster_image_name or self.cluster_image_id):
            message = 'is required, since each cloud has its own names, like "ubuntu-24.04"'
            yield Problem("cluster_image_name", f"{message}; or give cluster_image_id")
