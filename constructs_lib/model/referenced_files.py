"""Files that a config names, such as patches. They are read when the config is checked."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationInfo

from constructs_lib.model.documents.tree import read_file


@dataclass
class FileContext:
    """pydantic's validation context for a cluster file."""

    # From a path as it was given, to the folder of the file that has it.
    folder_of: Callable[[str], Path]
    # Real paths of files and folders, so that a patch beside a cluster is not taken for a cluster.
    referenced: set[Path]


def referenced_path(name: str, info: ValidationInfo) -> Path:
    """From the file that has `name` or, for a config made in Python, from the working directory.

    Pass `name` as the user gave it: that is how its file is found among the inherited ones.
    """
    if not isinstance(info.context, FileContext):
        return Path(name)
    path = info.context.folder_of(name) / name
    info.context.referenced.add(real_path(path))
    return path


def read_referenced_file(name: str, info: ValidationInfo) -> str:
    return read_file(referenced_path(name, info))


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` fails on a loop of links
