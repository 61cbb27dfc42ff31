"""What no other k3s cluster may have.

OpenStack lets two things have one name, but the controllers find load balancers by the cluster's.
"""

from collections.abc import Iterator

from constructs_lib.k3s_openstack.config import K3sConfig
from constructs_lib.model.claims import Claim, snapshot_folder
from constructs_lib.model.stack_settings import OpenstackSettings

_ADVICE = "rename one, or if their projects or regions differ, say so in stack.providers.openstack"


def claims(config: K3sConfig, login: OpenstackSettings | None) -> Iterator[Claim]:
    place = (login.cloud, login.auth_url, login.region) if login else (None, None, None)
    name = config.cluster_name
    yield Claim("cluster_name", f"the OpenStack resources named {name}-*", place, _ADVICE)
    if s3 := config.cluster_etcd_s3:
        yield snapshot_folder("cluster_etcd_s3.folder", s3.endpoint, s3.bucket, s3.folder or name)
