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
NATIVE = {"cilium_values": {"routingMode": "native", "ipv4NativeRoutingCIDR": "100.64.0.0/14"}}
EVERYTHING = CLOUD_PROVIDER | {
    "tags": {"team": "platform"},
    "ami_id": "ami-0a1b2c3d",
    "vpc_cidr": "10.0.0.0/16",
    "private_nodes": True,
    "subnet_ids": ["subnet-0a", "subnet-0b"],
    "reset_on_destroy": "all",
    "allow_all_node_traffic": True,
    "metadata_options": {"http_protocol_ipv6": "enabled", "instance_metadata_tags": "disabled"},
    "worker_groups": [
        {"name": "1gpu.Large", "spot": True, "labels": {"a": "b"}, "taints": ["a=b:NoSchedule"]}
    ],
}
NEW_NETWORK = {"vpc_id": None, "create_network": True}
LOGIN = {"issuer_url": "https://id.example.com", "client_id": "kubernetes"}
CERTIFICATE = "-----BEGIN CERTIFICATE-----\nQUJD\n-----END CERTIFICATE-----\n"
ON_LOGIN = {
    "issuer_url": "https://login.example.com",
    "client_id": "other",
    "ca_certificate": CERTIFICATE,
    "username_claim": "email",
    "username_prefix": "people:",
    "groups_claim": "teams",
    "groups_prefix": "teams:",
    "required_claim": "hd=example.com",
    "group_roles": {"admins": ["cluster-admin"]},
}
POLICY = "arn:aws:iam::123456789012:policy/own"
WEB = {
    "name": "web",
    "spot": True,
    "labels": {"example.com/tier": "web"},
    "taints": ["web=only:NoSchedule", "gpu:NoExecute"],
    "autoscaling": {"min_count": 2, "max_count": 9, "other_instance_types": ["m6i.large"]},
}
FIRST_DAY = (
    NEW_NETWORK
    | CLOUD_PROVIDER
    | {
        "private_nodes": True,
        "ebs_csi": True,
        "metrics_server": True,
        "oidc_login": LOGIN,
        "iam_policy_arns_worker": [POLICY],
        "worker_groups": [WEB, {"name": "fixed", "count": 1}],
    }
)


def synth(project, **values):
    """The stack "a", from the smallest input and these values."""
    return project.write("talos_aws/a.json", SMALLEST | values).synth().stack("a")
