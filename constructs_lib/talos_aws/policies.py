"""What each program on the nodes may do in AWS, as IAM policies."""

from typing import Any

from constructs_lib.model.addons import aws_cloud_controller as controller
from constructs_lib.model.addons.aws_ebs_csi import VOLUME_TAG
from constructs_lib.talos_aws.config import TalosConfig

Policy = dict[str, Any]


def policy(*statements: Policy) -> Policy:
    allowed = [{"Effect": "Allow", **each} for each in statements]
    return {"Version": "2012-10-17", "Statement": allowed}


def of_the_cloud_controller(config: TalosConfig) -> Policy:
    for_balancers = {"StringEquals": {"iam:AWSServiceName": "elasticloadbalancing.amazonaws.com"}}
    statements = [
        _anywhere(controller.CONTROL_PLANE_ACTIONS),
        _anywhere({"iam": "CreateServiceLinkedRole"}) | {"Condition": for_balancers},
    ]
    if not config.installs_cloud_controller:
        # The user's own controller may make routes. It does so only on what has the cluster's tag.
        tagged = {"Null": {f"aws:ResourceTag/{config.cluster_tag}": "false"}}
        statements.append(_anywhere(controller.ROUTE_ACTIONS) | {"Condition": tagged})
    return policy(*statements)


def of_workers() -> Policy:
    return policy(_anywhere(controller.WORKER_ACTIONS))


def of_the_autoscaler(config: TalosConfig) -> Policy:
    """AWS cannot narrow a call that describes, so those reach the whole account."""
    describing = {
        "autoscaling": "DescribeAutoScalingGroups DescribeScalingActivities",
        "ec2": "DescribeInstanceTypes",
    }
    resizing = {"autoscaling": "SetDesiredCapacity TerminateInstanceInAutoScalingGroup"}
    groups = _arn(config, "autoscaling", "autoScalingGroup:*")
    return policy(_anywhere(describing), _only(resizing, [groups], _of_the_cluster(config)))


def of_the_ebs_driver(config: TalosConfig) -> Policy:
    """It reaches the volumes that it made. The nodes' root disks are not among them."""
    volumes, instances = (_arn(config, "ec2", f"{kind}/*") for kind in ("volume", "instance"))
    its_own = {f"aws:ResourceTag/{VOLUME_TAG}": config.cluster_name}
    as_its_own = {f"aws:RequestTag/{VOLUME_TAG}": config.cluster_name}
    describing = """
        DescribeAvailabilityZones DescribeInstanceTypes DescribeInstances DescribeVolumeStatus
        DescribeVolumes DescribeVolumesModifications
    """
    # The cloud controller has the same role, and may tag anything. So it could claim any volume.
    no_claiming = {
        "Effect": "Deny",
        "Action": "ec2:CreateTags",
        "Resource": [volumes, instances],
        "Condition": {
            "Null": {"ec2:CreateAction": "true"},
            "StringNotEquals": its_own | _of_the_cluster(config),
        },
    }
    return policy(
        _anywhere({"ec2": describing}),
        _only({"ec2": "CreateVolume"}, [volumes], as_its_own),
        _only({"ec2": "CreateTags"}, [volumes], {"ec2:CreateAction": "CreateVolume"}),
        _only({"ec2": "AttachVolume DeleteVolume DetachVolume ModifyVolume"}, [volumes], its_own),
        _only({"ec2": "AttachVolume DetachVolume"}, [instances], _of_the_cluster(config)),
        no_claiming,
    )


def _anywhere(actions: dict[str, str]) -> Policy:
    return {"Action": controller.iam_actions(actions), "Resource": "*"}


def _only(actions: dict[str, str], resources: list[str], equal: dict[str, str]) -> Policy:
    return _anywhere(actions) | {"Resource": resources, "Condition": {"StringEquals": equal}}


def _of_the_cluster(config: TalosConfig) -> dict[str, str]:
    return {f"aws:ResourceTag/{config.cluster_tag}": "owned"}


def _arn(config: TalosConfig, service: str, resource: str) -> str:
    """With the region, as a cluster in another one may have the same name."""
    partitions = {"cn-": "aws-cn", "us-gov-": "aws-us-gov", "eusc-": "aws-eusc"}
    found = (name for start, name in partitions.items() if config.region.startswith(start))
    return f"arn:{next(found, 'aws')}:{service}:{config.region}:*:{resource}"
