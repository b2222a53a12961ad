"""Has an engine carry out an operation, for `System` and for tickets."""

from inturn.client.waiting import Deadline
from inturn.core import lifetime
from inturn.core.catalog import Catalog
from inturn.core.engine import Engine
from inturn.core.errors import InvalidValue, Timeout
from inturn.core.operations import Operation
from inturn.core.records import NEW_ACTOR, Envelope, Ref
from inturn.core.turns import refuse_inside_a_turn, why_waiting


def operate(engine: Engine, catalog: Catalog, operation: Operation, timeout: float | None) -> int:
    """Return the result's count, or raise its error."""
    refuse_inside_a_turn()
    lifetime.spec_of(catalog, operation.type)
    if operation.kind == "erase":
        lifetime.check_erasable(catalog, operation.type)
    deadline = Deadline(engine, timeout)
    pause, longest = engine.poll_seconds
    while (result := engine.operate(operation, lambda: deadline.is_over)).is_early:
        if deadline.is_over:
            why = why_waiting(engine.actor(operation.type, operation.key) or NEW_ACTOR)
            raise Timeout(
                f"could not {operation} in {timeout:g} s, because earlier messages have not had their turns: "
                f"{why or f'it has a backlog, or no process runs {operation.type}'}. Nothing was changed"
            )
        engine.clock.pause(pause)
        pause = min(pause * 2, longest)
    if result.error:
        raise InvalidValue(result.error)
    return result.count


def cancel(engine: Engine, catalog: Catalog, ref: Ref, sent: Envelope | None, timeout: float | None) -> bool:
    """`sent` is the message, as far as the caller knows it."""
    (receipt,) = engine.receipts([ref])
    if receipt and receipt.status != "waiting":
        return receipt.status == "cancelled"
    delayed = sent if sent and sent.due else None
    return bool(operate(engine, catalog, Operation("cancel", *ref, delayed), timeout))
