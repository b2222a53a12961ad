"""Exact numbers, as people write them."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

from inturn.apps.intake.errors import BadFile, quoted
from inturn.apps.intake.table import Typed

_CODES = (
    "AED AUD BGN BRL CAD CHF CNY CZK DKK EUR GBP HKD HUF IDR ILS INR JPY KRW MXN MYR NGN NOK NZD PHP PLN "
    "RON RUB SAR SEK SGD THB TRY TWD UAH USD ZAR"
)
# Only what is surely a currency: "5k", "5 DR" and "5 dozen" are not five.
_CURRENCY = rf"[A-Z]{{0,2}}[$£¥€\u20a0-\u20c0฿￥]|{_CODES.replace(' ', '|')}|Kč|zł|kr\.?|Ft"
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<a>[-+])? ?(?P<before>{_CURRENCY})? ?(?P<b>[-+(])? ?"
    r"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.,])?)(?P<exponent>[eE][-+]?[0-9]{1,3})?"
    rf"(?P<c>[-)])? ?(?P<after>{_CURRENCY})?(?P<close>\))?"
)
_NEGATIVE = {"": False, "+": False, "-": True, "()": True}
_LOOK_ALIKES = str.maketrans("\u00a0\u202f\u2009\u2019\u2212\u2013", "   '--")


def _digits(mark: str, other: str) -> re.Pattern[str]:
    thousands = rf"[1-9][0-9]{{0,2}}(?P<group>[{other}' ])[0-9]{{3}}(?:(?P=group)[0-9]{{3}})*"
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if other == "," else ""
    return re.compile(rf"(?:[0-9]+|{thousands}{lakhs})(?:[{mark}][0-9]*)?|[{mark}][0-9]+")


_DIGITS = {".": _digits(".", ","), ",": _digits(",", ".")}
_PLAIN = {mark: re.compile(rf"[0-9]+(?:[{mark}][0-9]+)?").fullmatch for mark in ".,"}
_CLEAN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_SURELY_POINT = re.compile(r"[0-9]+\.[0-9]{1,2}").fullmatch


class NumberSurvey:
    """Works out a file's decimal mark from all its amounts. It never guesses."""

    def __init__(self) -> None:
        self._proof: dict[str, str] = {}  # a mark, and a cell that can be read with that mark alone
        self._doubt: dict[str, str] = {}  # a mark, and a cell like 1,200 in which it might be either
        self.currencies: dict[str, str] = {}  # each currency sign, and a cell that has it

    def see(self, cells: Iterable[str]) -> None:
        for cell in cells:
            if cell.isdigit() or ("." in self._proof and _SURELY_POINT(cell)):
                continue
            parts = _split(cell)
            if parts is None:
                continue
            if sign := parts["before"] or parts["after"]:
                self.currencies.setdefault(unicodedata.normalize("NFKC", sign), cell)
            digits = parts["digits"]
            marks = [mark for mark, pattern in _DIGITS.items() if pattern.fullmatch(digits)]
            if len(marks) == 1:
                self._proof.setdefault(marks[0], cell)
            elif marks and ("," in digits or "." in digits):
                self._doubt.setdefault("," if "," in digits else ".", cell)

    def mark(self, column: str, point_is_decimal: bool) -> str:
        if len(self._proof) > 1:
            raise BadFile(
                f"Column {column} has both a decimal point ({quoted(self._proof['.'])}) and a decimal comma "
                f"({quoted(self._proof[','])}). Mend the file, or say which is right with --decimal-point "
                "or --decimal-comma; the others are then invalid rows."
            )
        if self._proof:
            return next(iter(self._proof))
        doubt = self._doubt.get(",") or (None if point_is_decimal else self._doubt.get("."))
        if doubt:
            point, comma = (f"{read_number(doubt, mark).normalize():f}" for mark in ".,")
            raise BadFile(
                f"Column {column} is ambiguous: nothing in it says whether {quoted(doubt)} has a decimal "
                f"mark or a thousands separator. Give --decimal-comma to read it as {comma}, "
                f"or --decimal-point to read it as {point}."
            )
        return "."


def read_number(cell: str, mark: str) -> Decimal:
    """The number in a cell whose decimal mark is `mark`. Raises `ValueError` with the end of a sentence."""
    if type(cell) is Typed:
        mark = "."
    if _PLAIN[mark](cell):
        return Decimal(cell if mark == "." else cell.replace(",", "."))
    parts = _split(cell)
    if parts is None:
        raise ValueError("is not a number")
    digits, exponent = parts["digits"], parts["exponent"] or ""
    if not _DIGITS[mark].fullmatch(digits):
        if not any(pattern.fullmatch(digits) for pattern in _DIGITS.values()):
            raise ValueError("is not a number")
        raise ValueError(f"is not a number with a decimal {'point' if mark == '.' else 'comma'}")
    if exponent.startswith("E+") and len(digits) > 2 and int(exponent[1:]) > 10 and type(cell) is not Typed:
        raise ValueError("has been rounded by a spreadsheet. Export it with all its digits")
    number = Decimal(digits.translate(_CLEAN[mark]) + exponent)
    if exponent and number == number.to_integral_value():
        number = Decimal(int(number))
    return number.copy_negate() if number and _NEGATIVE[_sign(parts)] else number


def _split(cell: str) -> re.Match[str] | None:
    parts = _NUMBER.fullmatch(cell if cell.isascii() else cell.translate(_LOOK_ALIKES))
    if parts is None or _sign(parts) not in _NEGATIVE or (parts["before"] and parts["after"]):
        return None
    return parts


def _sign(parts: re.Match[str]) -> str:
    return "".join(filter(None, parts.group("open", "a", "b", "c", "close")))
