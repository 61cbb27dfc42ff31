"""What `review` says of add-ons."""

import pytest

from constructs_lib.model.oidc_login import OidcLogin
from constructs_lib.review import review
from tests.addons.support import CHART_YAML, REMOTE, definition, manifest, synth_addons
from tests.review.support import assert_says, write_output
from tests.support.project import Project

NOTE = manifest("ConfigMap", "note")
KEPT = manifest("PersistentVolumeClaim", "kept")
KEPT["metadata"]["annotations"] = {"helm.sh/resource-policy": "keep"}
DELETES = {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}
FILES = {
    "team.yaml": [
        manifest("Namespace", "team"),
        definition("Widget"),
        manifest("PersistentVolumeClaim", "data"),
        manifest("StatefulSet", "cache", "apps/v1", spec=DELETES),
        manifest("StatefulSet", "db", "apps/v1"),
        KEPT,
        NOTE,
    ],
    "note.yaml": [manifest("ConfigMap", "other")],
    "local/Chart.yaml": CHART_YAML,
    "local/templates/claim.yaml": "kind: PersistentVolumeClaim\nmetadata: {name: {{ .a }}}\n",
}
ADDONS = {
    "team": {"manifests": "team.yaml"},
    "note": {"manifests": "note.yaml"},
    "local": {"chart": "./local"},
    "web": REMOTE,
}


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    return synth_addons(Project(tmp_path_factory.mktemp("before") / "a"), ADDONS, FILES).out


def test_a_removal_names_the_namespaces_and_volumes_that_go(project, before):
    report = review(before, synth_addons(project, {}).out)

    assert_says(
        report,
        "remove *namespace_team | Namespace team: is deleted | A namespace is deleted with all*",
        "remove *definition_widgets* | CustomResourceDefinition widgets.example.com: is deleted*",
        "remove *team_manifests | PersistentVolumeClaim data: is deleted | StatefulSet cache: *",
        "not *StatefulSet db*",
        "not *PersistentVolumeClaim kept*",
        "remove *note_manifests | Its objects are deleted. None is a namespace or a volume.",
        "remove *addon_local | PersistentVolumeClaim in its chart: is deleted*",
        "remove *addon_web | The chart is uninstalled: its pods stop, and its volumes may go.",
    )


def test_so_does_an_edit_that_drops_one(project, before):
    fewer = [each for each in FILES["team.yaml"] if each["metadata"]["name"] != "data"]
    files = FILES | {"team.yaml": fewer, "local/templates/claim.yaml": "kind: ConfigMap\n"}

    report = review(before, synth_addons(project, ADDONS, files).out)

    assert_says(
        report,
        "prune *team_manifests | PersistentVolumeClaim data: is deleted | A claim is deleted*",
        "prune *addon_local | PersistentVolumeClaim in its chart: is deleted*",
        "diff +kind: ConfigMap",
    )
    assert report.risks() == {"destroy"}


def test_an_ordinary_edit_matches_no_gate(project, before):
    addons = ADDONS | {"web": REMOTE | {"version": "1.3.0", "values": {"replicas": 2}}}
    files = FILES | {"team.yaml": FILES["team.yaml"][:-1]}

    report = review(before, synth_addons(project, addons, files).out)

    assert_says(report, 'update *addon_web *version: "1.2.3" → "1.3.0"*', "diff +replicas: 2")
    assert report.risks() == set()


def test_another_namespace_costs_the_volumes(project, before):
    addons = ADDONS | {"team": {"manifests": "team.yaml", "namespace": "team"}}

    report = review(before, synth_addons(project, addons, FILES).out)

    assert_says(report, "replace *team_manifests | namespace: * | PersistentVolumeClaim data: *")


def test_a_role_for_a_group_of_the_login_widens_access(project, before):
    roles = {"dev": "edit"}
    login = OidcLogin(issuer_url="https://id.example.com", client_id="a", group_roles=roles)

    report = review(before, synth_addons(project, ADDONS, FILES, login=login).out)

    assert_says(report, "+ Group oidc:dev > ClusterRole edit > all namespaces (wider*")


def test_the_first_lines_name_the_add_ons_that_come_and_go(tmp_path):
    def output(name, addons):
        facts = f"format: 1\nmodule: talos_aws\naddons: {addons}\n"
        return write_output(tmp_path / name, {"a": {"files": {"cluster/facts.yaml": facts}}})

    report = review(output("old", ["web", "team"]), output("new", ["web", "flux", "ingress"]))

    assert_says(report, "lead a: adds the add-ons flux, ingress; removes the add-on team")
