"""What the Talos module writes, read without Terraform."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml

from constructs_lib.model.facts_file import read_facts
from constructs_lib.review import review
from tests.support.addresses import addresses_of, example_addresses
from tests.support.inputs import assert_each_input_matters
from tests.support.project import read_tree
from tests.talos_aws.examples import (
    CLOUD_PROVIDER,
    EVERYTHING,
    FLANNEL,
    LOGIN,
    NATIVE,
    NEW_NETWORK,
    ON_LOGIN,
    POLICY,
    SMALLEST,
    synth,
)

PATCH = "machine:\n  sysctls:\n    net.core.somaxconn: '4096'\n"
_ON_A_NODE = {"endpoint", "client_configuration", "timeouts"}
# From the Talos provider's documentation at 0.11.0: required, optional and computed.
SCHEMA = {
    "talos_machine_secrets": (
        set(),
        {"talos_version"},
        {"machine_secrets", "client_configuration"},
    ),
    "data.talos_machine_configuration": (
        {"cluster_name", "cluster_endpoint", "machine_type", "machine_secrets"},
        {"config_patches", "kubernetes_version", "talos_version", "docs", "examples"},
        {"machine_configuration"},
    ),
    "data.talos_client_configuration": (
        {"cluster_name", "client_configuration"},
        {"endpoints", "nodes"},
        {"talos_config"},
    ),
    "talos_machine_configuration_apply": (
        {"node"},
        _ON_A_NODE | {"machine_configuration_input", "config_patches", "apply_mode", "on_destroy"},
        {"machine_configuration"},
    ),
    "talos_machine_bootstrap": ({"node"}, _ON_A_NODE, set()),
    "talos_cluster_kubeconfig": (
        {"node", "client_configuration"},
        {"endpoint", "certificate_renewal_duration", "timeouts"},
        {"kubeconfig_raw"}
        | {
            f"kubernetes_client_configuration.{name}"
            for name in ("host", "ca_certificate", "client_certificate", "client_key")
        },
    ),
}


def test_the_examples_addresses(project):
    promised = Path(__file__).with_name("addresses.txt").read_text().split()

    assert example_addresses(project, "talos_aws/talos.tfvars") == promised


def test_outputs(project):
    written = synth(project, cni="none")["output"]
    for_add_ons = ("cluster_api_", "cluster_snapshot_")
    outputs = {name: each for name, each in written.items() if not name.startswith(for_add_ons)}

    assert {name: "sensitive" in output for name, output in outputs.items()} == {
        "kubeconfig": True,
        "talosconfig": True,
        "cluster_name": False,
        "elb_dns_name": False,
        "launch_settings": False,
        "lb_dns_name": False,
        "lb_zone_id": False,
        "node_addresses": False,
        "path_to_kubeconfig_file": False,
        "path_to_talosconfig_file": False,
        "snapshot_bucket": False,
        "waiting_records": False,
    }


def test_talos_blocks_follow_the_documented_schema(project):
    stack = synth(project, **EVERYTHING)
    blocks = stack["resource"] | {f"data.{kind}": each for kind, each in stack["data"].items()}
    read = re.findall(r"((?:data\.)?\btalos_\w+)\.cluster_[\w-]+\.([\w.]+)", json.dumps(stack))

    assert {kind for kind in blocks if "talos_" in kind} == SCHEMA.keys()
    for kind, (required, optional, _) in SCHEMA.items():
        for block in blocks[kind].values():
            assert (
                required <= block.keys() - {"//", "depends_on", "lifecycle"} <= required | optional
            )
    assert len(set(read)) == 7
    assert [(kind, name) for kind, name in read if name not in SCHEMA[kind][2]] == []


@pytest.mark.parametrize(
    ("setting", "leaving"),
    [
        ("control_plane", ["control_plane_1"]),
        ("all", ["control_plane_1", "worker_default_0"]),
        ("none", []),
    ],
)
def test_nodes_leave_gracefully(project, setting, leaving):
    stack = synth(project, reset_on_destroy=setting, controlplane_count=2, workers_count=1)
    applies = stack["resource"]["talos_machine_configuration_apply"]

    assert {name: each["on_destroy"] for name, each in applies.items() if "on_destroy" in each} == {
        f"cluster_{node}": {"reset": True, "graceful": True, "reboot": False} for node in leaving
    }


def test_removing_or_reordering_groups_leaves_the_others_json(project):
    a, b, c = ({"name": name, "labels": {"group": name}} for name in "abc")
    before, files = synth(project, worker_groups=[a, b, c]), project.files("a")

    assert synth(project, worker_groups=[c, b, a]) == before
    after = synth(project, worker_groups=[c, a])

    for section in ("resource", "data"):
        for kind in before[section].keys() - {"terraform_data"}:
            kept = {
                name: body for name, body in before[section][kind].items() if "worker_b" not in name
            }
            assert after[section][kind] == kept
    changed = {path for path, _ in files.items() ^ project.files("a").items()}
    assert changed == {"cluster/facts.yaml", "cluster/talos/worker_b.yaml"}


def test_private_nodes_behind_an_internal_balancer(project):
    stack = synth(project, private_nodes=True, internal_load_balancer=True)
    resources = stack["resource"]

    assert [each["internal"] for each in resources["aws_lb"].values()] == [True]
    assert {each["port"] for each in resources["aws_lb_listener"].values()} == {
        443,
        50000,
        50100,
        50101,
        50102,
    }
    assert {each["associate_public_ip_address"] for each in resources["aws_instance"].values()} == {
        False
    }
    (lookup,) = stack["data"]["aws_subnets"].values()
    assert {"name": "tag:type", "values": ["private"]} in lookup["filter"]


def test_a_cluster_may_have_a_name_like_a_secrets(project):
    groups = synth(project, cluster_name="token")["resource"]["aws_security_group"]

    assert groups["cluster_public_lb"]["description"] == "Talos cluster token: public lb"


def test_the_control_plane_never_relaxes_its_metadata_service(project):
    relaxed = {"http_tokens": "optional", "http_put_response_hop_limit": "2"}
    instances = synth(project, metadata_options=relaxed)["resource"]["aws_instance"]

    def options(node):
        return [instances[f"cluster_{node}"]["metadata_options"][name] for name in relaxed]

    assert options("control_plane_0") == ["required", 1]
    assert options("worker_default_0") == ["optional", 2]


def test_arm64_picks_its_own_image_and_instance_type(project):
    stack = synth(project, cluster_architecture="arm64")

    assert {each["instance_type"] for each in stack["resource"]["aws_instance"].values()} == {
        "m7g.large"
    }
    lookup = stack["data"]["aws_ami"]["cluster_talos"]
    assert lookup["filter"][0]["values"] == ["talos-v1.14.4-eu-west-1-arm64"]
    assert lookup["include_deprecated"] is True


def test_cilium_waits_for_the_cloud_controller_and_both_for_the_api(project):
    synth(project, **CLOUD_PROVIDER, cluster_id=7, cilium_values={"cluster": {"name": "mesh"}})
    releases = project.stack("a-addons")["resource"]["helm_release"]
    values = yaml.safe_load(project.files("a-addons")["cluster/cilium.values.yaml"])

    assert releases["cluster_cilium"]["depends_on"] == [
        "data.http.cluster_api_ready",
        "helm_release.cluster_aws-cloud-controller-manager",
    ]
    assert values["cluster"] == {"name": "mesh", "id": 7}
    assert (values["k8sServiceHost"], values["k8sServicePort"]) == ("localhost", 7445)
    assert values["kubeProxyReplacement"] is True
    assert "SYS_MODULE" not in values["securityContext"]["capabilities"]["ciliumAgent"]
    manifest = json.loads((project.out / "manifest.json").read_text())
    assert manifest["stacks"]["a-addons"]["dependencies"] == ["a"]


def test_flannel_gets_the_pod_range_and_its_port(project):
    rules = synth(project, **FLANNEL)["resource"]["aws_vpc_security_group_ingress_rule"].values()

    assert [rule["from_port"] for rule in rules if rule["ip_protocol"] == "udp"] == [8472]
    assert "kubernetes_daemon_set_v1.flannel" in addresses_of(project.stack("a-addons"))
    assert "100.64.0.0/14" in project.files("a-addons")["flannel/net-conf.json"]


def between_nodes(stack):
    rules = stack["resource"]["aws_vpc_security_group_ingress_rule"]
    return sorted(
        (rule["ip_protocol"], rule.get("from_port", 0), rule.get("cidr_ipv4", "nodes"))
        for name, rule in rules.items()
        if name.startswith("cluster_node_") and rule["ip_protocol"] not in ("tcp", "icmp")
    )


TUNNEL = ("udp", 8472, "nodes")
ROUTED = [("-1", 0, "100.64.0.0/14"), ("-1", 0, "nodes")]


@pytest.mark.parametrize(
    ("values", "patch", "rules"),
    [
        (
            {"cilium_values": {"encryption": {"enabled": True, "type": "wireguard"}}},
            PATCH,
            [TUNNEL, ("udp", 51871, "nodes")],
        ),
        ({"cilium_values": {"encryption": {"enabled": True}}}, PATCH, [("50", 0, "nodes"), TUNNEL]),
        (NATIVE, PATCH, ROUTED),
        (NATIVE | {"allow_all_node_traffic": True}, PATCH, ROUTED),
        ({}, "machine: {network: {kubespan: {enabled: yes}}}", [TUNNEL, ("udp", 51820, "nodes")]),
        ({}, "{kind: KubeSpanConfig, enabled: true}", [TUNNEL, ("udp", 51820, "nodes")]),
        (
            {"cni": "none", "allow_all_node_traffic": False},
            "cluster: {network: {cni: {name: flannel}}}",
            [("udp", 4789, "nodes")],
        ),
    ],
    ids=["wireguard", "ipsec", "native", "native and open", "kubespan", "its document", "flannel"],
)
def test_the_firewall_follows_values_and_patches(project, values, patch, rules):
    project.write("talos_aws/patches/a.yaml", patch)
    stack = synth(project, **values, config_patch_files=["patches/a.yaml"])

    assert between_nodes(stack) == rules
    checks = {each.get("source_dest_check") for each in stack["resource"]["aws_instance"].values()}
    assert checks == {False if rules is ROUTED else None}


def test_the_add_ons_follow_the_patches(project):
    patch = "cluster: {network: {podSubnets: [10.8.0.0/16]}, proxy: {disabled: false}}"
    project.write("talos_aws/patches/a.yaml", patch)
    synth(project, cni="flannel", config_patch_files=["patches/a.yaml"])

    assert "10.8.0.0/16" in project.files("a-addons")["flannel/net-conf.json"]


@pytest.mark.parametrize(("asked", "writes"), [(None, False), (True, True)])
def test_shared_state_plans_no_local_files_unless_asked(project, asked, writes):
    backend = {"s3": {"bucket": "state", "region": "eu-west-1"}}
    stack = synth(project, stack={"backend": backend}, write_config_files=asked)

    assert ("local_sensitive_file" in stack["resource"]) == writes
    assert ("path_to_kubeconfig_file" in stack["output"]) == writes


def test_auto_never_reaches_talos_as_a_reason_to_reboot(project):
    assert synth(project, apply_mode="auto") == synth(project, apply_mode="no_reboot")


def test_only_a_controller_of_the_users_own_may_make_routes(project):
    def statements(**values):
        synth(project, **CLOUD_PROVIDER, **values)
        policy = json.loads(project.files("a")["cluster/iam/control_plane.json"])
        return [each for each in policy["Statement"] if "ec2:CreateRoute" in each["Action"]]

    assert statements() == []
    (routes,) = statements(external_cloud_provider_manifest="")
    assert routes["Condition"] == {"Null": {"aws:ResourceTag/kubernetes.io/cluster/demo": "false"}}


def test_the_facts_name_the_real_machines_and_balancers(project):
    stack = synth(project, **EVERYTHING)
    facts = read_facts(project.files("a")["cluster/facts.yaml"])

    named = {address for pool in facts.pools for _, address in pool.machines()}
    named |= {each.address for each in facts.balancers}
    assert named == {each for each in addresses_of(stack) if re.match(r"aws_(instance|lb)\.", each)}
    assert [(pool.role, pool.are_etcd_members) for pool in facts.pools] == [
        ("control_plane", True),
        ("worker", False),
    ]
    assert set(facts.outputs.values()) <= stack["output"].keys()


def test_the_facts_tell_which_patches_wait_for_the_control_plane(project):
    def waiting(patch):
        project.write("talos_aws/patches/a.yaml", patch)
        synth(project, config_patch_files=["patches/a.yaml"])
        settings = read_facts(project.files("a")["cluster/facts.yaml"]).settings
        return {
            name: each.value for name, each in settings.items() if each.edit_class == "new_nodes"
        }

    one, other = (waiting(f"cluster: {{apiServer: {{extraArgs: {{v: '{v}'}}}}}}") for v in "12")

    assert waiting(PATCH) == {}
    assert one.keys() == other.keys() == {"config_patch_files.cluster.apiServer"}
    assert one != other


@pytest.mark.parametrize(
    ("edit", "is_refused"),
    [
        ({"kubernetes_version": "1.36.4"}, False),
        ({"kubernetes_version": "1.36.4", "workers_count": 3}, False),
        ({"kubernetes_version": "1.36.4", "talos_version": "v1.14.5"}, True),
        ({"controlplane_count": 5}, False),
        ({"controlplane_count": 5, "reset_on_destroy": "none"}, True),
        ({"config_patch_files": ["patches/key.yaml"]}, True),
    ],
    ids=str,
)
def test_the_review_foresees_what_the_modules_own_checks_refuse(project, edit, is_refused):
    deployed = {"kubernetes_version": "1.35.8", "talos_version": "v1.14.4"}
    project.write(
        "talos_aws/patches/key.yaml", "cluster: {secretboxEncryptionSecret: __TF_VAR_a__}"
    )
    synth(project, **deployed, config_patch_files=[])
    before = shutil.copytree(project.out, project.folder / "before")

    synth(project, **deployed | edit)

    assert ("refused" in review(before, project.out).risks()) == is_refused


def test_no_add_on_stack_without_add_ons(project):
    synth(project, cni="none", etcd_snapshots=False)

    assert not project.stack_folder("a-addons").exists()


@pytest.mark.parametrize(
    "secret",
    [
        "machine: {registries: {config: {example.com: {auth: {password: canary}}}}}",
        "machine:\n  env:\n    https_proxy: http://me:canary@proxy.example.com\n",
        "- {op: add, path: /cluster/secretboxEncryptionSecret, value: canary}",
        "cluster: {inlineManifests: [{contents: '{kind: Secret, data: {a: canary}}'}]}",
        "cluster: {extraManifests: ['https://canary@raw.example.com/a.yaml']}",
        "{kind: ExtensionServiceConfig, name: netbird, environment: [NB_SETUP_KEY=canary]}",
    ],
    ids=["registry", "proxy", "json patch", "manifest", "token in a url", "setup key"],
)
def test_a_patch_with_a_secret_becomes_a_variable(project, capsys, secret):
    project.write("talos_aws/patches/login.yaml", secret)
    stack = synth(project, config_patch_files=["patches/login.yaml"])

    printed = capsys.readouterr().out
    assert stack["variable"]["patch_common_login"]["sensitive"] is True
    assert "TF_VAR_patch_common_login" in printed
    assert "canary" not in printed + "".join(read_tree(project.out).values())


def test_a_secret_inside_a_patch_leaves_the_rest_readable(project):
    patch = "machine: {registries: {config: {example.com: {auth: {password: __TF_VAR_login__}}}}}"
    project.write("talos_aws/patches/login.yaml", patch)
    stack = synth(project, config_patch_files=["patches/login.yaml"])

    assert stack["variable"].keys() == {"login"}
    assert "example.com" in project.files("a")["cluster/patches/common/login.yaml"]


def test_patches_of_one_name_stay_apart(project):
    other = PATCH.replace("4096", "1024")
    project.write("talos_aws/one/a.yaml", PATCH).write("talos_aws/two/a.yml", other)
    synth(project, config_patch_files=["one/a.yaml", "two/a.yml"])

    assert [text for path, text in project.files("a").items() if "patches" in path] == [
        PATCH,
        other,
    ]


def test_each_input_matters(project):
    project.write("talos_aws/patches/a.yaml", PATCH)
    patches = ["patches/a.yaml"]
    on_nodes = {
        "instance_type": "m7i.large",
        "disk_size": 80,
        "config_patch_files": patches,
        "tags": {"a": "b"},
    }
    on_groups = on_nodes | {
        "name": "other",
        "count": 2,
        "removed_nodes": [0],
        "labels": {"a": "b"},
        "taints": ["a:NoSchedule"],
        "spot": True,
    }
    metadata = {
        "http_tokens": "optional",
        "http_put_response_hop_limit": 2,
        "http_protocol_ipv6": "enabled",
        "instance_metadata_tags": "disabled",
    }
    plain = {
        "cluster_name": "other",
        "region": "us-east-2",
        "vpc_id": "vpc-0b",
        "talos_api_allowed_cidr": "192.0.2.0/24",
        "kubernetes_api_allowed_cidr": ["192.0.2.0/24"],
        "tags": {"a": "b"},
        "talos_version": "v1.13.9",
        "talos_config_contract": "v1.12",
        "kubernetes_version": "1.35.9",
        "cluster_architecture": "arm64",
        "ami_id": "ami-0b",
        "controlplane_count": 3,
        "workers_count": 0,
        "allow_workload_on_cp_nodes": True,
        "config_patch_files": patches,
        "admission_plugins": "AlwaysPullImages",
        "apply_mode": "staged",
        "reset_on_destroy": "all",
        "write_config_files": False,
        "etcd_snapshots": False,
        "etcd_snapshot_retention_days": 3,
        "delete_snapshots_on_destroy": True,
        "vpc_cidr": "10.0.0.0/16",
        "subnet_ids": ["subnet-0a"],
        "private_nodes": True,
        "internal_load_balancer": True,
        "load_balancer_subnet_ids": ["subnet-0a"],
        "allow_all_node_traffic": True,
        "cni": "none",
        "pod_cidr": "10.8.0.0/16",
        "service_cidr": "10.9.0.0/16",
        "allocate_node_cidrs": False,
        "disable_kube_proxy": False,
        "cluster_id": 2,
        "cilium_version": "1.19.6",
        "cilium_values": {"debug": {"enabled": True}},
        "iam_instance_profile_control_plane": "own",
        "iam_instance_profile_worker": "own",
        "iam_policy_arns_control_plane": [POLICY],
        "iam_policy_arns_worker": [POLICY],
        "ebs_csi": True,
        "metrics_server": True,
    }
    network = {"cidr": "10.1.0.0/16", "zones": ["eu-west-1b"]}
    limits = {"min_count": 0, "max_count": 4, "other_instance_types": ["m6i.large"]}

    def scaled(**values):
        return {"worker_groups": [{"name": "a", "autoscaling": {"max_count": 3} | values}]}

    own_controller = {"external_cloud_provider_manifest": ""}
    enabled = own_controller | {"enable_external_cloud_provider": True}
    edits = {
        **{name: {name: value} for name, value in plain.items()},
        **{f"control_plane.{k}": {"control_plane": {k: v}} for k, v in on_nodes.items()},
        **{f"metadata_options.{k}": {"metadata_options": {k: v}} for k, v in metadata.items()},
        **{
            f"worker_groups.{k}": {"worker_groups": [{"name": "default", k: v}]}
            for k, v in on_groups.items()
        },
        **{
            f"create_network.{k}": (NEW_NETWORK, {"create_network": {k: v}})
            for k, v in network.items()
        },
        **{
            f"worker_groups.autoscaling.{k}": (CLOUD_PROVIDER | scaled(), scaled(**{k: v}))
            for k, v in limits.items()
        },
        **{
            f"oidc_login.{k}": ({"oidc_login": LOGIN}, {"oidc_login": {k: v}})
            for k, v in ON_LOGIN.items()
        },
        "enable_external_cloud_provider": (own_controller, enabled),
        "deploy_external_cloud_provider_iam_policies": (enabled, CLOUD_PROVIDER),
        "external_cloud_provider_manifest": (
            enabled,
            {"external_cloud_provider_manifest": "https://example.com/controller.yaml"},
        ),
    }
    base = SMALLEST | {"controlplane_count": 1, "workers_count": 1}

    # The scopes are only in the facts, for a client's kubeconfig.
    exempt = "metadata_options.http_endpoint", "addons", "oidc_login.scopes"

    assert_each_input_matters(project, "talos_aws", base, edits, exempt)
