"""P3: a turn is atomic. P4: exactly once. P5: ids. P6: refusals."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

import inturn
from inturn import Actor, DeadLettered, IdConflict, InvalidValue, Refused, handler
from tests.promises.actors import Account, Notes, Patient, app


def test_p3_a_refused_turn_drops_its_changes_sends_and_timers(system, a, b):
    system.ask(Account.deposit(a, Decimal(5)))
    with pytest.raises(Refused):
        system.send(Account.transfer(a, b, Decimal(6))).settled()
    with pytest.raises(Refused):
        system.ask(Notes.remind(a, "timer", "never", 0, refuse=True))
    assert system.ask(Account.deposit(b, Decimal(0))) == 0
    assert system.state(Account, a).balance == 5
    assert [receipt.sends for receipt in system.history(Account, a)] == [[], []]
    assert system.describe(Notes, a).timers == {}


def test_p3_a_failed_turn_drops_its_changes_and_sends(system, a, b, broken):
    with pytest.raises(DeadLettered):
        system.ask(Notes.add_unless(a, "lost", str(broken), tell=b))
    assert system.ask(Notes.add(a, "next")) == system.ask(Notes.add(b, "next")) == 1


def test_p4_a_retried_turn_takes_effect_once_under_one_idempotency_key(system, a, b, broken, eventually):
    ticket = system.send(Patient.add_unless(a, "once", str(broken), tell=b))
    keys = eventually(lambda: len(lines := broken.read_text().split()) >= 2 and lines)
    broken.unlink()
    assert ticket.settled() == 1
    assert system.state(Patient, a).notes == system.state(Notes, b).notes == ["once"]
    assert len(set(keys)) == 1


def test_p4_racing_copies_of_one_message_take_effect_once(system, a, b):
    system.ask(Account.deposit(a, Decimal(10)))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: system.send(Account.transfer(a, b, Decimal(3)), id="t").settled(), range(8)))
    system.send_all([("u", Account.transfer(a, b, Decimal(1)))] * 3)
    system.ticket(Account, a, "u").settled()
    assert (system.ask(Account.deposit(a, Decimal(0))), system.ask(Account.deposit(b, Decimal(0)))) == (6, 4)


def test_p4_a_message_outlives_the_process_that_sent_it(url, a):
    with app.open(url, run=False) as sender:
        id = sender.send(Account.deposit(a, Decimal(7))).id
    with app.open(url) as system:
        assert system.ticket(Account, a, id).result() == 7
        assert system.ask(Account.deposit(a, Decimal(7)), id=id) == 7


def test_p4_equal_messages_without_one_id_both_count(system, a):
    system.send_all([Account.deposit(a, Decimal(1))] * 2)
    assert system.ask(Account.deposit(a, Decimal(1))) == 3


def test_p5_the_same_id_and_message_gives_the_first_outcome(system, a):
    assert system.ask(Account.deposit(a, Decimal(10)), id="pay") == 10
    assert system.ask(Account.deposit(a, Decimal(5))) == 15
    assert system.ask(Account.deposit(a, Decimal("10.00")), id="pay") == 10
    assert system.ask(Account.deposit(a, memo="", amount=Decimal("1E+1")), id="pay") == 10
    assert system.ask(Account.deposit(a, Decimal(0))) == 15


def test_p5_sameness_survives_a_renamed_handler_and_an_added_default(url, system, a):
    class Before(Actor, name="Account"):
        balance: Decimal = Decimal(0)

        @handler
        def pay_in(self, amount: Decimal) -> Decimal: ...

    with inturn.App(Before).open(url, run=False) as old:
        assert old.ask(Before.pay_in(a, Decimal(4)), id="pay") == 4
    assert system.ask(Account.deposit(a, Decimal(4)), id="pay") == 4


def test_p5_the_same_id_with_another_message_changes_nothing(system, a, b):
    system.ask(Account.deposit(a, Decimal(10)), id="pay")
    with pytest.raises(IdConflict, match="already has another message with id 'pay'"):
        system.send(Account.deposit(a, Decimal(11)), id="pay").result()
    with pytest.raises(IdConflict):
        system.ask(Account.transfer(a, b, Decimal(10)), id="pay")
    assert system.ask(Account.deposit(a, Decimal(0))) == 10
    assert system.ticket(Account, a, "pay").result() == 10


def test_p5_ids_are_per_actor_and_outlast_a_delete(system, a, b):
    assert system.ask(Notes.add(a, "x"), id="1") == system.ask(Notes.add(b, "y"), id="1") == 1
    assert system.ask(Account.deposit(a, Decimal(2)), id="1") == 2
    system.ask(Notes.forget(a))
    assert system.ask(Notes.add(a, "x"), id="1") == 1
    assert system.state(Notes, a).notes == []
    assert system.describe(Notes, a).turns == 2


def test_p5_callers_cannot_take_the_ids_of_a_turns_sends(system, a, b):
    ticket = system.send(Notes.tell(a, b, ["x"]))
    ticket.settled()
    (sent,) = ticket.receipt().sends
    with pytest.raises(InvalidValue, match="inturn's own"):
        system.send(Notes.add(b, "x"), id=sent.id)
    assert system.ticket(Notes, b, sent.id).result() == 1
    assert system.ticket(Notes, a, sent.id).receipt() is None


def test_p6_a_refusal_is_recorded_and_its_id_stays_refused(system, a, b):
    with pytest.raises(Refused) as first:
        system.ask(Account.transfer(a, b, Decimal("2.50")), id="t")
    system.ask(Account.deposit(a, Decimal(100)))
    with pytest.raises(Refused) as again:
        system.ask(Account.transfer(a, b, Decimal("2.50")), id="t")
    for refused in (first.value, again.value):
        assert (refused.code, refused.details) == ("insufficient_funds", {"short_by": Decimal("2.50")})
    assert [receipt.status for receipt in system.history(Account, a)] == ["refused", "done"]
    assert system.state(Account, a).balance == 100


def test_p6_details_keep_their_decimals_at_any_depth(system, a):
    with pytest.raises(Refused) as refused:
        system.ask(Notes.refuse(a))
    assert refused.value.details == {"amounts": [Decimal("1.50")], "who": "me"}
