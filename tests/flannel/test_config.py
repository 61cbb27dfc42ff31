"""flannel's inputs, and what they make."""

import json

import pytest
from cdktf import TerraformVariable

from constructs_lib import ClusterStack
from constructs_lib.core.flannel import resources
from constructs_lib.flannel import Flannel, FlannelConfig
from tests.support.inputs import assert_each_input_matters
from tests.support.project import problems

SMALLEST = {"cluster_cidr": "10.244.0.0/16"}
WINDOWS = {"vxlan_id": 4096, "vxlan_port": 4789, "flannel_image": "example.com/flannel:v1"}


def pod(project, **values):
    stack = project.write("flannel/a.json", SMALLEST | values).synth().stack("a")
    return stack["resource"]["kubernetes_daemon_set_v1"]["flannel"]["spec"]["template"]["spec"]


def test_each_input_changes_the_output(project):
    edits = {
        "cluster_cidr": {"cluster_cidr": "10.32.0.0/12"},
        "cluster_ipv6_cidr": {"cluster_ipv6_cidr": "fd00:10::/56"},
        "interface": {"interface": "eth1"},
        "mtu": {"mtu": 1400},
        "vxlan_id": {"vxlan_id": 2},
        "vxlan_port": {"vxlan_port": 4789},
        "cluster_role_name": {"cluster_role_name": "net"},
        "create_cluster_role": {"create_cluster_role": False},
        "daemonset_name": {"daemonset_name": "net"},
        "flannel_cni_plugin_image": {"flannel_cni_plugin_image": "example.com/plugin:v1"},
        "flannel_image": {"flannel_image": "example.com/flannel:v1"},
        "namespace": {"namespace": "net"},
        "create_namespace": ({"namespace": "net"}, {"create_namespace": True}),
        "node_selector_os": (WINDOWS, {"node_selector_os": ["linux", "windows"]}),
        "service_account_name": {"service_account_name": "net"},
        "cluster_role_binding_name": {"cluster_role_binding_name": "net"},
        "configmap_name": {"configmap_name": "net"},
        "selector": {"selector": {"k8s-app": "net"}},
        "adopt": {"adopt": True},
        "labels": {"labels": {"team": "net"}},
        "kubernetes_version": {"kubernetes_version": "v1.24.3"},
    }
    assert_each_input_matters(project, "flannel", SMALLEST, edits, exempt=["windows_nodes"])


def test_that_check_notices_an_edit_that_reaches_only_the_facts_and_a_guard(project, monkeypatch):
    monkeypatch.setattr(resources, "flannel_config_files", lambda _: {})
    others = FlannelConfig.model_fields.keys() - {"cluster_cidr"}
    edits = {"cluster_cidr": {"cluster_cidr": "10.32.0.0/12"}}

    with pytest.raises(AssertionError, match="change nothing"):
        assert_each_input_matters(project, "flannel", SMALLEST, edits, exempt=others)

    assert "10.32.0.0/12" in project.files("a")["flannel/facts.yaml"]
    assert "10.32.0.0/12" in str(project.stack("a"))


def test_dual_stack_the_mtu_and_the_interface_reach_flanneld(project):
    spec = pod(project, cluster_ipv6_cidr="fd00:10::/56", mtu=1400, interface="eth1")

    assert "--iface=eth1" in spec["container"][0]["command"]
    assert json.loads(project.files("a")["flannel/net-conf.json"]) == {
        "Network": "10.244.0.0/16",
        "EnableIPv6": True,
        "IPv6Network": "fd00:10::/56",
        "Backend": {"Type": "vxlan", "VNI": 1, "Port": 8472, "MTU": 1400},
    }


def test_that_check_notices_an_edit_with_no_effect(project):
    others = FlannelConfig.model_fields.keys() - {"vxlan_id"}
    with pytest.raises(AssertionError, match="vxlan_id"):
        assert_each_input_matters(
            project, "flannel", SMALLEST, {"vxlan_id": {"vxlan_id": 1}}, exempt=others
        )


@pytest.mark.parametrize(
    ("values", "field", "advice"),
    [
        ({"cluster_cidr": "10.244.0.0"}, "cluster_cidr", "prefix length"),
        ({"cluster_cidr": "10.244.1.0/16"}, "cluster_cidr", "did you mean 10.244.0.0/16"),
        ({"cluster_cidr": "10.244.0.0/29"}, "cluster_cidr", "/28"),
        ({"cluster_cidr": "fd00::/56"}, "cluster_cidr", "IPv4"),
        ({"cluster_ipv6_cidr": "10.0.0.0/8"}, "cluster_ipv6_cidr", "IPv6"),
        ({"cluster_ipv6_cidr": "fd00::/126"}, "cluster_ipv6_cidr", "/124"),
        ({"cluster_ipv6_cidr": "fd00::/56", "vxlan_id": 10_000}, "vxlan_id", "9999"),
        ({"cluster_ipv6_cidr": "fd00::/56", "mtu": 1300}, "mtu", "1330"),
        ({"interface": "eth1 --etcd-endpoints"}, "interface", "like eth1"),
        ({"vxlan_id": 0}, "vxlan_id", "got 0"),
        ({"vxlan_id": 10_000_000}, "vxlan_id", "9999999"),
        ({"vxlan_port": 65536}, "vxlan_port", "65535"),
        ({"node_selector_os": ["darwin"]}, "node_selector_os.0", "'linux' or 'windows'"),
        ({"node_selector_os": []}, "node_selector_os", "at least 1"),
        ({"windows_nodes": True, "vxlan_port": 4789}, "vxlan_id", "4096"),
        ({"windows_nodes": True, "vxlan_id": 4096}, "vxlan_port", "4789"),
        ({"node_selector_os": ["windows"]}, "node_selector_os", "only on Linux"),
        ({"create_namespace": True}, "create_namespace", "always exists"),
        ({"labels": {"app": "x"}}, "labels.app", "selector"),
        ({"labels": {"a": "x"}, "selector": {"a": "y"}}, "labels.a", "selector"),
        ({"selector": {}}, "selector", "at least 1"),
        ({"daemonset_name": "Flannel"}, "daemonset_name", "lower-case"),
        ({"kubernetes_version": "latest"}, "kubernetes_version", "like 1.36"),
    ],
)
def test_bad_values_are_refused(values, field, advice):
    assert advice in problems(FlannelConfig, **SMALLEST | values)[field]


@pytest.mark.parametrize(("version", "made"), [(None, False), ("1.25", False), ("1.24", True)])
def test_the_policy_exists_only_below_1_25(project, version, made):
    project.write("flannel/a.json", SMALLEST | {"kubernetes_version": version}).synth()
    stack = project.stack("a")

    assert ("kubernetes_pod_security_policy_v1beta1" in stack["resource"]) is made
    assert ("pod_security_policy" in stack["output"]) is made
    assert ("< 3.0.0" in stack["terraform"]["required_providers"]["kubernetes"]["version"]) is made


@pytest.mark.parametrize(
    ("image", "installer", "probed"),
    [
        ("ghcr.io/flannel-io/flannel:v0.28.9", "/opt/bin/install-conf", True),
        ("ghcr.io/flannel-io/flannel:v0.28.6", "/opt/bin/install-conf", False),
        ("rancher/mirrored-flannelcni-flannel:v0.17.0", "cp", False),
        ("example.com:5000/flannel@sha256:" + "0" * 64, "cp", False),
    ],
)
def test_an_image_is_asked_only_for_what_it_has(project, image, installer, probed):
    spec = pod(project, flannel_image=image)

    assert spec["init_container"][1]["command"][0] == installer
    assert ("readiness_probe" in spec["container"][0]) is probed


def test_addresses(project):
    values = SMALLEST | {"namespace": "net", "create_namespace": True}
    resources = project.write("flannel/a.json", values).synth().stack("a")["resource"]

    assert {f"{kind}.{name}" for kind in resources for name in resources[kind]} == {
        "kubernetes_cluster_role_binding_v1.flannel",
        "kubernetes_cluster_role_v1.flannel",
        "kubernetes_config_map_v1.flannel",
        "kubernetes_daemon_set_v1.flannel",
        "kubernetes_namespace_v1.flannel",
        "kubernetes_service_account_v1.flannel",
        "terraform_data.flannel_guard",
    }


@pytest.mark.slow
def test_the_range_and_the_numbers_can_wait_until_apply(project):
    app = project.app()
    stack = ClusterStack(app, "a")
    cidr = TerraformVariable(stack, "cidr", default="10.9.0.0/16").string_value
    vni = TerraformVariable(stack, "vni", type="number", default=9).number_value
    Flannel(stack, "flannel", FlannelConfig(cluster_cidr=cidr, vxlan_id=vni))
    app.synth()

    planned = project.terraform("a").init().plan()["planned_values"]["root_module"]["resources"]

    (config,) = (each["values"]["data"] for each in planned if "config_map" in each["type"])
    assert json.loads(config["net-conf.json"]) == {
        "Network": "10.9.0.0/16",
        "Backend": {"Type": "vxlan", "VNI": 9, "Port": 8472},
    }
