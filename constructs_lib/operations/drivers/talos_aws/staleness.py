"""How a node differs from the last deploy, and what it takes to mend that."""

import base64
import functools
import gzip
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import yaml

from constructs_lib.operations.deployed import Deployed
from constructs_lib.operations.drivers.talos_aws.nodes import Node
from constructs_lib.operations.registrations import Registration

Remedy = Literal["replace", "upgrade", "reboot"]

_CONFIG_DIGEST = "kubesynth/config"


@dataclass(frozen=True)
class Verdict:
    # A node that is not stale is replaced, if it is named.
    remedy: Remedy
    reasons: list[str]


def judge(deployed: Deployed, node: Node, registration: Registration | None) -> Verdict:
    if not node.instance:
        return Verdict("replace", [])
    wanted = deployed.output("launch_settings").get(node.pool.name, {})
    reasons: dict[Remedy, list[str]] = {
        "replace": [
            *of_the_instance(node.instance, wanted),
            *_of_the_user_data(node, registration),
        ],
        "upgrade": [],
        "reboot": [],
    }
    if registration:
        running, release = talos_release(registration), deployed.facts.versions["Talos"]
        # An image of the user's own decides the release, and an upgrade would drop its extensions.
        if running and running != release and "ami_id" not in wanted:
            reasons["upgrade"].append(f"it runs Talos {running}, not {release}")
        digest = deployed_config(node).get("nodeAnnotations", {}).get(_CONFIG_DIGEST)
        if node.has_taken_a_config and registration.annotations.get(_CONFIG_DIGEST) != digest:
            reasons["reboot"].append("a staged config waits for its reboot")
    # Each remedy also does the work of those after it.
    remedy: Remedy = next((each for each in reasons if reasons[each]), "replace")
    return Verdict(remedy, [reason for each in reasons.values() for reason in each])


def talos_release(registration: Registration) -> str | None:
    found = re.fullmatch(r"Talos \((\S+)\)", registration.system)
    return found[1] if found else None


def deployed_config(node: Node) -> Mapping[str, Any]:
    """The `machine` part of the config that it was last sent."""
    return _machine_part(node.config_apply.get("machine_configuration_input") or "machine: {}")


def config_in(user_data: str) -> str:
    return gzip.decompress(base64.b64decode(user_data)).decode()


def never_came_up(node: Node, registration: Registration | None) -> bool:
    """A worker whose user data is invalid never answers, so no corrected config reaches it."""
    return not (node.is_control_plane or node.has_taken_a_config or registration)


def of_the_instance(instance: Mapping[str, Any], wanted: Mapping[str, Any]) -> Iterator[str]:
    """`wanted` are its pool's launch settings."""
    if not wanted:
        return  # its pool has yet to be deployed
    kinds = [wanted["instance_type"], *wanted.get("other_instance_types", ())]
    if instance["InstanceType"] not in kinds:
        yield f"its type is {instance['InstanceType']}, not {' or '.join(kinds)}"
    if "ami_id" in wanted and instance["ImageId"] != wanted["ami_id"]:
        yield f"its image is {instance['ImageId']}, not {wanted['ami_id']}"
    if "subnet_ids" in wanted and instance["SubnetId"] not in wanted["subnet_ids"]:
        yield f"its subnet, {instance['SubnetId']}, is no longer one of its pool's"
    if (instance.get("InstanceLifecycle") == "spot") != wanted["spot"]:
        yield "it is not a spot instance" if wanted["spot"] else "it is a spot instance"


def _of_the_user_data(node: Node, registration: Registration | None) -> Iterator[str]:
    user_data = node.stored.get("user_data_base64")
    if never_came_up(node, registration):
        yield "it never came up; check its patches with `kubesynth check --talosctl`"
    elif user_data and node.is_control_plane:
        yield "its user data holds the cluster's keys"
    elif user_data and _taints(_unpacked(user_data)) != _taints(deployed_config(node)):
        yield "it joined with other taints"


def _taints(machine: Mapping[str, Any]) -> set[str]:
    kubelet = machine.get("kubelet", {}).get("extraConfig", {})
    return {repr(sorted(taint.items())) for taint in kubelet.get("registerWithTaints", ())}


# The nodes of a pool share these texts, so each is read once.
@functools.cache
def _unpacked(user_data: str) -> Mapping[str, Any]:
    return _machine_part(config_in(user_data))


@functools.cache
def _machine_part(config: str) -> Mapping[str, Any]:
    documents = yaml.load_all(config, yaml.CSafeLoader)
    return next((each["machine"] for each in documents if each and "machine" in each), {})
