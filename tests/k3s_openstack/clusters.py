"""Inputs that the k3s tests share."""

import functools
from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

SMALLEST = {
    "cluster_network_id": "network-1",
    "cluster_subnet_id": "subnet-1",
    "cluster_image_name": "ubuntu-24.04",
}
PUBLIC = SMALLEST | {
    "cluster_name": "demo",
    "cluster_floating_ip_pool": "public",
    "cluster_api_allowed_cidrs": ["203.0.113.0/24"],
}
NEW_NETWORK = {"create_network": {}, "cluster_network_id": None, "cluster_subnet_id": None}
LOGIN = {"issuer_url": "https://id.example.com", "client_id": "kubernetes"}
CREDENTIALS = {
    "openstack_auth_url": "https://keystone.example.com/v3",
    "openstack_region": "north",
    "openstack_application_credential_id": "credential-1",
}
ADDONS = CREDENTIALS | {
    "cloud_controller_manager": True,
    "cinder_csi": True,
    "cilium_cni": True,
    "system_upgrade_controller": True,
}
AWKWARD = "a \"b\" 'c' ${HOME} %{x} $(id) \\n #é\nnext: line"
EVERYTHING = {
    **PUBLIC,
    **ADDONS,
    "cluster_servers": 3,
    "cluster_servers_floating_ip": True,
    "cluster_server_taint": True,
    "cluster_key_pair": "ops",
    "cluster_image_id": "image-1",
    "cluster_instance_properties": {"note": AWKWARD},
    "k3s_master_load_balancer": True,
    "cluster_enable_ipv6": True,
    "cluster_allow_remote_prefix_v6": "2001:db8::/48",
    "cluster_ssh_allowed_cidrs": ["198.51.100.0/24"],
    "cluster_node_port_allowed_cidrs": ["192.0.2.0/24"],
    "cluster_k3s_args": ["--kubelet-arg", f"note={AWKWARD}", "--tls-san", "k8s.example.com"],
    "cluster_k3s_server_args": [
        "--secrets-encryption --disable metrics-server",
        "--etcd-s3-proxy='http://me:__TF_VAR_own__@proxy:3128'",
    ],
    "cluster_registry_mirrors": {"images.example.com": ["https://mirror.example.com"]},
    "cluster_etcd_s3": {"bucket": "snapshots", "endpoint": "s3.example.com", "region": "north"},
    "cloud_controller_manager_router_id": "router-1",
    "cloud_controller_manager_cluster_cidr": "10.42.0.0/16",
    "cinder_csi_values": "storageClass:\n  delete:\n    allowVolumeExpansion: false\n",
    "cilium_cni_values": {"hubble": {"note": AWKWARD, "key": "__TF_VAR_own__"}},
    "cluster_k3s_agent_config": {"vpn-auth": "name=tailscale,joinKey=__TF_VAR_own__"},
    "extra_files": {
        "/etc/motd": {"content": AWKWARD},
        "/etc/own.conf": {"content": "password=__TF_VAR_own__\n", "roles": ["worker"]},
    },
    "cluster_agent_node_pools": {
        "general": {"size": 2},
        "1gpu.Large": {
            "size": 1,
            "availability_zone": "zone b",
            "network_id": "network-2",
            "subnet_id": "subnet-2",
            "image_name": "gpu-image",
            "flavor_name": "g1.large",
            "boot_volume_size": 30,
            "ephemeral_data_volume": True,
            "data_volume_size": 40,
            "server_group_policy": "affinity",
            "floating_ip": True,
            "k3s_args": ["--node-taint", "gpu=true:NoSchedule"],
            "k3s_version": "v1.35.4+k3s1",
            "k3s_install_url": "https://example.com/k3s?a=1&b='2'",
            "instance_properties": {"gpu": "yes"},
            "allowed_address_cidrs": ["10.9.0.1"],
        },
    },
}
SECRETS = {
    "TF_VAR_own": "own 'canary' $x: #\"",
    "TF_VAR_etcd_s3_access_key": "s3-access-canary",
    "TF_VAR_etcd_s3_secret_key": 's3-"secret"-canary',
    "TF_VAR_openstack_application_credential_secret": 'app-"canary";\\#<&>',
}


@functools.cache
def authority():
    """Any certificate, as PEM."""
    key, name = Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string("CN=issuer")
    valid = datetime(2020, 1, 1, tzinfo=UTC), datetime(2120, 1, 1, tzinfo=UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *valid).sign(key, None)
    return certificate.public_bytes(serialization.Encoding.PEM).decode()
