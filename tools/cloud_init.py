"""Unpacks the system's cloud-init package under .tools, for its schema check. Needs no root."""

import getpass
import shlex
import shutil
import subprocess
from pathlib import Path

from constructs_lib.toolchain.steps import write_script
from tools.layout import TOOLS, TOOLS_BIN, VENV_BIN, run, step

_FOLDER = TOOLS / "cloud-init"


def install_cloud_init() -> None:
    """It is on neither conda-forge nor PyPI. Without it set-up goes on, and one test fails."""
    if shutil.which("apt-get") and shutil.which("dpkg-deb"):
        try:
            step("cloud-init", _FOLDER / ".done", "", _unpack)
            return
        except subprocess.CalledProcessError:
            pass
    if not shutil.which("cloud-init"):
        print("==> cloud-init is neither in apt nor on PATH, so the test of its schema will fail")


def _unpack() -> None:
    shutil.rmtree(_FOLDER, ignore_errors=True)
    lists, cache, root = _FOLDER / "lists", _FOLDER / "cache", _FOLDER / "root"
    for folder in (lists / "partial", cache / "archives/partial"):
        folder.mkdir(parents=True)
    # Read after the system's settings, whose hooks would write outside this folder.
    settings = _FOLDER / "apt.conf"
    settings.write_text(
        f'Dir::State::Lists "{lists}";\nDir::Cache "{cache}";\n'
        f'APT::Sandbox::User "{getpass.getuser()}";\n'
        "#clear APT::Update::Pre-Invoke;\n#clear APT::Update::Post-Invoke;\n"
        "#clear APT::Update::Post-Invoke-Success;\n"
    )
    apt: list[str | Path] = ["apt-get", "-qq", "--config-file", settings]
    run(*apt, "update")
    # Newer Ubuntu keeps the code in a package of its own, which this pattern also finds.
    run(*apt, "download", "?exact-name(cloud-init)|?exact-name(cloud-init-base)", cwd=_FOLDER)
    for package in _FOLDER.glob("*.deb"):
        run("dpkg-deb", "--extract", package, root)
    shutil.rmtree(lists)
    shutil.rmtree(cache)
    write_script(
        TOOLS_BIN / "cloud-init",
        '[ "$1" = schema ] || { echo "This cloud-init is only for: schema" >&2; exit 2; }',
        f"export PYTHONPATH={shlex.quote(str(root / 'usr/lib/python3/dist-packages'))}",
        f'exec {shlex.quote(str(VENV_BIN / "python"))} -m cloudinit.cmd.main "$@"',
    )
