"""Ways to become reachable without a new rule: a public address, or another rule's group."""

from collections.abc import Iterator

from constructs_lib.review.access.grants import Permission, labels
from constructs_lib.review.reading.stack import Resource, Stack
from constructs_lib.review.reading.values import blocks, dig, is_true

_GOOGLE_MACHINES = (
    "google_compute_instance",
    "google_compute_instance_template",
    "google_compute_region_instance_template",
)
# The attributes that put a resource under a group's rules.
GROUP_ATTRIBUTES = {
    "aws_instance": ("vpc_security_group_ids", "security_groups"),
    "aws_launch_template": ("vpc_security_group_ids",),
    "aws_lb": ("security_groups",),
    "openstack_compute_instance_v2": ("security_groups",),
    "openstack_networking_port_v2": ("security_group_ids",),
    **dict.fromkeys(_GOOGLE_MACHINES, ("tags",)),
}


def groups_of(stack: Stack, resource: Resource) -> list[str]:
    keys = GROUP_ATTRIBUTES.get(resource.type, ())
    return [group for key in keys for group in labels(stack, resource.values.get(key))]


def exposures(stack: Stack, other_side: Stack | None) -> Iterator[Permission]:
    """A node that joins or leaves its pool changes nobody's access, and so is left out."""
    others = other_side.resources if other_side else {}
    public_pools = {
        _pool(each) for each in others.values() if other_side and is_public(other_side, each)
    }
    for resource in stack.resources.values():
        name, on, is_kept = resource.name, (resource.address,), resource.address in others
        if is_public(stack, resource) and (is_kept or _pool(resource) not in public_pools):
            yield Permission("network", "internet", "public address", on, name)
        if stack.known(resource.values.get("port_security_enabled")) is False:
            yield Permission("network", "anyone", "no port security", on, name)
        if is_kept:
            for group in groups_of(stack, resource):
                yield Permission("network", f"peers of {group}", "that group's rules", on, name)
            for identity in _identities(stack, resource):
                yield Permission("IAM", name, "runs as", (identity,), identity)


def _pool(resource: Resource) -> str:
    return resource.address.rstrip("0123456789[]")


def is_public(stack: Stack, resource: Resource) -> bool:
    values = resource.values
    match resource.type:
        case "aws_eip" | "openstack_networking_floatingip_v2":
            return True
        case "aws_instance":
            return is_true(stack.known(values.get("associate_public_ip_address")))
        case "aws_lb":
            return not is_true(stack.known(values.get("internal")))
        case "google_compute_forwarding_rule":
            return not str(stack.known(values.get("load_balancing_scheme"))).startswith("INTERNAL")
    interfaces = (
        blocks(values.get("network_interface")) if resource.type in _GOOGLE_MACHINES else []
    )
    return any(
        blocks(each.get(key))
        for each in interfaces
        for key in ("access_config", "ipv6_access_config")
    )


def _identities(stack: Stack, resource: Resource) -> list[str]:
    if resource.type in _GOOGLE_MACHINES:
        return labels(stack, dig(resource.values, ("service_account", "email")))
    is_instance = resource.type == "aws_instance"
    return labels(stack, resource.values.get("iam_instance_profile")) if is_instance else []
