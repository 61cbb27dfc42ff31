"""Finding and reading cluster files, as people really save them."""

import json

import jsonschema
import pytest

from constructs_lib.flannel import FlannelConfig
from constructs_lib.model.documents.hcl_reader import read_hcl
from constructs_lib.model.documents.tree import TreeBuilder
from constructs_lib.model.errors import InputError
from constructs_lib.stacks.cluster_folder import read_clusters
from constructs_lib.stacks.packages import PACKAGES
from tests.support.processes import ROOT, run
from tests.support.project import read_tree

SMALLEST = 'cluster_cidr = "10.244.0.0/16"\n'
EXPECTED = FlannelConfig(
    cluster_cidr="10.244.0.0/16", vxlan_id=3, create_cluster_role=False, kubernetes_version="1.30"
)
AS_HCL = (
    '# Réseau\ncluster_cidr = "10.244.0.0/16" // pods\nvxlan_id = "3"\nnamespace = null\n'
    'create_cluster_role = "false"\nnode_selector_os = ["linux",]\nkubernetes_version = 1.30'
)
AS_JSON = (
    '{\n"$schema": "x", // Réseau\n"cluster_cidr": "10.244.0.0/16", "vxlan_id": "3",\n'
    '"create_cluster_role": false, "kubernetes_version": 1.30, /* last */\n}'
)
AS_YAML = (
    "---\n# Réseau\ncluster_cidr: 10.244.0.0/16\nvxlan_id: '3'\nnamespace:\n"
    "create_cluster_role: no\nkubernetes_version: 1.30\n"
)


def refusal(project):
    with pytest.raises(InputError) as raised:
        read_clusters(project.folder / "clusters")
    return str(raised.value).replace(f"{project.folder}/", "")


@pytest.mark.parametrize("saved_on_windows", [False, True])
@pytest.mark.parametrize(
    ("ending", "text"),
    [
        ("tfvars", AS_HCL),
        ("tfvars.json", AS_JSON),
        ("json", AS_JSON),
        ("yaml", AS_YAML),
        ("yml", AS_YAML),
    ],
)
def test_every_format_gives_the_same_config(project, ending, text, saved_on_windows):
    if saved_on_windows:
        ending, text = ending.upper(), "\ufeff" + text.replace("\n", "\r\n")
    project.write(f"flannel/prod.eu.{ending}", text)

    (cluster,) = read_clusters(project.folder / "clusters")

    assert (cluster.name, cluster.config.model_dump()) == ("prod.eu", EXPECTED.model_dump())


def test_a_combining_accent_reads_as_the_accented_letter(project):
    example = (ROOT / "clusters/talos_aws/talos.tfvars").read_text()
    project.write("talos_aws/a.tfvars", example.replace("platform", "cafe\u0301"))

    (cluster,) = read_clusters(project.folder / "clusters")

    assert cluster.config.tags == {"team": "caf\u00e9"}


def test_backups_hidden_files_and_notes_are_passed_over(project):
    project.write("flannel/a.tfvars", SMALLEST)
    for name in [".a.tfvars", "a.tfvars~", "#a.tfvars#", "a.tfvars.bak", "README.md", "old/a.yaml"]:
        project.write(f"flannel/{name}", "{")
    project.write("flannel/NOTES.md", f"Start with:\n\n```hcl\n{SMALLEST}```\n")
    project.write("flannel/values/unused.yaml", "cluster_cidr: x\nreplicas: 2\nimage: y\n")
    project.write("flannel/.old/b.tfvars", SMALLEST)
    (project.folder / "clusters/flannel/up").symlink_to("..")
    project.write(".git/a.json", "{").write("README.md", "{")

    assert [cluster.name for cluster in read_clusters(project.folder / "clusters")] == ["a"]


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        ("flannel/a.yaml", AS_YAML, "clusters/flannel/a.yaml: makes the stack a, as"),
        ("flannel/A.json", AS_JSON, "makes the stack a"),
        ("flannel/a-addons.tfvars", SMALLEST, "add-on stack"),
        ("flanel/b.tfvars", SMALLEST, "did you mean flannel?"),
        ("b.tfvars", SMALLEST, "must be in a folder named after its module"),
        ("flannel/b.tfvar", SMALLEST, "must end in one of"),
        ("flannel/b.tfvrs", SMALLEST, "clusters/flannel/b.tfvrs: must end in one of"),
        ("flannel/b.ymal", AS_YAML, "must end in one of"),
        ("flannel/b", AS_JSON, "must end in one of"),
        ("flannel/prod/b.tfvars", SMALLEST, "prod/b.tfvars: looks like a cluster"),
        ("flannel/prod/eu/b.yaml", AS_YAML, "move it to clusters/flannel"),
        ("prod/flannel/b.json", AS_JSON, "is in prod, which is not a module"),
        ("flannel/b copy.tfvars", SMALLEST, "rename it"),
        ("flannel/b.tfvars", SMALLEST.encode("utf-16"), "save it as UTF-8"),
        ("flannel/b.tfvars", "", "clusters/flannel/b.tfvars: cluster_cidr: is required"),
        ("flannel/b.json", "[]", "not a list"),
        ("flannel/b.tfvars", "\n\nx = [", "clusters/flannel/b.tfvars:3: is not valid HCL"),
        pytest.param("flannel/b.yaml", "#" * 2**22, "limit of 2 MiB", id="large"),
        (
            "flannel/b.tfvars",
            SMALLEST + 'stack = { providers = { aws = { profile = "x" } } }',
            "b.tfvars:2: stack.providers.aws: is not used by this module",
        ),
    ],
)
def test_a_file_that_cannot_be_used_is_named(project, path, content, message):
    project.write("flannel/a.tfvars", SMALLEST).write(path, content)

    assert message in refusal(project)


@pytest.mark.parametrize("target", ["nowhere", "talos_aws"])
def test_a_module_folder_that_is_a_broken_link_is_named(project, target):
    project.write("flannel/a.tfvars", SMALLEST)
    (project.folder / "clusters/talos_aws").symlink_to(target)

    assert "clusters/talos_aws: is a link that leads nowhere" in refusal(project)


@pytest.mark.parametrize("patch", ["a.json", "b.json"])
def test_a_cluster_that_is_named_as_a_patch_does_not_vanish(project, patch):
    values = read_hcl((ROOT / "clusters/talos_aws/talos.tfvars").read_text(), TreeBuilder())
    project.write("talos_aws/a.json", values | {"config_patch_files": [patch]})
    project.write("talos_aws/b.json", values)

    assert f"clusters/talos_aws/{patch}: holds a cluster's inputs" in refusal(project)


def test_an_empty_or_missing_folder_is_an_error(project):
    assert "is not a folder" in refusal(project)
    assert "has no cluster files" in refusal(project.write("README.md", ""))


@pytest.mark.parametrize("command", [("python", "main.py"), ("kubesynth", "check")])
def test_three_mistakes_are_all_reported_without_node_and_the_output_stays(project, command):
    before = read_tree(project.write("flannel/a.tfvars", SMALLEST).synth().out)
    project.write(
        "flannel/a.tfvars", 'cluster_cidr = "10.0.0.0/30"\nvxlan_prot = 1\nvxlan_id = 0\n'
    )

    result = project.run(*command, env={"JSII_NODE": "/nonexistent"}, check=False)

    assert result.returncode == 1
    assert result.stderr.splitlines() == [
        "clusters/flannel/a.tfvars:1: cluster_cidr: 10.0.0.0/30 is too small; "
        "flannel needs /28 or larger",
        "clusters/flannel/a.tfvars:2: vxlan_prot: is not a known input; did you mean vxlan_port?",
        "clusters/flannel/a.tfvars:3: vxlan_id: must be greater than or equal to 1 (got 0)",
    ]
    assert read_tree(project.out) == before


def test_check_passes_the_examples_without_node():
    result = run("kubesynth", "check", cwd=ROOT, env={"JSII_NODE": "/nonexistent"})

    assert result.stdout.endswith("cluster files are valid.\n")


@pytest.mark.slow
def test_check_can_ask_talosctl_about_the_patches(project):
    example = (ROOT / "clusters/talos_aws/talos.tfvars").read_text()
    project.write("flannel/a.tfvars", SMALLEST)
    project.write("talos_aws/b.tfvars", example + 'config_patch_files = ["patches/p.yaml"]\n')

    def check(label, **env):
        patch = {"machine": {"nodeLabels": {label: "a"}}}
        project.write("talos_aws/patches/p.yaml", patch)
        return project.run(
            ROOT / ".venv/bin/kubesynth", "check", "--talosctl", env=env, check=False
        )

    assert check("valid").stdout == "2 cluster files are valid.\n"
    refused = check("not valid")
    assert refused.returncode == 1
    assert refused.stderr.startswith("clusters/talos_aws/b.tfvars:7: config_patch_files: talosctl")
    assert check("valid", PATH="").stderr.startswith("talosctl is not on PATH")


@pytest.mark.parametrize("package", PACKAGES)
def test_the_schema_lists_the_inputs_and_accepts_the_example(package):
    schema = json.loads(run("kubesynth", "schema", package).stdout)
    example = next(ROOT.glob(f"clusters/{package}/*.tfvars"))
    values = read_hcl(example.read_text(), TreeBuilder())
    values["stack"] = {"backend": {"gcs": {"bucket": "state"}}}

    assert schema["properties"].keys() == PACKAGES[package].config_class().model_fields.keys()
    jsonschema.validate(values, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(values | {"stack": {"backend": {"gsc": {}}}}, schema)
