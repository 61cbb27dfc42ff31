"""The cluster autoscaler for AWS, from its publisher's chart."""

from collections.abc import Mapping, Sequence

from constructs_lib.model.addons.aws_node_role import with_control_plane_role
from constructs_lib.model.addons.chart import Chart
from constructs_lib.model.node_registration import parse_taint
from constructs_lib.model.versions.aws import CLUSTER_AUTOSCALER_CHART

NAME = "cluster-autoscaler"
REPOSITORY = "https://kubernetes.github.io/autoscaler"

_ENABLED = "k8s.io/cluster-autoscaler/enabled"
_NEW_NODE = "k8s.io/cluster-autoscaler/node-template"
# What Talos, and the kubelet's margin for evictions, leave of a disk.
_SHARE_FOR_PODS = 0.75


def cluster_autoscaler_chart(region: str, cluster_name: str, cluster_tag: str, tag: str) -> Chart:
    """It scales the groups that have `cluster_tag` and `group_tags`. `tag` is its image's."""
    values = {
        "fullnameOverride": NAME,
        "image": {"tag": tag},
        "awsRegion": region,
        "autoDiscovery": {"clusterName": cluster_name, "tags": [_ENABLED, f"{cluster_tag}=owned"]},
        # By default it picks any of the groups that would do, however large its machines.
        "extraArgs": {"expander": "least-waste", "v": 2},
        # The old pod has the node's port, so on a single node a new one could not start beside it.
        "updateStrategy": {"type": "Recreate"},
        **with_control_plane_role(),
    }
    return Chart(NAME, REPOSITORY, NAME, CLUSTER_AUTOSCALER_CHART, values)


def group_tags(labels: Mapping[str, str], taints: Sequence[str], disk_size: int) -> dict[str, str]:
    """From these it knows what a new node would be like, while the group has none."""
    return {
        _ENABLED: "true",
        f"{_NEW_NODE}/resources/ephemeral-storage": f"{int(disk_size * _SHARE_FOR_PODS)}Gi",
        **{f"{_NEW_NODE}/label/{key}": value for key, value in labels.items()},
        **{
            f"{_NEW_NODE}/taint/{taint['key']}": f"{taint.get('value', '')}:{taint['effect']}"
            for taint in map(parse_taint, taints)
        },
    }
