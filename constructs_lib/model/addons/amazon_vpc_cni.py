"""The Amazon VPC CNI, from its publisher's chart."""

from constructs_lib.model.addons.chart import Chart
from constructs_lib.model.traffic import Traffic, between
from constructs_lib.model.versions.kubernetes import Download

REPOSITORY = "https://aws.github.io/eks-charts"
VERSION = "1.23.0"

# How many pods each instance type has addresses for, without prefix delegation.
POD_LIMITS = Download(
    f"https://raw.githubusercontent.com/aws/amazon-vpc-cni-k8s/v{VERSION}/misc/eni-max-pods.txt",
    "sha256-d6c04e22b643c9eb5196451dc87b7ebe544349eb3a90cc7aa3f66b433a966941",
)


def amazon_vpc_cni_chart(*, prefix_delegation: bool, annotate_pod_ip: bool) -> Chart:
    env = {"ENABLE_PREFIX_DELEGATION": str(prefix_delegation).lower()}
    if annotate_pod_ip:
        # Never "false": the chart grants the right to patch pods for any value.
        env["ANNOTATE_POD_IP"] = "true"
    # The policy agent needs a controller that only EKS runs.
    values = {"env": env, "nodeAgent": {"enabled": False}}
    return Chart("aws-vpc-cni", REPOSITORY, "aws-vpc-cni", VERSION, values)


def amazon_vpc_cni_traffic(nodes: tuple[str, ...]) -> list[Traffic]:
    return [between(nodes, "vpc_pods", "Pods use their nodes' network interfaces", "all")]
