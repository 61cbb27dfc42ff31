"""`status`'s own logic: its deadline, a busy API, and text that a terminal would obey."""

import json
import threading
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from types import SimpleNamespace

import pytest

from constructs_lib.operations import status, status_formats
from constructs_lib.operations.deployed import Deployed
from constructs_lib.operations.driver import Member, Snapshot
from constructs_lib.operations.roll import Roll
from constructs_lib.operations.terraform import State, Terraform
from tests.ignition_kubernetes.support import synth
from tests.operations.staged import StagedDriver

pytestmark = pytest.mark.slow


@pytest.fixture
def driver(cluster, tmp_path, monkeypatch):
    staged = StagedDriver(cluster, tmp_path)
    monkeypatch.setattr(staged, "snapshots", list)
    monkeypatch.setattr(status, "driver_for", lambda *_: staged)
    monkeypatch.setattr(Terraform, "state", lambda _: State({}))
    return staged


def put_off(driver, monkeypatch, count):
    """The API's first answers are the one that it gives while it fills its caches."""
    body = json.dumps({"message": "storage is (re)initializing"}).encode()
    answers = [SimpleNamespace(status=HTTPStatus.TOO_MANY_REQUESTS, read=lambda: body)] * count
    call, lock = driver.api.client.call_api, threading.Lock()

    def answer(*arguments, **options):
        with lock:
            return answers.pop() if answers else call(*arguments, **options)

    monkeypatch.setattr(driver.api.client, "call_api", answer)


def test_a_busy_api_is_asked_again(driver, monkeypatch):
    put_off(driver, monkeypatch, 7)

    (found,) = status.statuses([driver.deployed], 60)

    assert (found.error, found.is_healthy, len(found.nodes)) == (None, True, 6)


def test_a_roll_does_not_take_a_busy_api_for_one_that_is_down(driver, monkeypatch):
    put_off(driver, monkeypatch, 7)
    shown = []

    Roll(driver, print, nodes=["control-0"]).run(shown.extend)

    assert shown == ["Replace control-0 (control): old"]


def test_the_newest_snapshot_counts(driver):
    ages = timedelta(days=2), timedelta(hours=7, minutes=30)
    driver.snapshots = lambda: [Snapshot("a", datetime.now(UTC) - age, 1, "") for age in ages]

    lines = status_formats.as_lines(status.statuses([driver.deployed], 60))

    assert lines.endswith("newest snapshot 7 h old\n")


def test_a_bucket_that_never_answers_leaves_the_rest_known(driver, monkeypatch):
    monkeypatch.setattr(status, "_SNAPSHOT_SECONDS", 0.1)
    driver.snapshots = threading.Event().wait

    (found,) = status.statuses([driver.deployed], 60)

    assert (found.is_healthy, found.newest_snapshot_hours) == (True, None)


def test_states_are_read_side_by_side(driver, monkeypatch):
    both = threading.Barrier(2, timeout=30)
    monkeypatch.setattr(Terraform, "state", lambda _: State({"serial": both.wait()}))
    other = Deployed("b", driver.deployed.folder, "cluster", driver.deployed.facts)

    assert [each.error for each in status.statuses([driver.deployed, other], 60)] == [None, None]


def test_a_cluster_that_never_answers_ends_at_the_deadline(driver, monkeypatch):
    monkeypatch.setattr(Terraform, "state", lambda _: threading.Event().wait())

    (found,) = status.statuses([driver.deployed], 0.1)

    assert (found.error, found.is_healthy) == ("No answer in 0.1 s.", False)


@pytest.mark.parametrize(
    "given", [{"error": "a\x1b[2J\nb"}, {"members": [Member("a\x1b[2J", None, True)]}]
)
def test_nothing_reaches_the_terminal_that_it_would_obey(given):
    text = status_formats.in_detail(status.ClusterStatus("a", **given))

    assert "a\\u001b[2J" in text


def test_a_child_module_is_refused_by_name_and_otherwise_passed_over(project):
    synth(project, {"stack": {"module": True}})

    named, all_stacks = (project.run("kubesynth", "status", *s, check=False) for s in (["a"], []))

    assert (named.returncode, all_stacks.returncode) == (1, 0)
    assert named.stderr == all_stacks.stderr
    assert named.stderr.startswith("a is a child module")
