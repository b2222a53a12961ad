"""The routes that send a message, wait for one, or revive a dead letter."""

import asyncio
import codecs
import re
from contextlib import suppress
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import Response

from inturn import (
    DeadLettered,
    IdConflict,
    InturnError,
    Message,
    NotUnderstood,
    StoreError,
    Timeout,
    toolkit,
)
from inturn.toolkit import DEFAULT_TIMEOUT, HandlerSpec, Ref, limits
from inturn.web.api import shapes
from inturn.web.exchange import Exchange, NoQuery, header_values
from inturn.web.extension import extensions_of
from inturn.web.responses import json_response, problem_of

# Room for a message at its own limit, with every character escaped.
BODY = limits.Limit("a request's body", 8 * limits.MESSAGE.most, "bytes")
# How long the store may take to accept a message: one that is only sent, and one whose wait has run out.
_CONFIRM_SECONDS, _CONFIRM_AFTER_WAIT_SECONDS = 30, 3


async def call(exchange: Exchange, _: NoQuery) -> Response:
    spec = _public_handler(exchange)
    body = await exchange.body(BODY)
    message = spec.from_json(exchange.key, body.removeprefix(codecs.BOM_UTF8) or b"{}")
    given = exchange.header("Idempotency-Key")
    id = toolkit.new_id(exchange.system) if given is None else given
    members: dict[str, Any] = {"id": id, "ticket": exchange.ticket_url(id)}
    wait = _preferred_wait(b",".join(header_values(exchange.request.scope, b"prefer")).decode("latin-1"))
    try:
        if not wait:
            return _accepted(exchange, id, replayed=await _store(exchange, message, id, _CONFIRM_SECONDS))
        checks = [await extension.before_call(exchange, message) for extension in extensions_of(exchange)]
        try:
            asked = await toolkit.ask(exchange.awaitable, message, id, wait)
        except Timeout as timeout:
            # A 202 promises that the message is durable. And nobody may read its receipt now, so one that the
            # store cannot see yet is sent again as a plain send, which leaves a dead letter if its id is another's.
            if timeout.unconfirmed or not await timeout.ticket.receipt():
                await _store(exchange, message, id, _CONFIRM_AFTER_WAIT_SECONDS)
            return _accepted(exchange, id, str(timeout), replayed=timeout.ticket.replayed)
    except (DeadLettered, IdConflict, StoreError) as error:
        if isinstance(error, DeadLettered) and error.ticket.replayed:
            members["replayed"] = True
        return problem_of(error, **members)
    if asked.replayed or any(check(asked.refusal) for check in checks if check):
        members["replayed"] = True
    if asked.refusal is not None:
        return problem_of(asked.refusal, **members)
    return json_response({"reply": asked.reply} | members)


async def ticket(exchange: Exchange, query: shapes.TicketQuery) -> Response:
    """The outcome of a message: 202 until it has one."""
    ticket = exchange.awaitable.ticket(exchange.type, exchange.key, query.id)
    receipt = await ticket.receipt()
    if receipt is None and toolkit.sees_waiting_mail(exchange.system):
        raise unknown_message(exchange, query.id)
    if query.wait and (receipt is None or receipt.status in ("waiting", "deferred")):
        with suppress(InturnError):  # the receipt tells the outcome
            await ticket.result(query.wait)
        receipt = await ticket.receipt()
    if receipt is None or receipt.status in ("waiting", "deferred"):
        return _accepted(exchange, query.id)
    return json_response(receipt.as_dict())


async def retry(exchange: Exchange, query: shapes.MessageQuery) -> Response:
    """Give a dead letter fresh attempts."""
    return await _revive(exchange, query.id, skip=False)


async def skip(exchange: Exchange, query: shapes.MessageQuery) -> Response:
    """Give up a dead letter for good."""
    return await _revive(exchange, query.id, skip=True)


def unknown_message(exchange: Exchange, id: str) -> HTTPException:
    later = (
        ""
        if toolkit.sees_waiting_mail(exchange.system)
        else "; on AWS, a message shows once it has had its turn"
    )
    return HTTPException(404, f"nothing is known of {Ref(exchange.type, exchange.key, id)}{later}")


async def _revive(exchange: Exchange, id: str, *, skip: bool) -> Response:
    ref = Ref(exchange.type, exchange.key, id)
    receipt = await exchange.awaitable.ticket(*ref).receipt()
    if receipt is None:
        raise unknown_message(exchange, id)
    if receipt.status != "dead":
        raise HTTPException(409, f"{ref} is not a dead letter: it is {receipt.status}")
    await (exchange.awaitable.skip if skip else exchange.awaitable.retry)(*ref)
    return _accepted(exchange, id)


def _public_handler(exchange: Exchange) -> HandlerSpec:
    try:
        return toolkit.handler_spec(
            exchange.system, exchange.type, exchange.request.path_params["handler"], public=True
        )
    except NotUnderstood as error:
        exchange.check_type()
        raise HTTPException(404, str(error)) from None


def _preferred_wait(prefer: str) -> float:
    """Seconds to wait for the turn. As RFC 7240 asks, a preference that is not understood is ignored."""
    if not prefer:
        return DEFAULT_TIMEOUT
    if wait := re.search(r'(?:^|[,;])\s*wait\s*=\s*"?([0-9]+)', prefer, re.IGNORECASE):
        return min(float(wait[1]), shapes.LONGEST_WAIT_SECONDS)
    return 0 if "respond-async" in prefer.lower() else DEFAULT_TIMEOUT


async def _store(exchange: Exchange, message: Message[Any], id: str, seconds: float) -> bool:
    """Once the message is durable, return whether it is seen to be a repeat. It may raise IdConflict."""
    try:
        ticket = await asyncio.wait_for(exchange.awaitable.send(message, id), seconds)
    except TimeoutError:
        raise StoreError(
            "the store did not confirm the message, and it may still run. Send it again with the same id"
        ) from None
    await ticket.receipt()
    return ticket.replayed


def _accepted(exchange: Exchange, id: str, detail: str = "", *, replayed: bool = False) -> Response:
    body: shapes.Accepted = {"id": id, "ticket": exchange.ticket_url(id), "status": "waiting"}
    if detail:
        body["detail"] = detail
    if replayed:
        body["replayed"] = True
    return json_response(body, 202, {"Location": body["ticket"]})
