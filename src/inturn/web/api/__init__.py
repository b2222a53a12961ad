"""The documented routes, which every App has."""

from inturn.web.api import calls, lifetime, reads, shapes, watching
from inturn.web.exchange import NoQuery, Route

# A key may hold slashes, so it is the only part of a path that can, and ids go in the query.
ROUTES = (
    Route("POST", "/actors/{type}/{key}/{handler}", calls.call),
    Route("GET", "/actors/{type}", reads.keys, shapes.KeysQuery, {200: shapes.Keys}),
    Route("GET", "/actors/{type}/{key}", reads.actor, NoQuery, {200: shapes.ActorWithMail}),
    Route(
        "GET",
        "/watch/{type}/{key}",
        watching.watch,
        NoQuery,
        {200: None},
        problems=(501,),
        media_types=(watching.EVENT_STREAM,),
    ),
    Route("GET", "/history/{type}/{key}", reads.history, shapes.HistoryQuery, {200: shapes.History}),
    Route(
        "GET",
        "/tickets/{type}/{key}",
        calls.ticket,
        shapes.TicketQuery,
        {200: shapes.Receipt, 202: shapes.Accepted},
    ),
    Route("GET", "/traces/{type}/{key}", reads.trace, shapes.TraceQuery, {200: shapes.Trace}),
    Route("GET", "/dead-letters", reads.dead_letters, shapes.DeadLettersQuery, {200: shapes.DeadLetters}),
    Route(
        "POST", "/dead-letters/{type}/{key}/retry", calls.retry, shapes.MessageQuery, {202: shapes.Accepted}
    ),
    Route("POST", "/dead-letters/{type}/{key}/skip", calls.skip, shapes.MessageQuery, {202: shapes.Accepted}),
    *lifetime.ROUTES,
    Route("GET", "/status", reads.status, NoQuery, {200: shapes.Status}),
    Route("GET", "/health", reads.health, NoQuery, {200: shapes.Health}, needs_token=False),
)
