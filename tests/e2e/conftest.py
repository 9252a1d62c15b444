"""What every end-to-end test starts from."""
import pytest

from people import Person


@pytest.fixture
def alice(tmp_path):
    return Person(tmp_path / "alice")


@pytest.fixture
def bob(tmp_path):
    return Person(tmp_path / "bob")


@pytest.fixture
def carol(tmp_path):
    return Person(tmp_path / "carol")
