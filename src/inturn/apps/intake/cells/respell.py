"""Rewrites numbers and dates from other scripts and languages into the forms that the parsers know.

A cell comes here only if it cannot be read as it is, so ordinary files pay nothing for this.
"""

import re
import unicodedata
from collections.abc import Container
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from inturn.apps.intake.cells.words import INVISIBLE, fold, fold_kind, plain_words

_LONGEST_CELL = 200

CURRENCY_CODES = frozenset(
    """AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD CAD
    CDF CHF CLP CNH CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD GBP GEL GHS GIP GMD GNF GTQ GYD
    HKD HNL HRK HTG HUF IDR ILS INR IQD IRR IRT ISK JMD JOD JPY KES KGS KHR KMF KRW KWD KYD KZT LAK LBP LKR LRD
    LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP
    PKR PLN PYG QAR RMB RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SLE SOS SRD SYP SZL THB TJS TMT TND TOP TRY TTD
    TWD TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XOF XPF YER ZAR ZMW BTC ETH USDT USDC""".split()  # noqa: SIM905
)
RIAL, TOMAN = "ریال", "تومان"  # A toman is ten rials. They count as two currencies, and are never converted.
CURRENCY_NAMES = {
    **dict.fromkeys((RIAL, "rial", "rials", "rls"), RIAL),
    **dict.fromkeys((TOMAN, "تومن", "toman", "tomans"), TOMAN),
}
# Words that banks write beside an amount. They mean nothing until `--kind` gives them a meaning.
CREDIT_WORDS = ("cr", "c", "credit", "h", "haben", "bij", "بستانکار", "بس")
DEBIT_WORDS = ("dr", "db", "d", "debit", "s", "soll", "af", "بدهکار", "بد")

_WORD_AT_AN_END = (re.compile(r"([^\W\d_]+|﷼)\.?\Z"), re.compile(r"\A([^\W\d_]+|﷼)"))


class _PlainCharacters(dict[int, int | str | None]):
    """A table for `str.translate` that turns the decimal digits of every script into 0 to 9."""

    def __missing__(self, code: int) -> int | str:
        digit = unicodedata.decimal(chr(code), None)
        return code if digit is None else str(digit)


# The Arabic thousands separator becomes an apostrophe, which can only group digits.
_PLAIN = _PlainCharacters({**str.maketrans("٬٫،，．－＋（）／：\u00a0", "'.,,.-+()/: "), **INVISIBLE})


def plain_digits(cell: str) -> str:
    """The cell with ASCII digits and separators, and without direction marks."""
    return cell if cell.isascii() else cell.translate(_PLAIN).strip()


class RespelledNumber(NamedTuple):
    text: str
    currency: str  # a currency's name or code that was removed from the text
    word: str  # a word for the direction, such as "Cr", that was removed from it


def respell_number(cell: str, kind_words: Container[str] = ()) -> RespelledNumber:
    """Take a cell such as "500 rial" or "50.90 Dr" apart. `kind_words` are the folded words of `--kind`."""
    text, currency, word = plain_digits(cell[:_LONGEST_CELL]), "", ""
    for pattern in _WORD_AT_AN_END * 2:
        if not (found := pattern.search(text)):
            continue
        folded = fold_kind(found[1])
        if not word and (folded in kind_words or folded in CREDIT_WORDS or folded in DEBIT_WORDS):
            word = found[1]
        elif not currency and (folded in CURRENCY_NAMES or found[1] in CURRENCY_CODES):
            currency = CURRENCY_NAMES.get(folded, found[1])
        else:
            continue
        text = (text[: found.start()] + text[found.end() :]).strip()
    return RespelledNumber(text if len(cell) <= _LONGEST_CELL else cell, currency, word)


# German, French, Spanish, Italian, Dutch and Portuguese, without accents.
_MONTHS = {
    "jan": "januar janner janvier janv enero ene gennaio gen januari janeiro",
    "feb": "februar fevrier fevr fev febrero febbraio februari fevereiro",
    "mar": "marz mrz mars marzo maart mrt marco",
    "apr": "avril avr abril abr aprile",
    "may": "mai mayo maggio mag mei maio",
    "jun": "juni juin junio giugno giu junho",
    "jul": "juli juillet juil julio luglio lug julho",
    "aug": "aout agosto ago augustus",
    "sep": "septembre septiembre settembre set setembro",
    "oct": "oktober okt octobre octubre ottobre ott outubro out",
    "nov": "novembre noviembre novembro",
    "dec": "dezember dez decembre diciembre dic dicembre dezembro",
}
_ENGLISH = {name: month for month, names in _MONTHS.items() for name in names.split()}
_JALALI_NAMES = "فروردین اردیبهشت خرداد تیر مرداد شهریور مهر آبان آذر دی بهمن اسفند"
_JALALI_MONTHS = {fold(name): number for number, name in enumerate(_JALALI_NAMES.split(), 1)}
_CLOCK = r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?(?: ?[AP]M)?"
_CLOCK_FIRST = re.compile(rf"({_CLOCK})[-_, ]+(.+)")
_CLOCK_LAST = re.compile(rf"(.+?)(?:[-_, ]|ساعت)+({_CLOCK})")
_JALALI = re.compile(
    r"(?:(?P<a>[0-9]{1,4})[-/. ]+(?P<month>[0-9]{1,2}|[^\W\d_]+)[-/., ]+(?P<c>[0-9]{1,4})"
    r"|(?P<compact>1[345][0-9]{6}))(?P<rest>[ T].*)?"
)


def respell_date(cell: str) -> str:
    """The cell with ASCII digits, English names of months, and the time after the date."""
    if len(cell) > _LONGEST_CELL:
        return cell
    text = plain_digits(cell).replace("ق.ظ", "AM").replace("ب.ظ", "PM")
    text = re.sub(r"[^\W\d_]{3,}", lambda name: _ENGLISH.get(plain_words(name[0]), name[0]), text)
    text = re.sub(r" de | Uhr\Z|\A\w* ?شنبه,? |\Aجمعه,? ", " ", text).strip()
    if found := _CLOCK_FIRST.fullmatch(text):
        return f"{found[2]} {found[1]}"
    return f"{found[1]} {found[2]}" if (found := _CLOCK_LAST.fullmatch(text)) else text


class JalaliParts(NamedTuple):
    year: int
    month: int
    day: int
    rest: str  # the time, with the space before it
    has_century: bool


def jalali_parts(text: str) -> JalaliParts | None:
    """The parts of a respelled date whose year is from 1300 to 1500, or has two digits and stands first."""
    if not (found := _JALALI.fullmatch(text)):
        return None
    if digits := found["compact"]:
        year, month, day = digits[:4], digits[4:6], digits[6:]
    else:
        year, month, day = found.group("a", "month", "c")
        if len(day) == 4 or (len(year) < 4 and not month.isdigit()):
            year, day = day, year
    number = int(month) if month.isdecimal() else _JALALI_MONTHS.get(fold(month))
    full = int(year) + (0 if len(year) != 2 else 1400 if int(year) < 69 else 1300)
    if number is None or number > 12 or not 1300 <= full <= 1500:
        return None
    return JalaliParts(full, number, int(day), found["rest"] or "", len(year) == 4)


def from_jalali(text: str, form: str | None) -> str | None:
    """A respelled Jalali date as a Gregorian one, or None if it is not Jalali. Raises `ValueError`."""
    if form is None:
        parts = jalali_parts(text)
        return parts and _gregorian(*parts[:3]) + parts.rest
    import jdatetime  # type: ignore[import-untyped,unused-ignore]

    for date, rest in ((text, ""), text.rpartition(" ")[::2]):
        with suppress(ValueError):
            when = jdatetime.datetime.strptime(date, form)
            if 1300 <= when.year <= 1500:
                return f"{_gregorian(when.year, when.month, when.day)} {rest or when.strftime('%H:%M:%S')}"
    if (parts := jalali_parts(text)) and parts.has_century:
        raise ValueError(text)
    return None


@lru_cache(maxsize=4096)
def _gregorian(year: int, month: int, day: int) -> str:
    import jdatetime  # most runs need no calendar library

    return str(jdatetime.date(year, month, day).togregorian())
