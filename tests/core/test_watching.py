"""Callers who wait share their polls, as they do on AWS."""

import threading

import pytest

from inturn import NotUnderstood, StoreError, Ticket, Timeout
from inturn.core import watching
from inturn.core.catalog import Catalog
from inturn.core.clock import Clock
from inturn.core.records import SECOND, Envelope, ReceiptRecord, Ref
from inturn.core.watching import InlineWatcher, Poller


class Table:
    """Its first read waits until every caller has been added."""

    def __init__(self, count):
        self.reads, self.errors, self.ready = [], {}, threading.Event()
        self.poller = Poller((0.001, 0.05), self.receipts)
        self.watches = [self.poller.watch() for _ in range(count)]
        for number, watch in enumerate(self.watches):
            watch.add([Ref("T", "k", str(number))])

    def receipts(self, refs):
        self.ready.wait(60)
        self.reads.append(len(refs))
        for ref in refs:
            if ref.id in self.errors:
                raise self.errors[ref.id]
        return [ReceiptRecord(Envelope("T", "k", "h", "{}", 0, ref.id), "done") for ref in refs]

    def outcome(self, number):
        self.ready.set()
        self.watches[number].news.result(60)
        return [receipt.message.id for receipt in self.watches[number].take()]


def test_many_callers_share_few_reads():
    table = Table(2000)
    assert [table.outcome(number) for number in range(2000)] == [[str(number)] for number in range(2000)]
    assert len(table.reads) <= 5


def test_a_receipt_that_cannot_be_read_fails_only_its_caller():
    table = Table(50)
    table.errors["49"] = NotUnderstood("a newer format")
    with pytest.raises(NotUnderstood):
        table.outcome(49)
    assert all(table.watches[number].news.result(60) is None for number in range(49))
    assert not any(watch._error for watch in table.watches[:49])


def test_an_outage_fails_the_callers_without_a_read_for_each():
    table = Table(50)
    table.errors = {str(number): StoreError("down") for number in range(50)}
    for number in range(50):
        with pytest.raises(StoreError, match="down"):
            table.outcome(number)
    assert len(table.reads) <= 2


def test_long_waits_are_polled_together_and_at_a_bounded_rate(monkeypatch):
    now, reads = [0.0], []
    monkeypatch.setattr(watching, "_start", lambda *_: None)
    monkeypatch.setattr(watching, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    poller = Poller((0.025, 0.5), lambda refs: reads.append((now[0], len(refs))) or [None] * len(refs))
    for step in range(6000):  # a minute, in whose first third 2,000 callers arrive one by one
        now[0] = step / 100
        if step < 2000:
            poller.watch().add([Ref("T", "k", str(step))])
        due = poller._take_due()
        poller._poll(due)
        poller._schedule(due)
    late = [count for time, count in reads if time >= 40]
    assert len(late) <= 3 * 20
    assert 2000 * 5 <= sum(late) <= 1500 * 20


def test_a_wait_whose_time_is_up_does_not_follow_a_fan_out():
    class EndlessChain(Clock):
        """Each message is done, and has sent another. Each read takes a second."""

        poll_seconds, reads, sees_waiting_mail = (0.001, 0.05), 0, True
        needs_runner = True

        def __init__(self):
            self.clock, self.watcher = self, InlineWatcher(self.receipts)

        def monotonic(self):
            return self.reads * SECOND

        def now(self):
            return 0

        def actor(self, type, key):
            return None

        def receipts(self, refs):
            self.reads += 1
            assert self.reads < 10
            message, sent = (Envelope("T", "k", "h", "{}", 0, id) for id in (refs[0].id, f"{refs[0].id}+"))
            return [ReceiptRecord(message, "done", sends=[sent])]

    with pytest.raises(Timeout):
        Ticket(EndlessChain(), Catalog([]), Ref("T", "k", "first")).settled(3)


def test_a_caller_who_is_slow_to_look_misses_no_receipt():
    table = Table(1)
    (watch,) = table.watches
    table.ready.set()
    watch.news.result(60)
    watch.give([ReceiptRecord(Envelope("T", "k", "h", "{}", 0, "later"), "done")])
    assert [receipt.message.id for receipt in watch.take()] == ["0", "later"]
