"""The DynamoDB table: consistent reads, and transactions with conditions."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from inturn.engines.aws.dynamodb.items import Item, Key
from inturn.engines.aws.errors import AwsError, error_code, explain, explained
from inturn.engines.aws.throttling import is_throttling, outlast_throttling
from inturn.engines.aws.world import World, tries

TRANSACTION_ITEMS = 100
READ_KEYS = 100
_BATCH_PUTS = 25

Condition = dict[str, Any]
Write = tuple[str, dict[str, Any]]

ABSENT: Condition = {"ConditionExpression": "attribute_not_exists(pk)"}

# Rule: a commit that is cancelled, or whose earlier try is still in progress, is repeated.
# The SDK never retries these two, even when their cause is only a conflict or throttling.
# Test: test_a_commit_whose_first_try_is_still_in_progress_takes_effect_once
_WORTH_REPEATING = ("TransactionCanceledException", "TransactionInProgressException")


def _keys(partition: str, sort: str) -> list[dict[str, str]]:
    return [{"AttributeName": partition, "KeyType": "HASH"}, {"AttributeName": sort, "KeyType": "RANGE"}]


_INDEXES = {"listed": ("list", "place"), "flagged": ("flag", "since")}

DEFINITION: dict[str, Any] = {
    "AttributeDefinitions": [
        {"AttributeName": name, "AttributeType": "S"}
        for name in ("pk", "sk", "list", "place", "flag", "since")
    ],
    "KeySchema": _keys("pk", "sk"),
    "GlobalSecondaryIndexes": [
        {"IndexName": name, "KeySchema": _keys(*keys), "Projection": {"ProjectionType": "KEYS_ONLY"}}
        for name, keys in _INDEXES.items()
    ],
}


class Stale(Exception):
    """The table has changed since it was read. Read it again."""


def equal(**values: str | int) -> Condition:
    return {
        "ConditionExpression": " AND ".join(f"#{name} = :{name}" for name in values),
        "ExpressionAttributeNames": {f"#{name}": name for name in values},
        "ExpressionAttributeValues": {
            f":{name}": {"S" if isinstance(value, str) else "N": str(value)} for name, value in values.items()
        },
    }


def put(item: Item, condition: Condition | None = None) -> Write:
    return "Put", {"Item": item, **(condition or {})}


def delete(key: Key) -> Write:
    return "Delete", {"Key": key.attributes()}


def check(key: Key, condition: Condition) -> Write:
    return "ConditionCheck", {"Key": key.attributes(), **condition}


class Table:
    """Reads and commits that DynamoDB throttles are repeated up to the time `retry_until`."""

    def __init__(self, world: World, name: str, retry_until: int = 0) -> None:
        self._world = world
        self._name = name
        self._retry_until = retry_until

    def retrying_until(self, time: int) -> "Table":
        """The same table, with another `retry_until`."""
        return Table(self._world, self._name, time)

    def read(self, keys: Iterable[Key]) -> dict[Key, Item]:
        """The items that exist. Each is read consistently, but together they may show half a commit."""
        unique = list(dict.fromkeys(keys))
        chunks = [unique[start : start + READ_KEYS] for start in range(0, len(unique), READ_KEYS)]
        pages = self._world.map_concurrently(
            lambda chunk: outlast_throttling(self._world, self._retry_until, lambda: self._read_chunk(chunk)),
            chunks,
        )
        return {Key.of(item): item for page in pages for item in page}

    def _read_chunk(self, keys: list[Key]) -> list[Item]:
        found: list[Item] = []
        left = [key.attributes() for key in keys]
        while left:
            for _ in tries(self._world):
                with explained():
                    answer = self._world.client("dynamodb").batch_get_item(
                        RequestItems={self._name: {"Keys": left, "ConsistentRead": True}}
                    )
                found += answer.get("Responses", {}).get(self._name, ())
                # DynamoDB may leave keys unprocessed. They must be asked for again, not taken as absent.
                asked, left = left, answer.get("UnprocessedKeys", {}).get(self._name, {}).get("Keys", [])
                if len(left) < len(asked):
                    break
            else:
                raise AwsError("DynamoDB keeps throttling reads; try again later", "UnprocessedKeys")
        return found

    def commit(self, writes: Sequence[Write]) -> None:
        """Make all the writes or none. If this raises, even Stale, an earlier try may have made them.

        It is safe to repeat: every commit has a condition that is false once it has been made.
        """
        actions = [{kind: {"TableName": self._name, **write}} for kind, write in writes]
        outlast_throttling(self._world, self._retry_until, lambda: self._transact(actions))

    def _transact(self, actions: list[dict[str, Any]]) -> None:
        for _ in tries(self._world):
            try:
                self._world.client("dynamodb").transact_write_items(TransactItems=actions)
                return
            except ClientError as error:
                reasons: Any = error.response.get("CancellationReasons", ())
                codes = [reason.get("Code", "") for reason in reasons]
                if "ConditionalCheckFailed" in codes:
                    raise Stale from None
                failure = explain(error)
                failure.code = next(filter(is_throttling, codes), failure.code)
                is_retried_outside = is_throttling(failure.code) and self._world.now() < self._retry_until
                if is_retried_outside or error_code(error) not in _WORTH_REPEATING:
                    raise failure from error
            except BotoCoreError as error:
                raise explain(error) from error
        raise failure

    def put_all(self, items: Sequence[Item]) -> None:
        """Write items with no condition and in no order, at half the price of a transaction."""

        def put_chunk(left: list[dict[str, Any]]) -> None:
            for _ in tries(self._world):
                with explained():
                    answer = self._world.client("dynamodb").batch_write_item(RequestItems={self._name: left})
                if not (left := answer.get("UnprocessedItems", {}).get(self._name, [])):
                    return
            raise AwsError("DynamoDB keeps throttling writes; try again later", "ThrottlingException")

        puts = [{"PutRequest": {"Item": item}} for item in items]
        self._world.map_concurrently(
            lambda chunk: outlast_throttling(self._world, self._retry_until, lambda: put_chunk(chunk)),
            [puts[start : start + _BATCH_PUTS] for start in range(0, len(puts), _BATCH_PUTS)],
        )

    def scan(self, page_items: int = 500) -> Iterator[list[Item]]:
        """Every item, in pages. Each is read consistently, but they are not of one moment."""
        patience = self._retry_until - self._world.now()  # a scan may take hours, so each page gets all of it
        return self._pages("scan", {"ConsistentRead": True, "Limit": page_items}, patience)

    def partition(self, partition: str, above: str = "") -> Iterator[list[Item]]:
        """One actor's items whose sort key is above this one, a page at a time. The read is consistent."""
        return self._pages("query", _query(partition, above=above))

    def controls(self, partition: str) -> Iterator[Item]:
        """One actor's control receipts."""
        return chain.from_iterable(self._pages("query", _query(partition, between=("control#", "control$"))))

    def scan_index(
        self,
        index: str,
        partition: str,
        *,
        above: str = "",
        between: tuple[str, str] | None = None,
        descending: bool = False,
        page: int = 2 * READ_KEYS,
    ) -> Iterator[tuple[str, Key]]:
        """The sort values and keys in one partition of an index, in order. An index lags behind the table."""
        request = _query(partition, index, above, between) | {"Limit": page}
        if descending:
            request["ScanIndexForward"] = False
        pages, sort = self._pages("query", request), _INDEXES[index][1]
        return ((item[sort]["S"], Key.of(item)) for page in pages for item in page)

    def _pages(self, operation: str, request: dict[str, Any], patience: int = 0) -> Iterator[list[Item]]:
        """The pages of a scan or a query. Each outlasts throttling until `retry_until`, or for `patience`."""

        def read_page() -> Any:
            with explained():
                return getattr(self._world.client("dynamodb"), operation)(TableName=self._name, **request)

        while True:
            until = self._world.now() + patience if patience > 0 else self._retry_until
            page = outlast_throttling(self._world, until, read_page)
            yield page["Items"]
            if not page.get("LastEvaluatedKey"):
                return
            request["ExclusiveStartKey"] = page["LastEvaluatedKey"]


def _query(
    partition: str, index: str = "", above: str = "", between: tuple[str, str] | None = None
) -> dict[str, Any]:
    """The request for one partition of an index or, without one, of the table."""
    partition_name, sort_name = _INDEXES[index] if index else ("pk", "sk")
    clause, values = "", {":p": partition}
    if between:
        clause, values[":low"], values[":high"] = " AND #s BETWEEN :low AND :high", *between
    elif above:
        clause, values[":low"] = " AND #s > :low", above
    return {
        **({"IndexName": index} if index else {"ConsistentRead": True, "Limit": READ_KEYS}),
        "KeyConditionExpression": "#p = :p" + clause,
        "ExpressionAttributeNames": {"#p": partition_name} | ({"#s": sort_name} if clause else {}),
        "ExpressionAttributeValues": {name: {"S": value} for name, value in values.items()},
    }
