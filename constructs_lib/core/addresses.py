"""Terraform addresses: readable, free of hashes, and never shared by two things."""

import re

from constructs_lib.model.errors import InputError, Problem


def identifier(*parts: str) -> str:
    """The parts as one Terraform name. Changing this replaces users' resources."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", "_".join(part for part in parts if part))
    return name if re.match("[A-Za-z_]", name) else f"_{name}"


class Addresses:
    """The names in use in one stack."""

    def __init__(self) -> None:
        self._owners: dict[tuple[str, str], str] = {}

    def claim(self, kind: str, name: str, owner: str) -> None:
        earlier = self._owners.get((kind, name))
        if earlier is not None:
            message = f"needs the {kind} name {name}, which {earlier} has; rename one of them"
            raise InputError(Problem(owner, message))
        self._owners[kind, name] = owner
