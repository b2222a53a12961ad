"""Asks, signals, sleeps, cancellation and children."""

from datetime import timedelta
from decimal import Decimal
from uuid import UUID

import pytest

from inturn import App, Erased, Refused, Signal, Workflow, workflow
from inturn.links import ToFunction
from inturn.testing import Sandbox
from inturn.toolkit import shown_fields
from tests.workflows.actors import Loop, Notes, Parent, Payment, Purse, failing

FOUR = Decimal("4.00")


def balances(system):
    return [system.state(Purse, key).balance for key in "ab"]


def outcome(ticket):
    receipt = ticket.receipt()
    return receipt.refusal.code if receipt.refusal else receipt.reply or receipt.status


def test_a_run_waits_for_its_signal_and_says_so(system):
    ticket = system.send(Payment.run("p", "a", "b", FOUR), id="p")
    state = system.state(Payment, "p")
    assert (state.status, state.stage, outcome(ticket)) == ("running", "debited", "deferred")
    assert state.waiting_for == "the signal approval, until 2030-01-01 00:01:00 UTC"
    system.send(Payment.approval("p", True))
    assert (
        repr(ticket.result())
        == repr(system.ask(Payment.run("p", "a", "b", FOUR), id="p"))
        == "Decimal('16.00')"
    )
    assert (balances(system), system.state(Payment, "p").status) == ([16, 4], "done")
    assert system.describe(Payment, "p").timers == {}


def test_a_finally_block_has_no_effect_while_the_run_waits(system):
    system.send(Payment.run("p", "a", "b", FOUR))
    assert (system.state(Notes, "p").notes, system.state(Payment, "p").stage) == ([], "debited")
    system.send(Payment.approval("p", True))
    assert (system.state(Notes, "p").notes, system.state(Payment, "p").stage) == (["finally"], "over")


@pytest.mark.parametrize(
    ("event", "code"),
    [
        (lambda system: system.send(Payment.approval("p", False)), "declined"),
        (lambda system: system.advance(60), "timed_out"),
        (lambda system: system.send(Payment.cancel("p")), "cancelled"),
    ],
)
def test_a_run_that_does_not_finish_undoes_its_steps(system, event, code):
    ticket = system.send(Payment.run("p", "a", "b", FOUR))
    event(system)
    assert (outcome(ticket), balances(system)) == (code, [20, 0])
    assert system.ask(Payment.cancel("p")) is False
    assert outcome(system.send(Payment.approval("p", True))) == "already_ended"


def test_an_uncaught_refusal_is_the_outcome_with_its_details(system):
    with pytest.raises(Refused) as refused:
        system.ask(Payment.run("p", "a", "b", Decimal("20.50")))
    assert refused.value.details == {"short_by": Decimal("0.50")}


def test_a_key_has_one_run(system):
    system.send(Payment.run("p", "a", "b", FOUR))
    assert outcome(system.send(Payment.run("p", "a", "b", FOUR))) == "already_started"
    assert outcome(system.send(Payment.cancel("typo"))) == "not_started"


def test_early_signals_are_kept_in_order_through_restarts_up_to_a_limit(system):
    outcomes = [outcome(system.send(Loop.number("l", number))) for number in range(7, 108)]
    assert outcomes == ["done"] * 100 + ["too_many_signals"]
    assert system.ask(Loop.run("l", 3)) == 7


def test_each_early_signal_answers_one_wait():
    class Thrice(Workflow):
        number = Signal(int)

        @workflow
        async def run(self) -> list[int]:
            return [await self.number.wait() for _ in range(3)]

    with Sandbox(App(Thrice)) as system:
        system.send_all([Thrice.number("t", 1), Thrice.number("t", 2)])
        ticket = system.send(Thrice.run("t"))
        assert outcome(ticket) == "deferred"
        system.send(Thrice.number("t", 3))
        assert outcome(ticket) == [1, 2, 3]


@pytest.mark.parametrize(
    ("action", "result", "expected"), [("retry", 16, [16, 4]), ("skip", "skipped", [20, 0])]
)
def test_an_ask_waits_through_a_dead_letter(system, monkeypatch, action, result, expected):
    system.send(Payment.approval("p", True))
    with monkeypatch.context() as patch:
        patch.setitem(failing, "check", lambda what: what.startswith("b"))
        ticket = system.send(Payment.run("p", "a", "b", FOUR))
        system.advance(timedelta(days=30))
    assert (outcome(ticket), balances(system)) == ("deferred", [16, 0])
    assert system.state(Payment, "p").waiting_for == "the reply of Purse.add b"
    (letter,) = system.dead_letters()
    getattr(system, action)(Purse, "b", letter.id)
    assert (outcome(ticket), balances(system)) == (result, expected)


def test_a_child_gives_its_result_and_is_cancelled_with_its_parent(system):
    first, second = system.send(Parent.run("1", "c1")), system.send(Parent.run("2", "c2"))
    system.send(Payment.approval("c1", True))
    system.send(Parent.cancel("2"))
    assert (outcome(first), outcome(second), balances(system)) == (19, "cancelled", [19, 1])
    assert system.state(Notes, "2").notes == ["cancelled"]


def test_a_parent_does_not_cancel_a_run_that_it_did_not_start(system):
    others = system.send(Payment.run("c", "a", "b", FOUR))
    system.send_all([Parent.run("p", "c"), Parent.cancel("p")])
    assert (outcome(others), system.state(Parent, "p").journal.refusal) == ("deferred", "already_started")


def test_gather_now_and_sleep_give_the_same_in_every_replay():
    class Timed(Workflow):
        go = Signal()

        @workflow
        async def run(self) -> list[str]:
            start = self.started_at
            results = await self.gather(
                Purse.add("a", Decimal(-1)), Purse.add("b", Decimal("1.50")), return_exceptions=True
            )
            await self.sleep(timedelta(hours=1))
            await self.go.wait()
            seen = self.now - start
            await self.sleep(start + timedelta(hours=5))
            return [str(each) for each in (*results, seen, self.now - start)]

    with Sandbox(App(Purse, Timed)) as system:
        ticket = system.send(Timed.run("t"))
        system.advance(timedelta(hours=2))
        system.send(Timed.go("t"))
        assert system.describe(Timed, "t").turns == 5, "nothing runs while it waits"
        assert ticket.result(None) == ["too_little (short_by=1)", "1.50", "2:00:00", "5:00:00"]


def test_a_subclass_can_extend_the_function(system):
    class Noted(Payment):
        @workflow
        async def run(self, amount: Decimal) -> Decimal:
            self.send(Notes.add(self.key, "first"))
            return await super().run("a", "b", amount)

    with Sandbox(App(Purse, Notes, Noted)) as system:
        system.send_all([Purse.add("a", FOUR), Noted.approval("n", True)])
        assert system.ask(Noted.run("n", Decimal(1))) == 3
        assert system.state(Notes, "n").notes == ["first", "finally"]


@pytest.mark.parametrize("count", [3, 30])
def test_a_gather_waits_for_all_and_then_raises_the_first_refusal_with_every_outcome(count):
    class Split(Workflow):
        @workflow
        async def run(self) -> list[str]:
            changes = [Purse.add(str(n), Decimal(-n if n % 2 else n)) for n in range(count)]
            try:
                await self.gather(*changes, Notes.wait_at_gate(self.key), return_exceptions=False)
            except Refused as refusal:
                return [str(each) for each in (refusal, *refusal.outcomes)]
            return []

    with Sandbox(App(Purse, Notes, Split)) as system:
        ticket = system.send(Split.run("s"))
        assert outcome(ticket) == "deferred"
        assert system.state(Split, "s").waiting_for in (
            "the reply of Notes.wait_at_gate s",
            "1 of 31 replies, from Purse.add 0 and others",
        )
        system.send(Notes.open_gate("s"))
        each = [f"too_little (short_by={n})" if n % 2 else str(n) for n in range(count)]
        assert ticket.result() == [each[1], *each, "None"]


class Voucher(Workflow):
    @workflow
    async def run(self, rounds: int) -> None:
        drawn = [str(self.uuid()), str(self.uuid()), str(self.random.random()), str(self.random.random())]
        self.ctx.publish({"drawn": drawn})
        await self.sleep(1)
        await self.gather(*(Notes.add("n", each) for each in drawn), return_exceptions=False)
        if rounds:
            return self.restart(rounds - 1)
        raise Refused("sold_out")


def test_uuid_and_random_are_the_same_in_every_replay_and_new_in_each_run_round_and_store():
    drawn = []
    for _ in range(2):
        heard = []
        with Sandbox(App(Voucher, Notes, links=[ToFunction("Feed", heard.append)]), links=True) as system:
            system.send_all(("id", Voucher.run(key, 1)) for key in "ab")
            system.advance(5)
            notes = system.state(Notes, "n").notes
        assert sorted(notes) == sorted(each for event in heard for each in event.data["drawn"])
        assert UUID(notes[0]).version == 4
        drawn += notes
    assert len(set(drawn)) == 2 * 2 * 2 * 4


def test_the_event_of_a_refused_run_has_the_arguments_that_started_it():
    heard = []
    with Sandbox(
        App(Voucher, Notes, links=[ToFunction("Feed", heard.append, refusals=True)]), links=True
    ) as system:
        system.send(Voucher.run("v", 2))
        system.advance(5)
    assert heard[-1].data == {"code": "sold_out", "details": {}, "args": {"rounds": 2}}


def test_a_run_that_a_dead_letter_halts_is_failed_until_that_is_retried(monkeypatch):
    class Job(Workflow, max_attempts=1):
        go = Signal(int)

        @workflow
        async def run(self, first: int) -> int:
            return 1 // (first or fix) + 1 // (await self.go.wait() or fix)

    def statuses():
        return [each.status for each in system.states(Job)]

    fix = 0
    with Sandbox(App(Job), raise_errors=False) as system:
        system.send_all([Job.run("a", 0), Job.run("b", 1), Job.go("b", 0), Job.run("c", 1)])
        assert statuses() == ["failed", "failed", "running"]
        fix = 1
        for letter in list(system.dead_letters()):
            system.retry(Job, letter.key, letter.id)
        assert statuses() == ["running", "done", "running"]


def test_the_state_has_the_times_and_the_unread_signals(system):
    def seen():
        state = system.state(Loop, "l")
        return state.started_at, state.waiting_since, state.unread

    start, hour = system.now, timedelta(hours=1)
    assert seen() == (None, None, [])
    system.send_all([Loop.run("l", 1, pause=3600), Loop.number("l", 1), Loop.number("l", 2)])
    system.advance(hour * 1.5)
    assert seen() == (start, start + hour, [])
    system.advance(hour)
    assert seen() == (start, None, ["number"])


def test_a_field_may_have_the_name_of_a_property_or_of_a_newer_method():
    class Own(Workflow):
        status: str = ""
        started_at: int = 0
        first: bool = False

        @workflow
        async def run(self) -> None:
            self.status, self.started_at, self.first = "packed", 7, True

    with Sandbox(App(Own)) as system:
        system.ask(Own.run("k"))
        shown = shown_fields(system.state(Own, "k"))
        assert (shown["status"], shown["started_at"], shown["first"]) == ("packed", 7, True)


def test_an_erased_key_is_no_plain_refusal():
    class Careful(Workflow):
        @workflow
        async def run(self) -> str:
            try:
                await self.ask(Notes.wait_at_gate("n"))
            except Refused as refusal:
                return type(refusal).__name__
            return ""

    with Sandbox(App(Careful, Notes)) as system:
        ticket = system.send(Careful.run("k"))
        system.erase(Notes, "n")
        assert ticket.result() == Erased.__name__


def test_a_finally_block_does_not_change_a_nested_field_while_the_run_waits():
    class Stages(Workflow):
        stages: dict[str, list[str]] = {}

        @workflow
        async def run(self) -> None:
            self.stages["a"] = ["begun"]
            try:
                await self.sleep(1)
            finally:
                self.stages["a"].append("over")

    with Sandbox(App(Stages)) as system:
        system.send(Stages.run("k"))
        assert system.state(Stages, "k").stages == {"a": ["begun"]}
        system.advance(1)
        assert system.state(Stages, "k").stages == {"a": ["begun", "over"]}


def test_a_gather_says_how_many_replies_it_still_waits_for():
    class Gates(Workflow):
        @workflow
        async def run(self) -> None:
            await self.gather(*map(Notes.wait_at_gate, "abc"), return_exceptions=False)

    with Sandbox(App(Gates, Notes)) as system:
        system.send(Gates.run("k"))
        assert system.state(Gates, "k").waiting_for == "the reply of Notes.wait_at_gate a, and 2 more"
        system.send_all(map(Notes.open_gate, "ab"))
        assert system.state(Gates, "k").waiting_for == "the reply of Notes.wait_at_gate c"
