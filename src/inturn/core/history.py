"""Completes a stored state that lacks a `FromHistory` field. Turns and reads both do it here, so they agree."""

from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile

from msgspec.structs import replace

from inturn.core.actor import ActorSpec
from inturn.core.catalog import Catalog
from inturn.core.errors import NotUnderstood, StoreError
from inturn.core.receipts import Receipt
from inturn.core.records import ActorRecord, ReceiptRecord

#: (type, key) -> that actor's committed receipts, oldest first. It may be called on any thread.
ReadHistory = Callable[[str, str], Iterable[ReceiptRecord]]


def completed(
    catalog: Catalog,
    spec: ActorSpec,
    key: str,
    record: ActorRecord,
    read_history: ReadHistory,
    *,
    is_read: bool = False,
) -> ActorRecord:
    """`record` with every field in its state. Call this when loading it has raised `NeedsHistory`.

    With `is_read` it may be incomplete, and must not be stored.
    Raises StoreError if the history cannot be read, and NotUnderstood if the class cannot use it.
    """
    if spec.name not in catalog.types:  # a class can be read through an App that lacks it
        catalog = Catalog([spec.cls])
    fields, unknown, methods = spec.state.adapt(record)
    actor = spec.instance(key, fields)

    def history() -> Iterator[Receipt]:
        """It reads nothing until a method asks for the first receipt."""
        found = read_history(spec.name, key)
        # Rule: a state is completed only from the turns that it has had, although a reader may see more.
        # Test: test_a_read_uses_no_turn_that_came_after_the_state
        found = takewhile(lambda receipt: receipt.turn <= record.turns, found)
        yield from (Receipt(catalog, receipt) for receipt in found)

    try:
        for method in methods:
            if not is_read or method in spec.state.methods_of_reads:
                getattr(actor, method)(history())
        state, needs = spec.state.dump(actor.__dict__, unknown)
    except StoreError:
        raise
    except Exception as error:
        raise NotUnderstood(f"completing this {spec.name} from its history failed: {error!r}") from error
    return replace(record, state=state, version=spec.state.version, needs=needs)
