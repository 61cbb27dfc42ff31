"""main.py's shortcuts through jsii: the same output, and a plain end when Node fails."""

import shutil
import sys

import pytest
from cdktf import App

from constructs_lib.core.synthesis import CLUSTERS_FOLDER
from constructs_lib.stacks.build import add_cluster
from constructs_lib.stacks.cluster_folder import read_clusters
from kubesynth_providers.shortcuts.kernel import node_command
from tests.k3s_openstack.clusters import EVERYTHING
from tests.support.processes import ROOT, run
from tests.support.project import read_tree
from tests.talos_aws import examples as talos

SMALLEST = {"cluster_cidr": "10.244.0.0/16"}
IN_TWO_PROCESSES = """
import os
from constructs_lib.stacks import app
app._SMALL_FLEET, os.cpu_count = 1, lambda: 2
app.synth()
"""
WITH_SHORTCUTS = """
from kubesynth_providers.shortcuts import take_shortcuts
take_shortcuts()
import cdktf
app = cdktf.App()
stack = cdktf.TerraformStack(app, "a")
"""


def wrapped_node(project, before="", options=""):
    script = project.folder / "node"
    script.write_text(f'#!/bin/sh\n{before}\nexec "{node_command()}" {options} "$@"\n')
    script.chmod(0o755)
    return {"JSII_NODE": script}


def test_all_five_modules_give_the_same_output_however_they_are_built(project):
    """In this process jsii runs as shipped, with the bindings' own type checks."""
    shutil.copytree(ROOT / "clusters", project.folder / "clusters")
    project.write("k3s_openstack/b.json", EVERYTHING | {"cluster_name": "b"})
    project.write("talos_aws/c.json", talos.SMALLEST | talos.FIRST_DAY | {"cluster_name": "c"})
    app = App(outdir=str(project.out), context={CLUSTERS_FOLDER: "clusters"})
    for cluster in read_clusters(project.folder / "clusters"):
        add_cluster(app, cluster)
    app.synth()
    by_cdktf = read_tree(project.out)
    scratch, starts = project.folder / "scratch", project.folder / "starts"
    scratch.mkdir()
    env = wrapped_node(project, f'echo >> "{starts}"') | {"TMPDIR": scratch}

    for processes, program in enumerate(["import main", IN_TWO_PROCESSES], 1):
        shutil.rmtree(project.out)
        starts.write_text("")
        project.run(sys.executable, "-c", program, env=env)

        assert read_tree(project.out) == by_cdktf
        assert len(starts.read_text()) == processes
        assert list(scratch.iterdir()) == []


@pytest.mark.parametrize(
    ("program", "typo"),
    [("import main", False), ("import main", True), ("import cdktf, main", False)],
)
def test_one_node_is_started_at_most_and_nothing_is_left(project, tmp_path, program, typo):
    project.write("flannel/a.json", SMALLEST | ({"vxlan_prot": 1} if typo else {}))
    scratch, starts = tmp_path / "scratch", tmp_path / "starts"
    scratch.mkdir()
    starts.touch()
    env = wrapped_node(project, f'echo >> "{starts}"') | {"PATH": scratch, "TMPDIR": scratch}

    result = project.run(sys.executable, "-c", program, env=env, check=False)

    assert result.returncode == typo, result.stderr
    # After a typo, Node may be stopped before it has said that it started.
    assert starts.read_text() in (["", "\n"] if typo else ["\n"])
    assert list(scratch.iterdir()) == []
    assert str(scratch) not in run("ps", "-A", "-ww", "-o", "args=").stdout


@pytest.mark.parametrize(
    ("version", "status", "cause"),
    [(None, 1, "/missing"), ("18.2.0", 1, "18.2.0 is too old"), ("20.1.0", 0, "end of life")],
)
def test_a_missing_or_old_node_gets_one_line(project, version, status, cause):
    pretend = f'Object.defineProperty(process.versions, "node", {{ value: "{version}" }});'
    (project.folder / "old.js").write_text(pretend)
    env = wrapped_node(project, options="--require ./old.js")

    result = project.write("flannel/a.json", SMALLEST).run_main(
        env=env if version else {"JSII_NODE": "/missing"}, check=False
    )

    (line,) = result.stderr.splitlines()
    assert result.returncode == status
    assert cause in line
    assert "install Node 22" in line


def test_a_node_that_dies_midway_is_reported_and_nothing_is_written(project):
    dying = """
const fs = require("node:fs"), write = fs.writeFileSync;
fs.writeFileSync = (file, ...rest) => {
  if (!String(file).endsWith("cdk.tf.json")) return write(file, ...rest);
  fs.writeSync(2, "out of memory\\n");
  process.reallyExit(134);
};"""
    (project.folder / "dying.js").write_text(dying)
    env = wrapped_node(project, options="--require ./dying.js")

    result = project.write("flannel/a.json", SMALLEST).run_main(env=env, check=False)

    assert result.returncode == 1
    assert result.stderr.splitlines() == ["Node stopped with status 134.", "out of memory"]
    assert read_tree(project.out) == {}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("cdktf.TerraformLocal(stack, 'x', 1).override_logical_id(5)", "newLogicalId"),
        ("cdktf.TerraformOutput(stack, 'x', value=1, sensitive='yes')", "not a boolean"),
        ("cdktf.Fn.base64encode('a \"b')", "unescaped double quotes"),
    ],
)
def test_an_error_in_a_call_that_was_not_waited_for_ends_the_run(project, call, cause):
    program = f"{WITH_SHORTCUTS}{call}\napp.synth()"

    result = project.run(sys.executable, "-c", program, check=False)

    assert result.returncode == 1
    assert "An earlier call to Node failed" in result.stderr
    assert cause in result.stderr
    assert "Traceback" not in result.stderr
    assert read_tree(project.out) == {}


def test_tokens_and_awkward_data_come_out_as_without_them(project):
    program = """
import random
from constructs_lib import ClusterStack
from cdktf_cdktf_provider_tls import private_key, provider

first, second = ClusterStack(app, "first"), ClusterStack(app, "second")
provider.TlsProvider(first, "tls")
named = private_key.PrivateKey(first, "a", algorithm="RSA")
named.override_logical_id("named")
# Node asks Python for this one's address.
unnamed = private_key.PrivateKey(first, "b", algorithm=named.algorithm, depends_on=[named])
assert (named.terraform_resource_type, named.algorithm_input) == ("tls_private_key", "RSA")
assert named.fqn == named.fqn and named.id != named.id and cdktf.Token.is_unresolved(named.id)
values = {named.id: [cdktf.Fn.upper(f"key {unnamed.id}"), "promised.1", None, {}]}
cdktf.TerraformLocal(first, "near", values)
source = cdktf.TerraformLocal(first, "source", 1)
pieces = ["${", "$${", "%{", "}", '"', "1e5", "-1e+2", "a", named.id, f" {source.as_number} "]
tokens = [source.as_number, source.as_list, source.as_any_map, source.as_boolean]
dice = random.Random(1)

def text():
    return "".join(dice.choices(pieces, k=dice.randrange(4)))

def data(depth):
    items = [data(depth - 1) for _ in range(dice.randrange(4))] if depth else []
    collections = [items, {text(): item for item in items}] * 4
    return dice.choice([text(), text(), None, False, 0, 1.5, dice.choice(tokens), *collections])

for number in range(100):
    cdktf.TerraformLocal(dice.choice([first, second]), f"l{number}", [data(3)])
cdktf.TerraformOutput(second, "far", value=cdktf.Fn.lower(named.get_string_attribute("id")))
app.synth()
"""
    program = WITH_SHORTCUTS + program
    project.run(sys.executable, "-c", program.replace("take_shortcuts()", ""))
    without = read_tree(project.out)
    shutil.rmtree(project.out)

    project.run(sys.executable, "-c", program + "assert 'promised' in named.id")

    assert read_tree(project.out) == without


def test_the_kernel_still_takes_many_calls_and_zips_assets(project):
    (project.folder / "site").mkdir()
    (project.folder / "site/index.html").write_text("hello")
    program = """
import os
for number in range(1000):
    stack.add_override(f"locals.n{number}", number)
cdktf.TerraformAsset(stack, "site", path=os.path.abspath("site"), type=cdktf.AssetType.ARCHIVE)
app.synth()
"""

    project.run(sys.executable, "-c", WITH_SHORTCUTS + program)

    assert len(project.stack("a")["locals"]) == 1000
    assert list(project.stack_folder("a").glob("assets/site/*/archive.zip"))


@pytest.mark.slow
def test_the_first_run_lets_jsii_index_even_the_largest_binding(project, tmp_path):
    cache = tmp_path / "cache"
    program = WITH_SHORTCUTS + "import constructs_lib, cdktf_cdktf_provider_aws.provider"

    project.run(sys.executable, "-c", program, env={"JSII_RUNTIME_PACKAGE_CACHE_ROOT": cache})

    indexes = list(cache.glob("@cdktf/provider-aws/*/*/.jsii.runtime-index.*"))
    shutil.rmtree(cache)
    assert indexes


def test_a_synth_imports_neither_type_checks_nor_the_search_for_plugins(project):
    program = "import main, sys; assert not {'importlib.metadata', 'typeguard'} & {*sys.modules}"

    project.write("flannel/a.json", SMALLEST).run(sys.executable, "-c", program)
