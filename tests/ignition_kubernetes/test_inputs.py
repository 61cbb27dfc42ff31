"""Each input reaches the output, and the example's addresses stay."""

import json
from pathlib import Path

import yaml
from cdktf import TerraformVariable

from constructs_lib import ClusterStack
from constructs_lib.ignition_kubernetes import Additions, IgnitionConfig, IgnitionKubernetes
from constructs_lib.ignition_kubernetes.inputs.artifacts import BINARIES, CHARTS, CONTAINERS
from constructs_lib.ignition_kubernetes.inputs.credentials import AUTHORITIES, SIGNERS
from constructs_lib.model.versions.kubernetes import download
from tests.ignition_kubernetes.edits import (
    CILIUM,
    EDITS,
    KEYS,
    ONE_MEMBER,
    SCOPES,
    SNAPSHOT_KEYS,
    SNAPSHOTS,
)
from tests.ignition_kubernetes.support import ON_AWS, pem, synth
from tests.support.addresses import example_addresses
from tests.support.edits import edits_by_path
from tests.support.inputs import assert_each_input_matters
from tests.support.project import read_tree


def test_each_input_changes_the_output(project):
    # A literal secret is never written, so the next test gives those as tokens.
    secrets = ["tls_bootstrap_token.secret", *SNAPSHOT_KEYS, *(f"certs.{key}" for key in KEYS)]
    # test_addon_stack.py has the others.
    exempt = [*secrets, "addons", *SCOPES]
    assert_each_input_matters(
        project, "ignition_kubernetes", ONE_MEMBER, edits_by_path(EDITS), exempt=exempt
    )


def test_each_secret_can_come_from_terraform(project):
    stack = ClusterStack(app := project.app(), "a")
    names = [*KEYS, "token", "encryption", "access", "secret"]
    mine = {n: TerraformVariable(stack, f"my_{n}", sensitive=True).string_value for n in names}
    certs = {f"{name}_cert": pem() for name in (*AUTHORITIES, *SIGNERS)}
    config = IgnitionConfig(
        **ONE_MEMBER,
        certs=certs | {"sa_pub": pem("PUBLIC KEY")} | {key: mine[key] for key in KEYS},
        tls_bootstrap_token={"id": "abcdef", "secret": mine["token"]},
        encryption_secret=mine["encryption"],
        etcd_snapshots=SNAPSHOTS["etcd_snapshots"]
        | {"access_key": mine["access"], "secret_key": mine["secret"]},
    )
    IgnitionKubernetes(stack, "cluster", config)

    app.synth()

    written = project.stack("a")
    assert written["variable"].keys() == {f"my_{name}" for name in names}
    assert [name for name in names if f"var.my_{name}" not in json.dumps(written)] == []


def test_with_the_originals_certs_nothing_is_issued_and_etcd_is_the_users(project):
    certs = {f"{name}_cert": pem() for name in (*AUTHORITIES, *SIGNERS)}
    certs |= {key: pem("PRIVATE KEY") for key in KEYS if key != "etcd_ca_key"}

    stack = synth(project, {"certs": certs | {"sa_pub": pem("PUBLIC KEY")}}).stack("a")

    assert stack["resource"].keys() == {"random_bytes", "random_password", "terraform_data"}
    assert stack["variable"].keys() == {f"certs_{key}" for key in KEYS if key in certs}
    assert "etcd_ignition" not in stack["output"]


def test_every_image_download_and_chart_can_be_overridden(project):
    overrides = {
        "binaries": {name: {"source": f"https://example.com/my-{name}-file"} for name in BINARIES},
        "containers": {name: {"repo": f"my-{name}-image", "tag": "v1"} for name in CONTAINERS},
        "charts": {name: {"repository": f"https://example.com/my-{name}-chart"} for name in CHARTS},
    }
    written = ""
    for plugin in ({}, CILIUM, ON_AWS | {"enable_calico": True, "enable_eni_prefix": False}):
        written += "".join(read_tree(synth(project, plugin | overrides).out).values())

    for names, kind in [(BINARIES, "file"), (CONTAINERS, "image"), (CHARTS, "chart")]:
        assert [name for name in names if f"my-{name}-{kind}" not in written] == []
    assert [host for host in ("registry.k8s.io", "ghcr.io", "github") if host in written] == []


def test_cilium_keeps_pods_behind_a_platforms_iptables_rules(project):
    masquerading = {"charts": {"cilium": {"values": {"bpf": {"masquerade": True}}}}}
    config = IgnitionConfig(**ONE_MEMBER | CILIUM | masquerading)
    stack = ClusterStack(app := project.app(), "a")
    IgnitionKubernetes(stack, "cluster", config, platform=Additions(filters_pod_traffic=True))

    app.synth()

    values = yaml.safe_load(project.files("a")["cluster/charts/cilium.values.yaml"])
    assert values["bpf"] == {"masquerade": True, "hostLegacyRouting": True}


def test_every_program_but_flatcars_extension_has_a_checksum():
    for name in ("ecr_credential_provider", "etcd", "helm"):
        sums = {download(name, "1.36", each).checksum for each in ("amd64", "arm64")}
        assert len(sums - {None}) == 2


def test_the_examples_addresses_stay(project):
    promised = Path(__file__).with_name("addresses.txt").read_text().split()
    assert example_addresses(project, "ignition_kubernetes/control-plane.tfvars") == promised
