"""The rules that take virtual time to see, and the sandbox that gives it."""

import decimal
import sys
from datetime import timedelta

import pytest

import inturn
from inturn import Actor, DeadLettered, LimitExceeded, Refused, Timeout, handler
from inturn.testing import sandbox
from tests.promises.actors import Halting, Notes, app
from tests.workflows.actors import Loop


class Clock(Actor, max_attempts=12, on_failure="continue"):
    ticks: int = 0

    @handler
    def tick(self, every: float) -> None:
        self.ticks += 1
        self.ctx.set_timer("tick", Clock.tick(self.key, every), every)

    @handler
    def set_many(self, first: int, count: int) -> None:
        for name in range(first, first + count):
            self.ctx.set_timer(str(name), Clock.tick(self.key, 1), 60)

    @handler
    def change_mind(self) -> None:
        for _ in range(5000):
            self.ctx.set_timer("tick", Clock.tick(self.key, 1e6), 1)

    @handler
    def leave(self) -> None:
        sys.exit(1)

    @handler
    def precision(self) -> int:
        before, decimal.getcontext().prec = decimal.getcontext().prec, 2
        return before


clocks = inturn.App(Clock)


def test_a_30_day_timer_fires_when_time_is_advanced_and_not_before(inturn_sandbox):
    system = inturn_sandbox(app)
    start = system.now
    system.ask(Notes.remind("a", "t", "rang", 30 * 86400))
    assert system.describe(Notes, "a").timers == {"t": start + timedelta(days=30)}
    system.advance(timedelta(days=30, microseconds=-1))
    assert system.state(Notes, "a").notes == []
    system.advance(timedelta(days=1))
    assert [receipt.at - start for receipt in system.history(Notes, "a")] == [
        timedelta(0),
        timedelta(days=30),
    ]


def test_a_timer_starts_a_new_chain_and_a_chain_has_1000_hops(inturn_sandbox):
    system = inturn_sandbox(clocks)
    system.send(Clock.tick("c", 1))
    system.advance(1100)
    assert system.state(Clock, "c").ticks == 1101
    system = inturn_sandbox(app)
    system.send(Notes.count_down("a", 1000)).settled()
    with pytest.raises(LimitExceeded, match="a chain of sends is 1,000 hops"):
        system.send(Notes.count_down("b", 1001))


def test_a_timer_that_is_replaced_in_its_own_turn_is_never_sent(inturn_sandbox):
    system = inturn_sandbox(clocks)
    assert len(system.send(Clock.change_mind("c")).receipt().sends) == 1
    system.advance(2)
    assert system.state(Clock, "c").ticks == 1


def test_an_actor_has_at_most_200_named_timers(inturn_sandbox):
    system = inturn_sandbox(clocks)
    system.send_all(Clock.set_many("c", first, 25) for first in range(0, 200, 25))
    with pytest.raises(LimitExceeded, match="named timers is 200"):
        system.send(Clock.set_many("c", 200, 1))


def test_back_off_doubles_up_to_five_minutes_and_exit_is_a_failure_like_any(inturn_sandbox):
    system = inturn_sandbox(clocks, raise_errors=False)
    start = system.now
    with pytest.raises(DeadLettered, match="SystemExit") as dead:
        system.ask(Clock.leave("c"), timeout=None)
    assert (dead.value.ticket.receipt().at - start).total_seconds() == sum(0.25 * 2**n for n in range(11))


def test_each_turn_has_its_own_decimal_context(inturn_sandbox):
    system = inturn_sandbox(clocks)
    assert [system.ask(Clock.precision("c")) for _ in range(2)] == [100, 100]
    assert decimal.getcontext().prec == 28


def test_a_handlers_error_is_raised_from_the_call_that_ran_it(inturn_sandbox, tmp_path):
    system = inturn_sandbox(app)
    with pytest.raises(IsADirectoryError):
        system.send(Notes.pass_on("a", "b", str(tmp_path)))


def test_drain_says_why_it_waits_and_leaves_a_halted_key_alone(inturn_sandbox, tmp_path):
    system = inturn_sandbox(app, raise_errors=False)
    system.send_all([Halting.add_unless("a", "x", str(tmp_path)), Halting.add("a", "y")])
    with pytest.raises(Timeout, match=r"Halting 'a' waits: .* has failed 1 of 2 times"):
        system.drain(0.1)
    system.drain()
    status = system.status()
    assert (status.backlog, status.dead_letters, [actor.halted for actor in status.stuck]) == (1, 1, [True])


def test_the_plugin_runs_a_test_once_per_seed(pytester):
    pytester.makepyfile("def test_it(inturn_seed):\n    assert inturn_seed != 2")
    pytester.runpytest_inprocess("--inturn-seeds=4").assert_outcomes(passed=3, failed=1)
    pytester.runpytest_inprocess("--inturn-seed=2").assert_outcomes(failed=1)


class Lonely(Actor, max_attempts=2, on_failure="halt"):
    @handler
    def tell(self, after: float | None = None) -> None:
        self.send(Notes.add("a", "x"), after=after)

    @handler
    def set_timer(self) -> None:
        self.ctx.set_timer("t", Lonely.fail(self.key), 10)

    @handler
    def cancel(self) -> None:
        self.ctx.cancel_timer("t")

    @handler
    def fail(self) -> None:
        raise KeyError("broken")


@pytest.mark.parametrize("after", [None, 60])
def test_a_send_to_a_type_that_the_app_lacks_raises(inturn_sandbox, after):
    system = inturn_sandbox(inturn.App(Lonely))
    with pytest.raises(inturn.InvalidValue, match="no actor type 'Notes'; add its class"):
        system.ask(Lonely.tell("k", after))
    system.ask(Lonely.cancel("k"))


def test_an_error_of_an_earlier_message_names_that_message(inturn_sandbox):
    system = inturn_sandbox(inturn.App(Lonely))
    with pytest.raises(KeyError, match=r"Lonely\.fail, for message 'first' to Lonely 'k'$"):
        system.send(Lonely.fail("k"), id="first")
    with pytest.raises(KeyError, match=r"message 'first' to Lonely 'k'\. An earlier call"):
        system.ask(Lonely.cancel("k"))


def test_a_cancelled_or_replaced_timer_neither_shows_nor_counts(inturn_sandbox):
    system = inturn_sandbox(inturn.App(Lonely))
    timers = [system.send(Lonely.set_timer("k")).receipt().sends[0] for _ in range(2)]
    system.send(Lonely.cancel("other"), after=5)
    tickets = [system.ticket(Lonely, "k", timer.id) for timer in timers]
    assert ([ticket.receipt().status for ticket in tickets], system.status().timers) == (
        ["dropped", "waiting"],
        2,
    )
    system.send(Lonely.cancel("k"))
    assert (system.describe(Lonely, "k").timers, system.status().timers) == ({}, 1)
    with pytest.raises(inturn.InturnError, match="cancelled or replaced"):
        tickets[1].result(0)


def test_a_replaced_timer_does_not_wait_behind_a_halted_actor(inturn_sandbox):
    system = inturn_sandbox(inturn.App(Lonely), raise_errors=False)
    timers = [system.send(Lonely.set_timer("k")).receipt().sends[0] for _ in range(2)]
    system.send(Lonely.fail("k"))
    system.advance(300)
    assert ([sent.id for sent in system.mail(Lonely, "k")], system.status().backlog) == ([timers[1].id], 1)


@pytest.mark.parametrize("has_endless_timer", [False, True])
def test_a_wait_without_a_limit_fails_if_it_cannot_end(inturn_sandbox, monkeypatch, has_endless_timer):
    monkeypatch.setattr(sandbox, "_QUIET_SECONDS", 0.01)
    monkeypatch.setattr(sandbox, "_MOST_MOVES", 100)
    system = inturn_sandbox(inturn.App(Loop, Clock))
    if has_endless_timer:
        system.ask(Clock.tick("c", 60))
    with pytest.raises(Timeout, match=r"would wait for ever .* no later turn has resolved it") as late:
        system.ask(Loop.run("l", 0), timeout=None)
    system.send(Loop.number("l", 7))
    assert late.value.ticket.result(None) == 7


def test_a_wait_without_a_limit_outlasts_a_long_sleep(inturn_sandbox):
    system, decade = inturn_sandbox(inturn.App(Loop)), timedelta(days=3650)
    system.send(Loop.number("l", 7))
    assert system.ask(Loop.run("l", 0, decade.total_seconds()), timeout=None) == 7
    assert system.now == sandbox.START + decade


class Jar(Actor):
    text: str = ""

    @handler
    def fill(self, size: int) -> None:
        self.text = "x" * size

    @handler
    def put(self, text: str) -> str:
        if not text:
            raise Refused("empty")
        return text


def test_a_state_and_a_message_may_be_exactly_as_large_as_their_limits(inturn_sandbox):
    system, around = inturn_sandbox(inturn.App(Jar)), len('{"text":""}')
    system.ask(Jar.fill("a", 256 * 1024 - around))
    with pytest.raises(LimitExceeded, match="an actor's state"):
        system.ask(Jar.fill("b", 256 * 1024 - around + 1))
    Jar.put("a", "x" * (64 * 1024 - around))
    with pytest.raises(LimitExceeded, match="a message"):
        Jar.put("a", "x" * (64 * 1024 - around + 1))


def test_the_receipt_of_a_refusal_has_no_reply_and_shows_its_status(inturn_sandbox):
    receipt = inturn_sandbox(inturn.App(Jar)).send(Jar.put("a", ""), id="1").receipt()
    assert (receipt.reply, repr(receipt)) == (None, "<Jar.put to 'a', id '1': refused>")


def test_an_old_message_that_has_failed_still_waits_its_hour_for_code(inturn_sandbox):
    errors = [OSError("down")]

    class Reader(Actor):
        @handler
        def read(self) -> None:
            raise errors.pop() if errors else inturn.NotUnderstood("a newer format")

    system = inturn_sandbox(inturn.App(Reader), raise_errors=False)
    system.pause(Reader, "a")
    ticket = system.send(Reader.read("a"))
    system.advance(timedelta(hours=2))
    system.resume(Reader, "a")
    system.advance(timedelta(minutes=59))
    assert ticket.receipt().status == "waiting"
    system.advance(timedelta(minutes=10))
    assert ticket.receipt().status == "dead"
