import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.deployment import Deployment
from tests.support.processes import Broker
from tests.support.site import Site

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def bootstrap(tmp_path_factory):
    """BLOOMTALLY_TEST_BOOTSTRAP points the tests at any real cluster."""
    if address := os.environ.get("BLOOMTALLY_TEST_BOOTSTRAP"):
        yield address
        return
    with Broker(tmp_path_factory.mktemp("broker")) as broker:
        yield broker.address


@pytest.fixture
def site(tmp_path, bootstrap):
    with Site(tmp_path, bootstrap) as site:
        yield site


@pytest.fixture
def deployment(tmp_path):
    with Deployment(tmp_path) as deployment:
        yield deployment
