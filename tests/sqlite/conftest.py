from tests.sqlite.hooks import faults, limit  # noqa: F401
