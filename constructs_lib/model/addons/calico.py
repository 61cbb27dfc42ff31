"""Calico as the network policy engine beside the Amazon VPC CNI, from its publisher's chart."""

from constructs_lib.model.addons.chart import Chart

REPOSITORY = "https://docs.tigera.io/calico/charts"
# The last line whose chart brings its own CRDs.
VERSION = "v3.31.7"


def calico_chart() -> Chart:
    values = {
        # The FlexVolume driver would be written under /usr, which is read-only.
        "installation": {"cni": {"type": "AmazonVPC"}, "flexVolumePath": "None"},
        **{extra: {"enabled": False} for extra in ("apiServer", "goldmane", "whisker")},
    }
    return Chart("calico", REPOSITORY, "tigera-operator", VERSION, values, "tigera-operator")
