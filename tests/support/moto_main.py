"""moto's server, with two answers corrected to be EC2's. Each would show as drift in a plan."""

from moto.ec2.models.instances import Instance
from moto.ec2.models.security_groups import SecurityGroupRule
from moto.server import main

_attach_interfaces = Instance.prep_nics


def _attach_and_take_groups(instance, *arguments, **options):
    """An instance has the security groups of its first interface."""
    _attach_interfaces(instance, *arguments, **options)
    instance.security_groups = list(instance.nics[0].group_set)


def _description(rule):
    """A rule whose source is a group has one too."""
    return (rule.ip_range or rule.source_group).get("Description")


if __name__ == "__main__":
    Instance.prep_nics = _attach_and_take_groups
    SecurityGroupRule.description = property(_description)
    main()
