"""`python -m tools synth|test|lock`, run by the Makefile with the project's own interpreter."""

import argparse
import importlib

from constructs_lib.toolchain.steps import link
from constructs_lib.toolchain.synth_programs import install_synth_programs
from tools import built_programs, cloud_init, conda_programs, python_packages
from tools.layout import TOOLS, TOOLS_BIN, VENV_BIN


def set_up_synth() -> None:
    python_packages.install_category("default", "CDKTF and the provider bindings")
    python_packages.install_project()
    python_packages.compile_bytecode()
    importlib.invalidate_caches()
    install_synth_programs(TOOLS, VENV_BIN)


def set_up_tests() -> None:
    python_packages.install_category("develop", "pytest, the linters and moto")
    set_up_synth()
    for program in "node", "terraform":
        link(VENV_BIN / program, TOOLS_BIN / program)
    for name in conda_programs.ENVIRONMENTS:
        conda_programs.install_environment(name)
    built_programs.install_go_programs()
    built_programs.install_etcd()
    cloud_init.install_cloud_init()


TASKS = {"synth": set_up_synth, "test": set_up_tests, "lock": python_packages.refresh_lock}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tools")
    parser.add_argument("task", choices=TASKS)
    TASKS[parser.parse_args().task]()
