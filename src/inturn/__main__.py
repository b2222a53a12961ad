"""The `inturn` program: the commands for any App, with those of the ledger, the stock keeper, HTTP and AWS.

Each of these modules imports what is heavy only when one of its commands runs.
"""

import gc
import os
import sys
from typing import Annotated

from inturn import InvalidValue, apps
from inturn.apps.ledger import commands as ledger
from inturn.apps.stock import commands as stock
from inturn.cli import Call, Commands, Option, Reload, program, run_with_reloading, say
from inturn.deploy import commands as aws
from inturn.toolkit import require_extra

# `serve` is here because `cli` and `web` do not know each other.
http = Commands()


@http.add(json=None)
def serve(
    call: Call,
    host: Annotated[str, Option("ADDRESS", "Any but loopback needs $INTURN_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, Option("PORT", "0 takes a free one.", min=0, max=65535)] = 8000,
    allow_host: Annotated[
        list[str] | None,
        Option("NAME", "A name to answer to, as behind a proxy. It needs $INTURN_TOKEN. Repeatable."),
    ] = None,
    reload: Reload = False,
) -> None:
    """Serve the HTTP API and the inspector, and take turns.

    $INTURN_TOKEN sets a bearer token, which every route that reads or changes data then needs.
    $INTURN_READ_TOKEN sets a second one, which may only read.
    """
    require_extra("web", "starlette", "uvicorn")
    from inturn.web import create_app
    from inturn.web.serving import guard, server

    token = os.environ.get("INTURN_TOKEN", "").strip()
    is_local = guard.is_loopback(host)
    if not (is_local or token or os.environ.get("INTURN_READ_TOKEN", "").strip()):
        raise InvalidValue(
            f"anyone who can reach {host!r} could read and change the store. Set INTURN_TOKEN to a long "
            "secret, or leave out --host to serve this machine alone"
        )
    # Only the operator knows the names of a public address, and a page that borrows one lacks the token.
    hosts = allow_host or ([] if is_local else [guard.ANY_HOST])
    guard.Access(token, hosts, False, os.environ.get("INTURN_READ_TOKEN", ""))  # a mistake makes no store
    if reload:
        run_with_reloading(call)
        return
    listener = call.enter(server.listen(host, port))
    uvicorn = server.server_for(create_app(call.open(one_shot=False), token=token, hosts=hosts))
    server.stop_on_signals(uvicorn)
    say(f"Serving {call.store} at {server.url_of(listener)}/ (Ctrl-C stops it)")
    sys.stdout.flush()
    gc.freeze()  # so that no collection goes through all the imported modules again
    uvicorn.run([listener])


cli = program(
    "Durable actors on SQLite, PostgreSQL or AWS, with a ledger and a stock keeper on top.",
    groups={"ledger": ledger.commands, "stock": stock.commands},
    more=[http, aws.commands],
    default_app=apps.app,
    configured=aws.configured,
)


def main() -> None:
    # A server has thousands of short-lived objects at any moment. At Python's default threshold the collector
    # goes through them again and again, which takes a seventh of a request's time.
    gc.set_threshold(20_000)
    cli(prog_name="inturn")


if __name__ == "__main__":
    main()
