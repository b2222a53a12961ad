"""Timers that recur."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from inturn import Actor, App, Cron, InvalidValue, Refused, handler
from inturn.core import cron
from inturn.core.records import NEW_ACTOR, SECOND, Envelope
from inturn.core.turns import Turns
from inturn.testing import Sandbox

BERLIN = ZoneInfo("Europe/Berlin")
DAY = timedelta(days=1)


class Clock(Actor, max_attempts=1, on_failure="continue"):
    rang: list[datetime] = []
    mode: str = ""

    @handler
    def start(self, when: Cron) -> None:
        self.ctx.set_timer("ring", Clock.ring(self.key), when)

    @handler
    def set_mode(self, mode: str) -> None:
        self.mode = mode

    @handler
    def ring(self) -> None:
        self.rang.append(self.ctx.now)
        if self.mode in ("stop", "stop and refuse"):
            self.ctx.cancel_timer("ring")
        if self.mode.endswith("refuse"):
            raise Refused("no")
        if self.mode == "fail":
            raise ConnectionError
        if self.mode == "once more":
            self.ctx.set_timer("ring", Clock.ring(self.key), 60)
            self.mode = ""
        if self.mode == "delete":
            self.ctx.delete()

    @handler
    def misuse(self) -> None:
        self.send(Clock.ring(self.key), after=Cron("@daily", "UTC"))


class Halting(Clock, name="Clock", on_failure="halt"):
    pass


def started(expression="0 9 * * *", start=datetime(2030, 1, 1, tzinfo=UTC), cls=Clock):
    system = Sandbox(App(cls), start=start, raise_errors=False)
    system.ask(cls.start("a", Cron(expression, "Europe/Berlin")))
    return system


def rings(system, cls=Clock):
    return [f"{time.astimezone(BERLIN):%d %H:%M%z}" for time in system.state(cls, "a").rang]


def statuses(system):
    return [receipt.status for receipt in system.history(Clock, "a") if receipt.handler == "ring"]


SPRING, AUTUMN = datetime(2030, 3, 30, tzinfo=BERLIN), datetime(2030, 10, 26, tzinfo=BERLIN)


@pytest.mark.parametrize(
    ("expression", "start", "expected"),
    [
        ("0 9 * * *", SPRING, ["30 09:00+0100", "31 09:00+0200", "01 09:00+0200"]),
        ("0 9 * * *", AUTUMN, ["26 09:00+0200", "27 09:00+0100", "28 09:00+0100"]),
        ("30 2 * * *", SPRING, ["30 02:30+0100", "31 03:00+0200", "01 02:30+0200"]),
        ("30 2 * * *", AUTUMN, ["26 02:30+0200", "27 02:30+0200", "28 02:30+0100"]),
    ],
)
def test_a_daily_timer_rings_once_a_day_across_clock_changes(expression, start, expected):
    with started(expression, start) as system:
        system.advance(start + 3 * DAY)
        assert rings(system) == expected


def test_a_time_in_the_repeated_hour_does_not_come_again_in_its_second_pass():
    second_pass = datetime(2030, 10, 27, 2, 10, fold=1, tzinfo=BERLIN)
    assert Cron("30 2 * * *", "Europe/Berlin").next_after(second_pass) == datetime(
        2030, 10, 28, 1, 30, tzinfo=UTC
    )


@pytest.mark.parametrize("start", [SPRING, AUTUMN])
def test_an_hourly_timer_keeps_its_pace(start):
    with started("@hourly", start) as system:
        system.advance(2 * DAY)
        rang = system.state(Clock, "a").rang
    assert [later - earlier for earlier, later in pairwise(rang)] == [timedelta(hours=1)] * 47


@pytest.mark.parametrize(
    ("mode", "status"), [("refuse", "refused"), ("stop and refuse", "refused"), ("fail", "dead")]
)
def test_a_tick_that_is_refused_or_dies_does_not_end_the_series(mode, status):
    with started() as system:
        system.ask(Clock.set_mode("a", mode))
        system.advance(2 * DAY)
        system.ask(Clock.set_mode("a", ""))
        system.advance(DAY)
        assert statuses(system) == [status, status, "done"]


@pytest.mark.parametrize("action", ["retry", "skip"])
def test_an_operator_does_not_double_the_series(action):
    with started() as system:
        system.ask(Clock.set_mode("a", "fail"))
        system.advance(DAY)
        system.ask(Clock.set_mode("a", ""))
        (dead,) = system.dead_letters()
        ticket = getattr(system, action)(Clock, "a", dead.id)
        assert ticket.receipt().sends == []
        system.advance(2 * DAY)
        assert rings(system) == ["02 01:00+0100"] * (action == "retry") + ["02 09:00+0100", "03 09:00+0100"]


def test_missed_ticks_come_as_one():
    with started(cls=Halting) as system:
        system.ask(Halting.set_mode("a", "fail"))
        system.advance(5 * DAY)
        system.send(Halting.set_mode("a", ""))
        system.skip(
            Halting, "a", next(system.dead_letters()).id
        )  # the next tick dies too, before the mode is set
        system.skip(Halting, "a", next(system.dead_letters()).id)
        system.advance(DAY)
        assert statuses(system) == ["skipped", "skipped", "done"]
        assert rings(system, Halting) == ["06 09:00+0100"]


@pytest.mark.parametrize(("mode", "count"), [("stop", 1), ("delete", 1), ("once more", 2)])
def test_a_tick_can_end_or_replace_its_series(mode, count):
    with started() as system:
        system.ask(Clock.set_mode("a", mode))
        system.advance(5 * DAY)
        assert statuses(system) == ["done"] * count
        assert system.describe(Clock, "a").timers == {}


def take(record, message, day):
    return Turns(App(Clock)._catalog, "store", lambda *_: None).take(
        record, message, round(day * 86400) * SECOND
    )


def set_daily(record, day):
    args = Clock.start("a", Cron("@daily", "UTC"))._args
    after, receipt = take(record, Envelope("Clock", "a", "start", args, 0, "id"), day)
    return after, receipt.sends[0]


def test_setting_a_timer_again_keeps_a_tick_that_is_due():
    record, first = set_daily(NEW_ACTOR, 0.5)
    _, second = set_daily(record, 1.001)
    assert first.due == second.due == 86400 * SECOND


def test_a_machine_that_lacks_the_zone_does_not_end_the_series(monkeypatch):
    record, tick = set_daily(NEW_ACTOR, 0.5)
    with monkeypatch.context() as patch:
        patch.setattr(cron, "_zone", None)
        record, _ = take(record, tick, 1)
        assert "waits for code" in record.trouble.reason
        record, dead = take(record, tick, 1.25)
    _, done = take(record, dead.sends[0], 1.5)
    assert (dead.status, done.status, done.sends[0].due) == ("dead", "done", 2 * 86400 * SECOND)


@pytest.mark.parametrize(
    ("expression", "zone", "why"),
    [
        ("0 25 * * *", "UTC", "bad hour"),
        ("0 9 * *", "UTC", "five fields"),
        ("0 9 1 * * *", "UTC", "five fields"),
        ("0 9 31 2 *", "UTC", "bad day-of-month"),
        ("0 9 */20 * MON#2", "UTC", "no date matches"),
        ("*/90 * * * *", "UTC", "minute cannot be over 60"),
        ("0 0 */45 * *", "UTC", "month cannot be over 31"),
        (None, "UTC", "must be a str"),
        ("0 9 * * *", "Tehran", "such as 'Asia/Tehran'"),
        ("0 9 * * *", "europe/paris", "such as 'Europe/Paris'"),
        ("0 9 * * *", "localtime", "no time zone"),
        ("0 9 * * *", "../etc", "no time zone"),
        ("0 9 * * *", BERLIN, "by name"),
    ],
)
def test_a_bad_cron_fails_where_it_is_written(expression, zone, why):
    with pytest.raises(InvalidValue, match=why):
        Cron(expression, zone)


def test_only_a_named_timer_recurs():
    with Sandbox(App(Clock)) as system, pytest.raises(InvalidValue, match="set_timer"):
        system.ask(Clock.misuse("a"))


@pytest.mark.parametrize(
    ("zone", "day"),
    [
        ("Australia/Lord_Howe", (2027, 4, 3)),
        ("Australia/Lord_Howe", (2027, 10, 2)),
        ("Pacific/Chatham", (2027, 4, 3)),
        ("Pacific/Chatham", (2027, 9, 25)),
        ("America/Havana", (2027, 11, 6)),
    ],
)
def test_a_change_of_half_an_hour_skips_no_tick(zone, day):
    moments = [datetime(*day, tzinfo=UTC) + timedelta(minutes=15 * step) for step in range(4 * 48)]
    for expression, matches in {
        "0 */12 * * *": lambda clock: clock.minute == 0 and clock.hour % 12 == 0,
        "45 * * * *": lambda clock: clock.minute == 45,
        "*/15 3 * * *": lambda clock: clock.hour == 3,
        "*/30 0 * * *": lambda clock: clock.hour == 0 and clock.minute % 30 == 0,
    }.items():
        cron = Cron(expression, zone)
        ticks = [moment for moment in moments if matches(moment.astimezone(ZoneInfo(zone)))]
        for moment in moments[: moments.index(ticks[-1])]:
            assert cron.next_after(moment) == next(tick for tick in ticks if tick > moment)
