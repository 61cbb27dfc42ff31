"""Installs the environments of programs.toml."""

import tomllib
from typing import Any

from constructs_lib.toolchain.steps import link
from tools.layout import ENVS, MIRROR, SOURCES, TOOLS_BIN, install_packages

ENVIRONMENTS: dict[str, dict[str, Any]] = tomllib.loads((SOURCES / "programs.toml").read_text())


def install_environment(name: str) -> None:
    wanted = ENVIRONMENTS[name]
    prefix = ENVS / name
    install_packages(prefix, wanted["packages"])
    for program in wanted.get("programs", []):
        link(prefix / "bin" / program, TOOLS_BIN / (program + wanted.get("suffix", "")))
    # A mirror is laid out as host/namespace/type/version/platform/program.
    for plugins in prefix.glob("**/plugins/registry.terraform.io"):
        for program in plugins.glob("*/*/*/*/terraform-provider-*"):
            link(program, MIRROR / program.relative_to(plugins.parent))
