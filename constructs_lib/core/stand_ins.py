"""Settles the stand-ins that CDKTF passes through as text, once a stack is JSON.

By then each is in the stack that uses it, however it got there: through a module, a provider's
settings, one of CDKTF's functions or the user's own resource.
"""

import functools
import hashlib
import re
from collections.abc import Iterable, Mapping
from typing import Any

import pydantic_core
from cdktf import Fn

from constructs_lib.core.publish import FILES_FOLDER
from constructs_lib.core.sensitive_outputs import mark_sensitive_outputs
from constructs_lib.core.synthesis import ManagedStack
from constructs_lib.model.errors import InputError, Problem
from constructs_lib.model.tokens import DEPLOY_SECRET, NOT_SECRET, variable_of

SENSITIVE_VARIABLE: Mapping[str, Any] = {"type": "string", "sensitive": True, "nullable": False}

# Until the stack is written, a side file's path ends with a digest of what it should hold.
_DIGEST_SIGN = "#this-stack-only-"
_FILE_WITH_DIGEST = re.compile(rf'{FILES_FOLDER}/([^"\\#]+){_DIGEST_SIGN}(\w+)')


def file_token(stored: str, content: str) -> str:
    """A token for a side file's content. A stack that lacks that very file cannot use it."""
    return _read_file(f"{FILES_FOLDER}/{stored}{_DIGEST_SIGN}{_digest(content)}")


# Each call to Node costs, and most files are the same in every cluster.
_read_file = functools.lru_cache(maxsize=1024)(Fn.file)


def _digest(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()[:16]


class StandIns:
    """Those of one stack, shared by its modules. It lives as long as the stack does."""

    def __init__(self, stack_name: str, side_files: Mapping[str, str]) -> None:
        self._stack_name = stack_name
        self._side_files = side_files
        # What a template calls each token.
        self.token_names: dict[str, str] = {}
        self.is_module = False

    def how_to_set(self, variables: Iterable[str]) -> str:
        """For a notice about variables that have no default."""
        if self.is_module:
            return f"set {', '.join(variables)} in the module block"
        return f"set {', '.join(f'TF_VAR_{name}' for name in variables)} when you deploy"

    def __call__(self, terraform: dict[str, Any]) -> None:
        written = pydantic_core.to_json(terraform).decode()
        names = sorted({variable_of(found) for found in DEPLOY_SECRET.findall(written)})
        if names and DEPLOY_SECRET.search(repr(terraform["terraform"])):
            message = "cannot hold a deploy-time secret, as Terraform reads it before any variable"
            raise InputError(Problem("backend", message, self._stack_name))
        settled = _FILE_WITH_DIGEST.sub(self._own_file, written).replace(NOT_SECRET, "")
        settled = DEPLOY_SECRET.sub(lambda found: f"${{var.{variable_of(found[0])}}}", settled)
        if settled != written:
            terraform.update(pydantic_core.from_json(settled))
        if names:
            self._declare(terraform, names)

    def _own_file(self, found: re.Match[str]) -> str:
        stored, digest = found.groups()
        if stored not in self._side_files or _digest(self._side_files[stored]) != digest:
            message = (
                f"reads {FILES_FOLDER}/{stored} of another stack; "
                "put that token in a TerraformLocal of its own stack, and use the local"
            )
            raise InputError(Problem("", message, self._stack_name))
        return f"{FILES_FOLDER}/{stored}"

    def _declare(self, terraform: dict[str, Any], names: list[str]) -> None:
        declared = terraform.setdefault("variable", {})
        for name in names:
            declared.setdefault(name, dict(SENSITIVE_VARIABLE))["sensitive"] = True
        mark_sensitive_outputs(terraform, names)
        print(f"{self._stack_name}: {self.how_to_set(names)}.")


def stand_ins_of(stack: ManagedStack) -> StandIns:
    for step in stack.before_writing:
        if isinstance(step, StandIns):
            return step
    stand_ins = StandIns(stack.name, stack.side_files)
    stack.before_writing.append(stand_ins)
    return stand_ins
