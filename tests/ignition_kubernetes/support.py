"""Inputs and steps that this module's tests share."""

from tests.support.control_plane import running_cluster

SMALLEST = {
    "internal_endpoint": "https://api.k8s.example.com:6443",
    "etcd_endpoints": "https://10.0.0.11:2379,https://10.0.0.12:2379,https://10.0.0.13:2379",
    "network_plugin": "flannel",
}
ON_AWS = {"cloud_provider": "aws", "network_plugin": "amazon-vpc"}
SSH_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGV4YW1wbGVleGFtcGxlZXhhbXBsZWV4YW1wbGUx me@example"


def pem(kind="CERTIFICATE"):
    """Has the right shape, and no content."""
    return f"-----BEGIN {kind}-----\nAAAA\n-----END {kind}-----\n"


def synth(project, values):
    return project.write("ignition_kubernetes/a.json", SMALLEST | values).synth()


def deploy(project, values, **env):
    """Gives the outputs. A later call changes the same cluster."""
    terraform = synth(project, values).terraform("a", **env)
    if not (terraform.folder / ".terraform").exists():
        terraform.init()
    return terraform.apply().outputs()


def start(folder, outputs, suffix=""):
    return running_cluster(
        folder,
        control_plane=outputs["control_plane_ignition"],
        etcd=list(outputs["etcd_ignition"].values()),
        worker=outputs["worker_ignition"],
        admin_kubeconfig=outputs["admin_kubeconfig_content"],
        suffix=suffix,
    )
