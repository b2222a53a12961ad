"""Other scripts' digits, Persian headers, rial and toman, and Jalali dates."""

import datetime
from decimal import Decimal

import pytest

from inturn.apps import STOCK
from tests.intake.helpers import plan, read, refusal
from tests.intake.test_values import amounts, dates, moments, numbers


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("۲٬۷۰۰٬۰۰۰", "2700000"),
        ("۲٬۷۰۰", "2700"),
        ("۲،۷۰۰،۰۰۰", "2700000"),
        ("١٢٫٥", "12.5"),
        ("१२.५०", "12.5"),
        ("－１，２００．５０", "-1200.5"),
        ("\u200f\u202b-۵۰۰\u202c", "-500"),
        ("۵۰۰-", "-500"),
        ("(۵۰۰)", "-500"),
        ("۵۰۰ ريال", "500"),
        ("﷼500", "500"),
        ("500 تومان", "500"),
        ("KES 5.50", "5.5"),
    ],
)
def test_spellings_of_a_number(cell, value):
    assert amounts(numbers(cell)) == [Decimal(value)]


@pytest.mark.parametrize("cell", ["۵ هزار تومان", "۱۲/۵", "۲٬۷۰", "۵ میلیون", "Ⅻ", "5 ریال تومان"])
def test_what_is_no_number(cell):
    assert "is not a number" in refusal(numbers(cell), type="deposit")


def test_a_mark_in_another_script_is_not_guessed():
    assert "as 1200: --decimal-point\n" in (said := refusal(numbers("۱,۲۰۰"), type="deposit"))
    assert "as 1.2: --decimal-comma\n" in said
    assert amounts(numbers("۳۰۰٫۰۰۰", "۱٫۲۰۰٫۰۰۰")) == [300_000, 1_200_000]


def test_rial_and_toman_are_never_added_up():
    assert "several currencies" in refusal(numbers("5 ریال", "5 تومان"), type="deposit")
    for currency in ("IRR", "ریال", "rial"):
        assert "not in the row's currency" in refusal(
            numbers("5 تومان"), type="deposit", set={"currency": currency}
        )
        assert read(numbers("5 ریال"), type="deposit", set={"currency": currency})[0][2] == 5
    assert "another currency" in refusal("حساب,مبلغ (تومان)\na,5\n", type="deposit", set={"currency": "IRR"})
    assert "currencies" in refusal("account,amount,واحد\na,5,ریال\na,5,تومان\n", type="deposit")


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        *(
            (cell, "2025-09-23 00:00:00")
            for cell in (
                "1404/07/01",
                "۱۴۰۴/۷/۱",
                "1404-07-01",
                "14040701",
                "01/07/1404",
                "۱ مهر ۱۴۰۴",
                "۰۴/۰۷/۰۱",
            )
        ),
        *(
            (cell, "2025-09-23 14:05:00")
            for cell in ("1404/07/01 14:05", "۱۴:۰۵:۰۰ ۱۴۰۴/۰۷/۰۱", "1404/07/01-14:05", "1404/07/01 2:05 ب.ظ")
        ),
        ("1404/02/31", "2025-05-21 00:00:00"),
        ("1403/12/30", "2025-03-20 00:00:00"),
        ("سه\u200cشنبه 1 مهر 1404", "2025-09-23 00:00:00"),
    ],
)
def test_jalali_dates(cell, moment):
    assert "--calendar jalali" in refusal(dates(cell))
    assert moments(dates(cell), calendar="jalali") == [moment]


@pytest.mark.parametrize("cell", ["1404/12/30", "1404/07/31", "1404/13/01"])
def test_a_day_that_the_jalali_calendar_lacks(cell):
    assert "row 1" in refusal(dates(cell), calendar="jalali")


def test_calendars_and_formats():
    assert moments(dates("040701"), calendar="jalali", date_format="%y%m%d") == ["2025-09-23 00:00:00"]
    assert moments(dates("2026-03-25"), calendar="jalali") == ["2026-03-25 00:00:00"]
    assert moments(dates("1404/07/01"), calendar="gregorian") == ["1404-07-01 00:00:00"]
    assert moments(dates("13012026"), date_format="%d%m%Y") == ["2026-01-13 00:00:00"]
    assert "--calendar jalali" in refusal(dates("1404/07/01"), date_format="%Y/%m/%d")


@pytest.mark.parametrize(
    "cell", ["۲۰۲۶-۰۳-۲۵", "\u200e25/03/2026", "25. März 2026", "25 mars 2026", "25 de marzo de 2026"]
)
def test_gregorian_dates_in_other_scripts_and_languages(cell):
    assert moments(dates(cell)) == ["2026-03-25 00:00:00"]


def test_persian_headers_in_either_letter_form():
    content = (
        "گردش حساب\nردیف,تاريخ,نوع تراکنش,واريز (ريال),برداشت (ریال),مانده\n"
        "1,1404/07/01,حقوق,900,\u200f,900\n2,1404/07/02,خرید,۰,۱۰۰,800\n"
    )
    options = {"set": {"account": "a"}, "calendar": "jalali"}
    assert read(content, **options) == [("deposit", "a", 900), ("withdrawal", "a", 100)]
    assert plan(content, **options).rows.days[0] == datetime.date(2025, 9, 23).toordinal()
    assert read("كد كالا,انبار,نوع,تعداد\nx,y,ورود,۵\n", STOCK) == [("arrival", "x|y", 5)]


def test_flags_that_are_enough_to_read_a_file_keep_its_keys():
    columns = {"product": "کالا", "quantity": "تعداد"}
    assert read("کالا,انبار,تعداد\nx,y,5\n", STOCK, type="arrival", columns=columns, ignore_rest=True) == [
        ("arrival", "x", 5)
    ]
