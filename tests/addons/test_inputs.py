"""What `addons` takes, what it refuses, and what it makes of it."""

from contextlib import chdir

import pytest
import yaml

from constructs_lib.model.addons.metrics_server import KubeletCertificates, MetricsServer
from constructs_lib.model.versions import Minor
from tests.addons.support import (
    CHART_YAML,
    REMOTE,
    Inputs,
    definition,
    manifest,
    synth_addons,
    write_files,
)
from tests.secrets.places import example_of
from tests.support.inputs import input_paths
from tests.support.project import problems, read_tree

MARK = "c4nary0c4nary0c4"
NOTE = manifest("ConfigMap", "note")
LOCAL = {"chart": "./local"}
OBJECTS = {"manifests": "a.yaml"}
VALUES = REMOTE | {"values_files": "a.yaml"}


def releases(project):
    return project.stack("a-addons")["resource"]["helm_release"]


def needs(project, release):
    return [each.rpartition("cluster_")[2] for each in releases(project)[release]["depends_on"]]


def refusal(folder, addons, files):
    write_files(folder, {"local/Chart.yaml": CHART_YAML, **files})
    with chdir(folder):
        return "\n".join(f"{at}: {said}" for at, said in problems(Inputs, addons=addons).items())


@pytest.mark.parametrize(
    ("addon", "files", "said"),
    [
        ({}, {}, "must have a chart, manifests or both"),
        ({"chart": "web", "version": "1.2.3"}, {}, "repository: is required"),
        (REMOTE | {"version": None}, {}, "version: is required"),
        (REMOTE | {"version": "1.2"}, {}, "version: must be one exact version"),
        (REMOTE | {"version": "^1.2.3"}, {}, "version: must be one exact version"),
        (REMOTE | {"chart": "oci://a.example.com/web"}, {}, "repository: has no effect"),
        (REMOTE | {"chart": "charts/web"}, {}, "a folder like ./web"),
        (REMOTE | {"username": "me"}, {}, "password: is required"),
        (REMOTE | {"username": "me", "password": "no"}, {}, "password: must be __TF_VAR_name__"),
        (REMOTE | {"after": "a"}, {}, "after: makes a loop: a after a"),
        (REMOTE | {"after": "cilium"}, {}, "the built-in ones need no mention"),
        (OBJECTS | {"values": {"a": 1}}, {"a.yaml": [NOTE]}, "values: has no effect"),
        (OBJECTS, {}, "manifests.0: cannot be read"),
        (OBJECTS, {"a.yaml": "# nothing\n"}, "holds no Kubernetes object"),
        (OBJECTS, {"a.yaml": [NOTE, {"apiVersion": "v1"}]}, "number 2 lacks kind"),
        (OBJECTS, {"a.yaml": [NOTE, NOTE]}, "has ConfigMap note twice"),
        (OBJECTS, {"a.yaml": [manifest("Namespace", "default")]}, "belongs to Kubernetes"),
        (OBJECTS, {"a.yaml": [manifest("Namespace", "a/b")]}, "must be a lower-case DNS name"),
        (OBJECTS, {"a.yaml": [NOTE | {"a": 2**53 + 1}]}, "which Helm would round"),
        (OBJECTS, {"a.yaml": [NOTE | {"a": "[TF_VAR_a]"}]}, "which is reserved"),
        (OBJECTS, {"a.yaml": [NOTE | {"a": "__TF_VAR_a_"}]}, "misspelt deploy-time secret"),
        (VALUES, {"a.yaml": "- a\n"}, "must hold Helm values"),
        (VALUES, {"a.yaml": "image: {tag: 1.30}\n"}, "image.tag would become 1.3"),
        ({"chart": "./missing"}, {}, "must be a folder with a Chart.yaml"),
        (LOCAL | {"version": "1.0.0"}, {}, "version: has no effect"),
        (LOCAL, {"local/charts/db-1.0.0.tgz": b"\x1f\x8b"}, "unpack it"),
        (LOCAL, {"local/logo.png": b"\x89PNG"}, "in logo.png: is not UTF-8"),
        (LOCAL, {"local/a b.txt": ""}, "in a b.txt: name it with"),
        (LOCAL, {"local/values.yaml": "a: __TF_VAR_a__"}, "nothing is filled in"),
        (LOCAL, {"local/Chart.yaml": CHART_YAML + "dependencies: [{name: db}]"}, "needs the chart"),
        (LOCAL, {f"local/{n}": "" for n in range(1000)}, "limit of 1,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_named(tmp_path, addon, files, said):
    assert said in refusal(tmp_path, {"a": addon}, files)


@pytest.mark.parametrize(
    ("addons", "said"),
    [
        ({"cilium": REMOTE}, "is the name of a release that kubesynth installs"),
        ({"web": REMOTE, "a": REMOTE | {"after": "wbe"}}, "did you mean web?"),
        ({"a": REMOTE | {"after": "b"}, "b": REMOTE | {"after": "a"}}, "a after b after a"),
        ({"a": OBJECTS, "b": OBJECTS}, "b.manifests: has ConfigMap note as a does"),
    ],
)
def test_so_is_one_between_add_ons(tmp_path, addons, said):
    assert said in refusal(tmp_path, addons, {"a.yaml": [NOTE]})


@pytest.mark.parametrize(
    ("addon", "files", "said"),
    [
        (OBJECTS, {"a.yaml": [manifest("Secret", "db", stringData={"a": MARK})]}, "line 6"),
        (OBJECTS, {"a.yaml": [NOTE | {"env": [{"name": "TOKEN", "value": MARK}]}]}, "env.0.value"),
        (VALUES, {"a.yaml": f"a: 1\ndb:\n  password: {MARK}\n"}, "line 3"),
        (LOCAL, {"local/values.yaml": f"password: {MARK}\n"}, "in values.yaml"),
        (REMOTE | {"values": {"apiToken": MARK}}, {}, "values.apiToken"),
        (REMOTE | {"username": "me", "password": MARK}, {}, "a.password"),
    ],
)
def test_a_literal_secret_is_refused_and_not_repeated(tmp_path, addon, files, said):
    message = refusal(tmp_path, {"a": addon}, files)

    assert said in message
    assert "__TF_VAR_name__" in message
    assert MARK not in message


def test_each_input_reaches_the_release(project):
    addon = {
        **REMOTE,
        "username": "me",
        "password": "__TF_VAR_it__",
        "namespace": "web",
        "values_files": ["a.yaml", "b.json"],
        "values": {"c": {"third": 3}, "gone": None},
        "manifests": ["list.yaml"],
        "after": ["first"],
        "wait": False,
    }
    files = {
        "a.yaml": "c: {first: 1, second: 1, third: 1}\nmode: 0644\nlist: [1]\n",
        "b.json": '{"c": {"second": 2, "third": 2}, "list": [2]}',
        "list.yaml": [{"apiVersion": "v1", "kind": "List", "items": [NOTE]}],
    }
    assert {f"addons.{name}" for name in addon} == set(input_paths(Inputs))

    synth_addons(project, {"web": addon, "first": REMOTE}, files)

    wanted = REMOTE | {"namespace": "web", "wait": False, "repository_username": "me"}
    assert releases(project)["cluster_addon_web"].items() >= wanted.items()
    assert releases(project)["cluster_addon_web"]["repository_password"] == "${var.it}"
    assert needs(project, "cluster_addon_web") == ["api_ready", "addon_first"]
    assert needs(project, "cluster_addon_web_manifests")[-1] == "addon_web"
    written = project.files("a-addons")
    assert yaml.safe_load(written["cluster/addons/web/manifests.yaml"]) == {"manifests": [NOTE]}
    assert yaml.safe_load(written["cluster/addons/web/values.yaml"]) == {
        "c": {"first": 1, "second": 2, "third": 3},
        "mode": 0o644,
        "list": [2],
        "gone": None,
    }


def test_order_passes_through_an_add_on_of_definitions(project):
    addons = {"a": REMOTE, "b": OBJECTS | {"after": "a"}, "c": REMOTE | {"after": "b"}}

    synth_addons(project, addons, {"a.yaml": [definition("Widget" + "s" * 50)]})

    assert {"addon_a", f"definition_widget{'s' * 51}_example_com"} < {
        *needs(project, "cluster_addon_c")
    }
    assert max(len(each["name"]) for each in releases(project).values()) == 53


def test_a_chart_is_copied_without_what_helm_ignores(project):
    copied = {
        "Chart.yaml": CHART_YAML + "dependencies: [{name: db}]\n",
        "charts/db/Chart.yaml": "name: db\nversion: 1.0.0\n",
        "templates/_a.tpl": "{{ .Values.a }} ${b} %{c}\n",
        "templates/docs/a.txt": "",
    }
    ignored = {
        ".helmignore": "# notes\n*.png\n/docs\nci/\n",
        ".git/HEAD": "",
        "templates/a.png": b"\x89",
        "docs/a.txt": "",
        "charts/db/ci/a.yaml": "",
        "crds/a.yaml": [definition("Widget")],
    }
    files = {f"local/{path}": text for path, text in (copied | ignored).items()}

    synth_addons(project, {"a": {"chart": str(project.folder / "local")}, "b": LOCAL}, files)

    assert read_tree(project.stack_folder("a-addons") / "files/cluster/addons/a/chart") == copied
    assert "definition_widgets_example_com" in needs(project, "cluster_addon_b")
    assert str(project.folder) not in "".join(read_tree(project.out).values())


@pytest.mark.parametrize("certificates", [None, KubeletCertificates(["10.0.0.0/16"])])
def test_metrics_server_verifies_kubelets_only_with_an_approver(project, certificates):
    synth_addons(project, None, metrics_server=MetricsServer(Minor(1, 34), certificates))

    values = project.files("a-addons")["cluster/metrics-server.values.yaml"]
    assert ("--kubelet-insecure-tls" in values) == (certificates is None)
    assert ("kubelet-csr-approver" in needs(project, "cluster_metrics-server")) == bool(
        certificates
    )


@pytest.mark.parametrize("is_module", [False, True])
def test_a_definition_never_changes_how_machines_are_replaced(project, is_module):
    """Terraform spreads `create_before_destroy` to all that a resource needs in its root."""
    write_files(project.folder / "clusters/ignition_kubernetes", {"in/a.yaml": [definition("A")]})
    given = {"addons": {"a": {"manifests": "in/a.yaml"}}, "stack": {"module": is_module}}

    project.write("ignition_kubernetes/a.json", example_of("ignition_kubernetes") | given).synth()

    assert ("lifecycle" in releases(project)["cluster_definition_as_example_com"]) != is_module
