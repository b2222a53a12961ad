"""DynamoDB: one table with lagging replicas and indexes. Method and argument names are boto3's."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from inturn.testing.simulation.capacity import WriteCapacity
from inturn.testing.simulation.expressions import Condition, comparable
from inturn.testing.simulation.loop import MINUTE, Loop
from inturn.testing.simulation.wire import Json, ServiceError, copied, require

KB = 1024
MOST_ITEM_BYTES = 400 * KB
MOST_KEY_BYTES = (2048, 1024)  # of a partition key, and of a sort key
MOST_ACTIONS = 100
MOST_TRANSACTION_BYTES = 4 * KB * KB
MOST_KEYS = 100
MOST_BATCH_BYTES = 16 * KB * KB
PAGE_BYTES = KB * KB
SCAN_PAGE_ITEMS = 12
NUMBER_DIGITS = 38
TOKEN_LIFETIME = 10 * MINUTE

Key = tuple[Any, ...]


class Change(NamedTuple):
    old: Json | None
    new: Json | None


class _Write(NamedTuple):
    key: Key
    holds: bool  # whether its condition is true
    change: Change
    size: int


class _View:
    """The items that have certain key attributes, by partition: the table itself, a replica or an index."""

    def __init__(self, schema: list[Json], table_keys: list[str], projection: Json | None = None) -> None:
        self.keys = [part["AttributeName"] for part in schema]
        self.cursor = list(dict.fromkeys(self.keys + table_keys))
        self.partitions: dict[Any, dict[Key, Json]] = {}
        self._kept: list[str] | None = None
        if projection and projection["ProjectionType"] != "ALL":
            self._kept = self.cursor + projection.get("NonKeyAttributes", [])

    def entry(self, item: Json | None) -> Json | None:
        if item is None or not all(name in item for name in self.keys):
            return None
        return item if self._kept is None else {name: item[name] for name in self._kept if name in item}

    def apply(self, key: Key, change: Change) -> None:
        if old := self.entry(change.old):
            del self.partitions[comparable(old[self.keys[0]])][key]
        if new := self.entry(change.new):
            self.partitions.setdefault(comparable(new[self.keys[0]]), {})[key] = new

    def get(self, key: Key) -> Json | None:
        return self.partitions.get(key[0], {}).get(key)

    def position(self, item: Json) -> Key:
        return tuple(comparable(item[name]) for name in self.cursor)


class DynamoDb:
    """`definition` is as CreateTable takes it. `lag` says how long a write takes to reach the indexes."""

    def __init__(self, loop: Loop, name: str, definition: Json, lag: Callable[[], int]) -> None:
        self._loop, self._name, self._lag = loop, name, lag
        self._types = {
            one["AttributeName"]: one["AttributeType"] for one in definition["AttributeDefinitions"]
        }
        self._table = _View(definition["KeySchema"], [])
        self._replica = _View(definition["KeySchema"], [])
        self._indexes = {
            index["IndexName"]: _View(index["KeySchema"], self._table.keys, index["Projection"])
            for index in definition.get("GlobalSecondaryIndexes", [])
        }
        self._lagging: dict[Key, list[Change]] = {}
        self._tokens: dict[str, tuple[int, list[Json]]] = {}
        self.on_commit: Callable[[list[Change]], None] = lambda changes: None
        # The items of commits that are only half applied, each as a consistent read sees it meanwhile.
        self._applying: dict[Key, Json | None] = {}
        self.capacity = WriteCapacity(loop)
        self.write_units = 0
        self.commits = 0

    @property
    def is_lagging(self) -> bool:
        return bool(self._lagging)

    def batch_get_item(self, *, RequestItems: dict[str, Json]) -> Json:
        ((table, request),) = RequestItems.items()
        self._check_table(table)
        _only(request, "Keys", "ConsistentRead")
        view = self._table if request.get("ConsistentRead") else self._replica
        keys = [self._key(key) for key in request["Keys"]]
        require(1 <= len(keys) <= MOST_KEYS, "a batch has 1 to 100 keys")
        require(len(set(keys)) == len(keys), "the list of keys has duplicates")
        items, size, unprocessed = [], 0, {}
        for position, key in enumerate(keys):
            item = self._applying[key] if view is self._table and key in self._applying else view.get(key)
            if item is not None:
                # Forty items of the largest size fit, so most batches need no measuring.
                size += item_size(item) if len(keys) * MOST_ITEM_BYTES > MOST_BATCH_BYTES else 0
                if size > MOST_BATCH_BYTES:
                    unprocessed[table] = request | {"Keys": request["Keys"][position:]}
                    break
                items.append(item)
        # DynamoDB promises no order, so answer in another order than the request's.
        return {"Responses": {table: copied(items[::-1])}, "UnprocessedKeys": unprocessed}

    def query(
        self,
        *,
        TableName: str,
        IndexName: str | None = None,
        ConsistentRead: bool = False,
        ExclusiveStartKey: Json | None = None,
        Limit: float = math.inf,
        ScanIndexForward: bool = True,
        **request: Any,
    ) -> Json:
        self._check_table(TableName)
        _only(request, "KeyConditionExpression")
        require(not (IndexName and ConsistentRead), "an index cannot be read consistently")
        require(IndexName is None or IndexName in self._indexes, f"there is no index {IndexName}")
        require(Limit >= 1, "Limit is at least 1")
        view = self._indexes[IndexName] if IndexName else self._table if ConsistentRead else self._replica
        condition = Condition(request["KeyConditionExpression"], request)
        found = sorted(
            filter(condition.holds, view.partitions.get(condition.partition, {}).values()), key=view.position
        )
        if ExclusiveStartKey:
            follows = operator.gt if ScanIndexForward else operator.lt
            found = [item for item in found if follows(view.position(item), view.position(ExclusiveStartKey))]
        if not ScanIndexForward:
            found.reverse()
        response: Json = {"Items": []}
        size = 0
        for item in found:
            response["Items"].append(item)
            size += item_size(item)
            if len(response["Items"]) >= Limit or size >= PAGE_BYTES:
                response["LastEvaluatedKey"] = {name: item[name] for name in view.cursor}
                break
        return copied(response | {"Count": len(response["Items"])})

    def scan(
        self, *, TableName: str, ConsistentRead: bool, Limit: int, ExclusiveStartKey: Json | None = None
    ) -> Json:
        """Its pages are short, as DynamoDB's may be, so that commits come between them."""
        self._check_table(TableName)
        view = self._table if ConsistentRead else self._replica
        start = view.position(ExclusiveStartKey) if ExclusiveStartKey else ()
        keys = {key for partition in view.partitions.values() for key in partition} | self._applying.keys()
        left = sorted(key for key in keys if key > start)
        page = left[: min(Limit, SCAN_PAGE_ITEMS)]
        found = (self._applying.get(key, view.get(key)) if ConsistentRead else view.get(key) for key in page)
        response: Json = {"Items": [item for item in found if item]}
        if len(page) < len(left):
            response["LastEvaluatedKey"] = {
                name: {self._types[name]: value} for name, value in zip(view.keys, page[-1], strict=True)
            }
        return copied(response)

    def transact_write_items(
        self,
        *,
        TransactItems: list[Json],
        ClientRequestToken: str,
        contended: int | None = None,
        why: str = "",
        refuse_for: int = 0,
        late: Sequence[Json] = (),
        late_by: int = 0,
    ) -> Json:
        """The arguments in lower case are for faults.

        `contended` is the position of an action that is cancelled with the code `why`. `refuse_for` is how long
        the table throttles all writes from now on. The actions in `late` reach readers `late_by` after the others.
        """
        require(1 <= len(TransactItems) <= MOST_ACTIONS, "a transaction has 1 to 100 actions")
        require(1 <= len(ClientRequestToken) <= 36, "a token has 1 to 36 characters")
        until, first = self._tokens.get(ClientRequestToken, (0, []))
        if self._loop.now < until:
            require(first == TransactItems, "the token was used", "IdempotentParameterMismatchException")
            return {}
        writes = [self._plan(*next(iter(action.items()))) for action in TransactItems]
        require(
            len({write.key for write in writes}) == len(writes), "a transaction has two actions on an item"
        )
        require(
            sum(write.size for write in writes) <= MOST_TRANSACTION_BYTES, "a transaction is at most 4 MB"
        )
        units = 2 * sum(math.ceil(write.size / KB) or 1 for write in writes)
        self.capacity.refuse_for(refuse_for)
        if not self.capacity.take(units):
            raise _cancelled(["ThrottlingError", *["None"] * (len(writes) - 1)])
        self.write_units += units
        codes = [self._reason_to_cancel(write) for write in writes]
        if contended is not None:
            codes[contended] = why
        if any(code != "None" for code in codes):
            raise _cancelled(codes)
        self._tokens[ClientRequestToken] = (self._loop.now + TOKEN_LIFETIME, TransactItems)
        if late:
            self._apply_slowly(writes, [action in late for action in TransactItems], late_by)
        self._commit(writes, late_by)
        return {}

    def _reason_to_cancel(self, write: _Write) -> str:
        if write.key in self._applying:
            return "TransactionConflict"
        return "None" if write.holds else "ConditionalCheckFailed"

    def _apply_slowly(self, writes: list[_Write], are_late: list[bool], duration: int) -> None:
        """DynamoDB applies a transaction item by item. Until it is through, other writes to them conflict."""
        for write, is_late in zip(writes, are_late, strict=True):
            self._applying[write.key] = write.change.old if is_late else write.change.new
            self._loop.after_awaited(duration, partial(self._applying.pop, write.key))

    def _plan(self, kind: str, request: Json) -> _Write:
        if kind not in ("Put", "Delete", "ConditionCheck"):
            raise NotImplementedError(f"the simulated table has no {kind} action")
        _only(request, "TableName", "Item", "Key", "ConditionExpression")
        self._check_table(request["TableName"])
        if kind == "Put":
            new = copied(request["Item"])
            key, size = (
                self._key({name: new[name] for name in self._table.keys if name in new}),
                item_size(new),
            )
            require(size <= MOST_ITEM_BYTES, f"an item is at most 400 KB, and this has {size:,} bytes")
            for index in self._indexes.values():
                self._check_key(index, new)
            old = self._table.get(key)
        else:
            key, size = self._key(request["Key"]), 0
            old = self._table.get(key)
            new = old if kind == "ConditionCheck" else None
        holds = Condition(request.get("ConditionExpression", ""), request).holds(old or {})
        return _Write(key, holds, Change(old, new), size)

    def _commit(self, writes: list[_Write], least_lag: int) -> None:
        self.commits += 1
        writes = [write for write in writes if write.change.old is not write.change.new]
        for key, _, change, _ in writes:
            self._table.apply(key, change)
            for index in self._indexes.values():
                self.write_units += index.entry(change.old) != index.entry(change.new)
            self._lagging.setdefault(key, []).append(change)
            if lag := max(self._lag(), least_lag):
                self._loop.after(lag, partial(self._catch_up, key))
            else:
                self._catch_up(key)
        self.on_commit([write.change for write in writes])

    def _catch_up(self, key: Key) -> None:
        """Each item has its own lag, but the changes of one item arrive in order."""
        change = self._lagging[key].pop(0)
        if not self._lagging[key]:
            del self._lagging[key]
        for view in (self._replica, *self._indexes.values()):
            view.apply(key, change)

    def _key(self, key: Json) -> Key:
        require(key.keys() == set(self._table.keys), "the key does not match the schema")
        self._check_key(self._table, key)
        return self._table.position(key)

    def _check_key(self, view: _View, item: Json) -> None:
        for name, most in zip(view.keys, MOST_KEY_BYTES, strict=False):
            if name in item:
                require(self._types[name] in item[name], "a key attribute has the wrong type")
                require(1 <= _value_size(item[name]) <= most, "a key attribute is empty or too long")

    def _check_table(self, name: str) -> None:
        require(name == self._name, "there is no such table", "ResourceNotFoundException")


def _cancelled(codes: list[str]) -> ServiceError:
    reasons = [{"Code": code} for code in codes]
    return ServiceError("TransactionCanceledException", f"[{', '.join(codes)}]", CancellationReasons=reasons)


def item_size(item: Json) -> int:
    return sum(len(name.encode()) + _value_size(value) for name, value in item.items())


def _value_size(value: Json) -> int:
    ((kind, content),) = value.items()
    if kind == "S":
        return len(content.encode())
    if kind == "B":
        return len(content)
    if kind == "N":
        digits = len("".join(map(str, Decimal(content).as_tuple().digits)).strip("0"))
        require(digits <= NUMBER_DIGITS, "a number has at most 38 significant digits")
        return (digits + 1) // 2 + 1
    raise NotImplementedError(f"the simulated table has no values of type {kind}")


def _only(request: Json, *known: str) -> None:
    for name in request:
        if name not in known and not name.startswith("ExpressionAttribute"):
            raise NotImplementedError(f"the simulated table does not know the parameter {name}")
