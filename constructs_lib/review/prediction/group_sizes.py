"""How many machines an instance group may have, by its own size or by its autoscaler."""

from typing import NamedTuple

from constructs_lib.review.prediction.resource_types import resource_type
from constructs_lib.review.reading.stack import Stack
from constructs_lib.review.reading.values import dig, references, whole_number


class GroupSize(NamedTuple):
    fewest: int
    most: int
    is_autoscaled: bool

    def __str__(self) -> str:
        return f"{self.fewest} to {self.most}" if self.is_autoscaled else str(self.most)

    def is_below(self, other: "GroupSize") -> bool:
        return self.fewest < other.fewest or self.most < other.most


def group_sizes(stack: Stack) -> dict[str, GroupSize]:
    """By address, of those that are known before the plan."""
    fixed, autoscaled = {}, {}
    for resource in stack.resources.values():
        holds, values = resource_type(resource.type).holds, resource.values
        if holds == "group":
            if (size := whole_number(stack.known(values.get("target_size")))) is not None:
                fixed[resource.address] = GroupSize(size, size, is_autoscaled=False)
            fewest, most = (
                whole_number(stack.known(values.get(key))) for key in ("min_size", "max_size")
            )
            if fewest is not None and most is not None:
                autoscaled[resource.address] = GroupSize(fewest, most, is_autoscaled=True)
        elif holds == "autoscaler":
            fewest, most = (
                whole_number(stack.known(dig(values, ("autoscaling_policy", key))))
                for key in ("min_replicas", "max_replicas")
            )
            if fewest is not None and most is not None:
                for group in references(values.get("target")):
                    autoscaled[group.address] = GroupSize(fewest, most, is_autoscaled=True)
    return fixed | autoscaled
