import pytest

from envs.client import Client
from envs.household import Household
from tests.envs.flat import write_root


@pytest.fixture
def root(tmp_path):
    """A private copy of the small flat, which a test may damage."""
    return write_root(tmp_path / "root")


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    return Client(Household(write_root(tmp_path_factory.mktemp("flat"))), cache_size=0)
