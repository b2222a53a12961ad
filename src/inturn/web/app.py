"""The ASGI app: its routes, and the checks that run before every endpoint."""

import inspect
import os
import re
import time
from collections.abc import Iterable
from urllib.parse import quote

from starlette import routing
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from inturn import AsyncSystem, InturnError, InvalidValue, System, toolkit
from inturn.web import api, inspector
from inturn.web.api import openapi
from inturn.web.api.metrics import Metrics
from inturn.web.exchange import Exchange, NoQuery, Route
from inturn.web.extension import load_extensions
from inturn.web.inspector import assets
from inturn.web.responses import json_response, problem, problem_of
from inturn.web.serving.guard import Access, Guard


def create_app(
    system: System | AsyncSystem,
    *,
    token: str | None = None,
    hosts: Iterable[str] = (),
    own_auth: bool = False,
    read_token: str | None = None,
) -> Starlette:
    """The API and the inspector of a store, to serve or to mount under any prefix.

    Args:
        system: The store, which the caller opens and closes. An `AsyncSystem` may be opened later, before the
            first request.
        token: The bearer token, by default `$INTURN_TOKEN`. Without any token, only this machine may call,
            and not through a proxy.
        hosts: The names that it answers to beside loopback's, or `"*"`. They need a token or `own_auth`.
        own_auth: The surrounding app checks callers, so other machines need no token.
        read_token: A bearer token that may only read, by default `$INTURN_READ_TOKEN`.

    Returns:
        An ASGI app.

    Raises:
        InvalidValue: A token or a host is malformed, the tokens are equal, or `hosts` has nothing to guard it.
    """
    if not isinstance(system, System | AsyncSystem):
        raise InvalidValue(f"expected what `app.open` or `app.open_async` returns, not {system!r:.80}")
    token = os.environ.get("INTURN_TOKEN", "") if token is None else token
    read_token = os.environ.get("INTURN_READ_TOKEN", "") if read_token is None else read_token
    access, metrics = Access(token, hosts, own_auth, read_token), Metrics()
    awaitable = AsyncSystem(system) if isinstance(system, System) else system
    extensions = load_extensions(system.actor_types)

    def document(exchange: Exchange, _: NoQuery) -> object:
        root = quote(exchange.request.scope.get("root_path", ""))
        return openapi.document(
            toolkit.types_of(exchange.system), routes, root=root, has_token=access.has_token
        )

    routes = [
        *api.ROUTES,
        Route("GET", "/metrics", metrics.metrics, NoQuery, {200: str}),
        Route("GET", "/openapi.json", document, needs_token=False),
        *inspector.ROUTES,
        *(route for extension in extensions for route in extension.routes()),
    ]
    app = Starlette(
        routes=[
            *(_guarded(route, awaitable, access, metrics) for route in routes),
            *assets.routes(extensions),
        ],
        middleware=[Middleware(Guard, access=access)],
        exception_handlers={HTTPException: _explain, Exception: _explain},
    )
    app.state.extensions = extensions
    app.router.redirect_slashes = False  # a slash at the end of a key is part of the key
    return app


def _guarded(route: Route, system: AsyncSystem, access: Access, metrics: Metrics) -> routing.Route:
    endpoint = route.endpoint
    is_async = inspect.iscoroutinefunction(endpoint)

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        start, request = time.perf_counter(), Request(scope, receive, send)
        try:
            if route.needs_token:
                access.check_caller(request)
            exchange = Exchange(request, system)
            query = exchange.query(route.query)
            answer = await (
                endpoint(exchange, query) if is_async else run_in_threadpool(endpoint, exchange, query)
            )
            response = answer if isinstance(answer, Response) else json_response(answer)
        except (HTTPException, InturnError) as error:
            response = problem_of(error)
        except ClientDisconnect:
            response = problem(400, "the body was cut short, so nothing was sent")
        metrics.count(endpoint.__name__, response.status_code, time.perf_counter() - start)
        await response(scope, receive, send)

    path = route.path.replace("{key}", "{key:path}")
    made = routing.Route(path, respond, methods=[route.method], name=endpoint.__name__)
    made.app = respond  # without Starlette's wrapper, which handles exceptions as the app's middleware does
    # Starlette's pattern stops at a line break, and drops one at the end; a key may hold them.
    made.path_regex = re.compile(made.path_regex.pattern.removesuffix("$") + r"\Z", re.DOTALL)
    return made


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException) and error.status_code in (404, 405):
        return problem(error.status_code, "there is no such route; /openapi.json lists them", error.headers)
    return problem_of(error)
