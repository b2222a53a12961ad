"""Waves that wait only where an outcome depends on it.

`order.plan_waves` knows no balances, so a debit waits for every earlier credit, needed or not. Here the stored
totals are read and every outcome is worked out first. Then:

- a row is not below an earlier row of its source;
- a debit that will succeed goes in the first wave in which its source is sure of the money;
- a transfer that will succeed goes above every earlier debit of its target that must not see the credit.

A key is *unsure* if its outcomes cannot be foreseen: `Vocabulary.headroom` says so, it has been counted, or an
unsure key has sent it a transfer. From then on its rows follow the rule of `plan_waves`.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from decimal import Decimal, localcontext
from heapq import heappop, heappush
from typing import TYPE_CHECKING

from inturn import Refused
from inturn.apps.exact import EXACT
from inturn.apps.intake.plan import Plan, grouped
from inturn.apps.intake.vocabulary import Effect

if TYPE_CHECKING:
    from inturn import System

# Reading a key costs round trips too. So totals are read only if the file has at most this many keys a wave.
KEYS_PER_WAVE = 20
MOST_KEYS = 50_000


def foreseen_waves(system: System, plan: Plan) -> tuple[array[int], array[int]]:
    """A `sequence` and `wave_ends` for a plan none of whose rows has been sent."""
    rows, keys = plan.rows, set[str]()
    most = min(KEYS_PER_WAVE * (len(plan.wave_ends) - 1), MOST_KEYS)
    for row in plan.sequence:
        keys.add(rows.keys[row])
        if len(keys) > most:
            return plan.sequence, plan.wave_ends
    with localcontext(EXACT):
        return grouped(plan.sequence, _waves(system, plan, keys))


def _waves(system: System, plan: Plan, sources: set[str]) -> Iterator[int]:
    rows, rehearse = plan.rows, plan.vocabulary.rehearse(system, None)
    # For each key that is sure: what it can pay without the credits in `coming`, a heap of (wave, amount).
    sure = {
        key: room for key in sorted(sources) if (room := plan.vocabulary.headroom(system, key)) is not None
    }
    coming: dict[str, list[tuple[int, Decimal]]] = {key: [] for key in sure}
    # By key, the highest wave so far of:
    last_row: dict[str, int] = {}  # any row that is sent to it
    last_credit: dict[str, int] = {}  # a transfer that may credit it
    last_blocking: dict[str, int] = {}  # a row that a later credit could change
    counts, credits, transfers = Effect.COUNT, Effect.CREDIT, Effect.TRANSFER  # slow to look up for each row
    for row in plan.sequence:
        effect, source, target = rows.effects[row], rows.keys[row], rows.targets[row]
        amount, wave, is_refused = Decimal(rows.amounts[row]), last_row.get(source, 0), False
        is_debit = effect is not credits
        if effect is counts:
            sure.pop(source, None)
        if source not in sure:
            sure.pop(target, None)
            if is_debit:
                wave = max(wave, last_credit.get(source, -1) + 1)
        else:
            try:
                rehearse(effect, source, amount, target, rows.day(row))
            except Refused:
                is_refused = True
            else:
                sure[source] += -amount if is_debit else amount
                # Rule: a debit waits for as many credits as it needs, and those of the lowest waves come first.
                # Test: test_any_order_within_a_wave_gives_the_outcomes_of_one_by_one
                while is_debit and sure[source] < 0 and coming[source]:
                    its_wave, credit = heappop(coming[source])
                    sure[source] += credit
                    wave = max(wave, its_wave + 1)
        if effect is transfers and not is_refused:
            # Rule: a transfer goes above every earlier refused debit of its target, which its credit could pay.
            # Test: test_any_order_within_a_wave_gives_the_outcomes_of_one_by_one
            wave = max(wave, last_blocking.get(target, -1) + 1)
            last_credit[target] = max(wave, last_credit.get(target, -1))
            if target in sure:
                heappush(coming[target], (wave, amount))
        if is_debit and (is_refused or source not in sure):
            last_blocking[source] = wave
        last_row[source] = wave
        yield wave
