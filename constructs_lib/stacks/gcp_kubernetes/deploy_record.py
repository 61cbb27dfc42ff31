"""Records what the last deploy wanted but left to `kubesynth roll`, which reads only the state."""

from collections.abc import Sequence

from cdktf import ITerraformDependable

from constructs_lib.core.text import as_text
from constructs_lib.kube_gcp.inputs.roles import ETCD
from constructs_lib.kube_gcp.site import Site
from constructs_lib.stacks.gcp_kubernetes.worker_release import HeldRelease
from kubesynth_providers.builtin import TerraformData


def record_deploy(site: Site, release: HeldRelease, groups: Sequence[ITerraformDependable]) -> None:
    record = site.scope.add(TerraformData, "deployed", depends_on=list(groups))
    wanted = {
        "etcd_machine_type": site.config.machine_type(ETCD),
        "image": site.config.container_linux_image,
        "release": release.newest,
        # Written after the groups, so it shows that a release of the workers has reached them all.
        "worker_release_id": release.record.get_string_attribute("id"),
    }
    record.add_override("input", as_text(wanted))
    record.add_override("triggers_replace", as_text(release.newest_token))
