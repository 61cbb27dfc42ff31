"""The stack that our modules are made for."""

import functools
import re
from typing import Any

from cdktf import TerraformBackend, TerraformElement, TerraformStack
from constructs import Construct, Node

from constructs_lib.core import backends
from constructs_lib.core.addresses import identifier
from constructs_lib.core.child_module import make_child_module
from constructs_lib.core.provider_settings import provider_arguments
from constructs_lib.core.stand_ins import stand_ins_of
from constructs_lib.core.synthesis import managed
from constructs_lib.model.stack_settings import StackSettings

# The first release whose S3 backend locks without DynamoDB, in Terraform and in OpenTofu.
_TERRAFORM_VERSIONS = ">= 1.10.0"
# How CDKTF names the outputs and the remote state that carry a value between stacks.
_CROSS_STACK_PREFIX = re.compile(r"^cross-stack-(output-(local\.)?|reference-input-)")


class ClusterStack(TerraformStack):
    """A stack whose output is the same on every machine, with readable names throughout."""

    def __init__(self, scope: Construct, id: str, settings: StackSettings | None = None) -> None:
        super().__init__(scope, id)
        self.settings = settings or StackSettings.model_construct()
        self._named_paths: set[str] = set()
        self._managed = managed(self)
        self._managed.before_writing.append(_drop_notes)
        stand_ins = stand_ins_of(self._managed)  # also for a stack that gets no module
        if self.settings.module:
            stand_ins.is_module = True
            self._managed.before_writing.append(functools.partial(make_child_module, id))
        self.add_override("terraform.required_version", _TERRAFORM_VERSIONS)
        if self.settings.backend:
            backends.add_remote_backend(self, id, self.settings.backend)
        for name, arguments in provider_arguments(self.settings).items():
            self._managed.providers.configure(name, arguments)

    def ensure_backend_exists(self) -> TerraformBackend:
        """Default to a relative path, where CDKTF would write an absolute one."""
        if self.node.try_find_child("backend") is None:
            backends.add_local_backend(self, self._managed.name)
        return super().ensure_backend_exists()

    def _allocate_logical_id(self, tf_element: TerraformElement | Node) -> str:
        """Name the user's own resources by their path, with no hash."""
        path = (tf_element if isinstance(tf_element, Node) else tf_element.node).path
        name = identifier(_CROSS_STACK_PREFIX.sub("", path.removeprefix(f"{self.node.path}/")))
        # CDKTF asks for an asset's name each time that it needs it.
        if path not in self._named_paths:
            self._managed.addresses.claim(type(tf_element).__name__, name, path)
            self._named_paths.add(path)
        return name


def is_module(stack: TerraformStack) -> bool:
    """Whether HCL calls the stack as a child module, perhaps several times in one root."""
    return isinstance(stack, ClusterStack) and stack.settings.module


def _drop_notes(terraform: dict[str, Any]) -> None:
    """CDKTF's notes to itself would be a third of what a reviewer reads."""
    terraform["//"]["metadata"].pop("overrides", None)
    for section in ("resource", "data"):
        for of_one_type in terraform.get(section, {}).values():
            for body in of_one_type.values():
                notes = body.get("//", {})
                if isinstance(notes, dict) and notes.keys() == {"metadata"}:
                    del body["//"]
