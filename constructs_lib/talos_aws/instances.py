"""The EC2 instances."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cdktf import ITerraformDependable, Precondition, TerraformResourceLifecycle

from constructs_lib.core.addresses import identifier
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression
from constructs_lib.talos_aws.config import TalosConfig
from constructs_lib.talos_aws.guards import user_data_fits
from constructs_lib.talos_aws.pools import Pool
from kubesynth_providers import aws

# Under a DHCP domain of the user's own, the cloud controller finds a node only by this name.
NAMED_BY_ID: dict[str, Any] = {
    "hostname_type": "resource-name",
    "enable_resource_name_dns_a_record": True,
}

_SIDERO_LABS = "540036508848"
# A change to any of these would replace or restart the instance, so it reaches only new ones.
_SET_AT_LAUNCH = [
    "ami",
    "associate_public_ip_address",
    "instance_market_options",
    "instance_type",
    "private_dns_name_options",
    "subnet_id",
    "user_data",
    "user_data_base64",
]


@dataclass(frozen=True)
class Node:
    key: str
    number: int
    instance: "aws.instance.Instance"
    address: str
    private_ip: str


@dataclass(frozen=True)
class Launch:
    """What a pool's instances start with."""

    ami: str
    # None for nodes that wait for their config instead.
    user_data: str | None
    # A token for the list, which the nodes take in turn.
    subnets: str
    security_groups: Sequence[str]
    instance_profile: str | None
    after: Sequence[ITerraformDependable] = ()


def find_ami(scope: ModuleScope, config: TalosConfig) -> str:
    if config.ami_id:
        return config.ami_id
    name = f"talos-{config.talos_version}-{config.region}-{config.cluster_architecture}"
    return scope.add(
        aws.data_aws_ami.DataAwsAmi,
        "talos",
        owners=[_SIDERO_LABS],
        most_recent=True,
        # Otherwise AWS hides an image after two years, and every plan fails.
        include_deprecated=True,
        filter=[aws.data_aws_ami.DataAwsAmiFilter(name="name", values=[name])],
    ).id


def add_instances(
    scope: ModuleScope, config: TalosConfig, pool: Pool, launch: Launch
) -> list[Node]:
    shared = _shared_arguments(scope, config, pool, launch)
    nodes: list[Node] = []
    for number in pool.numbers:
        key = pool.node_key(number)
        tags = {"Name": f"{pool.instance_name}-{number}"} | config.common_tags | pool.settings.tags
        subnet: Any = Expression(f"element({launch.subnets}, {number})")
        instance = scope.add(
            aws.instance.Instance,
            key,
            subnet_id=subnet,
            root_block_device=aws.instance.InstanceRootBlockDevice(
                encrypted=True, volume_type="gp3", volume_size=pool.settings.disk_size, tags=tags
            ),
            tags=tags | {config.cluster_tag: "owned"},
            **shared,
        )
        address = f"aws_instance.{identifier(scope.id, key)}"
        nodes.append(Node(key, number, instance, address, instance.private_ip))
    return nodes


def packed_user_data(launch: Launch) -> str:
    """As Terraform source."""
    return f"base64gzip({launch.user_data})"


def launch_settings(config: TalosConfig, pool: Pool) -> dict[str, Any]:
    """What only a new instance gets, so that `kubesynth status` can tell which ones lack it."""
    settings = {
        "instance_type": pool.instance_type,
        "other_instance_types": pool.instance_types[1:] or None,
        "spot": pool.group is not None and pool.group.spot,
        # Only if given. Talos upgrades in place, and a lookup may find other subnets any day.
        "ami_id": config.ami_id,
        "subnet_ids": config.subnet_ids if pool.group else None,
    }
    return {name: value for name, value in settings.items() if value is not None}


def _shared_arguments(
    scope: ModuleScope, config: TalosConfig, pool: Pool, launch: Launch
) -> dict[str, Any]:
    metadata = config.metadata_options.model_dump()
    if not pool.group:
        # Its role may manage load balancers, and an older node has every key in its user data.
        metadata |= {"http_tokens": "required", "http_put_response_hop_limit": 1}
    spot = pool.group is not None and pool.group.spot
    market = aws.instance.InstanceInstanceMarketOptions(market_type="spot")
    named_by_id = aws.instance.InstancePrivateDnsNameOptions(**NAMED_BY_ID)
    packed = packed_user_data(launch) if launch.user_data else None
    fits = user_data_fits(scope, pool, packed) if packed else {}
    checks = [Precondition(condition=each, error_message=fits[each]) for each in fits] or None
    return {
        "ami": launch.ami,
        "instance_type": pool.instance_type,
        "instance_market_options": market if spot else None,
        "associate_public_ip_address": not config.private_nodes,
        "private_dns_name_options": named_by_id if config.has_cloud_provider else None,
        "source_dest_check": False if config.routes_pod_traffic else None,
        "vpc_security_group_ids": launch.security_groups,
        "iam_instance_profile": launch.instance_profile,
        "metadata_options": aws.instance.InstanceMetadataOptions(**metadata),
        "user_data_base64": Expression(packed) if packed else None,
        "depends_on": launch.after or None,
        "lifecycle": TerraformResourceLifecycle(ignore_changes=_SET_AT_LAUNCH, precondition=checks),
    }
