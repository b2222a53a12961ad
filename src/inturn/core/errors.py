"""Every exception that inturn raises on purpose."""

from collections.abc import Sequence
from typing import Any


class InturnError(Exception):
    """The base of inturn's errors. Its text is fit to show to the person who caused it.

    Every one can be copied and pickled. Its `ticket`, if it has one, keeps only `type`, `key` and `id` in a pickle.
    """

    def __reduce__(self) -> tuple[Any, ...]:
        # The default calls the class with `args`, which fails for a subclass that takes other parameters.
        return _rebuild, (type(self), self.args), self.__dict__


def _rebuild(kind: type[InturnError], args: tuple[Any, ...]) -> InturnError:
    error = kind.__new__(kind)
    error.args = args
    return error


class Refused(InturnError):
    """Raised by a handler to say no, and by `ask` to pass that on.

    A refusal is an outcome, not a failure: the turn's changes are dropped and it is never retried. A subclass is
    raised as itself wherever that class has been imported, and otherwise as its nearest base that has.
    Its own attributes come back like details, if they can be stored.

    Args:
        code: A short name for the reason, which callers can compare.
        details: Values that explain it. Callers read them from the dict `details`.

    Attributes:
        outcomes: If a workflow's `gather` raised it, the reply or the refusal of each of its messages.

    Example:
        raise Refused("insufficient_funds", short_by=amount - self.balance)
    """

    outcomes: Sequence[Any] = ()

    def __init__(self, code: str, /, **details: Any) -> None:
        super().__init__(code)
        self.code = code
        self.details = details

    def __str__(self) -> str:
        details = ", ".join(f"{name}={value}" for name, value in self.details.items())
        return f"{self.code} ({details})" if details else str(self.code)


class Erased(Refused):
    """The message's key was erased, so its reply is gone. A repeat of its id has no effect.

    Its `code` is "erased". Unlike other refusals, the message may have had its effect before the erase.
    """

    def __init__(self) -> None:
        super().__init__("erased")

    def __str__(self) -> str:
        return "erased: the key's data was removed, with the outcome of this message. It does not run again"


class IdConflict(InturnError):
    """The actor already has another message with this id. Nothing was changed."""


class DeadLettered(InturnError):
    """A message used up its attempts. An operator can retry or skip it.

    Args:
        text: What the error prints.
        ticket: The dead letter's own ticket.
        traceback: Its last failure.
    """

    def __init__(self, text: str, ticket: Any, traceback: str) -> None:
        super().__init__(text)
        self.ticket = ticket
        self.traceback = traceback


class Timeout(InturnError, TimeoutError):
    """A wait ran out. The message may still run.

    A wait follows the monotonic clock. Timers and back-offs are stored, and follow the time of day.

    Args:
        text: What the error prints.
        ticket: Waits for the message again. It is None if the wait was not for one message.

    Attributes:
        unconfirmed: Whether the time ran out before the store had accepted the message. Send it again then.
    """

    unconfirmed = False

    def __init__(self, text: str, ticket: Any = None) -> None:
        super().__init__(text)
        self.ticket = ticket


class InvalidValue(InturnError, ValueError):
    """A key, id, argument, reply or state is not what its declaration asks for. Nothing was stored."""


class LimitExceeded(InvalidValue):
    """A value is past one of inturn's limits. Nothing was stored."""


class DefinitionError(InturnError, TypeError):
    """An actor class, a handler or an app is declared wrongly."""


class StoreError(InturnError):
    """The store cannot be opened, read or written."""


class NotUnderstood(StoreError):
    """Something stored was written for other code: an unknown name, a newer version or a changed shape."""
