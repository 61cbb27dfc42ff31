"""Every input is edited in turn: its class, the real provider's plan and the review must agree."""

import functools

import pytest

from constructs_lib.ignition_kubernetes import IgnitionSettings
from tests.ignition_kubernetes.edits import ADDONS, LOGIN, LOGIN_EDITS, SCOPES
from tests.kube_gcp.examples import COMPLETE, NEW_NETWORK, OWN, members
from tests.kube_gcp.offline import Deployed
from tests.support.batches import batched
from tests.support.edits import edits_by_path
from tests.support.project import Project
from tests.support.sweep import Try, assert_covers_every_input, in_seeded_order

POOLS = {"a": {}, "scaled": {"autoscaling": {"max_count": 3}}}
THROWAWAY = {"protect_data": False, "worker_pools": POOLS}
RANGES = ["10.8.0.0/16"]
WITH_LOGIN = NEW_NETWORK | LOGIN | {"api_allowed_ranges": RANGES}


def each(**values):
    return {name: {name: value} for name, value in values.items()}


def of_pool(pool, **values):
    return {f"worker_pools.{n}": {"worker_pools": {pool: {n: v}}} for n, v in values.items()}


def of_ignition(**values):
    return {f"ignition.{name}": {"ignition": {name: value}} for name, value in values.items()}


EDITS_TO_COMPLETE = {
    **each(
        project_id="other-project",
        cluster_name="other",
        available_zones=["europe-west2-c"],
        network_link="other",
        subnetwork_link="other",
        network_project_id="the-host",
        cluster_instance_tags=[],
        container_linux_image="projects/kinvolk-public/global/images/family/flatcar-beta",
        dns_domain="other.example.com",
        create_nat=True,
        api_port=6443,
        api_allowed_ranges=RANGES,
        ssh_allowed_ranges=RANGES,
        node_port_allowed_ranges=RANGES,
        etcd_machine_type="e2-small",
        etcd_snapshot_hours=1,
        etcd_snapshot_retention_days=1,
        protect_data=True,
        master_instance_count=5,
        master_instance_type="e2-small",
        master_project_roles=["roles/compute.viewer"],
        worker_instance_count=9,
        worker_instance_type="e2-small",
        worker_project_roles=["roles/artifactregistry.reader"],
        pod_metadata_access=True,
        metrics_server=True,
        **ADDONS,
    ),
    "create_network.cidr": {"create_network": True, "network_link": None, "subnetwork_link": None},
    "region": {"region": "us-east1", "available_zones": ["us-east1-b"], "subnetwork_link": "k8s"},
    "dns_zone": Try({"dns_zone": "other"}, removes="google_dns_record_set"),
    "dns_project_id": Try({"dns_project_id": "dns-project"}, removes="google_dns_record_set"),
    "api_public": {"api_public": True, "api_allowed_ranges": RANGES},
    "etcd_instance_count": [
        members(4),
        *(Try(members(count), refused=True) for count in (1, 2, 5)),
    ],
    "etcd_addresses": Try({"etcd_addresses": ["10.0.0.11", "10.0.0.12", "10.0.0.9"]}, refused=True),
    "etcd_data_volume_size": [
        {"etcd_data_volume_size": 10},
        Try({"etcd_data_volume_size": 4}, refused=True),
    ],
    "worker_pools": [
        {"worker_pools": {"new": {}}},
        Try({"worker_pools": None}, removes="cluster_worker_(a|scaled)$"),
    ],
    **of_pool(
        "a",
        instance_count=2,
        instance_type="n4-standard-2",
        disk_size=100,
        zones=["europe-west2-c"],
        spot=True,
        instance_tags=["other"],
        autoscaling={"max_count": 2},
    ),
    **{
        f"worker_pools.autoscaling.{name}": {"worker_pools": {"scaled": {"autoscaling": {name: 2}}}}
        for name in ("min_count", "max_count", "cpu_percent")
    },
    **of_ignition(network_plugin="cilium-vxlan", max_pods=50),
    "ignition.etcd.config": {"ignition": {"etcd": {"config": {"log-level": "warn"}}}},
}
EDITS_TO_OWN = {
    **each(
        cfssl_server_address="10.0.0.9",
        cfssl_machine_type="e2-small",
        cfssl_data_volume_id="other",
        cfssl_user_data="b",
        etcd_user_data=["a", "b", "c"],
        master_user_data="b",
        worker_user_data="b",
        secret_user_data=True,
        cluster_name="other",
        subnetwork_link="other",
        api_port=6443,
    ),
    **of_pool("a", user_data="b"),
}
EDITS_TO_NEW_NETWORK = {
    "create_network.cidr": {"create_network": {"cidr": "10.1.0.0/16"}},
    # The very network that the module made, which would then be deleted.
    "network_link": {
        "create_network": False,
        "network_link": "k8s-demo",
        "subnetwork_link": "k8s-demo",
        "dns_zone": "k8s-demo",
        "dns_domain": "demo.k8s.internal",
        **members(3),
    },
    "available_zones": {"available_zones": ["us-east1-b", "us-east1-c"]},
    "dns_domain": {"dns_domain": "other.internal"},
    "dns_zone": Try({"dns_zone": "mine", "dns_domain": "demo.k8s.internal"}, removes="google_dns"),
    "worker_pools": {"worker_pools": {"new": {"zones": ["us-east1-d"]}}},
    "etcd_instance_count": {"etcd_instance_count": 4},
    "etcd_addresses": Try(members(3), removes=r"google_compute_address\.cluster_etcd_[3-8]"),
    "api_public": {"api_public": True, "api_allowed_ranges": ["203.0.113.0/24"]},
    **{path: edit for path, (_, edit) in edits_by_path([({}, LOGIN_EDITS | SCOPES)]).items()},
}
GROUPS = EDITS_TO_COMPLETE, EDITS_TO_OWN, EDITS_TO_NEW_NETWORK
CLUSTERS = [values | THROWAWAY for values in (COMPLETE, OWN, WITH_LOGIN)]
BATCHED = [
    batched("kube_gcp", values, group, alone=["secret_user_data"])
    for values, group in zip(CLUSTERS, GROUPS, strict=True)
]


@pytest.fixture(scope="module")
def deployed_of(tmp_path_factory):
    @functools.cache
    def deploy(group):
        project = Project(tmp_path_factory.mktemp("sweep") / "project")
        deployed = Deployed(project, CLUSTERS[group])
        names = "cfssl", "etcd_0", "etcd_1", "etcd_2", "master", "worker"
        deployed.terraform.env |= {f"TF_VAR_{name}_user_data": "secret" for name in names}
        return deployed

    return deploy


@pytest.fixture(scope="module")
def sweep_of(deployed_of):
    return functools.cache(lambda group: deployed_of(group).sweep())


def test_the_sweep_has_every_input():
    # The Ignition module's sweep has these. test_complete_edits.py shows that its guards hold here.
    passed_on = [f"ignition.{name}" for name in IgnitionSettings.model_fields]
    exempt = [*passed_on, "addons", "create_network.enable_apis"]
    assert_covers_every_input("kube_gcp", *GROUPS, exempt=exempt)


@pytest.mark.slow
@pytest.mark.parametrize(("group", "path", "edit"), in_seeded_order(*BATCHED))
def test_the_plan_the_class_and_the_review_agree(sweep_of, group, path, edit):
    sweep_of(group).check(path, edit)


@pytest.mark.slow
def test_leaving_the_apis_to_the_user_disables_none(deployed_of):
    deployed = deployed_of(GROUPS.index(EDITS_TO_NEW_NETWORK))

    gone = deployed.destroyed({"create_network": {"enable_apis": False}})

    assert {address.partition(".")[0] for address in gone} == {"google_project_service"}
    assert {deployed.changes[each]["before"]["disable_on_destroy"] for each in gone} == {False}
