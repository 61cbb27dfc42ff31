"""The inputs of a named worker pool."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from constructs_lib.kube_gcp.inputs.fields import DiskSize, MachineType, Name, Zones, short_name
from constructs_lib.kube_gcp.inputs.user_data import UserData
from constructs_lib.model.autoscaling import SizeLimits
from constructs_lib.model.base import Config, rule
from constructs_lib.model.edits import InPlace, NewNodes, fixed
from constructs_lib.model.errors import Problem
from constructs_lib.model.fields import Int, NodeCount, Text

PoolName = Annotated[Text, short_name(22, "it is part of its instance template's name")]
ZONES_STAY = (
    "Groups and etcd members keep the zones that they were made in. Put it back, and add a pool "
    "with `zones` of its own. Going ahead reaches only members and pools that you add later."
)


class Autoscaling(SizeLimits):
    cpu_percent: Annotated[Int, Field(ge=1, le=100)] = Field(
        60, description="Average processor use that Google's autoscaler aims for."
    )


class WorkerPool(Config):
    instance_count: InPlace[NodeCount] = Field(
        1, description="Number of machines, unless autoscaled."
    )
    instance_type: NewNodes[MachineType | None] = Field(
        None, description="Machine type. Default: `worker_instance_type`."
    )
    disk_size: NewNodes[Annotated[DiskSize, Field(ge=10)]] = Field(
        50, description="Boot disk, in GB. Flatcar needs 13."
    )
    zones: Annotated[Zones | None, fixed(value="zones_of", advice=ZONES_STAY)] = Field(
        None, description="Zones to spread over. Default: `available_zones`."
    )
    spot: NewNodes[bool] = Field(
        False, description="Use Spot machines, which Google may take back."
    )
    autoscaling: InPlace[Autoscaling | None] = Field(
        None, description="Let Google set the pool's size."
    )
    instance_tags: NewNodes[list[Name]] = Field([], description="More network tags for this pool.")
    user_data: NewNodes[UserData | None] = Field(
        None, repr=False, description="The pool's own user data. Default: `worker_user_data`."
    )

    @property
    def size(self) -> tuple[int, int]:
        """The fewest and the most machines."""
        if self.autoscaling:
            return self.autoscaling.min_count, self.autoscaling.max_count
        return self.instance_count, self.instance_count

    @rule
    def _one_size(self) -> Iterator[Problem]:
        if self.autoscaling and "instance_count" in self.model_fields_set:
            message = f"has no effect with autoscaling; remove it (got {self.instance_count})"
            yield Problem("instance_count", message)
