import json

import pytest
from typer.testing import CliRunner

from inturn.__main__ import cli
from tests.promises.conftest import a, b, broken, eventually, system, url  # noqa: F401

APP = "tests.promises.actors:app"


class Commands:
    def __init__(self, store):
        self.url = store

    def __call__(self, *arguments, code=0, app=APP):
        options = ["--store", self.url, *(["--app", app] if app else [])]
        result = CliRunner().invoke(cli, [*map(str, arguments), *options], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


@pytest.fixture
def inturn(url):  # noqa: F811
    """The command line on each engine."""
    return Commands(url)


@pytest.fixture
def local(tmp_path):
    """The command line on a file, for what does not depend on the engine."""
    return Commands(str(tmp_path / "my store.db"))
