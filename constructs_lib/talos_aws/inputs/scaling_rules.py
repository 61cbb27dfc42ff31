"""What an autoscaled group needs of the rest of the cluster."""

from collections.abc import Iterator

from constructs_lib.model.errors import Problem
from constructs_lib.model.node_registration import parse_taint
from constructs_lib.model.tokens import has_token
from constructs_lib.model.versions import minor_of
from constructs_lib.model.versions.aws import CLUSTER_AUTOSCALER_TAGS
from constructs_lib.talos_aws.inputs.in_effect import InEffect
from constructs_lib.talos_aws.inputs.nodes import WorkerGroup

_MOST_TAGS = 50
_LONGEST_TAG_KEY = 128


def scaling_problems(config: InEffect) -> Iterator[Problem]:
    for position, group in enumerate(config.worker_groups):
        if group.autoscaling:
            for message in (*_of_the_cluster(config), *_of_the_tags(config, group)):
                yield Problem(f"worker_groups.{position}.autoscaling", message)


def _of_the_cluster(config: InEffect) -> Iterator[str]:
    if not config.has_cloud_provider:
        yield (
            "needs enable_external_cloud_provider: without the cloud controller, the autoscaler "
            "cannot tell which instance a node is, and ends it"
        )
    if minor_of(config.kubernetes_release) < (oldest := min(CLUSTER_AUTOSCALER_TAGS)):
        yield f"needs Kubernetes {oldest} or later (got {config.kubernetes_release})"
    if config.routes_pod_traffic:
        yield (
            "cannot go with Cilium's native routing, as a launch template cannot turn off EC2's "
            "source check; keep Cilium's tunnel"
        )


def _of_the_tags(config: InEffect, group: WorkerGroup) -> Iterator[str]:
    """The autoscaler reads the labels and taints from the group's tags."""
    tags = config.scaling_group_tags(group)
    if len(tags) > _MOST_TAGS:
        yield f"makes {len(tags)} tags, with one for each label and taint; AWS takes {_MOST_TAGS}"
    for key in tags:
        if len(key) > _LONGEST_TAG_KEY and not has_token(key):
            yield f"makes the tag {key}, past AWS's {_LONGEST_TAG_KEY} characters; shorten the key"
    if len({parse_taint(taint)["key"] for taint in group.taints}) < len(group.taints):
        yield "makes one tag for each taint's key, so a key can have only one effect; keep one"
