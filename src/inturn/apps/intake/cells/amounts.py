"""A row's kind and amount, from its type, amount, debit, credit and fee cells."""

import re
from decimal import Decimal

from inturn.apps.exact import EXACT
from inturn.apps.intake.cells.numbers import currency_of, is_other_currency, read_figure, read_number
from inturn.apps.intake.cells.reading import InvalidRow, NoAmount, Reading, UnknownKind
from inturn.apps.intake.cells.respell import DEBIT_WORDS, plain_digits, respell_number
from inturn.apps.intake.cells.words import fold_kind
from inturn.apps.intake.errors import quoted
from inturn.apps.intake.questions import Choice, read_as
from inturn.apps.intake.readers.table import TypedCell, UnusableCell
from inturn.apps.intake.vocabulary import Effect, Vocabulary

_CREDIT, _DEBIT, _TRANSFER = Effect.CREDIT, Effect.DEBIT, Effect.TRANSFER
_NOTHING = ("", "-", "–", "\u200e", "\u200f")
_MOST_UNKNOWN_KINDS = 1_000


class AmountReader:
    """Its methods raise `InvalidRow`."""

    def __init__(self, reading: Reading, vocabulary: Vocabulary) -> None:
        self.unknown_kinds: dict[str, str] = {}  # each word, and the role of its column
        self.has_fee_paid_back = False  # in the row that was read last
        self.unread_balance = ""  # the first that has digits, and is no number
        self._reading, self._vocabulary = reading, vocabulary
        self._mark = reading.decimal_mark
        self._has_currency_signs = reading.has_currency_signs and vocabulary.qualifier == "currency"
        self._bare_sign = ""  # the first currency sign seen in a row that has no currency
        self._has_type, self._has_words = reading.has("type"), reading.has_words
        self._two_sided = not reading.has(vocabulary.amount)
        self._words: dict[str, Effect | None] = {}
        self._signed: set[str] = set()
        self._is_plain = self._mark == "." and not (
            self._two_sided or reading.positive or self._has_words or reading.cents
        )
        self._is_plain_number = re.compile(r"[0-9]{1,20}(?:\.[0-9]{1,20})?").fullmatch

    def read(
        self, word: str, qualifier: str, to: str, number: str, debit: str, credit: str
    ) -> tuple[Effect, Decimal] | str:
        """The row's effect and amount, or the reason why it is skipped."""
        if self._is_plain and (known := self._words.get(word)) and self._is_plain_number(number):
            return known, Decimal(number)  # most rows of most files
        reading, role = self._reading, self._vocabulary.amount
        effect, by_sign = None, reading.positive is not None
        if self._has_type:
            effect = self._words[word] if word in self._words else self._effect_of_word(word)
            if effect is None and not reading.sign_leads:
                if word not in self._signed:
                    return f"the kind {quoted(word)} is passed over"
                by_sign = True

        if self._two_sided:
            effect, amount = self._from_debit_and_credit(effect, to, debit, credit)
        else:
            amount = self._number(role, number)
            if self._has_words and (
                side := self._side_of_word(number, amount, is_needed=not (effect or by_sign))
            ):
                if isinstance(side, str) and not isinstance(side, Effect):
                    return side
                amount = amount.copy_abs()
                effect = self._effect_from_direction(effect, side, to, amount, role, number)
            elif by_sign:
                effect = self._effect_from_direction(
                    effect, self._effect_of_sign(amount), to, amount, role, number
                )
                amount = amount.copy_abs()
            elif amount < 0:
                raise self._negative(role, number, word)
            elif effect is None:
                effect = _TRANSFER
        if self._has_currency_signs:
            self._check_currency_sign(qualifier, {role: number, "debit": debit, "credit": credit})
        return effect, amount

    def after_fees(
        self, effect: Effect, amount: Decimal, currency: str, cells: list[str]
    ) -> tuple[Effect, Decimal]:
        """The row net of its fees. A fee that is larger than a credit turns it into a debit."""
        reading = self._reading
        charge = self._figure("fee", reading.constants.get("fee", "")) or Decimal(0)
        charge = charge.copy_abs()
        for index in reading.columns.get("fee", ()):
            if fee := self._figure("fee", cells[index]):
                if self._has_currency_signs:
                    self._check_currency_sign(currency, {"fee": cells[index]})
                charge = (EXACT.subtract if index in reading.negative_fees else EXACT.add)(charge, fee)
        self.has_fee_paid_back = charge < 0
        if not charge:
            return effect, amount
        if effect is _TRANSFER:
            hint = "The two sides of a transfer get the same amount. Write its fee as a row of its own."
            raise InvalidRow("fee", f"{charge:f}", "is the fee of a transfer", hint)
        change = EXACT.subtract(amount if effect is _CREDIT else amount.copy_negate(), charge)
        self._check_size("fee", f"{charge:f}", change)
        return (_CREDIT if change > 0 else _DEBIT if change else effect), change.copy_abs()

    def balance(self, cells: list[str]) -> Decimal | None:
        """The running balance that the row states, if any. A column that no flag names makes no row invalid."""
        indexes = self._reading.columns.get("balance")
        try:
            return self._figure("balance", cells[indexes[0]]) if indexes else None
        except InvalidRow:
            if "balance" in self._reading.named:
                raise
            if indexes and any(map(str.isdigit, cells[indexes[0]])):
                self.unread_balance = self.unread_balance or cells[indexes[0]]
            return None

    def signed(self, word: str, number: str, debit: str, credit: str) -> Decimal | None:
        """The figure of a row that states a balance in its amount, debit or credit cell."""
        if not self._two_sided:
            figure = self._figure(self._vocabulary.amount, number)
            side = self._reading.words.get(fold_kind(word)) or self._reading.positive
            if figure and side is _DEBIT:
                return (figure if self._reading.positive is _DEBIT else figure.copy_abs()).copy_negate()
            return figure
        owed = self._figure("debit", debit)
        return owed.copy_abs().copy_negate() if owed else self._figure("credit", credit)

    def _figure(self, role: str, cell: str) -> Decimal | None:
        if type(cell) is UnusableCell:
            raise InvalidRow(role, "", str(cell))
        if plain_digits(cell).strip() in _NOTHING:
            return None
        try:
            figure = read_figure(cell if type(cell) is TypedCell else cell.strip(), self._mark)
        except ValueError as error:
            raise InvalidRow(role, cell, str(error)) from None
        return self._in_units(role, cell, figure)

    def _effect_of_word(self, word: str) -> Effect | None:
        """Look up the effect of a word in the type column, and cache it."""
        reading, folded = self._reading, fold_kind(word)
        effect = reading.words.get(folded)
        if reading.sign_leads:
            effect = None if effect is _TRANSFER else effect
        elif folded not in reading.words:
            raise self._unknown("type", word, word, "is no known kind" if word else "is empty")
        elif folded in reading.signed:
            self._signed.add(word)
        self._words[word] = effect
        return effect

    def _side_of_word(self, cell: str, amount: Decimal, is_needed: bool) -> Effect | str | None:
        """The direction that a word beside the amount gives, or why the row is skipped. None without a word."""
        reading, role = self._reading, self._vocabulary.amount
        word = respell_number(cell, reading.words).word
        folded = fold_kind(word)
        if not word and not (is_needed and "" in reading.words):
            if is_needed and not reading.has("to"):
                kind = self._vocabulary.kind_of(_DEBIT)
                fix = Choice(f"a plain {role} is of the kind {kind}", {"positive": kind})
                raise InvalidRow(role, cell, "has no word for its direction, as other rows have", fix=fix)
            return None
        if folded not in reading.words:
            raise self._unknown(role, cell, word, f"has the word {quoted(word)}, which is no known kind")
        if folded in reading.signed:
            return self._effect_of_sign(amount)
        if (effect := reading.words[folded]) is None:
            return f"the kind {quoted(word)} is passed over"
        if effect not in (_CREDIT, _DEBIT) or (amount < 0 and effect is _CREDIT):
            raise InvalidRow(role, cell, f"cannot be of the kind {self._vocabulary.kind_of(effect)}")
        return effect

    def _unknown(self, role: str, cell: str, word: str, why: str) -> InvalidRow:
        if word and len(self.unknown_kinds) < _MOST_UNKNOWN_KINDS:
            self.unknown_kinds[word] = role
            return UnknownKind(role, cell, why)
        return InvalidRow(role, cell, why)

    def _number(self, role: str, cell: str) -> Decimal:
        try:
            try:
                amount = read_number(cell, self._mark)
            except ValueError:
                if not cell:
                    raise
                amount = read_number(respell_number(cell, self._reading.words).text, self._mark)
        except ValueError as error:
            invalid = InvalidRow if cell.strip("-–") else NoAmount
            raise invalid(role, cell, str(error) if cell else "is empty") from None
        return self._in_units(role, cell, amount)

    def _in_units(self, role: str, cell: str, number: Decimal) -> Decimal:
        if self._reading.cents:
            if (number and int(number.as_tuple().exponent) < -1) or number != number.to_integral_value():
                fix = Choice("the amounts are not in cents", {"cents": False})
                raise InvalidRow(role, cell, "has decimals, so it is not in cents", fix=fix)
            number = EXACT.scaleb(number.to_integral_value(), -2)
        self._check_size(role, cell, number)
        return number

    def _check_size(self, role: str, cell: str, number: Decimal) -> None:
        try:
            self._vocabulary.check_amount(number.copy_abs())
        except ValueError as error:
            raise InvalidRow(role, cell, f"cannot be applied: {error}") from None

    def _check_currency_sign(self, currency: str, cells: dict[str, str]) -> None:
        """Reject an amount whose currency sign, such as $, does not match the row's currency."""
        for role, cell in cells.items():
            if not (sign := currency_of(cell, self._reading.words)):
                continue
            if is_other_currency(sign, currency):
                raise InvalidRow(role, cell, f"is not in the row's currency, {quoted(currency)}")
            if not currency:
                self._bare_sign = first = self._bare_sign or sign
                if sign != first:
                    raise InvalidRow(
                        role, cell, f"would be added to {first} amounts: the row has no currency"
                    )

    def _from_debit_and_credit(
        self, stated: Effect | None, to: str, debit: str, credit: str
    ) -> tuple[Effect, Decimal]:
        """The effect and amount of a row with separate debit and credit columns."""
        sides = [
            (role, cell, self._number(role, cell))
            for role, cell in (("credit", credit), ("debit", debit))
            if cell not in _NOTHING
        ]
        if not sides:
            raise NoAmount("", "", "has neither a debit nor a credit")
        if len(sides) > 1 and sides[0][2] and sides[1][2]:
            raise InvalidRow("", "", f"has both a debit ({quoted(debit)}) and a credit ({quoted(credit)})")
        role, cell, amount = sides[0] if sides[0][2] else sides[-1]
        side = _CREDIT if role == "credit" else _DEBIT
        if self._has_words and amount and (word := respell_number(cell, self._reading.words).word):
            said = self._reading.words.get(
                fold_kind(word), _DEBIT if fold_kind(word) in DEBIT_WORDS else _CREDIT
            )
            if said is not side:
                raise InvalidRow(role, cell, "has a word for the other direction than its column")
        if amount and self._reading.positive and self._effect_of_sign(amount) is not side:
            raise InvalidRow(role, cell, "has the other sign than --positive gives this column")
        if amount < 0 and not self._reading.positive:
            raise self._negative(role, cell, "")
        return self._effect_from_direction(stated, side, to, amount, role, cell), amount.copy_abs()

    def _effect_of_sign(self, amount: Decimal) -> Effect:
        return _DEBIT if (amount >= 0) == (self._reading.positive is _DEBIT) else _CREDIT

    def _effect_from_direction(
        self, stated: Effect | None, side: Effect, to: str, amount: Decimal, role: str, cell: str
    ) -> Effect:
        """The effect of a row whose sign or column gives a direction, with which its kind must agree."""
        if stated is None:
            return _TRANSFER if to and side is _DEBIT else side
        if amount and (amount < 0 if stated is Effect.COUNT else (stated is _CREDIT) != (side is _CREDIT)):
            why = f"goes the other way than the row's kind, {self._vocabulary.kind_of(stated)}"
            if "type" in self._reading.columns and not self._reading.has_kinds:
                raise InvalidRow(role, cell, why, fix=read_as("type", "", "disregard the type column"))
            raise InvalidRow(role, cell, why)
        return stated

    def _negative(self, role: str, cell: str, word: str) -> InvalidRow:
        vocabulary, effect = self._vocabulary, self._words.get(word)
        fix = None
        if word and "type" in self._reading.columns and effect is _CREDIT:
            fix = Choice(f"{quoted(word)} goes by its sign", {"kinds": {word: "signed"}})
        elif effect is not Effect.COUNT and not (effect is _TRANSFER and "type" in self._reading.constants):
            positive = _DEBIT if role == "credit" else _CREDIT  # a card may write what is repaid as negative
            kind = self._reading.constants.get("type") or vocabulary.kind_of(positive)
            fix = Choice("go by the sign", {"positive": kind})
        return InvalidRow(role, cell, "is negative", fix=fix)
