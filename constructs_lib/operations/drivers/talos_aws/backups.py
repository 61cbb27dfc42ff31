"""Snapshots in the cluster's bucket, and Talos's disaster recovery from one."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from constructs_lib.model.errors import suggest
from constructs_lib.operations.backup import check_snapshot
from constructs_lib.operations.bucket import S3Folder
from constructs_lib.operations.driver import Driver, Snapshot, Step
from constructs_lib.operations.drivers.talos_aws.nodes import Node, read_nodes, region_of
from constructs_lib.operations.drivers.talos_aws.plans import plan_successors
from constructs_lib.operations.drivers.talos_aws.talosctl import Talosctl
from constructs_lib.operations.errors import OperationError, UnreachableError
from constructs_lib.operations.waiting import wait_for

_SCHEDULED = "scheduled/"
_MANUAL = "manual/"
# Never listed, or a restore that is run again would take one of these for the newest.
_BEFORE_RESTORE = "before-restore/"


class Backups:
    def __init__(self, driver: Driver, talosctl: Talosctl) -> None:
        self._driver = driver
        self._deployed = deployed = driver.deployed
        self._talosctl = talosctl
        if "snapshot_bucket" not in deployed.facts.outputs:
            raise OperationError(f"{deployed.name} has no bucket; set etcd_snapshots = true.")
        self._bucket = S3Folder(
            deployed.output("snapshot_bucket"),
            stack_folder=deployed.folder,
            region_name=region_of(deployed),
        )

    def snapshots(self) -> list[Snapshot]:
        return self._bucket.snapshots(_SCHEDULED) + self._bucket.snapshots(_MANUAL)

    def take(self) -> Snapshot:
        node = self._healthy_node()
        if node is None:
            raise OperationError("No member of etcd is healthy, so none can give a snapshot.")
        name = self._save(node, _MANUAL)
        return next(each for each in self._bucket.snapshots(_MANUAL) if each.name == name)

    def prepare_restore(self, name: str) -> list[Step]:
        folder = self._fetch(name)
        nodes = read_nodes(self._deployed)
        living = [node for node in nodes if node.is_control_plane and node.instance]
        for node in living:
            try:
                self._talosctl.boot_id(node.target)
            except OperationError as error:
                raise OperationError(
                    f"{node.key} does not answer, and could come back with its old data. Start "
                    f"it, or terminate it in EC2. Nothing was changed.\n{error}"
                ) from None
        place = self._bucket.location + _BEFORE_RESTORE
        steps = [Step(f"Copy etcd's present data to {place}", partial(self._keep_data, living))]
        lost = [node for node in nodes if not node.instance]
        if any(node.is_control_plane for node in lost):
            title = f"Make new instances for {', '.join(node.key for node in lost)}"
            steps.append(Step(title, plan_successors(self._deployed, lost)))
        return [
            *steps,
            Step("Wipe /var on the control plane, with its pods' local data", self._wipe),
            Step(f"Start etcd from {name}", partial(self._recover, folder)),
        ]

    def _fetch(self, name: str) -> "tempfile.TemporaryDirectory[str]":
        known = [each.name for each in self.snapshots() + self._bucket.snapshots(_BEFORE_RESTORE)]
        if name not in known:
            advice = suggest(name, known) if known else "it is empty"
            raise OperationError(f"{self._bucket.location} has no snapshot called {name}; {advice}")
        folder = tempfile.TemporaryDirectory()
        with Path(folder.name, "snapshot").open("w+b") as file:
            self._bucket.download(name, file)
            check_snapshot(file, name)
        return folder

    def _save(self, node: Node, prefix: str) -> str:
        name = f"{prefix}{_now()}.snap"
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "snapshot")
            self._talosctl.save_snapshot(node.target, path)
            with path.open("rb") as file:
                check_snapshot(file, name)
                file.seek(0)
                self._bucket.upload(name, file)
        return name

    def _keep_data(self, nodes: Sequence[Node]) -> None:
        """Each member's files and, while etcd still works, a snapshot that can undo the restore."""
        if healthy := self._healthy_node():
            self._save(healthy, _BEFORE_RESTORE)
        prefix = f"{_BEFORE_RESTORE}{_now()}/"
        for node in nodes:
            with tempfile.TemporaryDirectory() as folder:
                data = Path(folder, "etcd")
                self._talosctl.copy_etcd_data(node.target, data)
                with Path(shutil.make_archive(str(data), "gztar", data)).open("rb") as archive:
                    self._bucket.upload(f"{prefix}{node.key}.tar.gz", archive)

    def _wipe(self) -> None:
        """All at once, or a wiped node would join the members that still have the old data."""
        talosctl, nodes = self._talosctl, self._control_plane()
        for node in nodes:
            self._wait(node, "it does not answer", lambda node: bool(talosctl.boot_id(node.target)))
        old_boots = {node.key: talosctl.boot_id(node.target) for node in nodes}
        for node in nodes:
            talosctl.wipe_data(node.target)

        def is_empty(node: Node) -> bool:
            has_rebooted = talosctl.boot_id(node.target) != old_boots[node.key]
            return has_rebooted and talosctl.waits_for_bootstrap(node.target)

        for node in nodes:
            self._wait(node, "it is not back with an empty etcd", is_empty)

    def _recover(self, folder: "tempfile.TemporaryDirectory[str]") -> None:
        talosctl, nodes = self._talosctl, self._control_plane()
        with folder:
            talosctl.recover(nodes[0].target, Path(folder.name, "snapshot"))
        for node in nodes:
            self._wait(node, "its etcd is down", lambda n: talosctl.has_healthy_member(n.target))

        def no_answer() -> None:
            self._driver.api.get("/api/v1/namespaces/kube-system")

        wait_for("the API", no_answer, self._driver.options.seconds, self._driver.options.show)

    def _wait(self, node: Node, trouble: str, is_done: Callable[[Node], bool]) -> None:
        def obstacle() -> str | None:
            try:
                return None if is_done(node) else trouble
            except OperationError as error:
                raise UnreachableError(str(error)) from None

        wait_for(node.key, obstacle, self._driver.options.seconds, self._driver.options.show)

    def _control_plane(self) -> list[Node]:
        return [node for node in read_nodes(self._deployed) if node.is_control_plane]

    def _healthy_node(self) -> Node | None:
        living = (node for node in self._control_plane() if node.instance)
        return next((n for n in living if self._talosctl.has_healthy_member(n.target)), None)


def _now() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
