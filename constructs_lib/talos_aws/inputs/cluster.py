"""The module's inputs, one by one. in_effect.py has the values that their classes name."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    AfterValidator,
    Field,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from constructs_lib.model.addons.inputs import AddonsInput, MetricsServerInput
from constructs_lib.model.base import Config
from constructs_lib.model.edits import Edit, Fixed, InPlace, NewNodes, fixed, in_steps
from constructs_lib.model.fields import (
    Deferred,
    EmptyIsUnset,
    HttpUrl,
    Int,
    NodeCount,
    Text,
    matching,
)
from constructs_lib.model.free_form import FreeForm
from constructs_lib.model.networks import Ipv4Cidr
from constructs_lib.model.new_network import CreateNetwork
from constructs_lib.model.oidc_login import OidcLoginInput
from constructs_lib.model.versions import minor_of, talos
from constructs_lib.model.versions.addons import CILIUM
from constructs_lib.talos_aws.inputs import fields as aws
from constructs_lib.talos_aws.inputs.network import NewVpc
from constructs_lib.talos_aws.inputs.nodes import ControlPlane, MetadataOptions, WorkerGroup
from constructs_lib.talos_aws.inputs.patch_files import PatchFiles

MOST_MEMBERS = 9

_RELEASE = r"\d{1,3}\.\d{1,3}(-[a-z]+\.\d+)?"


def _check_talos(version: str) -> str:
    if minor_of(version) < talos.OLDEST_TALOS:
        raise ValueError(f"must be Talos {talos.OLDEST_TALOS} or later")
    return version


def _check_contract(version: str) -> str:
    if not talos.OLDEST_TALOS <= minor_of(version) <= talos.NEWEST_CONTRACT:
        raise ValueError(
            f"must be v{talos.OLDEST_TALOS} to v{talos.NEWEST_CONTRACT}; "
            "later Talos releases run these too"
        )
    return f"v{minor_of(version)}"


def _unless_empty(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    return value if value == "" else handler(value)


_TalosVersion = Annotated[
    Text,
    matching(rf"v1\.{_RELEASE}", "a Talos release, like v1.14.4"),
    AfterValidator(_check_talos),
]
_Contract = Annotated[
    Text, matching(r"v?1\.\d{1,3}", "a Talos minor, like v1.12"), AfterValidator(_check_contract)
]
_KubernetesVersion = Annotated[
    Text,
    matching(rf"v?1\.{_RELEASE}", "a Kubernetes release, like 1.36.4"),
    AfterValidator(lambda version: version.removeprefix("v")),
]
_PluginNames = Annotated[
    Text, matching(r"([A-Z]\w*(,[A-Z]\w*)*)?", "plugin names joined by commas, with no spaces")
]
_CiliumVersion = Annotated[Text, matching(rf"\d\.{_RELEASE}", "a release, like 1.20.0")]

_MEMBERS = in_steps(
    "growth",
    value="members_that_never_leave",
    shown="in place",
    advice='With reset_on_destroy = "none", a node stays in etcd when it is terminated, and the '
    'rest lose their quorum. Deploy reset_on_destroy = "control_plane" first.',
)
# Besides the settings that an input has too, which are fixed under the input's name.
_PATCHES = Edit(
    "in_place",
    value="control_plane_settings",
    fixed_inside=(
        "cluster.clusterName",
        "cluster.controlPlane.endpoint",
        "cluster.controllerManager.extraArgs.node-cidr-mask-size-ipv4",
        "cluster.controllerManager.extraArgs.node-cidr-mask-size",
        "cluster.network.cni.name",
        "cluster.network.dnsDomain",
        "machine.features.kubePrism.port",
    ),
)
# The firewall would follow these at once, while the agents keep the old way until they restart.
_CILIUM_VALUES = Edit(
    "in_place",
    value="cilium_choices",
    fixed_inside=(
        "ipam.mode",
        "ipam.operator.clusterPoolIPv4MaskSize",
        "routingMode",
        "tunnelPort",
        "tunnelProtocol",
    ),
)
_CILIUM_STEPS = "Take each minor in turn, and let Cilium's pods become ready before the next."
_NEW_IDENTITY = "Put it back. With a new one, Cilium and every pod would need a restart."
_NEW_BALANCER = (
    "Put it back. Other subnets take a new public load balancer, under a new name: going ahead "
    "also needs -replace on that aws_lb."
)


class TalosInputs(Config):
    advice_for_unknown: ClassVar[Mapping[str, str]] = {
        "external_source_cidrs": "set talos_api_allowed_cidr and kubernetes_api_allowed_cidr",
        "use_private_ips_only": "set private_nodes and internal_load_balancer",
        "ccm": "set enable_external_cloud_provider",
        "disable_containerd_nri_plugins": "configure containerd in config_patch_files",
    }

    cluster_name: Fixed[aws.ClusterName] = Field(
        description="Names the cluster and its AWS resources. At most 24 characters."
    )
    region: Fixed[aws.Region] = Field(description="The AWS region to build in.")
    create_network: CreateNetwork[NewVpc] = Field(
        None, description="Make [a VPC](#the-network) for the cluster. `true` takes the defaults."
    )
    vpc_id: Fixed[aws.VpcId | None] = Field(
        None, description="Or else an existing VPC. Nothing already in it is changed."
    )
    talos_api_allowed_cidr: InPlace[aws.TrustedRanges] = Field(
        description="Who may reach the Talos API, and set up a new control-plane node: a range or "
        "a list. Include where you deploy from. No public range wider than a /16."
    )
    kubernetes_api_allowed_cidr: InPlace[aws.Ipv4SourceRanges] = Field(
        description="Who may reach the Kubernetes API: one range or a list. Nodes always can."
    )
    tags: InPlace[aws.Tags] = Field({}, description="For every AWS resource that takes tags.")

    talos_version: Annotated[_TalosVersion, in_steps("minor")] = Field(
        talos.DEFAULT_TALOS, description="The release that new nodes boot, and `roll` installs."
    )
    talos_config_contract: InPlace[_Contract] = Field(
        f"v{talos.OLDEST_TALOS}",
        description="The shape of the machine config, up to `v1.13`. Every later Talos runs it.",
    )
    kubernetes_version: Annotated[
        _KubernetesVersion | None, EmptyIsUnset, in_steps("minor", value="kubernetes_release")
    ] = Field(
        None,
        description=f"Default: {talos.PREFERRED_KUBERNETES}, or what a Talos before 1.13 ships.",
    )
    cluster_architecture: Fixed[aws.Architecture] = Field("amd64", description="Of every node.")
    ami_id: NewNodes[aws.AmiId | None] = Field(
        None, description="The image of new nodes. Default: Sidero Labs' for `talos_version`."
    )

    controlplane_count: Annotated[Int, Field(ge=1, le=MOST_MEMBERS), _MEMBERS] = Field(
        3,
        description="How many control-plane nodes. An even number tolerates no more failures. "
        'It cannot shrink while `reset_on_destroy` is "none".',
    )
    control_plane: InPlace[ControlPlane] = Field(
        default_factory=ControlPlane, description="The control-plane nodes."
    )
    workers_count: InPlace[NodeCount] = Field(
        2, description="Nodes in each group that has no `count`."
    )
    worker_groups: InPlace[list[WorkerGroup]] = Field(
        default_factory=lambda: [WorkerGroup(name="default")],
        description="Sets of like workers. Their order does not matter.",
    )
    allow_workload_on_cp_nodes: InPlace[bool] = Field(
        False, description="Leave control-plane nodes untainted, as a single node needs."
    )
    metadata_options: InPlace[MetadataOptions] = Field(
        default_factory=MetadataOptions, description="The instance metadata service."
    )
    config_patch_files: Annotated[PatchFiles, _PATCHES] = Field(
        [], description="Talos patches for all nodes, relative to the cluster file. They beat ours."
    )
    admission_plugins: NewNodes[_PluginNames] = Field(
        "MutatingAdmissionWebhook,ValidatingAdmissionWebhook,ServiceAccount",
        description="Admission plugins to switch on, besides the default ones.",
    )
    oidc_login: OidcLoginInput = None
    # Talos's own "auto" could reboot every node together before 1.14, and the provider turns
    # "staged_if_needing_reboot" into that whenever it cannot reach a node.
    apply_mode: InPlace[Literal["no_reboot", "staged", "auto"]] = Field(
        "no_reboot",
        description="How a changed config is applied. `staged` waits for each node's next reboot. "
        "`auto` means `no_reboot`, as it does from Talos 1.14.",
    )
    reset_on_destroy: InPlace[Literal["control_plane", "all", "none"]] = Field(
        "control_plane",
        description="Which nodes drain and leave the cluster before they are terminated.",
    )
    write_config_files: InPlace[bool | None] = Field(
        None,
        description="Write the kubeconfig and talosconfig to disk, with mode 0600. "
        "Default: only if the state is local.",
    )

    etcd_snapshots: InPlace[bool] = Field(
        True, description="Make a private S3 bucket, and save a snapshot of etcd there each hour."
    )
    etcd_snapshot_retention_days: InPlace[Annotated[Int, Field(ge=1, le=3650)]] = Field(
        14, description="How long the hourly snapshots are kept."
    )
    delete_snapshots_on_destroy: InPlace[bool] = Field(
        False, description="Let a destroy delete the bucket with the snapshots in it."
    )

    vpc_cidr: InPlace[Annotated[Ipv4Cidr, Deferred] | None] = Field(
        None, description="The VPC range that holds the nodes. Ties the kubelet and etcd to it."
    )
    subnet_ids: NewNodes[aws.SubnetIds | None] = Field(
        None,
        description="For nodes, one in each zone. Default: those tagged `type=public`, or "
        "`type=private` for private nodes.",
    )
    private_nodes: Fixed[bool] = Field(
        False, description="Give nodes no public address. They then go out through NAT gateways."
    )
    internal_load_balancer: NewNodes[bool] = Field(
        False, description="Serve both APIs on private addresses only, with no public balancer."
    )
    load_balancer_subnet_ids: Annotated[aws.SubnetIds | None, fixed(advice=_NEW_BALANCER)] = Field(
        None,
        description="For the public balancer, in the nodes' zones. Default: the nodes' subnets, "
        "or for private nodes those tagged `type=public`.",
    )
    allow_all_node_traffic: InPlace[bool | None] = Field(
        None, description='Open every port between nodes. Default: only if `cni` is "none".'
    )

    cni: Fixed[Literal["cilium", "flannel", "none"]] = Field(
        "cilium", description="The pod network that the add-on stack installs."
    )
    pod_cidr: Annotated[Ipv4Cidr, fixed(value="pod_ranges")] = Field(
        "100.64.0.0/14", description="Pods' addresses; a /24 for each node."
    )
    service_cidr: Annotated[Ipv4Cidr, fixed(value="service_ranges")] = Field(
        "100.68.0.0/16", description="Services' addresses."
    )
    allocate_node_cidrs: Annotated[bool, fixed(value="allocates_node_ranges")] = Field(
        True, description="Kubernetes gives each node its pod range. If false, Cilium does."
    )
    disable_kube_proxy: InPlace[bool] = Field(
        True, description="Run no kube-proxy. Cilium then takes over its work."
    )
    cluster_id: Annotated[Int, Field(ge=0), fixed(advice=_NEW_IDENTITY)] = Field(
        1, description="Cilium's cluster ID, 0 to 255. Clusters in one mesh need different ones."
    )
    cilium_version: Annotated[
        _CiliumVersion, in_steps("minor", value="cilium_release", advice=_CILIUM_STEPS)
    ] = Field(CILIUM, description="The version of Cilium's chart.")
    cilium_values: Annotated[FreeForm, _CILIUM_VALUES] = Field(
        {}, description="Helm values, merged over ours."
    )

    enable_external_cloud_provider: Annotated[bool, fixed(value="has_cloud_provider")] = Field(
        False, description="Hand nodes and load balancer Services to the AWS cloud controller."
    )
    external_cloud_provider_manifest: InPlace[
        Annotated[HttpUrl, WrapValidator(_unless_empty)] | None
    ] = Field(
        None,
        description='A URL to install the controller from, or `""` to install it yourself. '
        "Default: its Helm chart, in the add-on stack.",
    )
    deploy_external_cloud_provider_iam_policies: InPlace[bool] = Field(
        False, description="Create the IAM roles and instance profiles that the controller needs."
    )
    iam_instance_profile_control_plane: InPlace[
        Annotated[aws.InstanceProfile | None, EmptyIsUnset]
    ] = Field(None, description="An instance profile of your own, for the control plane.")
    iam_instance_profile_worker: InPlace[Annotated[aws.InstanceProfile | None, EmptyIsUnset]] = (
        Field(None, description="An instance profile of your own, for workers.")
    )
    iam_policy_arns_control_plane: InPlace[aws.PolicyArns] = Field(
        [], description="Policies of your own, or of AWS's, for the control plane's role."
    )
    iam_policy_arns_worker: InPlace[aws.PolicyArns] = Field(
        [], description="The same for the workers' role."
    )
    ebs_csi: InPlace[bool] = Field(
        False, description="Install the [EBS driver](#volumes), with an encrypted default class."
    )
    metrics_server: InPlace[MetricsServerInput] = False
    addons: AddonsInput = None
