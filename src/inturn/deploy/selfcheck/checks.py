"""The checks. Each returns what it saw, or raises. Each has keys of its own, so they can run concurrently."""

import json
import random
import string
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

import boto3
from botocore.exceptions import ClientError

from inturn import DeadLettered, InturnError, Receipt, System, Ticket
from inturn.app import catalog_of
from inturn.apps import Account as LedgerAccount
from inturn.core import limits
from inturn.deploy.account import Account
from inturn.engines.aws.engine import AwsEngine
from inturn.engines.aws.errors import error_code
from inturn.engines.aws.settings import REPORTS_FOLDER, Settings
from inturn.engines.aws.sqs.sender import LONGEST_DELAY_SECONDS
from inturn.engines.aws.world import World
from inturn.lambdas.probe import HaltingProbe, Probe, app

T = TypeVar("T")

WAIT_SECONDS = 180.0
HOPS = 40  # Lambda stops a function that it sees calling itself 16 times, unless the template allows that
BURST_KEYS, BURST_PER_KEY = 50, 20
# Beyond what the delay queue holds, so it goes through EventBridge Scheduler.
LONG_TIMER_SECONDS = LONGEST_DELAY_SECONDS + 60


class CheckFailed(InturnError):
    """The stack did something else than it promises."""


class NotRun(InturnError):
    """This identity may not do what a check needs. That says nothing of the stack."""


@dataclass(frozen=True)
class Target:
    """The stack that is checked."""

    system: System
    account: Account
    outputs: Mapping[str, str]

    @property
    def settings(self) -> Settings:
        return Settings.from_outputs(self.outputs)


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise CheckFailed(f"{what} is {found!r:.100}, and should be {wanted!r:.100}")


def wait_for(what: str, read: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + WAIT_SECONDS
    while not (found := read()):
        if time.monotonic() > deadline:
            raise CheckFailed(f"waited {WAIT_SECONDS:g} s for {what}")
        time.sleep(0.5)
    return found


def _settled(ticket: Ticket[T]) -> list[Receipt]:
    """The receipts of a message and of all that it caused."""
    ticket.settled(WAIT_SECONDS)
    return [receipt for _, receipt in ticket.trace()]


def order(target: Target) -> str:
    system, notes = target.system, [str(number) for number in range(20)]
    failing = system.send(Probe.fail("order", 6))
    behind = [system.send(Probe.note("order", note)) for note in notes]
    wait_for("the first failure", lambda: system.describe(Probe, "order").why_waiting)
    (other,) = _settled(system.send(Probe.add("order other")))
    (recovered,) = _settled(failing)
    behind[-1].result(WAIT_SECONDS)
    expect("the order", system.state(Probe, "order").notes, ["recovered", *notes])
    expect("whether another key went on meanwhile", other.at < recovered.at, True)
    return "20 messages waited in order behind a failing one, and another key went on"


def _crash(target: Target, key: str, *, after_commit: bool) -> str:
    began = time.monotonic()
    _, received = _settled(target.system.send(Probe.crash(key, after_commit)))
    seconds = time.monotonic() - began
    counts = [target.system.state(Probe, each).count for each in (key, received.key)]
    expect("how often the turn and its send took effect", counts, [1, 1])
    expect("whether it had to wait for a second delivery", seconds > target.settings.timeout, True)
    return f"took effect once, {seconds:.0f} s later"


def crash_before_commit(target: Target) -> str:
    return _crash(target, "crash before", after_commit=False)


def crash_after_commit(target: Target) -> str:
    return _crash(target, "crash after", after_commit=True)


def chain(target: Target) -> str:
    first, *rest = _settled(target.system.send(Probe.hop("hop 1", HOPS)))
    expect("the number of hops", len(rest), HOPS)
    return f"{HOPS} hops, {(rest[-1].at - first.at).total_seconds() / HOPS * 1000:.0f} ms each"


def largest_values(target: Target) -> str:
    """The text is random, so that it does not shrink much when it is stored."""
    system, size = target.system, limits.MESSAGE.most - 100
    texts = ["".join(random.choices(string.ascii_letters, k=size)) for _ in range(4)]
    for text in texts:
        expect(
            "the reply",
            system.send(Probe.keep("large", text, 3 * (text is texts[-1]))).settled(WAIT_SECONDS),
            text,
        )
    expect("the state", system.state(Probe, "large").notes, texts)
    expect("what was sent", system.state(Probe, "large copy").notes, texts[-1:] * 3)
    return "a message and a reply of 64 KB, a state of 256 KB, and 192 KB of sends in one turn"


def _timer(target: Target, key: str, seconds: float) -> str:
    first, timer = _settled(target.system.send(Probe.remind(key, seconds)))
    fired = target.system.ticket(Probe, key, timer.id)
    expect("how often the timer has fired", fired.result(seconds + WAIT_SECONDS), 1)
    late = wait_for("its receipt", fired.receipt).at - first.at - timedelta(seconds=seconds)
    expect("whether it fired early", late < timedelta(0), False)
    return f"set for {seconds:g} s, and fired {late.total_seconds():.1f} s after that"


def short_timer(target: Target) -> str:
    return _timer(target, "short timer", 3)


def long_timer(target: Target) -> str:
    return _timer(target, "long timer", LONG_TIMER_SECONDS)


def halt_and_retry(target: Target) -> str:
    system = target.system
    failing = system.send(HaltingProbe.fail("halt", 1))
    behind = system.send(HaltingProbe.note("halt", "behind"))
    with suppress(DeadLettered):
        failing.result(WAIT_SECONDS)
    expect("the failing message", wait_for("its receipt", failing.receipt).status, "dead")
    expect("the message behind it", wait_for("it to be parked", behind.receipt).status, "waiting")
    system.retry(HaltingProbe, "halt", failing.id).result(WAIT_SECONDS)
    behind.result(WAIT_SECONDS)
    expect("the order", system.state(HaltingProbe, "halt").notes, ["recovered", "behind"])
    return "the key kept its messages until the retry, and then ran them in order"


def burst(target: Target) -> str:
    keys = [f"burst {number}" for number in range(BURST_KEYS)]
    messages = [(str(number), Probe.add(key)) for number in range(BURST_PER_KEY) for key in keys]
    began = time.monotonic()
    target.system.send_all(messages * 2)
    # An ask comes behind its key's other messages, so its reply counts all that took effect.
    last = [target.system.send(Probe.add(key)) for key in keys]
    expect("each key's count", {ticket.result(WAIT_SECONDS) for ticket in last}, {BURST_PER_KEY + 1})
    return (
        f"{len(messages):,} messages, each sent twice, took effect once in {time.monotonic() - began:.1f} s"
    )


def bucket(target: Target) -> str:
    s3, name, key = target.account.client("s3"), target.outputs["Bucket"], "ledger/selfcheck.csv"
    rows = "id,type,account,to,amount\n1,deposit,ann,,10\n2,transfer,ann,bob,4\n3,withdrawal,bob,,5\n"
    s3.put_object(Bucket=name, Key=key, Body=rows.encode())

    def final_status() -> str | None:
        with suppress(s3.exceptions.NoSuchKey):
            report = json.load(s3.get_object(Bucket=name, Key=f"{REPORTS_FOLDER}/{key}.json")["Body"])
            return None if report["status"] == "running" else str(report["status"])
        return None

    expect("the file's status", wait_for("the file's report", final_status), "done")
    expect(
        "the balances", [target.system.state(LedgerAccount, who).balance for who in ("ann", "bob")], [6, 4]
    )
    return "an uploaded file was applied, and got its report"


def caller_policy(target: Target) -> str:
    try:
        keys = target.account.client("sts").assume_role(
            RoleArn=target.outputs["SelfcheckCallerRole"], RoleSessionName="inturn-selfcheck"
        )["Credentials"]
    except ClientError as error:
        raise NotRun(f"this identity may not assume the stack's test role ({error_code(error)})") from None
    session = boto3.Session(
        keys["AccessKeyId"], keys["SecretAccessKey"], keys["SessionToken"], target.account.region
    )
    world, catalog = World(session), catalog_of(app)
    caller = System(AwsEngine(world, target.settings, catalog), catalog)
    expect("the reply", caller.ask(Probe.add("caller"), timeout=WAIT_SECONDS), 1)
    caller.send(Probe.add("caller"), after=7 * 24 * 3600)
    expect("the length of the history", len(list(caller.history(Probe, "caller"))), 1)
    caller.status()
    try:
        world.client("dynamodb").put_item(
            TableName=target.settings.table, Item={"pk": {"S": "x"}, "sk": {"S": "x"}}
        )
    except ClientError as error:
        expect("the answer to a write", error_code(error).startswith("AccessDenied"), True)
        return "it allows asking, delayed sends and reading, and no write to the table"
    raise CheckFailed("a caller can write to the table")


Check = Callable[[Target], str]
# The checks of a group run concurrently. A crash delays every key in its batch, so the crashes come last.
GROUPS: list[dict[str, Check]] = [
    {
        "order with one failing key": order,
        f"a chain of {HOPS} hops": chain,
        "the largest values": largest_values,
        "a short timer": short_timer,
        "halt and retry": halt_and_retry,
        "the caller's policy": caller_policy,
    },
    {"a burst": burst, "the bucket": bucket},
    {"a crash before the commit": crash_before_commit},
    {"a crash after the commit": crash_after_commit},
]
FULL: dict[str, Check] = {"a long timer": long_timer}
