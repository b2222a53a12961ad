import pytest

from inturn.apps import app


@pytest.fixture
def store(tmp_path):
    with app.open(tmp_path / "store.db") as system:
        yield system
