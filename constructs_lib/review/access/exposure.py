"""Ways to become reachable without a new rule: a public address, or another rule's group."""

from collections.abc import Iterator

from constructs_lib.review.access.grants import ADDRESS_PAIR, Permission, labels
from constructs_lib.review.reading.stack import Resource, Stack
from constructs_lib.review.reading.values import (
    Value,
    blocks,
    dig,
    is_true,
    items,
    references,
    whole_number,
)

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
    lists = [resource.values.get(key) for key in keys]
    lists += [each.get("security_groups") for each in _template_interfaces(resource)]
    return [group for listed in lists for group in labels(stack, listed)]


def _template_interfaces(resource: Resource) -> list[dict[str, Value]]:
    is_template = resource.type == "aws_launch_template"
    return blocks(resource.values.get("network_interfaces")) if is_template else []


def exposures(stack: Stack, other_side: Stack | None) -> Iterator[Permission]:
    """A node that joins or leaves its pool changes nobody's access, and so is left out."""
    others = other_side.resources if other_side else {}
    public_pools = {
        pool(each.address) for each in others.values() if other_side and is_public(other_side, each)
    }
    # A NAT gateway takes no connection from outside.
    gateways = (each for each in stack.resources.values() if each.type == "aws_nat_gateway")
    only_outbound = {it.address for each in gateways for it in references(each.values)}
    for resource in stack.resources.values():
        name, on, is_kept = resource.name, (resource.address,), resource.address in others
        is_reachable = is_public(stack, resource) and resource.address not in only_outbound
        if is_reachable and (is_kept or pool(resource.address) not in public_pools):
            yield Permission("network", "internet", "public address", on, name, machine=name)
        if stack.known(resource.values.get("port_security_enabled")) is False:
            yield Permission("network", "anyone", "no port security", on, name, machine=name)
        if is_kept:
            for group in groups_of(stack, resource):
                who = f"peers of {group}"
                yield Permission("network", who, "that group's rules", on, name, machine=name)
            for pair in items(stack.known(resource.values.get("allowed_address_pairs"))):
                # Neutron lets the port use these, and counts them as members of its groups.
                for addresses in labels(stack, dig(pair, ["ip_address"]) or pair):
                    yield Permission("network", addresses, ADDRESS_PAIR, on, name, machine=name)
            for identity in _identities(stack, resource):
                yield Permission("IAM", name, "runs as", (identity,), identity, machine=name)
            for who, how in _metadata_readers(stack, resource):
                yield Permission("IAM", who, how, on, name, machine=name)


def open_metadata(stack: Stack) -> Iterator[Permission]:
    """Where a rule on the nodes keeps pods from the metadata server, only the facts show it."""
    for module_id, facts in stack.facts.items():
        setting = facts.settings.get("pod_metadata_access")
        if setting and setting.value == "true":
            yield Permission("IAM", "pods", "instance metadata", (module_id,), "new nodes")


def pool(name: str) -> str:
    """A machine's name or address without its number."""
    return name.rstrip("0123456789[]")


def _metadata_readers(stack: Stack, resource: Resource) -> Iterator[tuple[str, str]]:
    """EC2's metadata service gives out an instance's credentials and its user data."""
    hops, tokens = (
        stack.known(dig(resource.values, ("metadata_options", key)))
        for key in ("http_put_response_hop_limit", "http_tokens")
    )
    if (whole_number(hops) or 1) > 1:
        yield "pods", "instance metadata"
    if tokens == "optional":
        yield "requests with no token", "instance metadata"


def is_public(stack: Stack, resource: Resource) -> bool:
    values = resource.values
    match resource.type:
        case "aws_eip" | "openstack_networking_floatingip_v2":
            return True
        case "aws_instance":
            return is_true(stack.known(values.get("associate_public_ip_address")))
        case "aws_launch_template":
            wishes = (
                it.get("associate_public_ip_address") for it in _template_interfaces(resource)
            )
            return any(is_true(stack.known(wish)) for wish in wishes)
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
    if resource.type == "aws_launch_template":
        profile = [dig(resource.values, ("iam_instance_profile", key)) for key in ("name", "arn")]
        return [each for named in profile for each in labels(stack, named)]
    is_instance = resource.type == "aws_instance"
    return labels(stack, resource.values.get("iam_instance_profile")) if is_instance else []
