"""One look at a running cluster: its machines, their health, etcd and the API servers."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from constructs_lib.operations.driver import Driver, Machine, Member
from constructs_lib.operations.errors import BusyError
from constructs_lib.operations.registrations import (
    Registration,
    api_server_versions,
    read_registrations,
    serving_addresses,
)
from constructs_lib.operations.waiting import wait_for


@dataclass(frozen=True)
class Survey:
    machines: Sequence[Machine]
    members: Sequence[Member]
    registrations: Mapping[str, Registration]
    # The version of each API server that is serving, by its node.
    api_servers: Mapping[str, str]

    def trouble(self, machine: Machine) -> str | None:
        """None for a healthy machine."""
        registration = self.registrations.get(machine.name)
        if machine.is_missing:
            return "its machine is gone"
        if machine.is_node and registration is None:
            return "not registered"
        if machine.is_node and registration and not registration.is_ready:
            return "not Ready"
        if machine.is_etcd_member:
            member = self.member_of(machine)
            if member is None or not member.is_healthy:
                return "its etcd member is down" if member else "not a member of etcd"
        if machine.role == "control_plane" and machine.name not in self.api_servers:
            return "its API server is down"
        return None

    def member_of(self, machine: Machine) -> Member | None:
        return next((each for each in self.members if each.machine_key == machine.key), None)

    def version_of(self, machine: Machine) -> str:
        registration = self.registrations.get(machine.name)
        return registration.version if registration else machine.version

    def boot_of(self, machine: Machine) -> str:
        registration = self.registrations.get(machine.name)
        return registration.boot_id if registration else machine.boot_id


def take_survey(driver: Driver) -> Survey:
    """Raises `UnreachableError` while the API is down. One that is only busy is asked again."""
    taken: list[Survey] = []
    seconds, show = driver.options.seconds, driver.options.show
    wait_for("the API", lambda: taken.append(_look(driver)), seconds, show, despite=BusyError)
    return taken[0]


def _look(driver: Driver) -> Survey:
    api = driver.api
    with ThreadPoolExecutor() as asking:
        serving = asking.submit(serving_addresses, api)
        of_pods = asking.submit(api_server_versions, api)
        registrations = read_registrations(api)
        machines = driver.machines(registrations)
        members = driver.members(machines)
    api_servers = {
        name: of_pods.result().get(name, registration.version)
        for name, registration in registrations.items()
        if not serving.result().isdisjoint(registration.addresses)
    }
    return Survey(machines, members, registrations, api_servers)
