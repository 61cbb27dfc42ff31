"""Google's driver. Every call to Google goes to a mock, which checks it against the description."""

import base64
import hashlib
import json
import shutil

import pytest

from constructs_lib.model.ignition_nodes import SNAPSHOT_SETTINGS
from constructs_lib.operations.backup import restore
from constructs_lib.operations.deployed import find_cluster
from constructs_lib.operations.drivers import driver_for
from constructs_lib.operations.drivers.kube_gcp.bucket import Bucket
from constructs_lib.operations.drivers.kube_gcp.credentials import credentials_of
from constructs_lib.operations.drivers.kube_gcp.google_api import GoogleApi, endpoint
from constructs_lib.operations.drivers.kube_gcp.resources import Resources
from constructs_lib.operations.errors import OperationError
from constructs_lib.operations.flatcar.stamps import file_in
from constructs_lib.operations.registrations import NODES
from constructs_lib.operations.roll import Roll
from constructs_lib.operations.survey import take_survey
from tests.ignition_kubernetes.support import own_authority
from tests.kube_gcp.examples import NEW_NETWORK, OWN
from tests.kube_gcp.offline import Deployed
from tests.operations.google_cluster import (
    CONFIG_MAPS,
    HELD,
    MEMBER,
    NEWEST,
    GoogleCluster,
    node_name,
)
from tests.operations.mock_google import MockGoogle, described, description
from tests.support.ignition import EC2_METADATA, Node
from tests.support.processes import free_port, run, serving
from tests.support.project import Project

slow = pytest.mark.slow

VALUES = NEW_NETWORK | {
    "worker_instance_count": 2,
    "worker_pools": {"big-ones": {}},
    "ignition": {"kubernetes_version": "1.34"},
}
MASTERS = [f"master-demo-{number}" for number in range(3)]
WORKERS = ["worker-demo-0", "worker-demo-1", "worker-demo-big-ones-0"]
MEMBERS = ["etcd 0", "etcd 1", "etcd 2"]


@pytest.fixture(autouse=True)
def google(monkeypatch):
    """Whatever is not sent to the mock ends at a closed port."""
    with serving(MockGoogle()) as mock:
        for service in "compute", "storage":
            monkeypatch.setenv(
                f"GOOGLE_{service.upper()}_CUSTOM_ENDPOINT", f"{mock.url}/{service}/v1/"
            )
        for name in "http_proxy", "https_proxy":
            monkeypatch.setenv(name, f"http://127.0.0.1:{free_port()}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "no-such-file")
        yield mock
        assert mock.faults == []


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """Its own copy of the output stays as it was deployed."""
    project = Project(tmp_path_factory.mktemp("gcp") / "project")
    deployed = Deployed(project, VALUES)
    deployed.output_folder = shutil.copytree(
        project.out, project.folder / "deployed.out", ignore=shutil.ignore_patterns(".terraform")
    )
    deployed.state_file = project.folder / "first.tfstate"
    return deployed


@pytest.fixture
def world(stack, cluster, google):
    return GoogleCluster(stack.output_folder, stack.state_file, cluster, google)


def roll(world, **options):
    shown = []
    Roll(world.driver(), lambda _: None, **options).run(lambda steps: shown.extend(steps) or True)
    return shown


def stale(world):
    machines = take_survey(world.driver()).machines
    return {each.name.partition(".")[0]: "; ".join(each.stale) for each in machines if each.stale}


@slow
def test_a_cluster_is_seen_whole_with_no_call_for_each_machine(world, google):
    survey = take_survey(world.driver())

    assert [each.name for each in survey.machines] == [
        *(f"etcd-{member}-demo" for member in "012"),
        *map(node_name, MASTERS + WORKERS),
    ]
    assert not any(each.stale or survey.trouble(each) for each in survey.machines)
    assert [member.machine_key for member in survey.members] == ["0", "1", "2"]
    assert survey.machines[0].certificates["etcd"].year == 2040
    assert survey.machines[3].certificates["kube-apiserver"].year == 2040
    # One for each group, and the masters' second page.
    assert google.calls == ["regionInstanceGroupManagers.listManagedInstances"] * 4


@slow
def test_each_kind_of_staleness_has_its_reason(world):
    world.deploy_config("etcd_0", certificates=True)
    world.resources[MEMBER(1)]["machine_type"] = "e2-small"
    world.resources[MEMBER(2)]["metadata"]["boot-image"] = "other"
    world.deploy_config("worker_big-ones")
    world.deploy_template("worker")

    found = stale(world)

    assert "newer template" in found.pop(WORKERS[0])
    assert "newer template" in found.pop(WORKERS[1])
    assert found == {
        "etcd-0-demo": "it has older certificates than its config has now",
        "etcd-1-demo": "its machine type is e2-small, not e2-medium",
        "etcd-2-demo": "it was made from another image",
        WORKERS[2]: "its config has changed since it booted",
    }


@slow
def test_one_roll_upgrades_members_then_masters_then_releases_the_workers(world):
    world.deploy_version("1.35.1")
    for member in "012":
        world.deploy_config(f"etcd_{member}")

    shown = roll(world)

    assert "Release the workers to Kubernetes 1.35.1" in shown[-1]
    assert world.log == [*MEMBERS, *MASTERS, "release", *WORKERS]
    nodes = take_survey(world.driver()).registrations.values()
    assert {each.version for each in nodes} == {"v1.35.1"}
    assert roll(world) == []


@slow
def test_workers_are_not_released_while_a_master_is_behind(world):
    world.deploy_version("1.35.1")

    roll(world, nodes=[node_name(MASTERS[0]), node_name(WORKERS[0])])

    assert world.log == [MASTERS[0], WORKERS[0]]
    assert sorted(stale(world)) == MASTERS[1:]


@slow
@pytest.mark.parametrize(
    ("attribute", "value", "step"),
    [("id", "new", "finish the release"), ("triggers_replace", {"value": "old"}, "release")],
)
def test_a_release_that_was_stopped_or_has_a_new_token_is_due(world, attribute, value, step):
    world.resources[HELD][attribute] = value
    assert sorted(stale(world)) == WORKERS
    roll(world)
    assert world.log == [step, *WORKERS]


@slow
def test_machines_that_report_nothing_are_rolled_masters_first(world, google):
    world.api.delete(f"{CONFIG_MAPS}/etcd-report")
    for name in MASTERS + WORKERS:
        world.api.patch(f"{NODES}/{node_name(name)}", {"metadata": {"annotations": None}})
    for id in "master", "worker", "worker_big-ones":
        world.deploy_template(id)
    world.boots = dict.fromkeys(world.boots, "")
    assert len(stale(world)) == 9

    with pytest.raises(OperationError, match="Roll the control plane first"):
        roll(world)
    roll(world, pools=["master"])
    world.publish_report()
    roll(world)

    assert world.log == [*MASTERS, *MEMBERS, *WORKERS]


@slow
def test_no_member_goes_while_another_is_down(world):
    world.deploy_config("etcd_0")
    world.down.add("2")
    world.publish_report()
    with pytest.raises(OperationError, match="cannot spare etcd-0-demo"):
        roll(world)
    assert world.log == []


@slow
def test_a_member_whose_apply_was_stopped_is_made_again(world):
    del world.resources[MEMBER(1)]
    (machine,) = (each for each in take_survey(world.driver()).machines if each.is_missing)
    world.driver().prepare_replacement([machine])()
    assert (machine.name, world.log) == ("etcd-1-demo", ["etcd 1"])


@slow
def test_a_roll_carries_on_after_google_has_failed(world, google):
    world.deploy_template("worker")
    google.operation_error = "Out of quota."
    with pytest.raises(OperationError, match="did not recreate worker-demo-0: Out of quota"):
        roll(world)

    google.operation_error = None
    roll(world)

    assert world.log == WORKERS[:2]


@slow
def test_a_machine_that_its_group_removes_is_not_waited_for(world, google):
    world.deploy_template("worker")
    google.on_recreate = lambda group, name: google.groups[group].pop(name)
    roll(world)
    assert google.groups["worker-demo"] == {}
    assert roll(world) == []


@slow
def test_a_refusal_by_google_is_not_taken_for_an_api_that_is_down(world, google):
    google.refusal = 403
    with pytest.raises(OperationError, match=r"403 .*listManagedInstances: Not allowed\.$"):
        roll(world, nodes=[MASTERS[0]])
    assert world.log == []


@slow
def test_the_real_plans_change_only_what_the_driver_allows(stack, world):
    def changed(edit, *arguments):
        stack.plan(edit, *arguments)
        return {name for name, each in stack.changes.items() if each["actions"] != ["no-op"]}

    for address, each in world.resources.items():
        if address.startswith("google_storage_bucket_object."):
            # The real provider keeps these, and plans an update without them.
            md5 = base64.b64encode(hashlib.md5(each["content"].encode()).digest()).decode()
            stack.drift(address, md5hash=md5, detect_md5hash=md5)
    members = {MEMBER(member) for member in "012"}
    assert changed({}, *(f"-replace={each}" for each in members)) == members

    upgrade = {"ignition": {"kubernetes_version": "1.35"}}
    by_the_deploy = changed(upgrade)
    assert stack.after(NEWEST)["input"]["release"]["version"].startswith("1.35.")
    allowed = Resources(world.driver().deployed).made_from_worker_configs()
    assert changed(upgrade, f"-replace={HELD}") - by_the_deploy == {HELD, *allowed}
    assert stack.after(NEWEST)["input"]["release"] == stack.after(HELD)["input"]


def stored_snapshot(world, ending="", day=1):
    """It has what `check_snapshot` looks at. The Ignition module's tests restore real ones."""
    database = (bytes(16) + (0xED0CDAED).to_bytes(4, "little")).ljust(4096, b"\0")
    key_id = file_in(world.config("etcd_0"), SNAPSHOT_SETTINGS).split()[1]
    name = f"etcd-2030010{day}T000000Z-{key_id}{ending}.db"
    world.objects[name] = database + hashlib.sha256(database).digest()
    return name


@slow
def test_a_snapshot_is_taken_on_request_and_listed(world, google):
    older = [stored_snapshot(world, day=day) for day in (1, 2, 3)]
    google.on_upload = lambda _, text: (
        text == b"none" or stored_snapshot(world, f"-{text.decode()}")
    )

    taken = world.driver().take_snapshot()

    assert [each.name for each in world.driver().snapshots()] == [*older, taken.name]
    assert taken.location.startswith("gs://")
    assert taken.size == 4128


@slow
def test_a_restore_checks_then_orders_then_remakes_every_member(world, google):
    older, newest = stored_snapshot(world), stored_snapshot(world, day=2)
    world.objects[newest] = world.objects[newest][:-1]
    google.on_upload = lambda name, text: world.log.append((name, text.decode().split()[1:2]))
    with pytest.raises(OperationError, match="damaged"):
        restore(world.driver(), None, lambda _: True, print)
    restore(world.driver(), older, lambda _: False, print)
    assert world.log == []

    restore(world.driver(), older, lambda _: True, print)

    assert world.log == [("restore-order", [older]), *MEMBERS, ("restore-order", [])]


@slow
def test_a_restore_begins_while_the_api_is_down(world):
    name, driver = stored_snapshot(world), world.driver()
    driver.api = None
    for step in driver.prepare_restore(name)[:2]:
        step.run()
    assert world.log == MEMBERS


@pytest.fixture
def member(world, google, tmp_path):
    moved = {EC2_METADATA: google.url, "https://storage.googleapis.com": google.url}
    node = Node(tmp_path / "member", world.config("etcd_0"), moved)
    # The second try is the last.
    node.stand_in("sleep", f"[[ ! -e {tmp_path}/slept ]] && touch {tmp_path}/slept")
    return node


@slow
def test_a_member_stores_and_fetches_files(world, member, google, tmp_path):
    def store(*arguments):
        program = member.path("/opt/kubernetes/bin/snapshot-store")
        return run(program, *arguments, check=False).returncode

    content, fetched = bytes(range(256)) * 8192, tmp_path / "fetched"
    (tmp_path / "snapshot").write_bytes(content)

    assert store("get", "a.db", fetched) == 4
    assert store("put", "a.db", tmp_path / "snapshot") == 0
    google.refusal = 403
    assert (store("get", "a.db", fetched), store("put", "b.db", tmp_path / "snapshot")) == (1, 1)
    assert list(tmp_path.glob("fetched*")) == []
    google.refusal = None
    assert store("get", "a.db", fetched) == 0
    assert world.objects == {"a.db": fetched.read_bytes()} == {"a.db": content}


@slow
@pytest.mark.parametrize("order", [None, b"", b"an order\n"])
def test_a_new_member_starts_only_once_it_knows_of_any_order(world, member, google, order):
    def fetches():
        return not member.run("fetch-restore-order.service", check=False).returncode

    if order is not None:
        world.objects["restore-order"] = order
    google.refusal = 403
    assert not fetches()
    google.refusal = None
    assert fetches()
    path = member.path("/etc/etcd/restore-order")
    assert (path.read_bytes() if path.exists() else None) == (order or None)
    google.refusal = 403
    assert fetches(), "a reboot must not need the bucket"


def test_a_cluster_with_own_user_data_is_refused(project):
    project.write("kube_gcp/a.json", OWN).synth()
    with pytest.raises(OperationError, match="your own user data, so its stack has no kubeconfig"):
        driver_for(find_cluster(project.out, "a"))


@pytest.mark.parametrize("service", ["compute", "storage"])
def test_the_usual_endpoints_are_the_published_ones(monkeypatch, service):
    monkeypatch.delenv(f"GOOGLE_{service.upper()}_CUSTOM_ENDPOINT")
    assert endpoint(service) == description(service)["baseUrl"]


RECREATE = "/compute/v1/projects/p/regions/r/instanceGroupManagers/g/recreateInstances"


@pytest.mark.parametrize(
    ("verb", "url", "body"),
    [
        ("GET", RECREATE, b'{"instances": []}'),
        ("POST", f"{RECREATE}?request=1", b'{"instances": []}'),
        ("POST", RECREATE, b'{"names": []}'),
        ("POST", RECREATE, b'{"instances": "a"}'),
        ("POST", RECREATE, b""),
    ],
)
def test_the_mock_refuses_what_the_description_does_not_have(verb, url, body):
    described("POST", RECREATE, b'{"instances": []}')
    with pytest.raises(AssertionError):
        described(verb, url, body)


def with_provider(folder, **settings):
    (folder / "cdk.tf.json").write_text(json.dumps({"provider": {"google": [settings]}}))
    return folder


def key(name):
    fields = "client_id", "client_secret", "refresh_token"
    return json.dumps({"type": "authorized_user", **dict.fromkeys(fields, name)})


def test_credentials_are_found_in_terraforms_order(tmp_path, monkeypatch):
    def found(**settings):
        credentials = credentials_of(with_provider(tmp_path, **settings))
        return credentials.token or credentials.refresh_token

    for name in "default", "file":
        (tmp_path / name).write_text(key(name))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "default"))
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "example-project")
    monkeypatch.setenv("GOOGLE_CREDENTIALS", key("text"))
    monkeypatch.setenv("GCLOUD_KEYFILE_JSON", "file")
    monkeypatch.setenv("TF_VAR_key", key("variable"))

    assert found(credentials="${var.key}") == "variable"
    for expected, source in [
        ("testing", "GOOGLE_OAUTH_ACCESS_TOKEN"),
        ("text", "GOOGLE_CREDENTIALS"),
        ("file", "GCLOUD_KEYFILE_JSON"),
    ]:
        assert found() == expected
        monkeypatch.delenv(source)
    assert found() == "default"


FEDERATED = {
    "type": "external_account",
    "audience": "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/a",
    "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
    "token_url": "https://sts.example.com/v1/token",
}
FROM_AWS = {"environment_id": "aws1", "regional_cred_verification_url": "https://sts.example.com"}
ACCOUNT_KEY = {"client_email": "a@example.com", "token_uri": "https://example.com/token"}
IMPERSONATED = {
    "source_credentials": json.loads(key("a")),
    "service_account_impersonation_url": "https://example.com/a@example.com:generateAccessToken",
}


@pytest.mark.filterwarnings("error::DeprecationWarning")
@pytest.mark.parametrize(
    ("document", "module"),
    [
        (
            ACCOUNT_KEY | {"type": "service_account", "private_key": own_authority()[1]},
            "service_account",
        ),
        (json.loads(key("a")), "credentials"),
        (FEDERATED | {"credential_source": {"file": "token"}}, "identity_pool"),
        (FEDERATED | {"credential_source": {"executable": {"command": "token"}}}, "pluggable"),
        (FEDERATED | {"credential_source": FROM_AWS}, "aws"),
        (
            FEDERATED | json.loads(key("a")) | {"type": "external_account_authorized_user"},
            "external_account_authorized_user",
        ),
        (IMPERSONATED | {"type": "impersonated_service_account"}, "impersonated_credentials"),
    ],
)
def test_each_type_of_key_is_read(tmp_path, document, module):
    found = credentials_of(with_provider(tmp_path, credentials=json.dumps(document)))
    assert type(found).__module__.rpartition(".")[2] == module
    assert not found.requires_scopes


def test_the_stacks_account_is_impersonated(tmp_path):
    account = "deployer@example-project.iam.gserviceaccount.com"
    credentials = credentials_of(with_provider(tmp_path, impersonate_service_account=account))
    assert credentials.service_account_email == account


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "Cannot sign in to Google Cloud: File no-such-file was not found"),
        ({"credentials": '{"private_key": "hidden'}, "neither JSON nor the path"),
        ({"credentials": '{"type": "service_account", "private_key": "hidden"}'}, "Cannot sign in"),
        ({"credentials": '{"type": "hidden"}'}, "one of the types service_account, "),
        ({"access_token": "${var.token}"}, "Set TF_VAR_token"),
        ({"access_token": "${data.a.b.token}"}, "Only Terraform can work out"),
    ],
)
def test_credentials_that_cannot_be_used_are_named(tmp_path, monkeypatch, settings, message):
    monkeypatch.delenv("GOOGLE_OAUTH_ACCESS_TOKEN")
    with pytest.raises(OperationError, match=message) as refusal:
        credentials_of(with_provider(tmp_path, **settings))
    assert "hidden" not in str(refusal.value)


def test_a_token_that_has_ended_is_named(tmp_path, google):
    google.refusal = 401
    bucket = Bucket(GoogleApi(credentials_of(with_provider(tmp_path))), "a")
    with pytest.raises(OperationError, match="does not accept the credentials"):
        list(bucket.objects())
