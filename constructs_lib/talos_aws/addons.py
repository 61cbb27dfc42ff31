"""What goes into the add-on stack, in the order of installing."""

from collections.abc import Mapping

from constructs_lib.core.addons import AddonStack, needs_addon_stack
from constructs_lib.core.flannel.settings import FlannelSettings
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression
from constructs_lib.model.addons import aws_cluster_autoscaler, aws_ebs_csi
from constructs_lib.model.addons.aws_cloud_controller import aws_cloud_controller_chart
from constructs_lib.model.addons.metrics_server import KubeletCertificates, MetricsServer
from constructs_lib.model.addons.objects import NAMESPACE, api_server_environment
from constructs_lib.model.networks import is_ipv6
from constructs_lib.model.versions import Minor, minor_of
from constructs_lib.model.versions.addons import AWS_CLOUD_CONTROLLER_TAGS
from constructs_lib.model.versions.aws import CLUSTER_AUTOSCALER_TAGS
from constructs_lib.talos_aws import snapshots
from constructs_lib.talos_aws.config import TalosConfig
from constructs_lib.talos_aws.identity import lower_case_name

# The cloud controller reports an instance's private name and its public one.
_INSTANCE_NAME = r"^(i-[0-9a-f]+|(ip|ec2)-[0-9-]+)([.][a-z0-9.-]+)?$"


def addon_names(config: TalosConfig) -> list[str]:
    """Of those that the user asked for."""
    built_in = {
        aws_cluster_autoscaler.NAME: config.has_autoscaling,
        aws_ebs_csi.NAME: config.ebs_csi,
        "metrics-server": config.metrics_server,
    }
    return [*(config.addons or ()), *(name for name, is_on in built_in.items() if is_on)]


def has_addons(config: TalosConfig) -> bool:
    return (
        config.cni != "none"
        or config.installs_cloud_controller
        or config.etcd_snapshots
        or bool(addon_names(config))
        or needs_addon_stack(config.addons, config.oidc_login)
    )


def install_addons(
    scope: ModuleScope,
    stack: AddonStack,
    config: TalosConfig,
    running_kubernetes: str,
    snapshot_bucket: str | None,
) -> None:
    def image_tag(name: str, tags: Mapping[Minor, str]) -> str:
        return _running_tag(scope, config, running_kubernetes, name, tags)

    first = []
    if config.installs_cloud_controller:
        chart = aws_cloud_controller_chart(minor_of(config.kubernetes_release))
        tag = image_tag("cloud_controller", AWS_CLOUD_CONTROLLER_TAGS)
        # Without kube-proxy, the API's Service address leads nowhere until Cilium runs.
        env = api_server_environment(*config.kubeprism)
        # First, because nodes stay tainted until it has seen them.
        first.append(stack.add_chart(chart.with_values({"image": {"tag": tag}, "env": env})))
    if cilium := config.cilium:
        named = {"cluster": {"name": lower_case_name(config)}}
        stack.add_chart(cilium.with_values(named, config.cilium_values), first)
    if config.cni == "flannel":
        ranges = dict(zip(("cluster_cidr", "cluster_ipv6_cidr"), config.pod_ranges, strict=False))
        stack.add_flannel(FlannelSettings.model_validate(ranges))

    # A pod network among the user's add-ons comes after these, so no pod can start until then.
    wait = config.cni != "none"
    network = [each for each in stack.ready if each is not stack.api_ready]
    if config.has_autoscaling:
        tag = image_tag("cluster_autoscaler", CLUSTER_AUTOSCALER_TAGS)
        chart = aws_cluster_autoscaler.cluster_autoscaler_chart(
            config.region, config.cluster_name, config.cluster_tag, tag
        )
        stack.add_chart(chart, network, wait=wait)
    if config.ebs_csi:
        controller = aws_ebs_csi.controller_manifests(config.region, config.cluster_name)
        stack.add_manifests(aws_ebs_csi.CONTROLLER, NAMESPACE, controller, after=network)
        stack.add_chart(aws_ebs_csi.node_chart(), network, wait=wait)
    if snapshot_bucket:
        job = snapshots.job_manifests(config, snapshot_bucket)
        definitions = [snapshots.account_definition()]
        stack.add_manifests(snapshots.JOB_NAME, NAMESPACE, job, definitions=definitions)
    metrics = _metrics_server(config) if config.metrics_server else None
    stack.install(config.addons, login=config.oidc_login, metrics_server=metrics)


def _running_tag(
    scope: ModuleScope, config: TalosConfig, running: str, name: str, tags: Mapping[Minor, str]
) -> str:
    """A token. An image must not be newer than the API servers, so it follows what they run."""
    by_minor = scope.local(f"{name}_tags", {str(minor): tag for minor, tag in tags.items()})
    minor = f'join(".", slice(split(".", {running}), 0, 2))'
    fallback = tags.get(minor_of(config.kubernetes_release), tags[max(tags)])
    return scope.local(f"{name}_tag", Expression(f'lookup({by_minor}, {minor}, "{fallback}")'))


def _metrics_server(config: TalosConfig) -> MetricsServer:
    vpc = config.create_network.cidr if config.create_network else config.vpc_cidr
    reports_public_address = config.has_cloud_provider and not config.private_nodes
    ranges = [vpc if vpc and not reports_public_address else "0.0.0.0/0"]
    if any(map(is_ipv6, config.pod_ranges)):
        ranges.append("::/0")
    names = _INSTANCE_NAME if config.has_cloud_provider else None
    return MetricsServer(minor_of(config.kubernetes_release), KubeletCertificates(ranges, names))
