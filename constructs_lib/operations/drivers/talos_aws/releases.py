"""Brings the edits that wait behind a record to the running nodes. None of them needs a reboot."""

import time
from collections.abc import Sequence
from functools import partial

from constructs_lib.operations.driver import Driver, Step
from constructs_lib.operations.drivers.talos_aws.nodes import Node
from constructs_lib.operations.drivers.talos_aws.plans import plan_release
from constructs_lib.operations.drivers.talos_aws.talosctl import Talosctl
from constructs_lib.operations.registrations import has_condition, pods_on, read_registrations
from constructs_lib.operations.survey import take_survey
from constructs_lib.operations.waiting import wait_for

KUBERNETES_RECORD = "_running_kubernetes"

_COMPONENTS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")
# A node that has rebooted since the deploy runs the new settings already, and restarts nothing.
_RESTART_SECONDS = 120


class Releases:
    def __init__(self, driver: Driver, talosctl: Talosctl, nodes: Sequence[Node]) -> None:
        self._driver = driver
        self._deployed = driver.deployed
        self._talosctl = talosctl
        self._nodes = nodes
        self._waiting: list[str] = driver.deployed.output("waiting_records")

    def of_components(self) -> list[Step]:
        return [
            Step(
                f"Restart the control-plane components of {node.key} with their new settings",
                partial(self._restart_components, node, record),
            )
            for node in self._nodes
            if (record := f"terraform_data.{node.resource_name}_components") in self._waiting
        ]

    def of_kubernetes(self) -> list[Step]:
        version = self._deployed.facts.versions["Kubernetes"]
        return [
            Step(
                f"Upgrade Kubernetes to {version} in place; deploy the add-on stack afterwards",
                partial(self._upgrade_kubernetes, version, record),
            )
            for record in self._waiting
            if record.endswith(KUBERNETES_RECORD)
        ]

    def _restart_components(self, node: Node, record: str) -> None:
        release = plan_release(self._deployed, record, [node])
        self._wait_until_healthy()
        before, deadline = self._containers(node), time.monotonic() + _RESTART_SECONDS
        release()

        def obstacle() -> str | None:
            is_waiting = self._containers(node) == before and time.monotonic() < deadline
            return "they have not restarted" if is_waiting else None

        options = self._driver.options
        wait_for(f"the components of {node.key}", obstacle, options.seconds, options.show)
        self._wait_until_healthy()

    def _upgrade_kubernetes(self, version: str, record: str) -> None:
        # First, so that a version which is not deployed reaches no node.
        autoscaled = [pool for pool in self._deployed.facts.pools if pool.group]
        release = plan_release(self._deployed, record, self._nodes, autoscaled)
        self._wait_until_healthy()
        first = next(node for node in self._nodes if node.is_control_plane)
        # Talos's own kubeconfig names the internal load balancer.
        api = f"{self._deployed.output('lb_dns_name')}:443"
        node_count = len(read_registrations(self._driver.api))
        self._talosctl.upgrade_kubernetes(first.target, version, api, node_count)
        release()

    def _wait_until_healthy(self) -> None:
        def obstacle() -> str | None:
            survey = take_survey(self._driver)
            for machine in survey.machines:
                if machine.role == "control_plane" and (trouble := survey.trouble(machine)):
                    return f"{machine.name}: {trouble}"
                if machine.role == "control_plane" and (down := self._down_on(machine.name)):
                    return f"{machine.name}: {', '.join(down)} is not ready"
            return None

        options = self._driver.options
        wait_for("the control plane", obstacle, options.seconds, options.show)

    def _down_on(self, name: str) -> list[str]:
        pods = pods_on(self._driver.api, name)
        ready = {pod["metadata"]["name"] for pod in pods if has_condition(pod, "Ready")}
        return [each for each in _COMPONENTS if f"{each}-{name}" not in ready]

    def _containers(self, node: Node) -> set[str]:
        path = "/api/v1/namespaces/kube-system/pods"
        return {
            container.get("containerID", "")
            for pod in self._driver.api.items(path, labelSelector="tier=control-plane")
            if pod["status"].get("hostIP") == node.target.address
            for container in pod["status"].get("containerStatuses", ())
        }
