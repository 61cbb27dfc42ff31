"""A setting is the value in effect for an input, with the rule for changing it."""

from dataclasses import dataclass

from constructs_lib.model.edits import EditClass, Step
from constructs_lib.model.version_numbers import minor_number

# What the facts say of a value that only Terraform will know.
UNKNOWN = "(known at deploy)"

_RULES: dict[Step | None, str] = {
    None: "is fixed",
    "minor": "goes up one minor at a time, and not down",
    "member": "changes by one etcd member at a time",
    "growth": "cannot shrink",
    "additions": "can only be added to",
}
_ADVICE: dict[Step | None, str] = {
    None: "Put it back, or build a new cluster with the new value.",
    "minor": "Take each minor in turn: deploy it, and bring every node up to it before the next. "
    "After a revert, put the newer version back.",
    "member": "Add or remove one member, deploy, and wait until etcd is healthy before the next.",
    "growth": "Keep the larger value.",
    "additions": "Put back what was taken out.",
}
_MEMBERS_LEAVE_FIRST = (
    "A member that is only destroyed still counts towards the quorum. Run `etcdctl member remove` "
    "for one member while its machine still runs, and then it is safe to go ahead. After a revert, "
    "put the member back."
)
_DEFAULT_MOVED = "is unset, and its default is not the version that the cluster runs"


@dataclass(frozen=True)
class Setting:
    edit_class: EditClass
    # Always text. A list is joined by commas, and what is unset is empty.
    value: str
    step: Step | None = None
    # A version that the user left unset. It must not move when our default does.
    is_default: bool = False
    advice: str = ""

    @property
    def is_guarded(self) -> bool:
        return self.edit_class in ("steps", "fixed")

    @property
    def members(self) -> list[str]:
        """Empty if only their number is known."""
        has_names = self.step in ("member", "additions") and not self.value.isdigit()
        return self.value.split(",") if has_names else []

    @property
    def number(self) -> int:
        """What moves in steps: the minor, the number of members, or the size."""
        if self.step == "minor":
            return minor_number(self.value) or 0
        return len(self.members) or int(self.value)

    def rule(self, name: str) -> str:
        return f"{name} {_DEFAULT_MOVED if self.is_default else _RULES[self.step]}"

    @property
    def way_out(self) -> str:
        if self.is_default:
            return "Set it to the version that the cluster runs, or to the next."
        return self.advice or _ADVICE[self.step]

    def refuses(self, before: "Setting") -> bool:
        """Whether the plan will stop, if `before` was deployed. core/guards.py says it in HCL."""
        if not (self.is_guarded and before.is_guarded) or self.step != before.step:
            return False
        if self.step is None or self.is_default:
            return self.value != before.value
        change = self.number - before.number
        if self.step == "minor":
            return change not in (0, 1)
        if self.step == "growth":
            return change < 0
        joining = len(set(self.members) - set(before.members))
        if self.step == "additions":
            return joining != change
        return abs(change) > 1 or joining > max(change, 0)


def member_removal_guard(members: int) -> dict[str, Setting]:
    """For a module whose etcd members do not leave by themselves."""
    return {"etcd_members": Setting("steps", str(members), "growth", advice=_MEMBERS_LEAVE_FIRST)}
