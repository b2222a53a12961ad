"""Long runs work, and a run past a limit fails with the limit's name and loses nothing."""

from datetime import timedelta
from decimal import Decimal

import pytest

from inturn import Actor, App, LimitExceeded, Signal, Workflow, handler, workflow
from inturn.core.clock import Clock
from inturn.moving import check_store, copy_store
from inturn.testing import Sandbox
from inturn.workflows import journal
from tests.workflows.actors import Long, Loop, Notes, Purse


def test_a_run_of_a_thousand_awaits():
    """That is also twice the limit on hops, which the handler that it asks must not meet."""

    class Relay(Actor):
        @handler
        def relay(self) -> str:
            self.send(Notes.echo(self.key, 0))
            return self.key

    class Thousand(Workflow):
        @workflow
        async def run(self) -> int:
            return len([await self.ask(Relay.relay(self.key)) for _ in range(1000)])

    with Sandbox(App(Thousand, Relay, Notes), raise_errors=False) as system:
        assert system.send(Thousand.run("a-key-of-the-length-of-a-uuid-4-text")).receipt().reply == 1000


def test_more_sends_than_one_turn_may_make(system):
    assert system.ask(Long.run("l", sends=600, gathered=600)) == 600
    assert system.state(Notes, "l").notes == [str(number) for number in range(600)]
    assert sum(purse.balance for purse in system.states(Purse)) == 20 + 600


@pytest.mark.parametrize(("reply", "text"), [(58_000, "does not fit"), (900, "was not started")])
def test_a_full_journal_raises_inside_the_function_with_room_for_undoing(system, reply, text):
    done = system.send(Long.run("l", asks=1000, reply=reply)).receipt().reply
    assert done and 170_000 < done * reply < 190_000
    (note,) = system.state(Notes, "l").notes
    assert "the limit on a workflow's journal" in note and text in note


def test_a_loop_that_never_sleeps_meets_a_limit(system):
    system.send_all([Loop.number("l", 1), Loop.run("l", 1100)])
    system.advance(60)
    assert ["restarts without a sleep" in letter.failure.error for letter in system.dead_letters()] == [True]
    assert system.describe(Loop, "l").halted


def test_a_loop_that_sleeps_goes_on(system):
    system.send(Loop.number("l", 1))
    assert system.ask(Loop.run("l", 1100, pause=1), timeout=None) == 1
    assert len(system.state(Loop, "l").journal.steps) == 2


class Feed(Actor):
    @handler
    def forward(self) -> None:
        self.send(Consumer.item(self.key))


class Consumer(Workflow, max_attempts=1):
    item = Signal()

    @workflow
    async def run(self, source: str, rounds: int) -> None:
        if source == "itself":
            self.send(Consumer.item(self.key))
        if source == "its own send":
            self.send(Feed.forward(self.key))
        await (self.ask(Notes.wait_at_gate(self.key)) if source == "a slow reply" else self.item.wait())
        return self.restart(source, rounds - 1) if rounds else None


@pytest.mark.parametrize(
    ("source", "is_runaway"),
    [("another actor", False), ("a slow reply", False), ("itself", True), ("its own send", True)],
)
def test_only_a_loop_that_drives_itself_meets_the_limit_on_restarts(monkeypatch, source, is_runaway):
    monkeypatch.setattr(journal, "RESTARTS", journal.RESTARTS._replace(most=3))
    with Sandbox(App(Feed, Consumer, Notes), raise_errors=False) as system:
        ticket = system.send(Consumer.run("k", source, 5))
        for _ in range(6):
            if source == "another actor":
                system.send(Feed.forward("k"))
            if source == "a slow reply":
                system.advance(60)
                system.send(Notes.open_gate("k"))
        assert ticket.receipt().status == ("deferred" if is_runaway else "done")
        assert len(list(system.dead_letters())) == is_runaway


@pytest.fixture
def small_journal(monkeypatch):
    for name, most in (("JOURNAL", 18_000), ("JOURNAL_WHEN_UNDOING", 21_000)):
        monkeypatch.setattr(journal, name, getattr(journal, name)._replace(most=most))


def test_every_gather_that_is_admitted_can_be_undone(small_journal):
    keys = [f"{number:040}" for number in range(100)]

    class Crowd(Workflow):
        @workflow
        async def run(self) -> int:
            taken = 0
            try:
                while True:
                    await self.gather(*(Purse.add(key, Decimal(1)) for key in keys), return_exceptions=False)
                    taken += 1
            except LimitExceeded:
                for _ in range(taken):
                    await self.gather(*(Purse.add(key, Decimal(-1)) for key in keys), return_exceptions=False)
            return taken

    with Sandbox(App(Crowd, Purse), raise_errors=False) as system:
        ticket = system.send(Crowd.run("c"))
        assert {purse.balance for purse in system.states(Purse)} == {0}
        assert ticket.result() > 2


class Wide(Workflow, max_attempts=1):
    @workflow
    async def run(self, count: int, reply: int = 0, last: int = 0, growth: int = 0) -> int:
        echoes = [Notes.echo("n", reply + number * growth) for number in range(count - 1)]
        *texts, _ = await self.gather(*echoes, Notes.add("n", "x" * last), return_exceptions=False)
        return sum(map(len, texts))


@pytest.mark.parametrize(("count", "last", "limit"), [(1001, 0, "`gather`"), (300, 65_520, "a message")])
def test_a_gather_with_a_message_that_cannot_be_sent_sends_none(count, last, limit):
    with Sandbox(App(Wide, Notes), raise_errors=False) as system:
        system.send(Wide.run("w", count, last=last))
        assert [limit in letter.failure.error for letter in system.dead_letters()] == [True]
        assert not system.describe(Notes, "n").turns


def test_equal_replies_take_room_once_and_others_that_do_not_fit_raise_when_all_have_come():
    with Sandbox(App(Wide, Notes), raise_errors=False) as system:
        assert system.send(Wide.run("equal", 30, reply=20_000)).receipt().reply == 29 * 20_000
        system.send(Wide.run("w", 30, reply=20_000, growth=1))
        assert ["does not fit" in letter.failure.error for letter in system.dead_letters()] == [True]
        assert system.describe(Notes, "n").turns == 60


class Spooler(Workflow):
    page = Signal(str)

    @workflow
    async def run(self, pause: float) -> None:
        await self.sleep(pause)
        while await self.page.wait():
            await self.ask(Notes.echo(self.key, 100))


@pytest.mark.parametrize(("size", "pause"), [(2000, 60), (30_000, 60), (60_000, 0)])
def test_every_signal_that_is_accepted_is_handled(size, pause):
    with Sandbox(App(Spooler, Notes), raise_errors=False) as system:
        system.send(Spooler.run("s", pause))
        signals = [system.send(Spooler.page("s", "x" * size)).receipt() for _ in range(200_000 // size + 1)]
        system.advance(120)
        assert {each.refusal and each.refusal.code for each in signals} == {None, "journal_full"}
        assert system.describe(Notes, "s").turns == sum(each.status == "done" for each in signals)
        assert system.state(Spooler, "s").status == "running"


def test_an_endless_run_loses_its_old_rounds_and_still_moves_and_replies(tmp_path, monkeypatch):
    class Daily(Workflow, retain=timedelta(days=30)):
        @workflow
        async def run(self) -> None:
            await self.sleep(timedelta(days=10))
            return self.restart()

    real, ahead = Clock.now, 0
    monkeypatch.setattr(Clock, "now", lambda self: real(self) + ahead * 86_400_000_001)
    with App(Daily).open(tmp_path / "old.db") as system:
        system.send(Daily.run("d"), id="run")
        for _ in range(10):
            system.drain()
            ahead += 11
        system.drain()
        assert system.prune() == {"Daily": 15}
    assert check_store(tmp_path / "old.db", app=App(Daily)).problems == []
    copy_store(tmp_path / "old.db", tmp_path / "new.db")
    assert check_store(tmp_path / "new.db").problems == []
    with App(Daily).open(tmp_path / "new.db") as system:
        assert [each.turn for each in system.history(Daily, "d")] == [*range(16, 22)]
        assert system.ask(Daily.cancel("d")) is True
        assert system.ticket(Daily, "d", "run").receipt().refusal.code == "cancelled"


@pytest.mark.parametrize("rest", ["a sleep", "a signal"])
def test_after_a_rest_a_loop_has_all_of_its_restarts_again(monkeypatch, rest):
    class Bursts(Workflow, max_attempts=1):
        go = Signal()

        @workflow
        async def run(self, rounds: int) -> None:
            if rounds == 3:
                await (self.sleep(1) if rest == "a sleep" else self.go.wait())
            return self.restart(rounds - 1) if rounds else None

    monkeypatch.setattr(journal, "RESTARTS", journal.RESTARTS._replace(most=3))
    with Sandbox(App(Bursts), raise_errors=False) as system:
        ticket = system.send(Bursts.run("k", 6))
        system.advance(1) if rest == "a sleep" else system.send(Bursts.go("k"))
        assert ticket.receipt().status == "done"
