"""The order in which a file's rows take effect, and the waves that keep it on any engine."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from inturn.apps.intake.vocabulary import Effect


def credits_first(
    indexes: Iterable[int],
    effects: Sequence[Effect],
    keys: Sequence[str],
    days: Sequence[int],
    times: Sequence[int],
) -> list[int]:
    """The rows' indexes day by day: a day's credits, then its other rows, each by time and position.

    A count says what was there at its moment, so a later credit of its key goes right behind it instead.
    """
    by_time = sorted(indexes, key=times.__getitem__)
    order: list[int] = []
    for _, rows in groupby(by_time, key=days.__getitem__):
        rest: list[int] = []
        behind: dict[int, list[int]] = {}  # a count, and the credits that may not pass it
        last_count: dict[str, int] = {}
        for row in rows:
            if effects[row] is not Effect.CREDIT:
                rest.append(row)
                if effects[row] is Effect.COUNT:
                    last_count[keys[row]] = row
            elif keys[row] in last_count:
                behind.setdefault(last_count[keys[row]], []).append(row)
            else:
                order.append(row)
        for row in rest:
            order.append(row)
            if row in behind:
                order += behind[row]
    return order


def plan_waves(rows: Iterable[tuple[Effect, str, str]]) -> Iterator[int]:
    """The wave of each (effect, source, target), such that sending a wave only once the one before it has
    settled gives the outcomes of applying the rows one by one.

    A key takes its own rows in the order sent. What can come early or late is a transfer's credit, which
    travels by itself, so a wave's edge must lie between it and every debit of its target.
    """
    last_row: dict[str, int] = {}
    last_debit: dict[str, int] = {}
    last_transfer_into: dict[str, int] = {}
    for effect, source, target in rows:
        is_debit = effect is not Effect.CREDIT  # a count too: its result depends on what came before
        is_transfer = effect is Effect.TRANSFER

        wave = last_row.get(source, 0)  # not below any earlier row of its source
        if is_debit:
            wave = max(wave, last_transfer_into.get(source, -1) + 1)  # above every transfer into its source
        if is_transfer:
            wave = max(wave, last_debit.get(target, -1) + 1)  # above every debit of its target

        last_row[source] = wave
        if is_debit:
            last_debit[source] = wave
        if is_transfer:
            last_transfer_into[target] = max(wave, last_transfer_into.get(target, -1))
        yield wave
