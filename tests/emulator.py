"""Fixtures for tests that need AWS: one emulator per pytest process, and stacks deployed on it."""

import pytest

from scripts.emulator import running


@pytest.fixture(scope="session")
def emulator():
    """From here on, boto3 in this process and in its children talks to the emulator."""
    with running() as started:
        yield started
