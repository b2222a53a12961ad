from datetime import date
from decimal import Decimal

import pytest

from inturn import App, InvalidValue, Refused, Timeout
from inturn.apps import Account, Leg, Transaction, ledger
from inturn.links import ToFunction
from inturn.testing import Sandbox
from tests.apps.conftest import halt, refusal


def legs(text):
    """From `a b 90, a - 10`, where - is outside the ledger."""
    words = (leg.split() for leg in text.split(",") if leg)
    return [Leg(*(None if key == "-" else key for key in keys), Decimal(amount)) for *keys, amount in words]


def post(id, text, **options):
    return Transaction.post(id, legs(text), **options)


def reverse(id, *amounts, **options):
    return Transaction.reverse(id, [Decimal(amount) for amount in amounts] or None, **options)


def fund(system, **amounts):
    system.send_all(Account.deposit(key, Decimal(amount)) for key, amount in amounts.items())


def books(system):
    """The balances that are not zero, once nothing is under way."""
    assert ledger.audit(system).differences == []
    accounts = list(ledger.balances(system))
    assert [account.key for account in accounts if account.in_transactions] == []
    assert [each.key for each in system.states(Transaction) if each.runs or each.bookings] == []
    return {account.key: account.balance for account in accounts if account.balance}


def test_a_split_payment_can_be_looked_up(system):
    fund(system, ann=100)
    assert system.ask(post("t", "ann shop 90, ann fees 10", memo="Order 17")) is None
    assert books(system) == {"shop": 90, "fees": 10}
    found = system.state(Transaction, "t")
    assert (found.status, found.memo, found.date) == ("posted", "Order 17", date(2030, 1, 1))
    assert (found.legs, found.reversed, found.left) == (legs("ann shop 90, ann fees 10"), [0, 0], [90, 10])
    assert system.describe(Transaction, "t").timers == {}
    lines = [(e.operation, e.change, e.total, e.held, e.counterparty) for e in ledger.history(system, "ann")]
    assert lines[1:] == [
        ("post_reserve", 0, 100, 100, ""),
        ("post", -90, 10, 0, "shop"),
        ("post", -10, 0, 0, "fees"),
    ]
    assert [(e.name, e.memo) for e in ledger.history(system, "fees")] == [("t", "Order 17")]


def test_money_enters_and_leaves_through_none(system):
    system.ask(post("in", "- a 50, - b|EUR 5"))
    system.ask(post("out", "a - 20"))
    assert books(system) == {"a": 30, "b|EUR": 5}
    sums = ledger.audit(system).totals[""]
    assert (sums.put_in, sums.taken_out, sums.in_flight) == (50, 20, 0)


def test_a_short_account_is_named_and_nothing_moves(system):
    fund(system, a=10, b=10, c=10)
    short = ("insufficient_funds", {"account": "b", "short_by": Decimal("0.5")})
    assert refusal(system, post("t", "a x 10, b x 10.5, c x 1")) == short
    assert books(system) == {"a": 10, "b": 10, "c": 10}
    found = system.state(Transaction, "t")
    assert (found.status, found.reason, found.account) == ("refused", "insufficient_funds", "b")
    fund(system, b=1)
    assert refusal(system, post("t", "a x 10, b x 10.5, c x 1")) == short


def test_every_payer_sees_a_refused_payment(system):
    fund(system, a=10, b=10, c=10)
    refusal(system, post("t", "a x 4, b x 11, c x 1, typo x 1", memo="Dinner"))
    lines = [
        (key, each.amount, each.reason, each.counterparty, each.short_by, each.name, each.memo)
        for key in "abcx"
        for each in ledger.history(system, key)
        if each.status == "refused"
    ]
    assert lines == [
        ("a", 4, "transaction_refused", "b", None, "t", "Dinner"),
        ("b", 11, "insufficient_funds", "", 1, "t", "Dinner"),
        ("c", 1, "transaction_refused", "b", None, "t", "Dinner"),
    ]
    assert [account.key for account in ledger.balances(system)] == ["a", "b", "c"]


def test_a_refund_after_the_payout_must_be_forced(system):
    fund(system, ann=100)
    system.ask(post("t", "ann shop 90.125, ann fees 9"))
    system.send_all([Account.withdraw("shop", Decimal(80)), Account.open("shop", 2), Account.freeze("shop")])
    assert refusal(system, reverse("t"))[0] == "account_frozen"
    assert refusal(system, reverse("t", "0.0001", 0, force=True))[0] == "amount_too_fine"
    assert system.ask(reverse("t", force=True)) == [Decimal("90.125"), 9]
    assert refusal(system, reverse("t", 1, 0, force=True))[0] == "exceeds_posted"
    assert books(system) == {"ann": 100, "shop": -80}
    forced = [
        (key, e.change)
        for key in ("ann", "shop")
        for e in ledger.history(system, key)
        if e.forced and e.change
    ]
    assert forced == [("ann", Decimal("90.125")), ("ann", 9), ("shop", Decimal("-90.125"))]
    found = ledger.audit(system)
    assert found.forced_count == 2
    assert found.forced[1] == "account 'shop': reverse 't' took 90.125 on 2030-01-01, and left -80.000"

    # Nothing else passes the floor afterward.
    system.ask(Account.unfreeze("shop"))
    for message in (Account.withdraw("shop", Decimal(1)), post("u", "shop ann 1")):
        assert refusal(system, message)[1]["short_by"] == 81


def test_force_is_part_of_a_post_and_not_of_its_reversal(system):
    for _ in range(2):
        system.ask(post("t", "a b 5", force=True))
    assert refusal(system, post("t", "a b 5"))[0] == "transaction_exists"
    assert refusal(system, post("u", "a b 5"))[0] == "insufficient_funds"
    assert refusal(system, post("u", "a b 5", force=True))[0] == "transaction_exists"
    system.ask(Account.withdraw("b", Decimal(1)))
    assert refusal(system, reverse("t"))[0] == "insufficient_funds"
    assert (system.state(Transaction, "t").forced, books(system)) == (True, {"a": -5, "b": 4})


def test_the_commands_force(run):
    run("ledger post t a b 5", code=1)
    run("ledger post u a b 5 --force")
    run("ledger withdraw b 5")
    run("ledger reverse u", code=1)
    run("ledger reverse u --force")
    assert ",applied,forced," in run("ledger history b --format csv")
    assert "Forced: account 'b': reverse 'u' took 5" in run("ledger audit")


def test_funds_are_judged_on_the_net_change(system):
    fund(system, a=10)
    system.ask(post("t", "b c 25, a b 30, c a 20"))
    assert books(system) == {"b": 5, "c": 5}
    assert min(entry.total for key in "abc" for entry in ledger.history(system, key)) == 0


def test_a_source_is_checked_even_at_zero_net(system):
    fund(system, a=10)
    system.ask(Account.freeze("via"))
    assert refusal(system, post("1", "a via 10, via c 10")) == ("account_frozen", {"account": "via"})
    system.send_all([Account.unfreeze("via"), Account.open("via", scale=0)])
    too_fine = ("amount_too_fine", {"account": "via", "scale": 0})
    assert refusal(system, post("2", "a via 1, via c 0.5, via d 0.5")) == too_fine
    assert books(system) == {"a": 10}


def test_only_open_checks_the_payees(system):
    fund(system, a=10)
    system.send_all(
        [Account.open("a", 2), Account.open("ok", 2), Account.open("whole", 0), Account.freeze("ok")]
    )
    for id, text, expected in [
        ("1", "a ok 1, a typo 1", ("account_not_open", {"account": "typo"})),
        ("2", "- whole 1.5", ("scale_mismatch", {"account": "whole", "scale": 0})),
        ("3", "a whole 1", ("scale_mismatch", {"account": "whole", "scale": 0})),
    ]:
        assert refusal(system, post(id, text, only_open=True)) == expected
    system.ask(post("4", "a ok 1.50, - whole 2", only_open=True))
    assert books(system) == {"a": Decimal("8.5"), "ok": Decimal("1.5"), "whole": 2}
    assert "typo" not in [account.key for account in ledger.balances(system)]


def test_the_same_post_gives_the_first_outcome_and_another_is_refused(system):
    fund(system, a=10)
    system.send_all((str(n), post("t", "a b 4.0" if n else "a b 4")) for n in range(3))
    assert [system.ticket(Transaction, "t", str(n)).result() for n in range(3)] == [None] * 3
    system.advance(86400)
    system.ask(post("t", "a b 4"))
    for other in (
        post("t", "a b 5"),
        post("t", "a b 4", memo="x"),
        post("t", "a b 4", date=date(2029, 1, 1)),
    ):
        assert refusal(system, other) == ("transaction_exists", {"status": "posted"})
    assert books(system) == {"a": 6, "b": 4}


LONG = "x" * 500


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (post("t", ""), "no_legs"),
        (post("t", "a b 0," * 101), "too_many_legs"),
        (post("t", "a b 1, a b|EUR 1"), "currency_mismatch"),
        (post("t", "a a 1"), "same_account"),
        (post("t", "- - 1"), "same_account"),
        (post("t", "a b -1"), "invalid_amount"),
        (post("t", "a b 1E+999999999"), "invalid_amount"),
        (post("t", "a b| 1"), "invalid_key"),
        (Transaction.post("t", [Leg("a", "", Decimal(1))]), "invalid_key"),
        (post("t" * 129, "a b 1"), "invalid_name"),
        (post("t", "a b 1", memo="é" * 501), "invalid_memo"),
        (post("t", "a b 1", timeout=0), "invalid_timeout"),
        (post("t", ",".join(f"a{n} b{n} 0" for n in range(100)), memo="m" * 1000), "transaction_too_large"),
        (reverse("t"), "not_posted"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_a_named_refusal_that_uses_nothing_up(system, message, code):
    fund(system, a=10)
    assert refusal(system, message)[0] == code
    assert books(system) == {"a": 10}
    assert system.state(Transaction, message.key).status == "new"


@pytest.mark.parametrize(
    ("text", "memo"),
    [
        (",".join(f"a{n} b{n} 1" for n in range(100)), "m" * 400),
        (",".join(f"a0 {LONG}{n} 1" for n in range(80)), ""),
    ],
    ids=["most accounts", "longest keys"],
)
def test_what_is_accepted_fits_the_limits_of_a_turn(system, text, memo):
    system.send_all(Account.open(key, overdraft=None) for key in {leg.source for leg in legs(text)})
    system.ask(post("t", text, memo=memo))
    system.ask(reverse("t", memo=memo))
    assert books(system) == {}


def test_reversals_in_parts(system):
    fund(system, a=100)
    system.ask(post("t", "a shop 90, a fees 10"))
    assert system.ask(reverse("t", 45, 0, memo="Half"), id="r1") == [45, 0]
    assert system.ask(reverse("t", 45, 0, memo="Half"), id="r1") == [45, 0]
    assert refusal(system, reverse("t", 46, 0)) == ("exceeds_posted", {"leg": 1, "over_by": 1})
    assert refusal(system, reverse("t", 1)) == ("wrong_number_of_amounts", {"legs": 2})
    assert refusal(system, reverse("t", 1, -1))[0] == "invalid_amount"
    assert books(system) == {"a": 45, "shop": 45, "fees": 10}
    assert system.ask(reverse("t")) == [45, 10]
    assert refusal(system, reverse("t"))[0] == "exceeds_posted"
    assert (books(system), system.state(Transaction, "t").reversed) == ({"a": 100}, [90, 10])
    back = [(e.change, e.memo) for e in ledger.history(system, "a") if e.operation == "reverse"]
    assert back == [(45, "Half"), (45, ""), (10, "")]


def test_a_refused_reversal_is_given_back(system):
    system.ask(post("t", "- fees 10, - shop 90"))
    system.ask(Account.withdraw("shop", Decimal(1)))
    assert refusal(system, reverse("t")) == ("insufficient_funds", {"account": "shop", "short_by": 1})
    assert system.state(Transaction, "t").left == [10, 90]
    assert books(system) == {"fees": 10, "shop": 89}
    assert refusal(system, post("no", "x y 1"))[0] == "insufficient_funds"
    assert refusal(system, reverse("no")) == ("not_posted", {"status": "refused"})


def test_racing_reversals_never_pass_what_was_posted(system):
    fund(system, a=100, shop=1000)
    system.ask(post("t", "a shop 100"))
    system.send_all(reverse("t", 30) for _ in range(8))
    assert system.state(Account, "a").balance == 90
    assert books(system) == {"a": 90, "shop": 1010}


def test_too_many_waiting_callers_are_refused_and_halt_nothing(system):
    system.ask(post("t", "- shop 500"))
    system.send_all((str(n), reverse("t", 1, memo="m" * 1000)) for n in range(120))
    refusals = [system.ticket(Transaction, "t", str(n)).receipt().refusal for n in range(120)]
    assert {refused.code for refused in refusals if refused} == {"too_many_waiting"}
    assert books(system) == {"shop": 500 - refusals.count(None)}


@pytest.fixture
def waiting(patient, break_key):
    """Transaction "t" has reserved at a, and waits for b, which is halted."""
    fund(patient, a=10, b=10)
    break_key("_book", "b")
    halt(patient, Account.deposit("b", Decimal(1)))
    ticket = patient.send(post("t", "a c 10, b c 10", timeout=60))
    assert patient.state(Account, "a").held == 10
    assert ledger.audit(patient).differences == []
    return ticket


def test_what_is_reserved_is_booked_in_spite_of_a_freeze_or_new_terms(patient, waiting, monkeypatch):
    assert refusal(patient, Account.withdraw("a", Decimal(1)))[0] == "insufficient_funds"
    patient.send_all([Account.release("a", "t"), Account.freeze("a"), Account.open("a", scale=0)])
    monkeypatch.undo()
    patient.retry(Account, "b", "stuck")
    assert [patient.state(Account, key).balance for key in "abc"] == [0, 1, 20]
    assert waiting.result() is None
    assert books(patient) == {"b": 1, "c": 20}


def test_a_reservation_after_the_timeout_is_released(patient, waiting, monkeypatch):
    with pytest.raises(Refused, match=r"timed_out \(account=b\)"):
        waiting.result(timeout=100)
    monkeypatch.undo()
    patient.retry(Account, "b", "stuck")
    assert patient.state(Account, "b").held == 0
    assert books(patient) == {"a": 10, "b": 11}


@pytest.mark.parametrize(("operator", "after"), [("retry", {"c": 2}), ("skip", {"a": 1, "b": 1})])
def test_a_dead_reservation_waits_for_the_operator(patient, monkeypatch, operator, after):
    fund(patient, a=1, b=1)
    monkeypatch.setattr(Account, "check_debit", lambda self, *_: 1 / (self.key != "b"))
    patient.send(post("t", "a c 1, b c 1"))
    patient.advance(60)
    (letter,) = patient.dead_letters()
    monkeypatch.undo()
    getattr(patient, operator)(Account, "b", letter.id)
    assert patient.state(Transaction, "t").reason == ("failed" if operator == "skip" else "")
    assert books(patient) == after


def test_a_halted_fee_account_blocks_no_payment(patient, break_key, monkeypatch):
    fund(patient, a=100)
    break_key("_book", "fees")
    ticket = patient.send(post("t", "a shop 90, a fees 10", timeout=5))
    with pytest.raises(Timeout):
        ticket.result(timeout=3600)
    assert (patient.state(Transaction, "t").status, patient.state(Account, "shop").balance) == ("posted", 90)
    found = ledger.audit(patient)
    assert (found.differences, found.totals[""].in_flight) == ([], 10)
    assert [row.balance for row in ledger.trial_balance(patient) if row.kind == "in_flight"] == [10]
    (letter,) = patient.dead_letters()
    with pytest.raises(InvalidValue, match="may not be skipped"):
        patient.skip(Account, "fees", letter.id)
    monkeypatch.undo()
    patient.retry(Account, "fees", letter.id)
    assert ticket.result() is None
    assert books(patient) == {"shop": 90, "fees": 10}


def test_transactions_that_want_the_same_money_do_not_both_fail(system):
    fund(system, a=50, b=50)
    system.send_all(post(str(n), "a c 1, b c 1" if n % 2 else "b c 1, a c 1") for n in range(70))
    assert books(system) == {"c": 100}


def test_an_event_names_the_other_account_only_if_there_is_just_one():
    events = []
    with Sandbox(App(Account, Transaction, links=[ToFunction("Feed", events.append)]), links=True) as system:
        fund(system, ann=100)
        system.ask(post("t", "ann shop 90, ann fees 10"))
    posted = [event for event in events if event.data.get("operation") == "post"]
    assert {event.key: event.data["counterparty"] for event in posted} == {
        "ann": "",
        "shop": "ann",
        "fees": "ann",
    }
