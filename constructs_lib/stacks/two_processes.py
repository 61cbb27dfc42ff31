"""Shares work with a forked helper, so that nobody could tell from the outcome."""

import io
import multiprocessing
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, redirect_stdout, suppress
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def map_in_two_processes(
    work: Callable[[_Item], _Result],
    items: Sequence[_Item],
    *,
    around_helper: Callable[[], AbstractContextManager[object]],
) -> list[_Result]:
    """Gives, prints and raises just what `list(map(work, items))` would.

    This process starts at the front and the helper at the back, so each keeps to its own kinds of
    cluster and loads only their bindings. Whatever the helper fails to do is done again here.
    """
    processes = multiprocessing.get_context("fork")
    try:
        unclaimed = processes.Semaphore(len(items))
    except OSError:  # some sandboxes have no shared memory
        return list(map(work, items))
    from_helper, to_parent = processes.Pipe(duplex=False)
    parent = os.getpid()

    def help_from_the_back() -> None:
        from_helper.close()
        done: dict[int, tuple[str, _Result]] = {}
        with suppress(BaseException), around_helper():
            for position in reversed(range(len(items))):
                if os.getppid() != parent or not unclaimed.acquire(block=False):
                    break
                with redirect_stdout(io.StringIO()) as printed:
                    result = work(items[position])
                done[position] = printed.getvalue(), result
        with suppress(OSError):  # the parent has failed, and wants nothing
            to_parent.send(done)

    helper = processes.Process(target=help_from_the_back)
    helper.start()
    to_parent.close()
    try:
        results = [work(item) for item in items if unclaimed.acquire(block=False)]
        done = {}
        with suppress(EOFError, OSError):  # the helper was killed
            done = from_helper.recv()
    finally:
        while unclaimed.acquire(block=False):
            pass  # after an error, so that the helper stops
        from_helper.close()
        helper.join()
    for position in range(len(results), len(items)):
        printed, result = done.get(position) or ("", work(items[position]))
        print(printed, end="")
        results.append(result)
    return results
