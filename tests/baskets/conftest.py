import pytest

from tests.baskets.support import Files


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)
