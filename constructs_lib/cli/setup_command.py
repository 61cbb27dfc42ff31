"""`kubesynth setup`, for a kubesynth that was installed as a package."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from constructs_lib.model.errors import InputError, Problem


def add_to(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    help = "install Node, cdktf-cli and Terraform in this virtual environment"
    commands.add_parser("setup", help=help).set_defaults(run=_setup)


def _setup(_: argparse.Namespace) -> None:
    from subprocess import CalledProcessError

    from constructs_lib.toolchain.conda import DownloadError
    from constructs_lib.toolchain.synth_programs import commands_in_the_way, install_synth_programs

    if sys.prefix == sys.base_prefix:
        message = (
            "is no virtual environment, so the programs would hide others of the same names; "
            "make one with `python3 -m venv`, and install kubesynth there"
        )
        raise InputError(Problem("", message, sys.prefix))
    folder, bin_folder = Path(sys.prefix, "share/kubesynth"), Path(sys.prefix, "bin")
    try:
        if in_the_way := commands_in_the_way(folder, bin_folder):
            message = "exists already, so nothing was installed; keep it, or remove it first"
            raise InputError(*(Problem("", message, str(path)) for path in in_the_way))
        install_synth_programs(folder, bin_folder)
    except (CalledProcessError, DownloadError, OSError) as error:
        sys.exit(f"{error}\nRun `kubesynth setup` again to carry on.")
    print(f"cdktf, node and terraform are in {bin_folder}.")
