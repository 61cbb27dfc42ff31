import itertools

import pytest

from constructs_lib.review import review
from tests.review.support import write_output


@pytest.fixture
def compare_outputs(tmp_path):
    """Reviews two outputs, each given as its stacks by name."""
    folders = (tmp_path / str(number) for number in itertools.count())
    return lambda *sides: review(*(write_output(next(folders), side) for side in sides))


@pytest.fixture
def compare(compare_outputs):
    """Reviews one stack."""
    return lambda old, new: compare_outputs({"a": old}, {"a": new})
