"""Compares a store's states, receipts and timers, sends again what was lost, and tries an App on what is stored."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, Literal, TypeVar

from msgspec import Struct

from inturn.core import adoption
from inturn.core.catalog import Catalog
from inturn.core.clock import Clock
from inturn.core.errors import StoreError
from inturn.core.lifetime import CLOCK_SKEW, is_forgotten
from inturn.core.moving import Mover, Progress, refusal
from inturn.core.records import NEW_ACTOR, ActorRecord, Envelope, Ref
from inturn.core.rehearsal import why_call_stops, why_key_stops
from inturn.core.timers import is_cancelled
from inturn.moving.inventory import ACTOR, Inventory, Owed, inventory_of

T = TypeVar("T")

MOST_LISTED = 1000
_PAGE = 500

Kind = Literal[
    "lost", "overtaken", "stalled", "receipt_without_state", "missing_receipt", "damaged", "would_stop"
]
_REPAIRABLE = ("lost", "overtaken", "stalled")


class Problem(Struct, frozen=True):
    """One finding of a check.

    Attributes:
        kind: `lost`, `overtaken` and `stalled` can be repaired. The others need a person. `would_stop` is
            about the App that was given, and not about the store.
        type: The type of the actor that it is about.
        key: That actor's key. It is empty if the store would refuse the App for the whole type.
        id: The message's id, if it is about one.
        text: What is wrong, as a sentence.
    """

    kind: Kind
    type: str
    key: str
    id: str
    text: str


class CheckReport(Struct):
    """What `check_store` found.

    Attributes:
        actors: How many keys were compared.
        repairable: How many problems a repair fixes, or has fixed.
        unrepairable: How many need a person.
        sent_again: How many messages the repair sent. That includes timers that it could not see.
        problems: The first 1,000 that can be repaired, and the first 1,000 that cannot.
        repaired: Whether a repair was made.
        notes: What could not be checked.
    """

    actors: int = 0
    repairable: int = 0
    unrepairable: int = 0
    sent_again: int = 0
    problems: list[Problem] = []
    repaired: bool = False
    notes: list[str] = []

    @property
    def ok(self) -> bool:
        """Whether no problem is left."""
        return not self.unrepairable and (self.repaired or not self.repairable)


class Comparison:
    """Making one finds what cannot be repaired, and notes in the inventory what is owed."""

    def __init__(self, inventory: Inventory, mover: Mover) -> None:
        self._inventory, self._mover = inventory, mover
        self._record = lru_cache(64)(inventory.record)
        self.report = CheckReport()
        #: Whether the store has changed while it was read.
        self.has_changed = bool(inventory.survey.changed)
        #: The first problem that keeps the store from being exported.
        self.fatal: Problem | None = None
        self._torn: set[int] = set()  # the receipts whose turn is not in their actor's state
        for damage in inventory.damage:
            self.add("damaged", Ref(damage.type, damage.key, ""), damage.text, is_fatal=True)
        for address, places in groupby(inventory.places(), itemgetter(0, 1)):
            self._compare_turns(address, places)
        for owed in inventory.sends_without_receipt():
            # Rule: a receipt whose turn is not in its actor's state sends nothing.
            # A restored table can hold a debit's receipt without the debit. Its credit would create money.
            # Test: test_a_receipt_without_its_state_is_named_and_sends_nothing
            if owed.sender not in self._torn and self._is_wanted(owed.message):
                inventory.note_owed(owed)
        for type, key, kind, *_ in inventory.places():
            if kind == ACTOR:
                self._compare_record(type, key, self._record(type, key))
        self._compare_causes()

    def add(self, kind: Kind, ref: Ref, text: str, *, is_fatal: bool = False) -> None:
        report = self.report
        if kind in _REPAIRABLE:
            count = report.repairable = report.repairable + 1
        elif kind != "would_stop" and ref[:2] in self._inventory.survey.changed:
            return  # its facts are of different moments
        else:
            count = report.unrepairable = report.unrepairable + 1
        problem = Problem(kind, *ref, text)
        if count <= MOST_LISTED:
            report.problems.append(problem)
        if is_fatal:
            self.fatal = self.fatal or problem

    def _is_wanted(self, message: Envelope) -> bool:
        """Whether a send that has no receipt should have one."""
        # Rule: what was erased is never sent again.
        # Test: test_what_was_erased_or_pruned_is_not_sent_again
        if message.erased:
            return False
        # Rule: a send whose receipt may have been pruned is not owed.
        # Test: test_what_was_erased_or_pruned_is_not_sent_again
        return not is_forgotten(self._record(message.type, message.key), message)

    def _may_be_pruned(self, ref: Ref, time: int) -> bool:
        record = self._record(ref.type, ref.key)
        return bool(record.pruned_before) and time < record.pruned_before + CLOCK_SKEW

    def _compare_turns(self, address: tuple[str, str], places: Iterable[tuple[Any, ...]]) -> None:
        self.report.actors += 1
        record, expected = NEW_ACTOR, 1
        for (kind, turn), same in groupby(places, itemgetter(2, 3)):
            if kind == ACTOR:
                record = self._record(*address)
                expected = record.pruned + 1
                continue
            claims = sorted(same, key=itemgetter(5))
            if turn <= record.turns:
                self._note_gap(address, range(expected, turn))
                expected = max(expected, turn + 1)
                claims.pop()  # if the actor has gone on since a restore, the latest receipt is the true one
            for *_, id, _, fact in claims:
                self._torn.add(fact)
                if id is not None:
                    text = (
                        f"the receipt of {id!r} is of turn {turn}, but the state does not include that turn"
                    )
                    self.add("receipt_without_state", Ref(*address, id), text, is_fatal=True)
        self._note_gap(address, range(expected, record.turns + 1))

    def _note_gap(self, address: tuple[str, str], turns: range) -> None:
        if turns:
            which = f"turn {turns[0]}" if len(turns) == 1 else f"turns {turns[0]} to {turns[-1]}"
            text = f"the state includes {which}, with no receipt. Its sends are unknown, and its id could run again"
            self.add("missing_receipt", Ref(*address, ""), text)

    def _compare_record(self, type: str, key: str, record: ActorRecord) -> None:
        inventory = self._inventory
        if record.timers:
            coming = {message.timer for message in inventory.messages_for(type, key)}
            for name, (turn, _) in record.timers.items():
                if (name, turn) not in coming:
                    self.add("damaged", Ref(type, key, ""), f"timer {name!r} is set, but its message is gone")
        if record.halted and inventory.status(ref := Ref(type, key, record.halted)) not in (
            "dead",
            "waiting",
        ):
            self.add("damaged", ref, f"it is halted by {ref.id!r}, which is not a dead letter")
        for id in record.pending or ():
            if inventory.status(ref := Ref(type, key, id)) != "deferred":
                self.add("damaged", ref, f"it owes a reply to {id!r}, which does not wait for one")

    def _compare_causes(self) -> None:
        for page in _pages(self._inventory.receipts_without_cause()):
            causes = [
                (message, message.cause)
                for message in page
                if message.cause
                and message.cause.type
                and not self._may_be_pruned(message.cause, message.sent_at)
            ]
            arrived = self._mover.have_arrived([cause for _, cause in causes])
            self.has_changed |= bool(arrived)
            for message, cause in causes:
                if cause not in arrived:
                    text = (
                        f"it has no receipt of {cause.id!r}, yet that turn sent {message.ref}, which has run"
                    )
                    self.add("missing_receipt", cause, text)


def check(mover: Mover, repair: bool, progress: Progress, catalog: Catalog | None = None) -> CheckReport:
    mark = mover.mark()
    if mark.is_importing or (repair and mark.is_sealed):
        raise refusal(mover.url, mark)
    with inventory_of(mover, progress) as inventory:
        survey, comparison = inventory.survey, Comparison(inventory, mover)
        report = comparison.report
        # Rule: a repair needs an empty mailbox. A copy could otherwise overtake a message that is on its way.
        # Test: test_a_stack_that_is_in_use_is_neither_exported_nor_repaired
        if repair and not survey.is_quiet:
            raise StoreError(
                f"{mover.url} is in use: its mailbox is not empty, so nothing was repaired. "
                "Stop its callers, let it run until it is idle, and repair it then"
            )
        if not survey.is_quiet:
            report.notes.append("The mailbox is not empty, so lost messages cannot be told from late ones.")
        if survey.changed:
            report.notes.append(f"{len(survey.changed):,} keys had turns meanwhile, and were not compared.")
        if survey.is_quiet:
            _report_owed(inventory, comparison, mover, repair)
        if catalog:
            progress("Trying the App", 0, None)
            _try_app(inventory, comparison, catalog)
        report.repaired = repair
        return report


def _try_app(inventory: Inventory, comparison: Comparison, catalog: Catalog) -> None:
    """Name each state, run and message that this code could not go on with, and what the store would refuse."""
    store_id, now, record = inventory.survey.info.identity, Clock().now(), lru_cache(64)(inventory.record)
    lacking: dict[str, None] = {}
    stored: set[str] = set()

    def report(ref: Ref, what: str, why: str) -> None:
        if why:
            comparison.add("would_stop", ref, f"{what}: {why}")

    for actor in inventory.actors():
        type, key, pending = actor.type, actor.key, actor.record.pending or {}
        stored.add(type)
        if type in catalog.types or pending:
            why = why_key_stops(catalog, store_id, type, key, actor.record, now)
            report(Ref(type, key, ""), "this App cannot go on with it", why)
        else:
            lacking[type] = None
        for id, reply in pending.items():
            if reply.then:
                report(
                    Ref(type, key, id),
                    f"the `then` of {id!r} would wait",
                    why_call_stops(catalog, reply.then),
                )
    for message in inventory.messages():
        stored.add(message.type)
        if not is_cancelled(record(message.type, message.key), message):
            report(message.ref, f"{_describe(message)} would wait", why_call_stops(catalog, message))
            if then := message.then:
                report(
                    message.ref,
                    f"the `then` of {_describe(message)} would wait",
                    why_call_stops(catalog, then),
                )
    for type, why in adoption.barred(inventory.survey.info.record, catalog, stored.__contains__).items():
        advice = f"{adoption.about_renaming([why])}If the change is meant, accept it with `inturn adopt`"
        report(Ref(type, "", ""), "the store would refuse this App", f"{why}. {advice}")
    if lacking:
        comparison.report.notes.append(f"This App lacks {', '.join(lacking)}, whose states were not loaded.")


def repair_restored(mover: Mover, progress: Progress) -> None:
    """Send again what the queues of a restored store held. It is sealed, so nothing takes a turn meanwhile."""
    with inventory_of(mover, progress) as inventory:
        comparison = Comparison(inventory, mover)
        # Rule: a store that was restored to the middle of a commit is not opened.
        # Test: test_a_table_that_was_restored_to_the_middle_of_a_commit_stays_sealed
        if problem := comparison.fatal:
            raise StoreError(
                f"{mover.url} stays sealed. {problem.type} {problem.key!r}: {problem.text}. `inturn check` lists "
                "all such keys. Restore it to a few seconds earlier, or see the runbook in docs/moving.md"
            )
        _report_owed(inventory, comparison, mover, repair=True)


def _report_owed(inventory: Inventory, comparison: Comparison, mover: Mover, repair: bool) -> None:
    survey, report, unseen = inventory.survey, comparison.report, 0
    last_arrival, record = lru_cache(1024)(inventory.last_arrival), lru_cache(64)(inventory.record)

    def is_overtaken(owed: Owed) -> bool:
        message = owed.message
        if message.due or not (owed.sender and message.cause):
            return False
        return (inventory.turn_of(owed.sender), owed.position) < last_arrival(
            message.cause[:2], message.ref[:2]
        )

    for page in _pages(inventory.owed()):
        arrived, again = mover.have_arrived([owed.message.ref for owed in page]), []
        for owed in page:
            message = owed.message
            if message.ref in arrived or is_cancelled(record(message.type, message.key), message):
                continue
            again.append(message)
            if survey.hidden_timers and message.due in survey.hidden_dues:
                unseen += 1
            elif is_overtaken(owed):
                text = f"{_describe(message)} was lost, and later messages of that sender have overtaken it"
                comparison.add("overtaken", message.ref, text)
            else:
                comparison.add("lost", message.ref, f"{_describe(message)} was lost")
        if repair and again:
            mover.repair(again, ())
            report.sent_again += len(again)
    for type, key in survey.stalled:
        comparison.add("stalled", Ref(type, key, ""), "it has waiting messages, and nothing is running them")
    if repair and survey.stalled:
        mover.repair((), survey.stalled)
    if unseen and not repair:
        report.notes.append(
            f"{unseen:,} timers are due soon, and cannot be seen in the delay queue. A repair sends them again, "
            "which is safe."
        )


def _describe(message: Envelope) -> str:
    what = f"timer {message.timer[0]!r}" if message.timer else "delayed message" if message.due else "message"
    sender = f" from {message.cause.type} {message.cause.key!r}" if message.cause else ""
    return f"{what} ({message.handler}){sender}"


def _pages(items: Iterator[T]) -> Iterator[list[T]]:
    while page := list(islice(items, _PAGE)):
        yield page
