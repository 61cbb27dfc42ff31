"""The `GcpKubernetes` construct."""

from dataclasses import replace

from cdktf import TerraformResource
from constructs import Construct

from constructs_lib.core.addons import AddonStack
from constructs_lib.core.kubeconfig import kubeconfig
from constructs_lib.ignition_kubernetes import Addons, IgnitionKubernetes, NodeConfig
from constructs_lib.kube_gcp import GcpCluster
from constructs_lib.kube_gcp.boot import Boot, Boots, Software
from constructs_lib.kube_gcp.config_bucket import ConfigBucket
from constructs_lib.kube_gcp.inputs.roles import ETCD, MASTER, WORKER
from constructs_lib.kube_gcp.pools import DEFAULT_POOL
from constructs_lib.kube_gcp.snapshots import SnapshotBucket
from constructs_lib.model.errors import InputError, Problem
from constructs_lib.stacks.gcp_kubernetes.boot import google_additions
from constructs_lib.stacks.gcp_kubernetes.config import GcpKubernetesConfig
from constructs_lib.stacks.gcp_kubernetes.deploy_record import record_deploy
from constructs_lib.stacks.gcp_kubernetes.facts import software_of
from constructs_lib.stacks.gcp_kubernetes.worker_release import HeldRelease, keep_within_a_minor


class GcpKubernetes(GcpCluster):
    """What a `kube_gcp` cluster file becomes. With own user data it is a plain `GcpCluster`."""

    config: GcpKubernetesConfig
    # With own user data, these stay None.
    kubeconfig: str | None = None
    ignition: IgnitionKubernetes | None = None
    buckets: dict[str, ConfigBucket] | None = None
    snapshot_bucket: SnapshotBucket | None = None

    def __init__(self, scope: Construct, id: str, config: GcpKubernetesConfig) -> None:
        super().__init__(scope, id, config)
        if self.ignition:
            groups = [self.masters, self.workers, *self.worker_pools.values()]
            record_deploy(self._site, self._release, [group.manager for group in groups])

    @property
    def addons(self) -> AddonStack:
        if self.ignition is None:
            message = "boots your own user data, so it has no credentials for an add-on stack"
            raise InputError(Problem(self.node.path, message))
        return self.ignition.addons

    def _software(self) -> Software:
        config = self.config
        if config.has_own_user_data or not isinstance(config, GcpKubernetesConfig):
            return super()._software()
        self.snapshot_bucket = SnapshotBucket(self._site, self.accounts[ETCD])
        self._release = HeldRelease(self._site.scope, config.ignition.kubernetes_release)
        addresses = [balancer.ip for balancer in self.balancers]
        self.ignition = ignition = IgnitionKubernetes(
            self,
            f"{self.node.id}_ignition",
            config.ignition_config,
            platform=google_additions(config, addresses, self.snapshot_bucket.name),
            for_workers=self._release.hold,
            export_outputs=False,
            states_facts=False,
            addons_by=lambda credentials: Addons(
                self._site.scope, config.ignition_config, credentials, *self._api_from_outside()
            ),
        )
        self._export_kubeconfig(ignition)
        return software_of(config, ignition)

    def _boots(self, guard: TerraformResource) -> Boots:
        ignition, snapshots = self.ignition, self.snapshot_bucket
        if ignition is None or snapshots is None:
            return super()._boots(guard)
        self.buckets = buckets = {
            role: ConfigBucket(self._site, role, account) for role, account in self.accounts.items()
        }

        def boot(role: str, name: str, node: NodeConfig) -> Boot:
            bucket, id = buckets[role], f"{role}_{name}" if name else role
            url = bucket.put(id, node.content, node.sha512, guard)
            pointer = node.pointer(url, verify=False)
            needs = [bucket.access, bucket.objects[id], *(snapshots.grants if role == ETCD else ())]
            return Boot(pointer, needs, node.sha512)

        master = boot(MASTER, DEFAULT_POOL, ignition.control_plane)
        version = ignition.config.kubernetes_release
        keep_within_a_minor(self._site.scope, version, buckets[MASTER].objects[MASTER])
        return Boots(
            etcd=[boot(ETCD, name, node) for name, node in ignition.etcd_members.items()],
            master=master,
            workers={
                name: boot(WORKER, name, ignition.worker_pools.get(name, ignition.worker))
                for name in [DEFAULT_POOL, *self.config.worker_pools]
            },
        )

    def _api_from_outside(self) -> tuple[str, str | None]:
        """Its URL, and the name to expect in its certificate if the URL has none."""
        config, balancer = self.config, self.public_balancer or self.balancer
        if config.dns_zone:
            return config.api_url(balancer.host), None
        # Only the network's own machines can look up a name in the private zone.
        return config.api_url(balancer.ip), config.master_address

    def _export_kubeconfig(self, ignition: IgnitionKubernetes) -> None:
        scope, name = self._site.scope, self.config.cluster_name
        server, server_name = self._api_from_outside()
        self.kubeconfig = ignition.admin_kubeconfig_content
        if server != ignition.admin.server:
            access = replace(ignition.admin, server=server)
            options = {"tls-server-name": server_name} if server_name else {}
            self.kubeconfig = kubeconfig(
                scope, "kubeconfig.yaml", access, name, "kubernetes-admin", options
            )
        scope.output("kubeconfig", self.kubeconfig, sensitive=True)
