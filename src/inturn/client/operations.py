"""Has an engine carry out operations, and waits for their results, for `System` and for tickets."""

from collections.abc import Sequence
from contextlib import closing, suppress

from inturn.client.waiting import Deadline, Waiting, wait
from inturn.core.catalog import Catalog
from inturn.core.engine import Engine
from inturn.core.errors import InvalidValue, StoreError, Timeout
from inturn.core.operations import Operation, Request, Result, check, with_events
from inturn.core.records import NEW_ACTOR, Envelope, Ref
from inturn.core.turns import refuse_inside_a_turn, why_waiting

# How long a retry, a skip or a step of a prune waits. That is long enough for a delivery on AWS that is ahead of it
# to crash and come again.
LONG_WAIT_SECONDS = 300.0


def operate(engine: Engine, catalog: Catalog, operations: Sequence[Operation], timeout: float | None) -> int:
    """Carry out these operations, in order. Returns the sum of their counts. `timeout` is for each request."""
    refuse_inside_a_turn()
    for operation in operations:
        check(catalog, operation)
    deadline, count = Deadline(engine, timeout), 0
    with closing(engine.operate(operations)) as requests:
        for request in requests:
            deadline.renew()
            result = wait(engine, _result(engine, request, deadline))
            if result.error and request.operation.kind == "prune":  # this app has allowed it
                raise InvalidValue(f"{request.operation.type} is run by other code than this: {result.error}")
            if result.error:
                raise InvalidValue(_about(request.operation) + result.error)
            count += result.count
    return count


def _result(engine: Engine, request: Request, deadline: Deadline) -> Waiting[Result]:
    """Wait for a request's result, and send it again for as long as it comes too early."""
    operation, has_begun = request.operation, False
    while True:
        result = yield from _next_result(request, deadline)
        if isinstance(result, Result):
            if not result.is_early:
                return result
            if result.count:
                has_begun = True
                deadline.renew()
            if not deadline.is_over:
                yield from deadline.pause()
                request.send()
                continue
            why = why_waiting(engine.actor(operation.type, operation.key) or NEW_ACTOR)
            why = why or f"it has a backlog, or no process runs {operation.type}"
            result = f"earlier messages have not had their turns: {why}. Nothing was changed"
        if has_begun:
            result = (
                "it is erased only in part so far, and goes on by itself. Erase it again to wait for its end"
            )
        raise Timeout(f"{_about(operation)}could not {operation} in {deadline.timeout:g} s: {result}")


def _about(operation: Operation) -> str:
    return "the key is erased, but not yet its events: " if operation.erases_events else ""


def _next_result(request: Request, deadline: Deadline) -> Waiting[Result | str]:
    try:
        while (result := request.result()) is None and not deadline.is_over:
            yield from deadline.pause()
    except BaseException:  # such as Ctrl-C: it must not take effect hours later, if that can be helped
        with suppress(StoreError):
            request.give_up()
        raise
    return result or request.give_up()


def erase(engine: Engine, catalog: Catalog, erases: list[Operation], timeout: float | None) -> None:
    """Erase these keys, and then the copies of their events."""
    refuse_inside_a_turn()
    operate(
        engine, catalog, with_events(erases, [*catalog.types, *engine.other_types(catalog.types)]), timeout
    )


def give_up(engine: Engine, catalog: Catalog, ref: Ref) -> bool:
    """Skip a message that still has attempts left. False if it is no such message."""
    refuse_inside_a_turn()
    trouble = (engine.actor(ref.type, ref.key) or NEW_ACTOR).trouble
    if not (trouble and trouble.id == ref.id):
        return False
    # On AWS the request comes with the message's next delivery, which a back-off may delay by five minutes.
    return bool(operate(engine, catalog, [Operation("give_up", *ref)], 2 * LONG_WAIT_SECONDS))


def cancel(engine: Engine, catalog: Catalog, ref: Ref, sent: Envelope | None, timeout: float | None) -> bool:
    """`sent` is the message, as far as the caller knows it."""
    (receipt,) = engine.receipts([ref])
    if receipt and receipt.status != "waiting":
        return receipt.status == "cancelled"
    delayed = sent if sent and sent.due and not engine.sees_waiting_mail else None
    return bool(operate(engine, catalog, [Operation("cancel", *ref, delayed)], timeout))
