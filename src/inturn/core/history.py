"""Completes from its history what an old record lacks. Turns and reads both do it here, so they agree."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cached_property, partial
from itertools import takewhile
from typing import Protocol

from msgspec.structs import replace

from inturn.core.actor import Actor, ActorSpec
from inturn.core.catalog import Catalog
from inturn.core.errors import NotUnderstood, StoreError
from inturn.core.receipts import Receipt
from inturn.core.records import ActorRecord, ReceiptRecord, as_datetime
from inturn.core.state import NeedsHistory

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


class History(Protocol):
    """Reads an actor's committed receipts."""

    def __call__(self, type: str, key: str, *, newest_first: bool) -> Iterable[ReceiptRecord]: ...


class Reader:
    """Turns the records of one type into what users read. Only an old record makes it read a history."""

    def __init__(self, catalog: Catalog, spec: ActorSpec, history: History) -> None:
        self._catalog, self.spec, self._history = catalog, spec, history

    def state(self, key: str, record: ActorRecord) -> Actor:
        """Raises NotUnderstood if other code wrote it."""
        spec = self.spec
        try:
            fields, _ = spec.state.load(record)
        except NeedsHistory:
            read_history = partial(self._history, newest_first=False)
            fields, _ = spec.state.load(
                completed(self._catalog, spec, key, record, read_history, is_read=True)
            )
        return spec.instance(key, fields, bool(record.halted))

    def changed_at(self, key: str, record: ActorRecord) -> datetime | None:
        """None for a key that has had no turn."""
        if record.changed_at or not record.turns:
            return as_datetime(record.changed_at) if record.changed_at else None
        receipts = self._history(self.spec.name, key, newest_first=True)
        times = (receipt.at for receipt in receipts if receipt.turn <= record.turns)
        return as_datetime(next(times, record.pruned_before))

    def shown(self, record: ActorRecord) -> object:
        """A value that is equal for two records if they read as the same state. A workflow's shows a halt."""
        return record.state or self._initial, bool(record.halted) and hasattr(self.spec.cls, "_run_function")

    @cached_property
    def _initial(self) -> str:
        return self.spec.state.dump(self.spec.state.initial(), None)[0]
