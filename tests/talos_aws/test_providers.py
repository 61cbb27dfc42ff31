"""The output against the oldest and the newest providers, and its add-ons on a real API server."""

import json

import pytest

from constructs_lib.model.addons import (
    aws_cloud_controller,
    aws_cluster_autoscaler,
    aws_ebs_csi,
    cilium,
)
from constructs_lib.model.versions import addons as pins
from constructs_lib.model.versions.aws import CLUSTER_AUTOSCALER_CHART, EBS_CSI_CHART
from tests.support.charts import chart_repository, helm_environment, installed
from tests.support.mocked import write_state
from tests.talos_aws.examples import (
    CLOUD_PROVIDER,
    EVERYTHING,
    FIRST_DAY,
    FLANNEL,
    SMALLEST,
    WEB,
    synth,
)

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("aws", "values"),
    [("5.99.1", FIRST_DAY | {"ami_id": "ami-0a"}), ("5.99.1", EVERYTHING), ("~> 6.0", EVERYTHING)],
    ids=["first day 5", "everything 5", "everything 6"],
)
def test_validates_without_warnings(project, talos, aws, values):
    synth(project, **values)
    talos.rewrite(project.stack_folder("a"))

    assert project.terraform("a").init(aws=aws).validate() == []


def test_inputs_can_come_from_the_users_own_resources(project, talos):
    from cdktf import TerraformStack, TerraformVariable

    from constructs_lib.talos_aws import TalosCluster, TalosConfig

    app = project.app()
    stack = TerraformStack(app, "own")
    texts = (
        "vpc_id",
        "vpc_cidr",
        "ami_id",
        "talos_api_allowed_cidr",
        "iam_instance_profile_worker",
    )
    names = (*texts, "subnet", "type", "tag")
    token = {name: TerraformVariable(stack, name, type="string").string_value for name in names}
    values = {name: token[name] for name in texts} | {
        "subnet_ids": [token["subnet"]],
        "control_plane": {"instance_type": token["type"]},
        "tags": {"a": token["tag"]},
    }
    TalosCluster(stack, "cluster", TalosConfig(**SMALLEST | values))
    app.synth()

    written = (project.stack_folder("own") / "cdk.tf.json").read_text()
    assert [name for name in names if f"var.{name}" not in written] == []
    talos.rewrite(project.stack_folder("own"))
    given = {f"TF_VAR_{name}": "a" for name in names} | {"AWS_ENDPOINT_URL": "http://127.0.0.1:1"}
    terraform = project.terraform("own", **given).init()
    assert terraform.validate() == []
    for cidr, is_refused in ("10.0.0.0/8", False), ("52.0.0.0/16", False), ("0.0.0.0/1", True):
        guard = "-target=terraform_data.cluster_guard_talos_ranges"
        plan = terraform("plan", guard, f"-var=talos_api_allowed_cidr={cidr}", check=False)
        assert (plan.returncode, "internet" in plan.stderr) == (is_refused, is_refused)


def test_add_ons_apply_and_change_from_cilium_to_flannel(project, tmp_path, api):
    kubectl, exported = api
    controller = "aws-cloud-controller-manager"
    charts = {"cilium": pins.CILIUM, controller: pins.AWS_CLOUD_CONTROLLER_CHART}
    charts[aws_cluster_autoscaler.NAME] = CLUSTER_AUTOSCALER_CHART
    charts[aws_ebs_csi.NAME] = EBS_CSI_CHART
    tags = {f"cluster_{name}_tag": "v1.36.1" for name in ("cloud_controller", "cluster_autoscaler")}
    terraform = project.terraform("a-addons", **helm_environment(tmp_path))
    with chart_repository(tmp_path / "charts", charts) as url:

        def deploy(**values):
            synth(project, **CLOUD_PROVIDER, **values)
            write_state(project.folder / "tfstate/a.tfstate", exported | tags)
            path = project.stack_folder("a-addons") / "cdk.tf.json"
            text = path.read_text()
            for addon in cilium, aws_cloud_controller, aws_cluster_autoscaler, aws_ebs_csi:
                text = text.replace(addon.REPOSITORY, url)
            # No controller runs here to say that a DaemonSet is ready.
            stack = json.loads(text)
            for release in stack["resource"]["helm_release"].values():
                release["wait"] = False
            path.write_text(json.dumps(stack))
            terraform.init().apply()

        deploy(allocate_node_cidrs=False, ebs_csi=True, worker_groups=[WEB])

        assert installed(kubectl, "cilium")[1]["ipam"] == {
            "mode": "cluster-pool",
            "operator": {"clusterPoolIPv4PodCIDRList": ["100.64.0.0/14"]},
        }
        assert installed(kubectl, controller)[1]["image"]["tag"].startswith("v1.36.")

        job = kubectl.get("cronjob/etcd-snapshots", "--namespace=kube-system")
        (container,) = job["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
        assert {"name": "BUCKET", "value": "demo-etcd-1"} in container["env"]

        assert installed(kubectl, "cluster-autoscaler")[1]["awsRegion"] == "eu-west-1"
        assert kubectl.get("storageclass/gp3")["parameters"] == {"type": "gp3", "encrypted": "true"}
        driver = kubectl.get("daemonset/ebs-csi-controller", "--namespace=kube-system")
        assert driver["spec"]["template"]["spec"]["hostNetwork"] is True

        deploy(**FLANNEL)

        assert terraform.changes() == {}
        found = kubectl.get("daemonsets,configmaps", "--namespace=kube-system")["items"]
        names = {(each["kind"], each["metadata"]["name"]) for each in found}
        assert ("DaemonSet", "flannel") in names
        assert ("ConfigMap", "cilium") not in names
