from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal as D
from typing import Any

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inturn import InvalidValue
from inturn.core.codec import Codec, canonical


@dataclass
class Price:
    amount: D


def nested(depth):
    value = []
    for _ in range(depth - 1):
        value = [value]
    return value


@pytest.mark.parametrize(
    ("annotation", "value", "error"),
    [
        (D, 0.5, "a float is not exact"),
        (D | None, 2.0, "a float is not exact"),
        (list[Price], [Price(D(1)), Price(0.5)], r"not exact.*\$\[1\].amount"),
        (list[Price], [{"amount": 0.5}], "not exact"),
        (set[D], {0.5}, "not exact"),
        (dict[str, D], {"a": D("sNaN")}, "not a finite number"),
        (set[D], {D("-Infinity")}, "not a finite number"),
        (float | None, float("nan"), "not a finite number"),
        (Any, {"a": [float("inf")]}, "not a finite number"),
        (Any, {"a": D(1)}, "would come back as a str"),
        (dict[str, Any], {"a": {1: 2}}, "would come back as a str"),
        (int, True, "Expected `int`"),
        (str, "\ud800", "surrogates"),
        (Any, object(), "unsupported"),
        (Any, nested(65), "nesting of a value is 64 levels"),
        (Any, nested(100_000), "nesting of a value is 64 levels"),
    ],
    ids=range(16),
)
def test_a_value_that_would_come_back_changed_is_refused(annotation, value, error):
    with pytest.raises(InvalidValue, match=error):
        Codec(annotation, "it").dump(value)


def test_exact_values_pass_in_one_form():
    assert Codec(D, "it").dump(10) == b'"10"'
    assert Codec(Any, "it").dump(["NaN", "Infinity", (1, 2.5)]) == b'["NaN","Infinity",[1,2.5]]'
    assert Codec(Any, "it").dump(nested(64)).count(b"[") == 64


decimals = st.decimals(allow_nan=False, allow_infinity=False)


@given(decimals, decimals)
def test_decimals_are_the_same_exactly_when_they_are_equal(one, other):
    sign, digits, exponent = one.as_tuple()
    assert canonical(one) == canonical(D((sign, (*digits, 0, 0), exponent - 2)))
    assert (canonical(one) == canonical(other)) == (one == other)


def test_sameness_is_by_value():
    noon = datetime(2030, 1, 1, 12, tzinfo=UTC)
    assert canonical({"a": {1, 9, 17}, "b": noon, "c": Price(D(0))}) == canonical(
        {"c": Price(D("-0.00")), "b": noon.astimezone(timezone(timedelta(hours=2))), "a": {17, 9, 1}}
    )
    assert canonical(D("1" + "0" * 60 + "1")) != canonical(D("1" + "0" * 60 + "2"))
    assert len({canonical(value) for value in ([1, 2], [2, 1], "1", 1, True, None, 1.5)}) == 7
