"""Which inputs become variables, and what is written for them."""

import json

import pytest

from constructs_lib.model.errors import InputError
from constructs_lib.stacks.cluster_folder import read_clusters
from tests.child_modules.support import CHART
from tests.kube_gcp.examples import OWN
from tests.secrets.places import example_of
from tests.support.project import read_tree

WEB = {"worker_groups": [{"name": "web", "instance_type": "m7i.large"}]}


def write(project, package, names, without=(), **values):
    given = {key: it for key, it in example_of(package).items() if key not in without}
    return project.write(f"{package}/a.json", given | values | {"stack": {"variables": names}})


def variables(project, *arguments, **options):
    return write(project, *arguments, **options).synth().stack("a")["variable"]


@pytest.mark.parametrize(
    ("package", "names", "values", "complaint"),
    [
        (
            "flannel",
            ["vxlan_prot"],
            {},
            "vxlan_prot is not a known input; did you mean vxlan_port?",
        ),
        ("flannel", ["create_namespace"], {}, "create_namespace chooses what is built"),
        ("flannel", ["kubernetes_version"], {}, "kubernetes_version must be known at synth"),
        ("flannel", ["labels"], {}, "labels needs its items in the file"),
        ("flannel", ["mtu.low"], {}, "mtu.low is not in the file"),
        ("flannel", ["labels", "labels.a"], {"labels": {"a": "b"}}, "labels.a overlaps labels"),
        ("flannel", ["labels.a.b", "labels.a_b"], {}, "labels_a_b, which labels.a.b has"),
        ("flannel", ["namespace"], {"namespace": "__TF_VAR_n__"}, "has a deploy-time secret"),
        ("flannel", ["mtu"], {"interface": "__TF_VAR_mtu__"}, "which __TF_VAR_mtu__ has"),
        ("talos_aws", ["talos_version"], {}, "talos_version moves in steps"),
        ("talos_aws", ["workers_count"], {}, "workers_count must be known at synth"),
        ("talos_aws", ["control_plane"], {}, "name one of them, as control_plane.INPUT"),
        ("talos_aws", ["control_plane.instance_typ"], {}, "mean control_plane.instance_type?"),
        ("talos_aws", ["worker_groups.wed.instance_type"], WEB, "mean worker_groups.web?"),
        (
            "talos_aws",
            ["cilium_values.routingMode"],
            {"cilium_values": {"routingMode": "tunnel"}},
            "may hold guarded settings",
        ),
        (
            "k3s_openstack",
            ["cluster_k3s_args"],
            {"cluster_k3s_args": ["--debug"]},
            "cluster_k3s_args is refused as a variable: it has a value with no flag",
        ),
    ],
)
def test_an_input_that_cannot_be_one_is_refused(project, package, names, values, complaint):
    write(project, package, names, **values)

    with pytest.raises(InputError) as refusal:
        read_clusters(project.folder / "clusters")

    (problem,) = refusal.value.problems
    assert (problem.field, bool(problem.line)) == ("stack.variables", True)
    assert complaint in problem.message


def test_a_default_is_checked_like_any_value_together_with_the_other_mistakes(project):
    write(project, "flannel", ["cluster_cidr", "nope"], cluster_cidr="10.0.0.0/30", vxlan_id=0)

    with pytest.raises(InputError) as refusal:
        read_clusters(project.folder / "clusters")

    fields = {problem.field for problem in refusal.value.problems}
    assert fields == {"cluster_cidr", "vxlan_id", "stack.variables"}


def test_types_descriptions_and_defaults(project, capsys):
    names = ["cluster_cidr", "vxlan_id", "namespace", "labels"]

    found = variables(project, "flannel", names, ["cluster_cidr"], vxlan_id="7", labels={"a": "b"})

    assert {name: (it["type"], it.get("default")) for name, it in found.items()} == {
        "cluster_cidr": ("string", None),
        "vxlan_id": ("number", 7),
        "namespace": ("string", "kube-system"),
        "labels": ("map(string)", {"a": "b"}),
    }
    assert found["namespace"]["description"].startswith("Where flannel runs.")
    assert "a: set TF_VAR_cluster_cidr when you deploy." in capsys.readouterr().out


def test_nested_inputs_and_the_add_ons_of_a_root(project):
    addons = {"web": CHART | {"username": "me", "values": {"replicas": 2}}}
    names = ["worker_groups.web.instance_type", "addons.web.values.replicas", "addons.web.password"]

    found = variables(project, "talos_aws", names, addons=addons, **WEB)

    assert found["worker_groups_web_instance_type"]["default"] == "m7i.large"
    assert found["addons_web_values_replicas"]["type"] == "number"
    assert found["addons_web_password"]["sensitive"]
    # Given once, to the cluster's stack.
    assert "variable" not in project.stack("a-addons")
    assert "outputs.var_addons_web_values_replicas" in json.dumps(project.stack("a-addons"))


@pytest.mark.parametrize(
    ("package", "name", "values"),
    [
        ("ignition_kubernetes", "encryption_secret", {"encryption_secret": "c4nary0c4nary0c4"}),
        ("kube_gcp", "master_user_data", OWN | {"master_user_data": "password: c4nary0c4nary0"}),
        (
            "kube_gcp",
            "etcd_user_data",
            OWN | {"secret_user_data": True, "etcd_user_data": ["c4nary"] * 3},
        ),
    ],
)
def test_a_secret_is_sensitive_and_has_no_default(project, capsys, package, name, values):
    block = variables(project, package, [name], **values)[name]

    assert block["sensitive"]
    assert "default" not in block
    assert "c4nary" not in "".join([*read_tree(project.out).values(), *capsys.readouterr()])
