"""What the k3s module writes, read without Terraform."""

import re
from pathlib import Path

import pytest
import yaml

from constructs_lib.k3s_openstack import AgentNodePool
from constructs_lib.model.facts_file import read_facts
from tests.k3s_openstack.clusters import ADDONS, CREDENTIALS, LOGIN, PUBLIC, SMALLEST, authority
from tests.k3s_openstack.edits import NODE_SETTINGS, POOLS
from tests.support.addresses import example_addresses
from tests.support.project import read_tree


def synth(project, values):
    return project.write("k3s_openstack/a.json", values).synth().stack("a")


def cilium(**values):
    return {"cilium_cni": True, "cilium_cni_values": values}


def open_ranges(stack):
    rules = stack["resource"]["openstack_networking_secgroup_rule_v2"].values()
    return {
        (rule["protocol"], rule["port_range_min"], rule["remote_ip_prefix"])
        for rule in rules
        if "remote_ip_prefix" in rule
    }


def test_the_examples_addresses(project):
    promised = Path(__file__).with_name("addresses.txt").read_text().split()

    assert example_addresses(project, "k3s_openstack/k3s.tfvars") == promised


def test_outputs(project):
    outputs = synth(project, SMALLEST)["output"]
    secret = {"kubeconfig", "client_key", "cluster_token", "cluster_join_token", "node_settings"}

    assert {name for name in outputs if "sensitive" in outputs[name]} == secret
    assert outputs.keys() - secret == {
        *("cluster_name", "k3s_url", "secgroup_id", "cluster_ca_certificate", "client_certificate"),
        *(
            f"{role}_node_{ips}"
            for role in ("servers", "agents")
            for ips in ("ips", "external_ips")
        ),
    }


def test_only_the_named_ranges_get_in(project):
    api = ("tcp", 6443, "203.0.113.0/24")
    assert open_ranges(synth(project, PUBLIC)) == {api}

    more = {
        "cluster_ssh_allowed_cidrs": "192.0.2.0/24",
        "cluster_node_port_allowed_cidrs": "198.51.100.0/24",
        "cluster_k3s_server_args": ["--service-node-port-range=20000-21000"],
    }
    assert open_ranges(synth(project, PUBLIC | more)) == {
        api,
        ("tcp", 22, "192.0.2.0/24"),
        ("tcp", 20000, "198.51.100.0/24"),
        ("udp", 20000, "198.51.100.0/24"),
    }


def test_without_a_pool_the_cluster_is_private(project):
    stack = synth(project, SMALLEST | {"k3s_master_load_balancer": True})

    assert [kind for kind in stack["resource"] if "floatingip" in kind] == []
    subnet = "${data.openstack_networking_subnet_v2.cluster_nodes.cidr}"
    assert open_ranges(stack) == {("tcp", 6443, subnet)}


@pytest.mark.parametrize(
    ("provider", "method", "options"),
    [
        ("amphora", "LEAST_CONNECTIONS", {"allowed_cidrs", "timeout_client_data"}),
        ("ovn", "SOURCE_IP_PORT", set()),
    ],
)
def test_each_load_balancer_provider_gets_only_what_it_takes(project, provider, method, options):
    values = {"k3s_master_load_balancer": True, "cluster_load_balancer_provider": provider}
    resources = synth(project, PUBLIC | values)["resource"]
    listener, pool, monitor = (
        resources[f"openstack_lb_{kind}_v2"]["cluster_api"]
        for kind in ("listener", "pool", "monitor")
    )

    assert listener["protocol"] == pool["protocol"] == monitor["type"] == "TCP"
    assert pool["lb_method"] == method
    assert listener.keys() & {"allowed_cidrs", "timeout_client_data"} == options


def test_removing_or_resizing_a_pool_leaves_the_others_json(project):
    pools = {name: {"size": 1} for name in ("a", "b", "c")}

    def without_b(pools):
        resources = synth(project, PUBLIC | {POOLS: pools})["resource"]
        files = project.files("a")
        blocks = {
            (kind, name): resources[kind][name] for kind in resources for name in resources[kind]
        }
        return (
            {key: body for key, body in blocks.items() if not re.search("_b_|_guard", key[1])},
            {path: text for path, text in files.items() if not re.search("/b/|facts", path)},
        )

    before = without_b(pools)

    assert without_b(pools | {"b": {"size": 3}}) == before
    assert without_b({"c": pools["c"], "a": pools["a"]}) == before


@pytest.mark.parametrize(
    ("values", "release", "controller", "cinder"),
    [
        ({"kubernetes_version": "v1.20"}, "CHANNEL=v1.20", "1.0.2", "1.2.14"),
        ({"kubernetes_version": "1.28.5"}, "VERSION=v1.28.5+k3s1", "2.28.3", "2.28.1"),
        ({"cluster_k3s_version": "v1.37.2+k3s1"}, "VERSION=v1.37.2+k3s1", "2.37.1", "2.37.1"),
    ],
)
def test_one_version_picks_k3s_and_the_charts(project, values, release, controller, cinder):
    synth(project, SMALLEST | ADDONS | values)
    resources = project.stack("a-addons")["resource"]
    releases = resources["helm_release"]

    assert f"INSTALL_K3S_{release}\n" in project.files("a")["cluster/servers/boot.env"]
    assert releases["cluster_cloud-controller-manager"]["version"] == controller
    assert releases["cluster_cinder-csi"]["version"] == cinder
    (secret,) = resources["kubernetes_secret_v1"].values()
    assert ("cloud-config" in secret["data"]) == cinder.startswith("1.")


def test_add_ons_install_in_an_order_that_a_new_cluster_can_take(project):
    synth(project, SMALLEST | ADDONS)
    releases = project.stack("a-addons")["resource"]["helm_release"]

    def after(release):
        found = releases[f"cluster_{release}"]["depends_on"]
        return {address.partition(".cluster_")[2] for address in found} - {"api_ready"}

    groundwork = {"cilium", "cloud-controller-manager"}
    assert (after("cilium"), releases["cluster_cilium"]["wait"]) == (set(), False)
    assert after("cloud-controller-manager") == {"cilium", "cloud_config"}
    assert after("cinder-csi") == groundwork | {"cloud_config"}
    assert after("system-upgrade-controller") == groundwork
    assert after("upgrade-plans") == {"system-upgrade-controller"}


def test_without_kube_proxy_cilium_uses_each_nodes_own_way_to_the_api(project):
    values = {"cilium_cni": True, "cluster_k3s_server_args": ["--disable-kube-proxy"]}
    synth(project, SMALLEST | values)
    chart = yaml.safe_load(project.files("a-addons")["cluster/cilium.values.yaml"])

    assert chart["kubeProxyReplacement"] is True
    assert (chart["k8sServiceHost"], chart["k8sServicePort"]) == ("127.0.0.1", 6444)


@pytest.mark.parametrize(
    ("values", "between_nodes", "is_routed"),
    [
        ({}, {("udp", 8472)}, False),
        ({"cluster_k3s_args": ["--flannel-backend=wireguard-native"]}, {("udp", 51820)}, False),
        ({"cluster_k3s_args": ["--flannel-backend=host-gw"]}, {(None, None)}, True),
        (cilium(tunnelProtocol="geneve"), {("udp", 6081)}, False),
        (cilium(encryption={"enabled": True}), {("udp", 8472), ("esp", None)}, False),
        (
            cilium(encryption={"enabled": True, "type": "wireguard"}),
            {("udp", 8472), ("udp", 51871)},
            False,
        ),
        (cilium(routingMode="native"), {(None, None)}, True),
    ],
)
def test_the_firewall_and_the_ports_follow_the_pod_network(
    project, values, between_nodes, is_routed
):
    resources = synth(project, PUBLIC | values)["resource"]
    rules = resources["openstack_networking_secgroup_rule_v2"].values()
    opened = {(rule.get("protocol"), rule.get("port_range_min")) for rule in rules}

    assert {each for each in opened if each[0] not in ("tcp", "icmp")} == between_nodes
    pairs = resources["openstack_networking_port_v2"]["cluster_server1"].get(
        "allowed_address_pairs"
    )
    assert pairs == ([{"ip_address": "10.42.0.0/16"}] if is_routed else None)


def test_flannel_between_floating_ips_is_admitted(project):
    stack = synth(project, PUBLIC | {"cluster_k3s_args": ["--flannel-external-ip"]})

    address = "${openstack_networking_floatingip_v2.cluster_server1.address}/32"
    assert ("udp", 8472, address) in open_ranges(stack)


@pytest.mark.parametrize(("policy", "members"), [(None, 10), ("anti-affinity", 12), ("none", 0)])
def test_by_default_a_server_group_stays_within_novas_quota(project, policy, members):
    pools = {"a": {"size": 12, "server_group_policy": policy}}
    resources = synth(project, SMALLEST | {POOLS: pools})["resource"]

    assert (
        str(resources["openstack_compute_instance_v2"]).count("servergroup_v2.cluster_a_")
        == members
    )
    assert ("cluster_a_agents" in resources["openstack_compute_servergroup_v2"]) == bool(members)


def test_a_volume_has_no_type_unless_one_is_given(project):
    (volume,) = synth(project, SMALLEST)["resource"]["openstack_blockstorage_volume_v3"].values()

    assert "volume_type" not in volume


def test_an_exact_release_has_its_own_installer(project):
    synth(project, SMALLEST | {"cluster_k3s_version": "v1.36.2+k3s1"})

    assert "/k3s/v1.36.2%2Bk3s1/install.sh\n" in project.files("a")["cluster/servers/boot.env"]


def test_the_default_storage_class_names_cinders_own_zone(project):
    values = {"cinder_csi": True, "cluster_data_volume_availability_zone": "disks"}
    synth(project, SMALLEST | CREDENTIALS | values)
    text = project.files("a-addons")["cluster/cinder-csi.values.yaml"]
    classes = yaml.safe_load(text)["storageClass"]

    assert not classes["delete"]["isDefault"]
    custom = yaml.safe_load_all(classes["custom"])
    (default,) = (each for each in custom if "annotations" in each["metadata"])
    assert (default["reclaimPolicy"], default["parameters"]) == (
        "Delete",
        {"availability": "disks"},
    )


def test_the_facts_name_the_machines_and_disks_of_the_stack(project):
    pools = {"servers": {"size": 2}, "1.x": {"size": 1, "data_volume_size": 0}}
    resources = synth(project, SMALLEST | {"cluster_servers": 3, POOLS: pools})["resource"]
    facts = read_facts(project.files("a")["cluster/facts.yaml"])

    assert [(pool.name, pool.are_etcd_members, len(pool.nodes)) for pool in facts.pools] == [
        ("servers", True, 3),
        ("1.x", False, 1),
        ("servers_agents", False, 2),
    ]
    for part, kind in (("machine", "compute_instance_v2"), ("disk", "blockstorage_volume_v3")):
        patterns = [(getattr(pool, part), pool.nodes) for pool in facts.pools]
        stated = {each.format(node=node) for each, nodes in patterns if each for node in nodes}
        assert stated == {f"openstack_{kind}.{name}" for name in resources[f"openstack_{kind}"]}


def test_literal_secrets_are_never_written_or_shown(project, capsys):
    secrets = {
        "openstack_application_credential_secret": "canary",
        "cluster_etcd_s3": {"bucket": "a", "access_key": "canary", "secret_key": "canary"},
    }
    variables = synth(project, SMALLEST | ADDONS | secrets)["variable"]

    assert variables.keys() == {"etcd_s3_access_key", "etcd_s3_secret_key", "cluster_restore"}
    in_addons = project.stack("a-addons")["variable"]
    assert in_addons["openstack_application_credential_secret"]["sensitive"] is True
    assert "canary" not in capsys.readouterr().out + "".join(read_tree(project.out).values())


def test_a_pool_takes_the_clusters_defaults_and_overrides_each(project):
    settings = NODE_SETTINGS | {
        "data_volume_size": 20,
        "k3s_args": ["--debug"],
        "k3s_channel": "v1.35",
        "k3s_version": "v1.35.4+k3s1",
        "server_group_policy": "affinity",
    }
    assert settings.keys() == AgentNodePool.model_fields.keys() - {"size", "floating_ip"}
    # Each of these would hide another setting.
    for name in ("image_id", "ephemeral_data_volume", "k3s_version"):
        del settings[name]
    defaults = {f"cluster_{name}": value for name, value in settings.items()}
    defaults["cluster_k3s_agent_args"] = defaults.pop("cluster_k3s_args")

    def pools_part(values):
        stack = synth(project, SMALLEST | values)
        blocks = [*stack["resource"].values(), *stack["data"].values()]
        return (
            [body for each in blocks for name, body in each.items() if "cluster_a_" in name],
            {path: text for path, text in project.files("a").items() if "/a/" in path},
        )

    inherited = pools_part(defaults | {POOLS: {"a": {"size": 1}}})

    assert inherited == pools_part({POOLS: {"a": {"size": 1, **settings}}})
    assert inherited != pools_part({POOLS: {"a": {"size": 1}}})


def test_the_login_reaches_only_the_servers_beside_their_own_arguments(project):
    login = LOGIN | {"ca_certificate": authority(), "group_roles": {"ops": "view"}}
    own = {"cluster_k3s_args": ["--kube-apiserver-arg=v=2"], POOLS: {"a": {"size": 1}}}
    written = synth(project, SMALLEST | own | {"oidc_login": login})["locals"]
    files = project.files("a")
    arguments = yaml.safe_load(files["cluster/servers/config.yaml"])["kube-apiserver-arg"]

    path = "/etc/k3s-boot/oidc-ca.crt"
    assert {"oidc-client-id=kubernetes", f"oidc-ca-file={path}", "v=2"} <= set(arguments)
    assert files["cluster/servers/oidc-ca.crt"] == authority()
    # The second holds what makes a running server stale.
    assert {name for name in written if path in str(written[name])} == {
        "cluster_servers_cloud_config",
        "cluster_servers_boot_parts",
    }
    assert "oidc" not in files["cluster/agents/a/config.yaml"]
    assert "oidc:ops" in project.files("a-addons")["cluster/oidc-login.yaml"]
    assert read_facts(files["cluster/facts.yaml"]).login.issuer_url == LOGIN["issuer_url"]


def test_a_users_add_on_waits_for_the_pod_network_and_the_volumes(project):
    chart = {"chart": "web", "repository": "https://charts.example.com", "version": "1.0.0"}
    synth(project, SMALLEST | ADDONS | {"addons": {"web": chart}})

    after = project.stack("a-addons")["resource"]["helm_release"]["cluster_addon_web"]["depends_on"]
    assert {"helm_release.cluster_cilium", "helm_release.cluster_cinder-csi"} <= set(after)


@pytest.mark.parametrize(("chart", "as_argument"), [("1.2.0", True), ("2.24.0", False)])
def test_the_controller_gets_the_clusters_name_where_its_chart_reads_it(
    project, chart, as_argument
):
    synth(project, PUBLIC | ADDONS | {"cloud_controller_manager_version": chart})
    text = project.files("a-addons")["cluster/cloud-controller-manager.values.yaml"]

    assert ("--cluster-name=demo" in text) is as_argument
    assert yaml.safe_load(text)["cluster"] == {"name": "demo"}
