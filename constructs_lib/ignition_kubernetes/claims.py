"""What no other Ignition cluster may have. The module itself makes nothing in a cloud."""

from collections.abc import Iterator

from constructs_lib.ignition_kubernetes.config import IgnitionConfig
from constructs_lib.model.claims import Claim, snapshot_folder


def claims(config: IgnitionConfig, login: None) -> Iterator[Claim]:
    if config.addons or config.metrics_server or config.oidc_login:
        what = f"add-ons in the cluster at {config.internal_endpoint}"
        yield Claim("internal_endpoint", what, (), "give each its own endpoint")
    if store := config.etcd_snapshots:
        folder = store.folder or config.cluster_name
        yield snapshot_folder("etcd_snapshots.folder", store.endpoint, store.bucket, folder)
