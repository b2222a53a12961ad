import pytest

pytest.register_assert_rewrite("tests.simulation.campaign", "tests.simulation.stage")


@pytest.fixture
def stage():
    from tests.simulation.stage import Stage

    stage = Stage()
    yield stage
    print(*stage.cloud.trace.lines()[-200:], sep="\n")  # shown if the test fails
    stage.loop.close()
