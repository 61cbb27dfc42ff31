"""The checks of the module's inputs against each other."""

import ipaddress
import itertools
from collections.abc import Iterator

from constructs_lib.model.addons.cilium_network import CiliumNetwork
from constructs_lib.model.base import rule
from constructs_lib.model.errors import Problem
from constructs_lib.model.fields import MAX_NODES
from constructs_lib.model.networks import is_ipv6, overlaps
from constructs_lib.model.new_network import one_network
from constructs_lib.model.versions import minor_of, talos
from constructs_lib.model.versions.addons import AWS_CLOUD_CONTROLLER_TAGS
from constructs_lib.talos_aws.inputs.fields import MAX_TAGS, architecture_of, has_only_bios
from constructs_lib.talos_aws.inputs.in_effect import InEffect
from constructs_lib.talos_aws.inputs.nodes import WorkerGroup
from constructs_lib.talos_aws.inputs.patch_rules import patch_problems
from constructs_lib.talos_aws.inputs.scaling_rules import scaling_problems

_NODE_PREFIX_LENGTH = 24
_LARGEST_CILIUM_ID = 255


class TalosConfig(InEffect):
    """A Talos cluster on EC2, in a new VPC or an existing one."""

    @rule
    def _talos_runs_this_kubernetes(self) -> Iterator[Problem]:
        oldest, newest, _ = talos.kubernetes_support(self.talos_version)
        if not oldest <= minor_of(self.kubernetes_release) <= newest:
            yield Problem(
                "kubernetes_version",
                f"must be {oldest} to {newest} for Talos {self.talos_version} "
                f"(got {self.kubernetes_release}); change one of the two",
            )

    @rule
    def _talos_reads_the_contract(self) -> Iterator[Problem]:
        if minor_of(self.talos_config_contract) > minor_of(self.talos_version):
            yield Problem(
                "talos_config_contract",
                f"{self.talos_config_contract} is newer than Talos {self.talos_version}; lower it",
            )

    def _given_instance_types(self) -> Iterator[tuple[str, str]]:
        """Each with its field."""
        for field, nodes in self.node_sets():
            if nodes.instance_type:
                yield f"{field}.instance_type", nodes.instance_type
            if isinstance(nodes, WorkerGroup) and nodes.autoscaling:
                for kind in nodes.autoscaling.other_instance_types:
                    yield f"{field}.autoscaling.other_instance_types", kind

    @rule
    def _instances_run_the_architecture(self) -> Iterator[Problem]:
        for field, kind in self._given_instance_types():
            if (found := architecture_of(kind)) not in (None, self.cluster_architecture):
                yield Problem(
                    field,
                    f"{kind} is {found}, but cluster_architecture is "
                    f"{self.cluster_architecture}; change one of the two",
                )

    @rule
    def _instances_boot_the_image(self) -> Iterator[Problem]:
        if self.ami_id or minor_of(self.talos_version) < talos.FIRST_UEFI_ONLY_IMAGE:
            return
        for field, kind in self._given_instance_types():
            if has_only_bios(kind):
                yield Problem(
                    field,
                    f"{kind} has no UEFI, which the image of Talos "
                    f"{self.talos_version} needs; choose a current type, or give an ami_id",
                )

    @rule
    def _has_one_network(self) -> Iterator[Problem]:
        yield from one_network(
            self.create_network,
            {"vpc_id": self.vpc_id},
            vpc_cidr=self.vpc_cidr,
            subnet_ids=self.subnet_ids,
            load_balancer_subnet_ids=self.load_balancer_subnet_ids,
        )

    @rule
    def _zones_are_the_regions(self) -> Iterator[Problem]:
        if not self.create_network:
            return
        zones = self.zones_of(self.create_network)
        if not zones:
            message = f"is required in {self.region}, whose zones differ between accounts"
            yield Problem("create_network.zones", message)
        for zone in zones:
            if zone[:-1] != self.region:
                yield Problem("create_network.zones", f"has {zone}, which is not in {self.region}")

    @rule
    def _ranges_are_separate(self) -> Iterator[Problem]:
        created = getattr(self, "create_network", None)
        vpc = {
            "vpc_cidr": getattr(self, "vpc_cidr", None),
            "create_network.cidr": created and created.cidr,
        }
        if all(vpc.values()):
            del vpc["vpc_cidr"]  # it is refused beside the other
        pairs = itertools.product(self.pod_ranges, self.service_ranges)
        ranges = (vpc | {"pod_cidr": pods, "service_cidr": own} for pods, own in pairs)
        yield from dict.fromkeys(problem for each in ranges for problem in overlaps(each))

    @rule
    def _ranges_are_of_one_family(self) -> Iterator[Problem]:
        families = list(map(is_ipv6, self.pod_ranges))
        if families != list(map(is_ipv6, self.service_ranges)) or families[0]:
            yield Problem(
                "config_patch_files",
                "must give pods and Services the same IP families, with IPv4 first (got "
                f"{', '.join(self.pod_ranges)} and {', '.join(self.service_ranges)})",
            )

    @rule
    def _every_node_gets_a_pod_range(self) -> Iterator[Problem]:
        if not self.ipv4_pod_ranges or (self.cni == "none" and not self.allocates_node_ranges):
            return
        pods = self.ipv4_pod_ranges[0]
        spare_bits = _NODE_PREFIX_LENGTH - ipaddress.ip_network(pods).prefixlen
        if spare_bits > 16:
            yield Problem("pod_cidr", f"{pods} is too large; Kubernetes takes up to a /8")
        elif 2**spare_bits < self.node_count <= MAX_NODES:
            needed = _NODE_PREFIX_LENGTH - (self.node_count - 1).bit_length()
            yield Problem(
                "pod_cidr",
                f"{pods} has no /24 for each of {self.node_count} nodes; use a /{needed} or larger",
            )

    @rule
    def _nodes_are_not_too_many(self) -> Iterator[Problem]:
        if self.node_count > MAX_NODES:
            message = f"make {self.node_count:,} nodes in all; the limit is {MAX_NODES:,}"
            yield Problem("worker_groups", message)

    @rule
    def _group_names_differ(self) -> Iterator[Problem]:
        first_with: dict[str, int] = {}
        for position, group in enumerate(self.worker_groups):
            # Addresses have no dots, and some file systems ignore case.
            first = first_with.setdefault(group.name.lower().replace(".", "_"), position)
            if first != position:
                yield Problem(
                    f"worker_groups.{position}.name",
                    f"{group.name} duplicates worker_groups.{first}.name "
                    f"({self.worker_groups[first].name}); give each group its own name",
                )

    @rule
    def _removed_nodes_exist(self) -> Iterator[Problem]:
        for position, group in enumerate(self.worker_groups):
            count = self.workers_count if group.count is None else group.count
            if beyond := [number for number in group.removed_nodes if number >= count]:
                yield Problem(
                    f"worker_groups.{position}.removed_nodes",
                    f"has {beyond[0]}, but the group's {count} nodes count from 0; drop it",
                )

    @rule
    def _tags_are_not_too_many(self) -> Iterator[Problem]:
        for field, nodes in self.node_sets():
            if (count := len(self.tags | nodes.tags)) > MAX_TAGS:
                message = f"and tags make {count} together; AWS leaves room for {MAX_TAGS}"
                yield Problem(f"{field}.tags", message)

    @rule
    def _flannel_has_what_it_needs(self) -> Iterator[Problem]:
        if self.cni == "flannel" and not self.has_kube_proxy:
            yield Problem("disable_kube_proxy", "is true, but flannel needs kube-proxy; set false")
        if self.cni == "flannel" and not self.allocates_node_ranges:
            yield Problem("allocate_node_cidrs", "is false, but flannel needs them; set true")

    @rule
    def _cilium_takes_the_identity(self) -> Iterator[Problem]:
        if self.cni == "cilium" and self.cluster_id > _LARGEST_CILIUM_ID:
            yield Problem("cluster_id", f"must be at most 255 for Cilium (got {self.cluster_id})")
        if self.cni == "cilium" and self.cluster_id and self.cluster_name.lower() == "default":
            message = "is default, which Cilium takes only with cluster_id = 0; choose another"
            yield Problem("cluster_name", message)

    @rule
    def _cilium_values_agree(self) -> Iterator[Problem]:
        if chart := self.cilium:
            found = CiliumNetwork(chart).contradictions(has_kube_proxy=self.has_kube_proxy)
            yield from (Problem(f"cilium_values.{path}", message) for path, message in found)
        if self.routes_pod_traffic and self.allow_all_node_traffic is False:
            message = "is false, but with Cilium's native routing pods use any port; remove it"
            yield Problem("allow_all_node_traffic", message)

    @rule
    def _public_subnets_have_a_balancer(self) -> Iterator[Problem]:
        if self.internal_load_balancer and self.load_balancer_subnet_ids:
            yield Problem(
                "load_balancer_subnet_ids",
                "is for the public load balancer; the internal one is in subnet_ids, so remove it",
            )

    @rule
    def _policies_have_a_purpose(self) -> Iterator[Problem]:
        policies = "deploy_external_cloud_provider_iam_policies"
        if not self.deploy_external_cloud_provider_iam_policies:
            return
        if not self.enable_external_cloud_provider:
            yield Problem(policies, "is true, so enable_external_cloud_provider must be true too")
        for field in ("iam_instance_profile_control_plane", "iam_instance_profile_worker"):
            if getattr(self, field):
                yield Problem(field, f"is set, but {policies} makes a profile too; keep one")

    @rule
    def _policies_go_on_our_own_roles(self) -> Iterator[Problem]:
        for role in "control_plane", "worker":
            policies, profile = f"iam_policy_arns_{role}", f"iam_instance_profile_{role}"
            if getattr(self, policies) and getattr(self, profile):
                yield Problem(policies, f"is set, but so is {profile}; attach them to its role")

    @rule
    def _autoscaling_can_work(self) -> Iterator[Problem]:
        yield from scaling_problems(self)

    @rule
    def _cloud_controller_can_run(self) -> Iterator[Problem]:
        if not self.installs_cloud_controller:
            return
        if not (
            self.deploy_external_cloud_provider_iam_policies
            or self.iam_instance_profile_control_plane
        ):
            yield Problem(
                "enable_external_cloud_provider",
                "is true, but the controller would have no credentials; set "
                "deploy_external_cloud_provider_iam_policies or iam_instance_profile_control_plane",
            )
        if (kubernetes := minor_of(self.kubernetes_release)) not in AWS_CLOUD_CONTROLLER_TAGS:
            yield Problem(
                "external_cloud_provider_manifest",
                f"is unset, but no cloud controller is known for Kubernetes {kubernetes}; "
                'give a URL, or "" to install it yourself',
            )

    @rule
    def _patches_leave_a_working_cluster(self) -> Iterator[Problem]:
        yield from patch_problems(self)
