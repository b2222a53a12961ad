"""Shows what each answer to a question would book, where the file proves none of them."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice

from msgspec.structs import replace

from inturn.apps.exact import EXACT
from inturn.apps.intake.errors import quoted
from inturn.apps.intake.plan import File
from inturn.apps.intake.questions import Choice, Question, read_as
from inturn.apps.intake.rows import Rows
from inturn.apps.intake.vocabulary import Effect

_TRIED_ROWS = 1_000
_MOST_TRIED = 8  # choices of one question
_SHOWN_CELLS = 10
_SHOWN_SUMS = 6
_WORDS = {
    Effect.CREDIT: ("adds", "+"),
    Effect.DEBIT: ("subtracts", "-"),
    Effect.TRANSFER: ("moves", "moves of "),
    Effect.COUNT: ("sets the level to", "counts of "),
}


def with_outcomes(file: File, questions: Sequence[Question]) -> Iterator[Question]:
    """The questions, each with a row on which its choices differ, and what each choice makes of the file."""
    head, assumed = None, list[Choice]()
    for question in questions:
        choices = [choice for choice in question.choices if not choice.asks]
        if not (question.is_unproved and 1 < len(choices) <= _MOST_TRIED):
            yield question
        else:
            head = head or file.head(_TRIED_ROWS)
            # Dates that cannot be read yet would hide every amount.
            undated = [] if file.plan.order or question.topic == "invalid rows" else [read_as("date", "")]
            tried = [
                None if each.asks else file.try_out(head, [*assumed, *undated, each])
                for each in question.choices
            ]
            yield _shown(question, tried, [cells for _, cells in head.rows()], bool(assumed))
        if (
            question.printed
            and not question.choices[0].asks
            and "ignore_rest" not in question.choices[0].change
        ):
            assumed.append(question.choices[0])


def _shown(question: Question, tried: list[Rows | None], table: list[list[str]], assumes: bool) -> Question:
    read = [rows for rows in tried if rows]
    differing = (row for row in range(len(table)) if len({_effect(rows, row) for rows in read}) > 1)
    if (row := next(differing, None)) is None:
        return question
    scope = "The file comes" if len(table) < _TRIED_ROWS else f"The first {_TRIED_ROWS:,} rows come"
    choices = [
        replace(each, books=f"Row {row + 1} {_effect(rows, row)}. {scope} to {sums(rows, rows.to_apply())}.")
        if rows
        else each
        for each, rows in zip(question.choices, tried, strict=True)
    ]
    cells = [quoted(cell.strip()) for cell in table[row] if cell.strip()]
    example = (
        f"Row {row + 1} has {', '.join(cells[:_SHOWN_CELLS])}{' and more' * (len(cells) > _SHOWN_CELLS)}."
    )
    example += " The figures assume the first choices above." * assumes
    return replace(question, choices=choices, example=example)


def _effect(rows: Rows, row: int) -> str:
    return "is not booked" if rows.statuses[row] else f"{_WORDS[rows.effects[row]][0]} {rows.amounts[row]}"


def sums(rows: Rows, wanted: Iterable[int]) -> str:
    """As in "+110.65 in 3 rows, -80.00 in 1 row"."""
    found: dict[tuple[Effect, str], tuple[int, Decimal]] = {}
    for row in wanted:
        count, total = found.get(kind := (rows.effects[row], rows.qualifiers[row]), (0, Decimal(0)))
        found[kind] = count + 1, EXACT.add(total, Decimal(rows.amounts[row]))
    parts = []
    for (effect, qualifier), (count, total) in islice(found.items(), _SHOWN_SUMS):
        unit = f" {quoted(qualifier)}" if qualifier else ""
        parts.append(f"{_WORDS[effect][1]}{total:f}{unit} in {count:,} row{'s' * (count > 1)}")
    return (", ".join(parts) or "nothing") + " and more" * (len(found) > _SHOWN_SUMS)
