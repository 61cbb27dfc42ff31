"""One cluster's life, against moto with the real AWS provider. The tests share its one apply."""

import base64
import gzip
import json
import random
from pathlib import Path

import pytest
import yaml

from tests.support.moto import AMIS, moto_server
from tests.support.processes import run
from tests.support.project import Project
from tests.support.talos import CREDENTIALS, stand_in_address
from tests.talos_aws.examples import CLOUD_PROVIDER, SMALLEST

pytestmark = pytest.mark.slow

AWKWARD = 'say "hi" ${HOME} %{x} \\n'
GENERAL = {"name": "general", "count": 2, "disk_size": 80, "tags": {"team": "apps"}}
BATCH = {"name": "batch", "count": 1, "spot": True}
VALUES = CLOUD_PROVIDER | {
    "tags": {"team": "platform", "note": AWKWARD},
    "kubernetes_api_allowed_cidr": ["203.0.113.0/24", "198.51.100.7/32"],
    "vpc_cidr": "10.0.0.0/16",
    "control_plane": {"tags": {"tier": "control"}},
    "worker_groups": [GENERAL, BATCH],
    "config_patch_files": ["patches/sysctls.yaml"],
}
PATCH = "machine:\n  sysctls:\n    net.core.somaxconn: '4096'\n"
NODES = [f"control_plane_{n}" for n in range(3)]
NODES += ["worker_general_0", "worker_general_1", "worker_batch_0"]


def applied(node):
    return stand_in_address(f"talos_machine_configuration_apply.cluster_{node}")


CONFIGS_ONLY = {applied(node): ["update"] for node in NODES}


class Deployment:
    def __init__(self, folder, aws, talos):
        self.aws, self._talos = aws, talos
        self.project = Project(folder / "project")
        self.terraform = self.project.terraform("demo", **aws.env)

    def edit(self, patch=PATCH, **changes):
        values = SMALLEST | VALUES | {"vpc_id": self.aws.vpc_id} | changes
        self.project.write("talos_aws/patches/sysctls.yaml", patch)
        self.project.write("talos_aws/demo.json", values).synth()
        self._talos.rewrite(self.project.stack_folder("demo"))
        return self.terraform

    def changes(self, *arguments, **edit):
        """Nothing but Terraform changes this account, so there is nothing to refresh."""
        return self.edit(**edit).changes("-refresh=false", *arguments)

    def instances(self):
        running = [{"Name": "instance-state-name", "Values": ["running"]}]
        found = self.aws.ec2.describe_instances(Filters=running)["Reservations"]
        return {tags_of(one)["Name"]: one for each in found for one in each["Instances"]}

    def groups(self):
        found = self.aws.ec2.describe_security_groups()["SecurityGroups"]
        return {each["GroupName"]: each for each in found if each["GroupName"] != "default"}

    def balancers(self):
        found = self.aws.client("elbv2").describe_load_balancers()["LoadBalancers"]
        return {each["LoadBalancerName"]: each for each in found}


def tags_of(described):
    return {tag["Key"]: tag["Value"] for tag in described.get("Tags", [])}


@pytest.fixture(scope="module")
def deployed(tmp_path_factory, talos):
    """Ends with a destroy that must leave nothing."""
    folder = tmp_path_factory.mktemp("deploy")
    with moto_server(folder) as aws:
        deployment = Deployment(folder, aws, talos)
        deployment.edit().init().apply("-parallelism=30")
        yield deployment
        paths = [path for name, path in deployment.terraform.outputs().items() if "path" in name]
        deployment.edit()("destroy", "-auto-approve", "-refresh=false", "-parallelism=30")
        assert (deployment.instances(), deployment.groups(), deployment.balancers()) == ({}, {}, {})
        assert aws.client("iam").list_roles()["Roles"] == []
        assert [Path(path).exists() for path in paths] == [False, False]


def test_only_the_named_ranges_get_in_and_only_at_the_balancer(deployed):
    groups = deployed.groups()
    role = {group["GroupId"]: name.removeprefix("demo-") for name, group in groups.items()}

    def rules(direction):
        return {
            (role[group["GroupId"]], rule["IpProtocol"], rule.get("FromPort", -1), peer)
            for group in groups.values()
            for rule in group[direction]
            for peer in [each["CidrIp"] for each in rule["IpRanges"]]
            + [role[each["GroupId"]] for each in rule["UserIdGroupPairs"]]
        }

    assert rules("IpPermissions") == {
        ("public-lb", "tcp", 443, "203.0.113.0/24"),
        ("public-lb", "tcp", 443, "198.51.100.7/32"),
        ("public-lb", "tcp", 50000, "203.0.113.0/24"),
        ("internal-lb", "tcp", 443, "node"),
        ("control-plane", "tcp", 6443, "public-lb"),
        ("control-plane", "tcp", 6443, "internal-lb"),
        ("control-plane", "tcp", 6443, "node"),
        ("control-plane", "tcp", 50000, "public-lb"),
        ("control-plane", "tcp", 50001, "node"),
        ("control-plane", "tcp", 2379, "control-plane"),
        ("node", "tcp", 50000, "control-plane"),
        ("node", "tcp", 10250, "node"),
        ("node", "udp", 8472, "node"),
        ("node", "tcp", 4240, "node"),
        ("node", "tcp", 4244, "node"),
        ("node", "icmp", -1, "node"),
    }
    assert rules("IpPermissionsEgress") == {
        ("node", "-1", -1, "0.0.0.0/0"),
        ("public-lb", "tcp", 6443, "control-plane"),
        ("public-lb", "tcp", 50000, "control-plane"),
        ("internal-lb", "tcp", 6443, "control-plane"),
    }
    owned = [name for name in groups if "kubernetes.io/cluster/demo" in tags_of(groups[name])]
    assert owned == ["demo-node"]


def test_instances(deployed):
    instances = deployed.instances()
    first, worker = instances["demo-control-plane-0"], instances["demo-worker-group-general-1"]

    assert len(instances) == len(NODES)
    assert tags_of(first) == {
        "Name": "demo-control-plane-0",
        "kubernetes.io/cluster/demo": "owned",
        "note": AWKWARD,
        "team": "platform",
        "tier": "control",
    }
    assert tags_of(worker)["team"] == "apps"
    assert instances["demo-worker-group-batch-0"]["InstanceLifecycle"] == "spot"
    assert first["IamInstanceProfile"]["Arn"].endswith("/demo-eu-west-1-control-plane")
    assert worker["IamInstanceProfile"]["Arn"].endswith("/demo-eu-west-1-worker")
    assert [group["GroupName"] for group in worker["SecurityGroups"]] == ["demo-node"]
    for name, instance in instances.items():
        metadata = instance["MetadataOptions"]
        assert (metadata["HttpTokens"], metadata["HttpPutResponseHopLimit"]) == ("required", 1)
        assert instance["ImageId"] == AMIS["v1.14.4"]
        (disk,) = instance["BlockDeviceMappings"]
        (volume,) = deployed.aws.ec2.describe_volumes(VolumeIds=[disk["Ebs"]["VolumeId"]])[
            "Volumes"
        ]
        assert (volume["Encrypted"], volume["Size"]) == (True, 80 if "general" in name else 50)
    spread = {instances[f"demo-control-plane-{number}"]["SubnetId"] for number in (0, 1)}
    assert spread == set(deployed.aws.subnets["public"])


@pytest.mark.parametrize(
    ("name", "role"),
    [("demo-control-plane-2", "controlplane"), ("demo-worker-group-batch-0", "worker")],
)
def test_user_data_is_the_nodes_config(deployed, name, role):
    stored = deployed.aws.ec2.describe_instance_attribute(
        InstanceId=deployed.instances()[name]["InstanceId"], Attribute="userData"
    )
    packed = base64.b64decode(stored["UserData"]["Value"])
    config = yaml.safe_load(gzip.decompress(packed))

    assert len(packed) < 16 * 1024
    assert config["machine"]["type"] == role
    assert config["machine"]["sysctls"] == {"net.core.somaxconn": "4096"}
    internal = deployed.balancers()["demo-k8s-int"]["DNSName"]
    assert config["cluster"]["controlPlane"]["endpoint"] == f"https://{internal}:443"
    keys = [config[part]["ca"].get("key") for part in ("machine", "cluster")]
    assert [bool(key) for key in keys] == [role == "controlplane"] * 2


def test_both_balancers_lead_to_the_whole_control_plane(deployed):
    elb = deployed.aws.client("elbv2")
    members = {one["InstanceId"] for name, one in deployed.instances().items() if "control" in name}
    routes = set()
    for balancer in deployed.balancers().values():
        for listener in elb.describe_listeners(LoadBalancerArn=balancer["LoadBalancerArn"])[
            "Listeners"
        ]:
            arn = listener["DefaultActions"][0]["TargetGroupArn"]
            (group,) = elb.describe_target_groups(TargetGroupArns=[arn])["TargetGroups"]
            targets = elb.describe_target_health(TargetGroupArn=arn)["TargetHealthDescriptions"]
            attributes = elb.describe_target_group_attributes(TargetGroupArn=arn)["Attributes"]
            assert {each["Target"]["Id"] for each in targets} == members
            assert {"Key": "preserve_client_ip.enabled", "Value": "false"} in attributes
            scheme = balancer.get("Scheme", "internet-facing")  # moto leaves out the default
            routes.add((balancer["Type"], scheme, listener["Port"], group["Port"]))

    assert routes == {
        ("network", "internal", 443, 6443),
        ("network", "internet-facing", 443, 6443),
        ("network", "internet-facing", 50000, 50000),
    }


def test_only_the_control_plane_may_manage_the_cloud(deployed):
    def actions(role):
        policy = deployed.aws.client("iam").get_role_policy(
            RoleName=f"demo-eu-west-1-{role}", PolicyName="cloud-controller"
        )
        return policy["PolicyDocument"]["Statement"][0]["Action"]

    assert "elasticloadbalancing:SetSecurityGroups" in actions("control-plane")
    assert {action for action in actions("worker") if not action.startswith("ecr:")} == {
        "ec2:DescribeInstances",
        "ec2:DescribeRegions",
    }


def test_outputs_and_credentials_on_disk(deployed):
    outputs = deployed.terraform.outputs()
    public = deployed.balancers()["demo-k8s-api"]
    kubeconfig = yaml.safe_load(outputs["kubeconfig"])

    assert outputs["elb_dns_name"] == outputs["lb_dns_name"] == public["DNSName"]
    assert outputs["lb_zone_id"] == public["CanonicalHostedZoneId"]
    assert outputs["node_addresses"].keys() == set(NODES)
    assert kubeconfig["clusters"][0]["cluster"] == {
        "server": f"https://{public['DNSName']}:443",
        "certificate-authority-data": CREDENTIALS["ca_certificate"],
    }
    assert kubeconfig["users"][0]["user"]["client-key-data"] == CREDENTIALS["client_key"]
    assert json.loads(outputs["talosconfig"])["endpoints"] == [public["DNSName"]]
    assert outputs["cluster_api_client_key"] == "the client_key"  # for the add-on stack
    run("git", "init", deployed.project.folder)
    for name in ("kubeconfig", "talosconfig"):
        path = Path(outputs[f"path_to_{name}_file"])
        assert path.is_absolute()
        assert path.read_text() == outputs[name]
        assert path.stat().st_mode & 0o777 == 0o600
        # Fails unless the file is ignored, and this project has no ignore file of its own.
        deployed.project.run("git", "check-ignore", path)


def test_a_second_plan_is_empty_even_after_subnets_are_added(deployed):
    added = [deployed.aws.add_subnet("public", zone) for zone in "ac"]
    try:
        assert deployed.edit().changes() == {}
    finally:
        for subnet in added:
            deployed.aws.ec2.delete_subnet(SubnetId=subnet)


@pytest.mark.parametrize(
    "edit",
    [
        {
            "talos_version": "v1.14.99",
            "talos_config_contract": "v1.12",
            "kubernetes_version": "1.37.1",
        },
        {"talos_version": "v1.13.9"},
        {"patch": PATCH.replace("4096", "8192")},
    ],
    ids=["raise every version", "lower talos", "edit a patch"],
)
def test_an_edit_only_applies_configs_in_place(deployed, edit):
    assert deployed.changes(**edit) == CONFIGS_ONLY


def test_edits_for_new_nodes_leave_running_ones_alone(deployed):
    reordered = [BATCH | {"spot": False}, GENERAL | {"spot": True}]
    fewer = deployed.aws.subnets["public"][1:]

    assert (
        deployed.changes(ami_id=AMIS["v1.14.99"], worker_groups=reordered, subnet_ids=fewer) == {}
    )


def test_resizing_and_tagging_replace_nothing(deployed):
    changes = deployed.changes(
        tags={"team": "other"}, control_plane={"instance_type": "m5.xlarge", "disk_size": 100}
    )

    assert "aws_instance.cluster_control_plane_0" in changes
    assert {tuple(actions) for actions in changes.values()} == {("update",)}
    assert not changes.keys() & CONFIGS_ONLY.keys()


def test_removing_a_group_or_one_node_touches_no_other(deployed):
    changes = deployed.changes(worker_groups=[GENERAL | {"removed_nodes": [0]}])

    assert changes == {"output.node_addresses": ["update"]} | {
        address: ["delete"]
        for node in ("worker_batch_0", "worker_general_0")
        for address in (applied(node), f"aws_instance.cluster_{node}")
    }


def test_a_replaced_node_gets_its_config_but_no_second_bootstrap(deployed):
    changes = deployed.changes("-replace=aws_instance.cluster_control_plane_0")

    replaced = {address for address, actions in changes.items() if "delete" in actions}
    assert {address for address in replaced if "attachment" not in address} == {
        "aws_instance.cluster_control_plane_0",
        applied("control_plane_0"),
    }
    assert stand_in_address("talos_machine_bootstrap.cluster_etcd") not in changes


def test_going_private_keeps_the_nodes_and_their_endpoint(deployed):
    changes = deployed.changes(internal_load_balancer=True)

    assert changes["aws_lb.cluster_public"] == ["delete"]
    assert [address for address in changes if address.startswith("aws_instance")] == []
    assert "aws_lb.cluster_internal" not in changes


@pytest.mark.parametrize(
    ("edit", "complaints"),
    [
        (
            {
                "cluster_architecture": "arm64",
                "ami_id": AMIS["v1.14.4"],
                "talos_version": "v1.12.6",
            },
            ["cluster_architecture cannot change", "Set it to the version that the cluster runs"],
        ),
        (
            {"vpc_cidr": "172.31.0.0/16", "pod_cidr": "10.0.128.0/17", "private_nodes": True},
            ["vpc_cidr is not a range", "(10.0.128.0/17) overlaps", "private_nodes cannot change"],
        ),
    ],
    ids=["architecture and default version", "ranges"],
)
def test_the_plan_refuses_what_would_cost_the_cluster(deployed, edit, complaints):
    refusal = deployed.edit(**edit)("plan", "-refresh=false", check=False)

    assert refusal.returncode == 1
    assert [each for each in complaints if each not in " ".join(refusal.stderr.split())] == []


def test_the_plan_refuses_a_secret_patch_that_would_not_fit_a_new_node(deployed):
    terraform = deployed.edit(patch="machine: {env: {PASSWORD: placeholder}}")
    large = f"machine: {{env: {{PASSWORD: x{random.Random(0).randbytes(12_000).hex()}}}}}"

    refusal = terraform("plan", "-refresh=false", f"-var=patch_common_sysctls={large}", check=False)

    assert "past EC2's 16 KB of user data" in refusal.stderr
    assert large[-40:-2] not in refusal.stdout + refusal.stderr


def test_members_leave_one_at_a_time_while_they_can_be_reached(deployed):
    """Last, because it changes the cluster."""
    terraform = deployed.edit(controlplane_count=1)
    log = terraform("apply", "-auto-approve", "-refresh=false", "-json").stdout
    steps = [
        (event["type"], event["hook"]["resource"]["addr"])
        for event in map(json.loads, log.splitlines())
        if event.get("hook", {}).get("action") == "delete" and event["type"] != "apply_progress"
    ]
    leaving = [
        (kind, applied(f"control_plane_{number}"))
        for number in (2, 1)
        for kind in ("apply_start", "apply_complete")
    ]

    assert steps[:4] == leaving
    assert [name for name in deployed.instances() if "control" in name] == ["demo-control-plane-0"]
