"""Logging that cannot stop the engine. The program's filters and handlers run on the engine's threads."""

import logging
import sys

from inturn.core.errors import NotUnderstood
from inturn.core.harmless import harmlessly
from inturn.core.outcomes import describe_failure
from inturn.core.records import Envelope
from inturn.engines.local import django_connections

_logger = logging.getLogger("inturn")


def log(level: int, text: str, *values: object, error: BaseException | None = None) -> None:
    """Log to the `inturn` logger or, if that raises, to standard error."""

    def to_logger() -> bool:
        _logger.log(level, text, *values, exc_info=error)
        return True

    def to_stderr() -> None:
        shown = "" if error is None else f"\n{describe_failure(error, 0).traceback}"
        print(f"inturn (logging failed): {text % values}{shown}", file=sys.stderr)

    # Rule: a logging filter or handler that raises stops nothing.
    # Test: test_what_cannot_be_logged_goes_to_standard_error
    if not harmlessly(to_logger):
        harmlessly(to_stderr)


def log_failure(message: Envelope, error: BaseException) -> None:
    """The `on_error` of an engine."""
    # Rule: a handler's next attempt does not meet the same broken connection of Django's.
    # Test: test_a_handler_gets_over_a_broken_connection_of_django[None-kept]
    django_connections.close_broken()
    if issubclass(type(error), NotUnderstood):
        log(logging.WARNING, "%s waits: %s", message.ref, error)
    else:
        log(logging.WARNING, "%s failed in %s", message.ref, message.handler, error=error)
