"""For commands that load a lot, do one job and exit."""

import gc
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

_Result = TypeVar("_Result")


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """Nearly all that such a run allocates lives until its end, so collecting only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # or the collection at exit would walk all of it
        gc.enable()


def on_another_core(work: Callable[[], _Result]) -> Callable[[], _Result]:
    """Starts `work` in a fork, and gives the function that waits for its result.

    Importing multiprocessing would take much of the time that this saves.
    """
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.close(reading)
            with os.fdopen(writing, "wb") as pipe:
                pickle.dump(work(), pipe)
        except Exception:
            sys.excepthook(*sys.exc_info())
        finally:
            os._exit(0)
    os.close(writing)

    def result() -> _Result:
        with os.fdopen(reading, "rb") as pipe:
            pickled = pipe.read()
        os.waitpid(child, 0)
        finished: _Result = pickle.loads(pickled)
        return finished

    return result
