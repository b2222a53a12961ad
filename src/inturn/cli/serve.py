"""`inturn serve`."""

import gc
import os
from typing import Annotated

import typer

from inturn.app import require_extra
from inturn.cli.common import DEFAULT_STORE, AppOption, StoreOption, open_store, plain
from inturn.core.errors import InvalidValue

commands = typer.Typer()


@commands.command()
def serve(
    app: AppOption = None,
    store: StoreOption = DEFAULT_STORE,
    host: Annotated[
        str, typer.Option("--host", metavar="ADDRESS", help="Any but loopback needs $INTURN_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option("--port", metavar="PORT", min=0, max=65535, help="0 takes a free one.")
    ] = 8000,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(
            "--allow-host", metavar="NAME", help="A name to answer to, as behind a proxy. Repeatable."
        ),
    ] = None,
) -> None:
    """Serve the HTTP API and the inspector, and take turns.

    $INTURN_TOKEN sets a bearer token, which every route that reads or changes data then needs.
    $INTURN_READ_TOKEN sets a second one, which may only read.
    """
    require_extra("web", "starlette", "uvicorn")
    from inturn.web import create_app, guard, server

    token = os.environ.get("INTURN_TOKEN", "").strip()
    is_local = guard.is_loopback(host)
    if not (is_local or token or os.environ.get("INTURN_READ_TOKEN", "").strip()):
        raise InvalidValue(
            f"anyone who can reach {host!r} could read and change the store. Set INTURN_TOKEN to a long "
            "secret, or leave out --host to serve this machine alone"
        )
    # Only the operator knows the names of a public address, and a page that borrows one lacks the token.
    hosts = allow_host or ([] if is_local else [guard.ANY_HOST])
    with server.listen(host, port) as listener, open_store(store, app) as system:
        uvicorn = server.server_for(create_app(system, token=token, hosts=hosts))
        server.stop_on_signals(uvicorn)
        print(plain(f"Serving {store} at {server.url_of(listener)}/ (Ctrl-C stops it)"), flush=True)
        gc.freeze()  # so that no collection goes through all the imported modules again
        uvicorn.run([listener])
