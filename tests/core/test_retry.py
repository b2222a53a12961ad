"""A handler's own attempts and back-off."""

from datetime import timedelta
from itertools import pairwise

import pytest

from inturn import Actor, App, DeadLettered, DefinitionError, Retry, handler
from inturn.testing import Faults, Sandbox, Simulation


class Caller(Actor, max_attempts=3, on_failure="continue"):
    def fail(self):
        self.ctx.resources.append(self.ctx.now)
        raise ConnectionError

    @handler(retry=Retry(attempts=12, first=1, longest=timedelta(minutes=10)))
    def patient(self) -> None:
        self.fail()

    @handler(retry=Retry(first=3600))
    def slow(self) -> None:
        self.fail()

    @handler
    def plain(self) -> None:
        self.fail()

    @handler(retry=Retry(attempts=3, first=timedelta(days=4), longest=timedelta(days=4)))
    def for_days(self) -> None:
        self.fail()

    @handler
    def behind(self) -> str:
        return "ran"


def gaps(times):
    return [(later - earlier).total_seconds() for earlier, later in pairwise(times)]


def waits(message):
    times = []
    with (
        Sandbox(App(Caller, resources=lambda: times), raise_errors=False) as system,
        pytest.raises(DeadLettered),
    ):
        system.ask(message, timeout=None)
    return gaps(times)


def test_the_backoff_doubles_up_to_the_longest():
    backoffs = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 600]
    assert all(
        most / 2 <= wait <= most for wait, most in zip(waits(Caller.patient("a")), backoffs, strict=True)
    )


def test_the_jitter_differs_between_keys_and_not_between_runs():
    assert waits(Caller.patient("a")) == waits(Caller.patient("a")) != waits(Caller.patient("b"))


def test_the_class_gives_the_defaults():
    assert [1800 <= wait <= 3600 for wait in waits(Caller.slow("a"))] == [True, True]
    assert waits(Caller.plain("a")) == [0.25, 0.5]


def test_a_backoff_of_days_outlasts_the_receives_that_sqs_allows():
    times, replies = [], []
    sim = Simulation(App(Caller, resources=lambda: times), seed=1, faults=Faults(most=0))

    def workload(system):
        system.send(Caller.for_days("a"))
        sim.sleep(timedelta(days=2))
        replies.append(system.ask(Caller.behind("a"), timeout=None))

    sim.run(workload, allow_dead_letters=True)
    assert replies == ["ran"]
    assert [2 <= wait / 86400 <= 4.001 for wait in gaps(times)] == [True, True]
    assert (
        sum(gaps(times)) > 1300 * 300
    )  # more than a pack could wait before it is parked, and a control after


@pytest.mark.parametrize(
    "options",
    [
        {"attempts": 0},
        {"attempts": 501},
        {"attempts": 2.0},
        {"first": 0},
        {"first": "1"},
        {"first": float("nan")},
        {"longest": float("inf")},
        {"first": 10, "longest": 5},
    ],
)
def test_a_bad_retry_fails_where_it_is_written(options):
    with pytest.raises(DefinitionError, match=next(iter(options))):
        Retry(**options)
