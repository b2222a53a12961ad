"""The HTTP Lambda: serves the API and the inspector, or the user's own ASGI app, behind a function URL."""

import os
import pkgutil
import time
from functools import cache
from typing import Any
from urllib.parse import unquote

from mangum import Mangum
from mangum.protocols import LifespanCycle

from inturn.app import AWS_SCHEME, load_app
from inturn.engines.aws.environment import (
    HTTP_APP_VARIABLE,
    READ_TOKEN_SECRET,
    TOKEN_SECRET,
    TOKEN_SECRETS,
    load_secrets,
    read_secret,
    secret_arns,
)
from inturn.engines.aws.settings import Settings
from inturn.web import create_app
from inturn.web.exchange import DEADLINE
from inturn.web.responses import problem
from inturn.web.serving.serverless import Serverless

# How long a token is used before it is read again, so that one that was replaced stops working.
TOKEN_SECONDS = 300
# The time that is kept back to answer before Lambda ends the invocation.
_RESERVE_SECONDS = 3


def handler(event: dict[str, Any], context: Any) -> dict[str, Any]:
    return _front().handle(event, context)


@cache
def _front() -> "Front":
    load_secrets()
    if target := os.environ.get(HTTP_APP_VARIABLE):
        return Front(pkgutil.resolve_name(target), has_pages=False)
    settings = Settings.from_environment()
    system = load_app(settings.app).open(AWS_SCHEME + settings.stack, run=False)
    # `Serverless` checks every caller, and a function URL answers to one host name only.
    return Front(create_app(system, token="", read_token="", hosts=["*"], own_auth=True), has_pages=True)


class Front:
    """Turns a function URL's event into a request for an ASGI app, by way of Mangum."""

    def __init__(self, app: Any, *, has_pages: bool) -> None:
        self._app, self._has_pages = app, has_pages
        self._tokens: dict[str, str] = {}  # by the name of the secret
        self._tokens_read_at = 0.0
        self._adapter = Mangum(self._serve, lifespan="off")
        # Mangum would start and stop the app for each request. A server starts it once, and so does this.
        self._lifespan = LifespanCycle(app, "auto")
        self._lifespan.__enter__()

    def handle(self, event: dict[str, Any], context: Any) -> dict[str, Any]:
        if not self._tokens or time.time() - self._tokens_read_at > TOKEN_SECONDS:
            arns = {name: arn for name, arn in secret_arns().items() if name in TOKEN_SECRETS}
            self._tokens = {name: read_secret(name, arn).strip() for name, arn in arns.items()}
            self._tokens_read_at = time.time()
        return self._adapter(event, context)

    async def _serve(self, scope: Any, receive: Any, send: Any) -> None:
        event, seconds = scope["aws.event"], scope["aws.context"].get_remaining_time_in_millis() / 1000
        # Mangum gives no raw path. Without it, two keys that are not UTF-8 could not be told apart.
        scope |= {"path": unquote(event["rawPath"]), "raw_path": event["rawPath"].encode()}
        scope["state"] = dict(self._lifespan.lifespan_state)
        scope[DEADLINE] = time.monotonic() + seconds - _RESERVE_SECONDS
        # A URL without IAM names no caller. That happens for a moment when a deploy takes the token away.
        is_signed = bool((event["requestContext"].get("authorizer") or {}).get("iam"))
        app = self._app
        # Rule: a body that the function URL has changed is refused. Two names could have become one.
        # Test: test_a_body_that_was_changed_on_its_way_is_refused
        if _has_lost_bytes(event):
            app = problem(
                415,
                "the body is not UTF-8, and a function URL changes such text. Send it with "
                "`Content-Type: application/octet-stream`",
            )
        guarded = Serverless(
            app,
            token=self._tokens.get(TOKEN_SECRET),
            read_token=self._tokens.get(READ_TOKEN_SECRET),
            is_signed=is_signed,
            has_pages=self._has_pages,
        )
        await guarded(scope, receive, send)


def _has_lost_bytes(event: dict[str, Any]) -> bool:
    """A body whose type says text comes as text, with U+FFFD for what was not UTF-8. That also changes its length."""
    body = event.get("body") or ""
    if event.get("isBase64Encoded") or "\ufffd" not in body:
        return False
    return bool(event["headers"].get("content-length") != str(len(body.encode())))
