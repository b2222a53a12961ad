"""What `apply` and `undo` print when they have ended."""

from itertools import islice
from pathlib import Path

from inturn.apps.intake import Result
from inturn.apps.intake.result import new_totals
from inturn.apps.intake.vocabulary import Vocabulary
from inturn.cli import Format, as_text, print_json, print_rows, say

_SHOWN_ROWS = 10
_DIFFERENCE = ("row", "product", "location", "expected", "counted", "difference")


def _differences(result: Result, vocabulary: Vocabulary) -> list[tuple[object, ...]]:
    return [(row, *vocabulary.split_key(key), *figures) for row, key, *figures in result.differences]


def _in_json(cell: object) -> object:
    return cell if isinstance(cell, int) else as_text(cell)


def _say_how_many_more(rows: int, report: Path | None) -> None:
    if rows > _SHOWN_ROWS:
        say(f"and {rows - _SHOWN_ROWS:,} more" + ("" if report else "; --report OUT.csv lists every row"))


def print_counts(result: Result, vocabulary: Vocabulary) -> None:
    differences = [
        dict(zip(_DIFFERENCE, map(_in_json, row), strict=True)) for row in _differences(result, vocabulary)
    ]
    print_json(result.counts() | ({"differences": differences} if differences else {}))


def print_summary(result: Result, vocabulary: Vocabulary, report: Path | None, is_undo: bool) -> None:
    print_rows(Format.table, ("role", "read from"), result.mapping.items())
    if totals := new_totals(result) if result.dry_run else result.totals:
        amount = vocabulary.amount
        header = ("kind", vocabulary.qualifier, "rows", amount, "applied", f"applied {amount}")
        shown = [n for n in range(len(header)) if n != 1 or any(total.qualifier for total in totals)]
        print()
        print_rows(Format.table, [header[n] for n in shown], ([total[n] for n in shown] for total in totals))

    if differences := _differences(result, vocabulary):
        print()
        print_rows(Format.table, _DIFFERENCE, differences[:_SHOWN_ROWS])
        _say_how_many_more(len(differences), report)

    counts = result.counts()
    notable = sum(counts[status] for status in ("refused", "conflict", "invalid", "failed"))
    if notable:
        lines = (
            (row, f"{status} (replayed)" if result.is_replayed(row) else status, reason)
            for row, _, status, reason in result.lines()
            if status not in ("applied", "skipped")
        )
        print()
        print_rows(Format.table, ("row", "status", "reason"), islice(lines, _SHOWN_ROWS))
        _say_how_many_more(notable, report)

    replayed = counts.pop("replayed")
    if result.dry_run and replayed:  # what would move is the question, so replays are counted apart
        for row, _, status, _ in result.lines():
            counts[status] -= result.is_replayed(row)
    summary = ", ".join(
        f"{count:,} {'undone' if is_undo and status == 'applied' else status}"
        for status, count in counts.items()
        if count or status == "applied"
    )
    if replayed and result.dry_run:
        summary += f", and {replayed:,} replayed, which move nothing"
    elif replayed:
        summary += f" ({replayed:,} of them in an earlier run, and not again)"
    print()
    say(f"Dry run, nothing was changed. It would be: {summary}." if result.dry_run else f"{summary}.")
    if counts["conflict"]:
        say("A conflict is a row whose id was used before with other values. A new row needs a new id.")
    if counts["failed"]:
        say(
            "See `inturn status` and `inturn dead-letters list`. Once the cause is fixed, the same command goes on."
        )
