"""A bucket whose objects only one role's machines can read."""

from typing import Any

from cdktf import TerraformResource

from constructs_lib.kube_gcp.identity import Account
from constructs_lib.kube_gcp.site import Site
from kubesynth_providers import google, random


class PrivateBucket:
    def __init__(self, site: Site, id: str, account: Account, **settings: Any) -> None:
        config = site.config
        self._site, self._account = site, account
        site.scope.use_provider(random.PROVIDER)
        # All of Google's customers share one space of bucket names.
        unique = site.scope.add(
            random.id.Id,
            f"{id}_bucket",
            prefix=f"k8s-{id}-",
            byte_length=8,
            keepers={"project": config.project_id, "region": config.region},
        )
        self.bucket = site.scope.add(
            google.storage_bucket.StorageBucket,
            id,
            project=config.project_id,
            location=config.region,
            name=unique.hex,
            uniform_bucket_level_access=True,
            public_access_prevention="enforced",
            labels=site.labels(id),
            depends_on=site.apis,
            **settings,
        )
        self.name = self.bucket.name
        # A new bucket gives this role to the project's viewers. A binding takes it from them.
        self.access = self.grant(id, "roles/storage.legacyObjectReader")

    def grant(self, id: str, role: str) -> TerraformResource:
        return self._site.scope.add(
            google.storage_bucket_iam_binding.StorageBucketIamBinding,
            id,
            bucket=self.name,
            role=role,
            members=[self._account.member],
        )
