"""Check that links understand AWS's own sample events.

    python scripts/check_lambda_events.py FOLDER

FOLDER holds the JSON fixtures of aws-lambda-go, Powertools and the Lambda guide. A link reads a queue, so each
sample is taken as it would arrive in one: first as it is, then with a call in the place of its content.
"""

import contextlib
import json
import sys
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from inturn import InvalidValue
from inturn.apps import Account, app
from inturn.engines.aws.sqs.batch import read_records
from inturn.links.incoming import to_messages, unwrap

CALL = json.dumps({"type": "Account", "key": "alice", "handler": "deposit", "args": {"amount": 1.1}})

# A record, its content and id as a link must see them, and how to wrap another content in the same way.
Sample = tuple[dict[str, Any], str, str, Callable[[str], str]]


def samples(event: dict[str, Any]) -> Iterator[Sample]:
    queued = {"messageId": "queued"}
    if "detail-type" in event:

        def wrap(content: str) -> str:
            return json.dumps(event | {"detail": json.loads(content)})

        yield queued, json.dumps(event["detail"]), f"bus:{event['id']}", wrap
    for record in event.get("Records", ()):
        if "Sns" in record:
            yield notification(queued, record["Sns"])
        elif record.get("eventSource") != "aws:sqs":  # such as S3's, which are for a map function to read
            yield queued, json.dumps({"Records": [record]}), "sqs:queued", str
        elif '"Notification"' in record["body"]:
            yield notification(record, json.loads(record["body"]))
        else:
            yield record, record["body"], f"sqs:{record['messageId']}", str


def notification(record: dict[str, Any], sns: dict[str, Any]) -> Sample:
    return (
        record,
        sns["Message"],
        f"sns:{sns['MessageId']}",
        lambda content: json.dumps(sns | {"Message": content}),
    )


def problems(record: dict[str, Any], content: str, id: str, wrap: Callable[[str], str]) -> Iterator[str]:
    if "receiptHandle" in record:
        read_records({"Records": [record]})
    incoming = unwrap({"body": wrap(content)} | record)
    if (incoming.id, incoming.body) != (id, content):
        yield f"it was read as {incoming}"
    if missing := record.get("messageAttributes", {}).keys() - incoming.attributes.keys():
        yield f"it lost the attributes {missing}"
    with contextlib.suppress(InvalidValue):
        yield f"it was taken for {to_messages(incoming, 'Link', None, app._catalog)}"
    found = to_messages(unwrap(record | {"body": wrap(CALL)}), "Link", None, app._catalog)
    if found != [(id, Account.deposit("alice", Decimal("1.1")))]:
        yield f"a call in it was read as {found}"


def main(folder: Path) -> int:
    checked = failed = 0
    for path in sorted(folder.rglob("*.json")):
        found = list(samples(json.loads(path.read_bytes())))
        wrong = [problem for sample in found for problem in problems(*sample)]
        verdict = "; ".join(wrong) or (
            f"{len(found)} understood" if found else "not an event of a queue, topic or bus"
        )
        print(f"{path.relative_to(folder)}: {verdict}")
        checked, failed = checked + len(found), failed + len(wrong)
    print(f"{checked} records, {failed} problems")
    return int(failed > 0 or not checked)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
