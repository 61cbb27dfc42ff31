"""The cfssl server and the etcd members: single machines with a fixed address and a data disk."""

from collections.abc import Sequence
from dataclasses import dataclass

from cdktf import ITerraformDependable, TerraformResource, TerraformResourceLifecycle

from constructs_lib.core.addresses import identifier
from constructs_lib.core.conditions import require
from constructs_lib.kube_gcp.boot import Boot
from constructs_lib.kube_gcp.identity import Account
from constructs_lib.kube_gcp.inputs.machine_types import disk_type
from constructs_lib.kube_gcp.network import add_record
from constructs_lib.kube_gcp.pools import FixedNode
from constructs_lib.kube_gcp.site import Site
from kubesynth_providers import google

# What would otherwise replace a disk after it was restored, moved or changed in the cloud.
_DISK_KEEPS = [
    "description",
    "disk_encryption_key",
    "image",
    "snapshot",
    "source_disk",
    "source_instant_snapshot",
    "source_storage_object",
    "type",
    "zone",
]
# What would otherwise replace or stop every member in one apply. `-replace` takes it to one.
_MACHINE_KEEPS = [
    "boot_disk",
    "description",
    "hostname",
    "key_revocation_action_type",
    "machine_type",
    "metadata",
    "network_interface",
    "network_performance_config",
    "service_account",
]


@dataclass(frozen=True)
class Server:
    instance: "google.compute_instance.ComputeInstance"
    disk: "google.compute_disk.ComputeDisk"
    address: "google.compute_address.ComputeAddress"
    record: TerraformResource


def add_server(
    site: Site,
    node: FixedNode,
    address: "google.compute_address.ComputeAddress",
    boot: Boot,
    account: Account,
    after: Sequence[ITerraformDependable],
) -> Server:
    config, instances = site.config, google.compute_instance
    protected = config.protect_data or None
    disk = site.scope.add(
        google.compute_disk.ComputeDisk,
        node.id,
        project=config.project_id,
        zone=node.zone,
        name=site.name(node.label("data")),
        type=node.disk_type,
        size=node.disk_gb,
        labels=site.labels(node.role) | {"component": f"{config.cluster_name}-{node.role}"},
        depends_on=list(after),
        # Unlike prevent_destroy, this is in the state, so it holds when a member is removed.
        create_snapshot_before_destroy=protected,
        lifecycle=TerraformResourceLifecycle(prevent_destroy=protected, ignore_changes=_DISK_KEEPS),
    )
    record = add_record(site, node.id, node.host, [node.ip])
    # By this a roll sees another image. Google reports an image family as one of its images.
    image_note = {"boot-image": config.container_linux_image}
    instance = site.scope.add(
        instances.ComputeInstance,
        node.id,
        project=config.project_id,
        zone=disk.zone,
        name=site.name(node.label()),
        machine_type=node.machine_type,
        boot_disk=instances.ComputeInstanceBootDisk(
            initialize_params=instances.ComputeInstanceBootDiskInitializeParams(
                image=config.container_linux_image, type=disk_type(node.machine_type)
            )
        ),
        attached_disk=[
            instances.ComputeInstanceAttachedDisk(source=disk.self_link, device_name=node.device)
        ],
        network_interface=[
            instances.ComputeInstanceNetworkInterface(
                subnetwork=site.subnetwork, network_ip=address.address
            )
        ],
        service_account=instances.ComputeInstanceServiceAccount(
            email=account.email, scopes=[] if config.has_own_user_data else ["storage-rw"]
        ),
        metadata=boot.metadata | ({} if config.has_own_user_data else image_note),
        tags=config.tags(node.role),
        labels=site.labels(node.role),
        depends_on=[*after, *boot.needs, record],
        lifecycle=TerraformResourceLifecycle(ignore_changes=_MACHINE_KEEPS),
    )
    # The machine ignores a new address, and must not be left behind with the old one.
    name = identifier(site.scope.id, node.id)
    message = (
        f"{node.label()} has another address than the cluster file gives it. Put that back. "
        f"To move it, apply with -replace=google_compute_instance.{name}."
    )
    condition = f"self.network_interface[0].network_ip == google_compute_address.{name}.address"
    require(instance, "postcondition", {condition: message})
    return Server(instance, disk, address, record)
