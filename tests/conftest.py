import functools
import gc
import os

import pytest
import typer.testing
from hypothesis import settings

# No test can reach AWS: the endpoint is a closed loopback port until a fixture points it at the emulator.
for name in [name for name in os.environ if name.startswith(("AWS_", "INTURN_"))]:
    if name != "AWS_CA_BUNDLE":
        del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="test",
    AWS_SECRET_ACCESS_KEY="test",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
)

pytest.register_assert_rewrite("tests.simulation.campaign", "tests.simulation.stage")
pytest_plugins = ["pytester", "tests.emulator", "tests.databases"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# Typer would build every command again for each call in a test, which takes longer than most commands do.
typer.testing._get_command = functools.cache(typer.testing._get_command)


def pytest_collection_finish():
    """By now the process holds every module and test. Spare the garbage collector from walking through them."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Some tests log half of a surrogate pair. xdist would end the whole run, as it cannot send that."""
    report = yield
    report.sections = [
        (title, text.encode(errors="backslashreplace").decode()) for title, text in report.sections
    ]
    return report
