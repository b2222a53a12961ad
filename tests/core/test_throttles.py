"""Throttles on a virtual clock: in the Sandbox, and turn by turn where a process must die or be slow."""

import asyncio
import queue
import threading
from collections import deque
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import count, pairwise

import pytest

from inturn import (
    Actor,
    App,
    DeadLettered,
    DefinitionError,
    InturnError,
    InvalidValue,
    RetryAfter,
    Throttle,
    handler,
)
from inturn.app import catalog_of
from inturn.core import throttles
from inturn.core.gate import Gate
from inturn.core.records import NEW_ACTOR, SECOND, Envelope, Wait
from inturn.core.throttles import GATE, SIGNAL
from inturn.core.turns import Turns
from inturn.testing import Sandbox
from inturn.testing.sandbox import START


class Provider:
    def __init__(self):
        self.calls, self.running, self.most = [], 0, 0
        #: What the next calls raise.
        self.errors = deque()

    @property
    def times(self):
        return [time for _, time in self.calls]


def payout(throttle, name="Payout"):
    class Payout(Actor, name=name, max_attempts=3):
        paid: list[int] = []

        @handler(timeout=20, throttle=throttle)
        async def pay(self, number: int = 0) -> None:
            provider = self.ctx.resources
            provider.calls.append((self.key, (self.ctx.now - START).total_seconds()))
            provider.running += 1
            provider.most = max(provider.most, provider.running)
            await asyncio.sleep(0.001)
            provider.running -= 1
            if provider.errors:
                raise provider.errors.popleft()
            self.paid.append(number)

        @handler
        def note(self, number: int) -> None:
            self.paid.append(number)

        @handler
        async def sneak(self) -> None:
            await self.pay()

    return Payout


@pytest.fixture
def provider():
    return Provider()


def sandbox(provider, *actors):
    return Sandbox(App(*actors, resources=lambda: provider), raise_errors=False)


def test_no_more_run_at_once_than_the_limit(provider):
    throttle = Throttle("provider", at_once=3)
    one, other = payout(throttle), payout(throttle, "Refund")
    with sandbox(provider, one, other) as system:
        system.send_all([cls.pay(f"k{n}") for n in range(150) for cls in (one, other)])
        assert provider.most == 3
        assert [key for key, _ in provider.calls] == [f"k{n // 2}" for n in range(300)]
        assert set(provider.times) == {0}
        status = system.status()
        assert (status.backlog, status.timers, status.stuck, status.notes) == (0, 0, [], [])


def test_a_key_keeps_its_order_and_a_busy_one_starves_no_other(provider):
    cls = payout(Throttle("provider", at_once=1))
    with sandbox(provider, cls) as system:
        system.send_all([*((cls.note if n % 3 else cls.pay)("busy", n) for n in range(30)), cls.pay("quiet")])
        assert system.state(cls, "busy").paid == [*range(30)]
        assert provider.calls[1][0] == "quiet"


@pytest.mark.parametrize("per_second", [5, 100, 1 / 3600])
def test_starts_are_evenly_spaced(provider, per_second):
    cls = payout(Throttle("provider", per_second=per_second))
    with sandbox(provider, cls) as system:
        system.send_all([cls.pay(f"k{n}") for n in range(12)])
        assert "the throttle 'provider'" in system.describe(cls, "k11").why_waiting
        assert "the throttle 'provider'" in system.status().stuck[0].why_waiting
        system.advance(12 / per_second)
        assert provider.times == pytest.approx([n / per_second for n in range(12)])
        assert system.describe(cls, "k11").turns == 1
        assert system.describe(Gate, "provider").turns <= 4 * 12


def test_every_attempt_takes_a_place_and_gives_it_back(provider):
    cls = payout(Throttle("provider", at_once=1, per_second=0.5))
    provider.errors += [ConnectionError()] * 5
    with sandbox(provider, cls) as system:
        system.send_all([("1", cls.pay("a")), ("1", cls.pay("b"))])
        system.advance(11)
        assert provider.calls == [("ab"[n % 2], 2 * n) for n in range(6)]
        system.retry(cls, "a", "1")
        system.advance(1)
        assert provider.calls[6:] == [("a", 12)]
        assert system.state(cls, "a").paid == [0]


def test_retry_after_holds_the_whole_throttle_back(provider):
    cls = payout(Throttle("provider", per_second=5))
    provider.errors.append(RetryAfter(30))
    with Sandbox(App(cls, resources=lambda: provider)) as system:
        system.send_all([("1", cls.pay(key)) for key in "abc"])
        assert "the throttle 'provider'" in system.describe(cls, "a").why_waiting
        with pytest.raises(InvalidValue, match="already run"):
            system.cancel(cls, "a", "1")
        system.advance(31)
        assert provider.times == pytest.approx([0, 30, 30.2, 30.4])
        assert system.state(cls, "a").paid == [0]


@pytest.mark.parametrize("throttle", [None, Throttle("provider", at_once=1)])
def test_retry_after_uses_no_attempt_and_ends_after_a_day(provider, throttle):
    cls = payout(throttle)
    provider.errors += [RetryAfter(0), ExceptionGroup("", [RetryAfter(START + timedelta(hours=1))])]
    provider.errors += [RetryAfter(timedelta(hours=1))] * 24
    with sandbox(provider, cls) as system:
        with pytest.raises(DeadLettered, match=r"RetryAfter.*for a day"):
            system.ask(cls.pay("a"), timeout=None)
        assert provider.times == [0, 1, *range(3600, 86_401, 3600)]


def test_a_key_that_is_paused_or_cancelled_holds_no_place(provider):
    cls = payout(Throttle("provider", at_once=1, per_second=1))
    with sandbox(provider, cls) as system:
        system.send_all([("1", cls.pay(key)) for key in "abcdef"])
        system.pause(cls, "c")
        assert system.cancel(cls, "d", "1")
        system.pause(cls, "b")  # unlike those two, it has its grant
        system.advance(1.5)
        assert system.cancel(cls, "f", "1")  # and so has this one
        system.resume(cls, "b")
        system.resume(cls, "c")
        system.advance(2)
        assert provider.calls == [("a", 0), ("e", 1), ("b", 2), ("c", 3)]


def test_an_erase_leaves_the_line_whole(provider):
    cls = payout(Throttle("provider", per_second=1))
    with sandbox(provider, cls) as system:
        system.send_all([cls.pay(key) for key in "abc"])
        with pytest.raises(InvalidValue, match="throttle cannot be erased"):
            system.erase(Gate, "provider")
        system.erase(cls, "b")
        system.advance(5)
        assert [system.state(cls, key).paid for key in "abc"] == [[0], [], [0]]


def test_a_throttle_cannot_be_passed_by_calling_the_method(provider):
    cls = payout(Throttle("provider", at_once=1))
    with Sandbox(App(cls, resources=lambda: provider)) as system:
        with pytest.raises(InturnError, match="would pass its throttle 'provider'"):
            system.ask(cls.sneak("a"))
        assert not provider.calls


@pytest.mark.parametrize(
    ("make", "text"),
    [
        (lambda: Throttle("p"), "limits nothing"),
        (lambda: Throttle("a/b", at_once=1), "name"),
        *[(lambda n=n: Throttle("p", at_once=n), "at_once") for n in (0, 1.5, True, "3", 501)],
        *[
            (lambda n=n: Throttle("p", per_second=n), "per_second")
            for n in (0, -1, float("nan"), Decimal(1), 1e9)
        ],
        (lambda: handler(throttle="provider"), "takes a Throttle"),
        (lambda: handler(throttle=Throttle("p", at_once=1))(lambda self: None), "async def"),
        (
            lambda: App(payout(Throttle("p", at_once=1)), payout(Throttle("p", at_once=2), "Refund")),
            "Refund.pay has .*at_once=2.* another handler has .*at_once=1",
        ),
    ],
)
def test_a_wrong_throttle_fails_where_it_is_written(make, text):
    with pytest.raises(DefinitionError, match=text):
        make()


@pytest.mark.parametrize("delay", ["30", None, True, float("nan"), datetime(2030, 1, 1)])
def test_a_wrong_delay_fails_where_it_is_written(delay):
    with pytest.raises(InvalidValue, match="RetryAfter takes"):
        RetryAfter(delay)


class Stage:
    """A store whose test says when each key looks at its message. Messages to the gate run at once."""

    def __init__(self, throttle, cls=None):
        self.provider, self.now = Provider(), round(START.timestamp() * SECOND)
        app = App(cls or payout(throttle), payout(throttle, "Refund"), resources=lambda: self.provider)
        self.turns = Turns(catalog_of(app), "store", print)
        self.turns.tell = lambda note: self.deliver([note])
        self.records, self.timers = {}, []

    def deliver(self, sends):
        queue, turns = deque(sends), count()
        while queue:
            assert next(turns) < 500, "the gate does not come to rest"
            if (sent := queue.popleft()).due > self.now:
                self.timers.append(sent)
            else:
                assert sent.type == GATE or sent.handler == SIGNAL
                address = sent.type, sent.key
                self.records[address], receipt = self.turns.take(
                    self.records.get(address, NEW_ACTOR), sent, self.now
                )
                queue += receipt.sends

    def wait(self, seconds):
        for _ in range(seconds):
            self.now += SECOND
            timers, self.timers = self.timers, []
            self.deliver(timers)

    def start(self, key, type="Payout"):
        """Returns whether its start was committed."""
        message = Envelope(type, key, "pay", "{}", self.now, "1")
        while step := self.turns.without_running(self.records.get((type, key), NEW_ACTOR), message, self.now):
            self.records[type, key] = step[0]
            if not step[1].sends:
                return False
            self.deliver(step[1].sends)
        self.records[type, key] = self.turns.count_start(self.records[type, key], message)
        return True

    def run(self, key):
        """Returns whether its handler ran."""
        message = Envelope("Payout", key, "pay", "{}", self.now, "1")
        self.records["Payout", key], outcome = self.turns.take(self.records["Payout", key], message, self.now)
        self.deliver(outcome.sends)
        return not isinstance(outcome, Wait)


def test_a_start_after_a_crash_needs_a_new_place():
    stage = Stage(Throttle("provider", at_once=1))
    assert stage.start("a")
    assert not stage.start("a")
    stage.wait(20)  # the provider may still be working on the first call
    assert not stage.start("a")
    stage.wait(3)
    assert stage.start("a")


def test_a_grant_that_is_late_is_not_used():
    stage = Stage(Throttle("provider", at_once=1))
    assert stage.start("a")
    assert not stage.start("b")
    stage.wait(40)  # the process is frozen
    assert stage.start("b")
    assert not stage.run("a")
    assert stage.records["Payout", "a"].trouble.starts == 0
    assert stage.run("b")
    assert stage.start("a")
    assert stage.run("a")


def test_a_start_that_is_slow_does_not_come_close_to_the_next():
    stage = Stage(Throttle("provider", per_second=0.5))
    assert stage.start("a")
    for _ in range(5):
        assert not stage.start("b")
        stage.wait(1)
    assert stage.run("a")
    assert not stage.start("b")
    stage.wait(2)
    assert stage.start("b")
    assert stage.run("b")
    assert [b - a for a, b in pairwise(stage.provider.times)] == [2]


def test_retry_after_takes_back_a_grant_that_has_not_started():
    stage = Stage(Throttle("provider", per_second=1))
    stage.provider.errors.append(RetryAfter(30))
    assert stage.start("a")
    assert not stage.start("b")
    stage.run("a")  # its start lets the gate grant the next one
    stage.wait(1)
    assert not stage.start("b")
    stage.wait(29)
    assert stage.start("b")


def test_the_places_of_a_type_that_no_process_runs_come_free():
    stage = Stage(Throttle("provider", at_once=1))
    assert [stage.start(f"r{n}", "Refund") for n in range(60)] == [True] + [False] * 59
    assert not stage.start("a")
    stage.wait(35)
    assert stage.start("a")
    assert stage.run("a")
    assert stage.start("r1", "Refund")


@pytest.mark.parametrize("is_async", [False, True])
def test_a_handler_with_no_timeout_keeps_its_place_while_it_runs(monkeypatch, is_async):
    throttle, notes, others = Throttle("provider", at_once=1), queue.SimpleQueue(), []

    def take_an_hour():
        for _ in range(6):
            stage.deliver([notes.get(timeout=30)])
            stage.wait(600)
            others.append(stage.start("b", "Refund"))

    class Payout(Actor):
        if is_async:

            @handler(throttle=throttle)
            async def pay(self) -> None:
                take_an_hour()
        else:

            @handler(blocking=True, throttle=throttle)
            def pay(self) -> None:
                take_an_hour()

    monkeypatch.setattr(throttles, "RENEW_SECONDS", 0.001)
    stage, before = Stage(throttle, Payout), set(threading.enumerate())
    stage.turns.tell, stage.turns.clock = notes.put, lambda: stage.now
    assert stage.start("a")
    assert stage.run("a")
    assert others == [False] * 6
    for thread in set(threading.enumerate()) - before:
        if thread.name == "inturn-throttle":
            thread.join(30)
            assert not thread.is_alive()
    assert stage.start("b", "Refund")
