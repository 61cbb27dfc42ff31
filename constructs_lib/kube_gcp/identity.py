"""A service account for each role. None has a key: machines get tokens from their metadata."""

from dataclasses import dataclass

from cdktf import TerraformResource

from constructs_lib.kube_gcp.inputs.roles import MASTER, WORKER
from constructs_lib.kube_gcp.site import Site
from kubesynth_providers import google

_TELEMETRY_ROLES = ("roles/logging.logWriter", "roles/monitoring.metricWriter")


@dataclass(frozen=True)
class Account:
    resource: TerraformResource
    email: str
    grants: list[TerraformResource]

    @property
    def member(self) -> str:
        return f"serviceAccount:{self.email}"


def add_account(site: Site, role: str) -> Account:
    config = site.config
    resource = site.scope.add(
        google.service_account.ServiceAccount,
        role,
        project=config.project_id,
        account_id=site.name(role),
        display_name=f"The {role} machines of the cluster {config.cluster_name}",
        depends_on=site.apis,
    )
    account = Account(resource, resource.email, [])
    granted = {
        MASTER: (*_TELEMETRY_ROLES, *config.master_project_roles),
        WORKER: (*_TELEMETRY_ROLES, *config.worker_project_roles),
    }
    account.grants.extend(
        site.scope.add(
            google.project_iam_member.ProjectIamMember,
            f"{role}_{iam_role.removeprefix('roles/')}",
            project=config.project_id,
            role=iam_role,
            member=account.member,
        )
        for iam_role in dict.fromkeys(granted.get(role, ()))
    )
    return account
