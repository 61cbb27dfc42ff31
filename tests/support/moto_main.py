"""moto's server, with some answers corrected to be AWS's."""

import xmltodict
from moto.autoscaling.models import FakeAutoScalingGroup, InstanceState
from moto.ec2.models.instances import Instance
from moto.ec2.models.launch_templates import LaunchTemplate
from moto.ec2.models.security_groups import SecurityGroupRule
from moto.ec2.utils import parse_user_data
from moto.iam.access_control import IAMPolicyStatement
from moto.s3.responses import S3Response
from moto.server import main

_attach_interfaces = Instance.prep_nics
_create_version = LaunchTemplate.create_version
_join_group = InstanceState.__init__
_update_group = FakeAutoScalingGroup.update
_put_bucket = S3Response._bucket_response_put


def _attach_and_take_groups(instance, *arguments, **options):
    """An instance has the security groups of its first interface."""
    _attach_interfaces(instance, *arguments, **options)
    instance.security_groups = list(instance.nics[0].group_set)


def _description(rule):
    """A rule whose source is a group has one too."""
    return (rule.ip_range or rule.source_group).get("Description")


def _put_bucket_with_tags(response, request, name, query):
    """A new bucket has the tags that it was made with."""
    answer = _put_bucket(response, request, name, query)
    if not query and response.body:
        given = xmltodict.parse(response.body, force_list=["Tag"])["CreateBucketConfiguration"]
        tags = (given.get("Tags") or {}).get("Tag", ())
        response.backend.put_bucket_tagging(name, {tag["Key"]: tag["Value"] for tag in tags})
    return answer


def _create_version_as_given(template, data, description):
    """The template's own tags are no part of a version, and any version's user data can boot."""
    tags = [each for each in data["TagSpecifications"] if each["ResourceType"] != "launch-template"]
    given = {"TagSpecifications": tags, "UserData": parse_user_data(str(data["UserData"]))}
    return _create_version(template, data | given, description)


def _join_as_launched(state, instance, *arguments, **options):
    """A group's machine keeps the template that it came from, and is spot if the group says so."""
    _join_group(state, instance, *arguments, **options)
    group = state.auto_scaling_group
    policy = group.mixed_instances_policy
    state.launch_template = dict(policy["LaunchTemplate"]["LaunchTemplateSpecification"])
    if not int(policy["InstancesDistribution"]["OnDemandPercentageAboveBaseCapacity"]):
        instance.lifecycle = "spot"


def _update_what_is_named(group, **changes):
    """An update that does not name the policy leaves it."""
    policy = changes["mixed_instances_policy"] or group.mixed_instances_policy
    # moto adds the name, and then refuses it beside the id.
    policy["LaunchTemplate"]["LaunchTemplateSpecification"].pop("LaunchTemplateName", None)
    _update_group(group, **changes | {"mixed_instances_policy": policy})


def _is_about_someone_else(_, principal):
    """A statement about some roles says nothing of the tests' own user."""
    return principal not in (None, "*")


if __name__ == "__main__":
    Instance.prep_nics = _attach_and_take_groups
    SecurityGroupRule.description = property(_description)
    S3Response._bucket_response_put = _put_bucket_with_tags
    IAMPolicyStatement.is_unknown_principal = _is_about_someone_else
    LaunchTemplate.create_version = _create_version_as_given
    del InstanceState.launch_template
    InstanceState.__init__ = _join_as_launched
    FakeAutoScalingGroup.update = _update_what_is_named
    main()
