"""The order in which a file's rows take effect, and the waves that keep that order on any engine.

Order matters because a debit is refused if too little is there. `credits_first` chooses the order.
`plan_waves` then finds which rows can be sent concurrently without changing any outcome.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from inturn.apps.intake.vocabulary import Effect

# An enum's members are slow to look up, and every row needs them.
_CREDIT, _TRANSFER, _COUNT = Effect.CREDIT, Effect.TRANSFER, Effect.COUNT


def credits_first(
    indexes: Iterable[int],
    effects: Sequence[Effect],
    keys: Sequence[str],
    days: Sequence[int],
    times: Sequence[int],
) -> list[int]:
    """Sort rows by day. Within a day, credits come first; time and then position in the file decide the rest.

    Many files give only a date, so a withdrawal may stand above the deposit that paid for it. With the day's
    credits first, that withdrawal is not refused.

    There is one exception. A count sets the level, so it would erase a later credit that was moved in front
    of it. Such a credit moves forward only to just after the latest earlier count of its key.

    Returns:
        `indexes` in the new order. The other arguments are columns, with one item for each row of the file.
    """
    by_time = sorted(indexes, key=times.__getitem__)
    order: list[int] = []
    for _, rows in groupby(by_time, key=days.__getitem__):
        rest: list[int] = []
        after_count: dict[int, list[int]] = {}  # for a count's row, the credits that go right after it
        last_count: dict[str, int] = {}
        for row in rows:
            if effects[row] is not _CREDIT:
                rest.append(row)
                if effects[row] is _COUNT:
                    last_count[keys[row]] = row
            elif keys[row] in last_count:
                after_count.setdefault(last_count[keys[row]], []).append(row)
            else:
                order.append(row)
        for row in rest:
            order.append(row)
            if row in after_count:
                order += after_count[row]
    return order


def plan_waves(rows: Iterable[tuple[Effect, str, str]]) -> Iterator[int]:
    """Give each row the number of the earliest wave in which it can be sent.

    All rows of a wave are sent at once, and the next wave only when they have settled. The outcomes are then
    the same as if the rows were applied one by one.

    Rows with the same source need no separate waves, since a key handles messages in the order of sending.
    The difficulty is a transfer's credit. The source actor sends it, so it can reach the target before or
    after any other row of the same wave. That matters only to a row that depends on the target's total: a
    debit, a transfer or a count. So such a row never shares a wave with a transfer into its key.

    Args:
        rows: For each row in order, its effect, its key, and the target's key or "".

    Example:
        deposit to A       wave 0
        transfer A to B    wave 0, since A handles it after the deposit
        withdraw from B    wave 1, since it must see the transfer's credit
        transfer C to B    wave 2, since the withdrawal must not see this credit
    """
    # By key, the highest wave so far of:
    last_row: dict[str, int] = {}  # any row that is sent to it
    last_debit: dict[str, int] = {}  # a row that depends on its total
    last_transfer_into: dict[str, int] = {}  # a transfer that credits it
    for effect, source, target in rows:
        # Rule: a transfer or a count is planned as a debit, so it waits for the credits before it.
        # Test: test_a_transfer_waits_for_the_credit_that_pays_for_it
        # Test: test_a_count_waits_for_the_move_that_it_includes
        is_debit = effect is not _CREDIT
        is_transfer = effect is _TRANSFER

        wave = last_row.get(source, 0)  # not before an earlier row of its source
        if is_debit and last_transfer_into.get(source, -1) >= wave:
            wave = last_transfer_into[source] + 1  # after every transfer into its source
        if is_transfer and last_debit.get(target, -1) >= wave:
            wave = last_debit[target] + 1  # after every debit of its target

        last_row[source] = wave
        if is_debit:
            last_debit[source] = wave
        if is_transfer and wave > last_transfer_into.get(target, -1):
            last_transfer_into[target] = wave
        yield wave
