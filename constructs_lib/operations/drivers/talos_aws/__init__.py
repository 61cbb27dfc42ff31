"""Talos on AWS: Terraform or a group replaces a machine. talosctl does the rest, in place."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import yaml

from constructs_lib.model.facts import Role
from constructs_lib.model.version_numbers import minor_number
from constructs_lib.operations.deployed import Deployed
from constructs_lib.operations.driver import Driver, DriverOptions, Machine, Member, Snapshot, Step
from constructs_lib.operations.drivers.talos_aws import staleness
from constructs_lib.operations.drivers.talos_aws.backups import Backups
from constructs_lib.operations.drivers.talos_aws.groups import Groups
from constructs_lib.operations.drivers.talos_aws.membership import Seat, give_up_seat, read_seats
from constructs_lib.operations.drivers.talos_aws.nodes import Node, read_nodes, shared_endpoint
from constructs_lib.operations.drivers.talos_aws.plans import plan_successors
from constructs_lib.operations.drivers.talos_aws.releases import KUBERNETES_RECORD, Releases
from constructs_lib.operations.drivers.talos_aws.talosctl import Talosctl
from constructs_lib.operations.errors import OperationError
from constructs_lib.operations.registrations import NODES, Registration


@dataclass(frozen=True)
class _Seen:
    node: Node
    registration: Registration | None
    verdict: staleness.Verdict


class TalosDriver(Driver):
    def __init__(self, deployed: Deployed, options: DriverOptions) -> None:
        super().__init__(deployed, options)
        # By key, as of the last call to `machines`.
        self._seen: dict[str, _Seen] = {}
        self._groups = Groups(deployed)

    @cached_property
    def talosctl(self) -> Talosctl:
        return Talosctl(self.deployed.output("talosconfig"), self.options.seconds)

    def talos_context(self) -> dict[str, Any]:
        """With one node: `talosctl health` takes no more, and a stray `reset` would hit all."""
        given = yaml.safe_load(self.deployed.output("talosconfig"))
        first = self.deployed.output("node_addresses")["control_plane_0"]
        return {**given["contexts"][given["context"]], "nodes": [first]}

    def machines(self, registrations: Mapping[str, Registration]) -> list[Machine]:
        # A Node that an earlier instance left behind can have the same address, so Ready ones win.
        in_order = sorted(registrations.values(), key=lambda each: each.is_ready)
        by_address = {address: each for each in in_order for address in each.addresses}
        self._seen = {
            node.key: _Seen(node, found, staleness.judge(self.deployed, node, found))
            for node in read_nodes(self.deployed)
            for found in [by_address.get(node.target.address)]
        }
        autoscaled = self._groups.machines(by_address, self._kubernetes())
        return [*map(self._machine, self._seen.values()), *autoscaled]

    def successor(self, old: Machine, machines: Sequence[Machine]) -> Machine | None:
        key = self._groups.successor_key(old) if self._groups.has(old) else old.key
        return next((machine for machine in machines if machine.key == key), None)

    def is_given_up(self, old: Machine, machines: Sequence[Machine]) -> bool:
        return self._groups.has(old) and self._groups.is_given_up(old)

    def members(self, machines: Sequence[Machine]) -> list[Member]:
        names = {machine.key: machine.name for machine in machines}
        return [
            Member(names.get(seat.node.key, seat.node.key), seat.node.key, seat.is_healthy)
            if seat.node
            else Member(seat.id, seat.id if seat.is_healthy else None, seat.is_healthy)
            for seat in self._seats()
        ]

    def remove_member(self, member: Member) -> None:
        seats = self._seats()
        for seat in seats:
            if seat.id == member.name or (seat.node and seat.node.key == member.machine_key):
                give_up_seat(self.talosctl, seat, seats)

    def prepare_replacement(self, machines: Sequence[Machine]) -> Callable[[], None]:
        chosen = [self._seen[machine.key] for machine in machines if not self._groups.has(machine)]
        going = [each for each in chosen if each.verdict.remedy == "replace"]
        actions = [self._prepare_successors(going)] if going else []
        actions += [self._prepare_in_place(each) for each in chosen if each not in going]
        actions += [partial(self._groups.end, each) for each in machines if self._groups.has(each)]

        def run() -> None:
            for action in actions:
                action()

        return run

    def steps_after(self, role: Role | None, machines: Sequence[Machine]) -> list[Step]:
        releases = Releases(self, self.talosctl, self._nodes())
        if role == "control_plane":
            return releases.of_components()
        # Last, since the new Kubernetes may need the new Talos on every node.
        return releases.of_kubernetes() if role == "worker" else []

    def waiting_edits(self) -> list[str]:
        upgrade = f"Kubernetes {self.deployed.facts.versions['Kubernetes']}"
        edits = {
            upgrade if record.endswith(KUBERNETES_RECORD) else "an edit to the control plane"
            for record in self.deployed.output("waiting_records")
        }
        return sorted(edits)

    def snapshots(self) -> list[Snapshot]:
        return Backups(self, self.talosctl).snapshots()

    def take_snapshot(self) -> Snapshot:
        return Backups(self, self.talosctl).take()

    def prepare_restore(self, snapshot: str) -> list[Step]:
        return Backups(self, self.talosctl).prepare_restore(snapshot)

    def _machine(self, seen: _Seen) -> Machine:
        node, registration = seen.node, seen.registration
        stays = seen.verdict.remedy != "replace"
        return Machine(
            registration.name if registration else node.key,
            node.pool.name,
            node.pool.role,
            node.key,
            seen.verdict.reasons,
            is_missing=not node.instance,
            is_etcd_member=node.is_control_plane,
            keeps_data=stays,
            keeps_registration=stays,
            wanted_version=registration.version if stays and registration else self._kubernetes(),
        )

    def _kubernetes(self) -> str:
        """What new nodes get: the old version, until the upgrade is done."""
        record = f"terraform_data.{self.deployed.module_id}{KUBERNETES_RECORD}"
        if record not in self.deployed.state.resources:
            return self.deployed.facts.versions["Kubernetes"]
        return str(self.deployed.state.resources[record]["input"]["value"])

    def _nodes(self) -> list[Node]:
        return [each.node for each in self._seen.values()]

    def _seats(self) -> list[Seat]:
        return read_seats(self.talosctl, self._nodes(), shared_endpoint(self.deployed))

    def _prepare_successors(self, going: Sequence[_Seen]) -> Callable[[], None]:
        control_plane = [node for node in self._nodes() if node.is_control_plane]
        if control_plane == [each.node for each in going]:
            raise OperationError(
                f"{control_plane[0].key} has etcd's only data, which its successor would not get. "
                "Grow the control plane to three first, or restore a snapshot."
            )
        # Every plan of the stack makes or calls these too, and they have nothing to lose.
        lost = [
            each
            for each in self._seen.values()
            if not each.node.instance or staleness.never_came_up(each.node, each.registration)
        ]
        nodes = {each.node.key: each.node for each in (*going, *lost)}
        apply = plan_successors(self.deployed, list(nodes.values()))

        def replace() -> None:
            # A member that died during this roll would keep its successor from joining.
            if any(each.node.is_control_plane for each in lost):
                for member in self.members([]):
                    if member.machine_key is None:
                        self.remove_member(member)
            for each in lost:
                if each.registration:
                    self.api.delete(f"{NODES}/{each.registration.name}")
            apply()

        return replace

    def _prepare_in_place(self, seen: _Seen) -> Callable[[], None]:
        node = seen.node
        try:
            self.talosctl.boot_id(node.target)
        except OperationError as error:
            raise OperationError(
                f"{node.key} does not answer. If it is not booting, terminate it in EC2, and the "
                f"next roll replaces it.\n{error}"
            ) from None
        if seen.verdict.remedy == "reboot":
            return partial(self.talosctl.reboot, node.target)
        return partial(self.talosctl.upgrade, node.target, self._installer(seen))

    def _installer(self, seen: _Seen) -> str:
        node, release = seen.node, self.deployed.facts.versions["Talos"]
        image = str(staleness.deployed_config(node).get("install", {}).get("image"))
        if not image.partition("@")[0].endswith(f":{release}"):
            raise OperationError(
                f"The config of {node.key} installs {image}, which is not Talos {release}. Deploy "
                "the stack first, with any machine.install.image in the patches at that release."
            )
        running = seen.registration and staleness.talos_release(seen.registration)
        old, new = minor_number(running or "") or 0, minor_number(release) or 0
        if new > old + 1:
            raise OperationError(
                f"{node.key} runs Talos {running}, and Talos upgrades by one minor at a time. "
                f"Take it to v1.{old + 1} with `talosctl upgrade`, and then roll."
            )
        return image
