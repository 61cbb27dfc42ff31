"""The nodes of auto scaling groups. Each is known by its instance's id."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from constructs_lib.model.facts import PoolFacts
from constructs_lib.operations.deployed import Deployed
from constructs_lib.operations.driver import Machine
from constructs_lib.operations.drivers.talos_aws.nodes import client_of, existing_instances
from constructs_lib.operations.drivers.talos_aws.staleness import config_in, of_the_instance
from constructs_lib.operations.errors import OperationError
from constructs_lib.operations.registrations import Registration

# The parts of a launch template, as a person would call them. Its type is judged on the instance.
_PARTS = {
    "BlockDeviceMappings": "disk",
    "IamInstanceProfile": "instance profile",
    "ImageId": "image",
    "MetadataOptions": "metadata options",
    "NetworkInterfaces": "network settings",
    "TagSpecifications": "tags",
    "UserData": "machine config",
}
# `talosctl upgrade-k8s` changes this on running nodes, so a node is asked what it runs.
_KUBELET_VERSION = re.compile(r"(?<=/kubelet):v\S+")


@dataclass(frozen=True)
class _Listing:
    ids: list[str]
    ready: set[str]
    # It has yet to launch a machine that it wants.
    is_short: bool


def template_of(pool: PoolFacts) -> str:
    return f"aws_launch_template.{str(pool.group).partition('.')[2]}"


class Groups:
    def __init__(self, deployed: Deployed) -> None:
        self._deployed = deployed
        self._pools = {pool.name: pool for pool in deployed.facts.pools if pool.group}
        # By pool, as of the last call to `machines`.
        self._listings: dict[str, _Listing] = {}
        # By the id of a machine that was ended: those that were there then, and its successor.
        self._older: dict[str, set[str]] = {}
        self._successors: dict[str, str] = {}
        self._versions: dict[tuple[str, str], Mapping[str, Any]] = {}

    def has(self, machine: Machine) -> bool:
        return machine.pool in self._pools

    def machines(self, by_address: Mapping[str, Registration], kubernetes: str) -> list[Machine]:
        """`kubernetes` is the version that new nodes get."""
        resources = self._deployed.state.resources
        deployed = [pool for pool in self._pools.values() if pool.group in resources]
        return [each for pool in deployed for each in self._of_pool(pool, by_address, kubernetes)]

    def end(self, machine: Machine) -> None:
        """The group keeps its size, so it launches another from today's template."""
        listed = self._listings[machine.pool].ids
        if machine.key in listed:
            self._older[machine.key] = set(listed)
            with client_of(self._deployed, "autoscaling") as scaling:
                scaling.terminate_instance_in_auto_scaling_group(
                    InstanceId=machine.key, ShouldDecrementDesiredCapacity=False
                )

    def successor_key(self, old: Machine) -> str | None:
        """AWS does not say which machine took whose place, so it is any that has come since."""
        listing = self._listings[old.pool]
        if old.key in listing.ids:
            return old.key
        # A roll that was killed has forgotten which were there. It waits for one that is booting.
        older = self._older.setdefault(old.key, listing.ready)
        if self._successors.get(old.key) not in listing.ids:
            taken = {*older, *self._successors.values()}
            new = next((each for each in listing.ids if each not in taken), None)
            if new is None:
                return None
            self._successors[old.key] = new
        return self._successors[old.key]

    def is_given_up(self, old: Machine) -> bool:
        """As when the autoscaler finds that the drained machine was not needed."""
        return self.successor_key(old) is None and not self._listings[old.pool].is_short

    def _of_pool(
        self, pool: PoolFacts, by_address: Mapping[str, Registration], kubernetes: str
    ) -> Iterator[Machine]:
        group = self._describe(pool)
        launched_from = {
            each["InstanceId"]: each.get("LaunchTemplate")
            for each in group["Instances"]
            if not each["LifecycleState"].startswith(("Terminat", "Detach"))
        }
        instances = existing_instances(self._deployed, list(launched_from))
        nodes = {id: by_address.get(each["PrivateIpAddress"]) for id, each in instances.items()}
        self._listings[pool.name] = _Listing(
            list(instances),
            {id for id, node in nodes.items() if node and node.is_ready},
            is_short=len(instances) < group["DesiredCapacity"],
        )
        wanted = self._deployed.output("launch_settings").get(pool.name, {})
        # The second is what an upgrade that is under way has given it.
        current = kubernetes, self._deployed.facts.versions["Kubernetes"]
        for id, node in nodes.items():
            stale = [*of_the_instance(instances[id], wanted)]
            stale += self._of_the_template(pool, launched_from[id])
            if node and node.version.removeprefix("v") not in current:
                stale.append(f"it runs Kubernetes {node.version}, not v{kubernetes}")
            name = node.name if node else id
            yield Machine(name, pool.name, pool.role, id, stale, wanted_version=kubernetes)

    def _describe(self, pool: PoolFacts) -> Any:
        name = self._deployed.state.resources[str(pool.group)]["name"]
        with client_of(self._deployed, "autoscaling") as scaling:
            answer = scaling.describe_auto_scaling_groups(AutoScalingGroupNames=[name])
        if not answer["AutoScalingGroups"]:
            raise OperationError(f"AWS has no auto scaling group {name}. Deploy the stack first.")
        return answer["AutoScalingGroups"][0]

    def _of_the_template(self, pool: PoolFacts, used: Mapping[str, Any] | None) -> list[str]:
        template = self._deployed.state.resources[template_of(pool)]
        if not used or used["LaunchTemplateId"] != template["id"]:
            return ["it is not from its group's launch template"]
        old, new = (
            self._version(template["id"], str(number))
            for number in (used["Version"], template["latest_version"])
        )
        changed = [words for part, words in _PARTS.items() if old.get(part) != new.get(part)]
        return [f"its launch template has changed: {', '.join(changed)}"] if changed else []

    def _version(self, template_id: str, number: str) -> Mapping[str, Any]:
        """A version never changes, so each is read once. One that was deleted is empty."""
        if (template_id, number) not in self._versions:
            with client_of(self._deployed, "ec2") as ec2:
                found = ec2.describe_launch_template_versions(
                    LaunchTemplateId=template_id, MinVersion=number, MaxVersion=number
                )["LaunchTemplateVersions"]
            data = _comparable(found[0]["LaunchTemplateData"]) if found else {}
            self._versions[template_id, number] = data
        return self._versions[template_id, number]


def _comparable(data: dict[str, Any]) -> dict[str, Any]:
    config = config_in(data["UserData"]) if "UserData" in data else ""
    # Terraform sends the tags in another order each time.
    tags = {
        (each["ResourceType"], tag["Key"]): tag["Value"]
        for each in data.get("TagSpecifications", ())
        for tag in each["Tags"]
    }
    return data | {"UserData": _KUBELET_VERSION.sub("", config), "TagSpecifications": tags}
