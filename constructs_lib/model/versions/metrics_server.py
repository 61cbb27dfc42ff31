"""The releases behind `metrics_server`."""

from constructs_lib.model.versions import Minor

CHART = "3.13.1"
# The chart's own image supports Kubernetes from this minor on.
OLDEST_KUBERNETES = Minor(1, 31)
IMAGE_TAG_FOR_OLDER = "v0.7.2"

APPROVER_CHART = "1.2.14"
