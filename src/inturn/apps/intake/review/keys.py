"""Warnings about the rows as they are read: their keys, counts and targets."""

import unicodedata
from collections.abc import Iterator
from functools import partial
from heapq import nlargest, nsmallest
from string import ascii_letters

from inturn.apps.intake.cells.respell import plain_digits
from inturn.apps.intake.cells.words import fold_kind, plain_words
from inturn.apps.intake.errors import listed, quoted
from inturn.apps.intake.questions import Question, ignore, read_as
from inturn.apps.intake.review import evidence
from inturn.apps.intake.review.fees import agrees_with_net
from inturn.apps.intake.review.findings import Review
from inturn.apps.intake.vocabulary import Effect

_SHOWN = 5
_CHUNK_KEYS = 2_000
# Cyrillic and Greek letters that look like Latin ones, in lower or in upper case.
_LATIN = str.maketrans("авекмнорстухіјѕαβεζηικμνορτυχ", "abekmhopctyxijsabezhikmnoptyx")


def review_rows(review: Review, stray_target: str, hides_errors: bool) -> None:
    """`stray_target` is the first cell of the `to` column in a row that is no transfer, or ""."""
    review.warnings += [
        *_vague_key(review),
        *_similar_keys(review),
        *_counted_twice(review),
        *_unmatched(review),
        *_mentioned_balance(review),
    ]
    review.warnings += _fees_paid_back(review)
    layout = review.layout
    if stray_target and not layout.ignored.intersection(layout.columns.get("to", ())):
        transfer = review.vocabulary.kind_of(Effect.TRANSFER)
        text = (
            f"Column {layout.title('to') or 'to'} names a target, such as {quoted(stray_target)}, in rows that "
            f"are no {transfer}. Those targets receive nothing."
        )
        review.warnings.append(Question("to", text, layout.names("to")))
    qualifier = review.vocabulary.qualifier
    if hides_errors and qualifier in layout.columns:
        rows = review.rows
        if (row := next((row for row in rows.to_apply() if not rows.qualifiers[row]), None)) is not None:
            text = (
                f"Row {row + 1} has no {qualifier}. In this kind of workbook, a formula's error also reads as "
                "an empty cell. Save it as xlsx if it may have one."
            )
            review.warnings.append(Question(qualifier, text, layout.names(qualifier)))
    review.questions += [*_unread_opening(review), *_repeated_balance(review)]
    if layout.has("fee") and evidence.NET(review.amount_words()):
        text = f"Column {layout.title('amount')} seems to be after fees, and the fee is subtracted from it again."
        review.warnings.append(
            Question("fee", text, layout.names("fee"), [read_as("fee", "", "subtract no fee")])
        )


def _unread_opening(review: Review) -> Iterator[Question]:
    """`--opening-balance` with no figure to go by, or with one that may stand in a column that is not read."""
    rows = review.rows
    if not review.options.opening_balance or review.layout.has("balance"):
        return
    found = review.matching(evidence.HEADERS["balance"]) if review.is_open("balance") else []
    names = [column.name for column in found]
    has_figures = any(rows.balance(row) is not None for row in rows.labels)
    if names or not has_figures:
        text = "--opening-balance needs the running balance. Name its column with --column balance=HEADER."
        choices = [read_as("balance", name) for name in names]
        yield Question("balance", text, names, [*choices, ignore(*names)] if has_figures else choices)


def _mentioned_balance(review: Review) -> Iterator[Question]:
    """A row with a word for a balance, whose amount the other rows do not give. It may well be a payment."""
    rows, layout = review.rows, review.layout
    for row, (_, place, cell) in rows.mentions.items():
        # A type is a word whose meaning the user has given.
        if place < len(layout.header) and fold_kind(cell) not in layout.words:
            name = layout.header[place] or str(place + 1)
            text = (
                f"Row {row + 1} has {quoted(cell)} in column {quoted(name)}. It may state a balance, but its "
                f"{rows.amounts[row]} counts as a movement. If it is none, take the row out, after an `undo` if "
                "the file has been applied."
            )
            yield Question("balance", text, [name], [ignore(name, label="it is a movement")])
            return


def _repeated_balance(review: Review) -> Iterator[Question]:
    """A last row whose amount is the running balance before it, and which does not move that balance."""
    rows, names = review.rows, review.layout.names("balance")
    balance = rows.balance
    if not names:
        if not (column := review.balance_column()):
            return
        names, balance = [column.name], partial(column.number, mark=review.decimal_mark)
    ends = (nsmallest if rows.is_newest_first() else nlargest)(2, rows.to_apply())
    if len(ends) < 2 or ends[0] in rows.labels:
        return
    (last, before), change = ends, rows.change(ends[0])
    if change and rows.keys[last] == rows.keys[before] and balance(before) == change:
        # Where each row has the balance of the day's end, the two may be equal by chance.
        is_day_end = rows.days[last] == rows.days[before] and balance(last) is not None
        if balance(last) in (None, change) and not is_day_end:
            text = (
                f"Row {last + 1} seems to state a balance: its {rows.amounts[last]} is what column "
                f"{quoted(names[0])} has in row {before + 1}. It would be booked as a movement. If it is none, "
                "take the row out."
            )
            yield Question("balance", text, names, [read_as("balance", "", "it is a movement")])


def _fees_paid_back(review: Review) -> Iterator[Question]:
    layout, rows = review.layout, review.rows.fees_paid_back
    if (
        not rows
        or review.checks_a_balance()
        or layout.ignored.intersection(layout.columns["fee"])
        or agrees_with_net(review)
    ):
        return
    shown = ", ".join(str(row + 1) for row in rows[:_SHOWN])
    more = f" and {len(rows) - _SHOWN:,} more" if len(rows) > _SHOWN else ""
    text = (
        f"Column {layout.title('fee')} has both signs. The rarer one is read as a fee paid back, in "
        f"row{'s' * (len(rows) > 1)} {shown}{more}. If those are charges too, give all fees one sign."
    )
    yield Question(
        "fee", text, layout.names("fee"), [ignore(*layout.names("fee"), label="they are paid back")]
    )


def _vague_key(review: Review) -> Iterator[Question]:
    layout = review.layout
    for role in (review.vocabulary.holder, review.vocabulary.qualifier):
        names = layout.names(role)
        is_guessed = names and role not in layout.named and role not in layout.questions
        if is_guessed and plain_words(names[0]) in evidence.VAGUE_KEYS and not layout.has("to"):
            text = (
                f"Column {layout.title(role)} is read as the {role}, but that word can mean other things. "
                f"If it does, give --column {role}=HEADER, or --set {role}=VALUE --column {role}="
            )
            yield Question(role, text, names, [read_as(role, names[0], "it is right")])


def _outline(key: str) -> str:
    """What is left of a key without the differences that a reader hardly sees."""
    if "." in key:
        key = key.replace(".|", "|").removesuffix(".")
    if key.isascii():
        return " ".join(key.lower().split()) if "  " in key else key.lower()
    return unicodedata.normalize("NFC", plain_digits(fold_kind(key))).translate(_LATIN)


def _are_plain(*columns: list[str]) -> bool:
    """A quick test that no two keys can look alike: they are plain ASCII, with each letter in only one case."""
    letters: set[str] = set()
    for keys in columns:
        for start in range(0, len(keys), _CHUNK_KEYS):
            text = "|".join(keys[start : start + _CHUNK_KEYS]) + "|"
            if not text.isascii() or "  " in text or ".|" in text:
                return False
            letters.update(letter for letter in ascii_letters if letter in text)
    return len(set(map(str.lower, letters))) == len(letters)


def _similar_keys(review: Review) -> Iterator[Question]:
    rows = review.rows
    if _are_plain(rows.keys, rows.targets):
        return
    # By hash, since a second string for each of a million keys would take much memory.
    first: dict[int, str] = {}
    pairs: dict[str, str] = {}
    for keys in (rows.keys, rows.targets):
        for key in keys:
            if key and (other := first.setdefault(hash(_outline(key)), key)) != key:
                pairs.setdefault(key, other)
    if pairs:
        shown = "; ".join(f"{quoted(other)} and {quoted(key)}" for key, other in list(pairs.items())[:_SHOWN])
        more = f"; and {len(pairs) - _SHOWN:,} more" if len(pairs) > _SHOWN else ""
        holder = review.vocabulary.holder
        text = (
            f"These look alike, but are spelled differently, so each is a separate {holder}: {shown}{more}."
        )
        yield Question("keys", text, review.layout.names(holder))


def _counted_twice(review: Review) -> Iterator[Question]:
    rows = review.rows
    if Effect.COUNT not in rows.effects:
        return
    days: dict[int, set[str]] = {}
    twice: dict[str, None] = {}
    for row in rows.to_apply():
        if rows.effects[row] is Effect.COUNT:
            counted = days.setdefault(rows.days[row], set())
            if rows.keys[row] in counted:
                twice[rows.keys[row]] = None
            counted.add(rows.keys[row])
    if twice:
        text = (
            f"Counted more than once in a day: {listed(twice)}. The last count sets the level; counts are not "
            "added up. If they are of different shelves, add them up in the file, or give each a location."
        )
        yield Question("keys", text, review.layout.names(review.vocabulary.holder))


def _unmatched(review: Review) -> Iterator[Question]:
    rows = review.rows
    if review.options.where and len(rows) and rows.statuses.count("skipped") == len(rows):
        text = f"--where leaves no row to apply. In the first row, {rows.reasons[0]}."
        yield Question("status", text, list(review.options.where))
