"""The nodes that Terraform makes itself, as the state and EC2 know them."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from constructs_lib.model.facts import PoolFacts
from constructs_lib.operations.bucket import aws_client
from constructs_lib.operations.deployed import Deployed
from constructs_lib.operations.drivers.talos_aws.talosctl import Target
from constructs_lib.operations.errors import OperationError

CONFIG_APPLY = "talos_machine_configuration_apply"

_SHARED_PORT = 50000
# AWS takes 200 in one call, with those of the other filters.
_VALUES_IN_A_FILTER = 190
_EXISTING = ["pending", "running", "stopping", "stopped"]


@dataclass(frozen=True)
class Node:
    # Like "control_plane_0".
    key: str
    pool: PoolFacts
    # Its instance's name in Terraform, with which its other resources' names are made.
    resource_name: str
    # The state's attributes of its instance, and of the call that gave it its config.
    stored: Mapping[str, Any]
    config_apply: Mapping[str, Any]
    # What EC2 says of the instance. Empty if it is gone.
    instance: Mapping[str, Any]
    target: Target

    @property
    def is_control_plane(self) -> bool:
        return self.pool.role == "control_plane"

    @property
    def has_taken_a_config(self) -> bool:
        return self.config_apply.get("node") == self.target.address


def read_nodes(deployed: Deployed) -> list[Node]:
    resources = deployed.state.resources
    places = [(pool, *each) for pool in deployed.facts.pools for each in pool.machines()]
    made = [resources[address] for *_, address in places if address in resources]
    instances = existing_instances(deployed, [each["id"] for each in made])
    if made and not instances:
        _check_account(deployed, made[0]["arn"].split(":")[4])
    nodes = []
    for pool, number, address in places:
        name, stored = address.partition(".")[2], resources.get(address, {})
        call = resources.get(f"{CONFIG_APPLY}.{name}", {})
        # A control-plane node has a port of its own, so that it can be reached when others cannot.
        own = call.get("endpoint") if pool.role == "control_plane" else None
        target = Target(stored.get("private_ip", ""), own or shared_endpoint(deployed))
        instance = instances.get(stored.get("id", ""), {})
        nodes.append(Node(f"{pool.name}_{number}", pool, name, stored, call, instance, target))
    return nodes


def shared_endpoint(deployed: Deployed) -> str:
    return f"{deployed.output('lb_dns_name')}:{_SHARED_PORT}"


def region_of(deployed: Deployed) -> str:
    return deployed.facts.settings["region"].value


def terminate(deployed: Deployed, nodes: Sequence[Node]) -> None:
    ids = [node.stored["id"] for node in nodes]
    with client_of(deployed, "ec2") as ec2:
        ec2.terminate_instances(InstanceIds=ids)
        ec2.get_waiter("instance_terminated").wait(InstanceIds=ids)


def existing_instances(deployed: Deployed, ids: Sequence[str]) -> dict[str, Any]:
    """What EC2 says of each, by its id."""
    found: dict[str, Any] = {}
    with client_of(deployed, "ec2") as ec2:
        for start in range(0, len(ids), _VALUES_IN_A_FILTER):
            some = ids[start : start + _VALUES_IN_A_FILTER]
            filters = {"instance-id": some, "instance-state-name": _EXISTING}
            pages = ec2.get_paginator("describe_instances").paginate(
                Filters=[{"Name": name, "Values": values} for name, values in filters.items()]
            )
            found |= {one["InstanceId"]: one for one in pages.search("Reservations[].Instances[]")}
    return found


def client_of(deployed: Deployed, service: str) -> AbstractContextManager[Any]:
    subject = f"AWS's {service} service"
    return aws_client(service, subject, deployed.folder, region_name=region_of(deployed))


def _check_account(deployed: Deployed, account: str) -> None:
    """Seen from another account, every machine would seem to be gone."""
    with client_of(deployed, "sts") as sts:
        own = sts.get_caller_identity()["Account"]
    if own != account:
        raise OperationError(
            f"{deployed.name} is in the AWS account {account}, but your credentials are for "
            f"{own}. Set AWS_PROFILE."
        )
