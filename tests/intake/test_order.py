"""The order of a file, and waves on an engine whose timing is as bad as it may be."""

from collections import defaultdict, deque

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inturn.apps.intake.order import plan_waves
from inturn.apps.intake.vocabulary import Effect
from inturn.apps.stock import STOCK
from tests.intake.helpers import plan

CREDIT, DEBIT, TRANSFER, COUNT = Effect.CREDIT, Effect.DEBIT, Effect.TRANSFER, Effect.COUNT


def order_of(*rows, **options):
    content = "date,type,product,quantity\n" + "".join(f"{row},1\n" for row in rows)
    return list(plan(content, STOCK, **options).sequence)


def test_day_by_day_credits_first_then_by_time_and_position():
    rows = (
        "2026-01-02 08:00,arrival,x",
        "2026-01-01 11:00,departure,x",
        "2026-01-01 10:00,departure,y",
        "2026-01-01 10:00,departure,x",
        "2026-01-01 23:00,arrival,x",
    )
    assert order_of(*rows) == [4, 2, 3, 1, 0]
    assert order_of(*rows, columns={"date": ""}) == [0, 4, 1, 2, 3]
    assert order_of(*rows, order="file") == [0, 1, 2, 3, 4]


def test_no_credit_passes_a_count_of_its_own_key():
    rows = (
        "departure,x",
        "arrival,x",
        "count,x",
        "departure,x",
        "arrival,x",
        "arrival,y",
        "count,x",
        "arrival,x",
    )
    assert order_of(*(f"2026-01-01,{row}" for row in rows)) == [1, 5, 0, 2, 4, 3, 6, 7]


def test_a_day_is_the_written_one_unless_offsets_differ():
    assert order_of("2026-01-01T08:00+09:00,departure,x", "2026-01-01T10:00+09:00,arrival,x") == [1, 0]
    assert order_of("2026-01-01T20:00Z,departure,x", "2026-01-02T01:00+09:00,arrival,x") == [1, 0]


@pytest.mark.parametrize(
    ("rows", "waves"),
    [
        pytest.param(
            [(DEBIT, "a", ""), (CREDIT, "a", ""), (TRANSFER, "a", "b"), (TRANSFER, "c", "b")],
            [0, 0, 0, 0],
            id="nothing waits without need",
        ),
        pytest.param([(TRANSFER, "a", "b"), (CREDIT, "b", "")], [0, 0], id="credits commute"),
        pytest.param(
            [(TRANSFER, "a", "b"), (DEBIT, "b", ""), (CREDIT, "b", "")],
            [0, 1, 1],
            id="not below its source's rows",
        ),
        pytest.param([(TRANSFER, "a", "b"), (COUNT, "b", "")], [0, 1], id="a count waits for a transfer"),
        pytest.param([(COUNT, "b", ""), (TRANSFER, "a", "b")], [0, 1], id="a transfer waits for a count"),
        pytest.param(
            [(DEBIT, "b", ""), (TRANSFER, "a", "b")], [0, 1], id="a transfer waits for its target's debit"
        ),
        pytest.param(
            [(TRANSFER, "a", "b"), (TRANSFER, "b", "c"), (TRANSFER, "d", "c"), (DEBIT, "c", "")],
            [0, 1, 0, 2],
            id="above every transfer, not the last",
        ),
    ],
)
def test_each_rule_of_the_waves(rows, waves):
    assert list(plan_waves(rows)) == waves


def run(waves, choose):
    """Each key takes its rows in order; `choose` says which key, or which travelling credit, goes next."""
    levels, outcomes = defaultdict(int), {}
    for wave in waves:
        queues = defaultdict(deque)
        for number, row in wave:
            queues[row[1]].append((number, row))
        while ready := [queue for queue in queues.values() if queue]:
            number, (effect, key, target, amount) = choose(ready).popleft()
            done = effect in (CREDIT, COUNT) or (levels[key] >= amount and key != target)
            if done:
                levels[key] = (
                    amount if effect is COUNT else levels[key] + (amount if effect is CREDIT else -amount)
                )
            if done and effect is TRANSFER:
                queues[number].append((None, (CREDIT, target, "", amount)))
            if number is not None:
                outcomes[number] = done
    return outcomes, {key: level for key, level in levels.items() if level}


keys = st.sampled_from("abcd")
rows = st.lists(
    st.tuples(st.sampled_from([*Effect, TRANSFER, TRANSFER]), keys, keys, st.integers(1, 3)),
    min_size=8,
    max_size=30,
)


@settings(max_examples=150)
@given(rows, st.randoms(use_true_random=True))
def test_waves_give_the_one_by_one_result_under_any_timing(rows, random):
    waves = defaultdict(list)
    for numbered, wave in zip(enumerate(rows), plan_waves(row[:3] for row in rows), strict=True):
        waves[wave].append(numbered)
    one_by_one = run([[numbered] for numbered in enumerate(rows)], random.choice)
    for _ in range(5):
        assert run([waves[wave] for wave in sorted(waves)], random.choice) == one_by_one
