"""Whether some code could go on with what a store holds. It runs `migrate` and workflows' functions, but no handler."""

import decimal
from collections.abc import Callable
from functools import partial

from inturn.core import turns
from inturn.core.catalog import Catalog
from inturn.core.context import Context
from inturn.core.errors import InturnError
from inturn.core.harmless import is_ctrl_c
from inturn.core.outcomes import describe_failure
from inturn.core.records import ActorRecord, Call, Envelope
from inturn.core.state import NeedsHistory
from inturn.core.throttles import SIGNAL


def why_key_stops(catalog: Catalog, store_id: str, type: str, key: str, record: ActorRecord, now: int) -> str:
    """Why this code would take no turn of an actor, or empty text."""

    def rehearse() -> None:
        spec = catalog.actor(type)
        try:
            fields, _ = spec.state.load(record)
        except NeedsHistory:  # it has been loaded, and its first turn adds the rest
            return
        actor, message = spec.instance(key, fields), Envelope(type, key, "", "{}", now)
        actor._ctx = Context(
            catalog, store_id, actor, record, message, now, None, record.timers, record.pending
        )
        actor._rehearse()

    return _error_of(rehearse)


def why_call_stops(catalog: Catalog, call: Envelope | Call) -> str:
    """Why this code would not understand a message, or empty text."""
    return _error_of(partial(_load, catalog, call))


def _load(catalog: Catalog, call: Envelope | Call) -> None:
    if call.handler != SIGNAL:
        catalog.handler(call.type, call.handler).args.load(call.args)


def _error_of(action: Callable[[], None]) -> str:
    variables = turns._TURN_VARIABLES.copy()
    variables.run(decimal.setcontext, turns._EXACT.copy())
    try:
        variables.run(action)
    except BaseException as error:
        if is_ctrl_c(error):
            raise
        return str(error) if isinstance(error, InturnError) else describe_failure(error, 0).error
    return ""
