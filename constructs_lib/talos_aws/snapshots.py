"""The bucket for etcd's snapshots, and the job that fills it."""

from collections.abc import Sequence
from typing import Any

from constructs_lib.core.scope import ModuleScope
from constructs_lib.model.addons.aws_node_role import with_control_plane_role
from constructs_lib.model.addons.objects import Manifest, system_object
from constructs_lib.model.versions.addons import TALOS_BACKUP_IMAGE
from constructs_lib.talos_aws.config import TalosConfig
from constructs_lib.talos_aws.iam import Profile
from constructs_lib.talos_aws.identity import lower_case_name
from constructs_lib.talos_aws.inputs.in_effect import SNAPSHOT_ROLE
from kubesynth_providers import aws

JOB_NAME = "etcd-snapshots"

_SCHEDULED = "scheduled"
# Only what every shell prints as it is.
_WHY_IT_STAYS = (
    "echo This bucket holds the snapshots of etcd, so AWS refuses to delete it unless it is empty. "
    "To let them go, empty it and run this again. To keep them, remove it from the state."
)


def add_bucket(scope: ModuleScope, config: TalosConfig, profiles: Sequence[Profile | None]) -> str:
    """Gives a token for its name. `profiles` are the control plane's, and the workers'."""
    bucket = scope.add(
        aws.s3_bucket.S3Bucket,
        "snapshots",
        bucket_prefix=f"{lower_case_name(config)}-etcd-",
        force_destroy=config.delete_snapshots_on_destroy,
        tags=config.common_tags or None,
    )
    if not config.delete_snapshots_on_destroy:
        notice = {"local-exec": {"when": "destroy", "command": _WHY_IT_STAYS}}
        bucket.add_override("provisioner", [notice])
    # The add-on stack reads this as an output, so it cannot have the name of the module's own.
    name = scope.local("snapshot_bucket_name", bucket.id)
    private = scope.add(
        aws.s3_bucket_public_access_block.S3BucketPublicAccessBlock,
        "snapshots",
        bucket=name,
        block_public_acls=True,
        block_public_policy=True,
        ignore_public_acls=True,
        restrict_public_buckets=True,
    )
    roles = [profile.role_arn for profile in dict.fromkeys(profiles) if profile]
    scope.add(
        aws.s3_bucket_policy.S3BucketPolicy,
        "snapshots",
        bucket=name,
        policy=scope.data_file("iam/snapshots.json", _policy(bucket.arn, roles)),
        depends_on=[private],
    )
    _encrypt(scope, name)
    _expire(scope, name, config.etcd_snapshot_retention_days)
    return name


def _policy(bucket: str, roles: Sequence[str]) -> dict[str, Any]:
    """The first role writes. None reads, whatever rights a role of the user's own has."""
    writing = {
        "Effect": "Allow",
        "Principal": {"AWS": roles[0]},
        "Action": "s3:PutObject",
        "Resource": f"{bucket}/{_SCHEDULED}/*",
    }
    reading = {
        "Effect": "Deny",
        "Principal": {"AWS": list(roles)},
        "Action": ["s3:DeleteObject*", "s3:GetObject*"],
        "Resource": f"{bucket}/*",
    }
    return {"Version": "2012-10-17", "Statement": [writing, reading]}


def _encrypt(scope: ModuleScope, bucket: str) -> None:
    bindings = aws.s3_bucket_server_side_encryption_configuration
    kind = bindings.S3BucketServerSideEncryptionConfigurationA
    encryption = scope.add(kind, "snapshots", bucket=bucket, rule=[])
    rule = {"apply_server_side_encryption_by_default": {"sse_algorithm": "AES256"}}
    encryption.add_override("rule", [rule])


def _expire(scope: ModuleScope, bucket: str, days: int) -> None:
    """Those that a person has taken are in other folders, and stay."""
    kind = aws.s3_bucket_lifecycle_configuration.S3BucketLifecycleConfiguration
    rule = {
        "id": _SCHEDULED,
        "status": "Enabled",
        "filter": [{"prefix": f"{_SCHEDULED}/"}],
        "expiration": [{"days": days}],
    }
    scope.add(kind, "snapshots", bucket=bucket).add_override("rule", [rule])


def job_manifests(config: TalosConfig, bucket: str) -> list[Manifest]:
    settings = {
        "AWS_REGION": config.region,
        "BUCKET": bucket,
        "CLUSTER_NAME": config.cluster_name,
        # S3 encrypts the file. The Secrets in it have a key of their own, which is in the state.
        "DISABLE_ENCRYPTION": "true",
        "S3_PREFIX": _SCHEDULED,
    }
    container = {
        "name": "snapshot",
        "image": TALOS_BACKUP_IMAGE,
        "workingDir": "/work",
        "env": [{"name": name, "value": value} for name, value in settings.items()],
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": [
            {"name": "work", "mountPath": "/work"},
            {"name": "talosconfig", "mountPath": "/var/run/secrets/talos.dev"},
        ],
    }
    pod = {
        **with_control_plane_role(uses_cluster_dns=True),
        "automountServiceAccountToken": False,
        "restartPolicy": "OnFailure",
        "securityContext": {"runAsUser": 65534, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [container],
        "volumes": [
            {"name": "work", "emptyDir": {}},
            {"name": "talosconfig", "secret": {"secretName": JOB_NAME}},
        ],
    }
    hourly = {
        "schedule": "17 * * * *",
        "concurrencyPolicy": "Replace",
        "jobTemplate": {"spec": {"template": {"spec": pod}}},
    }
    return [
        # Talos answers this with a Secret of the same name, and keeps that fresh.
        system_object(
            "talos.dev/v1alpha1", "ServiceAccount", JOB_NAME, spec={"roles": [SNAPSHOT_ROLE]}
        ),
        system_object("batch/v1", "CronJob", JOB_NAME, spec=hourly),
    ]


def account_definition() -> Manifest:
    """Talos installs its own once the API is up, but the add-ons can be quicker."""
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1alpha1", "served": True, "storage": True}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "serviceaccounts.talos.dev"},
        "spec": {
            "group": "talos.dev",
            "scope": "Namespaced",
            "names": {"kind": "ServiceAccount", "plural": "serviceaccounts"},
            "versions": [version | {"schema": {"openAPIV3Schema": anything}}],
        },
    }
