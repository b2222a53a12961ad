"""The ledger as it is usually written for Lambda: Powertools' FIFO batch processor and its idempotency.

`aws_cost` runs this in an environment of its own, and reads the counts that it prints.
"""

import json
import sys
import uuid
from decimal import Decimal

import boto3
from aws_lambda_powertools.utilities.batch import SqsFifoPartialProcessor, process_partial_response
from aws_lambda_powertools.utilities.idempotency import (
    DynamoDBPersistenceLayer,
    IdempotencyConfig,
    idempotent_function,
)

from benchmarks.aws_meter import Meter
from benchmarks.aws_workload import WORKLOADS, measure

meter = Meter()
sqs, dynamodb = (meter.watch(boto3.client(service)) for service in ("sqs", "dynamodb"))
for table in ("plain-accounts", "plain-ids"):
    dynamodb.create_table(
        TableName=table,
        BillingMode="PAY_PER_REQUEST",
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
    )
queue = sqs.create_queue(QueueName="plain.fifo", Attributes={"FifoQueue": "true"})["QueueUrl"]
config = IdempotencyConfig(event_key_jmespath="[account, id]")
ids = DynamoDBPersistenceLayer("plain-ids", boto3_client=dynamodb)
processor = SqsFifoPartialProcessor(skip_group_on_error=True)


def send(operations):
    for start in range(0, len(operations), 10):
        entries = [
            {
                "Id": str(number),
                "MessageBody": json.dumps(operation),
                "MessageGroupId": operation["account"],
                "MessageDeduplicationId": operation["id"],
            }
            for number, operation in enumerate(operations[start : start + 10])
        ]
        sqs.send_message_batch(QueueUrl=queue, Entries=entries)


@idempotent_function(data_keyword_argument="operation", config=config, persistence_store=ids)
def apply(operation):
    amount, to = Decimal(operation["amount"]), operation["to"]
    values = {":change": {"N": str(-amount if to else amount)}}
    guard = {"ConditionExpression": "balance >= :amount"} if to else {}
    dynamodb.update_item(
        TableName="plain-accounts",
        Key={"id": {"S": operation["account"]}},
        UpdateExpression="ADD balance :change",
        ExpressionAttributeValues=values | ({":amount": {"N": str(amount)}} if to else {}),
        **guard,
    )
    if to:
        send([{"id": f"{operation['id']}-credit", "account": to, "to": None, "amount": str(amount)}])
    return "applied"


class Context:
    def get_remaining_time_in_millis(self):
        return 60_000


def handle(event):
    config.register_lambda_context(Context())
    return process_partial_response(event, lambda record: apply(operation=record.json_body), processor)


def submit(operations):
    send(
        [
            {"id": uuid.uuid4().hex, "account": one, "to": to, "amount": str(amount)}
            for one, to, amount in operations
        ]
    )


def balance(account):
    item = boto3.client("dynamodb").get_item(TableName="plain-accounts", Key={"id": {"S": account}})["Item"]
    return Decimal(item["balance"]["N"])


if __name__ == "__main__":
    counts = {name: measure(name, meter, sqs, queue, submit, handle, balance) for name in WORKLOADS}
    json.dump(counts, sys.stdout)
