"""`autoscaling`: the sizes between which a pool of workers may move."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from constructs_lib.model.base import Config, rule
from constructs_lib.model.errors import Problem
from constructs_lib.model.fields import NodeCount


class SizeLimits(Config):
    """A module with more to choose derives from this."""

    min_count: NodeCount = Field(1, description="Fewest machines.")
    max_count: Annotated[NodeCount, Field(ge=1)] = Field(description="Most machines.")

    @rule
    def _in_order(self) -> Iterator[Problem]:
        if self.max_count < self.min_count:
            message = f"must be at least min_count, {self.min_count} (got {self.max_count})"
            yield Problem("max_count", message)
