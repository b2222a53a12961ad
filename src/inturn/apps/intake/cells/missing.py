"""The questions about a role that has no column, or several."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

from inturn.apps.intake.cells.dates import looks_like_date
from inturn.apps.intake.cells.hints import HEADERS, LEVEL, OWN_ACCOUNT, SUGGESTS_NO_AMOUNT
from inturn.apps.intake.cells.numbers import is_number
from inturn.apps.intake.cells.reading import Reading
from inturn.apps.intake.cells.words import plain_words
from inturn.apps.intake.errors import listed, quoted
from inturn.apps.intake.questions import NO_HEADER, Choice, Question, read_as, unproved
from inturn.apps.intake.vocabulary import Effect, Vocabulary

_MOST_CANDIDATES = 3


def ask_which(role: str, names: list[str]) -> Question:
    choices = [read_as(role, name, "use this one") for name in names]
    if role == "date" and len(names) == 2 and "time" in plain_words(names[1]).split():
        choices.insert(
            0 if plain_words(names[1]) == "time" else 2, read_as(role, "+".join(names), "join them")
        )
    # Such columns mostly describe the other party, who must not get the money.
    choices.insert(0 if role == "to" else len(choices), read_as(role, "", "use none"))
    text = f"Several columns could be the {role}: {listed(names)}."
    return Question(role, text, names, choices, is_unproved=role not in ("date", "to"))


def ask_for_missing(reading: Reading, vocabulary: Vocabulary, sample: Sequence[list[str]] = ()) -> Reading:
    """The reading with a question, and a stand-in, for the key and the amount if it lacks them.

    `sample` has the first rows. They show what to offer where no header suggests the amount.
    """
    holder, amount = vocabulary.holder, vocabulary.amount
    questions, columns, constants = dict(reading.questions), dict(reading.columns), dict(reading.constants)
    free = {
        index: plain_words(name)
        for index, name in enumerate(reading.header)
        if index not in reading.indexes | reading.ignored
    }

    def likely(role: str) -> list[int]:
        found = [index for index, words in free.items() if HEADERS[role](words)]
        return sorted(found, key=lambda index: SUGGESTS_NO_AMOUNT(free[index]))

    def ask(role: str, choices: list[Choice], found: list[int]) -> None:
        text = f"No column is the {role}."
        if len(questions) == len(reading.questions):
            text += f" The file has the columns {listed([name for name in reading.header if name])}."
            if any(name.lstrip("-").isdigit() for name in reading.header) and not reading.is_numbered:
                choices.insert(0, NO_HEADER)
        names = [reading.name(index) for index in found]
        is_unproved = role != "account" and not (len(found) == 1 and found == likely(role)) and bool(found)
        choices += [read_as(role, name) for name in names]
        choices.append(Choice("name its column", {"columns": {role: "HEADER"}}, "HEADER"))
        questions[role] = Question(role, text, names, choices, is_unproved=is_unproved)

    if not reading.has(holder):
        ask(holder, [], found := likely(holder))
        # In a bank's export, a column of accounts is mostly that of the other party.
        is_other_party = holder == "account" and not (found and OWN_ACCOUNT(free[found[0]]))
        choices = questions[holder].choices
        same = Choice(f"every row has this {holder}", {"set": {holder: "NAME"}}, "NAME")
        choices.insert(int(NO_HEADER in choices) if is_other_party else len(choices), same)
        constants[holder] = "?"
    if not any(map(reading.has, (amount, "debit", "credit"))):
        sides = {role: found[0] for role in ("debit", "credit") if (found := likely(role))}
        has_sides = len(set(sides.values())) == 2
        both = Choice("read both", {"columns": {role: reading.name(index) for role, index in sides.items()}})
        found = [index for index in likely(amount) if not (has_sides and index in sides.values())]
        others = [index for index, words in free.items() if not HEADERS["fee"](words)]
        numbers = _with_numbers(others, sample)
        found = sorted(found, key=lambda index: not _has_figures(index, sample)) or (
            [] if has_sides else numbers
        )
        choices = [both] if has_sides else [*_as_sides(reading, found, sample)]
        ask(amount, choices[:], found)
        if choices:
            first = choices[0].change["columns"]
            columns |= {
                role: (index,) for role in first for index in free if reading.name(index) == first[role]
            }
        elif found:
            columns[amount] = (found[0],)
        else:
            constants[amount] = "1"
    return replace(reading, columns=columns, constants=constants, questions=questions)


def _has_figures(index: int, sample: Sequence[list[str]]) -> bool:
    return any(index < len(row) and row[index].strip("0.,- ") for row in sample)


def _as_sides(reading: Reading, indexes: list[int], sample: Sequence[list[str]]) -> Iterator[Choice]:
    """Two columns of which no row fills both are a debit and a credit. Only their headers say which is which."""
    rows = {
        index: {n for n, row in enumerate(sample) if _has_figures(index, [row])}
        for index in indexes[:_MOST_CANDIDATES]
    }
    for debit, credit in permutations(sorted(rows), 2):
        if rows[debit] and rows[credit] and not rows[debit] & rows[credit]:
            columns = {"debit": reading.name(debit), "credit": reading.name(credit)}
            yield Choice(
                f"{quoted(columns['debit'])} goes out, and {quoted(columns['credit'])} comes in",
                {"columns": columns},
            )


def _with_numbers(indexes: list[int], sample: Sequence[list[str]]) -> list[int]:
    """The columns that mostly hold numbers. Those with signs come first, and those with only digits last."""
    ranks = {}
    for index in indexes:
        cells = [cell for row in sample if index < len(row) and (cell := row[index].strip())]
        if 2 * sum(is_number(cell) and not looks_like_date(cell) for cell in cells) > len(cells):
            ranks[index] = (not any("-" in cell for cell in cells), all(map(str.isdigit, cells)))
    return sorted(ranks, key=ranks.__getitem__)


def ask_for_kind(reading: Reading, vocabulary: Vocabulary) -> Reading:
    """The same, if nothing says which way the rows go. Only a survey of the amounts can show that."""
    roles = {*reading.columns, *reading.constants, *reading.questions}
    questions = dict(reading.questions)
    if not (roles & {"type", "to", "debit", "credit"} or reading.positive or reading.has_words):
        signs = [
            Choice(f"a positive {vocabulary.amount} is of the kind {kind}", {"positive": kind})
            for kind in map(vocabulary.kind_of, (Effect.CREDIT, Effect.DEBIT))
        ]
        choices = [
            Choice(f"every row is of the kind {kind}", {"type": kind})
            for kind, effect in vocabulary.kinds.items()
            if effect is not Effect.TRANSFER
        ]
        if Effect.COUNT in vocabulary.kinds.values() and LEVEL(plain_words(reading.title(vocabulary.amount))):
            choices = [choices[-1], *choices[:-1], signs[0]]
        else:
            choices = signs if reading.has_negatives else [*choices, signs[0]]
        choices.append(Choice("name the column of kinds", {"columns": {"type": "HEADER"}}, "HEADER"))
        questions["type"] = unproved("type", "Nothing says what kind each row is.", [], choices)
    positive = reading.positive or (Effect.CREDIT if questions.keys() & {"type", "to"} else None)
    return replace(reading, positive=positive, questions=questions)
