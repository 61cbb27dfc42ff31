"""The Google module's config, joined with the Ignition module's. It never starts Node."""

import ipaddress
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated

from pydantic import Field, ValidationError

from constructs_lib.ignition_kubernetes import IgnitionConfig
from constructs_lib.kube_gcp import GcpConfig
from constructs_lib.model.addons.inputs import AddonsInput, MetricsServerInput
from constructs_lib.model.base import rule
from constructs_lib.model.edits import InPlace, NewNodes
from constructs_lib.model.errors import Problem, suggest
from constructs_lib.model.fields import MAX_NODES, Int
from constructs_lib.model.networks import overlaps
from constructs_lib.model.oidc_login import OidcLoginInput
from constructs_lib.model.traffic import ETCD_CLIENT_PORT
from constructs_lib.stacks.gcp_kubernetes.settings import (
    SET_OUTSIDE,
    WIRED_FROM,
    GcpIgnitionSettings,
)


class GcpKubernetesConfig(GcpConfig):
    """Kubernetes on Google Compute Engine. With no user data, it is a complete cluster."""

    pod_metadata_access: NewNodes[bool] = Field(
        False, description="Let pods use their node's service account, and so read its config."
    )
    etcd_snapshot_hours: NewNodes[Annotated[Int, Field(ge=1, le=24)]] = Field(
        6, description="Hours between etcd's snapshots, when you give no user data."
    )
    ignition: NewNodes[GcpIgnitionSettings] = Field(
        default_factory=GcpIgnitionSettings,
        description="Settings of the generated node configs, when you give no user data.",
    )
    oidc_login: OidcLoginInput = None
    metrics_server: InPlace[MetricsServerInput] = False
    addons: AddonsInput = None

    def api_url(self, host: str) -> str:
        return f"https://{host}:{self.api_port}"

    @cached_property
    def ignition_config(self) -> IgnitionConfig:
        """The user's settings, with this cluster's names and addresses."""
        settings = self.ignition
        devices = {
            str(member): f"/dev/disk/by-id/google-{volume}"
            for member, volume in enumerate(self.etcd_data_volume_ids)
        }
        values = {name: getattr(settings, name) for name in settings.model_fields_set} | {
            "cluster_name": self.cluster_name,
            **{name: getattr(self, name) for name in SET_OUTSIDE},
            "network_plugin": settings.network_plugin,
            "internal_endpoint": self.api_url(self.master_address),
            "apiserver_secure_port": self.api_port,
            "etcd_endpoints": [f"https://{ip}:{ETCD_CLIENT_PORT}" for ip in self.member_addresses],
            "etcd": {"member_names": [*devices], "data_devices": devices, **dict(settings.etcd)},
        }
        if not settings.certs.apiserver_cert:
            # Also while the API is private, so that its certificate is ready for the change.
            names = [self.public_master_address, *settings.apiserver_extra_sans]
            values["apiserver_extra_sans"] = names
        return IgnitionConfig.model_validate(values)

    @rule
    def _settings_need_generated_configs(self) -> Iterator[Problem]:
        for name in GcpKubernetesConfig.model_fields:
            is_given = name in self.model_fields_set and name not in GcpConfig.model_fields
            if is_given and self.has_own_user_data:
                yield Problem(name, "has no effect on your own user data; remove one of them")

    @rule
    def _the_ignition_module_accepts_the_result(self) -> Iterator[Problem]:
        if self.has_own_user_data or len(self.member_addresses) != self.etcd_instance_count:
            return
        if any(self._the_new_network_is_apart_from_pods_and_services()):
            return  # it would say the same of addresses that the user never gave
        try:
            _ = self.ignition_config
        except ValidationError as failure:
            for error in failure.errors():
                path = [str(part) for part in error["loc"]]
                around = [] if path[0] in SET_OUTSIDE else ["ignition"]
                field = WIRED_FROM.get(path[0], ".".join([*around, *path]))
                yield Problem(field, error["msg"])

    @rule
    def _pods_cannot_get_round_the_metadata_block(self) -> Iterator[Problem]:
        message = (
            "takes pods past the iptables rule that keeps them from the metadata server; "
            "remove it, or set pod_metadata_access = true"
        )
        if not self.pod_metadata_access:
            for field in self.ignition.iptables_bypasses():
                yield Problem(f"ignition.{field}", message)

    @rule
    def _the_new_network_is_apart_from_pods_and_services(self) -> Iterator[Problem]:
        if self.create_network and not self.has_own_user_data:
            for name in ("pod_network_cidr", "service_network_cidr"):
                ranges = {f"ignition.{name}": getattr(self.ignition, name)}
                yield from overlaps(ranges | {"create_network.cidr": self.create_network.cidr})

    @rule
    def _the_addon_stack_can_reach_the_api(self) -> Iterator[Problem]:
        """An existing network may have firewall rules of its own."""
        has_bindings = self.oidc_login and self.oidc_login.group_roles
        installs = self.addons or self.metrics_server or has_bindings
        if installs and self.create_network and not (self.api_allowed_ranges or self.api_public):
            message = (
                "is required, as the add-on stack calls the API; list where Terraform runs, and "
                "set api_public = true if that is outside the new network"
            )
            yield Problem("api_allowed_ranges", message)

    @rule
    def _has_a_control_plane(self) -> Iterator[Problem]:
        if not self.has_own_user_data and not self.master_instance_count:
            yield Problem("master_instance_count", "must be at least 1 (got 0)")

    @rule
    def _pool_settings_name_a_pool(self) -> Iterator[Problem]:
        for name in self.ignition.worker_pools:
            if name not in self.worker_pools:
                fix = suggest(name, self.worker_pools) if self.worker_pools else "add it there"
                yield Problem(f"ignition.worker_pools.{name}", f"is not in worker_pools; {fix}")

    @rule
    def _each_node_gets_a_share_of_the_pod_range(self) -> Iterator[Problem]:
        pods, mask = self.ignition.pod_network_cidr, self.ignition.node_cidr_mask_size
        shares = 2 ** (mask - ipaddress.ip_network(pods).prefixlen)
        if not self.has_own_user_data and shares < MAX_NODES:
            reason = (
                f"the pod range {pods} has a /{mask} for only {shares}; lower it, or give a new "
                "cluster a wider ignition.pod_network_cidr or a higher ignition.node_cidr_mask_size"
            )
            yield from self.more_nodes_than(shares, reason)
