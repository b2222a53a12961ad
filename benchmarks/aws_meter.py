"""Counts SQS requests and DynamoDB units from the SDK's requests and answers, by AWS's rules of billing."""

import math
import threading

from botocore import xform_name

KB = 1024
# Dollars per million in us-east-1, on demand, before free tiers.
PRICES = {"sqs_requests": 0.50, "read_units": 0.125, "write_units": 0.625, "invocations": 0.20}
# The sort and partition attributes of inturn's indexes. They project nothing but keys.
_INDEXES = (("list", "place"), ("flag", "since"))


def item_bytes(item):
    values = (value for attribute in item.values() for value in attribute.values())
    return sum(map(len, item)) + sum(len(v if isinstance(v, bytes) else str(v).encode()) for v in values)


class Meter:
    """Assumes that every write succeeds, and that it sees all of them."""

    def __init__(self):
        self._items = {}
        self._lock = threading.Lock()
        self.reset()

    def reset(self):
        self.dynamodb_calls = self.sqs_requests = self.read_units = self.write_units = self.invocations = 0

    def totals(self):
        return {name: getattr(self, name) for name in ("dynamodb_calls", *PRICES)}

    def watch(self, client):
        """Count what this boto3 client does from now on."""

        def remember(params, context, **_):
            context["metered"] = params

        def count(model, parsed, context, **_):
            self.count(xform_name(model.name), context["metered"], parsed)

        client.meta.events.register("provide-client-params", remember)
        client.meta.events.register("after-call", count)
        return client

    def count(self, call, request, answer):
        with self._lock:
            if "message" in call:
                bodies = [entry.get("MessageBody", "") for entry in request.get("Entries", ())]
                bodies += [message["Body"] for message in answer.get("Messages", ())]
                # Empty polls are a fixed cost of any queue that feeds a Lambda.
                if bodies:
                    self.sqs_requests += max(math.ceil(len("".join(bodies).encode()) / (64 * KB)), 1)
            elif "item" in call:
                self.dynamodb_calls += 1
                getattr(self, f"_{call}")(request)

    def _batch_get_item(self, request):
        """Each key is billed by itself, also one that has no item."""
        for table, wanted in request["RequestItems"].items():
            for key in wanted["Keys"]:
                item = self._items.get(_name(table, key), {})
                self.read_units += max(math.ceil(item_bytes(item) / (4 * KB)), 1)

    def _transact_write_items(self, request):
        for action in request["TransactItems"]:
            ((kind, write),) = action.items()
            name = _name(write["TableName"], write.get("Item") or write["Key"])
            old = self._items.get(name, {})
            new = self._items[name] = old if kind == "ConditionCheck" else write.get("Item", {})
            self.write_units += 2 * max(math.ceil(max(item_bytes(old), item_bytes(new)) / KB), 1)
            for index in _INDEXES:
                before, after = ([item[key] for key in index if key in item] for item in (old, new))
                self.write_units += (bool(before) + bool(after)) * (before != after)

    def _put_item(self, request):
        self.write_units += math.ceil(item_bytes(request["Item"]) / KB)

    def _update_item(self, request):
        """The plain Lambda's items are all far below 1 KB."""
        self.write_units += 1


def _name(table, item):
    return table, item["pk"]["S"], item["sk"]["S"]
