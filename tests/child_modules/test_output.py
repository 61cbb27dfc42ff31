"""What a module's output holds, and what the other commands make of it."""

import json
import shutil

import pytest
from cdktf import TerraformLocal

from constructs_lib import ClusterStack, StackSettings
from constructs_lib.core.module_paths import find_files_in_module
from constructs_lib.model.errors import InputError
from constructs_lib.operations.deployed import find_cluster
from constructs_lib.operations.errors import OperationError
from constructs_lib.review import as_text, graph, review
from kubesynth_providers import kubernetes
from tests.child_modules.support import as_module
from tests.secrets.places import example_of
from tests.support.project import problems

FLANNEL = example_of("flannel")


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        ('${file("files/a")}', '${file("${path.module}/files/a")}'),
        (
            '${f({a = "}"}, "${filesha1("./assets/a")}")} file("files/b")',
            '${f({a = "}"}, "${filesha1("${path.module}/assets/a")}")} file("files/b")',
        ),
        ('$${file("files/a")}', None),
        ('${"$"}{file("files/a")}', None),
        (r'${"file(\"files/a\")"}', None),
        ('${file("/etc/files/a")}', None),
    ],
)
def test_calls_get_the_modules_path_and_text_stays_text(written, wanted):
    terraform = {"locals": {"a": [written]}, "variable": {"a": {"default": written}}}

    find_files_in_module(terraform)

    assert terraform["locals"]["a"] == [wanted or written]
    assert terraform["variable"]["a"]["default"] == written


def test_a_root_with_remote_state_becomes_a_module_only_on_purpose(project):
    backend = {"s3": {"bucket": "example-state", "region": "eu-west-1"}}
    before = project.write("flannel/a.json", FLANNEL | {"stack": {"backend": backend}}).synth()
    root = before.stack("a")
    project.write("flannel/a.json", as_module(FLANNEL))

    with pytest.raises(InputError, match=r"state in the s3 backend.*delete cdktf.out/stacks/a/cdk"):
        project.synth()

    assert project.stack("a") == root
    (project.stack_folder("a") / "cdk.tf.json").unlink()
    assert "backend" not in project.synth().stack("a")["terraform"]


def test_adopting_is_left_to_the_root(project):
    project.write("flannel/a.json", as_module(FLANNEL | {"adopt": True}))

    with pytest.raises(InputError, match=r"to = module.NAME.kubernetes_daemon"):
        project.synth()


def test_review_follows_the_defaults_and_warns_of_the_change_to_a_module(project, tmp_path):
    def kept(name, values):
        out = project.write("talos_aws/a.json", values).synth().out
        return shutil.copytree(out, tmp_path / name)

    values, names = example_of("talos_aws"), ["vpc_id", "kubernetes_api_allowed_cidr"]
    root, module = kept("root", values), kept("module", as_module(values, *names))
    edit = {"vpc_id": "vpc-other", "kubernetes_api_allowed_cidr": "0.0.0.0/0"}
    report = review(module, kept("edited", as_module(values | edit, *names)))

    assert {each.stack for each in review(root, module).findings if each.action == "orphan"} == {
        "a",
        "a-addons",
    }
    refused = [each.address for each in report.findings if each.action == "guarded"]
    assert 'terraform_data.cluster_guard["vpc_id"]' in refused
    assert any(row.widens and row.to_everyone for row in report.access), as_text(report)
    assert "6443" in graph(module, "a")
    with pytest.raises(OperationError, match="a is a child module"):
        find_cluster(module, "a")


def test_a_programs_own_module_takes_its_other_providers_from_the_caller(project):
    app = project.app()
    stack = ClusterStack(app, "a", StackSettings(module=True))
    kubernetes.provider.KubernetesProvider(stack, "second", alias="second", host="example.com")
    TerraformLocal(stack, "one", 1)
    app.synth()

    written = project.stack("a")
    required = written["terraform"]["required_providers"]["kubernetes"]
    assert required["configuration_aliases"] == ["kubernetes.second"]
    assert "example.com" not in json.dumps(written)


def test_a_program_is_told_to_make_its_own_variables():
    assert "TerraformVariable" in problems(StackSettings, variables=["vpc_id"])["variables"]
