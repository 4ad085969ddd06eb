import pytest

from tests.support.processes import Broker
from tests.transport.clusters import three_brokers
from tests.transport.front import Front


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """Always the test broker, since a proxy stands before one broker only."""
    with Broker(tmp_path_factory.mktemp("broker")) as broker:
        yield broker


@pytest.fixture
def front(broker):
    with Front(broker) as front:
        yield front


@pytest.fixture
def cluster():
    with three_brokers() as cluster:
        yield cluster
