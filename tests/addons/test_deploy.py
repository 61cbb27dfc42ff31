"""Add-ons from their first deploy to their removal, on a real API server."""

import base64
import json
from contextlib import ExitStack

import pytest

from constructs_lib.model.oidc_login import OidcLogin
from kubesynth_providers import helm, kubernetes
from tests.addons.registry import oci_registry
from tests.addons.support import CHART_YAML, cluster_for, definition, manifest, synth_addons
from tests.support.charts import chart_repository, helm_environment, installed
from tests.support.processes import server

pytestmark = pytest.mark.slow

VALUE = '{{ .Values.a }} ${b} %{c} $${d} "e" \\f é\n---\n  g'
# A chart that is not careful loses this ending.
TEXT = VALUE + " <no value>\n\n"
SECRET = '{canary,a=b}\\ "q" [0]\n#é$1 {{ . }}<&'
NOTE = "kind: ConfigMap\napiVersion: v1\nmetadata: {name: local}\ndata: {note: %s}\n"
LOGIN = OidcLogin(issuer_url="https://id.example.com", client_id="a", group_roles={"dev": "view"})


def team(*objects, **data):
    login = {"password": "__TF_VAR_it__", "url": "db://me:__TF_VAR_it__@db"}
    return [
        manifest("ConfigMap", "texts", data={"text": TEXT, **data}),
        manifest("Secret", "login", stringData=login),
        *objects,
        manifest("Namespace", "team"),
    ]


def widget(**spec):
    return manifest("Widget", "one", "example.com/v1", spec=spec)


def own_resources(stack):
    """As a Python program would add them."""
    bindings = kubernetes.config_map_v1
    bindings.ConfigMapV1(
        stack,
        "own",
        metadata=bindings.ConfigMapV1Metadata(name="own", namespace="team"),
        depends_on=stack.installed["team"],
    )


def namespace_controller(folder, kubectl):
    """Without it a namespace is never quite deleted."""
    command = [
        "kube-controller-manager",
        f"--kubeconfig={kubectl.kubeconfig}",
        "--controllers=namespace-controller",
        "--leader-elect=false",
        "--secure-port=0",
    ]
    return server(command, folder / "controller.log", lambda: True)


@pytest.mark.parametrize(
    "providers", [{"helm": "2.17.0", "kubernetes": "2.37.1"}, {}], ids=["2", "3"]
)
def test_they_are_installed_in_order_edited_and_removed(project, tmp_path, providers):
    terraform = project.terraform("a-addons", TF_VAR_it=SECRET, **helm_environment(tmp_path))
    with ExitStack() as running:
        url = running.enter_context(chart_repository(tmp_path / "charts", {"web": "1.2.3"}))
        web = {"chart": "web", "repository": url, "version": "1.2.3", "namespace": "web"}
        addons = {
            "team": {"manifests": "team.yaml", "namespace": "team", "after": "local"},
            "local": {"chart": "./local", "after": "web"},
            "web": web | {"values_files": "web.yaml", "values": {"a": {"text": VALUE}}},
        }
        files = {
            "web.yaml": "a: {text: lost, on_call: no, size: 1000000}\n",
            "local/Chart.yaml": CHART_YAML,
            "local/templates/note.yaml": NOTE % "'{{ .Release.Name }} ${a}'",
            "team.yaml": team(widget(size=1000000), definition("Widget", size="integer"), old="x"),
        }
        synth_addons(project, addons, files, own_resources, login=LOGIN)
        kubectl = running.enter_context(cluster_for(project, tmp_path))
        running.enter_context(namespace_controller(tmp_path, kubectl))

        def get(kind, name, namespace="team"):
            return kubectl.get(kind, name, f"--namespace={namespace}")

        terraform.init(**providers).apply()

        in_order = [
            get("configmap", "web", "web"),
            get("configmap", "local", "default"),
            get("widget", "one"),
            get("configmap", "own"),
        ]
        revisions = [int(each["metadata"]["resourceVersion"]) for each in in_order]
        assert revisions == sorted(revisions)
        values = {"a": {"text": VALUE, "on_call": False, "size": 1000000}}
        assert installed(kubectl, "web", "web") == ("web-1.2.3", values)
        assert in_order[1]["data"] == {"note": "local ${a}"}
        assert in_order[2]["spec"] == {"size": 1000000}
        assert get("configmap", "texts")["data"] == {"text": TEXT, "old": "x"}
        login = get("secret", "login")["data"]
        assert base64.b64decode(login["password"]).decode() == SECRET
        assert base64.b64decode(login["url"]).decode() == f"db://me:{SECRET}@db"
        assert get("clusterrolebinding", "oidc-login:view")["subjects"][0]["name"] == "oidc:dev"
        assert terraform.changes() == {}

        # The new field would be dropped, if the definition were not edited first.
        addons["web"]["values"] = {"a": {"size": 2}}
        edited = definition("Widget", size="integer", colour="string")
        files["team.yaml"] = team(widget(colour="red"), edited)
        files["local/templates/note.yaml"] = NOTE % "edited"
        synth_addons(project, addons, files, own_resources, login=LOGIN)
        shown = terraform("apply", "-auto-approve").stdout

        assert "colour" in shown
        assert "canary" not in shown
        assert installed(kubectl, "web", "web")[1]["a"]["size"] == 2
        assert get("configmap", "local", "default")["data"] == {"note": "edited"}
        assert get("widget", "one")["spec"] == {"colour": "red"}
        assert get("configmap", "texts")["data"] == {"text": TEXT}

        # A definition goes together with its resource, while the rest of the add-on stays.
        synth_addons(project, addons, {"team.yaml": team()}, own_resources, login=LOGIN)
        terraform.apply()

        assert kubectl.get("customresourcedefinitions")["items"] == []
        assert get("configmap", "texts")

        synth_addons(project, {})
        terraform.apply()

        assert "helm_release" not in terraform("show").stdout
        left = kubectl("get", "namespaces,configmaps,clusterrolebindings", "-A", "-oname").stdout
        gone = ["namespace/team", "configmap/web", "configmap/local", "configmap/own", "oidc-login"]
        assert [name for name in gone if name in left] == []
        assert "namespace/web" in left, "no manifest has it, so it may hold others' objects"


def test_a_private_registry_a_mended_definition_and_a_renamed_add_on(project, tmp_path):
    synth_addons(project, {})
    with ExitStack() as running:
        kubectl = running.enter_context(cluster_for(project, tmp_path))
        url = running.enter_context(chart_repository(tmp_path / "charts", {"web": "1.2.3"}))
        archive = (tmp_path / "charts/repository/web-1.2.3.tgz").read_bytes()
        # The API server has made itself a certificate for 127.0.0.1.
        tls = tmp_path / "apiserver.crt", tmp_path / "apiserver.key"
        registry = running.enter_context(oci_registry("web", "1.2.3", archive, "me:canary", *tls))
        terraform = project.terraform(
            "a-addons", TF_VAR_it="canary", SSL_CERT_FILE=tls[0], **helm_environment(tmp_path)
        )
        login = {"version": "1.2.3", "username": "me", "password": "__TF_VAR_it__"}
        addons = {
            "by-url": {"chart": f"{registry}/web", **login},
            "by-name": {"chart": "web", "repository": registry, **login},
        }
        local = {"local/Chart.yaml": CHART_YAML}

        def own_release(stack):
            helm.release.Release(
                stack, "own", name="own", repository=url, chart="web", depends_on=stack.ready
            )

        def deploy(name, size_type, **options):
            files = local | {"local/crds/widget.yaml": [definition("Widget", size=size_type)]}
            synth_addons(project, addons | {name: {"chart": "./local"}}, files, own_release)
            return terraform.init()("apply", "-auto-approve", **options)

        assert "Unsupported value" in deploy("kinds", "integr", check=False).stderr
        deploy("kinds", "integer")
        kubectl("create", "--filename=-", input=json.dumps(widget(size=1)))
        deploy("renamed", "number")

        for release in ("by-url", "by-name", "own"):
            assert installed(kubectl, release, "default")[0] == "web-1.2.3"
        assert '"type": "number"' in kubectl("get", "crd", "--output=json").stdout
        assert kubectl.get("widget", "one")["spec"] == {"size": 1}
