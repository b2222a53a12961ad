"""Dates and times, as people write them."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time
from functools import lru_cache

from inturn.apps.intake.cells.respell import from_jalali, jalali_parts, respell_date
from inturn.apps.intake.errors import BadFile, quoted
from inturn.apps.intake.questions import Choice, Question, unproved
from inturn.apps.intake.readers.table import TypedCell

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    spelling: number for number, name in enumerate(_MONTHS.split(), 1) for spelling in (name, name[:3])
} | {"sept": 9}

_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9:.,+Z-]+)?|(?:19|20)[0-9]{6}").fullmatch
_TIME = re.compile(
    r"[T ]([0-9]{1,2})(:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?)\s?(?:([AP])\.?M\.?)?"
    r"\s?(Z|UTC|GMT|(?-i:[A-Z]{2,3}T)|[+-][0-9]{2}(?::?[0-9]{2})?)?\Z",
    re.IGNORECASE,
)
_DAY = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"([0-9]{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?([-/., ]{1,2})([0-9]{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?"
    r"[-/., ]{1,2}([0-9]{1,4})\.?"
)


_MAY_BE_JALALI = re.compile(r"(?<![0-9:])1[345][0-9]{2}|[^\0-\x7f]").search
_ARABIC_SCRIPT = re.compile("[\u0600-\u06ff]").search


class DateSurvey:
    """Works out a file's calendar, and whether the day or the month comes first. It never guesses."""

    def __init__(self, form: str | None, calendar: str | None, header: str) -> None:
        self._form, self._calendar = form, calendar
        self._is_persian = bool(_ARABIC_SCRIPT(header))
        self._orders = {"dmy", "mdy", "ymd"}  # those in which every date so far is valid
        self._proofs: list[str] = []  # the cells that ruled the others out
        self._doubts: dict[frozenset[str], str] = {}  # two orders, and a cell on which they differ
        self._jalali = ""  # a cell that seems to be Jalali, though no calendar was given

    def see(self, cells: Iterable[str]) -> None:
        if self._calendar is None and not self._jalali:
            cells = list(cells)
            if self._is_persian or _MAY_BE_JALALI("\0".join(cells)):
                self._jalali = next(filter(self._seems_jalali, cells), "")
        if self._form is not None or self._jalali:
            return
        for cell in cells:
            if _ISO(cell):
                continue
            if self._calendar == "jalali" and jalali_parts(respell_date(cell)):
                continue
            readings = _readings(_split_time(cell)[0])
            if not readings:
                readings = _readings(_split_time(cell := respell_date(cell))[0])
            if not readings or "" in readings:
                continue
            if not self._orders <= readings.keys():
                self._orders &= readings.keys()
                self._proofs.append(cell)
            if len(self._orders) > 1:
                for one, day in readings.items():
                    for other in readings:
                        if readings[other] != day:
                            self._doubts.setdefault(frozenset((one, other)), cell)

    def _seems_jalali(self, cell: str) -> bool:
        if cell.isdigit() and not (self._form or "%Y").startswith("%Y"):
            return False  # 13012026 is a day in January
        parts = jalali_parts(respell_date(cell))
        return parts is not None and (parts.has_century or self._is_persian or bool(_ARABIC_SCRIPT(cell)))

    def reader(self, column: str) -> tuple[Callable[[str], datetime], Question | None]:
        """The function that reads this file's dates. If there is a question too, the function is only a guess."""
        order, form = min(self._orders, default="dmy"), self._form
        is_jalali = self._calendar == "jalali" or bool(self._jalali)

        def read(cell: str) -> datetime:
            try:
                if not is_jalali:
                    return read_date(cell, order, form)
            except ValueError:
                pass  # it may be readable once it is respelled
            text = respell_date(cell)
            try:
                converted = from_jalali(text, form) if is_jalali else None
            except ValueError:
                raise ValueError(
                    "is not a Jalali date" + (f" of the form {quoted(form)}" if form else "")
                ) from None
            if converted is not None:
                return read_date(converted, order, None)
            when = read_date(cell if type(cell) is TypedCell else text, order, form)
            if is_jalali and when.year <= 1500:
                raise ValueError("is not a Jalali date")
            return when

        return read, self._question(column)

    def _question(self, column: str) -> Question | None:
        if self._jalali:
            text = f"Column {column} has dates such as {quoted(self._jalali)}, which seem to be Jalali."
            choices = [
                Choice("the Persian calendar", {"calendar": "jalali"}),
                Choice("read them as they are written", {"calendar": "gregorian"}),
            ]
            return Question("calendar", text, [], choices)
        if not self._orders:
            first, last = self._proofs[-2:]
            choices = _formats(first, ("dmy", "mdy"))
            text = (
                f"Column {column} has dates in two orders, such as {quoted(first)} and {quoted(last)}. Fix "
                "the file, or say which is right; the others are then invalid rows."
            )
            return unproved("date format", text, [], choices)
        for orders, cell in self._doubts.items():
            if orders <= self._orders:
                choices = _formats(cell, self._orders)
                text = (
                    f"Column {column} is ambiguous: nothing in it says which part of {quoted(cell)} is the "
                    "day and which the month."
                )
                return unproved("date format", text, [], choices)
        return None


def _formats(cell: str, orders: Iterable[str]) -> list[Choice]:
    """The formats to suggest for this cell, one for each order."""
    text = re.sub(
        "[a-zA-Z]{3}[a-zA-Z]*", lambda name: "%a" if len(name[0]) == 3 else "%A", _split_time(cell)[0]
    )
    codes = {"d": "%d", "m": "%m", "y": "%Y" if re.search("[0-9]{4}", text) else "%y"}
    names = {"d": "day", "m": "month", "y": "year"}
    form = re.sub("[0-9]+", "{}", text)
    return [
        Choice(f"{names[order[0]]} first", {"date_format": form.format(*map(codes.get, order))})
        for order in sorted(orders)
    ]


def looks_like_date(cell: str) -> bool:
    """Whether a cell is a date in some order or calendar. A number such as 1.2.30 is not taken for one."""
    text = respell_date(cell)
    if len(text) < 8 or len(text) > 60:
        return False
    if _ISO(text):
        with suppress(ValueError):
            return bool(datetime.fromisoformat(text))
    parts = jalali_parts(text)
    return bool(_readings(_split_time(text)[0]) or (parts and parts.has_century and 0 < parts.day <= 31))


def check_format(form: str) -> None:
    example = datetime(2001, 2, 3, 4, 5, 6, tzinfo=UTC)
    with suppress(ValueError, re.error):
        if form == "%s" or datetime.strptime(example.strftime(form), form).date() == example.date():
            return
    raise BadFile(
        f"--date-format {quoted(form)} does not spell a day, a month and a year. "
        'Write it with strptime\'s codes, such as "%d/%m/%Y" or "%y%m%d".'
    )


def read_date(cell: str, order: str, form: str | None) -> datetime:
    """The moment in a cell, by `form` if there is one. Raises `ValueError` with the end of a sentence."""
    try:
        if form == "%s":
            return datetime.fromtimestamp(float(cell), UTC)
        if form is not None:
            with suppress(ValueError):
                return datetime.strptime(cell, form)
        # With a format given, ISO is accepted only from a spreadsheet's date cells, which are passed as ISO.
        if _ISO(cell) and (form is None or (type(cell) is TypedCell and "-" in cell)):
            return datetime.fromisoformat(cell)
        text, clock = _split_time(cell)
        if form is not None:
            day = _strptime(text, form).date()
        else:
            readings = _readings(text)
            day = readings.get("") or readings[order]
        return datetime.combine(day, _time(clock) if clock else time())
    except (ValueError, KeyError, OverflowError, OSError):
        raise ValueError("is not a date" + ("" if form is None else f" of the form {quoted(form)}")) from None


_strptime = lru_cache(maxsize=4096)(datetime.strptime)


def _split_time(cell: str) -> tuple[str, re.Match[str] | None]:
    clock = _TIME.search(cell)
    return (cell[: clock.start()].rstrip(", ") if clock else cell), clock


def _time(clock: re.Match[str]) -> time:
    """A zone such as CST means several offsets, so its time counts as written."""
    hours, rest, half, zone = clock.groups("")
    hour = int(hours)
    if half:
        if hour > 12:
            raise ValueError(hour)
        hour = hour % 12 + (12 if half in "Pp" else 0)
    return time.fromisoformat(f"{hour:02}{rest}{'Z' if zone.isalpha() else zone}")


@lru_cache(maxsize=4096)
def _readings(text: str) -> dict[str, date]:
    """The date that a text means in each order, such as "dmy". The key is "" if the form allows only one."""
    parts = _DAY.fullmatch(text.lower())
    if parts is None:
        return {}
    a, gap, b, c = parts.groups()
    if len(a) == 4 and a.isdigit():
        candidates = {"": (a, b, c)}
    elif a.isalpha():
        candidates = {"": (c, a, b)}
    elif b.isalpha():
        candidates = {"": (c, b, a)}
    else:
        candidates = {"dmy": (c, b, a), "mdy": (c, a, b)}
        if gap == "-" and len(c) <= 2:
            candidates["ymd"] = (a, b, c)
    readings = {}
    for order, (year, month, day) in candidates.items():
        with suppress(ValueError):
            if len(year) in (2, 4):
                century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900  # as strptime has it
                readings[order] = date(century + int(year), _MONTH_NUMBERS.get(month) or int(month), int(day))
    return readings
