"""Runs the generated Python bindings without their type checks, as `python -O` would.

For runs in which only our own code calls them: the tests make those calls with the checks on, and
the kernel checks each type again. Most of a binding's import time goes into building types that
only those checks read, so the modules that they come from are replaced by idle stand-ins.
"""

import builtins
import re
import sys
import typing
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType, SimpleNamespace
from typing import Any, Self

_GENERATED = re.compile(r"(constructs|cdktf)(\._jsii)?|cdktf_cdktf_provider_\w+\.\w+")


class _AnyType:
    def __getitem__(self, key: object) -> Self:
        return self


_ANY = _AnyType()
_CHECKS = SimpleNamespace(check_type=lambda **_: None, cached_type_hints=lambda _: _ANY)
_IDLE_TYPING: dict[str, object] = {
    **dict.fromkeys(["Dict", "List", "Mapping", "Optional", "Sequence", "Union"], _ANY),
    "get_type_hints": lambda _: _ANY,
}
_STAND_INS = {
    "importlib.metadata": SimpleNamespace(version=lambda _: "2"),  # asked only about typeguard
    "jsii._type_checking": _CHECKS,
    "typeguard": _CHECKS,
    "typing": SimpleNamespace(**vars(typing) | _IDLE_TYPING),
}


def switch_off() -> None:
    """Holds for the bindings that are imported from now on."""
    sys.meta_path.insert(0, _Finder)


def _import(name: str, *arguments: Any) -> object:
    return _STAND_INS.get(name) or __import__(name, *arguments)


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if _GENERATED.fullmatch(name) else None
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin)
        return spec


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import}
        super().exec_module(module)
