"""The health of clusters, as plain data."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from constructs_lib.operations.deployed import Deployed
from constructs_lib.operations.driver import Driver, DriverOptions, Member
from constructs_lib.operations.drivers import driver_for
from constructs_lib.operations.errors import OperationError
from constructs_lib.operations.survey import take_survey

_AT_ONCE = 16
# A bucket that is slow or out of reach must not hold up the rest.
_SNAPSHOT_SECONDS = 5

_Answer = TypeVar("_Answer")


@dataclass(frozen=True)
class NodeStatus:
    name: str
    role: str
    pool: str
    # None for a healthy node.
    trouble: str | None
    version: str
    stale: Sequence[str]
    # By the program that serves the certificate.
    certificate_days: dict[str, int]


@dataclass(frozen=True)
class ClusterStatus:
    name: str
    # Why nothing else is known.
    error: str | None = None
    nodes: Sequence[NodeStatus] = ()
    members: Sequence[Member] = ()
    api_servers: dict[str, str] = field(default_factory=dict)
    api_certificate_days: int | None = None
    waiting_edits: Sequence[str] = ()
    # None if there is no snapshot, or if they could not be listed.
    newest_snapshot_hours: int | None = None

    @property
    def is_healthy(self) -> bool:
        """A stale node is healthy. One whose certificate has ended is not."""
        return (
            self.error is None
            and not any(node.trouble for node in self.nodes)
            and all(member.is_healthy for member in self.members)
            and (self.fewest_days or 0) >= 0
        )

    @property
    def fewest_days(self) -> int | None:
        of_nodes = (days for node in self.nodes for days in node.certificate_days.values())
        known = [days for days in (self.api_certificate_days, *of_nodes) if days is not None]
        return min(known, default=None)


def statuses(clusters: Sequence[Deployed], seconds: float) -> list[ClusterStatus]:
    """Asks them side by side, and gives each that long."""
    with ThreadPoolExecutor(_AT_ONCE) as asking:
        return list(asking.map(lambda cluster: _within(seconds, cluster), clusters))


def _within(seconds: float, cluster: Deployed) -> ClusterStatus:
    found = _begin(lambda: _status(cluster, seconds))(seconds)
    return found or ClusterStatus(cluster.name, f"No answer in {seconds:g} s.")


def _begin(question: Callable[[], _Answer]) -> Callable[[float], _Answer | None]:
    """Gives a function that waits so many seconds for the answer."""
    answers: list[_Answer] = []
    # A thread cannot be stopped, but the process can end without this one.
    asking = threading.Thread(target=lambda: answers.append(question()), daemon=True)
    asking.start()

    def answer(seconds: float) -> _Answer | None:
        asking.join(seconds)
        return answers[0] if answers else None

    return answer


def _status(cluster: Deployed, seconds: float) -> ClusterStatus:
    deadline = time.monotonic() + seconds
    try:
        _ = cluster.state  # here, before a driver's cached_property makes other clusters wait
        driver = driver_for(cluster, DriverOptions(seconds=seconds))
        snapshot_hours = _begin(lambda: _newest_snapshot_hours(driver))
        survey = take_survey(driver)
        api_certificate = driver.api.certificate_end()
        waiting = driver.waiting_edits()
    except OperationError as error:
        return ClusterStatus(cluster.name, str(error))
    nodes = [
        NodeStatus(
            machine.name,
            machine.role,
            machine.pool,
            survey.trouble(machine),
            survey.version_of(machine),
            machine.stale,
            {program: _days_until(end) for program, end in machine.certificates.items()},
        )
        for machine in survey.machines
    ]
    api_servers, days = dict(survey.api_servers), _days_until(api_certificate)
    hours = snapshot_hours(min(_SNAPSHOT_SECONDS, (deadline - time.monotonic()) / 2))
    return ClusterStatus(
        cluster.name, None, nodes, survey.members, api_servers, days, waiting, hours
    )


def _newest_snapshot_hours(driver: Driver) -> int | None:
    try:
        newest = max((each.taken for each in driver.snapshots()), default=None)
    except OperationError:  # `backup --list` says why
        return None
    return max((datetime.now(UTC) - newest) // timedelta(hours=1), 0) if newest else None


def _days_until(end: datetime) -> int:
    return (end - datetime.now(UTC)).days
