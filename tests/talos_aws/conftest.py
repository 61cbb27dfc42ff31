import pytest

from tests.support.talos import talos_stand_in


@pytest.fixture(scope="module")
def talos(tmp_path_factory):
    with talos_stand_in(tmp_path_factory.mktemp("talos")) as stand_in:
        yield stand_in
