"""For commands that load a lot, do one job and exit."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """Nearly all that such a run allocates lives until its end, so collecting only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # or the collection at exit would walk all of it
        gc.enable()


def skip_pydantic_plugins() -> None:
    """Only our own configs are checked, and the search for plugins would be a tenth of `check`.

    `PYDANTIC_DISABLE_PLUGINS` would still import all that the search needs.
    """
    no_plugins: Any = SimpleNamespace(get_plugins=tuple)
    sys.modules.setdefault("pydantic.plugin._loader", no_plugins)
