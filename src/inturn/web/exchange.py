"""One request as an endpoint sees it, and the description of a route."""

import re
from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar, get_origin, get_type_hints
from urllib.parse import quote, quote_plus, unquote_to_bytes

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import Scope

from inturn import AsyncSystem, InvalidValue, LimitExceeded, System
from inturn.toolkit import limits

Q = TypeVar("Q")

# The key of the scope that holds when the request must be answered.
DEADLINE = "inturn.deadline"
# Stands in the path for a key that is given as `?key=`.
KEY_ELSEWHERE = "-"
_PERCENT = ord("%")  # bytes are searched for a number much more quickly than for bytes


class NoQuery(msgspec.Struct):
    """The query of a route that takes none."""


class Route(NamedTuple):
    """One route. The token, `Host` and `Origin` are checked before its endpoint runs.

    Attributes:
        method: A route that changes anything must not be a GET, since the read token may call every GET.
        path: `{type}` and `{key}` in it become `exchange.type` and `exchange.key`.
        endpoint: `endpoint(exchange, query)` returns a Starlette Response or a value for JSON. A plain function
            runs in a thread. An `InturnError` or an `HTTPException` becomes a problem+json answer.
        query: The `msgspec.Struct` that the query is read as.
        answers: The body's type, by status. Only a route that has some is in the OpenAPI document.
        needs_token: False for a route that anyone may call.
        problems: For the OpenAPI document: its error statuses beyond the usual ones.
        media_types: For the OpenAPI document: what it can answer with beside JSON.
    """

    method: str
    path: str
    endpoint: Callable[["Exchange", Any], Any]
    query: type[msgspec.Struct] = NoQuery
    answers: dict[int, Any] = {}
    needs_token: bool = True
    problems: tuple[int, ...] = ()
    media_types: tuple[str, ...] = ()


def header_values(scope: Scope, name: bytes) -> list[bytes]:
    """The values of the header with this name in lower case. It is several times quicker than `request.headers`."""
    values = []
    for other, value in scope["headers"]:
        if other == name:
            values.append(value)
    return values


class Exchange:
    """A request with its store, as an endpoint gets it.

    Attributes:
        request: Starlette's.
        awaitable: The store, for an async endpoint.
    """

    def __init__(self, request: Request, awaitable: AsyncSystem) -> None:
        self.request, self.awaitable = request, awaitable
        scope = request.scope
        query = scope.get("query_string")
        # Servers replace what is not UTF-8, and two keys would then be one.
        for data in (scope.get("raw_path"), query):
            if data and (_PERCENT in data or not data.isascii()):
                _utf8(unquote_to_bytes(data), "the URL")
        self._path: dict[str, str] = scope.get("path_params", {})
        self._has_query = bool(query)

    @property
    def system(self) -> System:
        """The store, for an endpoint that runs in a thread."""
        return self.awaitable.sync

    @property
    def deadline(self) -> float | None:
        """In a Lambda function, when the request must be answered, by `time.monotonic`. Nothing runs after that."""
        deadline: float | None = self.request.scope.get(DEADLINE)
        return deadline

    @property
    def type(self) -> str:
        """The actor type in the path."""
        return self._path["type"]

    @property
    def key(self) -> str:
        """The key in the path, or in `?key=`."""
        in_path = self._path["key"]
        if not self._has_query or (given := self.request.query_params.get("key")) is None:
            return in_path
        if in_path != KEY_ELSEWHERE:
            raise InvalidValue(
                f"the key is given twice. With ?key=, put {KEY_ELSEWHERE} in its place in the path"
            )
        return given

    def check_type(self) -> None:
        """Answer 404 unless the App has the type in the path."""
        if self.type not in (types := self.awaitable.actor_types):
            raise HTTPException(404, f"there is no actor type {self.type!r}; there are {', '.join(types)}")

    def query(self, shape: Callable[..., Q]) -> Q:
        """Read the query.

        Args:
            shape: A `msgspec.Struct`. A field that is a list may be given several times.

        Raises:
            InvalidValue: The query does not fit it.
        """
        if shape is NoQuery:
            return shape()
        given: dict[str, Any] = dict(self.request.query_params) if self._has_query else {}
        for name in given.keys() & _lists_in(shape) if given else ():
            given[name] = self.request.query_params.getlist(name)
        try:
            query: Q = msgspec.convert(given, shape, strict=False)
        except msgspec.ValidationError as error:
            raise InvalidValue(f"the query: {error}") from None
        return query

    def header(self, name: str) -> str | None:
        """A header's value, if the request has it.

        Args:
            name: In any letter case.

        Raises:
            InvalidValue: It is given twice, or is not UTF-8.
        """
        values = header_values(self.request.scope, name.lower().encode())
        if len(values) > 1:
            raise InvalidValue(f"{name} is given {len(values)} times; give it once")
        return _utf8(values[0], name) if values else None

    async def body(
        self, limit: limits.Limit, write: Callable[[bytes], Awaitable[object]] | None = None
    ) -> bytes:
        """Read the body.

        Args:
            limit: Of its size.
            write: If given, each part goes there as it arrives, and none is returned.

        Raises:
            LimitExceeded: It is too large.
        """
        declared = header_values(self.request.scope, b"content-length")
        if declared and declared[0].isdigit():
            limit.check(int(declared[0]))
        receive, chunks, size, has_more = self.request.receive, [], 0, True
        while has_more:
            message = await receive()
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            if message["type"] != "http.request":
                continue
            chunk, has_more = message.get("body", b""), message.get("more_body", False)
            if (size := size + len(chunk)) > limit.most:
                raise LimitExceeded(
                    f"the limit on {limit.what} is {limit.most:,} {limit.unit}, and this is more"
                )
            if write:
                await write(chunk)
            else:
                chunks.append(chunk)
        return b"".join(chunks)

    def ticket_url(self, id: str) -> str:
        """Where to ask for the outcome of a message to the actor in the path.

        Args:
            id: The message's.
        """
        key, query = self.key, f"id={_in_query(id)}"
        if key in (".", "..") or not key.isprintable():
            key, query = KEY_ELSEWHERE, f"{query}&key={_in_query(key)}"
        return f"{_tickets_of(self.request.scope.get('root_path', ''), self.type)}/{_in_path(key)}?{query}"


@lru_cache(maxsize=256)
def _lists_in(shape: Any) -> set[str]:
    return {name for name, hint in get_type_hints(shape).items() if get_origin(hint) is list}


# Every call's answer has a URL, and its parts seldom need quoting, which is slow.
_needs_no_quoting = re.compile(r"[A-Za-z0-9_.~-]*").fullmatch


@lru_cache(maxsize=64)
def _tickets_of(root: str, type: str) -> str:
    return f"{quote(root.rstrip('/'))}/tickets/{_in_path(type)}"


def _in_path(text: str) -> str:
    return text if _needs_no_quoting(text) else quote(text, safe="")


def _in_query(text: str) -> str:
    return text if _needs_no_quoting(text) else quote_plus(text)


def _utf8(data: bytes, what: str) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise InvalidValue(f"{what} must be UTF-8") from None
