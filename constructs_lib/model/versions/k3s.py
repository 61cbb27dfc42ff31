"""The charts that go with each Kubernetes minor on k3s and OpenStack."""

from typing import NamedTuple

from constructs_lib.model.versions import Minor


class ChartVersions(NamedTuple):
    cloud_controller: str
    cinder_csi: str
    # Never rises by more than one minor a row, since Cilium cannot skip one in an upgrade.
    cilium: str
    upgrade_controller: str


CHARTS = {
    Minor(1, 20): ChartVersions("1.0.2", "1.2.14", "1.14.19", "0.3.0"),
    Minor(1, 21): ChartVersions("1.0.2", "1.3.9", "1.14.19", "0.3.0"),
    Minor(1, 22): ChartVersions("1.1.2", "1.4.9", "1.14.19", "0.3.0"),
    Minor(1, 23): ChartVersions("1.2.0", "2.1.1", "1.14.19", "0.3.0"),
    Minor(1, 24): ChartVersions("2.24.0", "2.24.0", "1.14.19", "0.3.0"),
    Minor(1, 25): ChartVersions("2.25.1", "2.25.1", "1.14.19", "0.3.0"),
    Minor(1, 26): ChartVersions("2.26.5", "2.26.0", "1.14.19", "0.3.0"),
    Minor(1, 27): ChartVersions("2.27.6", "2.27.3", "1.14.19", "0.3.0"),
    Minor(1, 28): ChartVersions("2.28.3", "2.28.1", "1.15.19", "0.3.0"),
    Minor(1, 29): ChartVersions("2.29.3", "2.29.2", "1.16.19", "0.7.0"),
    Minor(1, 30): ChartVersions("2.30.6", "2.30.4", "1.17.9", "0.7.0"),
    Minor(1, 31): ChartVersions("2.31.4", "2.31.8", "1.18.14", "0.7.0"),
    Minor(1, 32): ChartVersions("2.32.1", "2.32.2", "1.19.6", "0.7.0"),
    Minor(1, 33): ChartVersions("2.33.1", "2.33.1", "1.20.0", "0.7.0"),
    Minor(1, 34): ChartVersions("2.34.2", "2.34.3", "1.20.0", "0.7.0"),
    Minor(1, 35): ChartVersions("2.35.0", "2.35.0", "1.20.0", "0.7.0"),
    Minor(1, 36): ChartVersions("2.36.0", "2.36.0", "1.20.0", "0.7.0"),
    Minor(1, 37): ChartVersions("2.37.1", "2.37.1", "1.20.0", "0.7.0"),
}
OLDEST, NEWEST = min(CHARTS), max(CHARTS)
