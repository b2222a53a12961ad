import time
import uuid

import pytest

from tests.promises.actors import app


@pytest.fixture(params=["file", "postgres", pytest.param("aws", marks=pytest.mark.xdist_group("aws"))])
def url(request, tmp_path):
    if request.param == "file":
        return str(tmp_path / "store.db")
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return request.getfixturevalue("deploy")("tests.promises.actors:app").url


@pytest.fixture
def system(url):
    with app.open(url) as system:
        yield system


@pytest.fixture
def a():
    """A key of this test's own, since one stack serves them all."""
    return f"a-{uuid.uuid4().hex}"


@pytest.fixture
def b(a):
    return f"b{a[1:]}"


@pytest.fixture
def broken(tmp_path):
    """While this file exists, `add_unless` fails."""
    path = tmp_path / "broken"
    path.touch()
    yield path
    path.unlink(missing_ok=True)


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not (value := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)
        return value

    return wait
