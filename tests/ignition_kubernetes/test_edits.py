"""Edits to a cluster that real Terraform has applied."""

import functools

import pytest
import yaml

from constructs_lib.ignition_kubernetes.inputs.credentials import SIGNERS
from constructs_lib.model.versions.kubernetes import RELEASES, Release
from tests.ignition_kubernetes.edits import (
    ADDONS,
    CILIUM,
    EDITS,
    KEYS,
    LOGIN,
    ONE_MEMBER,
    OWN_AUTHORITIES,
    SNAPSHOT_KEYS,
    SNAPSHOTS,
)
from tests.ignition_kubernetes.support import S3_KEYS, deploy, own_authority, pem, synth
from tests.support.batches import batched
from tests.support.edits import edits_by_path
from tests.support.ignition import files_of
from tests.support.plans import refused_settings
from tests.support.project import Project
from tests.support.released import as_released, assert_nothing_is_lost
from tests.support.sweep import Sweep, Try, assert_covers_every_input, in_seeded_order

pytestmark = pytest.mark.slow

URLS = [f"https://10.0.0.{host}:2379" for host in (11, 12, 13)]
SECRETS = {f"TF_VAR_certs_{key}": own_authority()[1] for key in KEYS} | {
    "TF_VAR_encryption_secret": "k" * 32,
    "TF_VAR_tls_bootstrap_token_secret": "0123456789abcdef",
    **S3_KEYS,
}
OWN_CREDENTIALS = {
    "certs": OWN_AUTHORITIES
    | {f"{name}_cert": pem() for name in SIGNERS}
    | {"sa_pub": pem("PUBLIC KEY")},
    "tls_bootstrap_token": {"id": "abcdef"},
    **SNAPSHOTS,
}
SECRET_EDITS = {f"certs.{key}": pem("PRIVATE KEY") for key in KEYS}
SECRET_EDITS["tls_bootstrap_token.secret"] = "0123456789abcdef"
SECRET_EDITS |= dict.fromkeys(SNAPSHOT_KEYS, "literal")
# What some of the shared edits come to, where their class alone does not say.
OUTCOMES = {
    **{path: {"refused": True} for path in ("kubernetes_version", "etcd_endpoints")},
    "etcd.member_names": {"refused": True},
    "tls_bootstrap_token.id": {"removes": "random_password"},
    **{f"certs.{name}_cert": {"removes": f"tls_private_key.cluster_{name}$"} for name in SIGNERS},
}
FURTHER_EDITS = {
    "kubernetes_version": {"kubernetes_version": "1.37"},
    "etcd_endpoints": {"etcd_endpoints": URLS[:2]},
    "apiserver_flags": Try({"apiserver_flags": {"etcd-prefix": "/other"}}, refused=True),
    "etcd.config": Try({"etcd": {"config": {"data-dir": "/var/other"}}}, refused=True),
}
CLUSTERS = [*EDITS, (OWN_CREDENTIALS, SECRET_EDITS)]
GROUPS = [
    {
        path: [Try(edit, **OUTCOMES.get(path, {}))]
        for path, (_, edit) in edits_by_path([cluster]).items()
    }
    for cluster in CLUSTERS
]
for further_path, further in FURTHER_EDITS.items():
    GROUPS[0][further_path].append(further)
GROUPS[0] |= {
    "addons": ADDONS,
    "oidc_login.scopes": {"oidc_login": LOGIN["oidc_login"] | {"scopes": ["groups"]}},
}
BATCHED = [
    batched("ignition_kubernetes", ONE_MEMBER | needs, group, alone=["extra_units.mask"])
    for (needs, _), group in zip(CLUSTERS, GROUPS, strict=True)
]


@pytest.fixture(scope="module")
def sweep_of(tmp_path_factory):
    @functools.cache
    def deployed(number):
        project = Project(tmp_path_factory.mktemp("sweep") / "project")
        values = ONE_MEMBER | CLUSTERS[number][0]
        terraform = synth(project, values).terraform("a", **SECRETS).init().apply()
        return Sweep(project, "ignition_kubernetes", values, terraform)

    return deployed


def refusals(project, values, *arguments, **env):
    terraform = synth(project, values).terraform("a", **SECRETS | env)
    return refused_settings(terraform("plan", "-json", "-refresh=false", *arguments, check=False))


def go_ahead(setting):
    return f'-replace=terraform_data.cluster_guard["{setting}"]'


def test_the_sweep_has_every_input():
    assert_covers_every_input("ignition_kubernetes", *GROUPS, exempt=["addons"])


@pytest.mark.parametrize(("number", "path", "edit"), in_seeded_order(*BATCHED))
def test_the_plan_the_class_and_the_review_agree(sweep_of, number, path, edit):
    sweep_of(number).check(path, edit)


@pytest.mark.parametrize(
    ("edit", "setting"),
    [
        ({"kubelet_config": {"clusterDNS": ["10.96.0.53"]}}, "coredns_config.cluster_dns_ip"),
        ({"kubelet_flags": {"cluster-domain": "other"}}, "coredns_config.cluster_domain"),
        ({"apiserver_flags": {"service-account-issuer": "https://a"}}, "oidc_config.issuer"),
        (
            {"extra_files": {"/etc/kubernetes/config/encryption.yaml": {"content": ""}}},
            "extra_files that replace keys",
        ),
        # The values in effect, written out.
        ({"coredns_config": {"cluster_dns_ip": "10.96.0.10"}, "apiserver_secure_port": 6443}, None),
    ],
)
def test_a_fixed_setting_counts_by_its_value_in_effect(sweep_of, edit, setting):
    refused = refusals(sweep_of(0).project, ONE_MEMBER | edit)
    assert list(refused) == ([setting] if setting else [])


def test_ciliums_datapath_is_fixed(sweep_of):
    project = sweep_of([needs for needs, _ in CLUSTERS].index(CILIUM)).project
    geneve = {"charts": {"cilium": {"values": {"tunnelProtocol": "geneve"}}}}
    refused = refusals(project, ONE_MEMBER | CILIUM | geneve)
    assert list(refused) == ["the datapath in charts.cilium.values"]


def test_an_unset_version_does_not_follow_our_default(sweep_of, monkeypatch):
    project = sweep_of(0).project
    monkeypatch.setitem(RELEASES, (1, 36), Release("v1.36.99", "v1.14.7"))

    assert "is unset" in refusals(project, ONE_MEMBER)["kubernetes_version"]
    assert refusals(project, ONE_MEMBER | {"kubernetes_version": "1.36"}) == {}


def test_a_key_that_comes_later_is_refused_and_even_on_purpose_loses_no_secret(project):
    def providers(outputs):
        text = files_of(outputs["control_plane_ignition"])["/etc/kubernetes/config/encryption.yaml"]
        return yaml.safe_load(text)["resources"][0]["providers"]

    generated = providers(deploy(project, ONE_MEMBER))
    given = ONE_MEMBER | {"encryption_secret": "k" * 32}

    assert "put it back" in refusals(project, given)["encryption_secret"]
    assert synth(project, ONE_MEMBER).terraform("a").changes("-refresh=false") == {}

    terraform = synth(project, given).terraform("a", **SECRETS)
    first, *rest = providers(terraform.apply(go_ahead("encryption_secret")).outputs())
    assert ("aescbc" in first, rest) == (True, generated)
    assert refusals(project, given) == {}
    another = refusals(project, given, TF_VAR_encryption_secret="x" * 32)
    assert list(another) == list(refusals(project, ONE_MEMBER)) == ["encryption_secret"]


def test_the_users_own_authority_cannot_be_swapped_or_dropped(sweep_of):
    project = sweep_of(1).project
    for certificate in (own_authority("another")[0], None):
        certs = OWN_AUTHORITIES | {"ca_cert": certificate}
        assert list(refusals(project, ONE_MEMBER | {"certs": certs})) == ["certs.ca_cert"]


def test_certs_with_which_etcd_would_be_the_users_do_not_drop_its_members(sweep_of):
    certs = OWN_AUTHORITIES | {"etcd_ca_key": None, "apiserver_etcd_client_cert": pem()}
    assert list(refusals(sweep_of(1).project, ONE_MEMBER | {"certs": certs})) == ["etcd_members"]


def test_kubernetes_goes_up_three_minors_in_turn_and_never_back(project):
    def at(minor):
        return ONE_MEMBER | {"kubernetes_version": f"1.{minor}"}

    deploy(project, at(33))
    assert list(refusals(project, at(35))) == ["kubernetes_version"]

    for minor in (34, 35, 36):
        deploy(project, at(minor))

    assert "put the newer version back" in refusals(project, at(35))["kubernetes_version"]


def test_etcd_grows_by_one_member_and_shrinks_only_on_purpose(project):
    def of(size):
        return {"etcd_endpoints": URLS[:size]}

    deploy(project, of(1))
    assert list(refusals(project, of(3))) == ["etcd_endpoints"]

    deploy(project, of(2))
    deploy(project, of(3))

    assert list(refusals(project, of(1), go_ahead("etcd_members"))) == ["etcd_endpoints"]
    assert "etcdctl member remove" in refusals(project, of(2))["etcd_members"]
    assert refusals(project, of(2), go_ahead("etcd_members")) == {}


def test_a_variable_cannot_swap_a_member(project):
    values = {"etcd_endpoints": "https://__TF_VAR_host__:2379", "etcd": {"member_names": ["a"]}}
    deploy(project, values, TF_VAR_host="10.0.0.11")
    assert list(refusals(project, values, TF_VAR_host="10.0.0.12")) == ["etcd_endpoints.0"]


def test_the_first_state_format_opens_whole(project):
    as_released(project, "ignition_kubernetes", "control-plane")
    terraform = project.terraform("control-plane").init().apply()

    project.synth()

    plan = terraform.plan()
    assert_nothing_is_lost(plan)
    changed = [each for each in plan["resource_changes"] if each["change"]["actions"] != ["no-op"]]
    assert {each["type"] for each in changed} == {"terraform_data"}
