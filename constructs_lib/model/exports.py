"""Lets a package offer names without loading what they need, such as cdktf, until one is used."""

import importlib
from collections.abc import Callable


def lazy_exports(package: str, /, **submodule_of: str) -> Callable[[str], object]:
    """A module-level `__getattr__` that finds each name in the given submodule."""

    def attribute(name: str) -> object:
        if name not in submodule_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{package}.{submodule_of[name]}"), name)

    return attribute
