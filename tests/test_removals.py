"""How `scripts/mutate.py` removes a rule and judges its test. CI runs the removals themselves."""

import pytest

from scripts.mutate import is_assertion
from scripts.removals import rules_in, without_next_statement

SOURCE = """
def steps(twice):
    done = []
    # Rule: the first step
    # is always taken.
    # Test: test_first
    done.append(
        "first"
    )
    # Rule: the second is asked for.
    # Test: test_second
    # Test: test_again[file]
    if twice:
        done.append("second")
    else:
        done.append("end")
    return done
"""


def test_a_comment_gives_its_rule_and_its_tests():
    assert [(rule.text, rule.tests) for rule in rules_in("steps.py", SOURCE)] == [
        ("the first step is always taken.", ["test_first"]),
        ("the second is asked for.", ["test_second", "test_again[file]"]),
    ]


@pytest.mark.parametrize(("number", "steps"), [(0, ["second"]), (1, ["first", "end"])])
def test_a_removal_drops_the_next_statement_and_keeps_an_else(number, steps):
    names = {}
    exec(without_next_statement(SOURCE, list(rules_in("steps.py", SOURCE))[number].line), names)
    assert names["steps"](twice=True) == steps


def test_a_comment_inside_a_statement_has_no_derived_removal():
    with pytest.raises(ValueError, match="no statement follows"):
        without_next_statement("total = sum(\n    # Rule: all.\n    [1, 2]\n)\nprint(total)\n", 2)


def wrapped(cause):
    error = AssertionError("seed 1")
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    ("error", "counts"),
    [
        (AssertionError("assert 1 == 2"), True),
        (pytest.fail.Exception("DID NOT RAISE <class 'ValueError'>"), True),
        (wrapped(AssertionError()), True),
        (pytest.fail.Exception("Timeout (>120.0s) from pytest-timeout."), False),
        (KeyError("id"), False),
        (TimeoutError(), False),
        (wrapped(KeyError("id")), False),
        (AssertionError("actor-1 met KeyError, which no fault explains"), False),
    ],
)
def test_only_a_failed_assertion_catches_a_removal(error, counts):
    assert is_assertion(error) == counts
