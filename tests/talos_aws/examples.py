"""Inputs that the Talos tests share."""

SMALLEST = {
    "cluster_name": "demo",
    "region": "eu-west-1",
    "vpc_id": "vpc-0a1b2c3d4e5f67890",
    "talos_api_allowed_cidr": "203.0.113.0/24",
    "kubernetes_api_allowed_cidr": "203.0.113.0/24",
}
FLANNEL = {"cni": "flannel", "disable_kube_proxy": False}
CLOUD_PROVIDER = {
    "enable_external_cloud_provider": True,
    "deploy_external_cloud_provider_iam_policies": True,
}


def synth(project, **values):
    """The stack "a", from the smallest input and these values."""
    return project.write("talos_aws/a.json", SMALLEST | values).synth().stack("a")
