"""P9 with old and new code taking turns on one record."""

import json
from dataclasses import dataclass

import pytest

from inturn import Actor, handler
from inturn.core.catalog import Catalog
from inturn.core.records import NEW_ACTOR, SECOND, ActorRecord, Envelope, Wait
from inturn.core.turns import Turns

HOUR = 3600 * SECOND


class Counter(Actor, name="C", max_attempts=1, on_failure="continue"):
    count: int = 0

    @handler
    def add(self) -> None:
        self.count += 1

    @handler
    def forget(self) -> None:
        self.ctx.delete()


class Wider(Counter, name="C"):
    price: float = 1.10


class Renamed(Actor, name="C"):
    total: int = 0

    @handler
    def add(self) -> None:
        self.total += 1


class Migrated(
    Renamed, name="C", version=2, migrate=lambda state, version: {"total": state["count"] * 10}
): ...


class BadMigration(Renamed, name="C", version=2, migrate=lambda state, version: state["nothing"]): ...


class Retyped(Counter, name="C"):
    count: str = ""


class Other(Actor): ...


@dataclass
class Small:
    a: int = 1


@dataclass
class Large(Small):
    b: int = 2


class NestsSmall(Counter, name="C"):
    parts: list[Small] = [Small()]


class NestsLarge(Counter, name="C"):
    parts: list[Large] = [Large()]


def take(code, record, handler="add", args="{}", now=1, sent_at=1, id="m"):
    turns = Turns(Catalog([code]), "store", lambda message, error: None)
    return turns.take(record, Envelope("C", "k", handler, args, sent_at, id), now)


def after(*codes):
    record = NEW_ACTOR
    for code in codes:
        record, receipt = take(code, record)
        assert receipt.status == "done"
    return record


def test_an_added_field_gets_its_default_and_old_code_keeps_it():
    record = after(Counter, Wider, Counter)
    assert json.loads(record.state) == {"count": 3, "price": 1.1}
    assert take(Counter, record, "forget")[0].state == '{"count":0}'


def test_a_nested_field_that_was_added_gets_its_default():
    assert NestsLarge.__inturn__.state.load(after(NestsSmall, NestsLarge))[0]["parts"] == [Large(1, 2)]


def test_a_migration_runs_once():
    record = after(Counter, Migrated, Migrated)
    assert (record.state, record.version) == ('{"total":12}', 2)


@pytest.mark.parametrize(
    ("writer", "reader", "call", "reason"),
    [
        (Counter, Renamed, {}, "it has `count` and lacks `total`"),
        (Counter, Retyped, {}, "Expected `str`, got `int`"),
        (Counter, BadMigration, {}, "migrating C from version 1 failed"),
        (Migrated, Renamed, {}, "has version 2, and this code has version 1"),
        (NestsLarge, NestsSmall, {}, "would drop `$.parts[0].b`"),
        (Counter, Other, {}, "no actor type 'C'"),
        (Counter, Counter, {"handler": "new"}, "no handler 'new'"),
        (Counter, Counter, {"args": '{"by":2}'}, "unknown field `by`"),
    ],
)
def test_what_code_does_not_understand_waits_an_hour_and_writes_nothing(writer, reader, call, reason):
    before = record = after(writer)
    now, looks = 5, 0
    while isinstance((step := take(reader, record, now=now, **call))[1], Wait):
        record, now, looks = step[0], step[1].until, looks + 1
        assert reason in record.trouble.reason
        assert (record.turns, record.trouble.failures) == (1, 0)
    assert HOUR <= now <= HOUR + 31 * SECOND
    assert looks < 200  # each is an SQS delivery, of which a message has 1,000
    assert (step[1].status, step[0].state, step[0].version) == ("dead", before.state, before.version)


def test_the_right_code_ends_the_wait():
    record, wait = take(Renamed, after(Counter))
    record, receipt = take(Counter, record, now=wait.until)
    assert (receipt.status, record.state, record.trouble, record.puzzled_at) == (
        "done",
        '{"count":2}',
        None,
        0,
    )


def test_a_queue_shares_its_hour_and_a_later_message_has_its_own():
    record, _ = take(Counter, NEW_ACTOR, "new")
    record, _ = take(Counter, record, "new", now=HOUR + 1)
    record, follower = take(Counter, record, "new", now=HOUR + 2, id="follower")
    assert follower.status == "dead"
    assert isinstance(take(Counter, record, "new", now=5 * HOUR, sent_at=5 * HOUR, id="late")[1], Wait)


def test_a_migration_that_leaves_out_a_field_changes_nothing():
    class Forgetful(Wider, name="C", version=2, migrate=lambda state, _: {"price": 2.0}): ...

    class Brief(Wider, name="C", version=2, migrate=lambda state, _: {"count": state["count"]}): ...

    before = after(Wider)
    record = take(Forgetful, before)[0]
    assert (record.state, record.version) == (before.state, 1)
    assert "left out `count`" in record.trouble.reason
    assert after(Wider, Brief).version == 2  # `price` had its default, so nothing is lost


@dataclass
class Line:
    item: str = ""
    note: str = ""


@pytest.mark.parametrize(("note", "is_kept"), [("fragile", False), ("", True)])
def test_nor_does_one_that_leaves_out_a_field_of_a_record(note, is_kept):
    def migrate(state, _):
        return {"lines": {"7": [{"item": line["sku"]} for line in state["lines"]["7"]]}}

    class Cart(Counter, name="C", version=2, migrate=migrate):
        lines: dict[int, list[Line]] = {}

    before = ActorRecord(json.dumps({"lines": {"7": [{"sku": "cup", "note": note}]}}), 1, 1)
    record = take(Cart, before)[0]
    assert record.version == (2 if is_kept else 1)
    assert is_kept or "left out `lines['7'][0].note`" in record.trouble.reason
