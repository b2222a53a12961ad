"""Makes an asyncio method from a blocking one, with the same parameters, types and docstring.

Choose by what the blocking method returns:

    status = awaited(System.status)              # a value
    retry = awaited(System.retry)                # a ticket, which becomes an AsyncTicket
    dead_letters = iterated(System.dead_letters) # an iterator

The blocking method runs in a thread. It is looked up by name at each call, so a subclass may override it.
"""

from __future__ import annotations

import asyncio
import functools
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, overload

from inturn.client.ticket import Ticket
from inturn.core.errors import DeadLettered, Timeout

P = ParamSpec("P")
T = TypeVar("T")
K = TypeVar("K", covariant=True)
F = TypeVar("F", bound=Callable[..., Any])

PAGE = 1000  # items that pass between a thread and the event loop at once
_FIRST_PAGE = 32  # since many callers want only the first few


class Face(Protocol[K]):
    """An asyncio class that stands for a blocking one. `K` is its kind of ticket."""

    @property
    def _blocking(self) -> object: ...

    def _async_ticket(self, ticket: Ticket[Any]) -> K: ...


@overload
def awaited(
    method: Callable[Concatenate[Any, P], Ticket[Any]],
) -> Callable[Concatenate[Face[K], P], Coroutine[Any, Any, K]]: ...
@overload
def awaited(
    method: Callable[Concatenate[Any, P], T],
) -> Callable[Concatenate[Face[object], P], Coroutine[Any, Any, T]]: ...
def awaited(method: Callable[..., Any]) -> Callable[..., Any]:
    """The asyncio method for one that returns a value or a ticket."""

    @functools.wraps(method)
    async def call(self: Face[object], /, *args: Any, **kwargs: Any) -> Any:
        with async_tickets(self):
            result = await asyncio.to_thread(getattr(self._blocking, method.__name__), *args, **kwargs)
        return self._async_ticket(result) if isinstance(result, Ticket) else result

    return call


def iterated(
    method: Callable[Concatenate[Any, P], Iterator[T]],
    *,
    page: int = PAGE,
    check: Callable[..., object] | None = None,
    call_at_once: bool = False,
) -> Callable[Concatenate[Face[object], P], AsyncIterator[T]]:
    """The asyncio method for one that returns an iterator.

    Args:
        method: The blocking method. It is called in a thread, when the first item is wanted.
        page: The most items that are read ahead. Give 1 if making an item changes the store.
        check: Is called with the arguments on the event loop, so that a bad one raises before the `async for`.
        call_at_once: Call `method` itself for that purpose. It must not read the store until it is iterated.
    """

    @functools.wraps(method)
    def call(self: Face[object], /, *args: Any, **kwargs: Any) -> AsyncIterator[T]:
        if check:
            check(*args, **kwargs)
        start = functools.partial(getattr(self._blocking, method.__name__), *args, **kwargs)
        return _in_pages(start() if call_at_once else _when_wanted(start), page)

    return call


@contextmanager
def async_tickets(face: Face[object]) -> Iterator[None]:
    """Give an error that passes through an asyncio ticket in place of its blocking one."""
    try:
        yield
    except (DeadLettered, Timeout) as error:
        if isinstance(error.ticket, Ticket):
            error.ticket = face._async_ticket(error.ticket)
        raise


def documented_as(method: Callable[..., Any]) -> Callable[[F], F]:
    """Give the blocking method's docstring to an asyncio method that is written by hand."""

    def copy(function: F) -> F:
        function.__doc__ = method.__doc__
        return function

    return copy


def _when_wanted(start: Callable[[], Iterator[T]]) -> Iterator[T]:
    yield from start()


async def _in_pages(items: Iterator[T], most: int) -> AsyncIterator[T]:
    size = min(_FIRST_PAGE, most)
    while page := await asyncio.to_thread(list, islice(items, size)):
        for item in page:
            yield item
        size = min(size * 2, most)
