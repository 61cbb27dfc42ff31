"""The first state format: the example as it was released, applied for real and then upgraded."""

import pytest
import yaml

from constructs_lib.model.addons import cilium
from constructs_lib.model.versions.addons import CILIUM
from tests.support.charts import chart_repository, helm_environment
from tests.support.mocked import write_state
from tests.support.released import as_released, assert_nothing_is_lost
from tests.talos_aws.deployment import applied
from tests.talos_aws.upgraded import replace_in

pytestmark = pytest.mark.slow


def test_the_cluster_keeps_its_nodes_and_none_restarts(upgraded):
    before, after, plan = upgraded.before, upgraded.after, upgraded.plan

    assert upgraded.refused_with_another_service_range.keys() == {"service_cidr"}
    assert_nothing_is_lost(plan)
    actions = {each["address"]: each["change"]["actions"] for each in plan["resource_changes"]}
    assert [address for address in actions if "delete" in actions[address]] == []
    assert upgraded.second_plan == {}
    for node in (f"control_plane_{number}" for number in range(3)):
        assert after[applied(f"first_{node}")]["input"]["apply_mode"] == "staged"
        old, new = (state[applied(node)]["input"] for state in (before, after))
        assert new["apply_mode"] == "no_reboot"
        was, now = (yaml.safe_load(each["machine_configuration_input"]) for each in (old, new))
        # Talos takes both of these with no reboot.
        del now["machine"]["features"]["kubernetesTalosAPIAccess"]
        now["machine"]["install"]["image"] = was["machine"]["install"]["image"]
        assert now == was


def test_the_add_on_stack_only_gains_the_snapshots(project, tmp_path, api):
    _, exported = api
    as_released(project, "talos_aws", "talos-addons")
    write_state(project.folder / "tfstate/talos.tfstate", exported)
    terraform = project.terraform("talos-addons", **helm_environment(tmp_path))
    stack = project.stack_folder("talos-addons") / "cdk.tf.json"
    with chart_repository(tmp_path / "charts", {"cilium": CILIUM}) as url:
        replace_in(stack, cilium.REPOSITORY, url)
        terraform.init().apply()

        project.synth()
        replace_in(stack, cilium.REPOSITORY, url)

        assert terraform.init().changes() == {"helm_release.cluster_etcd-snapshots": ["create"]}
