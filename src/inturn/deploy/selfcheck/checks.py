"""The checks. Each returns what it saw, or raises. Each has keys of its own, so they can run concurrently."""

import json
import random
import string
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

import boto3
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.exceptions import ClientError
from botocore.httpsession import URLLib3Session
from botocore.utils import get_environ_proxies

from inturn import DeadLettered, InturnError, Receipt, StoreError, System, Ticket
from inturn.app import catalog_of
from inturn.apps import Account as LedgerAccount
from inturn.core import limits
from inturn.deploy.account import Account
from inturn.engines.aws.engine import AwsEngine
from inturn.engines.aws.errors import AwsError, error_code
from inturn.engines.aws.settings import REPORTS_FOLDER, Settings
from inturn.engines.aws.sqs.sender import LONGEST_DELAY_SECONDS
from inturn.engines.aws.world import World, is_emulator
from inturn.lambdas.probe import HaltingProbe, Listed, Probe, Throttled, app, provider
from inturn.moving import check_store, export_store, import_store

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
    def url(self) -> str:
        return f"aws://{self.settings.stack}"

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


def finding(target: Target) -> str:
    system, sizes = target.system, {f"thing {number}": number * 7 % 10 for number in range(10)}
    for ticket in [system.send(Listed.describe(key, "red", size)) for key, size in sizes.items()]:
        ticket.result(WAIT_SECONDS)
    system.ask(Listed.describe("thing 0", "blue", sizes.pop("thing 0")), timeout=WAIT_SECONDS)

    def is_right() -> bool:
        found = system.find(Listed, where={"colour": "red"}, order_by="size")
        return [each.key for each in found] == sorted(sizes, key=sizes.__getitem__)

    wait_for("find to give 9 keys in order", is_right)
    return "it gave 9 keys in order, and left out one that had changed"


def throttle(target: Target) -> str:
    tickets = [target.system.send(Throttled.call(f"call {number}")) for number in range(8)]
    # The ends are cut, since the clocks of two Lambdas may differ a little.
    calls = [(began + 0.1, ended - 0.1) for began, ended in (one.result(WAIT_SECONDS) for one in tickets)]
    most = max(sum(began <= start < ended for began, ended in calls) for start, _ in calls)
    if most > (allowed := provider.at_once or 0):
        raise CheckFailed(f"{most} calls ran at once, and the throttle allows {allowed}")
    return f"8 calls on 8 keys ran at most {most} at once, in {max(calls)[1] - min(calls)[0]:.1f} s"


def http_bytes(target: Target) -> str:
    if "HttpUrl" not in target.outputs:
        raise NotRun("this region has no Lambda function URLs")
    body = "Müller,Möller".encode("cp1252")
    status, answer = _post(target, body, "application/octet-stream")
    if status == 403:
        raise NotRun("this identity may not call the stack's function URL")
    expect("the answer", (status, answer), (200, body.hex()))
    status, answer = _post(target, body, "text/csv")
    if status != 415:
        expect("what arrived of text that is not UTF-8", answer, body.hex())
    return f"they arrive unchanged as binary, and {'are refused' if status == 415 else 'also'} as text"


def _post(target: Target, body: bytes, content_type: str) -> tuple[int, str]:
    url, endpoint = target.outputs["HttpUrl"], target.account.client("lambda").meta.endpoint_url
    headers = {"Host": urlsplit(url).netloc, "Content-Type": content_type}
    # An emulator's URL looks like one of AWS. It serves the function itself, by that host name.
    url = f"{endpoint}/" if is_emulator(endpoint) else url
    request = AWSRequest("POST", url, headers, body)
    SigV4Auth(target.account.credentials(), "lambda", target.account.region).add_auth(request)
    session = URLLib3Session(proxies=get_environ_proxies(url), timeout=int(WAIT_SECONDS))
    with closing(session):
        answer = session.send(request.prepare())
        return answer.status_code, answer.text


def check_with_retain(target: Target) -> str:
    with _as_operator():
        report = check_store(target.url)
    expect("the problems", report.problems, [])
    return f"{report.actors} keys agree with their receipts, on a stack that prunes daily"


def export(target: Target) -> str:
    """It seals the stack, so it comes last."""
    system, message = target.system, Probe.add("exported")
    system.ask(message, timeout=WAIT_SECONDS)
    system.send(message, id="far", after=7 * 24 * 3600)
    with tempfile.TemporaryDirectory(prefix="inturn-") as folder:
        archive, copy = Path(folder, "archive"), Path(folder, "copy.db")
        with _as_operator():
            exported = export_store(target.url, archive, seal=True)
        expect("whether the archive has a delayed message", '"far"' in archive.read_text("utf-8"), True)
        import_store(copy, archive)
        with app.open(copy, run=False) as imported:
            expect("a state in the archive", imported.state(Probe, "exported").count, 1)
    with suppress(StoreError):
        system.send(message)
        raise CheckFailed("the sealed stack took a message")
    return f"{exported.actors} states and {exported.delayed} delayed messages; the sealed stack refuses sends"


@contextmanager
def _as_operator() -> Iterator[None]:
    try:
        yield
    except AwsError as error:
        if not error.code.startswith("AccessDenied"):
            raise
        raise NotRun(f"this identity lacks the rights of MoverPolicy: {error}") from None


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
        "find with an index": finding,
        "a throttle": throttle,
        "bytes through HTTP": http_bytes,
    },
    {"a burst": burst, "the bucket": bucket},
    {"a crash before the commit": crash_before_commit},
    {"a crash after the commit": crash_after_commit},
]
FULL: dict[str, Check] = {"a long timer": long_timer}
# These need a stack that is idle.
LAST: dict[str, Check] = {"check, with retain=": check_with_retain, "a sealed export": export}
