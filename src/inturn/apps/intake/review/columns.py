"""Judges each unread column by its header and its cells. `_CHECKS` lists the judgements."""

from __future__ import annotations

from inturn.apps.intake.cells.numbers import is_currency, is_other_currency
from inturn.apps.intake.cells.parse import NOTHING_READ
from inturn.apps.intake.cells.words import fold_kind, plain_words
from inturn.apps.intake.errors import listed, quoted
from inturn.apps.intake.questions import Choice, Question, read_as
from inturn.apps.intake.review import evidence, fees
from inturn.apps.intake.review.evidence import HEADERS
from inturn.apps.intake.review.findings import Review
from inturn.apps.intake.review.unread import UnreadColumn
from inturn.apps.intake.vocabulary import Effect

_MOST_STATUSES = 20


def review_columns(review: Review) -> None:
    for check in _CHECKS:
        for column in review.unread:
            check(review, column)
    names, rows = review.layout.names("balance"), review.rows
    if names and rows.balances is not None and all(rows.balance(row) is None for row in range(len(rows))):
        text = f"Column {quoted(names[0])} has no balance in any row, so nothing is checked."
        review.warnings.append(Question("balance", text, names))


def _currencies(review: Review, column: UnreadColumn) -> None:
    layout, values = review.layout, column.filled()
    is_named = HEADERS["currency"](column.words)
    if "currency" not in review.vocabulary.roles or not values or column.has_many_values:
        return
    if not (all(map(is_currency, values)) or (is_named and not any(each[-1].isdigit() for each in values))):
        return
    codes = {value.upper() for value in values}
    # "Billing currency" belongs to "Billing amount".
    shared = set(column.words.split()) & set(review.amount_words().split())
    use = read_as("currency", column.name, "keep each currency apart")
    if "currency" in layout.constants:
        use.change["set"] = {"currency": None}
    if not review.is_open("currency"):
        read = {review.rows.qualifiers[row].upper() for row in review.rows.to_apply()} if shared else codes
        if "currency" not in layout.named and "currency" in layout.columns and read != codes:
            finding = f"seems to be the currency of the amounts, but {layout.title('currency')} is read."
            review.report(column, "currency", finding, use)
        return
    fixed = layout.constants.get("currency", "")
    if len(codes) == 1 and not is_other_currency(next(iter(codes)), fixed):
        return
    # The booked amounts may all be in one currency, while this column tells what was paid abroad.
    is_weak = not shared and (
        evidence.OTHER_CURRENCY(column.words)
        or any(word.upper() != "ALL" and is_currency(word) for word in review.amount_words().split())
        or any(
            len(other.filled()) == 1
            and all(map(str.strip, other.values))
            and not evidence.OTHER_CURRENCY(other.words)
            for other in review.matching(HEADERS["currency"])
            if other is not column
        )
    )
    finding = f"has the currencies {listed(values)}, but is not read, so all amounts count as "
    review.report(
        column, "currency", finding + (f"{quoted(fixed)}." if fixed else "one."), use, stop=not is_weak
    )


def _places(review: Review, column: UnreadColumn) -> None:
    """Several locations, or several accounts, that would be added up as one."""
    values = {fold_kind(value) for value in column.filled()}
    if len(values) < 2:
        return
    if review.is_open("location") and HEADERS["location"](column.words):
        role = "location"
        # With a location given for all rows, a column such as "Store" may be the customer.
        stop = role not in review.layout.constants
    elif review.is_open("account") and (evidence.OWN_ACCOUNT(column.words) or values <= evidence.POCKETS):
        role, stop = "account", True
    else:
        return
    use = read_as(role, column.name, f"keep each {role} apart")
    if role in review.layout.constants:
        use.change["set"] = {role: None}
    one = Choice("apply one of them", {"where": {column.name: column.filled()[:1]}})
    finding = f"names several {role}s ({listed(column.filled()[:5])}), which would count as one."
    review.report(column, role, finding, use, one, stop=stop)


def _status(review: Review, column: UnreadColumn) -> None:
    if column.index in review.layout.wanted:
        return
    values = {value.strip(): plain_words(value[:100]) for value in column.values}
    if evidence.FAILURE_FLAG(column.words):
        bad = [value for value, words in values.items() if words not in evidence.NO]
    elif evidence.SUCCESS_FLAG(column.words) and set(values.values()) <= evidence.YES | evidence.NO:
        bad = [value for value, words in values.items() if words and words in evidence.NO]
    elif len(values) > _MOST_STATUSES:
        return
    elif evidence.STATUS(column.words):
        bad = [
            value for value, words in values.items() if len(words) < 30 and evidence.NOT_BOOKED.search(words)
        ]
    elif any(map(evidence.BOOKED.fullmatch, values.values())):
        bad = [value for value, words in values.items() if evidence.NOT_BOOKED.fullmatch(words)]
    else:
        return
    if bad:
        good = [value for value in values if value not in bad]
        only = [Choice("apply only these rows", {"where": {column.name: good}})] if good else []
        finding = f"marks rows as {listed(bad[:5])}. They may not have happened, but would be applied."
        review.report(column, "status", finding, *only)
    elif column.words in ("status", "وضعیت") and len(column.filled()) > 1:
        unknown = [value for value in column.filled() if not evidence.BOOKED.search(values[value])]
        one = Choice("apply only such rows", {"where": {column.name: [column.values.most_common(1)[0][0]]}})
        finding = f"is not read, so rows marked {listed(unknown[:5])} are applied like all others."
        if unknown:
            review.report(column, "status", finding, one, stop=False)


def _direction(review: Review, column: UnreadColumn) -> None:
    """Words such as "in" and "out", in a file whose rows all go the same way."""
    layout, vocabulary, rows = review.layout, review.vocabulary, review.rows
    if "type" in layout.named or column.has_many_values:
        return
    values = {fold_kind(value): value for value in column.filled()}
    is_named = HEADERS["type"](column.words)
    for adding, subtracting in evidence.DIRECTIONS.get(vocabulary.name, ()):
        ins, outs = values.keys() & adding, values.keys() & subtracting
        are_all = bool(values) and len(ins | outs) == len(values)
        is_plain = (adding, subtracting) in evidence.PLAIN_DIRECTIONS
        if not ((ins and outs and (are_all or is_named)) or (are_all and is_named and is_plain)):
            continue
        effects = {rows.effects[row] for row in rows.to_apply()}
        if len(effects) > 1 or Effect.COUNT in effects or not (outs if Effect.CREDIT in effects else ins):
            return
        if not (ins and outs) and "type" in layout.columns and not layout.sign_leads:
            return
        kinds = {
            values[word]: vocabulary.kind_of(effect)
            for words, effect in ((ins, Effect.CREDIT), (outs, Effect.DEBIT))
            for word in sorted(words)
        }
        unset = {name: None for name in ("positive", "type") if getattr(review.options, name)}
        use = read_as("type", column.name, "let it give the direction", kinds=kinds, **unset)
        kind = vocabulary.kind_of(effects.pop())
        finding = (
            f"gives directions ({listed(kinds)}), but is not read, so every row would be of the kind {kind}."
        )
        review.report(column, "type", finding, use)
        return


def _other_side(review: Review, column: UnreadColumn) -> None:
    """A debit or credit column that has the only number of some row."""
    rows, amount = review.rows, review.vocabulary.amount
    role = next((role for role in ("debit", "credit") if HEADERS[role](column.words)), None)
    if role is None or role in review.layout.named or amount in review.layout.questions:
        return
    for row, (status, reason, text) in enumerate(zip(rows.statuses, rows.reasons, rows.amounts, strict=True)):
        is_empty = reason == NOTHING_READ if status else not text.strip("0.")
        if (
            is_empty
            and (status or rows.effects[row] is not Effect.COUNT)
            and column.number(row, review.decimal_mark)
        ):
            use = read_as(role, column.name)
            if names := review.layout.names(amount):
                use.change["columns"] |= {"credit" if role == "debit" else "debit": names[0], amount: None}
                use.change.update(
                    {name: None for name in ("positive", "type") if getattr(review.options, name)}
                )
            finding = f"has {quoted(column.cell(row))} in row {row + 1}, which has no other {amount}."
            review.report(column, role, finding + " That row would change nothing.", use)
            return


def _product_detail(review: Review, column: UnreadColumn) -> None:
    """A column such as "Unit" or "Size" in which one product has several values."""
    if "product" not in review.vocabulary.roles or not evidence.PRODUCT_DETAIL(column.words):
        return
    first: dict[str, str] = {}
    for row in review.rows.to_apply() if len(column.filled()) > 1 else ():
        key, value = review.rows.keys[row], fold_kind(column.cell(row))
        if value and first.setdefault(key, value) != value:
            finding = (
                f"has both {quoted(first[key])} and {quoted(value)} for {quoted(key)}. They count as one."
            )
            joined = "+".join([*review.layout.names("product"), column.name])
            review.report(
                column, "product", finding, read_as("product", joined, "keep them apart"), stop=False
            )
            return


def _memo(review: Review, column: UnreadColumn) -> None:
    if column.words == "memo" and review.is_open("memo") and column.filled():
        review.report(
            column, "memo", "is not read, so statements lack it.", read_as("memo", column.name), stop=False
        )


_CHECKS = (_currencies, _places, _status, _direction, _other_side, *fees.CHECKS, _product_detail, _memo)
