"""What changes when a function serves a request: no caller is local, time is short, and an answer is one piece."""

import asyncio
import json
import logging
import time

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from inturn.web.exchange import DEADLINE
from inturn.web.responses import problem, problem_of
from inturn.web.serving.guard import Access

SHORTEST_TOKEN = 16
# Lambda allows 6 MB with the headers, after it has put the body in JSON.
ANSWER_BYTES = 6_000_000


class Serverless:
    """ASGI middleware for one request.

    Args:
        app: The app that answers.
        token: The bearer token that callers need. None if IAM checks them.
        read_token: A second token, which may only read. None if there is none.
        is_signed: Whether IAM has checked this caller.
        has_pages: Whether `app` is inturn's own. Its static pages hold no data, and a browser must load them
            before it can ask for the token.
    """

    def __init__(
        self, app: ASGIApp, *, token: str | None, read_token: str | None, is_signed: bool, has_pages: bool
    ) -> None:
        self._app, self._is_signed, self._has_pages = app, is_signed, has_pages
        self._token, self._read_token = token, read_token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            self._check_caller(request)
            response = await self._answer(scope, await request.body())
        except HTTPException as error:
            response = problem_of(error)
        await response(scope, receive, send)

    def _check_caller(self, request: Request) -> None:
        token, path = self._token, request.scope["path"]
        if token is None:
            # Rule: without a token, only a caller that IAM has checked gets an answer.
            # Test: test_without_a_token_only_a_signed_request_is_answered
            if not self._is_signed:
                raise HTTPException(403, "this function takes only requests that are signed for AWS IAM")
            return
        _check_secret("INTURN_TOKEN", token)
        if self._read_token is not None:
            _check_secret("INTURN_READ_TOKEN", self._read_token)
            if self._read_token == token:
                raise HTTPException(503, "the secret INTURN_READ_TOKEN must differ from INTURN_TOKEN")
        if not (self._has_pages and (path == "/" or path.startswith("/static/"))):
            access = Access(token, (), own_auth=False, read_token=self._read_token or "")
            access.check_caller(request)
            access.limit_reader(request.scope)

    async def _answer(self, scope: Scope, body: bytes) -> Response:
        """Run the app to its end, or to the deadline, and return what it answered."""
        inbox: asyncio.Queue[Message] = asyncio.Queue()
        inbox.put_nowait({"type": "http.request", "body": body, "more_body": False})
        sent: list[Message] = []

        def is_complete() -> bool:
            return len(sent) > 1 and not sent[-1].get("more_body")

        async def collect(message: Message) -> None:
            sent.append(message)
            if is_complete():
                inbox.put_nowait({"type": "http.disconnect"})

        task = asyncio.ensure_future(self._app(scope, inbox.get, collect))
        await asyncio.wait([task], timeout=max(0, scope[DEADLINE] - time.monotonic()))
        if not task.done():
            task.cancel()
        elif error := task.exception():
            logging.getLogger("inturn").error("the request failed", exc_info=error)
        if not is_complete():
            return (
                problem(500, "the server failed; its log has the traceback") if task.done() else _too_slow()
            )
        content = b"".join(message.get("body", b"") for message in sent[1:])
        if _size_in_json(content) > ANSWER_BYTES:
            return problem(
                502,
                "the answer is larger than the 6 MB that a Lambda function can return. Ask for less, with a "
                "lower `limit`, or use `inturn serve` or the command line",
            )
        response = Response(content, sent[0]["status"])
        response.raw_headers = list(sent[0].get("headers", ()))
        return response


def _check_secret(name: str, token: str) -> None:
    # Rule: an empty or short token opens nothing.
    # Test: test_an_empty_or_short_token_opens_nothing
    if len(token) < SHORTEST_TOKEN or not (token.isascii() and token.isprintable()):
        raise HTTPException(
            503, f"the secret {name} must hold at least {SHORTEST_TOKEN} printable ASCII characters"
        )


def _too_slow() -> Response:
    return problem(
        504,
        "a Lambda function cannot wait this long, and what was asked for may still happen. For a message, send it "
        "again with the same Idempotency-Key and `Prefer: respond-async`, then poll its ticket. For other long "
        "work, use an actor, `inturn serve` or the command line",
    )


def _size_in_json(content: bytes) -> int:
    """The larger of the two ways in which a body can travel: as base64, or as escaped text."""
    as_base64 = len(content) * 4 // 3
    try:
        return max(as_base64, len(json.dumps(content.decode())))
    except UnicodeDecodeError:
        return as_base64
