"""What the k3s module accepts and refuses, before any synth."""

import pytest

from constructs_lib.k3s_openstack import K3sConfig
from tests.k3s_openstack.clusters import CREDENTIALS, LOGIN, NEW_NETWORK, PUBLIC, SMALLEST
from tests.support.project import problems

POOLS = "cluster_agent_node_pools"
CONTROLLER = CREDENTIALS | {"cloud_controller_manager": True}
CLUSTER_CIDR = "cloud_controller_manager_cluster_cidr"
SERVER_ARGS = "cluster_k3s_server_args"


def pool(**values):
    return {POOLS: {"a": {"size": 1, **values}}}


def new_network(cidr):
    return NEW_NETWORK | {"create_network": {"cidr": cidr}}


def server_args(*arguments):
    return {SERVER_ARGS: list(arguments)}


@pytest.mark.parametrize(
    ("values", "field", "complaint"),
    [
        ({"cluster_servers": 0}, "cluster_servers", "greater than or equal to 1"),
        ({"cluster_subnet_id": None}, "cluster_subnet_id", "unless create_network"),
        (
            {"create_network": True, "cluster_subnet_id": None},
            "cluster_network_id",
            "is for an existing network",
        ),
        (NEW_NETWORK | pool(network_id="n"), f"{POOLS}.a.network_id", "is for an existing"),
        (
            NEW_NETWORK
            | CONTROLLER
            | {"cloud_controller_manager_router_id": "r", CLUSTER_CIDR: "10.8.0.0/16"},
            "cloud_controller_manager_router_id",
            "is for an existing",
        ),
        (new_network("10.42.128.0/24"), "create_network.cidr", "overlaps the pod range"),
        (new_network("10.43.0.0/24"), "create_network.cidr", "overlaps the Service range"),
        (NEW_NETWORK | server_args("--cluster-cidr=10.0.0.0/14"), "create_network.cidr", "pod"),
        (
            NEW_NETWORK
            | {"cilium_cni": True, "cilium_cni_values": {"ipam": {"mode": "cluster-pool"}}},
            "create_network.cidr",
            "overlaps Cilium's pod range (10.0.0.0/8)",
        ),
        (
            NEW_NETWORK
            | {"cluster_enable_ipv6": True}
            | server_args("--cluster-cidr=fd00::/56 --service-cidr=fd01::/112"),
            "create_network",
            "IPv4",
        ),
        (
            {"oidc_login": LOGIN} | server_args("--kube-apiserver-arg=--oidc-client-id=a"),
            SERVER_ARGS,
            "--oidc-client-id, which cannot stand beside oidc_login",
        ),
        (
            {
                "oidc_login": LOGIN,
                "cluster_k3s_server_config": {"kube-apiserver-arg": "authentication-config=/a"},
            },
            "cluster_k3s_server_config",
            "beside oidc_login",
        ),
        (
            CREDENTIALS
            | {
                "cinder_csi": True,
                "kubernetes_version": "1.20",
                "cluster_data_volume_availability_zone": "b",
            },
            "cinder_csi_version",
            "1.3.7 or later",
        ),
        ({"cluster_init": False}, "cluster_init", "nothing to join"),
        ({"cluster_image_name": None}, "cluster_image_name", "is required"),
        ({"cluster_floating_ip_pool": "public"}, "cluster_api_allowed_cidrs", "is required"),
        (
            PUBLIC | {"cluster_enable_ipv6": True, "cluster_api_allowed_cidrs": "2001:db8::/32"},
            "cluster_api_allowed_cidrs",
            "IPv4 ranges",
        ),
        (
            {
                "cluster_floating_ip_pool": "public",
                "cluster_server1_floating_ip": False,
                "k3s_master_load_balancer": True,
            },
            "cluster_api_allowed_cidrs",
            "is required",
        ),
        ({"cluster_server1_floating_ip": True}, "cluster_server1_floating_ip", "no cluster_float"),
        ({"cluster_servers_floating_ip": True}, "cluster_servers_floating_ip", "no cluster_float"),
        (pool(floating_ip=True), f"{POOLS}.a.floating_ip", "no cluster_floating_ip_pool"),
        ({"cluster_ssh_allowed_cidrs": "::/0"}, "cluster_ssh_allowed_cidrs", "cluster_enable_ipv6"),
        (CONTROLLER | {"openstack_region": None}, "openstack_region", "cloud_controller_manager"),
        (
            CREDENTIALS | {"cinder_csi": True, "openstack_application_credential_id": ""},
            "openstack_application_credential_id",
            "because cinder_csi is true",
        ),
        (CONTROLLER | {"cloud_controller_manager_router_id": "r"}, CLUSTER_CIDR, "is required"),
        (
            CONTROLLER | {CLUSTER_CIDR: "10.8.0.0/16"} | server_args("--cluster-cidr=10.9.0.0/16"),
            CLUSTER_CIDR,
            "make them agree",
        ),
        (server_args("--cluster-cidr=10.43.0.0/16"), SERVER_ARGS, "overlaps"),
        (server_args("--cluster-cidr=10.8.0.0/24") | pool(), SERVER_ARGS, "holds 1 nodes, not 2"),
        (
            {"kubernetes_version": "v1.35", "cluster_k3s_version": "v1.36.2+k3s1"},
            "cluster_k3s_version",
            "contradicts kubernetes_version",
        ),
        (
            {"kubernetes_version": "v1.26", "cluster_k3s_channel": "stable"},
            "cluster_k3s_channel",
            "moves from one Kubernetes minor",
        ),
        ({"kubernetes_version": "v1.19"}, "kubernetes_version", "choose 1.20 to"),
        ({"kubernetes_version": "1.60", "cilium_cni": True}, "cilium_cni_version", "is required"),
        (pool(k3s_version="v1.37.2+k3s1"), f"{POOLS}.a.k3s_version", "cannot join"),
        (
            {"cluster_k3s_version": "v1.36.2+k3s1"} | pool(k3s_version="v1.36.3+k3s1"),
            f"{POOLS}.a.k3s_version",
            "can be newer",
        ),
        (
            {"kubernetes_version": "1.36.2"} | pool(k3s_channel="v1.36"),
            f"{POOLS}.a.k3s_channel",
            "can be newer",
        ),
        (
            server_args("--service-cidr=10.50.0.0/16", "--cluster-dns=10.43.0.10"),
            SERVER_ARGS,
            "an address in the Service range",
        ),
        (
            pool(k3s_args=["--kubelet-arg=cluster-dns=10.96.0.10"]),
            f"{POOLS}.a.k3s_args",
            "10.43.0.10",
        ),
        (server_args("--service-cidr=fd00:43::/112"), SERVER_ARGS, "the same IP families"),
        (
            {"cluster_enable_ipv6": True} | server_args("--cluster-cidr=10.42.0.0/16,fd00:42::/56"),
            SERVER_ARGS,
            "the same IP families",
        ),
        (server_args("--flannel-backend=wireguard"), SERVER_ARGS, "use wireguard-native"),
        (server_args("--flannel-backend=vlxan"), SERVER_ARGS, "one of host-gw"),
        (
            server_args("--disable-kube-proxy")
            | {"cilium_cni": True, "cilium_cni_values": {"kubeProxyReplacement": False}},
            "cilium_cni_values.kubeProxyReplacement",
            "no Service would work",
        ),
        (server_args("--disable-kube-proxy=no"), SERVER_ARGS, "true or false"),
        (server_args("--node-label='a=b"), SERVER_ARGS, "nothing closes"),
        (server_args("--disable=traefik servicelb"), SERVER_ARGS, "quotes around a value"),
        (
            PUBLIC | {"k3s_master_load_balancer_floating_ip": True},
            "k3s_master_load_balancer_floating_ip",
            "there is no load balancer",
        ),
        ({"cluster_volume_size": 5}, "cluster_volume_size", "use cluster_data_volume_size"),
        (
            {"extra_files": {"/etc/rancher/k3s/config.yaml.d/a.yaml": {"content": ""}}},
            "extra_files./etc/rancher/k3s/config.yaml.d/a.yaml.[key]",
            "use cluster_k3s_server_config",
        ),
        (
            {"extra_files": {"/usr/local/lib": {"content": ""}}},
            "extra_files",
            "a file and a folder",
        ),
        ({"extra_files": {"/etc/a": {"content": "a line\n" * 5000}}}, "extra_files", "Nova takes"),
        (pool(k3s_channel="latest"), f"{POOLS}.a.k3s_channel", "ahead of the servers"),
        (pool(network_id="other"), f"{POOLS}.a.subnet_id", "a network of its own"),
        ({POOLS: {"a.b": {"size": 1}, "A_b": {"size": 1}}}, f"{POOLS}.A_b", "same names as a.b"),
        ({"cluster_name": "a" * 60}, "cluster_name", "63 characters"),
        ({POOLS: {"a" * 60: {"size": 1}}}, f"{POOLS}.{'a' * 60}", "63 characters"),
        (
            {"cluster_k3s_args": [f"--kubelet-arg=a={'x' * 50_000}"]},
            "cluster_k3s_args",
            "Nova takes",
        ),
        (pool(k3s_args=[f"--node-label=a={'x' * 50_000}"]), f"{POOLS}.a.k3s_args", "Nova takes"),
        (pool(k3s_args=["--tls-san", "a"]), f"{POOLS}.a.k3s_args", "only servers take"),
        (
            {"cluster_k3s_agent_config": {"disable": "a"}},
            "cluster_k3s_agent_config",
            "only servers",
        ),
        (server_args("--node-lable", "a=b"), SERVER_ARGS, "did you mean --node-label?"),
        (server_args("--tls-san"), SERVER_ARGS, "no value"),
        (server_args("--debug", "yes"), SERVER_ARGS, "a value with no flag after --debug"),
        (server_args("--cluster-init"), SERVER_ARGS, "finds or starts the cluster"),
        (server_args("--node-label=node-role.kubernetes.io/a=b"), SERVER_ARGS, "stops the kubelet"),
        (server_args("--no-deploy=traefik"), SERVER_ARGS, "use --disable"),
        (server_args("--flannel-backend=vxlan") | {"cilium_cni": True}, SERVER_ARGS, "need none"),
        (server_args("--token=canary"), SERVER_ARGS, "Terraform makes tokens"),
        (server_args("--etcd-s3-secret-key", "canary"), SERVER_ARGS, "__TF_VAR_name__"),
        ({"cilium_cni_values": "canary: ["}, "cilium_cni_values", "not valid YAML"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_refused(values, field, complaint):
    found = problems(K3sConfig, **SMALLEST | values)

    assert list(found) == [field]
    assert complaint in found[field]
    assert "canary" not in found[field]


def test_every_mistake_is_reported_at_once():
    values = {"cluster_servers": 0, "cinder_csi": True, "cluster_server1_floating_ip": True}

    assert problems(K3sConfig, **SMALLEST | values).keys() == {
        "cluster_servers",
        "cluster_server1_floating_ip",
        *CREDENTIALS,
    }


@pytest.mark.parametrize(
    "values",
    [
        server_args("--service-cidr=10.50.0.0/16", "--cluster-dns=10.50.0.53"),
        server_args("--kubelet-arg=cluster-dns=169.254.20.10"),
        server_args("--disable=coredns", "--cluster-dns=192.0.2.53"),
        server_args("--flannel-backend=wireguard") | {"kubernetes_version": "1.25"},
        {"cluster_k3s_version": "v1.36.2+k3s1"} | pool(k3s_channel="v1.35"),
    ],
)
def test_what_only_looks_like_a_contradiction_passes(values):
    assert K3sConfig(**SMALLEST | values).model_fields_set >= values.keys()
