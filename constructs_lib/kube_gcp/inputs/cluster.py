"""Each input of the Google Cloud module. config.py checks them against each other."""

from collections.abc import Mapping
from typing import Annotated, ClassVar

from pydantic import Field

from constructs_lib.kube_gcp.inputs import fields
from constructs_lib.kube_gcp.inputs.fields import MachineType, ProjectId
from constructs_lib.kube_gcp.inputs.new_network import GcpNewNetwork
from constructs_lib.kube_gcp.inputs.pools import ZONES_STAY, PoolName, WorkerPool
from constructs_lib.kube_gcp.inputs.user_data import UserData
from constructs_lib.model.base import Config
from constructs_lib.model.edits import Fixed, InPlace, NewNodes, fixed, in_steps
from constructs_lib.model.fields import Deferred, Int, NodeCount, Port, Text
from constructs_lib.model.lists import Distinct
from constructs_lib.model.networks import Ipv4Address, Ipv4Cidr, SourceRanges
from constructs_lib.model.new_network import CreateNetwork

_Address = Annotated[Ipv4Address, Deferred]
_ClusterName = Annotated[
    Text, fields.short_name(23, "it is part of service accounts' ids"), Deferred
]
_NO_WORKER_BALANCER = (
    "the workers have no load balancer here; open their ports with node_port_allowed_ranges"
)


class GcpInputs(Config):
    advice_for_unknown: ClassVar[Mapping[str, str]] = {
        "coreos_image": "it is now container_linux_image; leave that unset for Flatcar",
        "worker_public_dns_port": _NO_WORKER_BALANCER,
        "worker_public_http_port": _NO_WORKER_BALANCER,
        "worker_public_https_port": _NO_WORKER_BALANCER,
        "worker_telecom_public_http_port": _NO_WORKER_BALANCER,
        "worker_telecom_public_https_port": _NO_WORKER_BALANCER,
    }

    project_id: Fixed[ProjectId] = Field(description="The project that holds the cluster.")
    cluster_name: Fixed[_ClusterName] = Field(description="Part of every name.")
    region: Fixed[fields.Region] = Field(description="The cluster's region.")
    available_zones: Annotated[
        fields.Zones | None, fixed(value="zones_in_order", advice=ZONES_STAY)
    ] = Field(None, description="Zones to spread over. Default: the region's first three.")
    create_network: CreateNetwork[GcpNewNetwork] = Field(
        None, description="Make [a network](#a-new-network), in place of the next three inputs."
    )
    network_link: Annotated[fields.NetworkLink | None, fixed(value="network_path")] = Field(
        None, description="An existing VPC network, for firewall rules."
    )
    subnetwork_link: Annotated[fields.SubnetworkLink | None, fixed(value="subnetwork_path")] = (
        Field(None, description="The existing subnetwork of every machine.")
    )
    network_project_id: Annotated[ProjectId | None, fixed(value="network_project")] = Field(
        None,
        description="A Shared VPC's host project. Default: the project in the two links, "
        "or else `project_id`.",
    )
    cluster_instance_tags: NewNodes[list[fields.Name]] = Field(
        [], description="Network tags for every machine."
    )
    container_linux_image: NewNodes[fields.BootImage] = Field(
        fields.FLATCAR_IMAGE, description="Boot image or image family."
    )
    dns_zone: InPlace[fields.Name | None] = Field(
        None, description="The name of the records' Cloud DNS zone. An existing network needs one."
    )
    dns_domain: Annotated[fields.Domain | None, fixed(value="domain")] = Field(
        None, description="What every record's name ends in. Required with `dns_zone`."
    )
    dns_project_id: InPlace[ProjectId | None] = Field(
        None, description="The project of `dns_zone`. Default: `project_id`."
    )
    create_nat: InPlace[bool] = Field(
        False, description="Give an existing subnetwork a way out through a Cloud NAT."
    )

    api_port: Fixed[Port] = Field(
        443, description="The port of the API servers and their balancer."
    )
    api_public: NewNodes[bool] = Field(
        False, description="Add a public balancer. It needs `api_allowed_ranges`."
    )
    api_allowed_ranges: InPlace[SourceRanges[Ipv4Cidr]] = Field(
        [], description="Who may reach the API, besides the nodes."
    )
    ssh_allowed_ranges: InPlace[SourceRanges[Ipv4Cidr]] = Field(
        [], description="Who may reach port 22."
    )
    node_port_allowed_ranges: InPlace[SourceRanges[Ipv4Cidr]] = Field(
        [], description="Who may reach the workers' ports 30000 to 32767."
    )

    cfssl_server_address: Annotated[_Address | None, fixed(value="cfssl_address")] = Field(
        None, description="The cfssl server's address. The server needs your own user data."
    )
    cfssl_machine_type: NewNodes[MachineType] = Field("g1-small", description="Its machine type.")
    cfssl_data_volume_id: Fixed[fields.DeviceName] = Field(
        "cfssl_data", description="Its data disk appears as `/dev/disk/by-id/google-<this>`."
    )
    cfssl_user_data: NewNodes[UserData | None] = Field(
        None, repr=False, description="Its user data."
    )

    etcd_instance_count: Annotated[NodeCount, Field(ge=1), in_steps("member")] = Field(
        3, description="Number of etcd members. Keep it odd, except while you add or remove one."
    )
    # facts.py also fixes each member's own address.
    etcd_addresses: Annotated[
        Annotated[list[_Address], Distinct] | None,
        in_steps("member", value="etcd_instance_count", name="etcd_instance_count"),
    ] = Field(
        None,
        description="Each member's address, which an existing network needs. "
        "Members come and go at the list's end.",
    )
    etcd_machine_type: NewNodes[MachineType] = Field(
        "n1-standard-1", description="The members' machine type."
    )
    etcd_data_volume_size: Annotated[fields.DiskSize, in_steps("growth")] = Field(
        5, description="Each data disk, in GB."
    )
    etcd_snapshot_retention_days: InPlace[Annotated[Int, Field(ge=1, le=3650)]] = Field(
        14, description="How long the snapshots of etcd and of its disks are kept."
    )
    etcd_user_data: NewNodes[list[UserData] | None] = Field(
        None, repr=False, description="Each member's user data."
    )
    protect_data: InPlace[bool] = Field(
        True,
        description="Refuse to destroy the cluster, and snapshot the disk of a member that goes.",
    )

    master_instance_count: InPlace[NodeCount] = Field(3, description="Number of masters.")
    master_instance_type: NewNodes[MachineType] = Field(
        "n1-standard-1", description="The masters' machine type."
    )
    master_user_data: NewNodes[UserData | None] = Field(
        None, repr=False, description="The masters' user data."
    )
    master_project_roles: InPlace[list[fields.IamRole]] = Field(
        [], description="Project-wide roles for the masters, beyond writing logs and metrics."
    )

    worker_instance_count: InPlace[NodeCount] = Field(3, description="Size of the default pool.")
    worker_instance_type: NewNodes[MachineType] = Field(
        "n1-standard-1", description="The workers' machine type."
    )
    worker_user_data: NewNodes[UserData | None] = Field(
        None, repr=False, description="The workers' user data."
    )
    worker_project_roles: InPlace[list[fields.WorkerIamRole]] = Field(
        [], description="The same for workers. Roles known to expose other nodes are refused."
    )
    worker_pools: InPlace[dict[PoolName, WorkerPool]] = Field(
        {}, description="More pools, by name."
    )

    secret_user_data: NewNodes[bool] = Field(
        False,
        description="Take all user data from sensitive variables at deploy, and write none. "
        "The user data inputs can then be left out.",
    )
