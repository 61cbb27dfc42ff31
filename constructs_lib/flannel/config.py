"""The flannel module's inputs."""

from constructs_lib.model.addons.flannel_settings import FlannelSettings


class FlannelConfig(FlannelSettings):
    """flannel with a VXLAN backend, on an existing cluster."""
