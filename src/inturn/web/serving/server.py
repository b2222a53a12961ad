"""Serving the app with uvicorn, for `inturn serve`."""

import signal
import socket

import uvicorn
from starlette.types import ASGIApp

from inturn import InturnError, toolkit

_GRACE_SECONDS = 5


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:
        raise InturnError(
            f"cannot listen on {host} port {port}: {error}. Try another --host or --port"
        ) from None
    # Connections inherit this. Without it, each answer on a kept connection waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_for(app: ASGIApp) -> uvicorn.Server:
    """Uvicorn uses uvloop and httptools if they are installed, as the [web] extra has them."""
    if toolkit.is_tracing():  # so that turns join the trace of the request that caused them
        from starlette.middleware.opentelemetry import OpenTelemetryMiddleware

        app = OpenTelemetryMiddleware(app)
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    return uvicorn.Server(config)


def stop_on_signals(server: uvicorn.Server) -> None:
    """Uvicorn raises a signal again once it has stopped, which would end the process with the store open."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
