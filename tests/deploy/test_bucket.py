"""Files through the stack's bucket, and the ledger and stock commands on `aws://`."""

import csv
import io
import json
import random
from decimal import Decimal
from itertools import count
from urllib.parse import quote_plus
from uuid import uuid4

import boto3
import pytest
from botocore.stub import Stubber

from inturn import StoreError
from inturn.apps import app
from inturn.lambdas import bucket
from scripts.stacks import Deployed, inturn
from tests.intake.test_workbooks import DEPOSIT, ods

pytestmark = pytest.mark.xdist_group("aws")


@pytest.fixture(scope="module")
def stack(deploy):
    return deploy()


def transfers(prefix, rows, accounts, seed=7):
    """A file in which most transfers depend on credits of earlier rows, and its outcomes row by row."""
    draw = random.Random(seed)
    balances = {f"{prefix}{number}": 20 for number in range(accounts)}
    lines = [f"deposit,{account},,20" for account in balances]
    statuses = ["applied"] * accounts
    while len(lines) < rows:
        (source, target), amount = draw.sample(sorted(balances), 2), draw.randint(10, 35)
        lines.append(f"transfer,{source},{target},{amount}")
        statuses.append("applied" if amount <= balances[source] else "refused")
        if amount <= balances[source]:
            balances[source] -= amount
            balances[target] += amount
    text = "id,type,account,to,amount\n" + "".join(f"{prefix}{n},{line}\n" for n, line in enumerate(lines))
    return text.encode(), statuses, balances


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def balances_of(store, prefix):
    rows = table(inturn("ledger", "balances", "--store", store, "--format", "csv"))
    return {row["account"]: Decimal(row["balance"]) for row in rows if row["account"].startswith(prefix)}


@pytest.mark.parametrize("way", ["cli", "bucket"])
def test_a_timing_sensitive_file_gives_the_report_of_a_file(stack, tmp_path, way):
    content, statuses, balances = transfers(way, rows=240, accounts=50)
    (file := tmp_path / f"{way}.csv").write_bytes(content)
    inturn("ledger", "apply", file, "--store", tmp_path / "local.db", "--report", tmp_path / "local.csv")
    if way == "cli":
        inturn("ledger", "apply", file, "--store", stack.url, "--report", tmp_path / "aws.csv")
        report = (tmp_path / "aws.csv").read_bytes()
    else:
        status = stack.apply("ledger/bucket.csv", content)
        assert status["status"] == "done", status
        assert status["counts"]["refused"] == statuses.count("refused") > 40
        report = stack.get(status["report"])
    assert report == (tmp_path / "local.csv").read_bytes()
    assert [row["status"] for row in table(report.decode())] == statuses
    assert balances_of(stack.url, way) == balances


def test_options_are_the_files_own_or_the_nearest_folders(stack):
    stack.put("stock/north/options.json", b'\xef\xbb\xbf{"type": "arrival", "columns": {"product": "Was"}}')
    status = stack.apply("stock/north/2026/größe 1+1 (neu).csv", b"Was,quantity\nbolt,5\n")
    assert (status["status"], status["counts"]["applied"]) == ("done", 1), status

    stack.put("stock/north/out.csv.options.json", b'{"type": "departure"}')
    status = stack.apply("stock/north/out.csv", b"product,quantity\nbolt,2\nbolt,4\n")
    assert [row["status"] for row in table(stack.get(status["report"]).decode())] == ["applied", "refused"]

    listed = boto3.client("s3").list_objects_v2(Bucket=stack.outputs["Bucket"], Prefix="reports/stock/north/")
    assert not [entry for entry in listed["Contents"] if "options" in entry["Key"]]


def test_questions_are_in_the_status(stack):
    content = "حساب,تاریخ,واریز,برداشت,کارمزد,Memo\nasked,1404/07/01,۹,,۱,x\n".encode()
    status = stack.apply("ledger/asked.csv", content)
    assert status["status"] == "rejected"
    answers = [question["choices"][0]["change"] for question in status["questions"]]
    assert answers == [{"calendar": "jalali"}, {"columns": {"fee": "کارمزد"}}]
    stack.put("ledger/asked.csv.options.json", json.dumps(answers[0] | answers[1]).encode())
    status = stack.apply("ledger/asked.csv", content)
    assert (status["status"], status["warnings"]) == ("done", []), status
    assert balances_of(stack.url, "asked") == {"asked": 8}


def test_a_workbook_is_read_in_the_function(stack):
    status = stack.apply("ledger/book.ods", ods(DEPOSIT))
    assert (status["status"], status["counts"]["applied"]) == ("done", 1), status


def test_a_bad_file_gets_its_error_and_holds_up_no_other(stack):
    stack.put("ledger/misspelt.csv.options.json", b'{"skip_invalide": true}')
    status = stack.apply("ledger/misspelt.csv", b"type,account,amount\ndeposit,bad,1\n")
    assert status["status"] == "rejected"
    assert "misspelt.csv.options.json" in status["error"] and "skip_invalide" in status["error"]

    report = stack.apply("ledger/bad.csv", b"id,type,account,amount\n1,deposit,bad,1\n")["report"]
    status = stack.apply("ledger/bad.csv", b"id,type,account,amount\n2,deposit,bad,1\n3,deposit,bad,ten\n")
    assert (status["status"], status["report"]) == ("rejected", None) and "ten" in status["error"]
    with pytest.raises(Exception, match="NoSuchKey"):
        stack.get(report)
    assert balances_of(stack.url, "bad") == {"bad": 1}


class Clock:
    """A Lambda context whose time is half gone after so many looks."""

    def __init__(self, looks=10**9):
        self.looks, self.count = looks, count()

    def get_remaining_time_in_millis(self):
        return 900_000 if next(self.count) <= self.looks else 400_000


class ByHand:
    """The intake function on a bucket and a queue of its own, so that the test makes every invocation."""

    def __init__(self, stack):
        name, s3, self.sqs = f"by-hand-{uuid4().hex}", boto3.client("s3"), boto3.client("sqs")
        s3.create_bucket(Bucket=name)
        s3.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
        self.queue = self.sqs.create_queue(QueueName=f"{name}.fifo", Attributes={"FifoQueue": "true"})[
            "QueueUrl"
        ]
        self.files = Deployed(stack.name, {"Bucket": name})
        self.intake = bucket.Intake(app, stack.url, self.queue)

    def upload(self, key, content, notifications=1):
        entry = {"key": quote_plus(key, safe="/"), "versionId": self.files.put(key, content)}
        record = {"s3": {"bucket": {"name": self.files.outputs["Bucket"]}, "object": entry}}
        self.intake.handle({"Records": [record] * notifications}, Clock())

    def invocations(self, looks=10**9):
        """Deliver until the queue is empty, yielding each body."""
        while messages := self.sqs.receive_message(QueueUrl=self.queue).get("Messages"):
            body, handle = messages[0]["Body"], messages[0]["ReceiptHandle"]
            record = {"messageId": "m", "receiptHandle": handle, "body": body}
            if not self.intake.handle({"Records": [record]}, Clock(looks))["batchItemFailures"]:
                self.sqs.delete_message(QueueUrl=self.queue, ReceiptHandle=handle)
            yield body

    def status(self, key):
        return json.loads(self.files.get(f"reports/{key}.json"))


@pytest.fixture
def by_hand(stack, monkeypatch):
    monkeypatch.setattr(bucket, "RETRY_SECONDS", 0)
    return ByHand(stack)


def test_a_file_that_outlasts_an_invocation_goes_on_ahead_of_the_next_file(stack, by_hand):
    content, statuses, balances = transfers("long", rows=14, accounts=4)
    richest = max(balances, key=balances.get)
    by_hand.upload("ledger/long one.csv", content)
    by_hand.upload(
        "ledger/next.csv", f"type,account,amount\nwithdrawal,{richest},{balances[richest]}\n".encode()
    )
    keys = [json.loads(body)["key"] for body in by_hand.invocations(looks=0)]
    assert keys == sorted(keys) and keys.count("ledger/long one.csv") > 2
    status = by_hand.status("ledger/long one.csv")
    assert [row["status"] for row in table(by_hand.files.get(status["report"]).decode())] == statuses
    assert status["counts"]["replayed"] == 0
    assert balances_of(stack.url, "long") == balances | {richest: 0}


def test_a_repeated_notification_changes_neither_balance_nor_report(stack, by_hand):
    by_hand.upload("ledger/twice.csv", b"type,account,amount\ndeposit,twice,5\n", notifications=2)
    (body,) = by_hand.invocations()
    first = by_hand.status("ledger/twice.csv")
    # After five minutes SQS no longer drops a repeat. Another's message is passed over too.
    for id, text in enumerate([body, "not ours"]):
        by_hand.sqs.send_message(
            QueueUrl=by_hand.queue, MessageBody=text, MessageGroupId="ledger", MessageDeduplicationId=str(id)
        )
    assert len(list(by_hand.invocations())) == 2
    assert by_hand.status("ledger/twice.csv") == first
    assert balances_of(stack.url, "twice") == {"twice": 5}


def test_a_file_that_is_overwritten_while_it_waits_is_still_applied(stack, by_hand):
    for id in (1, 2):
        by_hand.upload("ledger/daily.csv", f"id,type,account,amount\n{id},deposit,daily,{id}\n".encode())
    assert len(list(by_hand.invocations())) == 2
    assert balances_of(stack.url, "daily") == {"daily": 3}


@pytest.mark.parametrize(("outages", "outcome"), [(4, "done"), (5, "failed")])
def test_an_outage_is_tried_five_times(by_hand, monkeypatch, outages, outcome):
    tries, apply_file = count(), bucket.apply_file

    def flaky(*arguments, **more):
        if next(tries) < outages:
            raise StoreError("DynamoDB is throttling")
        return apply_file(*arguments, **more)

    monkeypatch.setattr(bucket, "apply_file", flaky)
    by_hand.upload("ledger/outage.csv", b"id,type,account,amount\n1,deposit,outage,5\n")
    assert len(list(by_hand.invocations())) == outages + 1
    status = by_hand.status("ledger/outage.csv")
    assert status["status"] == outcome
    assert status["error"] is None if outcome == "done" else "DynamoDB is throttling" in status["error"]


def metrics_in(output):
    lines = [json.loads(line) for line in output.splitlines() if '"_aws"' in line]
    return [(line["event"], line["_aws"]["CloudWatchMetrics"][0]["Metrics"][0]["Name"]) for line in lines]


@pytest.mark.parametrize("hidden", ["options.json", "new.csv", "new.csv.json"])
def test_an_object_that_a_new_bucket_cannot_read_yet_is_waited_for(stack, by_hand, monkeypatch, hidden):
    s3, misses = by_hand.intake._s3, count()
    get_object = s3.get_object

    def unsteady(**request):
        answer = get_object(**request)
        if request["Key"].endswith(f"/{hidden}") and next(misses) <= bucket.MAX_FAILURES:
            raise s3.exceptions.NoSuchKey({"Error": {"Code": "NoSuchKey"}}, "GetObject")
        return answer

    monkeypatch.setattr(s3, "get_object", unsteady)
    by_hand.files.put("ledger/options.json", b'{"dry_run": true}')
    by_hand.files.put("reports/ledger/new.csv.json", b"{}")
    by_hand.upload("ledger/new.csv", b"id,type,account,amount\n1,deposit,unsteady,5\n")
    assert len(list(by_hand.invocations())) == bucket.MAX_FAILURES + 2
    status = by_hand.status("ledger/new.csv")
    assert (status["status"], status["options"]["dry_run"]) == ("done", True)
    with app.open(stack.url) as system:
        assert list(system.history("Account", "unsteady")) == []


def test_a_file_that_is_not_applied_is_counted_in_the_metric_that_has_an_alarm(by_hand, capsys):
    by_hand.upload("ledger/wrong.csv", b"type,account,amount\ndeposit,wrong,ten\n")
    assert len(list(by_hand.invocations())) == 1
    assert metrics_in(capsys.readouterr().out) == [("file_rejected", "FailedFiles")]


def test_notifications_that_come_through_a_queue_are_kept_until_their_files_are_queued(by_hand, capsys):
    def event(key):
        return {"Records": [{"s3": {"bucket": {"name": "b"}, "object": {"key": key, "versionId": "1"}}}]}

    bodies = [event("ledger/a.csv"), {"Event": "s3:TestEvent"}, {"requestPayload": event("ledger/b+c.csv")}]
    arn = "arn:aws:sqs:us-east-1:000000000000:uploads"
    records = [
        {"messageId": str(number), "receiptHandle": "h", "body": json.dumps(body), "eventSourceARN": arn}
        for number, body in enumerate(bodies)
    ]
    with Stubber(by_hand.intake._sqs) as sqs:
        sqs.add_client_error("send_message", "AccessDenied")
        url = by_hand.queue.rpartition("/")[0] + "/uploads"
        sqs.add_response(
            "change_message_visibility", {}, {"QueueUrl": url, "ReceiptHandle": "h", "VisibilityTimeout": 0}
        )
        assert by_hand.intake.handle({"Records": records[:2]}, Clock())["batchItemFailures"] == [
            {"itemIdentifier": "0"}
        ]
    assert by_hand.intake.handle({"Records": records}, Clock())["batchItemFailures"] == []
    queued = by_hand.sqs.receive_message(QueueUrl=by_hand.queue, MaxNumberOfMessages=10)["Messages"]
    assert [json.loads(one["Body"])["key"] for one in queued] == ["ledger/a.csv", "ledger/b c.csv"]
    assert metrics_in(capsys.readouterr().out) == [("bucket_failed", "AwsErrors")]
