"""Backups of etcd: a bucket for its own snapshots, and a daily snapshot of each disk."""

from collections.abc import Sequence

from cdktf import TerraformResource

from constructs_lib.kube_gcp.identity import Account
from constructs_lib.kube_gcp.inputs.roles import ETCD
from constructs_lib.kube_gcp.instances import Server
from constructs_lib.kube_gcp.private_bucket import PrivateBucket
from constructs_lib.kube_gcp.site import Site
from kubesynth_providers import google


class SnapshotBucket(PrivateBucket):
    """Members can add to it and read it, but neither overwrite nor delete."""

    def __init__(self, site: Site, members: Account) -> None:
        config, buckets = site.config, google.storage_bucket
        expiry = buckets.StorageBucketLifecycleRule(
            action=buckets.StorageBucketLifecycleRuleAction(type="Delete"),
            condition=buckets.StorageBucketLifecycleRuleCondition(
                age=config.etcd_snapshot_retention_days
            ),
        )
        super().__init__(
            site,
            "snapshots",
            members,
            lifecycle_rule=[expiry],
            force_destroy=not config.protect_data,
        )
        self.grants = [
            self.access,
            self.grant("snapshots_create", "roles/storage.objectCreator"),
            # So that a member can tell an object that is missing from one that is forbidden.
            self.grant("snapshots_list", "roles/storage.objectViewer"),
        ]


def add_snapshot_schedule(site: Site, members: Sequence[Server]) -> TerraformResource:
    config, policies = site.config, google.compute_resource_policy
    daily = policies.ComputeResourcePolicySnapshotSchedulePolicyScheduleDailySchedule(
        days_in_cycle=1, start_time="04:00"
    )
    retention = policies.ComputeResourcePolicySnapshotSchedulePolicyRetentionPolicy(
        max_retention_days=config.etcd_snapshot_retention_days,
        on_source_disk_delete=(
            "KEEP_AUTO_SNAPSHOTS" if config.protect_data else "APPLY_RETENTION_POLICY"
        ),
    )
    policy = site.scope.add(
        policies.ComputeResourcePolicy,
        "etcd_snapshots",
        **site.location,
        name=site.name("etcd-snapshots"),
        depends_on=site.apis,
        snapshot_schedule_policy=policies.ComputeResourcePolicySnapshotSchedulePolicy(
            schedule=policies.ComputeResourcePolicySnapshotSchedulePolicySchedule(
                daily_schedule=daily
            ),
            retention_policy=retention,
            # Google's default is a multi-region, which may be in another country.
            snapshot_properties=(
                policies.ComputeResourcePolicySnapshotSchedulePolicySnapshotProperties(
                    storage_locations=[config.region], labels=site.labels(ETCD)
                )
            ),
        ),
    )
    policy_name = policy.name
    for index, member in enumerate(members):
        site.scope.add(
            google.compute_disk_resource_policy_attachment.ComputeDiskResourcePolicyAttachment,
            f"{ETCD}_{index}",
            project=config.project_id,
            zone=member.disk.zone,
            disk=member.disk.name,
            name=policy_name,
        )
    return policy
