"""Output from users' own CDKTF code, with and without kubesynth in it."""

import shutil

from constructs_lib.review import as_text, review
from tests.review.plain_project import plain_app
from tests.review.support import assert_says, example
from tests.support.project import Project


def test_a_plain_project_is_reviewed(project, tmp_path):
    before = shutil.copytree(plain_app(project), tmp_path / "before")

    report = review(before, plain_app(project, script="echo two\n", cidr="0.0.0.0/0", disk="moved"))

    assert_says(
        report,
        "replace aws_instance.web[1] | user_data: follows assets/boot/boot.sh | *",
        "+ 0.0.0.0/0 > tcp/22 > group (wider: everyone)",
        "move aws_ebs_volume.moved | *",
    )
    assert [edit.lines for edit in report.edits] == [["@@ line 1 @@", "-echo one", "+echo two"]]


def test_two_checkouts_of_a_plain_project_do_not_differ(tmp_path):
    outputs = (plain_app(Project(tmp_path / name)) for name in ("here", "there"))

    assert as_text(review(*outputs)) == "No change.\n"


def test_a_user_s_own_rule_and_override_show_beside_a_module(tmp_path):
    from cdktf_cdktf_provider_aws.security_group_rule import SecurityGroupRule

    from constructs_lib import ClusterStack
    from constructs_lib.talos_aws import TalosCluster, TalosConfig

    def synth(name, *, edited):
        project = Project(tmp_path / name)
        app = project.app()
        stack = ClusterStack(app, "a")
        TalosCluster(stack, "cluster", TalosConfig(**example("talos_aws")))
        if edited:
            rule = "cluster_public_lb_talos_from_203_0_113_0_24"
            stack.add_override(
                f"resource.aws_vpc_security_group_ingress_rule.{rule}.cidr_ipv4", "203.0.0.0/8"
            )
            SecurityGroupRule(
                stack,
                "debug",
                type="ingress",
                protocol="-1",
                from_port=0,
                to_port=0,
                ipv6_cidr_blocks=["::/0"],
                security_group_id="${aws_security_group.cluster_node.id}",
            )
        app.synth()
        return project.out

    assert_says(
        review(synth("old", edited=False), synth("new", edited=True)),
        "+ 203.0.0.0/8 > tcp/50000 > cluster_public_lb (wider)",
        "+ ::/0 > all traffic > cluster_node (wider: everyone)",
    )
