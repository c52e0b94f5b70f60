import pytest

from envs.household import Household
from tests.envs.flat import write_root
from tests.remote.services import Services
from tests.remote.toy import Shelf


@pytest.fixture(autouse=True)
def private_token(tmp_path, monkeypatch):
    monkeypatch.setenv("ERRANDS_TOKEN_FILE", str(tmp_path / "secrets" / "token"))


@pytest.fixture
def services(tmp_path, private_token):
    with Services(tmp_path) as started:
        yield started


@pytest.fixture
def shelf(services):
    made = Shelf()
    yield made
    made.gate.set()


@pytest.fixture
def household(tmp_path):
    return lambda: Household(write_root(tmp_path / "root"))
