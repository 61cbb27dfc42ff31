"""What the real provider plans for an edit. The state comes from an apply with Google mocked."""

import re

import pytest

from tests.kube_gcp.examples import COMPLETE, OWN
from tests.kube_gcp.offline import NEWEST, OLDEST, Deployed
from tests.support.project import Project

pytestmark = pytest.mark.slow

TEMPLATES = {f"google_compute_instance_template.cluster_{role}" for role in ("master", "worker")}
NEW_SOFTWARE = {
    "container_linux_image": "projects/kinvolk-public/global/images/family/flatcar-beta",
    "cfssl_user_data": "new",
    "etcd_user_data": ["new 0", "new 1", "new 2"],
    "master_user_data": "new",
    "worker_user_data": "new",
    "etcd_machine_type": "e2-standard-2",
    "master_instance_type": "e2-standard-2",
}


@pytest.fixture(scope="module", params=[OLDEST, NEWEST])
def deployed(request, tmp_path_factory):
    return Deployed(Project(tmp_path_factory.mktemp("gcp") / "project"), OWN, request.param)


def test_no_edit_replaces_nothing(deployed):
    assert deployed.destroyed({}) == set()


def test_new_software_reaches_no_running_machine(deployed):
    assert deployed.destroyed(NEW_SOFTWARE) == TEMPLATES
    member = deployed.after("google_compute_instance.cluster_etcd_1")
    assert member["machine_type"] == "n1-standard-1"
    assert member["metadata"] == {"user-data": OWN["etcd_user_data"][1]}


def test_one_member_rolls_alone_and_keeps_its_disk(deployed):
    address = "google_compute_instance.cluster_etcd_1"
    assert deployed.destroyed(NEW_SOFTWARE, f"-replace={address}") == {address, *TEMPLATES}
    member = deployed.after(address)
    assert member["machine_type"] == "e2-standard-2"
    assert member["metadata"] == {"user-data": "new 1"}
    assert member["boot_disk"][0]["initialize_params"][0]["image"].endswith("flatcar-beta")


def test_other_zones_or_larger_disks_replace_nothing(deployed):
    edit = {"available_zones": ["europe-west2-c", "europe-west2-a"], "etcd_data_volume_size": 20}
    assert deployed.destroyed(edit) == set()
    group = deployed.after("google_compute_region_instance_group_manager.cluster_master")
    assert group["update_policy"][0]["max_surge_fixed"] == len(group["distribution_policy_zones"])


@pytest.mark.parametrize(
    "edit",
    [
        {"etcd_data_volume_size": 4},
        {"etcd_addresses": ["10.0.0.13", "10.0.0.12", "10.0.0.11"]},
        {"cluster_name": "renamed"},
    ],
)
def test_an_edit_that_would_cost_data_or_quorum_is_refused(deployed, edit):
    with pytest.raises(AssertionError, match="prevent_destroy"):
        deployed.destroyed(edit)


def test_only_a_throwaway_cluster_can_be_destroyed(deployed):
    with pytest.raises(AssertionError, match="prevent_destroy"):
        deployed.destroyed({}, "-destroy")
    gone = deployed.destroyed({"protect_data": False}, "-destroy")
    assert "google_compute_disk.cluster_etcd_0" in gone


def test_a_new_member_replaces_nothing(deployed):
    more = {"etcd_addresses": "10.0.0.14", "etcd_user_data": "new"}
    edit = {name: [*OWN[name], item] for name, item in more.items()}
    assert deployed.destroyed(edit | {"etcd_instance_count": 4}) == set()


def test_a_removed_members_disk_is_snapshotted_first(deployed):
    two = {name: OWN[name][:2] for name in ("etcd_addresses", "etcd_user_data")}
    gone = deployed.destroyed(two | {"etcd_instance_count": 2})
    assert {address.partition(".")[2] for address in gone} == {"cluster_etcd_2"}
    disk = deployed.changes["google_compute_disk.cluster_etcd_2"]["before"]
    assert disk["create_snapshot_before_destroy"] is True


def test_an_upgrade_of_a_complete_cluster_replaces_one_machine_on_request(project):
    deployed = Deployed(project, COMPLETE, NEWEST)
    assert deployed.destroyed({}) == set()
    settings = {"kubernetes_version": "1.37", "certificate_validity_days": 365}
    member = "google_compute_instance.cluster_etcd_1"

    gone = deployed.destroyed({"ignition": settings}, f"-replace={member}")

    renewed = ("google_storage_bucket_object.", "tls_locally_signed_cert.")
    versions = {address for address in gone if re.fullmatch(r"random_id\..*_config", address)}
    assert {each for each in gone - versions if not each.startswith(renewed)} == {
        member,
        *TEMPLATES,
    }
    assert deployed.changes[member]["actions"] == ["delete", "create"]
    # Until the group has its new template, the old one's pointer must lead somewhere.
    stored = deployed.changes["google_storage_bucket_object.cluster_master"]
    assert stored["actions"] == ["create", "delete"]
