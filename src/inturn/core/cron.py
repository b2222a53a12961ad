"""`Cron`: the times of a named timer that recurs. Its libraries are imported only when one is used."""

import re
from datetime import UTC, datetime, tzinfo
from functools import cache

from msgspec import Struct
from msgspec.structs import force_setattr

from inturn.core.errors import InvalidValue, NotUnderstood
from inturn.core.limits import Limit
from inturn.core.records import SECOND, Envelope, as_datetime

_EXPRESSION = Limit("a cron expression", 512, "bytes")
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_UNITS = {"minute": 60, "hour": 24, "day of the month": 31, "month": 12, "day of the week": 7}
# Any time will do to see whether an expression ever matches. A fixed one gives the same answer every day.
_SOME_TIME = datetime(2030, 1, 1, tzinfo=UTC)
# When code cannot work out a timer's next time, it tries again after this long.
_TRY_AGAIN_AFTER = 3600 * SECOND


class Cron(Struct, frozen=True):
    """Times on the clock of a place. Give it to `ctx.set_timer`, and the timer recurs until it is cancelled.

    When the clocks change, a time in the skipped hour comes at the end of that hour, and a time in the
    repeated hour comes once. An expression whose minute or hour starts with `*` keeps its pace instead:
    `30 * * * *` comes every 60 minutes.

    Args:
        expression: Five fields, as in a crontab: minute, hour, day of the month, month and day of the week.
            Or one of `@hourly`, `@daily`, `@weekly`, `@monthly` and `@yearly`.
        zone: The name of a time zone, such as `"Europe/Berlin"` or `"UTC"`.

    Raises:
        InvalidValue: The expression is wrong or never matches, or there is no such zone.

    Example:
        self.ctx.set_timer("bill", Plan.bill(self.key), Cron("0 9 1 * *", "Europe/Berlin"))
    """

    expression: str
    zone: str

    def __post_init__(self) -> None:
        _EXPRESSION.check_text(self.expression)
        if not isinstance(self.zone, str):
            raise InvalidValue(
                f'give the zone of a Cron by name, such as "Europe/Berlin", not {self.zone!r:.80}'
            )
        for name in ("expression", "zone"):  # as plain text, if an enum was given
            force_setattr(self, name, str.__str__(getattr(self, name)))
        self.next_after(_SOME_TIME)

    def next_after(self, time: datetime) -> datetime:
        """Find the first matching time that is later than `time`.

        Args:
            time: A datetime with a time zone, such as `ctx.now`.

        Returns:
            That time, in UTC.

        Raises:
            InvalidValue: `time` has no time zone.
        """
        from cronsim import CronSim, CronSimError

        if time.utcoffset() is None:
            raise InvalidValue(f"`time` needs a time zone, and {time!r} has none")
        fields = _NICKNAMES.get(self.expression.strip().lower(), self.expression)
        # Other systems read a sixth field as the second or as the year, so a copied one could mean either.
        if len(fields.split()) != 5:
            raise self._wrong("it needs five fields: minute, hour, day of the month, month, day of the week")
        for field, (unit, length) in zip(fields.split(), _UNITS.items(), strict=True):
            if any(int(step) > length for step in re.findall(r"/(\d+)", field)):
                raise self._wrong(
                    f"a step in the {unit} cannot be over {length}, since the count then starts again"
                )
        start = time.astimezone(UTC).astimezone(_zone(self.zone))
        try:
            # Rule: the library steps by whole hours, so it would miss times after a change of half an hour.
            # Test: test_a_change_of_half_an_hour_skips_no_tick
            if any(field.startswith("*") for field in fields.split()[:2]):
                found = _next_on_the_clock(fields, start)
                if found:
                    return found
            for local in CronSim(fields, start):
                # Rule: a time in the repeated hour comes once.
                # During the second pass of that hour, the library offers the first pass, which is over.
                # Test: test_a_time_in_the_repeated_hour_does_not_come_again_in_its_second_pass
                if (found := local.astimezone(UTC)) > time:
                    return found
        except CronSimError as error:
            raise self._wrong(str(error).lower()) from None
        raise self._wrong("no date matches it")

    def _wrong(self, why: str) -> InvalidValue:
        return InvalidValue(f"the cron expression {self.expression!r} cannot be used: {why}")


def _next_on_the_clock(fields: str, start: datetime) -> datetime | None:
    """The first moment after `start` at which its zone's clock shows a matching time, in either pass."""
    from cronsim import CronSim

    def passes(local: datetime) -> list[datetime]:
        return [local.replace(tzinfo=start.tzinfo, fold=fold).astimezone(UTC) for fold in (0, 1)]

    now, later = start.astimezone(UTC), []
    first, second = passes(start)
    # If the clock is about to go back, it will show earlier times again.
    for local in CronSim(fields, start.replace(tzinfo=None) - (second - first)):
        first, second = passes(local)
        if first <= second:  # otherwise the clock skips this time
            later += [moment for moment in (first, second) if moment > now]
            if first > now:
                return min(later)
    return None


def first_due(cron: Cron, now: int, replaced: int | None) -> int:
    """When a timer that is set `now` first rings. `replaced` is when the timer that it replaces is due."""
    # Rule: setting a timer again does not lose a tick that is due and still waits for its turn.
    # Test: test_setting_a_timer_again_keeps_a_tick_that_is_due
    if replaced is not None and replaced <= now and _due_after(cron, replaced - 1) == replaced:
        return replaced
    return _due_after(cron, now)


def next_tick(tick: Envelope, turn: int, now: int) -> Envelope:
    """The tick that follows one whose turn is `now`. Raises NotUnderstood if this machine cannot tell when."""
    try:
        # Rule: the next tick counts from now, and not from when this one was due, so missed ticks come as one.
        # Test: test_missed_ticks_come_as_one
        return _again(tick, turn, now, _due_after(Cron(*tick.cron or ()), now))
    except Exception as error:
        raise NotUnderstood(f"the next time of the timer {tick.cron} cannot be found: {error}") from None


def next_tick_or_later(tick: Envelope, turn: int, now: int) -> Envelope:
    """`next_tick`, or one that only keeps the series alive until code can read its expression and its zone."""
    try:
        return next_tick(tick, turn, now)
    except NotUnderstood:
        return _again(tick, turn, now, now + _TRY_AGAIN_AFTER)


def _again(tick: Envelope, turn: int, now: int, due: int) -> Envelope:
    timer = tick.timer and (tick.timer[0], turn)
    return Envelope(tick.type, tick.key, tick.handler, tick.args, now, due=due, timer=timer, cron=tick.cron)


def _due_after(cron: Cron, time: int) -> int:
    return round(cron.next_after(as_datetime(time)).timestamp()) * SECOND


@cache
def _zone(name: str) -> tzinfo:
    import difflib
    import zoneinfo
    from importlib import resources

    # Only the names that every machine knows. This one may also accept "localtime" or "europe/berlin".
    names = resources.files("tzdata").joinpath("zones").read_text(encoding="utf-8").split()
    if name not in names:
        like = [known for known in names if known.lower().rpartition("/")[2] == name.lower()]
        like += [*difflib.get_close_matches(name[:80].title(), names, 1), "Europe/Berlin"]
        raise InvalidValue(f"there is no time zone {name!r:.80}; use a name such as {like[0]!r}")
    return zoneinfo.ZoneInfo(name)
