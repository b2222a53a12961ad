import datetime
from decimal import Decimal

import pytest

from tests.intake.helpers import plan, read, refusal


def numbers(*cells, separator=","):
    return f"account{separator}amount\n" + "".join(f'a{separator}"{cell}"\n' for cell in cells)


def amounts(content, **options):
    rows = read(content, positive="deposit", **options)
    return [amount if kind == "deposit" else -amount for kind, _, amount in rows]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *(
            (cell, "1200.5")
            for cell in ("1200.50", "1200,50", "1,200.50", "1.200,50", "1 200,50", "1'200.50")
        ),
        *(
            (cell, "1200.5")
            for cell in ("$1,200.50", "1\u202f200,50\u00a0€", "R$ 1.200,50", "CHF 1200.5", "+1200.5")
        ),
        *(
            (cell, "-5.25")
            for cell in ("-5.25", "\u22125.25", "(5.25)", "5.25-", "-$5.25", "$-5.25", "($5.25)")
        ),
        ("1,20,000.50", "120000.5"),
        ("1,200,000", "1200000"),
        ("1.200.000", "1200000"),
        ("0,125", "0.125"),
        ("1200,500", "1200.5"),
        ("1.005", "1.005"),
        (".5", "0.5"),
        ("1e-05", "0.00001"),
        ("1e3", "1000"),
        ("-0.00", "0"),
        ("9" * 40 + ".01", "9" * 40 + ".01"),
    ],
)
def test_spellings_of_a_number(cell, value):
    assert amounts(numbers(cell)) == [Decimal(value)]


@pytest.mark.parametrize(
    "cell",
    [
        "",
        "abc",
        "NaN",
        "Infinity",
        "1_000",
        "1,2,3",
        "12 34",
        "5k",
        "5%",
        "--5",
        "(5",
        "1.23457E+15",
        "²",
        "9" * 81,
    ],
)
def test_what_is_no_number_is_an_invalid_row(cell):
    assert 'row 2 (line 3), column "amount"' in refusal(numbers("1", cell), type="deposit")


@pytest.mark.parametrize(
    ("cell", "separator", "point", "comma"),
    [("1,200", ",", "1200", "1.2"), ("1,200", ";", "1200", "1.2"), ("1.200", ";", "1.2", "1200")],
)
def test_an_ambiguous_column_names_both_flags(cell, separator, point, comma):
    content = numbers("5", cell, separator=separator)
    message = refusal(content, type="deposit", skip_invalid=True)
    assert f"as {point}: --decimal-point\n" in message and f"as {comma}: --decimal-comma\n" in message
    assert amounts(content, decimal_comma=True) == [5, Decimal(comma)]
    assert amounts(content, decimal_comma=False) == [5, Decimal(point)]


def test_a_late_row_settles_the_whole_column():
    assert amounts(numbers(*["1,200"] * 1200, "3,5"))[0] == Decimal("1.2")
    assert amounts(numbers(*["1,200"] * 1200, "3.5"))[0] == 1200


def test_two_decimal_marks_in_a_column():
    assert "both a decimal point" in refusal(
        numbers("1.5", "2,5", "1.200"), type="deposit", skip_invalid=True
    )
    assert amounts(numbers("1.5", "2,5"), decimal_comma=True, skip_invalid=True) == [Decimal("2.5")]


def test_two_currency_signs_are_not_added_up():
    assert "several currencies" in refusal(numbers("$5", "€5"), type="deposit")


def dates(*cells):
    return "date,type,account,amount\n" + "".join(f'"{cell}",deposit,a,1\n' for cell in cells)


def moments(content, **options):
    times = plan(content, **options).rows.times
    return [str(datetime.datetime.min + datetime.timedelta(days=-1, microseconds=time)) for time in times]


@pytest.mark.parametrize(
    "cell",
    [
        *(
            "2026-03-25",
            "2026/3/25",
            "20260325",
            "25/03/2026",
            "3/25/2026",
            "25.03.2026",
            "25. 3. 2026",
            "3/25/26",
        ),
        *("25 Mar 2026", "25-MAR-26", "March 25, 2026", "Wed, 25th March 2026", "3/25/2026 12:00 AM"),
    ],
)
def test_spellings_of_a_day(cell):
    assert moments(dates(cell)) == ["2026-03-25 00:00:00"]


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-25T14:05:00Z",
        "2026-03-25 16:05+02:00",
        "2026-03-25 14:05:00 UTC",
        "25.03.2026 14:05",
        "3/25/2026 2:05 pm",
    ],
)
def test_spellings_of_a_time(cell):
    assert moments(dates(cell)) == ["2026-03-25 14:05:00"]


@pytest.mark.parametrize("cell", ["", "soon", "2026-02-30", "31/31/2026", "45292", "2026-03-25 25:00", "1/2"])
def test_what_is_no_date_is_an_invalid_row(cell):
    assert 'row 2 (line 3), column "date"' in refusal(dates("2026-01-01", cell))


def test_day_first_or_month_first_is_never_guessed():
    content = dates("01/01/2026", "01/02/2026 08:00")
    assert 'day first: --date-format "%d/%m/%Y"\n  - month first: --date-format "%m/%d/%Y"' in refusal(
        content
    )
    assert moments(content, date_format="%d/%m/%Y")[1] == "2026-02-01 08:00:00"
    assert moments(content, date_format="%m/%d/%Y")[1] == "2026-01-02 08:00:00"


def test_one_date_settles_the_column():
    assert moments(dates("01/02/2026", "13/02/2026"))[0] == "2026-02-01 00:00:00"
    assert moments(dates("01/02/2026", "02/13/2026"))[0] == "2026-01-02 00:00:00"
    assert moments(dates("02/02/2026")) == ["2026-02-02 00:00:00"]
    assert "two orders" in refusal(dates("13/02/2026", "02/13/2026"))


def test_date_formats():
    assert moments(dates("930102"), date_format="%y%m%d") == ["1993-01-02 00:00:00"]
    assert moments(dates("86400"), date_format="%s") == ["1970-01-02 00:00:00"]
    for form in ("dd/mm/yyyy", "%d/%m", "%d/%d/%Y", "%d/%M/%Y", ""):
        assert "does not spell" in refusal(dates("01/02/2026"), date_format=form)
