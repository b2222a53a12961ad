"""What has become of a row: refused and retried, applied and undone, and applied anew.

A key takes each id once, so every new try of a row needs a new id. These ids follow from the row's own:

    attempt 0: ID        undone by HASH-undo0.0, or, if that is refused, by HASH-undo0.1, and so on
    attempt 1: HASH-try1 undone by HASH-undo1.0, ...

Attempt n + 1 is sent only when the receipts show that attempt n was refused or undone. Both are final. So at most
one attempt is in effect, and runs that are repeated or concurrent choose the same id. Stores hold these ids, so
their form must never change.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from inturn.apps.intake.row_ids import attempt_id, short_hash
from inturn.apps.intake.vocabulary import UNDO_MEMO, Effect

if TYPE_CHECKING:
    from inturn import Message, System
    from inturn.apps.intake.plan import Plan

_CHUNK_ROWS = 2_000
_DECIDED_BY_AN_OPERATOR = ("skipped", "cancelled")


class Standing(NamedTuple):
    """A row's last attempt.

    `status` is "" if none has had a turn, or "done", "undone", "refused", "failed", or "closed" if an operator
    has skipped or cancelled it.
    """

    attempt: int = 0
    status: str = ""
    undo_try: int = 0  # the try that has undone it, or the next one to send
    is_other: bool = False  # it was another message under the same id


def undo_id(id: str, attempt: int, undo_try: int) -> str:
    return f"{short_hash(id)}-undo{attempt}.{undo_try}"


def undo_stem(id: str) -> str:
    """For the id of an attempt, the part of its undo's ids before the point."""
    found = re.fullmatch("([0-9a-f]{32})-try([0-9]+)", id)
    return f"{found[1]}-undo{found[2]}" if found else f"{short_hash(id)}-undo0"


def opposite(effect: Effect, key: str, target: str) -> tuple[Effect, str, str]:
    """The effect, key and target that take a row back. A count is taken back by its adjustment instead."""
    if effect is Effect.TRANSFER:
        return effect, target, key
    return Effect.DEBIT if effect is Effect.CREDIT else Effect.CREDIT, key, ""


def follow(
    system: System, plan: Plan, rows: Iterable[int], id_of: Callable[[int], str], *, is_deep: bool = True
) -> Iterator[tuple[int, Standing]]:
    """The standing of each row under the id that `id_of` gives. Unless `is_deep`, only attempt 0 is looked up."""
    numbers = iter(rows)
    while chunk := list(islice(numbers, _CHUNK_ROWS)):
        found = dict.fromkeys(chunk, Standing())
        attempt = 0
        while chunk:
            answers = _look_up(
                system, [(attempt_id(id_of(row), attempt), plan.message(row)) for row in chunk]
            )
            targets = {}
            for row, (status, other) in zip(chunk, answers, strict=True):
                if status:
                    found[row] = Standing(attempt, status, 0, other is not None)
                    targets[row] = plan.rows.targets[row] if other is None else other.get("to") or ""
            if not is_deep:
                break
            done = {row: to for row, to in targets.items() if found[row].status == "done"}
            _follow_undos(system, plan, done, id_of, found)
            chunk = [row for row in targets if found[row].status in ("refused", "undone")]
            attempt += 1
        yield from found.items()


def _follow_undos(
    system: System,
    plan: Plan,
    targets: dict[int, str],
    id_of: Callable[[int], str],
    found: dict[int, Standing],
) -> None:
    rows = plan.rows

    def message(row: int) -> tuple[str, Message[Any]]:
        effect = Effect.TRANSFER if targets[row] else rows.effects[row]
        if effect is Effect.TRANSFER and not targets[row]:  # what had this id was no transfer
            effect = Effect.DEBIT
        effect, key, target = opposite(effect, rows.keys[row], targets[row])
        undoing = plan.vocabulary.message(
            effect, key, Decimal(rows.amounts[row]), target, rows.day(row), UNDO_MEMO
        )
        return undo_id(id_of(row), found[row].attempt, found[row].undo_try), undoing

    left = list(targets)
    while left:
        statuses = [status for status, _ in _look_up(system, [message(row) for row in left])]
        for row, status in zip(left, statuses, strict=True):
            if status == "done":
                found[row] = found[row]._replace(status="undone")
            elif status == "refused":
                found[row] = found[row]._replace(undo_try=found[row].undo_try + 1)
        left = [row for row, status in zip(left, statuses, strict=True) if status == "refused"]


def _look_up(
    system: System, messages: Sequence[tuple[str, Message[Any]]]
) -> Iterator[tuple[str, dict[str, Any] | None]]:
    """For each id its status and, if another message has that id, the arguments of that message."""
    for (id, message), answer in zip(messages, system.recall(messages), strict=True):
        if answer is None:
            yield "", None
        elif answer.status != "conflict":
            # Rule: a row that an operator has skipped is never retried.
            # Test: test_a_row_that_an_operator_skipped_is_never_retried
            yield "closed" if answer.reason in _DECIDED_BY_AN_OPERATOR else answer.status, None
        elif receipt := system.ticket(message.type, message.key, id).receipt():
            status: str = receipt.status
            if status not in ("done", "refused"):
                status = "closed" if status in _DECIDED_BY_AN_OPERATOR else "failed"
            yield status, dict(receipt.args)
        else:
            yield "", None
