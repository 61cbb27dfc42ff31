"""An edit to every input, for the sweep and for the check that no input is ignored.

Each edit is made to the smallest cluster on which it has an effect, as a plan's time grows with it.
"""

import functools

from tests.k3s_openstack.clusters import ADDONS, LOGIN, NEW_NETWORK, PUBLIC, SMALLEST, authority
from tests.support.sweep import Try

POOLS = "cluster_agent_node_pools"
URL = "https://example.com/other"
RANGE = "192.0.2.0/24"
FLOATING_IPS = "floatingip_v2"


def refused(**values):
    return Try(values, refused=True)


def inside(*keys, **values):
    """Edits by path, for the inputs of the object at these keys. The second is a map's key."""

    def nested(name, value):
        return functools.reduce(lambda inner, key: {key: inner}, [name, *keys[::-1]], value)

    return {".".join([*keys[:1], name]): nested(name, value) for name, value in values.items()}


def on_pool(pool, **values):
    return {POOLS: {pool: values}}


NODE_SETTINGS = {
    "availability_zone": "b",
    "network_id": "network-2",
    "subnet_id": "subnet-2",
    "image_name": "other",
    "image_id": "image-2",
    "image_scsi_bus": True,
    "flavor_name": "m1.large",
    "boot_volume_size": 20,
    "ephemeral_data_volume": True,
    "data_volume_type": "fast",
    "data_volume_availability_zone": "b",
    "server_group_policy": "none",
    "k3s_install_url": URL,
    "instance_properties": {"a": "b"},
    "allowed_address_cidrs": ["0.0.0.0/0"],
}

LARGE = {
    **PUBLIC,
    **ADDONS,
    "kubernetes_version": "1.35",
    "cluster_servers": 3,
    "k3s_master_load_balancer": True,
    "cluster_enable_ipv6": True,
    "cloud_controller_manager_cluster_cidr": "10.42.0.0/16",
    POOLS: {"a": {"size": 1}},
}
TO_LARGE = {
    **inside(
        cluster_name="other",
        cluster_init=False,
        cluster_node_domain="example.com",
        cluster_servers_floating_ip=True,
        cluster_load_balancer_provider="ovn",
        cluster_api_allowed_cidrs=RANGE,
        cluster_node_port_allowed_cidrs=RANGE,
        cluster_enable_ipv6=False,
        cluster_allow_remote_prefix_v6="2001:db8::/48",
        addons={"web": {"chart": "web", "repository": URL, "version": "1.0.0"}},
        openstack_auth_url=URL,
        openstack_region="other",
        openstack_application_credential_id="other",
        openstack_application_credential_secret="__TF_VAR_own__",
        cloud_provider_repository=URL,
        cloud_controller_manager=False,
        cloud_controller_manager_version="2.35.4",
        cloud_controller_manager_router_id="router-1",
        cloud_controller_manager_cluster_cidr="10.8.0.0/16",
        cloud_controller_manager_lb_monitor=False,
        cloud_controller_manager_ingress_hostname=True,
        cloud_controller_manager_values={"a": "b"},
        cinder_csi=False,
        cinder_csi_version="2.35.5",
        cinder_csi_values={"a": "b"},
        cilium_cni=False,
        cilium_cni_repository=URL,
        cilium_cni_chart="other",
        cilium_cni_version="1.20.1",
        system_upgrade_controller=False,
        system_upgrade_controller_repository=URL,
        system_upgrade_controller_version="0.6.0",
        system_upgrade_controller_values={"a": "b"},
    ),
    "kubernetes_version": [{"kubernetes_version": "1.36"}, refused(kubernetes_version="1.37")],
    "cluster_servers": [Try({"cluster_servers": 2}, removes="server3"), refused(cluster_servers=1)],
    "cluster_floating_ip_pool": Try({"cluster_floating_ip_pool": "other"}, removes=FLOATING_IPS),
    "cluster_server1_floating_ip": Try(
        {"cluster_server1_floating_ip": False}, removes=FLOATING_IPS
    ),
    "k3s_master_load_balancer": Try({"k3s_master_load_balancer": False}, removes="cluster_api"),
    "k3s_master_load_balancer_floating_ip": Try(
        {"k3s_master_load_balancer_floating_ip": False}, removes=FLOATING_IPS
    ),
    "cilium_cni_values": [
        {"cilium_cni_values": {"tunnelProtocol": "vxlan", "hubble": {"enabled": False}}},
        refused(cilium_cni_values={"routingMode": "native"}),
    ],
}

SMALL = PUBLIC | {
    "cluster_k3s_channel": "v1.35",
    "cluster_etcd_s3": {"bucket": "a"},
    "extra_files": {"/etc/a": {"content": "a"}},
    POOLS: {"a": {"size": 2, "subnet_id": "subnet-1"}},
}
TO_SMALL = {
    **inside(**{f"cluster_{name}": value for name, value in NODE_SETTINGS.items()}),
    **inside(POOLS, "a", **NODE_SETTINGS, floating_ip=True, k3s_args=["--debug"]),
    **inside("extra_files", "/etc/a", content="b", mode="0755", roles=["worker"]),
    **inside(
        "cluster_etcd_s3",
        bucket="b",
        endpoint="s3.example.com",
        region="b",
        folder="b",
        schedule="@daily",
        retention=9,
        access_key="__TF_VAR_own__",
        secret_key="__TF_VAR_own__",
    ),
    **inside(
        cluster_server_taint=True,
        cluster_key_pair="ops",
        cluster_instance_stop_before_destroy=False,
        cluster_ssh_allowed_cidrs=RANGE,
        cluster_allow_all_node_traffic=True,
        cluster_k3s_agent_args=["--debug"],
        cluster_k3s_agent_config={"debug": True},
        cluster_registry_mirrors={"*": URL},
        k3s_master_load_balancer=True,
        oidc_login=LOGIN,
    ),
    "create_network": NEW_NETWORK | on_pool("a", subnet_id=None),
    "cluster_k3s_channel": [{"cluster_k3s_channel": "v1.36"}, refused(cluster_k3s_channel="v1.34")],
    "cluster_k3s_version": [
        {"cluster_k3s_version": "v1.35.4+k3s1"},
        refused(cluster_k3s_channel=None, cluster_k3s_version="v1.37.2+k3s1"),
    ],
    "cluster_servers": [{"cluster_servers": 2}, refused(cluster_servers=3)],
    "cluster_data_volume_size": [
        {"cluster_data_volume_size": 20},
        refused(cluster_data_volume_size=5),
    ],
    "cluster_k3s_args": [
        {"cluster_k3s_args": ["--debug"]},
        refused(cluster_k3s_args=["--cluster-domain=example.com"]),
    ],
    "cluster_k3s_server_args": [
        {"cluster_k3s_server_args": ["--disable=metrics-server"]},
        refused(cluster_k3s_server_args=["--disable-kube-proxy"]),
    ],
    "cluster_k3s_server_config": [
        {"cluster_k3s_server_config": {"debug": True}},
        refused(cluster_k3s_server_config={"service-cidr": "10.50.0.0/16"}),
    ],
    f"{POOLS}.size": [on_pool("a", size=3), Try(on_pool("a", size=1), removes="a_agent2")],
    f"{POOLS}.data_volume_size": refused(**on_pool("a", data_volume_size=5)),
}

ON_ITS_OWN_NETWORK = {
    **PUBLIC,
    **NEW_NETWORK,
    "kubernetes_version": "1.35",
    "cluster_ephemeral_data_volume": True,
    "oidc_login": LOGIN,
    POOLS: {
        "exact": {"size": 1, "k3s_version": "v1.34.1+k3s1"},
        "channel": {"size": 1, "k3s_channel": "v1.34"},
    },
}
TO_ITS_OWN_NETWORK = {
    **inside("create_network", cidr="10.1.0.0/16", dns_servers=["192.0.2.53"]),
    **inside(
        "oidc_login",
        issuer_url=URL,
        client_id="other",
        ca_certificate=authority(),
        username_claim="email",
        username_prefix="other:",
        groups_claim="teams",
        groups_prefix="other:",
        required_claim="hd=example.com",
        scopes=["groups"],
        group_roles={"readers": ["view"]},
    ),
    "create_network": SMALLEST | {"create_network": None},
    "cluster_floating_ip_pool": Try({"cluster_floating_ip_pool": "other"}, removes=FLOATING_IPS),
    f"{POOLS}.data_volume_size": on_pool("channel", data_volume_size=5),
    f"{POOLS}.k3s_version": [
        on_pool("exact", k3s_version="v1.35.1+k3s1"),
        refused(**on_pool("exact", k3s_version="v1.33.1+k3s1")),
    ],
    f"{POOLS}.k3s_channel": [
        on_pool("channel", k3s_channel="v1.35"),
        refused(**on_pool("channel", k3s_channel="v1.33")),
    ],
}

DEPLOYED = [LARGE, SMALL, ON_ITS_OWN_NETWORK]
EDITS = [TO_LARGE, TO_SMALL, TO_ITS_OWN_NETWORK]
