"""The AWS cloud controller, from its publisher's chart."""

from constructs_lib.model.addons.chart import Chart
from constructs_lib.model.versions import Minor

REPOSITORY = "https://kubernetes.github.io/cloud-provider-aws"
CHART_VERSION = "0.0.11"

# The controller's minor must be that of Kubernetes.
IMAGE_TAGS = {
    Minor(1, 29): "v1.29.10",
    Minor(1, 30): "v1.30.10",
    Minor(1, 31): "v1.31.9",
    Minor(1, 32): "v1.32.8",
    Minor(1, 33): "v1.33.4",
    Minor(1, 34): "v1.34.3",
    Minor(1, 35): "v1.35.2",
    Minor(1, 36): "v1.36.1",
    Minor(1, 37): "v1.37.0",
}


def aws_cloud_controller_chart(kubernetes: Minor) -> Chart:
    name = "aws-cloud-controller-manager"
    values = {
        "image": {"tag": IMAGE_TAGS[kubernetes]},
        "args": ["--v=2", "--cloud-provider=aws", "--configure-cloud-routes=false"],
        # It starts before the CNI, and a hop limit of 1 keeps other pods from the metadata.
        "hostNetworking": True,
        "tolerations": [{"operator": "Exists", "effect": "NoSchedule"}],
    }
    return Chart(name, REPOSITORY, name, CHART_VERSION, values)


# What the controller's publisher lists as its prerequisites, by AWS service.
CONTROL_PLANE_ACTIONS = {
    "autoscaling": "DescribeAutoScalingGroups DescribeLaunchConfigurations DescribeTags",
    "ec2": """
        AttachVolume AuthorizeSecurityGroupIngress CreateRoute CreateSecurityGroup CreateTags
        CreateVolume DeleteRoute DeleteSecurityGroup DeleteVolume DescribeAvailabilityZones
        DescribeInstanceTopology DescribeInstances DescribeRegions DescribeRouteTables
        DescribeSecurityGroups DescribeSubnets DescribeVolumes DescribeVpcs DetachVolume
        ModifyInstanceAttribute ModifyVolume RevokeSecurityGroupIngress
    """,
    "elasticloadbalancing": """
        AddTags ApplySecurityGroupsToLoadBalancer AttachLoadBalancerToSubnets ConfigureHealthCheck
        CreateListener CreateLoadBalancer CreateLoadBalancerListeners CreateLoadBalancerPolicy
        CreateTargetGroup DeleteListener DeleteLoadBalancer DeleteLoadBalancerListeners
        DeleteTargetGroup DeregisterInstancesFromLoadBalancer DeregisterTargets DescribeListeners
        DescribeLoadBalancerAttributes DescribeLoadBalancerPolicies DescribeLoadBalancers
        DescribeTargetGroups DescribeTargetHealth DetachLoadBalancerFromSubnets ModifyListener
        ModifyLoadBalancerAttributes ModifyTargetGroup RegisterInstancesWithLoadBalancer
        RegisterTargets SetLoadBalancerPoliciesForBackendServer SetLoadBalancerPoliciesOfListener
        SetSecurityGroups
    """,
    "iam": "CreateServiceLinkedRole",
    "kms": "DescribeKey",
}
WORKER_ACTIONS = {
    "ec2": "DescribeInstances DescribeRegions",
    "ecr": """
        BatchCheckLayerAvailability BatchGetImage DescribeRepositories GetAuthorizationToken
        GetDownloadUrlForLayer GetRepositoryPolicy ListImages
    """,
}


def iam_actions(by_service: dict[str, str]) -> list[str]:
    return [f"{service}:{name}" for service, names in by_service.items() for name in names.split()]
