"""The real talosctl takes each command line, and gets as far as a closed port on loopback."""

import pytest
import yaml

from constructs_lib.model.facts import Facts
from constructs_lib.operations.deployed import Deployed
from constructs_lib.operations.driver import DriverOptions
from constructs_lib.operations.drivers.talos_aws import TalosDriver
from constructs_lib.operations.drivers.talos_aws import talosctl as module
from constructs_lib.operations.drivers.talos_aws.talosctl import Talosctl, Target
from constructs_lib.operations.errors import OperationError
from tests.support.kubernetes import etcd
from tests.support.processes import free_port, run

pytestmark = pytest.mark.slow

CALLS = {
    "boot_id": lambda *_: (),
    "members": lambda *_: (),
    "status": lambda *_: (),
    "waits_for_bootstrap": lambda *_: (),
    "leave_etcd": lambda *_: (),
    "remove_member": lambda *_: ("0123456789abcdef",),
    "reboot": lambda *_: (),
    "upgrade": lambda *_: ("installer.invalid/talos:v1.12.6",),
    "upgrade_kubernetes": lambda _, endpoint: ("1.35.8", endpoint, 1),
    "save_snapshot": lambda folder, _: (folder / "new.db",),
    "copy_etcd_data": lambda folder, _: (folder / "copy",),
    "wipe_data": lambda *_: (),
    "recover": lambda folder, _: (folder / "a.db",),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("talosctl")
    generate = "talosctl", "gen", "config", "demo", "https://127.0.0.1:1"
    run(*generate, "--output-types=talosconfig", f"--output={folder / 'talosconfig'}")
    with etcd(folder) as url:
        run("etcdctl", f"--endpoints={url}", "snapshot", "save", folder / "a.db")
    return folder


@pytest.mark.parametrize("method", CALLS)
def test_the_command_line_is_understood(folder, method):
    endpoint = f"127.0.0.1:{free_port()}"
    call = getattr(Talosctl((folder / "talosconfig").read_text(), 20), method)

    with pytest.raises(OperationError, match=f"{endpoint}: connect: connection refused"):
        call(Target("127.0.0.1", endpoint), *CALLS[method](folder, endpoint))


def test_a_member_that_has_yet_to_start_is_listed_and_a_learner_is_not_healthy(monkeypatch):
    own, other, node = "0123456789abcdef", "fedcba9876543210", Target("10.0.0.1", "")

    def answering(row):
        monkeypatch.setattr(module, "run_program", lambda *_, **__: f"NODE   ID\n{row}\n")
        return Talosctl("", 1)

    (member,) = answering(f"10.0.0.1   {other}      https://10.0.0.2:2380      true").members(node)

    assert (member.id, member.addresses) == (other, {"10.0.0.2"})
    states = (other, "false"), (other, "true"), ("0" * 16, "false")
    rows = [
        f"10.0.0.1  {own}  2 MB  1 MB (50%)  {a}  9  2  9  {b}  3.6.5  3.6.0" for a, b in states
    ]
    assert [answering(row).has_healthy_member(node) for row in rows] == [True, False, False]


def test_the_context_has_a_node_for_talosctl_health(folder):
    given = (folder / "talosconfig").read_text()
    outputs = {"talosconfig": given, "node_addresses": {"control_plane_0": "10.0.0.1"}}
    deployed = Deployed("a", folder, "cluster", Facts("talos_aws"))
    deployed.output = outputs.get

    context = TalosDriver(deployed, DriverOptions()).talos_context()

    assert context == yaml.safe_load(given)["contexts"]["demo"] | {"nodes": ["10.0.0.1"]}
