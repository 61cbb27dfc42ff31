"""Installs packages from conda-forge, with no conda client."""

import asyncio
import shutil
from pathlib import Path

from constructs_lib.toolchain.steps import step


class DownloadError(Exception):
    pass


def install_packages(home: Path, prefix: Path, packages: list[str]) -> None:
    title, stamp = ", ".join(packages), prefix / ".done"
    step(home, title, stamp, repr(packages), lambda: asyncio.run(_create(prefix, packages)))


async def _create(prefix: Path, packages: list[str]) -> None:
    import rattler  # in a checkout, an earlier step of this same run installs it

    try:
        records = await rattler.solve(
            ["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect()
        )
        shutil.rmtree(prefix, ignore_errors=True)
        await rattler.install(records, prefix)
    except Exception as error:  # rattler's errors have no other base in common
        wanted = ", ".join(packages)
        raise DownloadError(f"Cannot install {wanted} from conda-forge: {error}") from None
