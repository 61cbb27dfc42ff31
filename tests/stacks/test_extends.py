"""`stack.extends`: what a cluster inherits, and where its mistakes are said to be."""

import json

import pytest
from jsonschema import Draft202012Validator

from constructs_lib.stacks import file_formats
from constructs_lib.stacks.inheritance import MAX_INHERITED
from constructs_lib.stacks.packages import PACKAGES
from constructs_lib.stacks.schema import cluster_file_schema
from tests.stacks.fleets import FLANNEL, TALOS, clusters_of, extending, refusal
from tests.support.project import Project, read_tree

ORG = "../shared/org.json"


def test_later_files_win_maps_merge_lists_replace_and_null_unsets(project):
    project.write(
        "shared/org.yaml",
        "cluster_cidr: 10.244.0.0/16\nvxlan_id: 2\nvxlan_port: 2000\nmtu: 1400\n"
        "labels: {org: a, tier: none, temporary: x}\nnode_selector_os: [linux, linux]\n"
        "stack: {backend: {s3: {bucket: state, region: eu-west-1}}}\n",
    )
    project.write(
        "shared/prod.tfvars",
        'vxlan_id = 3\nvxlan_port = 3000\nlabels = { tier = "prod", temporary = null }\n'
        'stack = { backend = { s3 = { prefix = "prod" } } }\n',
    )
    own = {"vxlan_port": 4000, "mtu": None, "node_selector_os": ["linux"]}
    labels = {"labels": {"own": "b", "temporary": None, "never-set": None}}
    parents = extending("../shared/org.yaml", "../shared/prod.tfvars")
    project.write("flannel/a.json", parents | own | labels)

    (cluster,) = clusters_of(project).values()

    config, s3 = cluster.config, cluster.settings.backend.s3
    assert (config.vxlan_id, config.vxlan_port, config.mtu) == (3, 4000, None)
    assert config.labels == {"org": "a", "tier": "prod", "own": "b"}
    assert config.node_selector_os == ["linux"]
    assert (s3.bucket, s3.prefix) == ("state", "prod")


def test_the_output_is_that_of_one_flat_file_and_review_shows_a_shared_edit(project, tmp_path):
    flat = Project(tmp_path / "flat")
    for name in "ab":
        flat.write(f"flannel/{name}.json", FLANNEL | {"vxlan_id": 7})
        project.write(f"flannel/{name}.json", extending(ORG) | {"vxlan_id": 7})
    project.write("shared/org.json", FLANNEL).synth()
    assert read_tree(project.out) == read_tree(flat.synth().out)

    project.write("shared/org.json", FLANNEL | {"vxlan_port": 4789}).synth()
    report = project.run("kubesynth", "review", flat.out, project.out, "--format=json").stdout

    assert all(word in report for word in ('"a"', '"b"', "net-conf.json", "4789"))


def test_an_extended_cluster_stays_one_and_other_extended_files_are_none(project):
    project.write("flannel/common/base.tfvars", 'cluster_cidr = "10.244.0.0/16"')
    project.write("top.yaml", "mtu: 1400").write("shared/unused.tfvars", "not even valid")
    project.write("flannel/a.json", extending("common/base.tfvars", "../top.yaml"))
    project.write("flannel/b.yaml", "stack: {extends: a.json}\nvxlan_id: 2")

    found = {name: (it.config.vxlan_id, it.config.mtu) for name, it in clusters_of(project).items()}

    assert found == {"a": (1, 1400), "b": (2, 1400)}


def test_a_common_base_comes_once_and_does_not_undo_what_extends_it(project):
    project.write("shared/org.json", FLANNEL | {"vxlan_id": 1, "mtu": 1000})
    project.write("shared/prod.json", extending("org.json") | {"vxlan_id": 2})
    project.write("shared/eu.json", extending("org.json") | {"mtu": 2000})
    project.write("flannel/a.json", extending("../shared/prod.json", "../shared/eu.json"))

    config = clusters_of(project)["a"].config

    assert (config.vxlan_id, config.mtu) == (2, 2000)


def test_each_file_is_parsed_once_in_a_ladder_of_diamonds(project, monkeypatch):
    rungs = MAX_INHERITED // 2
    for rung in range(rungs):
        below = extending(f"l{rung - 1}.json", f"r{rung - 1}.json") if rung else FLANNEL
        project.write(f"shared/l{rung}.json", below).write(f"shared/r{rung}.json", below)
    top = [f"../shared/{side}{rungs - 1}.json" for side in "lr"]
    project.write("flannel/a.json", extending(*top)).write("flannel/b.json", extending(*top))
    read, read_file = [], file_formats.read_file
    monkeypatch.setattr(file_formats, "read_file", lambda it: read.append(it) or read_file(it))

    assert len(clusters_of(project)) == 2
    assert len(read) == MAX_INHERITED + 2

    project.write("flannel/c.json", extending("a.json"))
    assert refusal(project) == [
        "clusters/flannel/c.json:3: stack.extends: leads to more than the limit of 100 files"
    ]


def test_a_mistake_is_named_once_in_the_file_that_set_it(project):
    project.write("shared/org.yaml", "cluster_cidr: 10.244.0.0/16\nvxlan_id: 0\nlabels:\n  a: b c")
    project.write("shared/prod.tfvars", '\nlabels = { ok = "fine" }\nvxlan_prot = 1\n')
    parents = extending("../shared/org.yaml", "../shared/prod.tfvars")
    for name in "abcde":
        project.write(f"flannel/{name}.json", parents | ({"vxlan_id": 1} if name > "a" else {}))

    places = [(line.split(": ")[:2], line.rpartition(" (")[2]) for line in refusal(project)]

    assert places == [
        (["clusters/shared/org.yaml:2", "vxlan_id"], "inherited by a)"),
        (["clusters/shared/org.yaml:4", "labels.a"], "inherited by a, b, c and 2 more)"),
        (["clusters/shared/prod.tfvars:3", "vxlan_prot"], "inherited by a, b, c and 2 more)"),
    ]


@pytest.mark.parametrize(
    ("shared", "start"),
    [
        ("a: [", "clusters/shared/org.yaml:2: is not valid YAML"),
        ("- a", "clusters/shared/org.yaml: must hold names with their values"),
        ("\nstack: {extends: [gone.yaml]}", "clusters/shared/org.yaml:2: stack.extends: gone.yaml"),
        ("vxlan_prot: null", "clusters/shared/org.yaml:1: vxlan_prot: is not a known input"),
        ("\ncluster_cidr: null", "clusters/shared/org.yaml:2: cluster_cidr: is required"),
        (
            "stack: {extends: [../flannel/a.json]}",
            "clusters/flannel/a.json:3: stack.extends: makes a loop: clusters/flannel/a.json "
            "extends clusters/shared/org.yaml extends clusters/flannel/a.json;",
        ),
        ("stack: {extends: ./org.yaml}", "clusters/shared/org.yaml:1: stack.extends: makes a loop"),
    ],
)
def test_a_shared_file_that_cannot_be_used_is_named_once(project, shared, start):
    project.write("shared/base.json", FLANNEL).write("shared/org.yaml", shared)
    for name in "ab":
        project.write(
            f"flannel/{name}.json", extending("../shared/base.json", "../shared/org.yaml")
        )

    (line,) = refusal(project)

    assert line.startswith(start)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"extends": ["../shared/orgs.json"]}, "is not a file; did you mean org.json?"),
        ({"extends": ["shared/org.json"]}, "paths here start from clusters/flannel"),
        ({"extends": ["../shared"]}, "is not a file"),
        ({"extends": ["a\0b/c.json"]}, "is not a file"),
        ({"extends": ["../shared/notes.txt"]}, "must end in one of"),
        ({"extends": [ORG, f"./{ORG}"]}, "twice"),
        ({"extends": ["../shared/prod.json", ORG]}, "both before and after"),
        ({"extends": [1]}, "must be a list of paths"),
        ({"extends": {"file": ORG}}, "must be a list of paths"),
        ({"extend": [ORG]}, "did you mean extends?"),
    ],
)
def test_a_bad_list_of_files_is_refused(project, settings, message):
    project.write("shared/org.json", {}).write("shared/notes.txt", "")
    project.write("shared/prod.json", extending("org.json"))
    project.write("flannel/a.json", {"stack": settings} | FLANNEL)

    (line,) = refusal(project)

    assert line.startswith("clusters/flannel/a.json:3: stack.extend")
    assert message in line


def test_a_path_starts_from_the_file_that_has_it_even_if_another_has_the_same(project):
    def patch(place):
        return {"machine": {"nodeLabels": {"from": place}}}

    for place in ("shared", "talos_aws"):
        project.write(f"{place}/patch.yaml", patch(place))
        project.write(f"{place}/values.yaml", {"from": place})
        project.write(
            f"{place}/web/Chart.yaml", f"apiVersion: v2\nname: {place[:5]}\nversion: 1.0.0"
        )
    addon = {"chart": "./web", "values_files": ["values.yaml"]}
    shared = {"config_patch_files": ["patch.yaml"], "addons": {"theirs": addon}}
    own = {"control_plane": {"config_patch_files": ["patch.yaml"]}, "addons": {"mine": addon}}
    project.write("shared/org.json", TALOS | shared).write("talos_aws/a.json", extending(ORG) | own)

    config = clusters_of(project)["a"].config

    assert config.config_patch_files[0].documents == [patch("shared")]
    assert config.control_plane.config_patch_files[0].documents == [patch("talos_aws")]
    assert config.addons["theirs"].merged_values == {"from": "shared"}
    assert config.addons["mine"].merged_values == {"from": "talos_aws"}
    project.synth()
    charts = [text for path, text in project.files("a-addons").items() if "Chart.yaml" in path]
    assert [sum(f"name: {name}" in text for text in charts) for name in ("share", "talos")] == [
        1,
        1,
    ]


def test_a_null_with_nothing_to_unset_still_reaches_helm(project):
    chart = {"chart": "oci://example.com/web", "version": "1.0.0", "values": {"a": 1, "b": 2}}
    project.write("shared/org.json", TALOS | {"addons": {"web": chart, "gone": chart}})
    own = {"addons": {"web": {"values": {"a": None, "limits": None}}, "gone": None}}
    project.write("talos_aws/a.json", extending(ORG) | own)

    addons = clusters_of(project)["a"].config.addons

    assert {name: it.values for name, it in addons.items()} == {"web": {"b": 2, "limits": None}}


def test_a_shared_file_may_set_providers_that_only_other_modules_use(project):
    providers = {"aws": {"profile": "org"}, "kubernetes": {"config_context": "a"}}
    project.write("shared/org.json", {"stack": {"providers": providers}})

    project.write("flannel/a.json", extending(ORG) | FLANNEL).synth()

    assert project.stack("a")["provider"] == {"kubernetes": [{"config_context": "a"}]}


def test_the_schema_asks_less_of_a_file_that_extends_or_is_shared():
    whole, shared = (
        Draft202012Validator(cluster_file_schema(PACKAGES["talos_aws"], is_shared=is_shared))
        for is_shared in (False, True)
    )
    backend = {"backend": {"s3": {"prefix": "a"}}}
    part = {"tags": {"team": None}, "region": None, "stack": backend}
    extends = part | {"stack": backend | {"extends": [ORG]}}

    assert [whole.is_valid(each) for each in (TALOS, extends, part, {})] == [
        True,
        True,
        False,
        False,
    ]
    assert shared.is_valid(part)
    for mistake in ({"regoin": "a"}, {"worker_groups": [{"nmae": "a"}]}, {"stack": {"extends": 1}}):
        assert not whole.is_valid(extends | mistake), json.dumps(mistake)
        assert not shared.is_valid(mistake)
