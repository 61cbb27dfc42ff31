"""flannel against real API servers, with the real provider."""

import json

import pytest

from tests.support.kubernetes import bare_cluster

pytestmark = pytest.mark.slow

SMALLEST = {"cluster_cidr": "10.244.0.0/16"}
ACCOUNT = "system:serviceaccount:kube-system:flannel"


def permissions(cluster, user):
    review = {
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SelfSubjectRulesReview",
        "spec": {"namespace": "kube-system"},
    }
    answer = cluster(
        *["create", f"--as={user}", "--validate=false", "--output=json", "--filename=-"],
        input=json.dumps(review),
    )
    return {
        (verb, resource)
        for rule in json.loads(answer.stdout)["status"]["resourceRules"]
        for verb in rule["verbs"]
        for resource in rule["resources"]
    }


def pod_template(cluster, namespace="kube-system"):
    return cluster.get("daemonset", "flannel", f"--namespace={namespace}")["spec"]["template"]


def test_deploy_change_and_destroy(project, cluster):
    env = {"KUBE_CONFIG_PATH": cluster.kubeconfig}
    project.write("flannel/overlay.tfvars", 'cluster_cidr = "10.244.0.0/16"\nvxlan_id = 7\n')
    terraform = project.terraform("overlay", **env)

    project.run("cdktf", "deploy", "--auto-approve", env=env)

    assert terraform.changes() == {}
    stored = cluster.get("configmap", "flannel", "--namespace=kube-system")["data"]
    assert json.loads(stored["net-conf.json"]) == {
        "Network": "10.244.0.0/16",
        "Backend": {"Type": "vxlan", "VNI": 7, "Port": 8472},
    }
    template = pod_template(cluster)
    pod = template["spec"]
    assert (pod["hostNetwork"], pod["serviceAccountName"]) == (True, "flannel")
    assert [len(each["volumeMounts"]) for each in pod["initContainers"]] == [1, 2]
    (daemon,) = pod["containers"]
    assert daemon["securityContext"]["privileged"] is False
    assert daemon["securityContext"]["capabilities"] == {"add": ["NET_ADMIN", "NET_RAW"]}
    assert "limits" not in daemon["resources"]
    assert permissions(cluster, ACCOUNT) - permissions(cluster, f"{ACCOUNT}-other") == {
        ("get", "pods"),
        ("get", "nodes"),
        ("list", "nodes"),
        ("watch", "nodes"),
        ("patch", "nodes/status"),
    }
    outputs = terraform.outputs()
    assert outputs.keys() == {
        "cluster_role",
        "cluster_role_binding",
        "configmap",
        "daemonset",
        "service_account",
    }
    assert outputs["daemonset"]["metadata"] == [{"name": "flannel", "namespace": "kube-system"}]
    assert (project.folder / "tfstate/overlay.tfstate").exists()
    assert (project.folder / "tfstate").stat().st_mode & 0o077 == 0

    edited = 'cluster_cidr = "10.244.0.0/16"\nvxlan_id = 8\nlabels = { team = "net" }\n'
    project.write("flannel/overlay.tfvars", edited).synth()
    assert {tuple(actions) for actions in terraform.changes().values()} == {("update",)}
    terraform.apply()
    assert pod_template(cluster)["metadata"]["annotations"] != template["metadata"]["annotations"]

    project.run("cdktf", "destroy", "--auto-approve", env=env)

    kinds = "daemonset,configmap,serviceaccount,clusterrole,clusterrolebinding"
    assert cluster.get(kinds, "--all-namespaces", "--selector=app=flannel")["items"] == []


def test_own_namespace_and_existing_role(project, cluster):
    settings = {"providers": {"kubernetes": {"config_path": str(cluster.kubeconfig)}}}
    values = SMALLEST | {
        "daemonset_name": "overlay",
        "labels": {},
        "namespace": "kube-flannel",
        "create_namespace": True,
        "create_cluster_role": False,
        "cluster_role_name": "system:node",
        "stack": settings,
    }
    terraform = project.write("flannel/a.json", values).synth().terraform("a").init().apply()

    labels = cluster.get("namespace", "kube-flannel")["metadata"]["labels"]
    assert labels["pod-security.kubernetes.io/enforce"] == "privileged"
    assert cluster.get("clusterrolebinding", "overlay")["roleRef"]["name"] == "system:node"
    assert terraform.outputs()["cluster_role"]["id"] == "system:node"
    assert terraform.changes() == {}


def test_the_policy_admits_the_pod_on_1_24(project, tmp_path):
    values = SMALLEST | {
        "kubernetes_version": "1.24",
        "flannel_image": "rancher/mirrored-flannelcni-flannel:v0.17.0",
        "flannel_cni_plugin_image": "rancher/mirrored-flannelcni-flannel-cni-plugin:v1.0.1",
    }
    project.write("flannel/old.json", values).synth()
    enforced = "--enable-admission-plugins=PodSecurityPolicy"
    with bare_cluster(tmp_path, enforced, program="kube-apiserver-1.24") as cluster:
        terraform = project.terraform("old", KUBE_CONFIG_PATH=cluster.kubeconfig).init().apply()

        assert terraform.changes() == {}
        assert terraform.outputs()["pod_security_policy"]["id"] == "flannel"
        assert ("use", "podsecuritypolicies") in permissions(cluster, ACCOUNT)
        spec = pod_template(cluster)["spec"]
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "probe"}, "spec": spec}
        cluster("create", "--namespace=kube-system", "--filename=-", input=json.dumps(pod))
        admitted = cluster.get("pod", "probe", "--namespace=kube-system")
        assert admitted["metadata"]["annotations"]["kubernetes.io/psp"] == "flannel"


@pytest.mark.parametrize("program", ["terraform", "tofu"])
@pytest.mark.parametrize("version", ["~> 2.37.0", "~> 3.0"])
def test_validates_without_warnings(project, program, version):
    project.write("flannel/a.json", SMALLEST).synth()

    assert project.terraform("a", program).init(kubernetes=version).validate() == []
