"""Whatever the helper does, the outcome is that of one process."""

import multiprocessing
import os
import signal
from contextlib import nullcontext

import pytest

from constructs_lib.stacks.two_processes import map_in_two_processes

ITEMS = range(6)


def shared(work, helper_reaches):
    """This process stays at its first item until the helper has begun the one that is named."""
    parent, reached = os.getpid(), multiprocessing.Event()

    def paced(item):
        if os.getpid() == parent:
            assert reached.wait(120)
        elif item == helper_reaches:
            reached.set()
        return work(item, is_helper=os.getpid() != parent)

    return map_in_two_processes(paced, ITEMS, around_helper=nullcontext)


def test_results_and_notices_come_once_and_in_order(capfd):
    def work(item, is_helper):
        print(item)
        return item, is_helper

    items, by_helper = zip(*shared(work, helper_reaches=3), strict=True)

    assert items == tuple(ITEMS)
    assert all(by_helper[3:])
    assert capfd.readouterr() == ("0\n1\n2\n3\n4\n5\n", "")


@pytest.mark.parametrize("failing", [{4}, {1, 4}])
def test_the_first_error_in_order_is_raised(capfd, failing):
    def work(item, is_helper):
        print(item)
        if item in failing:
            raise ValueError(item)

    with pytest.raises(ValueError, match=str(min(failing))):
        shared(work, helper_reaches=4)

    assert capfd.readouterr() == ("".join(f"{item}\n" for item in range(min(failing) + 1)), "")
    assert not multiprocessing.active_children()


def test_the_work_of_a_helper_that_is_killed_is_done_again():
    def work(item, is_helper):
        if is_helper and item == 3:
            os.kill(os.getpid(), signal.SIGKILL)
        return item

    assert shared(work, helper_reaches=4) == list(ITEMS)
