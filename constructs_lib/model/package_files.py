"""The scripts and units that a module keeps under its files/ folder."""

import functools
from pathlib import Path


@functools.cache
def package_file(module: str, path: str) -> str:
    return (Path(__file__).parents[1] / module / "files" / path).read_text("utf-8")
