"""Time-outs, errors and cancelled timers, as a caller meets them on any engine."""

import asyncio
import copy
import math
import pickle
import time
from decimal import Decimal

import pytest

import inturn
from inturn import AsyncTicket, DeadLettered, InturnError, InvalidValue, Refused, Timeout
from inturn.engines.aws.errors import AwsError
from tests.promises.actors import Halting, Notes, app


def test_no_limit_can_be_written_in_three_ways_and_nonsense_sends_nothing(system, a):
    for bad in (math.nan, "5"):
        with pytest.raises(InvalidValue, match="`timeout` must be a number"):
            system.ask(Notes.add(a, "never"), timeout=bad)
    for number, timeout in enumerate((None, math.inf, 1e300)):
        system.ask(Notes.add(a, "x"), id=str(number), timeout=timeout)
    assert system.state(Notes, a).notes == ["x"] * 3


def test_a_time_out_that_has_run_out_still_gives_a_stored_outcome(system, a, monkeypatch):
    monkeypatch.setattr("inturn.client.waiting.LAST_READ_SECONDS", 60)
    ticket = system.send(Notes.add(a, "x"))
    reply = ticket.result()
    assert ticket.result(0) == ticket.result(-1) == ticket.settled(0) == reply
    with pytest.raises(Timeout, match="no turn in 0 s"):
        system.ticket(Notes, a, "never sent").result(-1)


def test_setting_the_clock_does_not_change_a_time_out(tmp_path, monkeypatch):
    real, reads = time.time_ns, iter(range(10**9))
    with app.open(tmp_path / "store.db", run=False) as system:
        ticket = system.send(Notes.add("a", "x"))
        for step in (3600, -3600):
            monkeypatch.setattr(time, "time_ns", lambda step=step: real() + next(reads) * step * 10**9)
            began = time.monotonic()
            with pytest.raises(Timeout):
                ticket.result(0.1)
            assert time.monotonic() - began >= 0.099


def test_errors_carry_async_tickets_and_a_system_opens_again(url, a, broken):
    system = app.open_async(url)

    async def lifespan():
        async with system:
            async with system:
                pass
            with pytest.raises(DeadLettered) as dead:
                await system.ask(Halting.add_unless(a, "x", str(broken)), id="dies", timeout=math.inf)
            with pytest.raises(Timeout) as late:
                await system.ticket(Notes, a, "never sent").settled(0)
            assert {type(dead.value.ticket), type(late.value.ticket)} == {AsyncTicket}
            assert (await dead.value.ticket.receipt()).status == "dead"
            return pickle.loads(pickle.dumps(dead.value)).ticket.id

    assert [asyncio.run(lifespan()) for _ in range(2)] == ["dies", "dies"]


def test_every_error_can_be_pickled_and_copied(inturn_sandbox):
    ticket = inturn_sandbox(app).send(Notes.add("a", "x"), id="x")
    errors = [
        Refused("no", limit=Decimal(5)),
        DeadLettered("it died", ticket, "a traceback"),
        Timeout("too late", ticket),
        AwsError("AWS says no", "Code"),
        *(kind("text") for kind in (inturn.IdConflict, inturn.LimitExceeded, inturn.NotUnderstood)),
    ]
    for error in errors:
        for twin in (pickle.loads(pickle.dumps(error)), copy.copy(error), copy.deepcopy(error)):
            assert (type(twin), str(twin), repr(vars(twin))) == (type(error), str(error), repr(vars(error)))
    assert copy.deepcopy(errors[2]).ticket.result() == ticket.result()
    with pytest.raises(InturnError, match=r"system\.ticket\("):
        pickle.loads(pickle.dumps(errors[2])).ticket.result()


def test_a_replaced_timer_does_not_show_as_waiting(system, a):
    tickets = [system.send(Notes.remind(a, "t", "rang", 5000)) for _ in range(2)]
    tickets[1].result()
    assert [[receipt.status for _, receipt in ticket.trace()] for ticket in tickets] == [
        ["done", "dropped"],
        ["done", "waiting"],
    ]
