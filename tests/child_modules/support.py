"""Roots in HCL that call our modules."""

import json
import re

from tests.support.processes import ROOT
from tests.support.terraform import Terraform


def from_the_manual(name):
    """The block of code that starts with that file's name."""
    page = (ROOT / "docs/terraform-modules.md").read_text()
    return re.search(rf"```\w+\n(# {re.escape(name)}\n.*?)```", page, re.S)[1]


def as_module(values, *variables):
    return values | {"stack": {"module": True, "variables": list(variables)}}


def call(name, stack, *lines, **arguments):
    """A module block. `lines` are HCL, and `arguments` are data."""
    given = [f"{key} = {json.dumps(value)}" for key, value in arguments.items()]
    body = "\n  ".join([f'source = "../cdktf.out/stacks/{stack}"', *lines, *given])
    return f'module "{name}" {{\n  {body}\n}}\n'


def root(project, *blocks, **env):
    folder = project.folder / "infra"
    folder.mkdir(exist_ok=True)
    (folder / "main.tf").write_text("\n".join(blocks))
    return Terraform(folder, env)
