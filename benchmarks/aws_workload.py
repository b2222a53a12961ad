"""The operations whose cost is counted, and the part that Lambda's poller plays."""

import uuid
from collections import Counter
from decimal import Decimal

AMOUNT = Decimal("12.50")
OPENING = Decimal(100_000)
# name: (whether they are transfers, accounts, operations for each account, whether they are sent one by one)
WORKLOADS = {
    "deposit, alone": (False, 1, 5, True),
    "deposit, 40 to each of 10 accounts": (False, 10, 40, False),
    "deposit, 1 to each of 100 accounts": (False, 100, 1, False),
    "transfer, alone": (True, 1, 5, True),
    "transfer, 40 from each of 10 accounts": (True, 10, 40, False),
    "transfer, 1 from each of 100 accounts": (True, 100, 1, False),
}


def measure(name, meter, sqs, queue, submit, handle, balance):
    """The counts per operation on accounts that exist, once every balance is found to be right."""
    transfers, count, each, one_by_one = WORKLOADS[name]
    sources = [f"account-{uuid.uuid4().hex[:8]}" for _ in range(count)]
    targets = [f"{source}-to" if transfers else None for source in sources]
    expected = Counter(dict.fromkeys(filter(None, sources + targets), OPENING))
    submit([(account, None, OPENING) for account in expected])
    deliver(meter, sqs, queue, handle)

    operations = [
        (source, to, AMOUNT) for source, to in zip(sources, targets, strict=True) for _ in range(each)
    ]
    meter.reset()
    for part in [[operation] for operation in operations] if one_by_one else [operations]:
        submit(part)
        deliver(meter, sqs, queue, handle)
    counts = {what: total / len(operations) for what, total in meter.totals().items()}

    for source, to, amount in operations:
        expected.update({source: -amount, to: amount} if to else {source: amount})
    if wrong := [account for account, amount in expected.items() if balance(account) != amount]:
        raise RuntimeError(f"{name}: wrong balances in {wrong}")
    return counts


def deliver(meter, sqs, queue, handle):
    """Receive ten at a time, invoke and delete, until the queue is empty."""
    names = {
        "messageId": "MessageId",
        "receiptHandle": "ReceiptHandle",
        "body": "Body",
        "attributes": "Attributes",
    }
    while True:
        answer = sqs.receive_message(
            QueueUrl=queue, MaxNumberOfMessages=10, MessageSystemAttributeNames=["All"]
        )
        if not (messages := answer.get("Messages")):
            return
        meter.invocations += 1
        response = handle({"Records": [{to: one[name] for to, name in names.items()} for one in messages]})
        if response["batchItemFailures"]:
            raise RuntimeError(f"a batch failed: {response}")
        entries = [
            {"Id": str(number), "ReceiptHandle": one["ReceiptHandle"]} for number, one in enumerate(messages)
        ]
        sqs.delete_message_batch(QueueUrl=queue, Entries=entries)
