"""Speeds up kubesynth's own commands by leaning on the insides of jsii and of the bindings.

That is why their versions are pinned exactly. Importing the library uses nothing from here.
"""

import functools
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from kubesynth_providers.shortcuts import argument_checks
from kubesynth_providers.shortcuts.kernel import Kernel

_one_kernel = functools.cache(Kernel)


def start_node() -> Kernel | None:
    """Lets Node boot while Python does other work. A program that uses jsii already has its own."""
    return None if "jsii" in sys.modules else _one_kernel()


def take_shortcuts() -> None:
    """Call it before `import cdktf`."""
    if kernel := start_node():
        argument_checks.switch_off()
        kernel.hand_to_jsii()


@contextmanager
def node_of_its_own() -> Iterator[None]:
    """For a process that was forked after `take_shortcuts`, and before any construct was made."""
    from jsii._reference_map import _assembly_to_module

    kernel = Kernel()
    try:
        for assembly, package in _assembly_to_module.items():
            kernel.load(assembly, package)
        kernel.hand_to_jsii()
        yield
    finally:
        kernel.stop()  # a forked process skips atexit
