"""What a node booted with: k3s says it in annotations, and the state has its instance."""

import itertools
import json
from collections.abc import Iterator, Mapping
from typing import Any

from constructs_lib.model.version_numbers import minor_number
from constructs_lib.operations.drivers.k3s_openstack.places import Place
from constructs_lib.operations.registrations import Registration

_CHANGES = {
    "settings": "k3s's settings have changed",
    "files": "its extra files, registry mirrors or the login's authority have changed",
    "options": "its installer, disk bus or other boot options have changed",
    "scripts": "kubesynth's boot scripts have changed",
}


def reasons_to_replace(place: Place, node: Registration | None) -> Iterator[str]:
    if place.instance is None:
        return
    yield from _of_the_instance(place, place.instance)
    if node is None:
        yield "it has not reported what it booted with"
        return
    if not _is_of_release(node.version, place.wanted["release"]):
        yield f"it runs {node.version}, not {place.wanted['release']}"
    if instance_id_of(node) not in (None, place.instance["id"]):
        yield "its Node has the ID of an earlier instance"
    if not (digests := _digests_of(node)):
        yield "it was made before nodes recorded what they boot with"
        return
    for part in place.wanted["digests"].split(","):
        if part not in digests.split(","):
            yield _CHANGES[part.partition(":")[0]]
    external = flag_values(node.annotations, "node-external-ip")
    if external != list(filter(None, [place.floating_ip])):
        yield "its floating IP has changed"


def flag_values(annotations: Mapping[str, str], flag: str) -> list[str]:
    """From k3s's command line and its config file together."""
    return [value for name, value in itertools.pairwise(_words(annotations)) if name == f"--{flag}"]


def instance_id_of(node: Registration) -> str | None:
    """Only OpenStack's cloud controller ties a Node to one instance."""
    return node.provider_id.rpartition("/")[2] if node.provider_id.startswith("openstack") else None


def would_found_again(node: Registration) -> bool:
    """Without stay-removed.sh, a first server that is removed from etcd starts an empty cluster."""
    return not _digests_of(node) and "--cluster-init" in _words(node.annotations)


def _words(annotations: Mapping[str, str]) -> list[str]:
    words: list[str] = json.loads(annotations.get("k3s.io/node-args", "[]"))
    return words


def _digests_of(node: Registration) -> str:
    environment = json.loads(node.annotations.get("k3s.io/node-env", "{}"))
    return str(environment.get("K3S_BOOTED_WITH", ""))


def _is_of_release(running: str, release: str) -> bool:
    """Any patch belongs to a minor's channel, and any release to a channel like "stable"."""
    if "+" in release:
        return running == release
    return minor_number(release) in (None, minor_number(running))


def _of_the_instance(place: Place, instance: dict[str, Any]) -> Iterator[str]:
    wanted, root = place.wanted, instance["block_device"][0]
    hints = instance["scheduler_hints"] or [{}]
    group = wanted["server_group"] if place.number <= wanted["grouped"] else ""
    for what, has, should in (
        ("image", root["uuid"], wanted["image"]),
        # A flavor that the cloud has retired has no name any more.
        ("flavor", instance["flavor_name"] or wanted["flavor"], wanted["flavor"]),
        ("boot volume's size", root["volume_size"], wanted["boot_volume_size"]),
        ("key pair", instance["key_pair"], wanted["key_pair"]),
        ("server group", hints[0].get("group"), group),
    ):
        if (has or None) != (should or None):
            yield f"its {what} is {has or 'none'}, not {should or 'none'}"
