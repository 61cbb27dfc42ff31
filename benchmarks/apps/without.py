"""Does what main.py does, but without the one shortcut that its argument names."""

import gc
import os
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from constructs_lib.stacks import app
from kubesynth_providers.shortcuts import argument_checks, kernel


def _giving(result: object, module: object, function: str) -> Callable[[], None]:
    return lambda: setattr(module, function, lambda *_: result)


def _not_preloaded(script: str) -> Callable[[], None]:
    return lambda: kernel.PRELOADS.remove(script)


def _no_promises() -> None:
    # Importing the real module this early would start jsii's own Node.
    stand_in: Any = SimpleNamespace(make_promises=lambda post: None)
    sys.modules["kubesynth_providers.shortcuts.promises"] = stand_in


IN_ANY_RUN = {
    "Nothing": lambda: None,
    "All of them": _giving(None, app, "start_node"),
    "Loading the bindings while the files are read": _giving((), app, "_providers_needed_first"),
    "Not waiting for Node": _no_promises,
    "Switching off the argument checks": _giving(None, argument_checks, "switch_off"),
    "The lazy zip library": _not_preloaded("lazy_zip.js"),
    "Dropping source maps": _not_preloaded("no_source_maps.js"),
    "Dropping tokens' call stacks": _not_preloaded("no_token_stacks.js"),
    "Dropping the kernel's unused messages": _not_preloaded("no_type_messages.js"),
    "Resolving only what holds a token": _not_preloaded("only_tokens.js"),
    "Pausing garbage collection": _giving(None, gc, "disable"),
}
IN_A_FLEET = {"The second process": _giving(1, os, "cpu_count")}

if __name__ == "__main__":
    (IN_ANY_RUN | IN_A_FLEET)[sys.argv[1]]()
    app.synth()
