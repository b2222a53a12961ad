"""Doubts about rows that were read well: sums among the movements, keys that look alike, and a few more."""

import unicodedata
from collections.abc import Container, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from string import ascii_letters

from inturn.apps.intake.cells import hints
from inturn.apps.intake.cells.respell import plain_digits
from inturn.apps.intake.cells.words import fold_kind, plain_words
from inturn.apps.intake.doubts.columns import is_net
from inturn.apps.intake.errors import listed, quoted
from inturn.apps.intake.plan import Plan
from inturn.apps.intake.questions import (
    Choice,
    Question,
    ignore,
    keep_rows,
    read_as,
    rows_named,
    skip_rows,
    unproved,
)
from inturn.apps.intake.vocabulary import Effect

_SHOWN = 5
_MOST_SUMS = 4
_CHUNK_KEYS = 2_000
# Cyrillic and Greek letters that look like Latin ones, in lower or in upper case.
_LATIN = str.maketrans("авекмнорстухіјѕαβεζηικμνορτυχ", "abekmhopctyxijsabezhikmnoptyx")


def not_kept(plan: Plan, rows: Iterable[int]) -> list[int]:
    return [row for row in rows if row + 1 not in plan.answers.keep_rows]


def ask_about_sums(
    plan: Plan, starts: set[Decimal], used: Container[str], is_proved: bool
) -> Iterator[Question]:
    """Rows that may be a total or a balance, and would be booked as movements.

    Args:
        starts: For a file of one key, the balances that the key may have had before it.
        used: The keys that have a history.
    """
    rows, opened = plan.rows, set[str]()
    balances: dict[int, str] = {}
    sums: dict[int, str] = {}
    for row, label in rows.labels.items():
        if rows.statuses[row] or not rows.change(row):
            continue
        if label.kind == "opening":
            starts = starts | {rows.change(row)}
            # Booking it is right as the first thing that its key ever gets.
            if (key := rows.keys[row]) not in used and key not in opened:
                opened.add(key)
                continue
        (sums if label.kind == "total" else balances)[row] = label.text
    is_plain = plan.reading.is_own and not plan.unread  # each row says what it is, and nothing else
    if plan.only_key and plan.vocabulary.qualifier == "currency" and not (plan.has_ids or is_plain):
        moves = [row for row in sorted(plan.order) if row not in rows.labels]
        sums |= {row: rows.ends.get(row, rows.amounts[row]) for row in _find_sums(plan, moves, starts)}
    for row in (
        (min(rows.ends), max(rows.ends)) if rows.ends and not (plan.reading.is_own or plan.has_ids) else ()
    ):
        if (
            row not in rows.labels
            and rows.change(row)
            and hints.MENTIONS_BALANCE(plain_words(rows.ends[row]))
        ):
            sums[row] = rows.ends[row]
    if is_proved:
        sums = {row: text for row, text in sums.items() if rows.balance(row) is None}

    check = Choice("check such rows, and do not book them", {"opening_balance": True})
    for found, what, first in ((balances, "a balance", [check]), (sums, "a total or a balance", [])):
        if doubted := sorted(not_kept(plan, found)):
            lines = [f"These rows seem to state {what}, but would be booked as movements:"]
            lines += [f"  row {row + 1}: {quoted(found[row])}" for row in doubted[:_SHOWN]]
            lines += [f"  and {len(doubted) - _SHOWN:,} more"] * (len(doubted) > _SHOWN)
            choices = [*first, skip_rows(doubted), keep_rows(doubted, "they are movements")]
            yield Question(
                "totals", "\n".join(lines), [], choices, is_unproved=not rows.labels.keys() >= {*doubted}
            )


def _find_sums(plan: Plan, moves: Sequence[int], starts: set[Decimal]) -> Iterator[int]:
    """The rows that the arithmetic points to, whatever their words."""
    changes, starts = [plan.rows.change(row) for row in moves], starts - {Decimal(0)}
    if not changes:
        return
    rest = sum(islice(changes, 1, None), Decimal(0))
    at_top = {*starts, *([rest] if len(changes) > 2 else [])}
    if plan.rows.is_newest_first():  # its balances change places
        at_top |= {start + rest for start in starts}
        yield from moves[-1:] if changes[-1] in starts else ()
    yield from moves[:1] if changes[0] and changes[0] in at_top else ()

    for count in range(min(_MOST_SUMS, len(changes) - 1), 0, -1):
        above, last = changes[:-count], set(changes[-count:])
        groups = (above, [each for each in above if each > 0], [each for each in above if each < 0])
        # Two equal payments are common. So a lone sum needs two rows.
        fitting = {sum(group) for group in groups if len(group) > (len(last) == 1)}
        if last <= (fitting | {start + sum(above) for start in starts}) - {0}:
            yield from moves[-count:]
            break

    # A subtotal with no label, in a file that has nothing else by which it could stand out.
    bare, whole, part, count = set(plan.rows.bare), Decimal(0), Decimal(0), 0
    for row, change in zip(moves, changes, strict=True) if bare else ():
        if row in bare and change and ((count > 1 and change == part) or (not count and change == whole)):
            yield row
            part, count = Decimal(0), 0
        else:
            whole, part, count = whole + change, part + change, count + 1


def ask_about_rows(plan: Plan, is_proved: bool) -> Iterator[Question]:
    reading, rows, vocabulary = plan.reading, plan.rows, plan.vocabulary
    yield from _other_party(plan)
    if not plan.answers.keep_keys:
        yield from _similar_keys(plan)
    if twice := not_kept(plan, _counted_twice(plan)):
        text = (
            f"{quoted(rows.keys[twice[0]])} is counted again in {rows_named(twice)}, with no movement between. Counts "
            "are not added up. If they are of different shelves, add them up in the file, or give each a location."
        )
        yield unproved("counts", text, [], [keep_rows(twice, "the last count sets the level")])
    if plan.stray_target and "to" not in reading.named:
        name, transfer = reading.names("to")[0], vocabulary.kind_of(Effect.TRANSFER)
        text = (
            f"Column {quoted(name)} names a target, such as {quoted(plan.stray_target)}, in a row that is no "
            f"{transfer}. That target would receive nothing."
        )
        drop = [] if any(rows.targets) else [read_as("to", "", "it only describes the row")]
        yield Question("to", text, [name], [*drop, read_as("to", name, f"only a {transfer} goes there")])
    yield from _without_qualifier(plan)
    if rows.unread_balance:
        text = f"Column {reading.title('balance')} has {quoted(rows.unread_balance)}, which is no number."
        choice = read_as("balance", "", "apply the rows without checking or booking any balance")
        yield unproved("balance", text, reading.names("balance"), [choice])
    if reading.wanted and rows and rows.statuses.count("skipped") == len(rows) > len(reading.skip_rows):
        text = f"The filter leaves no row to apply. In the first row, {rows.reasons[0]}."
        yield unproved("filter", text, [], [skip_rows(range(len(rows)), "that is right")])
    if (fees := reading.names("fee")) and not (is_proved or reading.ignored & {*reading.columns["fee"]}):
        if hints.NET(plain_words(" ".join(reading.names("amount")))):
            text = f"Column {reading.title('amount')} seems to be after fees, but the fee would be subtracted again."
            choices = [read_as("fee", "", "subtract no fee"), ignore(*fees, label="subtract it")]
            yield Question("fee", text, fees, choices)
        elif (back := not_kept(plan, rows.fees_paid_back)) and not is_net(plan):
            text = (
                f"Column {reading.title('fee')} has both signs. The rarer one, in {rows_named(back)}, would be "
                "added to the amount. If those are charges too, give all fees one sign."
            )
            choices = [
                keep_rows(back, "these fees are paid back"),
                ignore(*fees, label="the amounts are what reaches the account"),
            ]
            yield unproved("fee", text, fees, choices)


def ask_about_cents(plan: Plan) -> Iterator[Question]:
    """A header such as "Amount (cents)" may mean that 1250 is 12.50. Without one, a number is what it says."""
    reading, rows = plan.reading, plan.rows
    if any(question.topic == "invalid rows" for question in plan.questions):
        return  # those may be the rows with decimals
    if reading.cents is not None or reading.is_own or plan.vocabulary.qualifier != "currency":
        return
    names = [name for role in ("amount", "debit", "credit") for name in reading.names(role)]
    if not (names and plan.order) or any(
        each and b"." in each.data for each in (rows.amounts, rows.balances)
    ):
        return
    if not hints.CENTS(plain_words(" ".join(names))):
        return
    text = f"By their header, the amounts in {listed(names)} may be in cents."
    choices = [Choice("they are cents", {"cents": True}), Choice("they are whole units", {"cents": False})]
    yield unproved("cents", text, names, choices)


def _without_qualifier(plan: Plan) -> Iterator[Question]:
    """Rows without a currency or a location go to a key of their own. Only inturn's layout means that."""
    rows, role = plan.rows, plan.vocabulary.qualifier
    if not (names := plan.reading.names(role)) or (plan.reading.is_own and not plan.hides_errors):
        return
    empty = [row for row in plan.order if not rows.qualifiers[row]]
    if (plan.hides_errors or len(empty) < len(plan.order)) and (empty := not_kept(plan, empty)):
        text = f"There is no {role} in {rows_named(empty)}, so that would be kept apart from every {role}."
        if plan.hides_errors:
            text += " In this kind of workbook, a formula's error also reads as an empty cell."
        fill = Choice(
            f"they have this {role}", {"columns": {role: "+".join(names)}, "set": {role: "NAME"}}, "NAME"
        )
        yield unproved(
            "empty cells", text, names, [fill, skip_rows(empty), keep_rows(empty, "they have none")]
        )


def _other_party(plan: Plan) -> Iterator[Question]:
    """A column of accounts that follows the payee's name is mostly the payee's, and not the statement's."""
    reading = plan.reading
    if (
        "account" not in reading.columns
        or "account" in reading.named
        or (plan.only_key and not plan.questions)
    ):
        return
    index, is_read = reading.columns["account"][0], not plan.questions
    if (
        index
        and hints.OTHER_PARTY(plain_words(reading.header[index - 1]))
        and not (reading.is_own and is_read)
    ):
        name, party = reading.name(index), reading.name(index - 1)
        text = f"Column {quoted(name)} may be the account of the {quoted(party)}. Each row would be booked there."
        one = Choice(
            "every row has this account", {"columns": {"account": ""}, "set": {"account": "NAME"}}, "NAME"
        )
        yield Question("account", text, [name], [one, read_as("account", name, "book each row there")])


def ask_about_last_rows(plan: Plan) -> Iterator[Question]:
    """A bank lists what is only announced after all that it has booked, and with no balance."""
    rows = plan.rows
    if not (plan.reading.has("balance") and plan.only_key):
        return
    ordered = sorted(plan.order, reverse=rows.is_newest_first())
    stated = [place for place, row in enumerate(ordered) if rows.balance(row) is not None]
    if len(stated) > 1 and len(stated) == stated[-1] - stated[0] + 1:
        is_dated = rows.days[ordered[0]] != rows.days[ordered[-1]]  # or either end may be the newest
        if last := not_kept(plan, [*ordered[: 0 if is_dated else stated[0]], *ordered[stated[-1] + 1 :]]):
            text = (
                f"Every row has a balance, except {rows_named(last)}. The bank may not have booked that yet."
            )
            choices = [skip_rows(last, "leave it for a later statement"), keep_rows(last, "it has happened")]
            yield unproved("pending", text, plan.reading.names("balance"), choices)


def _counted_twice(plan: Plan) -> Iterator[int]:
    rows = plan.rows
    last: dict[str, int] = {}  # the time of each key's count, if nothing has followed it
    for row in rows.to_apply() if Effect.COUNT in rows.effects else ():
        time = last.pop(rows.keys[row], None)
        last.pop(rows.targets[row], None)
        if rows.effects[row] is Effect.COUNT:
            last[rows.keys[row]] = rows.days[row]
            yield from [row] if time == rows.days[row] else []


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


def _similar_keys(plan: Plan) -> Iterator[Question]:
    rows, holder = plan.rows, plan.vocabulary.holder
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
        shown = "; ".join(
            f"{quoted(other)} and {quoted(key)}" for key, other in islice(pairs.items(), _SHOWN)
        )
        more = f"; and {len(pairs) - _SHOWN:,} more" if len(pairs) > _SHOWN else ""
        text = f"These look alike, but are spelled differently: {shown}{more}. If they are the same, fix the file."
        choice = Choice(f"each is a separate {holder}", {"keep_keys": True})
        yield unproved("keys", text, plan.reading.names(holder), [choice])
