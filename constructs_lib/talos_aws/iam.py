"""Instance profiles: the user's own, or ours with the policies that the cluster needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cdktf import TerraformResource

from constructs_lib.core.scope import ModuleScope
from constructs_lib.model.documents.writers import write_json
from constructs_lib.model.tokens import has_token
from constructs_lib.talos_aws import policies
from constructs_lib.talos_aws.config import TalosConfig
from kubesynth_providers import aws

_CLOUD_CONTROLLER = "cloud-controller"


@dataclass(frozen=True)
class Profile:
    name: str
    # Empty where nothing needs it.
    role_arn: str = ""


def instance_profiles(scope: ModuleScope, config: TalosConfig) -> list[Profile | None]:
    """The control plane's, and the workers'."""
    control_plane = _control_plane_profile(scope, config)
    if name := config.iam_instance_profile_worker:
        is_shared = name == config.iam_instance_profile_control_plane
        return [control_plane, control_plane if is_shared else _own(scope, config, "worker", name)]
    rights = {}
    if config.deploy_external_cloud_provider_iam_policies:
        rights[_CLOUD_CONTROLLER] = scope.data_file("iam/worker.json", policies.of_workers())
    attached = config.iam_policy_arns_worker
    worker = _profile(scope, config, "worker", rights, attached) if rights or attached else None
    return [control_plane, worker]


def _control_plane_profile(scope: ModuleScope, config: TalosConfig) -> Profile | None:
    rights = {}
    if config.deploy_external_cloud_provider_iam_policies:
        wanted = policies.of_the_cloud_controller(config)
        rights[_CLOUD_CONTROLLER] = scope.data_file("iam/control_plane.json", wanted)
    # These are written for a profile of the user's own too, for the user to attach.
    for name, is_used, policy_of in (
        ("cluster-autoscaler", config.has_autoscaling, policies.of_the_autoscaler),
        ("ebs-csi", config.ebs_csi, policies.of_the_ebs_driver),
    ):
        if is_used:
            rights[name] = scope.data_file(f"iam/{name}.json", policy_of(config))
    if own := config.iam_instance_profile_control_plane:
        return _own(scope, config, "control_plane", own)
    attached = config.iam_policy_arns_control_plane
    # The right to save a snapshot is in the bucket's policy.
    if rights or attached or config.etcd_snapshots:
        return _profile(scope, config, "control_plane", rights, attached)
    return None


def _own(scope: ModuleScope, config: TalosConfig, role: str, name: str) -> Profile:
    if not config.etcd_snapshots:
        return Profile(name)
    kind = aws.data_aws_iam_instance_profile.DataAwsIamInstanceProfile
    return Profile(name, scope.add(kind, role, name=name).role_arn)


def _profile(
    scope: ModuleScope,
    config: TalosConfig,
    role: str,
    rights: Mapping[str, str],
    attached: Sequence[str],
) -> Profile:
    """`rights` has our policies by name, and `attached` the ARNs of the user's."""
    # IAM is global, so the region keeps two clusters of one name apart.
    name = f"{config.cluster_name}-{config.region}-{role.replace('_', '-')}"
    tags = config.common_tags or None
    from_ec2 = {"Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}}
    trust = write_json(policies.policy(from_ec2))
    made = scope.add(aws.iam_role.IamRole, role, name=name, assume_role_policy=trust, tags=tags)
    granted: list[TerraformResource] = [
        scope.add(
            aws.iam_role_policy.IamRolePolicy,
            role if purpose == _CLOUD_CONTROLLER else f"{role}_{purpose}",
            name=purpose,
            role=made.name,
            policy=text,
        )
        for purpose, text in rights.items()
    ]
    granted += [
        scope.add(
            aws.iam_role_policy_attachment.IamRolePolicyAttachment,
            f"{role}_{_policy_name(arn, position)}",
            role=made.name,
            policy_arn=arn,
        )
        for position, arn in enumerate(attached)
    ]
    profile = scope.add(
        aws.iam_instance_profile.IamInstanceProfile,
        role,
        name=name,
        role=made.name,
        tags=tags,
        depends_on=granted or None,
    )
    return Profile(profile.name, made.arn)


def _policy_name(arn: str, position: int) -> str:
    """Like "aws:policy/Name", which is one of AWS's own."""
    return f"policy_{position}" if has_token(arn) else arn.partition("::")[2]
