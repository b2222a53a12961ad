"""Exact numbers, as people write them."""

import re
import unicodedata
from collections.abc import Container, Iterable
from decimal import Decimal

from inturn.apps.intake.cells.respell import (
    CURRENCY_CODES,
    CURRENCY_NAMES,
    DEBIT_WORDS,
    RIAL,
    TOMAN,
    respell_number,
)
from inturn.apps.intake.cells.words import fold_kind
from inturn.apps.intake.errors import quoted
from inturn.apps.intake.questions import Choice, Question, unproved
from inturn.apps.intake.readers.table import TypedCell

_CODES = (
    "AED AUD BGN BRL CAD CHF CNY CZK DKK EUR GBP HKD HUF IDR ILS INR JPY KRW MXN MYR NGN NOK NZD PHP PLN "
    "RON RUB SAR SEK SGD THB TRY TWD UAH USD ZAR"
)
# Only known currencies may stand beside a number: "5k", "5 DR" and "5 dozen" must not be read as 5.
_CURRENCY = rf"[A-Z]{{0,2}}[$£¥€\u20a0-\u20c0฿￥]|{_CODES.replace(' ', '|')}|Kč|zł|kr\.?|Ft"
_SIGNS = {"€": "EUR", "£": "GBP", "¥": "CNY JPY", "$": "AUD BRL CAD HKD MXN NZD SGD TWD USD"}
_NAMED = {RIAL: "IRR OMR QAR SAR YER", TOMAN: "IRT"}
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<a>[-+])? ?(?P<before>{_CURRENCY})? ?(?P<b>[-+(])? ?"
    r"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.,])?)(?P<exponent>[eE][-+]?[0-9]{1,3})?"
    rf"(?P<c>[-)])? ?(?P<after>{_CURRENCY})?(?P<close>\))?"
)
_ONLY_A_DASH = re.compile(rf"(?:{_CURRENCY}) *-|- *(?:{_CURRENCY})").fullmatch
_NO_CENTS = re.compile(r"(?<=[0-9][.,])--?(?![0-9])")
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
# A cell such as 12,50 or 25.03.2026, as written where a point groups thousands.
_CONTINENTAL = re.compile(
    r"\0\W{0,4}(?:[0-9.]+,[0-9]{1,2}\W{0,4}?\0|[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{4})"
).search


class NumberSurvey:
    """Works out a file's decimal mark from all its amounts. It never guesses."""

    def __init__(self, kind_words: Container[str]) -> None:
        """`kind_words` are the folded words of `--kind`."""
        self._kind_words = kind_words
        self.words: dict[str, None] = {}  # those beside amounts, such as "Cr"
        self._proof: dict[str, str] = {}  # a mark, and a cell that can be read with that mark alone
        self._doubt: dict[str, str] = {}  # a mark, and a cell like 1,200 in which it might be either
        self.currencies: dict[str, str] = {}  # each currency sign, and a cell that has it
        # Hints that a point groups thousands:
        self._whole = False  # some amount has no mark, like 50
        self._padded = False  # some ambiguous amount ends in a zero, like 1.200
        self._continental = False  # some cell in any column looks like 12,50 or 25.03.2026

    def see_rows(self, rows: Iterable[list[str]]) -> None:
        """Look at all the columns for hints, as long as the amounts prove nothing."""
        if not (self._proof or self._continental):
            self._continental = bool(_CONTINENTAL("\0" + "\0".join(map("\0".join, rows)) + "\0"))

    def see(self, cells: Iterable[str]) -> None:
        for cell in cells:
            if cell.isdigit() and cell.isascii():
                self._whole |= cell != "0"
                continue
            if "." in self._proof and _SURELY_POINT(cell):
                continue
            parts, currency = _split(cell), ""
            if parts is None and cell:
                text, currency, word = respell_number(cell, self._kind_words)
                if (parts := _split(text)) and word:
                    self.words[word] = None
            if parts is None:
                continue
            if sign := _currency(parts) or currency:
                self.currencies.setdefault(sign, cell)
            digits = parts["digits"]
            marks = [mark for mark, pattern in _DIGITS.items() if pattern.fullmatch(digits)]
            if len(marks) == 1:
                self._proof.setdefault(marks[0], cell)
            elif marks and ("," in digits or "." in digits):
                self._doubt.setdefault("," if "," in digits else ".", cell)
                self._padded |= digits.endswith("0")
            else:
                self._whole |= digits.isdigit() and digits != "0"

    def mark(self, column: str, point_is_decimal: bool) -> tuple[str, Question | None]:
        """The file's decimal mark. If the amounts do not settle it, a likely one and the question to ask."""
        if len(self._proof) > 1:
            return ".", _ask(
                f"Column {column} has both a decimal point ({quoted(self._proof['.'])}) and a decimal comma "
                f"({quoted(self._proof[','])}). Fix the file, or say which is right; the others are then "
                "invalid rows.",
                "as in 1200.50",
                "as in 1200,50",
            )
        if self._proof:
            return next(iter(self._proof)), None
        # Even where a point is normally decimal, 1.200 is in doubt beside 50: a program that writes three
        # decimals would write 50.000, and one that drops zeros would write 1.2. It is also in doubt beside
        # a currency sign, since prices have two decimals.
        hinted = (self._whole and self._padded) or self._continental or self.currencies
        doubt = self._doubt.get(",") or (None if point_is_decimal and not hinted else self._doubt.get("."))
        if doubt:
            point, comma = (
                f"{read_number(respell_number(doubt, self._kind_words or ()).text, mark).normalize():f}"
                for mark in ".,"
            )
            text = (
                f"Column {column} is ambiguous: nothing in it says whether {quoted(doubt)} has a decimal "
                "mark or a thousands separator."
            )
            question = _ask(text, f"read it as {point}", f"read it as {comma}")
            if "." in doubt:  # few amounts have three decimals
                question.choices.reverse()
            return ".", question
        return ".", None


def _ask(text: str, point: str, comma: str) -> Question:
    choices = [Choice(point, {"decimal_comma": False}), Choice(comma, {"decimal_comma": True})]
    return unproved("decimal mark", text, [], choices)


def read_number(cell: str, mark: str) -> Decimal:
    """The number in a cell whose decimal mark is `mark`. Raises `ValueError` with the end of a sentence."""
    if type(cell) is TypedCell:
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
    is_huge = exponent.startswith("E+") and int(exponent[1:]) > 10
    if is_huge and len(digits) > 2 and type(cell) is not TypedCell:
        raise ValueError("has been rounded by a spreadsheet. Export it with all its digits")
    number = Decimal(digits.translate(_CLEAN[mark]) + exponent)
    if exponent and number == number.to_integral_value():
        number = Decimal(int(number))
    return number.copy_negate() if number and _NEGATIVE[_sign(parts)] else number


def read_figure(cell: str, mark: str) -> Decimal:
    """A balance or a fee, in any script. "Dr" beside it makes it negative. Raises `ValueError`."""
    try:
        return read_number(cell, mark)
    except ValueError:
        text, _, word = respell_number(cell)
        number = read_number(text, mark)
    return number.copy_abs().copy_negate() if number and fold_kind(word) in DEBIT_WORDS else number


def currency_of(cell: str, kind_words: Container[str] = ()) -> str:
    """The currency sign, name or code in a number, or ""."""
    if parts := _split(cell):
        return _currency(parts)
    text, currency, _ = respell_number(cell, kind_words)
    return (_currency(parts) or currency) if (parts := _split(text)) else ""


def is_number(cell: str) -> bool:
    return _split(cell) is not None or _split(respell_number(cell).text) is not None


def is_currency(text: str) -> bool:
    return bool(
        text.upper() in CURRENCY_CODES or fold_kind(text) in CURRENCY_NAMES or re.fullmatch(_CURRENCY, text)
    )


def is_other_currency(sign: str, code: str) -> bool:
    """Whether a currency sign, such as €, certainly does not mean the currency `code`."""
    sign, code = (CURRENCY_NAMES.get(fold_kind(each), each) for each in (sign, code.upper()))
    meant = _NAMED.get(sign) or (sign if sign in CURRENCY_CODES else _SIGNS.get(sign[-1]))
    # A sign such as $ is used by more currencies than are listed for it, so only the common ones contradict it.
    known = _CODES.split() if sign[-1] in _SIGNS else CURRENCY_CODES
    given = _NAMED.get(code, code).split()
    return bool(meant and given) and given[0] in known and not any(each in (meant or "") for each in given)


def _currency(parts: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", parts["before"] or parts["after"] or "")


def _split(cell: str) -> re.Match[str] | None:
    text = cell if cell.isascii() else cell.translate(_LOOK_ALIKES)
    parts = _NUMBER.fullmatch(_without_zero_dash(text) if "-" in text else text)
    if parts is None or _sign(parts) not in _NEGATIVE or (parts["before"] and parts["after"]):
        return None
    return parts


def _without_zero_dash(text: str) -> str:
    """Replace a dash that means zero, as in 5,- (whole francs or euros) and in Excel's $- for no amount."""
    return "0" if _ONLY_A_DASH(text) else _NO_CENTS.sub("00", text)


def _sign(parts: re.Match[str]) -> str:
    return "".join(filter(None, parts.group("open", "a", "b", "c", "close")))
