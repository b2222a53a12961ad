"""What an operator may give up, and what an erase does about events and other actors' messages, on every engine."""

from contextlib import suppress

import pytest

from inturn import App, InvalidValue, Timeout
from tests.promises import lifetime, test_lifetime
from tests.promises.lifetime import Member, Payout, Person, linked
from tests.promises.test_lifetime import DAY, SECRET, on  # noqa: F401

# ruff: noqa: F811


@pytest.fixture(autouse=True)
def heard(monkeypatch):
    monkeypatch.setattr(test_lifetime, "app", linked)
    lifetime.heard.clear()
    return lifetime.heard


def until(store, is_done):
    """`drain` would wait for the end of a back-off."""
    for _ in range(500):
        if is_done():
            return
        with pytest.raises(Timeout):
            store.system.ticket(Payout, "nobody", "none").result(0.02)
    pytest.fail("it did not happen")


def fails(store, type, key):
    until(store, lambda: "has failed" in (store.system.describe(type, key).why_waiting or ""))
    return store.system.describe(type, key).why_waiting.split("'")[1]


@pytest.mark.parametrize("kind", ["new", "retried"])
def test_a_message_that_keeps_failing_can_be_skipped(on, kind):
    @on
    def _(store):
        system = store.system
        system.ask(Payout.start("wallet", "p"))
        id = fails(store, Payout, "p")
        if kind == "retried":
            store._sleep(2 * DAY)
            system.send(Payout.ping("p"))
            until(store, lambda: system.describe(Payout, "p").halted)
            system.retry(Payout, "p", id)
            fails(store, Payout, "p")
        later = system.send(Payout.ping("p"))
        with suppress(Timeout):
            system.skip(Payout, "p", id)
        receipt = system.ticket(Payout, "p", id).receipt()
        assert receipt is not None
        assert (receipt.status, receipt.failure.original.error) == ("skipped", "ConnectionError: down")
        assert later.result() == "pong"
        store.wait()
        assert system.state(Payout, "wallet").ended == ["skipped"]
        with pytest.raises(InvalidValue, match="it is skipped"):
            system.skip(Payout, "p", id)


@pytest.mark.parametrize("on", ["file", "postgres"], indirect=True)
def test_a_failing_message_is_skipped_at_a_paused_key_unless_it_may_not_be(on):
    @on
    def _(store):
        system = store.system
        system.send_all(
            [("pay", Payout.pay("p")), ("next", Payout.ping("p")), ("credit", Payout.credit("c"))]
        )
        for key in "pc":
            fails(store, Payout, key)
        system.pause(Payout, "p")
        with pytest.raises(InvalidValue, match="it is waiting"):
            system.skip(Payout, "p", "next")
        with pytest.raises(InvalidValue, match="may not be skipped"):
            system.skip(Payout, "c", "credit")
        assert system.skip(Payout, "p", "pay").receipt().status == "skipped"
        assert system.resume(Payout, "p")
        assert system.ticket(Payout, "p", "next").result() == "pong"


def test_an_erase_covers_the_events_that_the_key_has_published(on, heard):
    @on
    def _(store):
        system, long_key = store.system, "k" * 512
        system.send_all(Member.announce(key, f"{SECRET} {n}") for key in ("a", long_key) for n in range(3))
        system.send(Member.announce("b", "of another"))
        system.erase(Member, "a", long_key)  # the events are still on their way
        assert not store.has(SECRET)
        system.ask(Member.announce("a", "new"))
        store.wait()
        assert (len(heard), store.has("of another")) == (8, True)


@pytest.mark.parametrize("on", ["file", "postgres"], indirect=True)
def test_an_erase_says_so_while_an_event_is_not_delivered(on, heard):
    @on
    def _(store):
        heard.append("down")
        store.system.ask(Member.announce("a", SECRET))
        with pytest.raises(Timeout, match="the key is erased, but not yet its events"):
            store.system.erase(Member, "a", timeout=0.3)
        heard.clear()
        store.system.erase(Member, "a")
        assert (heard, store.has(SECRET)) == ([SECRET], False)


@pytest.mark.parametrize("engine", ["file", "postgres"])
def test_an_erase_covers_the_events_of_a_link_that_was_removed(engine, request, tmp_path):
    url = str(tmp_path / "store.db")
    if engine == "postgres":
        url = request.getfixturevalue("postgres_server").url(request.getfixturevalue("new_schema")())
    with linked.open(url) as system:
        system.ask(Member.announce("a", SECRET))
        system.drain()
    (without := App(*linked.actors)).adopt(url)
    with without.open(url) as system:
        system.erase(Member, "a")
        assert [one.status for one in system.history("inturn.Publisher.Crm", "Member/a")] == [
            "erased",
            "done",
        ]


def test_an_erase_does_not_have_a_payout_refunded_that_may_have_been_paid(on):
    @on
    def _(store):
        system = store.system
        system.ask(Payout.start("wallet", "p"))
        fails(store, Payout, "p")
        store._sleep(2 * DAY)
        system.ask(Payout.ping("other"))
        until(store, lambda: system.describe(Payout, "p").halted)
        with pytest.raises(InvalidValue, match="may have had an effect outside the store"):
            system.erase(Payout, "p")
        store.wait()
        assert system.state(Payout, "wallet").ended == []


def test_an_erase_gives_up_no_dead_letter_that_another_actor_relies_on(on):
    @on
    def _(store):
        system = store.system
        system.ask(Member.give("m", "a"))
        store.wait()
        (letter,) = system.history(Person, "a")
        with pytest.raises(InvalidValue, match="whose sender would not learn"):
            system.erase(Person, "a")
        assert system.ticket(Person, "a", letter.id).receipt().status == "dead"
        system.skip(Person, "a", letter.id)
        store.wait()
        system.erase(Person, "a")
        assert not store.has("a credit")
