"""Roots in HCL that call our modules."""

import json
import re

from tests.support.processes import ROOT, free_port
from tests.support.terraform import Terraform

CHART = {"chart": "web", "repository": "https://charts.example.com", "version": "1.0.0"}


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
    """Any call that would leave this machine ends at a closed port."""
    closed = f"http://127.0.0.1:{free_port()}"
    proxies = {"HTTPS_PROXY": closed, "HTTP_PROXY": closed, "NO_PROXY": "", "no_proxy": ""}
    folder = project.folder / "infra"
    folder.mkdir(exist_ok=True)
    (folder / "main.tf").write_text("\n".join(blocks))
    return Terraform(folder, proxies | env)
