"""A pool's instances, with their server group, image and data volumes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from cdktf import TerraformResourceLifecycle

from constructs_lib.core.scope import ModuleScope
from constructs_lib.k3s_openstack.boot import UserData
from constructs_lib.k3s_openstack.endpoints import Endpoint
from constructs_lib.k3s_openstack.inputs.cluster import K3sInputs
from constructs_lib.k3s_openstack.pools import Pool
from kubesynth_providers import openstack

# An edit to one of these, or a flavor or zone that the cloud retires, would otherwise resize,
# rebuild or replace all of a pool's instances at once.
_ONLY_AT_CREATION = [
    "availability_zone",
    "block_device[0]",
    "flavor_name",
    "image_id",
    "key_pair",
    "scheduler_hints",
    "user_data",
]
# Cinder may put a volume in another zone than was asked for, and retyping one can fail.
_VOLUME_ONLY_AT_CREATION = ["availability_zone", "volume_type"]


@dataclass(frozen=True)
class Node:
    """One node's resources, and tokens for its addresses and user data."""

    name: str
    instance: openstack.compute_instance_v2.ComputeInstanceV2
    port: openstack.networking_port_v2.NetworkingPortV2
    volume: openstack.blockstorage_volume_v3.BlockstorageVolumeV3 | None
    floating_ip: openstack.networking_floatingip_v2.NetworkingFloatingipV2 | None
    ip: str
    external_ip: str | None
    user_data: str


class Instances:
    def __init__(
        self,
        scope: ModuleScope,
        config: K3sInputs,
        pool: Pool,
        endpoints: Sequence[Endpoint],
        user_data: UserData,
    ) -> None:
        self._scope = scope
        self._config = config
        self.pool = pool
        self._user_data = user_data
        self.boot = user_data.for_pool(pool)
        self.server_group = self._add_server_group() if pool.grouped else None
        self.server_group_id = self.server_group.id if self.server_group else None
        self.image_id = pool.image_id or self._find_image()
        self.nodes = [
            self._add_node(endpoint, is_grouped=number <= pool.grouped)
            for number, endpoint in enumerate(endpoints, 1)
        ]

    def _add_server_group(self) -> openstack.compute_servergroup_v2.ComputeServergroupV2:
        pool = self.pool
        suffix = "servers" if pool.are_servers else f"{pool.name}-agents"
        return self._scope.add(
            openstack.compute_servergroup_v2.ComputeServergroupV2,
            pool.key,
            name=f"{self._config.cluster_name}-{suffix}",
            policies=[pool.policy],
        )

    def _find_image(self) -> str:
        return self._scope.add(
            openstack.data_openstack_images_image_v2.DataOpenstackImagesImageV2,
            self.pool.key,
            name=self.pool.image_name,
            most_recent=True,
        ).id

    def _add_node(self, endpoint: Endpoint, *, is_grouped: bool) -> Node:
        bindings, pool, names = openstack.compute_instance_v2, self.pool, endpoint.names
        volume = self._add_volume(endpoint) if pool.has_volumes else None
        volume_id = volume.id if volume else None
        user_data = self._user_data.for_node(self.boot.cloud_config, endpoint, volume_id)
        hint = bindings.ComputeInstanceV2SchedulerHints(group=self.server_group_id)
        instance = self._scope.add(
            bindings.ComputeInstanceV2,
            names.key,
            name=names.instance_name,
            image_id=None if pool.boot_volume_size else self.image_id,
            flavor_name=pool.flavor,
            availability_zone=pool.zone,
            key_pair=self._config.cluster_key_pair,
            metadata=pool.properties or None,
            user_data=user_data,
            stop_before_destroy=self._config.cluster_instance_stop_before_destroy,
            network=[bindings.ComputeInstanceV2Network(port=endpoint.port_id)],
            scheduler_hints=[hint] if is_grouped else None,
            block_device=self._disks(volume_id),
            lifecycle=TerraformResourceLifecycle(ignore_changes=self._ignored()),
        )
        return Node(
            names.node_name,
            instance,
            endpoint.port,
            volume,
            endpoint.floating_ip,
            endpoint.ip,
            endpoint.external_ip,
            user_data,
        )

    def _add_volume(
        self, endpoint: Endpoint
    ) -> openstack.blockstorage_volume_v3.BlockstorageVolumeV3:
        return self._scope.add(
            openstack.blockstorage_volume_v3.BlockstorageVolumeV3,
            endpoint.names.key,
            name=f"{endpoint.names.instance_name}-data",
            size=self.pool.disk_size,
            volume_type=self.pool.volume_type,
            availability_zone=self.pool.volume_zone,
            enable_online_resize=True,
            lifecycle=TerraformResourceLifecycle(ignore_changes=_VOLUME_ONLY_AT_CREATION),
        )

    def _disks(
        self, volume_id: str | None
    ) -> list[openstack.compute_instance_v2.ComputeInstanceV2BlockDevice]:
        disk = openstack.compute_instance_v2.ComputeInstanceV2BlockDevice
        disks = [
            disk(
                source_type="image",
                destination_type="volume" if self.pool.boot_volume_size else "local",
                volume_size=self.pool.boot_volume_size or None,
                uuid=self.image_id,
                boot_index=0,
                delete_on_termination=True,
            )
        ]
        if volume_id:
            disks.append(
                disk(
                    source_type="volume",
                    destination_type="volume",
                    uuid=volume_id,
                    boot_index=-1,
                    delete_on_termination=False,
                )
            )
        elif self.pool.disk == "ephemeral":
            disks.append(
                disk(
                    source_type="blank",
                    destination_type="local",
                    volume_size=self.pool.disk_size,
                    guest_format="ext4",
                    boot_index=-1,
                    delete_on_termination=True,
                )
            )
        return disks

    def _ignored(self) -> list[str]:
        if self.pool.disk == "ephemeral":
            return [*_ONLY_AT_CREATION, "block_device[1].volume_size"]
        return _ONLY_AT_CREATION
