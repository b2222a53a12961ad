"""`Throttle` and `RetryAfter`, and the side of a message that needs a place. `gate.py` has the side that gives places.

    the message's `Place`     what happens next
    ------------------------  -------------------------------------------------------------------------------
    none                      it sends `ask` to the gate, and waits at the head of its mailbox
    asked for                 the gate sends a *signal* with a `Grant`
    granted                   its start is committed, which uses the grant. If that is too late, it asks again
    used                      it sends `started` just before its handler, and `leave` however that ends
    used, with no `timeout`   it also sends `renew` while its handler runs
    used, and found again     its process died: it sends `leave`, and asks again

An engine does three things for this. It delivers the `sends` of a `Wait`, and what `Turns.tell` is given. And it
lets a signal pass the messages that wait for its key, and then looks at the first of those again.
"""

import math
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from datetime import datetime, timedelta

import msgspec
from msgspec.structs import astuple, replace

from inturn.core import limits
from inturn.core.codec import encode
from inturn.core.errors import DefinitionError, InturnError, InvalidValue
from inturn.core.events import PUBLISHERS
from inturn.core.harmless import harmlessly
from inturn.core.records import (
    SECOND,
    ActorRecord,
    Envelope,
    Grant,
    Place,
    ReceiptRecord,
    Trouble,
    TurnResult,
    Wait,
)

#: The type of the gates. A throttle's name is the key of its gate.
GATE = "inturn.Throttle"
#: The handler of a signal. A real handler's name has no colon.
SIGNAL = "inturn:place"

MOST_AT_ONCE, MOST_PER_SECOND = 500, 1000
# How long a grant may take to be used. It doubles each time that one comes too late.
FIRST_WINDOW, LONGEST_WINDOW = 10 * SECOND, 900 * SECOND
# A grant is given at most this long before its start, so that a `RetryAfter` holds back nearly all that follows.
LEAD = SECOND
# The lease of a handler with no `timeout`. No Lambda runs longer, and any other process renews it this often.
LONGEST_RUN, RENEW_SECONDS = 900 * SECOND, 60.0
# How long such a handler's call is taken to go on at the service, after its process has died.
RUN_AFTER_DEATH = 30 * SECOND
# For the clean-up after a time-out, and for the clocks of two machines.
SLACK = 2 * SECOND
# A key that waits is looked at again after this long, or as long as it has waited. A deploy may remove its throttle.
LOOK_AGAIN = 60 * SECOND
# A `RetryAfter` this long after a message's first one makes it a dead letter.
PATIENCE = 24 * 3600 * SECOND


class Signal(msgspec.Struct):
    """The arguments of a signal. A grant with no times takes back that of its number, or with 0 ends a wait."""

    throttle: str
    grant: Grant


@dataclass(frozen=True)
class Throttle:
    """A limit on calls to an outside service, for the whole store: `@handler(throttle=...)`.

    It counts every attempt of every async or blocking handler that names it, in all processes. A message that
    waits for it uses no attempt and no `timeout`, and keeps its key's order.

    Args:
        name: Letters, digits, `_`, `.` and `-`. Handlers share the throttle that has this name.
        at_once: How many of them may run at the same time, from 1 to 500.
        per_second: How many may start in a second, evenly spaced. It is at most 1,000, and may be below 1.

    Raises:
        DefinitionError: The name is invalid, a limit is out of range, or neither is given.

    Example:
        provider = Throttle("provider", at_once=3, per_second=5)
    """

    name: str
    _: KW_ONLY
    at_once: int | None = None
    per_second: float | None = None

    def __post_init__(self) -> None:
        name, at_once, per_second = self.name, self.at_once, self.per_second
        if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z0-9_.-]{1,100}", name)):
            raise DefinitionError(
                f"a Throttle's name has 1 to 100 letters, digits, '_', '.' or '-', and is not {name!r:.80}"
            )
        object.__setattr__(self, "name", str.__str__(name))
        if at_once is None and per_second is None:
            raise DefinitionError(f"the Throttle {name!r} limits nothing: give it at_once= or per_second=")
        if at_once is not None and (type(at_once) is not int or not 1 <= at_once <= MOST_AT_ONCE):
            raise DefinitionError(f"`at_once` of a Throttle must be 1 to {MOST_AT_ONCE}, not {at_once!r}")
        if per_second is not None and not (
            type(per_second) in (int, float) and 1 / limits.DELAY.most <= per_second <= MOST_PER_SECOND
        ):
            raise DefinitionError(
                f"`per_second` of a Throttle must be an int or a float, above 0 and at most {MOST_PER_SECOND:,}, "
                f"not {per_second!r}"
            )


class RetryAfter(InturnError):
    """Raised by a handler whose service has told it to come back later, as with HTTP's status 429.

    It uses no attempt. If the handler has a throttle, nothing of that throttle starts for the same time. A message
    that still raises it a day after its first one is a dead letter.

    Args:
        delay: Seconds, a `timedelta`, or a `datetime` with a zone. It counts as at least a second, and at most a day.

    Raises:
        InvalidValue: `delay` is none of those.

    Example:
        raise RetryAfter(int(answer.headers["Retry-After"]))
    """

    def __init__(self, delay: timedelta | float | datetime) -> None:
        is_number = isinstance(delay, int | float) and not isinstance(delay, bool) and delay == delay
        if not (is_number or isinstance(delay, timedelta) or (isinstance(delay, datetime) and delay.tzinfo)):
            raise InvalidValue(
                f"RetryAfter takes a number of seconds, a timedelta or a datetime with a zone, not {delay!r:.80}"
            )
        super().__init__(f"the service asked to wait: {delay}")
        self.delay = delay

    def _until(self, now: int) -> int:
        delay = self.delay
        if isinstance(delay, datetime):
            delay = delay.timestamp() - now / SECOND
        seconds = delay.total_seconds() if isinstance(delay, timedelta) else delay
        return now + math.ceil(min(max(seconds, 1), PATIENCE / SECOND) * SECOND)


def retry_after_in(error: BaseException) -> RetryAfter | None:
    """The error as a `RetryAfter`. A group, as `asyncio.TaskGroup` raises, counts if it holds nothing else."""
    if not isinstance(error, ExceptionGroup):
        return error if isinstance(error, RetryAfter) else None
    found = [retry_after_in(each) for each in error.exceptions]
    return None if None in found else found[0]


def limit_of(throttle: Throttle) -> tuple[int, int]:
    """How many may run at once, and the least time between two starts. Each is 0 for no limit."""
    return throttle.at_once or 0, math.ceil(SECOND / throttle.per_second) if throttle.per_second else 0


def is_built_in(type: str) -> bool:
    """Whether inturn adds this type to an App by itself, for a throttle or for a link."""
    return type == GATE or type.startswith(PUBLISHERS)


def place_of(record: ActorRecord) -> Place | None:
    return record.trouble.place if record.trouble else None


def has_run(trouble: Trouble) -> bool:
    """Whether a message's handler has run, with or without using an attempt."""
    return bool(trouble.failures or trouble.starts or trouble.put_off_at)


def before_start(
    record: ActorRecord,
    trouble: Trouble,
    message: Envelope,
    throttle: Throttle,
    timeout: float | None,
    now: int,
    *,
    is_started: bool,
) -> TurnResult | None:
    """None if the handler may start now. With `is_started`, the engine has just committed this very start."""
    place, sends, window = trouble.place, [], FIRST_WINDOW
    run = round(timeout * SECOND) + SLACK if timeout else LONGEST_RUN
    goes_first = False
    if place and place.throttle == throttle.name:
        if place.grant is None:
            wait = Wait(now + max(LOOK_AGAIN, now - place.since), needs_signal=True)
            if place.limit == limit_of(throttle):
                return record, wait
            # After a deploy. The gate may be asleep until a time that the old limit has set.
            trouble = replace(trouble, place=replace(place, limit=limit_of(throttle)))
            return sending((replace(record, trouble=trouble), wait), _note(throttle.name, "wake", now))
        grant, window = place.grant, place.window
        # Rule: a grant is for one start, so that the start after a crash is counted too.
        # Test: test_a_start_after_a_crash_needs_a_new_place
        if place.is_used and not is_started:
            sends += giving_back(record, now)
        # Rule: a grant that is late is not used, since the gate may have given its place to another.
        # Test: test_a_grant_that_is_late_is_not_used
        elif now > grant.start_by or now + run > grant.until:
            if place.is_used:  # its handler has not run
                trouble = replace(trouble, starts=trouble.starts - 1)
            sends.append(_leave(replace(place, is_used=False), now))
            window = min(2 * window, LONGEST_WINDOW) if grant.start_by else window
            goes_first = True
        # Rule: no handler starts before the time of its grant.
        # Test: test_starts_are_evenly_spaced
        elif now < grant.start_at and not place.is_used:
            return record, Wait(grant.start_at)
        else:
            return None
    elif place:
        sends += giving_back(record, now)
    place = Place(throttle.name, now, run, window, limit=limit_of(throttle))
    sends.append(ask(message, throttle, place, now, goes_first=goes_first))
    trouble = replace(trouble, place=place, reason=f"waits for the throttle {throttle.name!r}")
    return replace(record, trouble=trouble), Wait(now + LOOK_AGAIN, tuple(sends), needs_signal=True)


def ask(
    message: Envelope, throttle: Throttle, place: Place, now: int, *, goes_first: bool = False
) -> Envelope:
    waiter = message.type, message.key, place.run, place.window
    return _note(place.throttle, "ask", now, waiter=waiter, limit=limit_of(throttle), goes_first=goes_first)


def signalled(
    record: ActorRecord, signal: Envelope, now: int, throttles: dict[str, Throttle]
) -> tuple[ActorRecord, ReceiptRecord]:
    """Take in a signal. It is no turn, and its record is a new one if the first waiting message may now go on."""
    name, grant = astuple(msgspec.json.decode(signal.args, type=Signal))
    receipt, trouble, place = ReceiptRecord(signal, "dropped", 0, now), record.trouble, place_of(record)
    is_kept = False
    if trouble and place and place.throttle == name and not place.is_used:
        if name not in throttles or record.paused:  # it asks again if it still has to
            if not place.grant:
                record = replace(record, trouble=replace(trouble, place=None))
        elif (place.grant.number == grant.number) if place.grant else (grant.start_by or not grant.number):
            record, is_kept = (
                replace(record, trouble=replace(trouble, place=replace(place, grant=grant))),
                True,
            )
    # Rule: a grant that nobody waits for goes back at once, as after a cancel or during a pause.
    # Test: test_a_key_that_is_paused_or_cancelled_holds_no_place
    if grant.start_by and not is_kept:
        receipt.sends.append(_leave(Place(name, 0, 0, 0, grant), now))
    return record, receipt


def with_start(trouble: Trouble) -> Trouble:
    """A start that is counted uses the message's grant."""
    place = trouble.place
    if place and place.grant:
        return replace(trouble, place=replace(place, is_used=True), reason="")
    return trouble


def started(record: ActorRecord, throttle: Throttle, now: int) -> list[Envelope]:
    """What to send as a handler starts. If it is lost, the next start only comes later."""
    place = place_of(record)
    if not (place and place.grant and throttle.per_second):
        return []
    return [_note(place.throttle, "started", now, number=place.grant.number, at=now)]


@contextmanager
def renewing(
    record: ActorRecord, tell: Callable[[Envelope], object] | None, clock: Callable[[], int] | None
) -> Iterator[None]:
    """Keep the place of a handler with no `timeout` while it runs. A thread does it, so a busy loop cannot delay it."""
    place, ended = place_of(record), None
    if tell and clock and place and place.grant and place.run == LONGEST_RUN:
        number, ended = place.grant.number, threading.Event()

        def renew() -> None:
            while not ended.wait(RENEW_SECONDS):
                harmlessly(lambda: tell(_note(place.throttle, "renew", clock(), number=number)))

        harmlessly(threading.Thread(target=renew, name="inturn-throttle", daemon=True).start)
    try:
        yield
    finally:
        if ended:
            ended.set()


def hold(throttle: Throttle, until: int, now: int) -> Envelope:
    return _note(throttle.name, "hold", now, until=until)


def giving_back(record: ActorRecord, now: int, *, has_ended: bool = False) -> list[Envelope]:
    """What to send as a message gives up its grant. `has_ended` says that its handler is known to run no more."""
    if not (record.trouble and (place := record.trouble.place) and place.grant):
        return []
    may_run = place.is_used and record.trouble.starts and not has_ended
    run = RUN_AFTER_DEATH if place.run == LONGEST_RUN else place.run
    return [_leave(place, now, free_at=now + run if may_run else 0)]


def leaving(before: ActorRecord, result: TurnResult, now: int, *, has_ended: bool = True) -> TurnResult:
    """A result that also gives back the grant which the message had, if it had one."""
    if not (notes := giving_back(before, now, has_ended=has_ended)):
        return result
    record, outcome = result
    if record.trouble and record.trouble.place:
        record = replace(record, trouble=replace(record.trouble, place=None))
    return sending((record, outcome), *notes)


def sending(result: TurnResult, note: Envelope) -> TurnResult:
    """A result with one more message to a gate. Those come first among a receipt's sends, since a `then` is last."""
    record, outcome = result
    if isinstance(outcome, Wait):
        return record, replace(outcome, sends=(*outcome.sends, note))
    outcome.sends.insert(sum(1 for sent in outcome.sends if sent.type == GATE), note)
    return result


def _leave(place: Place, now: int, *, free_at: int = 0) -> Envelope:
    number = place.grant.number if place.grant else 0
    return _note(place.throttle, "leave", now, number=number, was_used=place.is_used, free_at=free_at)


def _note(throttle: str, handler: str, now: int, /, **args: object) -> Envelope:
    return Envelope(GATE, throttle, handler, encode(args).decode(), now)
