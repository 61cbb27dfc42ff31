"""From an empty account to a cluster with private and autoscaled nodes, and back, on moto."""

import base64
import gzip
import ipaddress

import pytest
import yaml

from constructs_lib.operations.drivers.talos_aws import groups, talosctl
from constructs_lib.operations.registrations import NODES
from constructs_lib.operations.roll import Roll
from constructs_lib.operations.survey import take_survey
from tests.support.moto import moto_server
from tests.support.sweep import Sweep, Try
from tests.talos_aws.deployment import Deployment, applied, tags_of
from tests.talos_aws.edit_sets import assert_harmless, assert_refused
from tests.talos_aws.examples import CERTIFICATE, FIRST_DAY, LOGIN, WEB
from tests.talos_aws.played import Played

pytestmark = pytest.mark.slow

ZONES = ["eu-west-1b", "eu-west-1c"]
GROUP = "demo-worker-group-web"
FIXED = FIRST_DAY["worker_groups"][1]
VALUES = FIRST_DAY | {
    "create_network": {"zones": ZONES},
    "controlplane_count": 1,
    "oidc_login": LOGIN | {"ca_certificate": CERTIFICATE},
    "write_config_files": False,
    "stack": {"providers": {"aws": {"default_tags": {"owner": "platform"}}}},
}
ANY_POLICY = (
    '{"Version": "2012-10-17", "Statement": '
    '[{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}]}'
)


def web(limits=None, **values):
    scaling = {"autoscaling": WEB["autoscaling"] | (limits or {})}
    return {"worker_groups": [WEB | scaling | values, FIXED]}


def everything_in(aws):
    ec2, living = aws.ec2, "[?State != 'deleted' && State.Name != 'terminated']"

    def listed(client, call, path):
        return sorted(client.get_paginator(call).paginate().search(path))

    kinds = {
        "describe_vpcs": "Vpcs[].VpcId",
        "describe_subnets": "Subnets[].SubnetId",
        "describe_route_tables": "RouteTables[].RouteTableId",
        "describe_internet_gateways": "InternetGateways[].InternetGatewayId",
        "describe_nat_gateways": f"NatGateways{living}.NatGatewayId",
        "describe_security_groups": "SecurityGroups[?GroupName != 'default'].GroupId",
        "describe_launch_templates": "LaunchTemplates[].LaunchTemplateId",
        "describe_instances": f"Reservations[].Instances[] | {living}.InstanceId",
    }
    return {call: listed(ec2, call, path) for call, path in kinds.items()} | {
        "addresses": ec2.describe_addresses()["Addresses"],
        "groups": aws.client("autoscaling").describe_auto_scaling_groups()["AutoScalingGroups"],
        "balancers": aws.client("elbv2").describe_load_balancers()["LoadBalancers"],
        "targets": aws.client("elbv2").describe_target_groups()["TargetGroups"],
        "roles": aws.client("iam").list_roles()["Roles"],
        "profiles": aws.client("iam").list_instance_profiles()["InstanceProfiles"],
        "buckets": aws.client("s3").list_buckets()["Buckets"],
    }


@pytest.fixture(scope="module")
def deployed(tmp_path_factory, talos):
    """Ends with a destroy that must leave the account as it was."""
    folder = tmp_path_factory.mktemp("new")
    with moto_server(folder, has_vpc=False) as aws:
        aws.client("iam").create_policy(PolicyName="own", PolicyDocument=ANY_POLICY)
        before = everything_in(aws)
        deployment = Deployment(folder, aws, talos, VALUES, "machine: {}")
        deployment.edit().init()
        deployment.first_steps = deployment.apply_steps()
        yield deployment
        deployment.terraform("destroy", "-auto-approve", "-refresh=false", "-parallelism=30")
        assert everything_in(aws) == before


def group_of(deployed):
    scaling = deployed.aws.client("autoscaling")
    (group,) = scaling.describe_auto_scaling_groups()["AutoScalingGroups"]
    return group


def machines_of(deployed):
    return {each["InstanceId"] for each in group_of(deployed)["Instances"]}


def test_private_nodes_go_out_through_the_gateway_of_their_own_zone(deployed):
    ec2, outputs = deployed.aws.ec2, deployed.terraform.outputs()
    ours = [{"Name": "vpc-id", "Values": [outputs["vpc_id"]]}]
    subnets = {each["SubnetId"]: each for each in ec2.describe_subnets(Filters=ours)["Subnets"]}
    gateways = {each["NatGatewayId"]: each for each in ec2.describe_nat_gateways()["NatGateways"]}
    ways_out = {}
    for table in ec2.describe_route_tables(Filters=ours)["RouteTables"]:
        for route in (r for r in table["Routes"] if r["DestinationCidrBlock"] == "0.0.0.0/0"):
            gateway = gateways.get(route.get("NatGatewayId"))
            way = subnets[gateway["SubnetId"]]["CidrBlock"] if gateway else route["GatewayId"][:3]
            ways_out |= {subnets[a["SubnetId"]]["CidrBlock"]: way for a in table["Associations"]}

    assert ways_out == {
        "10.0.16.0/20": "igw",
        "10.0.32.0/20": "igw",
        "10.0.144.0/20": "10.0.16.0/20",
        "10.0.160.0/20": "10.0.32.0/20",
    }
    for instance in deployed.instances().values():
        assert "PublicIpAddress" not in instance
        address = ipaddress.ip_address(instance["PrivateIpAddress"])
        assert address in ipaddress.ip_network("10.0.128.0/17")
    public = deployed.balancers()["demo-k8s-api"]["AvailabilityZones"]
    assert {each["SubnetId"] for each in public} == set(outputs["public_subnet_ids"])
    steps = deployed.first_steps
    routed = steps.index(("apply_complete", "aws_route.cluster_private_b"))
    assert routed < steps.index(("apply_start", "aws_instance.cluster_control_plane_0"))


def test_the_group_tells_the_autoscaler_what_a_node_would_be_like(deployed):
    group, new_node = group_of(deployed), "k8s.io/cluster-autoscaler/node-template"
    policy = group["MixedInstancesPolicy"]

    assert tags_of(group) == {
        "k8s.io/cluster-autoscaler/enabled": "true",
        f"{new_node}/label/example.com/tier": "web",
        f"{new_node}/resources/ephemeral-storage": "37Gi",
        f"{new_node}/taint/gpu": ":NoExecute",
        f"{new_node}/taint/web": "only:NoSchedule",
        "kubernetes.io/cluster/demo": "owned",
        "owner": "platform",
    }
    kinds = [each["InstanceType"] for each in policy["LaunchTemplate"]["Overrides"]]
    assert kinds == ["m5.large", "m6i.large"]
    assert policy["InstancesDistribution"]["OnDemandPercentageAboveBaseCapacity"] == 0
    assert [each["ProcessName"] for each in group["SuspendedProcesses"]] == ["AZRebalance"]


def test_an_autoscaled_node_is_closed_like_any_worker(deployed):
    versions = deployed.aws.ec2.describe_launch_template_versions(LaunchTemplateName=GROUP)
    template = versions["LaunchTemplateVersions"][0]["LaunchTemplateData"]
    config = yaml.safe_load(gzip.decompress(base64.b64decode(template["UserData"])))
    (interface,), (disk,) = template["NetworkInterfaces"], template["BlockDeviceMappings"]

    assert config["machine"]["type"] == "worker"
    assert not any(config[part]["ca"].get("key") for part in ("machine", "cluster"))
    assert config["machine"]["kubelet"]["extraConfig"]["serverTLSBootstrap"] is True
    assert interface["AssociatePublicIpAddress"] is False
    assert interface["Groups"] == [deployed.groups()["demo-node"]["GroupId"]]
    assert disk["Ebs"]["Encrypted"] is True
    metadata = template["MetadataOptions"]
    assert (metadata["HttpTokens"], metadata["HttpPutResponseHopLimit"]) == ("required", 1)
    assert template["IamInstanceProfile"] == {"Name": "demo-eu-west-1-worker"}
    assert tags_of(deployed.instances()[f"{GROUP}-autoscaled"])["owner"] == "platform"


def test_only_the_control_plane_scales_groups_and_makes_volumes(deployed):
    iam = deployed.aws.client("iam")

    def policies(role):
        name = f"demo-eu-west-1-{role}"
        attached = iam.list_attached_role_policies(RoleName=name)["AttachedPolicies"]
        own = iam.list_role_policies(RoleName=name)["PolicyNames"]
        return {*own, *(each["PolicyName"] for each in attached)}

    assert policies("control-plane") == {"cloud-controller", "cluster-autoscaler", "ebs-csi"}
    assert policies("worker") == {"cloud-controller", "own"}


def test_the_api_server_gets_the_login_and_finds_its_authority(deployed):
    text = deployed.state()[applied("control_plane_0")]["input"]["machine_configuration_input"]
    config = yaml.safe_load(text)
    (file,), api_server = config["machine"]["files"], config["cluster"]["apiServer"]

    assert api_server["extraArgs"]["oidc-issuer-url"] == LOGIN["issuer_url"]
    assert "enable-admission-plugins" in api_server["extraArgs"]
    assert (api_server["extraArgs"]["oidc-ca-file"], CERTIFICATE) == (file["path"], file["content"])
    assert file["path"].startswith(api_server["extraVolumes"][0]["mountPath"])
    assert config["machine"]["nodeAnnotations"]["kubesynth/config"] in file["path"]


def test_a_second_plan_is_empty_even_after_the_autoscaler_has_acted(deployed):
    scaling = deployed.aws.client("autoscaling")
    scaling.set_desired_capacity(AutoScalingGroupName=GROUP, DesiredCapacity=3)

    assert deployed.edit().changes() == {}
    assert len(machines_of(deployed)) == 3


def test_a_new_zone_and_new_limits_move_nothing(deployed):
    deployed.edit()
    sweep = Sweep(
        deployed.project, "talos_aws", deployed.values, deployed.terraform, deployed.stand_in
    )
    limits = {"min_count": 3, "max_count": 12, "other_instance_types": ["m7i.large"]}
    zones = {"create_network": {"zones": ["eu-west-1a", *ZONES]}}

    plan = assert_harmless(sweep, zones | web(limits, disk_size=80))

    updated = {c["address"] for c in plan["resource_changes"] if "update" in c["change"]["actions"]}
    assert {address for address in updated if address.startswith("aws_")} == {
        "aws_autoscaling_group.cluster_worker_web",
        "aws_launch_template.cluster_worker_web",
    }
    sweep.check("worker_groups.name", Try({"worker_groups": [FIXED]}, removes="worker_web"))


def test_no_zone_goes_and_no_switch_is_made(deployed):
    plain = {name: value for name, value in WEB.items() if name != "autoscaling"}
    assert_refused(
        deployed,
        {
            "create_network.zones": {"create_network": {"zones": ["eu-west-1a", ZONES[0]]}},
            "create_network.cidr": {"create_network": {"cidr": "10.1.0.0/16"}},
            "worker_groups.web.autoscaling": {"worker_groups": [plain, FIXED]},
        },
    )
    assert_refused(deployed, {"vpc_id": {"create_network": None, "vpc_id": "vpc-0b"}})


def test_the_plan_asks_aws_about_a_new_zone_and_a_groups_own_nodes(deployed):
    guard = 'terraform_data.cluster_guard["worker_groups.fixed.autoscaling"]'
    scaled = [WEB, {"name": "fixed", "autoscaling": {"max_count": 2}}]
    zones = {"zones": [*ZONES, "eu-west-1h"]}

    # Replacing the guard makes it as new as it is in a cluster from before there was one.
    messages = deployed.refusals(f"-replace={guard}", worker_groups=scaled, create_network=zones)

    assert sorted(each.partition(". ")[0] for each in messages) == [
        "The group fixed has nodes that are not autoscaled",
        "This account has no zone eu-west-1h",
    ]


# The tests from here on change the cluster, each for the next.


@pytest.fixture(scope="module")
def played(deployed, cluster):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in deployed.aws.env.items():
            patch.setenv(name, value)
        deployed.edit()
        playing = Played(deployed, "a", cluster)
        patch.setattr(talosctl, "run_program", playing.talosctl)
        yield playing


def stale(played):
    machines = take_survey(played.driver()).machines
    return {each.key: "; ".join(each.stale) for each in machines if each.stale}


def test_a_node_waits_for_a_reboot_until_it_shows_the_logins_authority(deployed, played):
    assert stale(played) == {"control_plane_0": "a staged config waits for its reboot"}

    text = deployed.state()[applied("control_plane_0")]["input"]["machine_configuration_input"]
    shown = {"annotations": yaml.safe_load(text)["machine"]["nodeAnnotations"]}
    played.api.patch(f"{NODES}/{played.name_of('control_plane_0')}", {"metadata": shown})

    assert stale(played) == {}


RELABELLED = web(labels={"example.com/tier": "front"})


def test_a_new_template_replaces_no_machine_until_a_roll(deployed, played, monkeypatch):
    before, end = machines_of(deployed), groups.Groups.end

    def end_and_boot(self, machine):
        assert played.api.find(f"{NODES}/{machine.name}") is None
        end(self, machine)
        played.boot_new_instances()

    deployed.edit(**RELABELLED)
    deployed.apply_steps()
    assert machines_of(deployed) == before
    assert stale(played) == dict.fromkeys(before, "its launch template has changed: machine config")
    monkeypatch.setattr(groups.Groups, "end", end_and_boot)

    Roll(played.driver(), print, most_unavailable=2).run(lambda _: True)

    after = machines_of(deployed)
    assert (len(after), after & before, stale(played)) == (3, set(), {})
    assert len(played.api.items(NODES)) == 5


def test_a_roll_waits_for_no_successor_if_the_group_has_shrunk(deployed, played):
    driver = played.driver()
    first, second, _ = (each for each in take_survey(driver).machines if each.pool == "worker_web")
    scaling = deployed.aws.client("autoscaling")
    scaling.terminate_instance_in_auto_scaling_group(
        InstanceId=first.key, ShouldDecrementDesiredCapacity=True
    )
    assert driver.is_given_up(first, take_survey(driver).machines)

    # As for a roll that was killed after it had ended this one.
    scaling.terminate_instance_in_auto_scaling_group(
        InstanceId=second.key, ShouldDecrementDesiredCapacity=False
    )
    driver = played.driver()
    survey = take_survey(driver)

    assert not driver.is_given_up(second, survey.machines)
    assert survey.trouble(driver.successor(second, survey.machines)) == "not registered"
    played.boot_new_instances()


def test_a_new_kubernetes_reaches_the_template_and_replaces_no_upgraded_node(deployed, played):
    before = machines_of(deployed)
    deployed.edit(**RELABELLED, kubernetes_version="1.37.1")
    deployed.apply_steps()

    Roll(played.driver(), print).run(lambda _: True)

    assert played.log[-2:] == ["upgrade-k8s", "apply running_kubernetes"]
    upgraded, missed = sorted(before)
    about = {"status": {"nodeInfo": {"kubeletVersion": "v1.37.1"}}}
    played.api.patch(f"{NODES}/{played.name_of(upgraded)}/status", about)
    assert stale(played) == {missed: "it runs Kubernetes v1.36.4, not v1.37.1"}
    used = group_of(deployed)["MixedInstancesPolicy"]["LaunchTemplate"]
    assert (used["LaunchTemplateSpecification"]["Version"], machines_of(deployed)) == ("3", before)
