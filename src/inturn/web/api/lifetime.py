"""The routes that pause a key, cancel a message, and remove data."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, TypedDict

from msgspec import Meta
from starlette.exceptions import HTTPException

from inturn import InvalidValue, LimitExceeded, Timeout
from inturn.web.api import shapes
from inturn.web.exchange import Exchange, NoQuery, Route


class CancelQuery(shapes.MessageQuery):
    handler: Annotated[str, Meta(description="Its handler. Needed for a delayed message on AWS.")] = ""


class Paused(TypedDict):
    """`changed` is false if the key was in that condition already."""

    paused: bool
    changed: bool


class Cancellation(TypedDict):
    """`cancelled` is false if the message's turn came first."""

    cancelled: bool


class Erasure(TypedDict):
    erased: bool


class Pruned(TypedDict):
    """How many turns were removed, by type."""

    pruned: dict[str, int]


def pause(exchange: Exchange, _: NoQuery) -> Paused:
    """Pause a key: its messages wait, in order."""
    with _operating(exchange):
        return {"paused": True, "changed": exchange.system.pause(exchange.type, exchange.key)}


def resume(exchange: Exchange, _: NoQuery) -> Paused:
    """Let a paused key take turns again."""
    with _operating(exchange):
        return {"paused": False, "changed": exchange.system.resume(exchange.type, exchange.key)}


def cancel(exchange: Exchange, query: CancelQuery) -> Cancellation:
    """Withdraw a message that waits."""
    with _operating(exchange):
        handler = query.handler or None
        return {"cancelled": exchange.system.cancel(exchange.type, exchange.key, query.id, handler=handler)}


def erase(exchange: Exchange, _: NoQuery) -> Erasure:
    """Remove a key's data for good."""
    with _operating(exchange):
        exchange.system.erase(exchange.type, exchange.key)
    return {"erased": True}


def prune(exchange: Exchange, _: NoQuery) -> Pruned:
    """Delete the receipts that are older than their type's `retain`."""
    with _as_problems():
        return {"pruned": exchange.system.prune()}


@contextmanager
def _operating(exchange: Exchange) -> Iterator[None]:
    exchange.check_type()
    with _as_problems():
        yield


@contextmanager
def _as_problems() -> Iterator[None]:
    try:
        yield
    except LimitExceeded:
        raise
    except InvalidValue as error:
        raise HTTPException(409, str(error)) from None
    except Timeout as error:
        raise HTTPException(504, str(error)) from None


ROUTES = (
    Route("POST", "/pause/{type}/{key}", pause, NoQuery, {200: Paused}, problems=(504,)),
    Route("POST", "/resume/{type}/{key}", resume, NoQuery, {200: Paused}, problems=(504,)),
    Route("POST", "/cancel/{type}/{key}", cancel, CancelQuery, {200: Cancellation}, problems=(504,)),
    Route("POST", "/erase/{type}/{key}", erase, NoQuery, {200: Erasure}, problems=(504,)),
    Route("POST", "/prune", prune, NoQuery, {200: Pruned}, problems=(504,)),
)
