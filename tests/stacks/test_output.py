"""The output folder: the same everywhere, never stale, never half written."""

import shutil
import sys

import pytest

from constructs_lib.core.publish import publish
from tests.support.processes import ROOT, run
from tests.support.project import Project, read_tree

SMALLEST = {"cluster_cidr": "10.244.0.0/16"}
TERRAFORMS_OWN = [".terraform/terraform.tfstate", ".terraform.lock.hcl", "terraform.tfstate"]


def test_other_checkouts_give_the_committed_output(tmp_path):
    committed = read_tree(
        ROOT / "cdktf.out", "stacks/*/files/**/*", "stacks/*/cdk.tf.json", "*.json"
    )
    for seed, folder in enumerate(["one", "deeper/and é/two"]):
        project = Project(tmp_path / folder)
        shutil.copytree(ROOT / "clusters", project.folder / "clusters")

        result = project.run_main(env={"PYTHONHASHSEED": seed})

        assert result.stderr == ""
        assert read_tree(project.out) == committed, "cdktf.out is stale; run `make synth`"


def test_the_bindings_own_type_checks_accept_the_examples(project):
    """main.py runs without those checks, and on a kernel of its own."""
    shutil.copytree(ROOT / "clusters", project.folder / "clusters")

    checked = read_tree(project.synth().out, "stacks/**/*")

    shutil.rmtree(project.out)
    project.run_main()
    assert read_tree(project.out, "stacks/**/*") == checked


@pytest.mark.parametrize("typo", [False, True])
def test_a_run_needs_only_node_and_leaves_nothing_behind(project, tmp_path, typo):
    shutil.copytree(ROOT / "clusters", project.folder / "clusters")
    project.write("flannel/a.json", SMALLEST | ({"vxlan_prot": 1} if typo else {}))
    scratch = tmp_path / "scratch"
    scratch.mkdir()

    result = project.run_main(env={"PATH": scratch, "TMPDIR": scratch}, check=False)

    assert result.returncode == typo, result.stderr
    assert list(scratch.iterdir()) == []
    assert str(scratch) not in run("ps", "-A", "-ww", "-o", "args=").stdout


def test_stale_files_and_stacks_go_but_terraforms_own_stay(project):
    for name in "abc":
        project.write(f"flannel/{name}.json", SMALLEST)
    expected = read_tree(project.synth().stack_folder("a"))
    kept = dict.fromkeys(TERRAFORMS_OWN, "kept")
    for stack in "ab":
        for path in [*TERRAFORMS_OWN, "files/gone/old.yaml"]:
            (project.stack_folder(stack) / path).parent.mkdir(parents=True, exist_ok=True)
            (project.stack_folder(stack) / path).write_text("kept")
    for name in "bc":
        (project.folder / f"clusters/flannel/{name}.json").unlink()

    project.synth()

    assert read_tree(project.stack_folder("a")) == expected | kept
    assert read_tree(project.stack_folder("b")) == kept
    assert not project.stack_folder("c").exists()


@pytest.mark.parametrize("renames_before_the_kill", range(4))
def test_a_kill_never_pairs_the_json_with_another_runs_files(tmp_path, renames_before_the_kill):
    publish(tmp_path, {"a": {"cdk.tf.json": "old", "files/x": "old"}})
    program = f"""
import itertools, os, pathlib, signal
from constructs_lib.core.publish import publish
count, rename = itertools.count(), pathlib.Path.rename
def rename_or_die(source, target):
    if next(count) == {renames_before_the_kill}:
        os.kill(os.getpid(), signal.SIGKILL)
    rename(source, target)
pathlib.Path.rename = rename_or_die
publish(pathlib.Path("."), {{"a": {{"cdk.tf.json": "new", "files/x": "new"}}}})
"""
    assert run(sys.executable, "-c", program, cwd=tmp_path, check=False).returncode == -9

    left = read_tree(tmp_path / "stacks/a")
    assert "cdk.tf.json" not in left or left == {"cdk.tf.json": "old", "files/x": "old"}


def test_clusters_dir_names_another_folder(project):
    project.write("flannel/a.json", SMALLEST)
    (project.folder / "clusters").rename(project.folder / "elsewhere")

    project.run_main(env={"CLUSTERS_DIR": "elsewhere"})

    assert "kubernetes_daemon_set_v1" in project.stack("a")["resource"]


@pytest.mark.parametrize(("version", "cause"), [(None, "cannot run"), ("v16.2.0", "v16.2.0")])
def test_a_missing_or_wrong_node_gets_one_line(project, version, cause):
    node = project.folder / "node"
    if version:
        node.write_text(f"#!/bin/sh\necho {version}\n")
        node.chmod(0o755)

    result = project.write("flannel/a.json", SMALLEST).run_main(
        env={"JSII_NODE": node}, check=False
    )

    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert cause in line
    assert "install Node 22" in line


@pytest.mark.parametrize(
    "ignore_file", [ROOT / ".gitignore", ROOT / "constructs_lib/starter/project/gitignore"]
)
def test_git_ignores_state_and_plans_but_not_the_output(tmp_path, ignore_file):
    shutil.copy(ignore_file, tmp_path / ".gitignore")
    run("git", "init", cwd=tmp_path)
    secret = ["tfstate/a.tfstate", "a.tfstate.backup", "cdktf.out/stacks/a/plan", "a/.terraform/x"]
    reviewed = ["cdktf.out/stacks/a/cdk.tf.json", "cdktf.out/stacks/a/.terraform.lock.hcl"]

    assert run("git", "check-ignore", *secret, *reviewed, cwd=tmp_path).stdout.split() == secret
