"""`kubesynth synth`, alone and with a user's own code in main.py."""

import json
import re
import shlex
import shutil
import sys

import pytest
from cdktf import Annotations, TerraformOutput, TerraformStack

from constructs_lib import ClusterStack
from constructs_lib.model.errors import InputError
from constructs_lib.stacks.cluster_folder import read_clusters_around
from constructs_lib.stacks.fleet import Fleet
from tests.stacks.fleets import FLANNEL, TALOS, clusters_of, example, write_files_shown_in
from tests.support.processes import ROOT, run
from tests.support.project import read_tree

NO_NODE = {"JSII_NODE": "/nonexistent"}
REMOTE = {"stack": {"backend": {"gcs": {"bucket": "state"}}}}
DEPLOYED = json.dumps({"resources": [{"mode": "managed", "instances": [{}]}]})
IGNITION = example("ignition_kubernetes")


@pytest.fixture
def synth(project, monkeypatch):
    """In this process, which saves starting Node."""
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv("CDKTF_OUTDIR", str(project.out))

    def synth_in_process(*named, own_code=None):
        clusters = clusters_of(project)
        fleet = Fleet(project.folder / "clusters", list(clusters.values()), clusters.keys())
        fleet.synth(named, own_code)

    return synth_in_process


def listed(project):
    return list(json.loads((project.out / "manifest.json").read_text())["stacks"])


def test_one_stack_and_its_addons_change_as_in_a_full_synth_and_nothing_else(project):
    project.write("talos_aws/a.json", TALOS).write("flannel/é.json", FLANNEL).synth()
    before = read_tree(project.out)
    project.write("talos_aws/a.json", TALOS | {"cluster_name": "other", "cluster_id": 2})
    project.write("flannel/é.json", "not even opened")

    said = project.run("kubesynth", "synth", "a", env={"PYTHONPROFILEIMPORTTIME": 1})

    assert said.stdout == "Synthesized a, a-addons.\n"
    assert not re.search(r"constructs_lib\.(flannel|kube_gcp|operations)", said.stderr)
    after = read_tree(project.out)
    changed = {path.split("/")[1] for path in after if after[path] != before[path]}
    assert changed == {"a", "a-addons"}
    assert read_tree(project.write("flannel/é.json", FLANNEL).synth().out) == after


def test_the_manifest_has_the_bytes_that_cdktf_writes(project, synth):
    def add(app, _=None):
        first, second = TerraformStack(app, "é"), TerraformStack(app, "10")
        second.add_dependency(first)
        Annotations.of(first).add_info('a "note" that ends in []')

    project.write("flannel/a.json", FLANNEL)
    apps = []
    synth(own_code=lambda app, _: (add(app), apps.append(app)))
    ours = (project.out / "manifest.json").read_bytes()
    apps[0].synth()

    assert ours == (project.out / "manifest.json").read_bytes()


@pytest.mark.parametrize(
    ("other", "stack", "message"),
    [
        ("flannel/dev.json", "prdo", "prdo: is not a stack; did you mean prod?"),
        ("flannel/dev.json", "prdo-addons", "did you mean prod-addons?"),
        ("flannel/PROD.json", "prod", "makes the stack prod, as clusters/flannel/PROD.json does"),
        ("flannel/prod-addons.json", "prod", "takes the name of"),
        ("talos_aws/stage.json", "prod", "as clusters/talos_aws/prod.json does"),
    ],
)
def test_a_wrong_name_or_a_clash_is_refused_without_node(project, other, stack, message):
    project.write("talos_aws/prod.json", TALOS).write(other, TALOS if "talos" in other else FLANNEL)

    result = project.run("kubesynth", "synth", stack, env=NO_NODE, check=False)

    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert message in line
    assert not project.out.exists()


def test_a_file_that_another_modules_cluster_names_is_no_cluster(project):
    project.write("flannel/a.json", FLANNEL).write("flannel/patch.yaml", "machine: {}")
    project.write("talos_aws/b.json", TALOS | {"config_patch_files": ["../flannel/patch.yaml"]})

    assert read_clusters_around(project.folder / "clusters", ["a"])[1] == {"a", "b"}


def test_a_renamed_file_cannot_make_its_deployed_resources_again(project, synth):
    project.write("flannel/old.json", FLANNEL).synth()
    (project.folder / "clusters/flannel/old.json").rename("clusters/flannel/new.json")
    (project.folder / "tfstate/old.tfstate").write_text(DEPLOYED)
    with pytest.raises(InputError, match="old: is no longer made"):
        synth("new")
    assert listed(project) == ["old"]

    (project.folder / "tfstate/old.tfstate").unlink()
    synth("new")

    assert listed(project) == ["new", "old"]
    assert project.stack("old")


def test_an_addon_stack_leaves_only_once_it_is_empty(project, synth):
    chart = {"web": {"chart": "oci://example.com/web", "version": "1.0.0"}}
    project.write("flannel/b.json", FLANNEL)
    project.write("ignition_kubernetes/a.json", IGNITION | REMOTE | {"addons": chart}).synth()
    project.write("ignition_kubernetes/a.json", IGNITION | REMOTE)
    with pytest.raises(InputError, match=r"a-addons: .* set addons = \{\}"):
        synth("a")

    project.write("ignition_kubernetes/a.json", IGNITION | REMOTE | {"addons": {}})
    synth("a-addons")
    project.write("ignition_kubernetes/a.json", IGNITION | REMOTE)
    synth("a")

    assert listed(project) == ["a", "b"]
    assert not project.stack_folder("a-addons").exists()


def test_a_damaged_manifest_is_not_written_over(project, synth):
    project.write("flannel/a.json", FLANNEL).synth().write("flannel/b.json", FLANNEL)
    (project.out / "manifest.json").write_text("<<<<<<< ours")

    with pytest.raises(InputError, match="is damaged; synthesize all stacks once"):
        synth("b")
    assert not project.stack_folder("b").exists()


def test_own_code_gives_each_stack_alone_what_it_gives_all(project, synth):
    built = []

    def own_code(app, clusters):
        daemonset = clusters["a"].daemonset
        daemonset.add_override("wait_for_rollout", True)
        TerraformOutput(TerraformStack(app, "plain"), "id", value=daemonset.id)
        built.append({child.node.id for child in app.node.children})

    for name in "abc":
        project.write(f"flannel/{name}.json", FLANNEL)
    synth(own_code=own_code)
    whole = read_tree(project.out)
    shutil.rmtree(project.out)

    written = []
    for name in ("a", "b", "plain", "c"):
        synth(name, own_code=own_code)
        written.append(name)
        assert sorted(folder.name for folder in project.out.glob("stacks/*")) == sorted(written)

    assert read_tree(project.out) == whole
    assert built[1] == {"a", "plain"}
    assert len(project.stack("a")["output"]) > len(project.stack("b").get("output", ()))


def test_own_code_cannot_take_the_name_of_a_file_that_is_not_built(project, synth):
    project.write("flannel/a.json", FLANNEL).write("flannel/b.json", FLANNEL)

    with pytest.raises(InputError, match="b: is the name of two stacks"):
        synth("a", own_code=lambda app, _: ClusterStack(app, "B"))
    with pytest.raises(InputError, match="dsn: is not a stack; did you mean dns"):
        synth("dsn", own_code=lambda app, _: ClusterStack(app, "dns"))


def test_the_app_gets_what_cdktf_would_give_it(project):
    (project.folder / "app.py").write_text(
        "import os\n"
        "print(*(os.getenv(name) for name in ('CDKTF_OUTDIR', 'CDKTF_CONTEXT_JSON', 'TF_VAR_x')))"
    )
    settings = {"output": "built", "context": {"a": 1}, "terraformModules": ["./m", "x/y/z"]}
    app = {"app": f"{shlex.quote(sys.executable)} app.py"}
    (project.folder / "cdktf.json").write_text(json.dumps(app | settings))

    said = project.run("kubesynth", "synth", "a", env={"TF_VAR_x": "secret"}).stdout

    assert said.splitlines() == [
        'built {"a": 1, "cdktfRelativeModules": ["./m"]} None',
        "The app wrote all of its stacks, as it does not call kubesynth's synth().",
    ]


@pytest.mark.parametrize("command", ["check", "review"])
def test_nothing_of_operations_is_loaded(command):
    arguments = ["cdktf.out", "cdktf.out"] if command == "review" else []
    said = run("kubesynth", command, *arguments, cwd=ROOT, env={"PYTHONPROFILEIMPORTTIME": 1})

    assert "constructs_lib.cli" in said.stderr
    assert "constructs_lib.operations" not in said.stderr


def test_the_documented_fleet_and_program_work_together(project):
    write_files_shown_in(project, "docs/fleets.md")

    project.run("kubesynth", "synth", "prod", "dns")

    assert listed(project) == ["dns", "prod", "prod-addons"]
    (record,) = project.stack("dns")["resource"]["aws_route53_record"].values()
    (output,) = re.findall(r"outputs\.([\w-]+)", record["records"][0])
    prod = project.stack("prod")
    assert output in prod["output"]
    assert prod["resource"]["aws_lb"]["cluster_public"]["enable_deletion_protection"] is True
    assert prod["provider"]["aws"][0]["default_tags"] == [{"tags": {"org": "acme", "env": "prod"}}]
    # The add-on stack reads its cluster's state as the backend does.
    backend = prod["terraform"]["backend"]["s3"]
    reader = project.stack("prod-addons")["data"]["terraform_remote_state"]["prod"]["config"]
    assert "assume_role" in reader
    assert reader | {"use_lockfile": True} == backend


@pytest.mark.slow
def test_the_documented_commands_deploy_diff_and_find_drift(project, cluster):
    page = (ROOT / "docs/fleets.md").read_text()
    lines = re.search(r"```sh\n(kubesynth synth.*?)```", page, re.S)[1].splitlines()
    # flannel has no add-on stack.
    synth, diff, deploy, drift = (
        shlex.split(line.replace(" prod-addons", ""), comments=True) for line in lines
    )
    project.write("flannel/prod.json", FLANNEL).write("flannel/dev.json", FLANNEL).synth()
    project.write("flannel/dev.json", FLANNEL | {"vxlan_id": 2})
    dev = read_tree(project.stack_folder("dev"))

    def in_project(*command, **options):
        return project.run(*command, env={"KUBE_CONFIG_PATH": cluster.kubeconfig}, **options)

    in_project(*synth)
    assert "kubernetes_daemon_set_v1.flannel" in in_project(*diff).stdout
    in_project(*deploy, "--auto-approve")
    assert in_project(*drift, check=False).returncode == 0
    cluster("-n", "kube-system", "label", "serviceaccount", "flannel", "edited=by-hand")
    assert in_project(*drift, check=False).returncode == 2
    assert read_tree(project.stack_folder("dev")) == dev
