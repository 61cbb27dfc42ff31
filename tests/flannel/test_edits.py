"""Edits to a deployed flannel, planned by the real provider against a real API server."""

import pytest

from tests.support.project import Project
from tests.support.released import as_released, assert_nothing_is_lost
from tests.support.sweep import Sweep, assert_covers_every_input, in_seeded_order

pytestmark = pytest.mark.slow

DEPLOYED = {"cluster_cidr": "10.244.0.0/16", "daemonset_name": "swept", "namespace": "swept"}
DEPLOYED |= {"create_namespace": True, "cluster_role_name": "swept"}
WINDOWS = {"vxlan_id": 4096, "vxlan_port": 4789}
EDITS = {
    "cluster_cidr": {"cluster_cidr": "10.245.0.0/16"},
    "cluster_ipv6_cidr": {"cluster_ipv6_cidr": "fd00:10::/56"},
    "interface": {"interface": "eth1"},
    "mtu": {"mtu": 1400},
    "vxlan_id": {"vxlan_id": 2},
    "vxlan_port": {"vxlan_port": 4789},
    "cluster_role_name": {"cluster_role_name": "other"},
    "create_cluster_role": {"create_cluster_role": False},
    "daemonset_name": {"daemonset_name": "other"},
    "flannel_cni_plugin_image": {"flannel_cni_plugin_image": "a/b:v1"},
    "flannel_image": {"flannel_image": "a/b:v0.28.0"},
    "namespace": {"namespace": "other"},
    "create_namespace": {"create_namespace": False},
    "node_selector_os": WINDOWS | {"node_selector_os": ["linux", "windows"], "flannel_image": "a"},
    "windows_nodes": WINDOWS | {"windows_nodes": True},
    "service_account_name": {"service_account_name": "other"},
    "cluster_role_binding_name": {"cluster_role_binding_name": "other"},
    "configmap_name": {"configmap_name": "other"},
    "selector": {"selector": {"k8s-app": "swept"}},
    "adopt": {"adopt": True},
    "labels": {"labels": {"team": "net"}},
    "kubernetes_version": {"kubernetes_version": "1.34"},
}


@pytest.fixture(scope="module")
def sweep(tmp_path_factory, cluster):
    project = Project(tmp_path_factory.mktemp("sweep") / "project")
    project.write("flannel/a.json", DEPLOYED).synth()
    terraform = project.terraform("a", KUBE_CONFIG_PATH=cluster.kubeconfig).init().apply()
    return Sweep(project, "flannel", DEPLOYED, terraform)


def test_the_sweep_has_every_input():
    assert_covers_every_input("flannel", EDITS)


@pytest.mark.parametrize(("_", "path", "edit"), in_seeded_order(EDITS))
def test_the_plan_the_class_and_the_review_agree(sweep, _, path, edit):
    sweep.check(path, edit)


def test_the_first_state_format_opens_whole(project, cluster):
    as_released(project, "flannel", "overlay")
    terraform = project.terraform("overlay", KUBE_CONFIG_PATH=cluster.kubeconfig).init().apply()

    project.synth()

    assert_nothing_is_lost(terraform.plan())
