from decimal import Decimal

import pytest

from inturn.core.checks import source
from tests.workflows.actors import Purse, app


@pytest.fixture
def system(sandbox_of):
    """A sandbox in which the purse `a` holds 20."""
    with sandbox_of(app, raise_errors=False) as system:
        system.ask(Purse.add("a", Decimal(20)))
        yield system


@pytest.fixture
def without_source(monkeypatch):
    """`App` refuses no mistake, as for code that was typed at a prompt. The run itself must then notice."""
    monkeypatch.setattr(source, "_definition", lambda function: None)
