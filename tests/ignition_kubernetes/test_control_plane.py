"""The generated configs start real control planes, on the oldest and newest minor at hand."""

from types import SimpleNamespace

import pytest
import yaml

from constructs_lib.model.versions import minor_of
from constructs_lib.model.versions.kubernetes import REMOVED_FLAGS
from tests.ignition_kubernetes.support import ON_AWS, deploy, start
from tests.support.charts import chart_repository, installed
from tests.support.control_plane_checks import CHECKS
from tests.support.ignition import files_of
from tests.support.processes import run, wait_until
from tests.support.project import Project

pytestmark = pytest.mark.slow

CHARTS = {
    "aws_cloud_controller": ("aws-cloud-controller-manager", "0.0.11"),
    "calico": ("tigera-operator", "v3.31.7"),
    "cilium": ("cilium", "1.20.0"),
    "vpc_cni": ("aws-vpc-cni", "1.23.0"),
}
SYSTEM = "--namespace=kube-system"


@pytest.fixture(scope="module")
def charts(tmp_path_factory):
    """The `charts` input for a repository on loopback."""
    with chart_repository(tmp_path_factory.mktemp("charts"), dict(CHARTS.values())) as url:
        yield {name: {"repository": url} for name in CHARTS}


@pytest.fixture(scope="module", params=[("1.34", ""), ("1.31", "-1.31")], ids=["1.34", "1.31"])
def live(request, tmp_path_factory):
    version, suffix = request.param
    folder = tmp_path_factory.mktemp("live")
    project, values = Project(folder / "project"), {"kubernetes_version": version}
    outputs = deploy(project, values)
    second_plan = project.terraform("a").changes()
    with start(folder, outputs, suffix) as cluster:

        def boot(name, **changes):
            """Another control-plane node of the same cluster, after an edit."""
            config = deploy(project, values | changes)["control_plane_ignition"]
            return cluster.another_control_plane(name, config)

        yield SimpleNamespace(cluster=cluster, boot=boot, second_plan=second_plan, version=version)


def values_of(cluster, release, namespace="kube-system"):
    return installed(cluster.admin, release, namespace)[1]


@pytest.mark.parametrize("check", CHECKS)
def test_cluster(live, check):
    check(live.cluster)


def test_a_second_plan_is_empty(live):
    assert live.second_plan == {}


def test_flannel_and_kube_proxy_get_pods_and_the_node_a_range(live):
    admin = live.cluster.admin
    for label in ("app=flannel", "k8s-app=kube-proxy"):
        wait_until(lambda: admin.get("pods", SYSTEM, f"--selector={label}")["items"], label)  # noqa: B023
    spec = wait_until(
        lambda: admin.get("node", "control-plane-1")["spec"].get("podCIDR"), "a range"
    )
    assert spec == "10.244.0.0/24"


def test_kube_proxy_reads_its_config(live, tmp_path):
    stored = live.cluster.admin.get("configmap", "kube-proxy", SYSTEM)["data"]
    (tmp_path / "given").write_text(stored["config.yaml"])

    result = run(
        f"kube-proxy{live.cluster.suffix}",
        f"--config={tmp_path / 'given'}",
        f"--write-config-to={tmp_path / 'read'}",
    )

    assert "strict" not in result.stderr
    read = yaml.safe_load((tmp_path / "read").read_text())
    assert (read["clusterCIDR"], read["mode"]) == ("10.244.0.0/16", "iptables")


def test_a_reboot_does_not_undo_later_changes(live):
    admin = live.cluster.admin
    admin("patch", "service", "kube-dns", SYSTEM, '--patch={"spec":{"selector":{"k8s-app":"x"}}}')

    live.cluster.install_addons()

    assert admin.get("service", "kube-dns", SYSTEM)["spec"]["selector"] == {"k8s-app": "x"}


def test_the_aws_addons_install(live, charts):
    cluster = live.cluster
    node = live.boot("aws", **ON_AWS, enable_calico=True, annotate_pod_ip=True, charts=charts)

    cluster.install_addons(node)

    assert values_of(cluster, "aws-vpc-cni")["env"] == {
        "ANNOTATE_POD_IP": "true",
        "ENABLE_PREFIX_DELEGATION": "true",
    }
    controller = values_of(cluster, "aws-cloud-controller-manager")
    assert minor_of(controller["image"]["tag"]) == minor_of(live.version)
    calico = values_of(cluster, "calico", "tigera-operator")
    assert calico["installation"]["cni"] == {"type": "AmazonVPC"}


def test_cilium_installs_even_after_a_node_died_installing_it(live, charts):
    cluster = live.cluster
    manifest = {"content": "kind: Mistake\n"}
    node = live.boot(
        "cilium",
        network_plugin="cilium-vxlan",
        charts=charts,
        extra_files={"/etc/kubernetes/addons/a-mistake.yaml": manifest},
    )
    record = "sh.helm.release.v1.cilium.v1"
    cluster.admin("create", "secret", "generic", record, SYSTEM)
    labels = ["owner=helm", "name=cilium", "status=pending-install", "createdAt=1"]
    cluster.admin("label", "secret", record, SYSTEM, *labels)

    # The mistake fails the unit, so that it runs again, but holds nothing else up.
    assert cluster.install_addons(node, check=False).returncode == 1
    node.path("/etc/kubernetes/addons/a-mistake.yaml").unlink()
    cluster.install_addons(node)

    values = values_of(cluster, "cilium")
    assert (values["k8sServiceHost"], values["k8sServicePort"]) == ("api.k8s.example.com", 6443)
    (release,) = cluster.admin.get("secrets", SYSTEM, "--selector=name=cilium")["items"]
    assert release["metadata"]["labels"]["status"] == "deployed"
    assert not any("kube-proxy" in path for path in files_of(node.config))


def test_the_table_of_removed_flags_matches_the_programs(live):
    for program, flags in REMOVED_FLAGS.items():
        for flag, removed in flags.items():
            answer = run(program + live.cluster.suffix, f"--{flag}=1", "--version", check=False)
            is_unknown = "unknown flag" in answer.stdout + answer.stderr
            assert is_unknown == (removed <= minor_of(live.version)), (program, flag)
