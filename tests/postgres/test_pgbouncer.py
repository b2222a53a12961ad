"""The core of the behavioural suite, through PgBouncer in transaction mode. It is slow, so only with CI=true."""

import os

import pytest

if os.environ.get("CI") == "true":
    from tests.promises.conftest import a, b, broken  # noqa: F401
    from tests.promises.test_client import *  # noqa: F403
    from tests.promises.test_conflicts import *  # noqa: F403
    from tests.promises.test_exactly_once import *  # noqa: F403
    from tests.promises.test_failures import *  # noqa: F403
    from tests.promises.test_order import *  # noqa: F403
    from tests.promises.test_timers import *  # noqa: F403
from tests.promises.conftest import system  # noqa: F401


@pytest.fixture
def url(bouncer, schema):
    return bouncer.url(schema)
