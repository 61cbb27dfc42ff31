"""Switches off the type checks in the generated Python bindings.

It hands those bindings, and nothing else, stand-ins for the modules that the checks use.
"""

import builtins
import typing
from importlib.machinery import SourceFileLoader
from types import ModuleType, SimpleNamespace
from typing import Any, Self

from kubesynth_providers.import_hook import use_loader

_GENERATED = r"(constructs|cdktf)(\.\w+)?|cdktf_cdktf_provider_\w+\.\w+"


def switch_off() -> None:
    """As `python -O` would, for the bindings that are imported from now on.

    For runs in which only our own code calls them: the tests make those calls with the checks on,
    and the kernel checks each type again.
    """
    use_loader(_GENERATED, _LoaderWithoutChecks)


class _AnyType:
    def __getitem__(self, key: object) -> Self:
        return self


_ANY_TYPE = _AnyType()
# Most of a binding's import time goes into building types that only the checks read.
_TYPING = vars(typing) | {
    **dict.fromkeys(["Dict", "List", "Mapping", "Optional", "Sequence", "Union"], _ANY_TYPE),
    "get_type_hints": lambda _: _ANY_TYPE,
}
_NO_CHECKS = SimpleNamespace(check_type=lambda **_: None, cached_type_hints=lambda _: _ANY_TYPE)
_STAND_INS = {
    "typing": SimpleNamespace(**_TYPING),
    "typeguard": _NO_CHECKS,
    "jsii._type_checking": _NO_CHECKS,
    # Each binding asks for typeguard's version, to know how to call it.
    "importlib.metadata": SimpleNamespace(version=lambda _: "2"),
}


def _import(name: str, *arguments: Any) -> object:
    return _STAND_INS.get(name) or __import__(name, *arguments)


class _LoaderWithoutChecks(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import}
        super().exec_module(module)
