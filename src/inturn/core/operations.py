"""What an operator can ask of a key, and `apply`, which decides what that changes.

    operation    the actor's record                    its messages
    -----------  ------------------------------------  ----------------------------------------------------
    retry, skip  unchanged                             the dead letter waits again, to run or to be skipped
    pause        paused, so its messages wait          unchanged
    resume       not paused                            unchanged
    cancel       one more turn                         the message is `cancelled`, and sends its `then`
    give_up      one more turn, and no more attempts   the message that keeps failing is `skipped`, likewise
    erase        initial state, no timers, one turn    all are `erased`, as are its messages to itself
    prune        `pruned` rises                        the oldest are deleted, up to the first that is needed

An engine delivers an operation to where the key's turns are taken. There, between two turns, it reads the record
and the `Lookups`, calls `apply`, and commits the `Changes`. The client waits for the `Result`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from inturn.core import lifetime, throttles, turns
from inturn.core.catalog import Catalog
from inturn.core.codec import encode
from inturn.core.context import Context
from inturn.core.errors import InvalidValue
from inturn.core.events import PUBLISHERS, publisher_key
from inturn.core.ids import INTERNAL
from inturn.core.outcomes import FailureRecord
from inturn.core.receipts import then_sent
from inturn.core.records import ActorRecord, Death, Envelope, ReceiptRecord, Ref

Kind = Literal["retry", "skip", "pause", "resume", "cancel", "give_up", "erase", "prune"]


class Operation(Struct, frozen=True, omit_defaults=True):
    """It travels through queues and tables, so the names of its fields are part of the stored format."""

    kind: Kind
    type: str
    key: str  # empty in a prune of every key of the type
    id: str = ""  # of the message to retry, skip, cancel or give up
    delayed: Envelope | None = None  # the message to cancel, for an engine that cannot see it until it is due
    turn: int | None = None  # in which the dead letter died, if the operation may arrive after a later death

    @property
    def ref(self) -> Ref:
        return Ref(self.type, self.key, self.id)

    @property
    def revives(self) -> bool:
        """Whether it takes a dead letter back. That leaves the record as it is, and needs no class of the type."""
        return self.kind in ("retry", "skip")

    @property
    def erases_events(self) -> bool:
        """Whether it erases a publisher. That needs no class either, since its link may have been removed."""
        return self.kind == "erase" and self.type.startswith(PUBLISHERS)

    def __str__(self) -> str:
        if self.id:
            return f"{self.kind.replace('_', ' ')} {self.ref}"
        return f"{self.kind} {self.type} {self.key!r}" if self.key else f"{self.kind} {self.type}"


class Result(Struct, frozen=True, omit_defaults=True):
    """What the caller of an operation is told. It is stored, too."""

    count: int = 0  # 1 if it changed something; for a prune, a number of turns
    error: str = ""  # why it is not allowed
    # Other messages must have their turns first, so send it again. With a count, an erase has come a step further.
    is_early: bool = False


class Request(ABC):
    """An operation, or one step of a long one, on its way to where it is applied. The client waits for it."""

    operation: Operation

    @abstractmethod
    def send(self) -> None:
        """Send it again, after a result that `is_early`."""

    @abstractmethod
    def result(self) -> Result | None:
        """Its result, once its changes are committed and this caller's reads show them."""

    @abstractmethod
    def give_up(self) -> Result | str:
        """Take it back if that is possible. Returns a result that came just in time, or what to tell the caller."""


class OldTurn(NamedTuple):
    """A turn that a prune may delete."""

    turn: int
    receipt: ReceiptRecord | None  # None if it was a dead letter that was then retried or skipped
    undelivered: Iterable[Envelope] = ()  # those of its sends that have had no turn


class Lookups(Struct, frozen=True):
    """What `apply` must know besides the record. An engine reads only what the operation's kind needs."""

    # To retry, skip, cancel or give up: the receipt under the operation's id.
    receipt: ReceiptRecord | None = None
    # To erase: whether messages wait that were sent before, the key's dead letters, and an id that is not used.
    has_earlier_mail: bool = False
    dead_letters: Iterable[Envelope] = ()
    new_id: str = ""
    # To prune: the key's oldest turns, in order and with none left out, as many as one commit can delete.
    oldest: Iterable[OldTurn] = ()


class Changes(Struct, frozen=True):
    """What an engine commits for an operation, together. If `record.pruned` has risen, it deletes those turns,
    apart from a receipt that `lifetime.outlasts_its_turn`.
    """

    record: ActorRecord
    result: Result
    #: To store, with its sends, as after a turn. A message that waited under its id leaves the mailbox or the timers.
    receipt: ReceiptRecord | None = None
    #: To put in the mailbox, in the place of its dead receipt: behind the other messages, or with `goes_first` ahead.
    revived: Envelope | None = None
    goes_first: bool = False
    #: Whether to erase the key's messages first, and all copies of them. `lifetime.py` says what is left of each.
    erases: bool = False


def with_events(erases: list[Operation], types: Iterable[str]) -> list[Operation]:
    """These erases, and then those of the publishers, which hold the keys' events. `types` are all of the store's."""
    # Rule: an erase covers the events that the key has published, once they are delivered.
    # Test: test_an_erase_covers_the_events_that_the_key_has_published[file]
    erases = erases + [
        Operation("erase", publisher, publisher_key(each.type, each.key))
        for publisher in types
        if publisher.startswith(PUBLISHERS)
        for each in erases
        if not each.erases_events
    ]
    return erases


def check(catalog: Catalog, operation: Operation) -> None:
    """Refuse what is not allowed whatever the store holds. The client asks first, so that nothing is sent."""
    if operation.revives or operation.erases_events:
        return
    spec = lifetime.spec_of(catalog, operation.type)
    # Rule: a type with erasable=False is never erased.
    # Test: test_the_books_refuse_erase
    if operation.kind == "erase" and not spec.erasable:
        raise InvalidValue(
            f"{operation.type} cannot be erased, because it has erasable=False: its history is a record that "
            "others rely on. Keep personal data in an actor of its own"
        )
    if operation.kind == "prune":
        lifetime.cutoff(catalog, operation.type, 0)


def apply(
    operation: Operation, record: ActorRecord, lookups: Lookups, catalog: Catalog, store_id: str, now: int
) -> Changes:
    """Decide an operation. One that is not allowed changes nothing, and has the reason in its result."""
    try:
        check(catalog, operation)
        match operation.kind:
            case "retry" | "skip":
                return _revive(operation, record, lookups.receipt, catalog, now)
            case "pause" | "resume":
                paused = operation.kind == "pause"
                return Changes(replace(record, paused=paused), Result(int(record.paused != paused)))
            case "cancel":
                return _cancel(operation, record, lookups.receipt, catalog, now)
            case "give_up":
                return _give_up(record, lookups.receipt, catalog, store_id, now)
            case "erase":
                return _erase(operation, record, lookups, catalog, store_id, now)
            case "prune":
                return _prune(record, lookups.oldest, lifetime.cutoff(catalog, operation.type, now))
    except InvalidValue as error:
        return Changes(record, Result(error=str(error)))


def _revive(
    operation: Operation, record: ActorRecord, dead: ReceiptRecord | None, catalog: Catalog, now: int
) -> Changes:
    if dead is None or dead.status != "dead":
        why = f"it is {dead.status}" if dead else "nothing is known of it"
        raise InvalidValue(f"{operation.ref} is not a dead letter: {why}")
    # Rule: an operation acts only on the death that it names, so of two for one death only one takes effect.
    # Test: test_a_late_skip_does_not_take_a_later_death_of_its_message
    if operation.turn not in (None, dead.turn):
        raise InvalidValue(f"{operation.ref} was retried meanwhile, and has died again")
    message, skip = dead.message, operation.kind == "skip"
    if skip and (why_not := turns.why_not_skip(catalog, message)):
        raise InvalidValue(why_not)
    # A `then` that was sent when it died is not sent again: a second refund would be worse than none.
    then = message.then if message.then_on == "final" else None
    death = Death(dead.result if skip else "", then_sent(dead), turns.is_tick(message))
    # Rule: a retry starts a new chain of sends, so it gets past the limit on hops.
    # Test: test_the_limit_on_hops_stops_no_transaction_that_has_begun
    message = replace(message, hops=0)
    # Rule: a revived tick does not set the next one, which was set when it died.
    # Test: test_an_operator_does_not_double_the_series
    message = replace(
        message, then=then, timer=None, cron=None, due=0, revived_at=now, skip=skip, death=death
    )
    # If it halted the actor, the messages that wait were kept waiting for it.
    return Changes(record, Result(1), revived=message, goes_first=record.halted == message.id)


def _cancel(
    operation: Operation, record: ActorRecord, found: ReceiptRecord | None, catalog: Catalog, now: int
) -> Changes:
    if found and found.status != "waiting":
        return Changes(record, Result(int(found.status == "cancelled")))
    message = found.message if found else operation.delayed
    if message is None or (not found and message.id.startswith(INTERNAL)):
        raise InvalidValue(
            f"{operation.ref} cannot be cancelled: nothing is known of it. On a stack, cancel a message that was "
            "sent with a delay with the ticket that `send` returned, or name its handler, as with --handler"
        )
    if not found and message.due < record.pruned_before:
        return Changes(record, Result())  # it had its turn, and its receipt was pruned
    handler = lifetime.spec_of(catalog, message.type).handlers.get(message.handler)
    if handler is None:
        raise InvalidValue(f"{message.type} has no handler {message.handler!r} in this app")
    # Rule: a message that may not be skipped may not be cancelled either.
    # Test: test_what_may_not_be_cancelled[file]
    if not handler.options.skippable:
        raise InvalidValue(f"{message.ref} calls {handler.title}, which may not be skipped or cancelled")
    if message.timer or (message.cause and message.due > now):
        raise InvalidValue(f"{message.ref} is a timer that a turn has set, so an operator cannot cancel it")
    trouble = record.trouble if record.trouble and record.trouble.id == message.id else None
    # Rule: a message whose handler has run is not cancelled, since it may have had an effect outside the store.
    # Test: test_a_message_whose_handler_has_run_cannot_be_cancelled[file]
    if message.revived_at or (trouble and throttles.has_run(trouble)):
        raise InvalidValue(
            f"{message.ref} cannot be cancelled: its handler has already run, and may have had an effect outside "
            "the store. Find out what it did. If it must not be tried again, skip it"
        )

    sends = throttles.giving_back(record, now) if trouble else []
    if trouble:
        record = replace(record, trouble=None, puzzled_at=0)
    if message.due and not message.cause:
        # It stays out of the history, where it could be pruned before the delayed message arrives.
        return Changes(record, Result(1), ReceiptRecord(message, "cancelled", 0, now, sends=sends))
    receipt = ReceiptRecord(message, "cancelled", record.turns + 1, now, sends=sends)
    receipt.sends += turns.follow_up(receipt)
    return Changes(
        replace(record, turns=receipt.turn, changed_at=record.changed_at or now), Result(1), receipt
    )


def _give_up(
    record: ActorRecord, found: ReceiptRecord | None, catalog: Catalog, store_id: str, now: int
) -> Changes:
    """Skip a message between two of its attempts. The count is 0 if it has ended otherwise, or has not run."""
    if found is None or found.status != "waiting":
        return Changes(record, Result(int(found is not None and found.status == "skipped")))
    message, trouble = found.message, record.trouble
    if not (trouble and trouble.id == message.id and throttles.has_run(trouble)):
        return Changes(record, Result())
    if why_not := turns.why_not_skip(catalog, message):
        raise InvalidValue(why_not)
    unexplained = "its process died while it ran" if trouble.starts else f"it {trouble.reason}"
    error = trouble.reason.partition(": ")[2] or unexplained
    failure = encode(FailureRecord(error, "", trouble.failures)).decode()
    message = replace(message, skip=True, death=replace(message.death or Death(), failure=failure))
    # A paused key is the usual case: the operator has stopped the attempts, to find out what they did.
    step = turns.Turns(catalog, store_id, lambda *_: None).without_running(
        replace(record, trouble=None, paused=False), message, now
    )
    if not (step and isinstance(step[1], ReceiptRecord)):
        return Changes(record, Result())
    step[1].sends[:0] = throttles.giving_back(record, now)
    return Changes(replace(step[0], paused=record.paused), Result(1), step[1])


def _erase(
    operation: Operation, record: ActorRecord, lookups: Lookups, catalog: Catalog, store_id: str, now: int
) -> Changes:
    type, key = operation.type, operation.key
    if lookups.has_earlier_mail and (record.paused or record.halted):
        remedy = "Resume it" if record.paused else "Retry or skip its dead letter"
        raise InvalidValue(
            f"{type} {key!r} is {'paused' if record.paused else 'halted'}, and has messages waiting that must "
            f"run before it is erased. {remedy}, or cancel those messages, and then erase it"
        )
    # Rule: an erase waits for the messages that were sent before it.
    # Test: test_with_no_runner_an_erase_does_not_pass_a_waiting_message
    if lookups.has_earlier_mail:
        return Changes(record, Result(is_early=True))
    lifetime.check_dead_letters(catalog, lookups.dead_letters)
    if not operation.erases_events:
        catalog.actor(type).cls._check_erase(key, record)
    if not (record.turns or record.trouble):
        return Changes(record, Result(1), erases=True)  # a key that was never used is not stored now

    message = Envelope(type, key, lifetime.ERASE, lifetime.NO_ARGUMENTS, now, lookups.new_id)
    sends = []
    if record.pending:
        ctx = Context(catalog, store_id, _NoActor(), record, message, now, None, None, record.pending)
        ctx.delete()  # this sends the `then` of each pending reply
        sends = [sent for sent in ctx._sends if not lifetime.is_to_itself(sent, message)]
    after = ActorRecord(turns=record.turns + 1, pruned=record.pruned, pruned_before=record.pruned_before)
    after = replace(after, changed_at=now)
    # Rule: a key that is erased stays paused.
    # Test: test_an_erase_does_not_resume_a_paused_key[file]
    if record.paused:
        after = replace(after, paused=True)
    return Changes(
        after, Result(1), ReceiptRecord(message, "done", after.turns, now, "null", sends), erases=True
    )


class _NoActor:
    """Takes the initial state that `Context.delete` gives it."""


def _prune(record: ActorRecord, oldest: Iterable[OldTurn], before: int) -> Changes:
    last, changed_at = record.pruned, record.changed_at
    for turn, receipt, undelivered in oldest:
        if receipt and not lifetime.may_prune(record, receipt, before, undelivered):
            break
        last = turn
        if receipt and turn == record.turns:  # an old record has had that time only in this receipt
            changed_at = changed_at or receipt.at
    if last == record.pruned:
        return Changes(record, Result())
    after = replace(
        record, pruned=last, pruned_before=max(before, record.pruned_before), changed_at=changed_at
    )
    return Changes(after, Result(last - record.pruned))
