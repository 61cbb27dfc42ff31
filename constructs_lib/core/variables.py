"""Declares a cluster file's variables in its stack."""

from collections.abc import Mapping
from typing import Any

from cdktf import Fn, TerraformLocal, TerraformStack, TerraformVariable

from constructs_lib.core.sensitive_outputs import mark_sensitive_outputs
from constructs_lib.core.stand_ins import stand_ins_of
from constructs_lib.core.synthesis import managed


class StackVariables:
    def __init__(self, stack: TerraformStack, blocks: Mapping[str, Mapping[str, Any]]) -> None:
        """`blocks` are Terraform's JSON, by name."""
        self._stack = stack
        self._blocks = blocks
        self._managed = managed(stack)
        self._managed.before_writing.append(self._write)
        self._variables = {name: self._add(TerraformVariable, name) for name in blocks}

    def token(self, name: str, source: str, is_number: bool) -> Any:
        """For a whole variable, or for a part of one, which then gets a local."""
        if source == f"var.{name}":
            variable = self._variables[name]
            token = variable.number_value if is_number else variable.string_value
            # The add-on stack reads it from remote state, which forgets what was sensitive.
            return Fn.sensitive(token) if self._blocks[name].get("sensitive") else token
        local = self._add(TerraformLocal, f"var_{name}", f"${{{source}}}")
        return local.as_number if is_number else local.as_string

    def _add(self, kind: Any, name: str, *arguments: Any) -> Any:
        self._managed.addresses.claim(kind.__name__, name, f"stack.variables ({name})")
        element = kind(self._stack, f"{kind.__name__}.{name}", *arguments)
        element.override_logical_id(name)
        return element

    def _write(self, terraform: dict[str, Any]) -> None:
        """Past CDKTF, which would read a default as a template. Terraform does not."""
        terraform.setdefault("variable", {}).update(self._blocks)
        blocks = self._blocks.items()
        if secrets := [name for name, block in blocks if block.get("sensitive")]:
            mark_sensitive_outputs(terraform, secrets)
        if required := [name for name, block in blocks if "default" not in block]:
            print(f"{self._managed.name}: {stand_ins_of(self._managed).how_to_set(required)}.")
