"""Each operation's outcomes, in both vocabularies."""

import asyncio
import datetime as dt
import decimal
import json
import subprocess
import sys
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inturn import DeadLettered, IdConflict, InvalidValue, Refused
from inturn.apps import Account, Order, Product, Transaction, app, ledger, stock
from inturn.apps.keeping import keeper, values
from inturn.core import limits
from inturn.testing import Sandbox
from tests.apps.conftest import STOCK

NINES = "9" * 80
TINY = "0." + "0" * 79 + "1"

# A step is `operation key arguments -> reply or refusal`, `key = total held`, or `wait seconds`.
# Each case starts with 100 in a.
CASES = {
    "deposit": "deposit a 0.50 -> 100.50; deposit b 0 -> 0; a = 100.50 0",
    "withdraw": "withdraw a 40 -> 60; withdraw a 60.01 -> insufficient_funds; withdraw a 60 -> 0; a = 0 0",
    "withdraw from nothing": "withdraw b 1 -> insufficient_funds; withdraw b 0 -> 0; b = 0 0",
    "tenths are exact": "deposit b 0.1 -> 0.1; deposit b 0.2 -> 0.3; withdraw b 0.3 -> 0",
    "negative": "deposit a -1 -> invalid_amount; withdraw a -1 -> invalid_amount; transfer a b -1 -> invalid_amount;"
    "hold a h -1 -> invalid_amount; hold a h 5 -> 95; capture a h -1 -> invalid_amount; a = 100 5",
    "minus zero and exponents": "deposit a -0 -> 100; deposit a 1E+2 -> 200; withdraw a 1E-7 -> 199.9999999",
    "too many digits": f"deposit a 1{NINES} -> invalid_amount; deposit a {TINY}0 -> invalid_amount;"
    "deposit a 1E+80 -> invalid_amount; deposit a 0E-999999 -> invalid_amount;"
    "withdraw a 1E+999999999 -> invalid_amount; a = 100 0",
    "the widest sums": f"deposit b {NINES} -> {NINES}; transfer a b {TINY} -> 99.{NINES};"
    f"b = {NINES}{TINY[1:]} 0; withdraw b {NINES} -> {TINY}",
    "transfer": "transfer a b 30 -> 70; a = 70 0; b = 30 0; transfer b a 30 -> 0; a = 100 0",
    "transfer too much": "transfer a b 101 -> insufficient_funds; a = 100 0; b = 0 0",
    "transfer to itself": "transfer a a 1 -> same_account; a = 100 0",
    "units never mix": "transfer a c 1 -> currency_mismatch; hold a h 5 -> 95;"
    "capture a h to=c -> currency_mismatch; a = 100 5; c = 0 0",
    "a hold is not available": "hold a h 70 -> 30; withdraw a 31 -> insufficient_funds;"
    "transfer a b 31 -> insufficient_funds; hold a i 31 -> insufficient_funds; withdraw a 30 -> 70; a = 70 70",
    "capture whole": "hold a h 100 -> 0; capture a h -> 0; a = 0 0",
    "capture part frees the rest": "hold a h 70 -> 30; capture a h 20 -> 80; a = 80 0",
    "capture nothing": "hold a h 70 -> 30; capture a h 0 -> 100; a = 100 0",
    "capture to a key": "hold a h 70 -> 30; hold a i 30 -> 0; capture a h 50 to=b -> 50; a = 50 30; b = 50 0",
    "capture to itself": "hold a h 70 -> 30; capture a h to=a -> same_account; a = 100 70",
    "capture above the hold": "hold a h 70 -> 30; capture a h 70.01 -> exceeds_hold; a = 100 70",
    "capture of nothing known": "capture a h -> unknown_hold; hold a h 1 -> 99",
    "release": "hold a h 70 -> 30; release a h -> 70; a = 100 0",
    "captured is final": "hold a h 70 -> 30; capture a h 20 -> 80; capture a h 20 -> hold_captured;"
    "release a h -> hold_captured; hold a h 1 -> hold_captured; a = 80 0",
    "released is final": "hold a h 70 -> 30; release a h -> 70; capture a h -> hold_released;"
    "release a h -> hold_released; hold a h 1 -> hold_released; a = 100 0",
    "an open name": "hold a h 1 -> 99; hold a h 2 -> hold_exists; a = 100 1",
    "a refused hold's name is free": "hold a h 101 -> insufficient_funds; hold a h 100 -> 0",
    "release before its hold": "release a h -> 0; hold a h 70 -> hold_released; hold a h 7 -> hold_released; a = 100 0",
    "expiry": "hold a h 70 expires_in=60 -> 30; wait 59.999; a = 100 70; wait 0.001; a = 100 0;"
    "capture a h -> hold_expired; release a h -> hold_expired",
    "capture stops the timer": "hold a h 70 expires_in=60 -> 30; wait 59; capture a h -> 30; wait 9; a = 30 0",
    "a refused capture keeps the timer": "hold a h 70 expires_in=60 -> 30; capture a h to=a -> same_account;"
    "wait 60; a = 100 0",
    "bad expiry": "hold a h 1 expires_in=0 -> invalid_expiry; hold a h 1 expires_in=-1 -> invalid_expiry;"
    "hold a h 1 expires_in=1e300 -> invalid_expiry; hold a h 1 expires_in=315360000 -> 99",
    "bad name": f"hold a {'x' * 129} 1 -> invalid_name; release a {'é' * 65} -> invalid_name;"
    "capture a \x1b[2J -> invalid_name",
}

COUNTS = {
    "count up and down": "count a 103 -> 3; count a 90.5 -> -12.5; count a 90.5 -> 0; a = 90.5 0",
    "first count": "count b 7 -> 7; b = 7 0",
    "count below what is reserved": "hold a h 70 -> 30; count a 69 -> below_reserved; count a 70 -> -30; a = 70 70",
    "negative count": "count a -1 -> invalid_amount",
}


def build(book, operation, key, *args, **named):
    return getattr(book.actor, book.words.get(operation, operation))(book.keys.get(key, key), *args, **named)


def outcome(system, message, id=None):
    try:
        return system.ask(message, id=id)
    except Refused as refused:
        return refused.code


def play(system, book, steps):
    def value(text):
        return Decimal(text) if text[0] in "-0123456789" else book.keys.get(text, book.words.get(text, text))

    for step in f"deposit a 100 -> 100; {steps}".split(";"):
        match step.split():
            case ["wait", seconds]:
                system.advance(float(seconds))
            case [key, "=", total, held]:
                state = system.state(book.actor, book.keys[key])
                assert (state.total, state._held()) == (Decimal(total), Decimal(held)), step
            case [operation, key, *words, "->", expected]:
                pairs = (word.split("=") for word in words if "=" in word)
                named = {name: value(text) if name == "to" else float(text) for name, text in pairs}
                message = build(book, operation, key, *(value(w) for w in words if "=" not in w), **named)
                assert outcome(system, message) == value(expected), step
            case _:
                raise ValueError(step)
    assert book.module.audit(system).differences == []


@pytest.mark.parametrize("steps", CASES.values(), ids=CASES)
def test_outcomes(system, book, steps):
    play(system, book, steps)


@pytest.mark.parametrize("book", [STOCK], ids=["stock"])
@pytest.mark.parametrize("steps", COUNTS.values(), ids=COUNTS)
def test_counts(system, book, steps):
    play(system, book, steps)


def test_a_refusal_says_by_how_much(system):
    system.ask(Account.deposit("a", Decimal("10.50")))
    system.ask(Account.hold("a", "h", Decimal(4)))
    with pytest.raises(Refused) as refusal:
        system.ask(Account.withdraw("a", Decimal(7)))
    assert refusal.value.details == {"short_by": Decimal("0.50")}


def test_an_id_counts_once(system):
    for amount in ("10", "10.00"):
        assert system.ask(Account.deposit("a", Decimal(amount)), id="1") == 10
    with pytest.raises(IdConflict):
        system.ask(Account.deposit("a", Decimal(11)), id="1")


def test_capture_after_the_expiry_time_but_before_the_timer(patient, break_key, monkeypatch):
    patient.ask(Account.deposit("a", Decimal(10)))
    patient.ask(Account.hold("a", "h", Decimal(10), expires_in=dt.timedelta(minutes=1)))
    # While the account is halted, a capture and a release line up in front of the timer.
    break_key("_book", "a")
    with pytest.raises(DeadLettered):
        patient.ask(Account.deposit("a", Decimal(1)), id="stuck")
    late = [patient.send(Account.capture("a", "h")), patient.send(Account.release("a", "h"))]
    patient.advance(3600)
    monkeypatch.undo()
    patient.retry(Account, "a", "stuck")
    assert [ticket.receipt().refusal.code for ticket in late] == ["hold_expired"] * 2
    assert [entry.operation for entry in ledger.history(patient, "a")][-3:] == [
        "capture",
        "release",
        "expire",
    ]
    assert patient.state(Account, "a").available == 11


def test_a_credit_cannot_be_skipped_and_is_in_flight_meanwhile(patient, break_key, monkeypatch):
    patient.ask(Account.deposit("a", Decimal(10)))
    break_key("_book", "b")
    with pytest.raises(DeadLettered) as dead:
        patient.send(Account.transfer("a", "b", Decimal(4))).settled()
    with pytest.raises(InvalidValue, match="may not be skipped"):
        patient.skip(Account, "b", dead.value.ticket.id)
    found = ledger.audit(patient)
    assert (found.ok, found.halted, found.totals[""].in_flight) == (True, 1, 4)
    monkeypatch.undo()
    patient.retry(Account, "b", dead.value.ticket.id)
    found = ledger.audit(patient)
    assert (found.ok, found.halted, found.totals[""].in_flight, found.totals[""].total) == (True, 0, 0, 10)


@pytest.mark.parametrize("key", [" bob", "bob ", "bob|", "|EUR", "bob| EUR", "bob|50%", " "])
def test_a_misspelt_key_is_refused_at_either_end(system, book, key):
    system.ask(build(book, "deposit", "a", Decimal(1)))
    assert outcome(system, build(book, "deposit", key, Decimal(1))) == "invalid_key"
    assert outcome(system, build(book, "transfer", "a", key, Decimal(1))) == "invalid_key"
    assert book.module.audit(system).ok


@pytest.mark.parametrize("to", ["", "x" * 513, "é" * 257, "x" * 65_000], ids=len)
def test_a_target_that_is_no_key_is_refused_before_the_debit(system, to):
    system.ask(Account.deposit("a", Decimal(1)))
    assert outcome(system, Account.transfer("a", to, Decimal(1))) == "invalid_key"
    assert system.state(Account, "a").balance == 1


_texts = st.text("|%7C25 a\0é", max_size=6)


@given(_texts.filter(str.strip), _texts)
def test_any_text_makes_a_key_that_gives_it_back(account, currency):
    assert values.split_key(ledger.key(account, currency)) == (account.strip(), currency.strip())


_amounts = st.one_of(
    st.integers(-1, 60).map(Decimal),
    st.builds(
        lambda digits, power: Decimal(f"{digits}E{power}"), st.integers(0, 10**81), st.integers(-90, 9)
    ),
)
_keys = st.sampled_from(["a", "b", "a|x", "a|y", "a|", "\0"])
_names = st.sampled_from(["h", "i", "", "\0"])
_waits = st.none() | st.floats(allow_nan=False, allow_infinity=False) | st.timedeltas()
_messages = st.one_of(
    *(st.builds(operation, _keys, _amounts) for operation in (Product.arrive, Product.depart, Product.count)),
    st.builds(Product.move, _keys, _keys | _texts, _amounts),
    st.builds(Product.reserve, _keys, _names, _amounts, expires_in=_waits),
    st.builds(Product.ship, _keys, _names, st.none() | _amounts, to=st.none() | _keys | _texts),
    st.builds(Product.release, _keys, _names),
    st.builds(Order.place, _keys, st.dictionaries(_keys, _amounts, max_size=3)),
)


@given(st.lists(_messages, min_size=10, max_size=30))
def test_no_input_fails_a_turn_or_the_audit(messages):
    with Sandbox(app) as system:  # it raises what a handler raises
        system.send_all([Product.arrive(key, Decimal(100)) for key in ("a", "b", "a|x")] + messages)
        system.advance(3600)
        assert stock.audit(system).differences == []
        assert all(each.available >= 0 and not each.ordered for each in stock.levels(system))


def test_keys_are_as_typed():
    pairs = [(" 007 ", ""), ("a@b.c", "EUR"), ("a|b", ""), ("a", "b|c")]
    assert [ledger.key(*pair) for pair in pairs] == ["007", "a@b.c|EUR", "a|b|", "a|b%7Cc"]


def test_the_limits_fit_inside_the_engines():
    assert (limits.KEY.most, limits.NAME.most) == (values.MOST_KEY_BYTES, values.MOST_NAME_BYTES)
    assert limits.TIMERS.most >= keeper.MOST_HOLDS
    assert values.LONGEST_WAIT.total_seconds() <= limits.DELAY.most


def test_the_fullest_state_fits_and_holds_have_a_limit(system):
    def name(number):
        return f"{number:03}".ljust(128, '"')

    amount = Decimal("1" * 77)
    system.ask(Account.deposit("a", Decimal(NINES)))
    system.send_all(Account.release("a", name(n)) for n in range(100))
    for n in range(100, 160):
        system.send_all([Account.hold("a", name(n), amount), Account.release("a", name(n))])
    system.send_all(Account.hold("a", name(n), amount, expires_in=60) for n in range(200, 400))
    assert outcome(system, Account.hold("a", "one more", amount)) == "too_many_holds"
    state = system.state(Account, "a")
    assert (len(state.holds), len(state.ended)) == (200, 150)
    # Ordinary endings have pushed out no early release.
    assert outcome(system, Account.hold("a", name(0), amount)) == "hold_released"
    system.advance(60)
    assert system.state(Account, "a").held == 0


def test_an_expired_hold_whose_timer_has_not_fired_is_in_no_balance(system):
    system.ask(Account.deposit("a", Decimal(5)))
    system.ask(Account.hold("a", "h", Decimal(5), expires_in=60))
    system.pause(Account, "a")
    system.advance(60)
    assert system.state(Account, "a").held == 5
    assert [each.held for each in ledger.balances(system)] == [0]


def test_an_early_release_is_kept_for_an_hour_or_refused(system):
    system.send_all(Account.release("a", str(n)) for n in range(100))
    assert outcome(system, Account.release("a", "100")) == "too_many_early_releases"
    system.advance(3600)
    assert outcome(system, Account.release("a", "100")) == 0
    assert list(system.state(Account, "a").ended) == [str(n) for n in range(1, 101)]


def test_a_forgotten_name_makes_a_new_hold_with_its_own_timer(system):
    system.ask(Account.deposit("a", Decimal(10)))
    for n in range(51):
        system.send_all([Account.hold("a", str(n), Decimal(1), expires_in=60), Account.release("a", str(n))])
    assert system.ask(Account.hold("a", "0", Decimal(3))) == 7
    system.advance(3600)
    assert system.state(Account, "a").held == 3


def test_reads_do_not_depend_on_the_callers_precision(system):
    system.send_all([Account.deposit("a", Decimal("12345.67")), Account.hold("a", "h", Decimal("1111.11"))])
    with decimal.localcontext(prec=2):
        assert system.state(Account, "a").available == Decimal("11234.56")
        assert ledger.audit(system).totals[""].total == Decimal("12345.67")


def test_only_operations_are_public():
    def public(actor):
        return {name for name, spec in actor.__inturn__.handlers.items() if spec.options.public}

    assert public(Account) == {
        "deposit",
        "withdraw",
        "transfer",
        "hold",
        "capture",
        "release",
        "open",
        "freeze",
        "unfreeze",
    }
    assert public(Product) == {"arrive", "depart", "move", "count", "reserve", "ship", "release"}
    assert public(Order) == {"place", "reserve", "ship", "release"}
    assert public(Transaction) == {"post", "reverse"}


def test_a_float_is_refused_at_run_time():
    for build_it in (
        lambda: Account.deposit("a", 0.1),
        lambda: Account.capture("a", "h", 1.0),
        lambda: Order.place("o", {"bolt": 0.5}),
    ):
        with pytest.raises(InvalidValue, match="float"):
            build_it()


def test_mypy_refuses_a_float_and_knows_the_reply(tmp_path):
    (tmp_path / "use.py").write_text(
        "from decimal import Decimal\n"
        "from inturn.apps import Account, Product, app\n"
        "reveal_type(app.open('x').ask(Account.deposit('a', Decimal(1))))\n"
        "Account.transfer('a', 'b', 0.1)\n"
        "Product.arrive('a', 0.1)\n"
    )
    command = [sys.executable, "-m", "mypy", "--output=json", str(tmp_path / "use.py")]
    lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    said = {line["line"]: line["message"] for line in map(json.loads, lines) if "use.py" in line["file"]}
    assert said.keys() == {3, 4, 5}
    assert "Decimal" in said[3]
    assert all('"float"; expected "Decimal"' in said[line] for line in (4, 5))


def test_asyncio_callers_never_overdraw(tmp_path):
    async def main():
        async with app.open_async(tmp_path / "bank.db") as bank:
            await bank.ask(Account.deposit("a", Decimal(10)))
            asks = (bank.ask(Account.withdraw("a", Decimal(1))) for _ in range(25))
            return await asyncio.gather(*asks, return_exceptions=True)

    replies = asyncio.run(main())
    assert sorted(reply for reply in replies if not isinstance(reply, Refused)) == list(range(10))
