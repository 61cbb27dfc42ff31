"""The releases of the cluster autoscaler and of the EBS driver."""

from constructs_lib.model.versions import Minor

CLUSTER_AUTOSCALER_CHART = "9.59.0"
# It simulates the scheduler of its own minor. An older one than these would need the right to read
# every launch template in the account, with the join tokens of other clusters.
CLUSTER_AUTOSCALER_TAGS = {
    Minor(1, 32): "v1.32.7",
    Minor(1, 33): "v1.33.6",
    Minor(1, 34): "v1.34.5",
    Minor(1, 35): "v1.35.2",
    Minor(1, 36): "v1.36.1",
}

EBS_CSI_CHART = "2.64.0"
# The controller's, as that chart has them.
EBS_CSI_IMAGES = {
    "driver": "public.ecr.aws/ebs-csi-driver/aws-ebs-csi-driver:v1.64.0",
    "provisioner": "public.ecr.aws/csi-components/csi-provisioner:v6.3.0-eksbuild.4",
    "attacher": "public.ecr.aws/csi-components/csi-attacher:v4.12.0-eksbuild.5",
    "resizer": "public.ecr.aws/csi-components/csi-resizer:v2.2.1-eksbuild.3",
}
