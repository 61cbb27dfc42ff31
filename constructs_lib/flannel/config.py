"""The flannel module's inputs."""

from pydantic import Field

from constructs_lib.core.flannel.settings import FlannelSettings
from constructs_lib.model.edits import InPlace


class FlannelConfig(FlannelSettings):
    """flannel with a VXLAN backend, on an existing cluster."""

    adopt: InPlace[bool] = Field(
        False, description="Take over the flannel that runs already, at the first deploy."
    )
