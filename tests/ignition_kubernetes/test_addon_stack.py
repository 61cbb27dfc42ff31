"""`addons`, `metrics_server` and `oidc_login`, as this module wires them."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from constructs_lib import ClusterStack
from constructs_lib.ignition_kubernetes import IgnitionConfig, IgnitionKubernetes
from constructs_lib.model.facts_file import FACTS_FILE, read_facts
from tests.ignition_kubernetes.edits import ADDONS, LOGIN, ONE_MEMBER
from tests.ignition_kubernetes.support import deploy, own_authority, start, synth
from tests.support.charts import helm_environment
from tests.support.ignition import files_of
from tests.support.mocked import write_state
from tests.support.processes import free_port, wait_until

WAIT = "kubernetes_job_v1.cluster_wait-for-pod-network"
SYSTEM = "--namespace=kube-system"
TEAM = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "team"}}


def login(**values):
    return {"oidc_login": LOGIN["oidc_login"] | values}


def test_what_runs_pods_waits_for_their_network_and_bindings_do_not(project):
    values = ADDONS | login(group_roles={"a": "view"}, scopes="groups") | {"metrics_server": True}
    releases = synth(project, values).stack("a-addons")["resource"]["helm_release"].values()

    waits = {each["name"]: WAIT in each["depends_on"] for each in releases}
    assert waits == {"web": True, "metrics-server": True, "oidc-login": False}
    files = project.files("a-addons")
    assert "--kubelet-insecure-tls" in files["cluster/metrics-server.values.yaml"]
    facts = read_facts(project.files("a")[f"cluster/{FACTS_FILE}"])
    assert (list(facts.addons), list(facts.login.scopes)) == (["web", "metrics-server"], ["groups"])


def test_a_login_with_no_bindings_needs_no_stack_and_an_empty_map_gives_an_empty_one(project):
    assert not synth(project, LOGIN).stack_folder("a-addons").exists()
    assert "resource" not in synth(project, {"addons": {}}).stack("a-addons")


def test_a_program_gets_the_stack_by_asking(project):
    stack = ClusterStack(app := project.app(), "a")
    cluster = IgnitionKubernetes(stack, "cluster", IgnitionConfig(**ONE_MEMBER))

    assert cluster.addons is cluster.addons
    ready = [
        f"{each.terraform_resource_type}.{each.friendly_unique_id}" for each in cluster.addons.ready
    ]
    app.synth()

    assert WAIT in ready
    assert project.stack("a-addons")["provider"].keys() >= {"helm", "kubernetes"}


@pytest.mark.slow
def test_on_a_real_control_plane_an_addon_comes_once_a_pod_has_run(project, tmp_path):
    authority = own_authority()[0]
    issuer = {"issuer_url": f"https://127.0.0.1:{free_port()}", "ca_certificate": authority}
    values = ONE_MEMBER | {"kubernetes_version": "1.34"} | login(**issuer)
    project.write("ignition_kubernetes/manifests/team.yaml", TEAM)
    outputs = deploy(project, values | {"addons": {"team": {"manifests": "manifests/team.yaml"}}})
    assert authority not in files_of(outputs["worker_ignition"]).values()
    addons = project.terraform("a-addons", **helm_environment(tmp_path)).init()

    with start(tmp_path, outputs) as cluster, ThreadPoolExecutor() as background:
        admin = cluster.admin
        assert Path(cluster.flag("oidc-ca-file")).read_text() == authority
        remote = project.stack("a-addons")["data"]["terraform_remote_state"]["a"]["config"]["path"]
        write_state(addons.folder / remote, outputs | {"cluster_api_server": cluster.server})

        def has(*what):
            return bool(admin("get", *what, "--output=name", "--ignore-not-found").stdout)

        pods = "pods", SYSTEM, "--selector=job-name=wait-for-pod-network"
        applying = background.submit(addons.apply)
        wait_until(lambda: applying.done() or has(*pods), "the Job's pod")
        was_early = has("configmap", "team")
        # As its kubelet would report.
        for pod in admin.get(*pods)["items"]:
            patch = f"--patch={json.dumps({'status': {'phase': 'Succeeded'}})}"
            admin("patch", "pod", pod["metadata"]["name"], SYSTEM, "--subresource=status", patch)
        applying.result()

        assert (was_early, has("configmap", "team")) == (False, True)
        assert addons.changes() == {}

        synth(project, values | {"addons": {}})
        addons.apply()
        assert not has("configmap", "team")
        assert not has("jobs", SYSTEM)
