"""The names, links and tags that follow from the inputs."""

import re
from collections.abc import Iterator

from constructs_lib.kube_gcp.inputs.cluster import GcpInputs
from constructs_lib.kube_gcp.inputs.fields import FLATCAR_PROJECT, part_of_link
from constructs_lib.kube_gcp.inputs.machine_types import IN_EVERY_REGION
from constructs_lib.kube_gcp.inputs.pools import WorkerPool
from constructs_lib.kube_gcp.inputs.roles import CFSSL, ETCD, MASTER, ROLES, WORKER
from constructs_lib.model.errors import Problem
from constructs_lib.model.tokens import has_token

USER_DATA_INPUTS = tuple(f"{role}_user_data" for role in ROLES)

_MACHINE_TYPE_INPUTS = {
    CFSSL: "cfssl_machine_type",
    ETCD: "etcd_machine_type",
    MASTER: "master_instance_type",
    WORKER: "worker_instance_type",
}
_KUBELET_TAG = "kubelet"
# The zones of every other region begin with a, b and c. Asking Google at each plan would let a
# new zone, or one that is down, change the list.
_ZONE_LETTERS = {"europe-west1": "bcd", "us-east1": "bcd"}
_API_ROOT = re.compile(r"^https://[\w.]+/compute/\w+/")


class DerivedValues(GcpInputs):
    @property
    def has_own_user_data(self) -> bool:
        return self.secret_user_data or not self.model_fields_set.isdisjoint(USER_DATA_INPUTS)

    @property
    def boots_flatcar(self) -> bool:
        image = self.container_linux_image
        return not self.has_own_user_data or FLATCAR_PROJECT in image.split("/")

    @property
    def roles(self) -> tuple[str, ...]:
        return ROLES if self.has_own_user_data else (ETCD, MASTER, WORKER)

    @property
    def zones(self) -> list[str]:
        letters = _ZONE_LETTERS.get(self.region, "abc")
        return self.available_zones or [f"{self.region}-{letter}" for letter in letters]

    @property
    def domain(self) -> str:
        return self.dns_domain or f"{self.cluster_name}.k8s.internal"

    @property
    def reserved_member_addresses(self) -> list[str]:
        """By member. Where the module chooses them, there are some for later members too."""
        if self.etcd_addresses is None and self.create_network:
            return self.create_network.member_addresses
        return self.etcd_addresses or []

    @property
    def member_addresses(self) -> list[str]:
        return self.reserved_member_addresses[: self.etcd_instance_count]

    @property
    def cfssl_address(self) -> str | None:
        if not self.has_own_user_data:
            return None
        chosen = self.create_network.cfssl_address if self.create_network else None
        return self.cfssl_server_address or chosen

    @property
    def master_address(self) -> str:
        """The internal balancer's name. User data can hold it, as it needs no resource."""
        return f"lb.master.{self.domain}"

    @property
    def public_master_address(self) -> str:
        return f"public.master.{self.domain}"

    @property
    def etcd_data_volume_ids(self) -> list[str]:
        return [f"etcd_data_{member}" for member in range(self.etcd_instance_count)]

    @property
    def network_project(self) -> str:
        """Where firewall rules and routers must be made."""
        links = filter(None, (self.network_link, self.subnetwork_link))
        linked = filter(None, (part_of_link(link, "projects") for link in links))
        return self.network_project_id or next(linked, self.project_id)

    def network_named(self, link: str) -> str:
        return self._in_network_project(link, "global/networks")

    def subnetwork_named(self, link: str) -> str:
        return self._in_network_project(link, f"regions/{self.region}/subnetworks")

    # The guards compare these four, so that another spelling of the same thing is no change.
    # A new network has no path here, since naming it as an existing one would delete it.
    @property
    def network_path(self) -> str | None:
        return self.network_link and _API_ROOT.sub("", self.network_named(self.network_link))

    @property
    def subnetwork_path(self) -> str | None:
        link = self.subnetwork_link
        return link and _API_ROOT.sub("", self.subnetwork_named(link))

    @property
    def zones_in_order(self) -> list[str]:
        return _in_order(self.zones)

    def zones_of(self, pool: WorkerPool) -> list[str]:
        return _in_order(pool.zones or self.zones)

    def _in_network_project(self, link: str, collection: str) -> str:
        """The provider would look for a bare name in the cluster's project, not in the host's."""
        if has_token(link) or link.startswith(("https://", "projects/")):
            return link
        return f"projects/{self.network_project}/{collection}/{link.rpartition('/')[2]}"

    def more_nodes_than(self, most: int, reason: str) -> Iterator[Problem]:
        """A problem with the largest pool, if masters and workers can outnumber `most`."""
        sizes = {
            "master_instance_count": self.master_instance_count,
            "worker_instance_count": self.worker_instance_count,
        }
        for name, pool in self.worker_pools.items():
            field = "autoscaling.max_count" if pool.autoscaling else "instance_count"
            sizes[f"worker_pools.{name}.{field}"] = pool.size[1]
        if (total := sum(sizes.values())) > most:
            largest = max(sizes, key=sizes.__getitem__)
            yield Problem(largest, f"makes up to {total} nodes with the other pools, but {reason}")

    def role_tag(self, role: str) -> str:
        """The network tag by which the firewall knows a role."""
        return f"{role}-{self.cluster_name}"

    def tags(self, role: str, *more: str) -> list[str]:
        kubelet = [_KUBELET_TAG] if role in (MASTER, WORKER) else []
        return [*dict.fromkeys([self.role_tag(role), *kubelet, *self.cluster_instance_tags, *more])]

    def machine_type(self, role: str) -> str:
        name = _MACHINE_TYPE_INPUTS[role]
        given: str = getattr(self, name)
        is_ours_to_choose = self.create_network and name not in self.model_fields_set
        return IN_EVERY_REGION[given] if is_ours_to_choose else given

    def machine_types(self) -> Iterator[tuple[str, str]]:
        """Each machine type in use, after the input that gives it."""
        for role in self.roles:
            yield _MACHINE_TYPE_INPUTS[role], self.machine_type(role)
        for name, pool in self.worker_pools.items():
            if pool.instance_type:
                yield f"worker_pools.{name}.instance_type", pool.instance_type


def _in_order(zones: list[str]) -> list[str]:
    """Tokens stay as given: their text says nothing of their value."""
    return zones if any(map(has_token, zones)) else sorted(zones)
