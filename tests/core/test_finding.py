"""What `find` and `watch` accept, and the order of values."""

import enum
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from itertools import pairwise
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import SecretStr

from inturn import (
    Actor,
    App,
    DefinitionError,
    InvalidValue,
    Signal,
    Timeout,
    Workflow,
    handler,
    toolkit,
    workflow,
)
from inturn.core.ordering import sortable
from inturn.core.records import ActorRecord
from inturn.testing import Sandbox
from tests.promises.findable import Purchase, Size

TIMES = st.datetimes(timezones=st.sampled_from([UTC, timezone(timedelta(hours=-5))]))
NUMBERS = (
    st.integers()
    | st.decimals(allow_nan=False)
    | st.sampled_from([0, 10, 100, 101, Decimal("1E+2"), -100, -101])
)


class Login(Actor):
    password: SecretStr = SecretStr("hunter2")

    @property
    def plain(self) -> str:
        return self.password.get_secret_value()


class Job(Workflow, max_attempts=1, index=[("status", "started_at"), ("waiting_since",)]):
    go = Signal(int)

    @workflow
    async def run(self) -> float:
        return 1 / await self.go.wait()


class Stamped(Actor):
    changed_at: int = 0

    @handler
    def stamp(self, at: int) -> None:
        self.changed_at = at


@pytest.fixture
def system():
    with Sandbox(App(Purchase, Login, Job, Stamped), raise_errors=False) as system:
        system.ask(Purchase.place("a", "ann", Decimal("5.0"), date(2030, 1, 2)))
        system.ask(Purchase.place("b", "bob", Decimal(7)))
        system.ask(Purchase.pay("b"))
        yield system


def keys(system, cls=Purchase, **query):
    return "".join(found.key for found in system.find(cls, **query))


@given(
    st.one_of(
        *(st.lists(kind) for kind in (NUMBERS, st.text("a\0\1\uffff😀"), TIMES, st.dates(), st.uuids()))
    )
)
def test_bytes_sort_as_values_do_whatever_follows_them(values):
    for low, high in pairwise(sorted(values)):
        assert sortable(None) + b"\xf4" < sortable(low)
        assert sortable(low) == sortable(high) if low == high else sortable(low) + b"\xf4" < sortable(high)


def test_values_are_compared_by_value(system):
    for where in (
        {"total": 5},
        {"total": "5.000"},
        {"due": "2030-01-02"},
        {"paid_at": None},
        {"initial": "a"},
    ):
        assert keys(system, where=where) == "a"
    for where in (
        {"size": Size.small},
        {"size": 1},
        {"is_gift": False},
        {"weight": 0},
        {"line_count": 1},
        {},
    ):
        assert keys(system, where=where) == "ab"
    assert keys(system, where={"customer": enum.StrEnum("Name", "bob").bob, "voucher": None}) == "b"
    assert keys(system, where={"customer": "' OR 1=1 --", "voucher": UUID(int=1)}) == ""
    assert keys(system, order_by="-key") == "ba"
    assert keys(system, limit=0) == ""


def test_a_range_leaves_out_none(system):
    assert (keys(system, order_by="due"), keys(system, order_by="-due")) == ("ba", "ab")
    assert keys(system, order_by="due", stop=date(2031, 1, 1)) == "a"


def test_a_class_may_have_its_own_changed_at(system):
    system.send_all([Stamped.stamp("a", 2), Stamped.stamp("b", 1)])
    assert keys(system, Stamped, order_by="changed_at", start=1) == "ba"


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ({"where": {"custmer": "ann"}}, "no field 'custmer'; it has customer, status"),
        ({"order_by": "-ctx"}, "no field 'ctx'"),
        ({"order_by": "lines"}, "cannot be found by Purchase.lines"),
        ({"where": {"extra": 1}}, "cannot be found by Purchase.extra"),
        ({"where": {"customer": 5}}, "Purchase.customer cannot be compared with 5"),
        ({"where": {"customer": None}}, "cannot be compared with None"),
        ({"where": {"customer": ["ann"]}}, "cannot be compared"),
        ({"where": {"customer": "\ud800"}}, "cannot be compared"),
        ({"where": {"status": "payed"}}, "cannot be compared with 'payed'"),
        ({"where": {"total": 0.1}}, "a float is not exact"),
        ({"where": {"total": Decimal("NaN")}}, "cannot be compared"),
        ({"where": {"line_count": "1"}}, "cannot be compared"),
        ({"where": {"is_gift": 1}}, "cannot be compared"),
        ({"where": {"initial": []}}, "has no order"),
        ({"where": "customer='ann'"}, "must be a dict"),
        ({"order_by": ["total", "due"]}, "must be one field"),
        ({"order_by": "due", "stop": datetime(2030, 1, 1, tzinfo=UTC)}, "cannot be compared"),
        ({"order_by": "changed_at", "stop": date(2030, 1, 1)}, "cannot be compared"),
        ({"order_by": "changed_at", "stop": datetime(2030, 1, 1)}, "has a time zone"),
        ({"stop": 5}, "so give that too"),
        ({"order_by": "-total", "start": 9, "stop": 1}, "`start` is the lower bound"),
        ({"limit": -1}, "limit"),
        ({"after": "a"}, "must be the `position`"),
        ({"after": ""}, "must be the `position`"),
        ({"after": "é"}, "must be the `position`"),
    ],
)
def test_a_wrong_query_fails_where_it_is_written(system, query, text):
    with pytest.raises(InvalidValue, match=text):
        system.find(Purchase, **query)


def test_a_mistake_that_only_a_stored_value_shows_is_no_empty_result(system):
    with pytest.raises(InvalidValue, match="has a time zone"):
        keys(system, order_by="paid_at", start=datetime(2020, 1, 1))
    with pytest.raises(InvalidValue, match="since it is a str"):
        keys(system, where={"initial": 1})


def test_a_position_of_another_query_is_refused(system):
    after = next(system.find(Purchase, order_by="total")).position
    assert keys(system, order_by="total", after=after, stop=100) == "b"
    for other in (
        {},
        {"order_by": "-total"},
        {"order_by": "due"},
        {"order_by": "total", "where": {"size": 1}},
    ):
        with pytest.raises(InvalidValue, match="of the same type"):
            system.find(Purchase, **other, after=after)
    with pytest.raises(InvalidValue, match="of the same type"):
        system.find(Purchase, order_by="total", after=after[:-2])


@pytest.mark.parametrize(
    ("where", "found"),
    [
        ("total=5", "a"),
        ("total=5.00", "a"),
        ("customer=5", ""),
        ("customer=a=b", ""),
        ("due=null", "b"),
        ("due=2030-01-02", "a"),
        ("paid_at=2030-01-01", "b"),
        ("changed_at=2030-01-01T01:00+01:00", "ab"),
        ("is_gift=false", "ab"),
        ("size=1", "ab"),
        ("weight=0.0", "ab"),
        ("initial=b", "b"),
    ],
)
def test_text_is_read_as_its_fields_type(system, where, found):
    assert "".join(each.key for each, _ in toolkit.find(system, "Purchase", [where])) == found


def test_a_property_does_not_give_a_secret_away(system):
    for name, text in (("plain", "only Python"), ("password", "cannot be found by")):
        with pytest.raises(InvalidValue, match=text):
            toolkit.find(system, "Login", order_by=name)
    assert keys(system, Login, order_by="plain") == ""


def test_a_watch_in_a_sandbox_moves_the_clock_until_nothing_is_left(system):
    system.ask(Purchase.ship_in("b", 3 * 86400))
    states = system.watch(Purchase, "b", timeout=10**6)
    assert [next(states).status, next(states).status, system.now.day] == ["paid", "shipped", 4]
    with pytest.raises(Timeout, match="Purchase 'b' has not changed"):
        next(states)


def test_a_watch_checks_its_arguments_at_once(system):
    for arguments in (("",), ("a", "soon")):
        with pytest.raises(InvalidValue):
            system.watch(Purchase, *arguments)
    with pytest.raises(TypeError, match="an actor's class"):
        system.watch("Purchase", "a")


def test_a_failed_run_is_found_and_watched(system):
    system.send(Job.run("j"))
    states = system.watch(Job, "j", timeout=1)
    assert next(states).status == "running"
    assert keys(system, Job, order_by="waiting_since", stop=system.now + timedelta(seconds=1)) == "j"
    system.send(Job.go("j", 0))
    assert next(states).status == "failed"
    assert keys(system, Job, where={"status": "failed"}, order_by="started_at") == "j"


def test_a_watch_does_not_go_back_to_a_state_that_was_read_earlier(system, monkeypatch):
    reads = iter(ActorRecord(f'{{"changed_at":{turn}}}', turns=turn) for turn in (2, 1, 3))
    monkeypatch.setattr(system._engine, "records", lambda _: [next(reads)])
    states = system.watch(Stamped, "a", timeout=60)
    assert [next(states).changed_at, next(states).changed_at] == [2, 3]


@pytest.mark.parametrize(
    ("index", "text"),
    [
        (("customer", "total"), "a list of tuples"),
        ("customer", "a list of tuples"),
        ([()], "a list of tuples"),
        ([("custmer",)], "no field 'custmer'"),
        ([("customer", "-total")], "both directions"),
        ([("lines",)], "cannot be found by"),
        ([("line_count",)], "is a property"),
        ([("total", "total")], "leave out `total`"),
        ([("total",)] * 6, "is 5 indexes"),
    ],
)
def test_a_wrong_index_is_refused_at_import(index, text):
    with pytest.raises(DefinitionError, match=text):

        class Wrong(Purchase, index=index):
            pass
