"""The inputs that describe a set of nodes."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from constructs_lib.model.autoscaling import SizeLimits
from constructs_lib.model.base import Config, rule
from constructs_lib.model.edits import InPlace, NewNodes, in_steps
from constructs_lib.model.errors import Problem
from constructs_lib.model.fields import Int, NodeCount, Text, matching
from constructs_lib.model.node_registration import BUILT_IN_LABEL, NodeLabels, Taints
from constructs_lib.talos_aws.inputs.fields import InstanceType, Tags
from constructs_lib.talos_aws.inputs.patch_files import PatchFiles


class NodeSettings(Config):
    instance_type: NewNodes[InstanceType | None] = Field(
        None, description="Default: `m5.large`, or `m7g.large` on arm64."
    )
    # The AMI's own disk is 20 GiB.
    disk_size: Annotated[Int, Field(ge=20, le=16384), in_steps("growth")] = Field(
        50, description="The encrypted root disk, in GiB."
    )
    config_patch_files: InPlace[PatchFiles] = Field(
        [], description="Talos patches for these nodes, applied after those for all nodes."
    )
    tags: InPlace[Tags] = Field(
        {}, description="For these instances and disks. They win over `tags`."
    )


class ControlPlane(NodeSettings):
    pass


class Autoscaling(SizeLimits):
    # AWS takes 40 in all.
    other_instance_types: NewNodes[Annotated[list[InstanceType], Field(max_length=39)]] = Field(
        [],
        description="To launch besides `instance_type`, so that spot capacity is found. Give them "
        "as many processors and as much memory as it has.",
    )


class WorkerGroup(NodeSettings):
    name: InPlace[
        Annotated[
            Text,
            matching(r"[A-Za-z0-9][\w.-]{0,62}", "at most 63 letters, digits, '-', '_' or '.'"),
        ]
    ] = Field(description="Part of each node's address, so renaming a group replaces its nodes.")
    count: InPlace[NodeCount | None] = Field(
        None, description="How many nodes. Default: `workers_count`."
    )
    removed_nodes: InPlace[list[NodeCount]] = Field(
        [], description="Numbers to leave out, so that one node can go without the last one."
    )
    labels: InPlace[NodeLabels] = Field({}, description="Kubernetes labels for each node.")
    taints: NewNodes[Taints] = Field(
        [], description="Like `gpu=true:NoSchedule`. A node gets them when it joins."
    )
    spot: NewNodes[bool] = Field(False, description="Launch new nodes as spot instances.")
    autoscaling: InPlace[Autoscaling | None] = Field(
        None,
        description="Make it an [auto scaling group](#autoscaling). A group cannot gain or lose "
        "this.",
    )

    @rule
    def _has_one_way_to_count(self) -> Iterator[Problem]:
        if self.autoscaling and self.count is not None:
            yield Problem("count", "is set, but autoscaling decides how many there are; remove it")
        if self.autoscaling and self.removed_nodes:
            yield Problem(
                "removed_nodes", "is set, but autoscaled nodes have no numbers; remove it"
            )

    @rule
    def _labels_leave_the_built_in_ones_alone(self) -> Iterator[Problem]:
        for key in filter(BUILT_IN_LABEL.fullmatch, self.labels):
            advice = "use node.kubernetes.io/ or a prefix of your own"
            yield Problem("labels", f"has {key}, which is Kubernetes's to set; {advice}")


class MetadataOptions(Config):
    http_endpoint: Annotated[
        Text, matching("enabled", '"enabled", because a node reads its name and user data there')
    ] = Field(
        "enabled", description="Must stay enabled: a node reads its name and user data there."
    )
    http_tokens: Literal["required", "optional"] = Field(
        "required", description="`optional` also allows IMDSv1, on workers only."
    )
    http_put_response_hop_limit: Annotated[Int, Field(ge=1, le=64)] = Field(
        1, description="Above 1, any pod can read a worker's role and join tokens. Workers only."
    )
    http_protocol_ipv6: Literal["enabled", "disabled"] | None = Field(
        None, description="Also serve metadata over IPv6."
    )
    instance_metadata_tags: (
        Annotated[
            Text, matching("disabled", '"disabled": AWS cannot serve the cluster tag, with its "/"')
        ]
        | None
    ) = Field(None, description="Must stay disabled: AWS cannot serve a tag whose key has a `/`.")
