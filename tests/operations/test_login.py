"""`kubesynth kubeconfig --login`, with the flags and bindings that the Ignition module makes."""

import json
import shlex
import sys

import pytest
import yaml

from tests.ignition_kubernetes.support import deploy, start, synth
from tests.support.issuer import running_issuer
from tests.support.kubernetes import Kubectl
from tests.support.processes import ROOT, run, wait_until
from tests.support.project import Project

pytestmark = pytest.mark.slow

CLIENT = "kubernetes"


@pytest.fixture(scope="module")
def handed_over(tmp_path_factory):
    """The text that the command prints, for a cluster that is running."""
    folder = tmp_path_factory.mktemp("login")
    project = Project(folder / "project")
    with running_issuer(folder, "ada", ["readers", "guests"]) as issuer:
        login = {
            "issuer_url": issuer.url,
            "client_id": CLIENT,
            "ca_certificate": issuer.certificate,
            "scopes": ["groups", "profile"],
            "group_roles": {"readers": "system:node-proxier", "others": "cluster-admin"},
        }
        values = {"kubernetes_version": "1.34", "etcd_endpoints": "https://10.0.0.11:2379"}
        outputs = deploy(project, values | {"oidc_login": login})
        with start(folder, outputs) as cluster:
            move_to_loopback(project, cluster)
            project.terraform("a-addons").init().apply()
            yield project.run("kubesynth", "kubeconfig", "a", "--login", "--stdout").stdout


def move_to_loopback(project, cluster):
    """The endpoint's name is not ours, so the state gets the address that the server has here."""
    path = project.folder / "tfstate/a.tfstate"
    state = json.loads(path.read_text())
    for name, output in state["outputs"].items():
        if name.endswith("api_server"):
            output["value"] = cluster.server
    state["outputs"]["admin_kubeconfig_content"]["value"] = cluster.admin.kubeconfig.read_text()
    path.write_text(json.dumps(state))


@pytest.fixture
def colleague(tmp_path, monkeypatch):
    """Gives a kubectl for a kubeconfig. It finds the stand-in as it would the real plugin."""
    plugin = tmp_path / "kubectl-oidc_login"
    stand_in = shlex.join([sys.executable, str(ROOT / "tests/operations/kubelogin_stand_in.py")])
    plugin.write_text(f'#!/bin/sh\nexec {stand_in} "$@"\n')
    plugin.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")

    def kubectl(kubeconfig):
        (tmp_path / "kubeconfig").write_text(kubeconfig)
        return Kubectl(tmp_path / "kubeconfig")

    return kubectl


def test_it_holds_no_secret(handed_over):
    document = yaml.safe_load(handed_over)

    assert document["current-context"] == "a-login"
    assert [list(each["user"]) for each in document["users"]] == [["exec"]]
    endpoint = document["clusters"][0]["cluster"]
    assert endpoint.keys() == {"server", "tls-server-name", "certificate-authority-data"}


def test_a_token_logs_in_with_its_groups_and_gets_their_roles(handed_over, colleague):
    kubectl = colleague(handed_over)

    # The API server fetches the issuer's keys some seconds after it starts.
    answer = wait_until(lambda: kubectl("auth", "whoami", "-ojson", check=False).stdout, "a login")

    user = json.loads(answer)["status"]["userInfo"]
    assert user["username"] == "oidc:ada"
    assert user["groups"] == ["oidc:readers", "oidc:guests", "system:authenticated"]
    assert kubectl.get("services")["items"]
    assert "Forbidden" in kubectl("get", "secrets", check=False).stderr


def test_a_token_for_another_client_does_not(handed_over, colleague):
    kubectl = colleague(handed_over.replace(f"client-id={CLIENT}", "client-id=another"))

    refused = kubectl("get", "--raw=/api/v1/services", check=False)

    assert "You must be logged in to the server" in refused.stderr


def test_a_cluster_with_no_login_is_refused(project):
    synth(project, {})

    refused = run("kubesynth", "kubeconfig", "a", "--login", cwd=project.folder, check=False)

    assert (refused.returncode, refused.stdout) == (1, "")
    assert refused.stderr.startswith("a has no oidc_login")
