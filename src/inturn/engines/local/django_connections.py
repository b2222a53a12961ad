"""Django keeps a database connection for each thread, and looks after it only around a request.

A handler has no request. Without these, its thread would keep its connection for ever, also a broken one.
Django is never imported here: if a handler uses it, that has been done.
"""

import sys

from inturn.core.harmless import harmlessly


def close_old() -> None:
    """What Django does around a request, by its CONN_MAX_AGE and CONN_HEALTH_CHECKS. Only for our own threads."""
    if db := sys.modules.get("django.db"):
        harmlessly(lambda: db.close_old_connections())  # the module may be half imported


def close_broken() -> None:
    """After a turn has failed, so that its next attempt connects again."""
    if "django.db" in sys.modules:
        harmlessly(_close_broken_here)
        # The queries of async handlers all run on this one thread.
        harmlessly(
            lambda: sys.modules["asgiref.sync"].SyncToAsync.single_thread_executor.submit(_close_broken_here)
        )


def _close_broken_here() -> None:
    for each in sys.modules["django.db"].connections.all(initialized_only=True):
        if each.connection is not None and not each.in_atomic_block and each.errors_occurred:
            each.close()
