"""What an edit to an input does to a running cluster. Each input declares it once, on its field:

    tags: InPlace[Tags]
    pod_cidr: Fixed[Cidr]
    kubernetes_version: Annotated[VersionText, in_steps("minor")]

The inputs inside a nested config have the class of the field around them, unless they have their
own. The plan's guards, the facts and the manual's tables all follow from this.
"""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeVar

EditClass = Literal["in_place", "new_nodes", "steps", "fixed"]
# minor: a version goes up one minor at a time, and not down.
# member: a count, or a list of names, gains or loses one at a time.
# growth: a number never gets smaller.
# additions: a list of up to 15 names gains any number of them, and loses none.
Step = Literal["minor", "member", "growth", "additions"]

_Input = TypeVar("_Input")


@dataclass(frozen=True)
class Edit:
    edit_class: EditClass
    step: Step | None = None
    # Names what gives the value in effect, where that is not the field's own: a property of the
    # config with the field, or a method of the whole config that takes the config with the field.
    value: str | None = None
    # Default: the input's path. Inputs that decide one thing together share a name.
    name: str | None = None
    # What to do instead of an edit that is refused, as a sentence.
    advice: str = ""
    # Dotted paths into a free-form value. These are fixed, whatever the rest of it is.
    fixed_inside: tuple[str, ...] = ()
    # For a nested config: each of its inputs is guarded by its own class, and none if it is unset.
    by_parts: bool = False
    # What the manual's table says, where the step holds only in some cases.
    shown: str = ""


def fixed(*, value: str | None = None, name: str | None = None, advice: str = "") -> Edit:
    return Edit("fixed", value=value, name=name, advice=advice)


def in_steps(
    step: Step,
    *,
    value: str | None = None,
    name: str | None = None,
    advice: str = "",
    shown: str = "",
) -> Edit:
    return Edit("steps", step, value, name, advice, shown=shown)


InPlace = Annotated[_Input, Edit("in_place")]
# Running nodes keep the old value until they are replaced.
NewNodes = Annotated[_Input, Edit("new_nodes")]
Fixed = Annotated[_Input, fixed()]
