"""The Google Cloud module's config: the rules between its inputs."""

from collections.abc import Iterator

from constructs_lib.kube_gcp.inputs.derived import USER_DATA_INPUTS
from constructs_lib.kube_gcp.inputs.fields import FLATCAR_DISK_GB
from constructs_lib.kube_gcp.inputs.machine_types import is_arm
from constructs_lib.kube_gcp.inputs.network_rules import NetworkRules
from constructs_lib.kube_gcp.inputs.roles import CFSSL, MASTER, ROLES, WORKER
from constructs_lib.model.base import rule
from constructs_lib.model.errors import Problem
from constructs_lib.model.fields import MAX_NODES
from constructs_lib.model.tokens import SCALAR_TOKEN, has_token

_MOST_TAGS = 64
_CFSSL_SETTINGS = ("cfssl_server_address", "cfssl_machine_type", "cfssl_data_volume_id")


class GcpConfig(NetworkRules):
    """Kubernetes machines on Google Compute Engine."""

    @rule
    def _kubernetes_supports_the_size(self) -> Iterator[Problem]:
        reason = f"Kubernetes supports {MAX_NODES} in a cluster; lower it"
        yield from self.more_nodes_than(MAX_NODES, reason)

    @rule
    def _cfssl_settings_have_a_server(self) -> Iterator[Problem]:
        for name in _CFSSL_SETTINGS:
            if name in self.model_fields_set and not self.has_own_user_data:
                message = "has no effect: only a cluster with your own user data has a cfssl server"
                yield Problem(name, f"{message}; remove it")

    @rule
    def _all_user_data_or_none(self) -> Iterator[Problem]:
        given = [name for name in USER_DATA_INPUTS if name in self.model_fields_set]
        if given and not self.secret_user_data:
            message = f"is required, since {given[0]} is set; give all four user data, or none"
            yield from (Problem(name, message) for name in USER_DATA_INPUTS if name not in given)

    @rule
    def _secret_user_data_is_whole(self) -> Iterator[Problem]:
        if not self.secret_user_data:
            return
        texts = {
            f"{role}_user_data": getattr(self, f"{role}_user_data")
            for role in (CFSSL, MASTER, WORKER)
        }
        texts |= {f"etcd_user_data.{n}": text for n, text in enumerate(self.etcd_user_data or ())}
        texts |= {
            f"worker_pools.{n}.user_data": pool.user_data for n, pool in self.worker_pools.items()
        }
        for field, text in texts.items():
            if has_token(text) and not SCALAR_TOKEN.fullmatch(text):
                message = (
                    "has text around a deploy-time value, so it must be written to the output; "
                    "remove secret_user_data, or make all of it one value"
                )
                yield Problem(field, message)

    @rule
    def _pools_follow_the_cluster(self) -> Iterator[Problem]:
        for name, pool in self.worker_pools.items():
            if pool.user_data is not None and not self.has_own_user_data:
                message = "needs the cluster's own user data too; give all four, or remove this"
                yield Problem(f"worker_pools.{name}.user_data", message)

    @rule
    def _an_address_for_each_member(self) -> Iterator[Problem]:
        if self.etcd_addresses is not None:
            yield from self._one_for_each_member("etcd_addresses", self.etcd_addresses)

    @rule
    def _user_data_for_each_member(self) -> Iterator[Problem]:
        if self.etcd_user_data is not None:
            yield from self._one_for_each_member("etcd_user_data", self.etcd_user_data)

    def _one_for_each_member(self, field: str, items: list[str]) -> Iterator[Problem]:
        if len(items) != self.etcd_instance_count:
            message = f"must have one item for each of the {self.etcd_instance_count} members"
            yield Problem(field, f"{message} in etcd_instance_count (got {len(items)})")

    @rule
    def _public_api_has_ranges(self) -> Iterator[Problem]:
        if self.api_public and not self.api_allowed_ranges:
            message = 'is required with api_public; list who may connect, like ["203.0.113.0/24"]'
            yield Problem("api_allowed_ranges", message)

    @rule
    def _cluster_tags_fit(self) -> Iterator[Problem]:
        yield from self._check_tags("cluster_instance_tags", self.cluster_instance_tags)

    @rule
    def _pool_tags_fit(self) -> Iterator[Problem]:
        for name, pool in self.worker_pools.items():
            if pool.instance_tags:
                yield from self._check_tags(
                    f"worker_pools.{name}.instance_tags", pool.instance_tags
                )

    def _check_tags(self, field: str, tags: list[str]) -> Iterator[Problem]:
        for tag in filter(tags.__contains__, map(self.role_tag, ROLES)):
            message = f"holds {tag}, which would open one role's ports to another; remove it"
            yield Problem(field, message)
        if (count := len(self.tags(WORKER, *tags))) > _MOST_TAGS:
            message = f"would give a machine {count} tags with the module's own two"
            yield Problem(field, f"{message}, and Google allows {_MOST_TAGS}; remove some")

    @rule
    def _flatcar_runs_on_the_machines(self) -> Iterator[Problem]:
        for field, machine_type in self.machine_types():
            if is_arm(machine_type) and self.boots_flatcar:
                message = "is an Arm type, and Flatcar has no Arm image for Google Cloud"
                yield Problem(field, f"{message}; choose an x86 type (got {machine_type})")

    @rule
    def _flatcar_fits_the_disks(self) -> Iterator[Problem]:
        for name, pool in self.worker_pools.items():
            if pool.disk_size < FLATCAR_DISK_GB and self.boots_flatcar:
                message = f"must be at least {FLATCAR_DISK_GB}, the size of Flatcar's image"
                yield Problem(f"worker_pools.{name}.disk_size", f"{message} (got {pool.disk_size})")
