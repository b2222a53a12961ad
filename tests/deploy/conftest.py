from functools import cache

import botocore.session
import pytest

_shared_loader = cache(botocore.session.create_loader)


@pytest.fixture(autouse=True)
def read_the_sdks_models_once(monkeypatch):
    """Each deploy makes new sessions, and reading their JSON models again would be half of its work."""
    monkeypatch.setattr(botocore.session, "create_loader", _shared_loader)
