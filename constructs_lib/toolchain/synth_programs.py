"""The programs that `cdktf synth` and `cdktf deploy` need."""

import os
import shlex
import shutil
from pathlib import Path

from constructs_lib.toolchain.conda import install_packages
from constructs_lib.toolchain.steps import link, run, step, write_script

_PACKAGES = ["nodejs 22.22.*", "terraform 1.15.*"]
_LINKED = ("node", "terraform")
_NODE_PROJECT = Path(__file__).parent / "node"


def install_synth_programs(folder: Path, bin_folder: Path) -> None:
    """Their files go in `folder`, and their commands in `bin_folder`."""
    prefix = folder / "envs/synth"
    install_packages(folder.parent, prefix, _PACKAGES)
    for program in _LINKED:
        link(prefix / "bin" / program, bin_folder / program)
    cdktf = _install_cdktf_cli(folder, prefix / "bin")
    write_script(
        bin_folder / "cdktf",
        f'export PATH={shlex.quote(str(bin_folder))}:"$PATH"',
        "export CHECKPOINT_DISABLE=1 DISABLE_VERSION_CHECK=true",
        f'exec {shlex.quote(str(cdktf))} "$@"',
    )


def commands_in_the_way(folder: Path, bin_folder: Path) -> list[Path]:
    """Those that `install_synth_programs` would replace, and did not make itself."""

    def is_ours(command: Path) -> bool:
        if command.is_symlink():
            return command.resolve().is_relative_to(folder.resolve())
        return os.fsencode(shlex.quote(str(_cdktf_in(folder)))) in command.read_bytes()

    commands = [bin_folder / name for name in (*_LINKED, "cdktf")]
    return [command for command in commands if command.exists() and not is_ours(command)]


def _install_cdktf_cli(folder: Path, node_bin: Path) -> Path:
    project = folder / "node"

    def install() -> None:
        shutil.copytree(_NODE_PROJECT, project, dirs_exist_ok=True)
        run(
            node_bin / "npm",
            *["ci", "--no-audit", "--no-fund", "--loglevel=error"],
            cwd=project,
            PATH=f"{node_bin}{os.pathsep}{os.environ['PATH']}",
            NPM_CONFIG_UPDATE_NOTIFIER="false",
        )

    lock = (_NODE_PROJECT / "package-lock.json").read_text()
    step(folder.parent, "cdktf-cli", project / ".done", lock, install)
    return _cdktf_in(folder)


def _cdktf_in(folder: Path) -> Path:
    return folder / "node/node_modules/.bin/cdktf"
