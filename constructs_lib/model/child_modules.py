"""Tells a child module's output from a root's, without cdktf."""

from collections.abc import Mapping
from typing import Any

# Among the notes at the top of the JSON, which Terraform passes over.
MODULE_NOTE = "kubesynth child module"


def is_child_module(terraform: Mapping[str, Any]) -> bool:
    notes = terraform.get("//")
    return isinstance(notes, Mapping) and notes.get(MODULE_NOTE) is True
