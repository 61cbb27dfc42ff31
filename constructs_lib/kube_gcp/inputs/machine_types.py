"""What follows from a machine type's family."""

_ARM = {"a4x", "c4a", "n4a", "t2a"}
_HYPERDISK_ONLY = {"a4", "a4x", "c4", "c4a", "c4d", "g4", "h4d", "m4", "n4", "n4a", "n4d", "x4"}
# The defaults are of the N1 family, which Google's newer regions lack. These are as large.
IN_EVERY_REGION = {"n1-standard-1": "e2-medium", "g1-small": "e2-small"}


def _family(machine_type: str) -> str:
    return machine_type.partition("-")[0]


def is_arm(machine_type: str) -> bool:
    return _family(machine_type) in _ARM


def disk_type(machine_type: str, usual: str = "pd-balanced") -> str:
    """The newest families cannot attach Persistent Disk."""
    return "hyperdisk-balanced" if _family(machine_type) in _HYPERDISK_ONLY else usual
