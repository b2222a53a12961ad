"""Accounts for every column that is not read.

A column passes if it is blank or plain text, or if the running balance proves the rows. Any other needs an answer.
One that *suggests* that reading it would change the result needs it by name, and `_SUGGESTIONS` finds those.
"""

from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, pairwise

from inturn.apps.intake.cells import hints
from inturn.apps.intake.cells.dates import looks_like_date
from inturn.apps.intake.cells.hints import HEADERS
from inturn.apps.intake.cells.numbers import is_currency, is_other_currency
from inturn.apps.intake.cells.words import fold_kind, plain_words
from inturn.apps.intake.errors import listed, quoted
from inturn.apps.intake.plan import Plan
from inturn.apps.intake.questions import Choice, Question, ignore, read_as, unproved
from inturn.apps.intake.unread import UnreadColumn
from inturn.apps.intake.vocabulary import Effect

_SHOWN_VALUES = 5
_MOST_STATUSES = 20


def ask_about_columns(plan: Plan, is_proved: bool) -> tuple[list[Question], list[str]]:
    """The questions, and the columns that pass only because they belong to the reading's `rest`."""
    columns = [column for column in plan.unread if not column.is_blank()]
    questions = [*_dates(plan, columns), *(() if is_proved else _fees(plan, columns))]
    named = {name for question in questions for name in question.columns}
    nameless, others, rest = [], [], []
    for column in () if is_proved else columns:
        if column.name in named:
            continue
        # Rule: a column that suggests something is answered by name, even if it was harmless in an earlier file.
        # Test: test_a_profile_asks_again_once_a_column_of_the_rest_suggests_something
        if question := next(filter(None, (suggests(plan, column) for suggests in _SUGGESTIONS)), None):
            questions.append(question)
        elif not column.has_header:
            nameless.append(column)
        elif hints.PLAIN_TEXT(column.words):
            continue
        elif column.index in plan.reading.rest:
            rest.append(column.name)
        else:
            others.append(column)
    if nameless:
        choice = ignore(*(column.name for column in nameless), label="none of them matters")
        questions.append(_list("These columns have no header, and are not read.", nameless, choice))
    if others:
        choice = Choice("none of them matters", {"ignore_rest": True})
        questions.append(_list("These columns are not read.", others, choice))
    return questions, rest


def _list(text: str, columns: list[UnreadColumn], choice: Choice) -> Question:
    lines = [text, *(f"  {quoted(column.name)}: {_values(column)}" for column in columns)]
    lines.append(
        "If one says which rows count, give --where HEADER=VALUE. If one changes an amount or its direction, "
        "give --column ROLE=HEADER."
    )
    return unproved("columns", "\n".join(lines), [column.name for column in columns], [choice])


def _values(column: UnreadColumn) -> str:
    values = column.filled()
    more = "" if len(values) <= _SHOWN_VALUES else " and many more" if column.has_many_values else ""
    if not more and len(values) > 2 * _SHOWN_VALUES:
        more = f" and {len(values) - _SHOWN_VALUES} more"
    return listed(values[:_SHOWN_VALUES] if more else values) + more


def _ask(column: UnreadColumn, topic: str, finding: str, *choices: Choice) -> Question:
    """`finding` continues a sentence that starts with the column's name."""
    text = f"Column {quoted(column.name)} {finding}"
    is_unproved = topic in ("status", "fee currency") or (
        topic == "balance" and not HEADERS[topic](column.words)
    )
    is_unproved |= topic == "type" and len(choices) > 1
    return Question(topic, text, [column.name], [*choices, ignore(column.name)], is_unproved=is_unproved)


def _is_open(plan: Plan, role: str) -> bool:
    """Whether the file has no column for a role, and neither a flag nor another question deals with it."""
    reading = plan.reading
    dealt_with = {*reading.columns, *reading.named, *reading.questions}
    return role in plan.vocabulary.roles and role not in dealt_with


def _amount_words(plan: Plan) -> str:
    roles = (plan.vocabulary.amount, "debit", "credit")
    return plain_words(" ".join(name for role in roles for name in plan.reading.names(role)))


def _dates(plan: Plan, columns: list[UnreadColumn]) -> Iterator[Question]:
    def has_dates(column: UnreadColumn) -> bool:
        cells = column.filled()[:20]
        is_named = HEADERS["date"](column.words) and all(any(map(str.isdigit, cell)) for cell in cells)
        return (is_named or sum(map(looks_like_date, cells)) > 0.7 * len(cells)) and not hints.OTHER_DATE(
            column.words
        )

    if _is_open(plan, "date") and not plan.reading.has("date") and (found := [*filter(has_dates, columns)]):
        found.sort(key=lambda column: (not looks_like_date(column.filled()[0]), column.values[""] > 0))
        names = [column.name for column in found]
        text = (
            f"Column {quoted(names[0])} has dates, such as {quoted(found[0].filled()[0])}, but is not read. "
            "The rows would count as those of one day."
        )
        yield Question("date", text, names, [*(read_as("date", name) for name in names), ignore(*names)])


def _fees(plan: Plan, columns: list[UnreadColumn]) -> Iterator[Question]:
    """One question for all fees and net amounts, since one answer settles them all."""
    reading = plan.reading
    if "fee" not in plan.vocabulary.roles or is_net(plan):
        return
    fees = [each for each in columns if HEADERS["fee"](each.words) or hints.DEDUCTION(each.words)]
    present = {each.words for each in columns} | set(map(plain_words, reading.names("fee")))
    fees = [each for each in fees if any(map(str.isdigit, "".join(each.filled())))]
    fees = [each for each in fees if not _is_in_another(plan, each.words, present)]
    # While no row is valid, nothing shows whether the fees are in the amount already. The net is right either way.
    is_unknown = bool(fees) and not plan.order
    nets = [each for each in columns if hints.NET(each.words) and (is_unknown or _differs(plan, each))]
    nets.sort(
        key=lambda each: len(set(each.words.split()) - {"amount", "total"})
    )  # "Net sales" is only a part
    if not (fees or nets):
        return
    choices = []
    sides = {role: each.name for each in nets for role in ("debit", "credit") if HEADERS[role](each.words)}
    if nets and (sides or not {"debit", "credit"} & reading.named):
        roles = (sides or {"amount": nets[0].name}) | ({"fee": ""} if "fee" in reading.columns else {})
        roles |= {"amount": ""} if sides and "amount" in reading.columns else {}
        choices.append(Choice("book the net amounts", {"columns": roles}))
    if fees and all(each.figure(cell) is not None for each in fees for cell in each.filled()):
        joined = "+".join([*reading.names("fee"), *(each.name for each in fees)])
        choices.append(read_as("fee", joined, "the amounts are before these, so subtract them"))
    names = [each.name for each in (*fees, *nets)]
    lines = [
        "What reaches the account may differ from the amount, by what these columns say. They are not read."
    ]
    lines += [f"  {quoted(each.name)}: {_values(each)}" for each in (*fees, *nets)]
    is_included = not nets and hints.WITH_FEES(_amount_words(plan))
    as_they_are = ignore(*names, label="the amounts are what reaches the account")
    choices.insert(0 if is_included else len(choices), as_they_are)
    yield unproved("fee", "\n".join(lines), names, choices)


def _is_in_another(plan: Plan, words: str, present: set[str]) -> bool:
    """Whether one of the `present` columns has this fee too: as a total, or in the currency of the amounts."""
    if "converted" in _amount_words(plan):
        has_twin = f"converted {words}" in present
    else:
        has_twin = words.startswith("converted ") and words.removeprefix("converted ") in present
    return has_twin or (HEADERS["fee"](words) and any(map(hints.ALL_FEES, present - {words})))


def is_net(plan: Plan) -> bool:
    """Whether what the rows would book is after fees, by its header or by an unread column of net amounts."""
    nets = [each for each in plan.unread if hints.NET(each.words) and not each.is_blank()]
    return hints.NET(_amount_words(plan)) or (
        bool(nets and plan.order) and not any(_differs(plan, each) for each in nets)
    )


def _differs(plan: Plan, column: UnreadColumn) -> bool:
    """Whether some row has a number here that is neither zero nor the row's amount."""
    figures = ((row, column.figure(column.cell(row))) for row in chain(plan.order, plan.rows.without_amount))
    return any(net and abs(net) != Decimal(plan.rows.amounts[row]) for row, net in figures)


def _fee_currency(plan: Plan, column: UnreadColumn) -> Question | None:
    usual = ""
    for row in plan.order if plan.reading.has("fee") and hints.FEE_CURRENCY(column.words) else ():
        if its := column.cell(row):
            usual = usual or its
            if its.upper() != (own := plan.rows.qualifiers[row] or usual).upper():
                finding = (
                    f"has {quoted(its)} in row {row + 1}, but that fee would be subtracted as {quoted(own)}. "
                    "Write such a fee as a row of its own."
                )
                return _ask(column, "fee currency", finding, read_as("fee", "", "subtract no fee"))
    return None


def _currencies(plan: Plan, column: UnreadColumn) -> Question | None:
    reading, values = plan.reading, column.filled()
    is_named = HEADERS["currency"](column.words) and not any(each[-1].isdigit() for each in values)
    if "currency" not in plan.vocabulary.roles or not (is_named or all(map(is_currency, values))):
        return None
    codes = {value.upper() for value in values}
    use = read_as("currency", column.name, "keep each currency apart")
    # "Billing currency" belongs to "Billing amount". Otherwise it may only tell what was paid abroad.
    if not set(column.words.split()) & set(_amount_words(plan).split()):
        if not _is_open(plan, "currency") or hints.OTHER_CURRENCY(column.words):
            return None
    elif "currency" in reading.columns:
        if "currency" in reading.named or codes == {plan.rows.qualifiers[row].upper() for row in plan.order}:
            return None
        finding = f"seems to be the currency of the amounts, but {reading.title('currency')} is read."
        return _ask(column, "currency", finding, use)
    fixed = reading.constants.get("currency", "")
    one = quoted(fixed) if fixed else "one"
    if len(codes) == 1 and not is_other_currency(values[0], fixed):
        return None
    finding = f"has the currencies {_values(column)}, but all amounts would count as {one}."
    return _ask(column, "currency", finding, use)


def _places(plan: Plan, column: UnreadColumn) -> Question | None:
    """Several locations, or several accounts, that would be added up as one."""
    values = {fold_kind(value) for value in column.filled()}
    if _is_open(plan, "location") and HEADERS["location"](column.words):
        role = "location"
    elif _is_open(plan, "account") and (hints.OWN_ACCOUNT(column.words) or values <= hints.POCKETS):
        role = "account"
    else:
        return None
    use = read_as(role, column.name, f"keep each {role} apart")
    one = Choice("apply one of them", {"where": {column.name: column.filled()[:1]}})
    finding = f"names several {role}s ({_values(column)}), which would count as one."
    return _ask(column, role, finding, use, one) if len(values) > 1 else None


def _status(plan: Plan, column: UnreadColumn) -> Question | None:
    values = {value.strip(): plain_words(value[:100]) for value in column.values}
    booked = [
        each
        for each, words in values.items()
        if hints.BOOKED.search(words) and not hints.NOT_BOOKED.search(words)
    ]
    if hints.FAILURE_FLAG(column.words):
        bad = [value for value, words in values.items() if words not in hints.NO]
    elif hints.SUCCESS_FLAG(column.words) and set(values.values()) <= hints.YES | hints.NO:
        bad = [value for value, words in values.items() if words and words in hints.NO]
    elif len(values) > _MOST_STATUSES:
        return None
    elif hints.STATUS(column.words):
        bad = [value for value, words in values.items() if len(words) < 30 and hints.NOT_BOOKED.search(words)]
        if booked or (not bad and hints.SURELY_STATUS(column.words)):
            bad = [value for value in values if value and value not in booked]
    elif any(map(hints.BOOKED.fullmatch, values.values())):
        bad = [value for value, words in values.items() if hints.NOT_BOOKED.fullmatch(words)]
    else:
        return None
    if bad and plan.reading.has("balance") and column.cells is not None:
        if plan.questions:
            return None  # once the rows can be read, the balance may settle this
        moving = {column.cell(row) for row in _moving_rows(plan)}
        bad = [value for value in bad if value not in moving]
    good = [value for value in values if value not in bad]
    if not good and len(bad) > 1:
        usual = column.values.most_common(1)[0][0].strip()
        good = [] if hints.NOT_BOOKED.search(values[usual]) else [usual]
    only = [Choice("apply only these rows", {"where": {column.name: good}})] if good else []
    finding = f"marks rows as {listed(bad[:_SHOWN_VALUES])}. They may not have happened."
    finding += " --where takes any list of its values." * (len(values) > 2)
    return _ask(column, "status", finding, *only) if bad else None


def _moving_rows(plan: Plan) -> Iterator[int]:
    """The rows that have changed the stated balance by their amount. They have happened, whatever their status."""
    rows, last = plan.rows, dict[str, Decimal]()
    for row in sorted(plan.order, reverse=rows.is_newest_first()):
        if (balance := rows.balance(row)) is not None:
            if rows.change(row) and last.get(rows.keys[row]) == balance - rows.change(row):
                yield row
            last[rows.keys[row]] = balance


def _direction(plan: Plan, column: UnreadColumn) -> Question | None:
    """Words such as "in" and "out", in a file whose rows all go the same way."""
    reading, vocabulary, is_named = plan.reading, plan.vocabulary, HEADERS["type"](column.words)
    if "type" in reading.named or reading.has_negatives or column.has_many_values:
        return None
    meanings = hints.directions(vocabulary, column.filled(), all_of_them=not is_named)
    ways = {word: vocabulary.kinds[kind] for each in meanings[:1] for word, kind in each.items()}
    effects = {plan.rows.effects[row] for row in plan.order} if ways else set()
    if not ways or len(effects) > 1 or Effect.COUNT in effects:
        return None
    if len(said := set(ways.values())) == 1:
        if not reading.has(vocabulary.amount) or ("type" in reading.columns and not reading.sign_leads):
            return None
        if any(not value.strip() for value in column.values):
            # Only the rows that go the other way are marked.
            (marked,), (other,) = said, {Effect.CREDIT, Effect.DEBIT} - said
            if effects == said and "type" not in reading.questions:
                marked, other = other, marked
            ways = dict.fromkeys(ways, marked) | {"": other}
        elif not is_named or effects == said:
            return None
    meanings[0] = {word: vocabulary.kind_of(effect) for word, effect in ways.items()}
    finding = f"gives directions ({_values(column)}), but is not read, so all rows would go the same way."
    labels = ("let it give the direction", "the other way round")
    choices = [
        read_as("type", column.name, label, kinds=kinds)
        for label, kinds in zip(labels, meanings, strict=False)
    ]
    return _ask(column, "type", finding, *choices)


def _other_side(plan: Plan, column: UnreadColumn) -> Question | None:
    """A debit or credit column that has the only number of some row."""
    rows, reading, amount = plan.rows, plan.reading, plan.vocabulary.amount
    role = next((role for role in ("debit", "credit") if HEADERS[role](column.words)), None)
    if role is None or not _is_open(plan, role) or amount in reading.questions:
        return None
    zeros = (
        row
        for row in plan.order
        if not rows.amounts[row].strip("0.") and rows.effects[row] is not Effect.COUNT
    )
    for row in chain(rows.without_amount, zeros):
        if column.figure(column.cell(row)):
            roles = {role: column.name}
            if names := reading.names(amount):
                roles |= {"credit" if role == "debit" else "debit": names[0], amount: ""}
            finding = f"has {quoted(column.cell(row))} in row {row + 1}, which has no other {amount}."
            return _ask(column, role, finding, Choice(f"read it as the {role}", {"columns": roles}))
    return None


def _product_detail(plan: Plan, column: UnreadColumn) -> Question | None:
    """A column such as "Unit" or "Size" in which one product has several values."""
    first: dict[str, str] = {}
    for row in plan.order if "product" in plan.reading.columns and hints.PRODUCT_DETAIL(column.words) else ():
        key, value = plan.rows.keys[row], fold_kind(column.cell(row))
        if value and first.setdefault(key, value) != value:
            finding = f"has both {quoted(first[key])} and {quoted(value)} for {quoted(key)}. They would count as one."
            joined = "+".join([*plan.reading.names("product"), column.name])
            return _ask(column, "product", finding, read_as("product", joined, "keep them apart"))
    return None


def _follows_amounts(plan: Plan, column: UnreadColumn) -> bool:
    """Whether the column mostly changes by a row's amount, as a running balance does under any header."""
    rows = plan.rows
    figures = ((row, column.figure(cell)) for row, cell in enumerate(column.first) if not rows.statuses[row])
    steps = [
        [bool(b - a) and abs(b - a) == abs(rows.change(row)) for row in (one, other)]
        for (one, a), (other, b) in pairwise(figures)
        if a and b and a != rows.change(one)  # beside a zero, a mere copy of the amount would fit
    ]
    by_chance = all(map(str.isdigit, column.filled()))  # one step of whole numbers may fit so
    return any(sum(way) > max(len(steps) / 2, by_chance) for way in zip(*steps, strict=True))


def _balance(plan: Plan, column: UnreadColumn) -> Question | None:
    if not (
        _is_open(plan, "balance") and (HEADERS["balance"](column.words) or _follows_amounts(plan, column))
    ):
        return None
    use = read_as(
        "balance", column.name, "check every row by it, and book the opening balance", opening_balance=True
    )
    finding = f"seems to be the running balance ({_values(column)}), but is not read."
    return _ask(column, "balance", finding, use) if any(map(column.figure, column.filled())) else None


_SUGGESTIONS = (
    _fee_currency,
    _currencies,
    _places,
    _status,
    _direction,
    _other_side,
    _product_detail,
    _balance,
)
