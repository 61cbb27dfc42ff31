"""Finds a cluster's resources in its state."""

from dataclasses import dataclass
from typing import Any

from constructs_lib.model.facts import PoolFacts
from constructs_lib.operations.deployed import Deployed
from constructs_lib.operations.errors import OperationError

_CONFIG = "google_storage_bucket_object"


@dataclass(frozen=True)
class Record:
    """A `terraform_data`."""

    address: str
    id: str
    input: Any
    triggers_replace: Any


@dataclass(frozen=True)
class EtcdMachine:
    # etcd's name for its member, and Google's for the machine.
    member: str
    name: str
    pool: str
    address: str
    config: str
    # None after an apply that was stopped between the old machine and the new.
    instance: dict[str, Any] | None


class Resources:
    """A pool or a member that is synthesized but not yet deployed is left out."""

    def __init__(self, deployed: Deployed) -> None:
        self._deployed = deployed

    def record(self, name: str) -> Record:
        address = self._address("terraform_data", name)
        found = self._required(address)
        # The state wraps what can have any type.
        values = ((found[key] or {}).get("value") for key in ("input", "triggers_replace"))
        return Record(address, found["id"], *values)

    def snapshot_bucket(self) -> str:
        return str(self._required(self._address("google_storage_bucket", "snapshots"))["name"])

    def groups(self) -> list[tuple[PoolFacts, dict[str, Any]]]:
        state = self._deployed.state.resources
        return [(pool, state[pool.group]) for pool in self._pools if pool.group in state]

    def config_of(self, pool: PoolFacts) -> str:
        return self._config(self._id_of(pool))

    def etcd_machines(self) -> list[EtcdMachine]:
        state = self._deployed.state.resources
        # Not from the facts, which lack a name that is a Terraform variable.
        account = self._required(self._address("google_service_account", "etcd"))
        cluster = account["account_id"].removeprefix("etcd-")
        return [
            EtcdMachine(
                member,
                state.get(address, {}).get("name", f"etcd-{member}-{cluster}"),
                pool.name,
                address,
                self._config(f"etcd_{member}"),
                state.get(address),
            )
            for pool in self._pools
            for member, address in pool.machines()
            if address in state or self._address(_CONFIG, f"config_etcd_{member}") in state
        ]

    def made_from_worker_configs(self) -> list[str]:
        """The addresses that change when the workers' configs do."""
        return [
            address
            for pool in self._pools
            if pool.role == "worker" and pool.group
            for address in (
                self._address("terraform_data", f"config_{self._id_of(pool)}"),
                self._address(_CONFIG, f"config_{self._id_of(pool)}"),
                self._address("google_compute_instance_template", self._id_of(pool)),
                pool.group,
            )
        ]

    @property
    def _pools(self) -> list[PoolFacts]:
        return list(self._deployed.facts.pools)

    def _id_of(self, pool: PoolFacts) -> str:
        """Such as worker_batch, which is in the address of all that the pool has."""
        return str(pool.group).partition(".")[2].removeprefix(f"{self._deployed.module_id}_")

    def _config(self, id: str) -> str:
        return str(self._required(self._address(_CONFIG, f"config_{id}"))["content"])

    def _address(self, kind: str, name: str) -> str:
        return f"{kind}.{self._deployed.module_id}_{name}"

    def _required(self, address: str) -> dict[str, Any]:
        if found := self._deployed.state.resources.get(address):
            return found
        name = self._deployed.name
        raise OperationError(f"The state of {name} has no {address}; deploy the stack first.")
