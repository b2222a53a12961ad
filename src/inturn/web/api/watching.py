"""A key's states as server-sent events."""

import asyncio
import signal
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from itertools import count

from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from inturn import Actor, InturnError
from inturn.toolkit import encode, shown_fields
from inturn.web.exchange import Exchange, NoQuery
from inturn.web.responses import problem_of

EVENT_STREAM = "text/event-stream"
_QUIET_SECONDS = 15  # then a comment is sent, so that no proxy closes the connection


async def watch(exchange: Exchange, _: NoQuery) -> Response:
    """An actor's state now and after each change, as server-sent events. An `error` event ends them."""
    exchange.check_type()
    if exchange.deadline is not None:
        raise HTTPException(
            501,
            "a Lambda function cannot stream events. Poll /actors/{type}/{key}, or watch through `inturn serve`",
        )
    states = exchange.awaitable.watch(exchange.awaitable.actor_types[exchange.type], exchange.key)
    first = await anext(states)  # before the headers, so that an error has its own status
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    if exchange.request.method == "HEAD":
        await states.aclose()
        return Response(None, 200, headers, EVENT_STREAM)
    return StreamingResponse(_events(first, states), 200, headers, EVENT_STREAM)


async def _events(state: Actor, states: AsyncGenerator[Actor, None]) -> AsyncIterator[bytes]:
    async with aclosing(states):
        while True:
            yield b"data: " + encode(shown_fields(state)) + b"\n\n"
            step = asyncio.ensure_future(anext(states))
            try:
                for seconds in count(1):
                    if (await asyncio.wait([step], timeout=1))[0]:
                        break
                    if _server_stops():
                        return
                    if not seconds % _QUIET_SECONDS:
                        yield b":\n\n"
                state = step.result()
            except InturnError as error:
                yield b"event: error\ndata: " + bytes(problem_of(error).body) + b"\n\n"
                return
            finally:
                if step.cancel():
                    await asyncio.wait([step])


def _server_stops() -> bool:
    """Uvicorn waits for every open answer before it stops, and tells no app. Only its signal handler leads to it."""
    server = getattr(signal.getsignal(signal.SIGTERM), "__self__", None)
    return getattr(server, "should_exit", False) is True
