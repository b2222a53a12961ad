"""DynamoDB."""

import pytest

from inturn.core.records import SECOND
from tests.simulation.contract.services import KB, code, emulator_differs, refusal, takes_minutes


def item(pk, sk="-", **fields):
    kinds = {str: "S", int: "N", bytes: "B"}
    values = {"pk": pk, "sk": sk} | fields
    return {name: {kinds[type(v)]: str(v) if type(v) is int else v} for name, v in values.items()}


def put(item, **more):
    return {"Put": {"Item": item, **more}}


ABSENT = {"ConditionExpression": "attribute_not_exists(pk)"}


def having(**fields):
    return {
        "ConditionExpression": " AND ".join(f"#{name} = :{name}" for name in fields),
        "ExpressionAttributeNames": {f"#{name}": name for name in fields},
        "ExpressionAttributeValues": {f":{name}": item("", **fields)[name] for name in fields},
    }


def write(aws, *actions, **more):
    actions = [{kind: body | {"TableName": aws.table} for kind, body in action.items()} for action in actions]
    return aws.dynamodb.transact_write_items(TransactItems=actions, **more)


def read(aws, *keys, consistent=True):
    request = {aws.table: {"Keys": list(keys), "ConsistentRead": consistent}}
    response = aws.dynamodb.batch_get_item(RequestItems=request)
    assert not response["UnprocessedKeys"]
    return sorted(response["Responses"][aws.table], key=lambda found: found["sk"]["S"])


def reasons(aws, *actions):
    response = refusal(write, aws, *actions)
    assert response["Error"]["Code"] == "TransactionCanceledException"
    return [reason["Code"] for reason in response["CancellationReasons"]]


def listed(aws, partition, condition="", *, more=None, **values):
    return aws.dynamodb.query(
        TableName=aws.table,
        IndexName="listed",
        KeyConditionExpression="#p = :p" + condition,
        ExpressionAttributeNames={"#p": "list"} | ({"#s": "place"} if condition else {}),
        ExpressionAttributeValues={f":{name}": {"S": v} for name, v in (values | {"p": partition}).items()},
        **(more or {}),
    )


def places(response):
    return [found["place"]["S"] for found in response["Items"]]


def test_items_come_back_as_written_and_absent_keys_are_left_out(aws, pk):
    items = [item(pk, "a", text="é😀", number=10**37, data=b"\x00\xff"), item(pk, "b", text="")]
    write(aws, *map(put, items))
    assert read(aws, item(pk, "b"), item(pk, "c"), item(pk, "a")) == items


def test_one_failed_condition_cancels_all_and_the_reasons_line_up(aws, pk):
    write(aws, put(item(pk, "a", version=1)))
    actions = put(item(pk, "b"), **ABSENT), put(item(pk, "a", version=2), **ABSENT), put(item(pk, "c"))
    assert reasons(aws, *actions) == ["None", "ConditionalCheckFailed", "None"]
    assert read(aws, *(item(pk, sk) for sk in "abc")) == [item(pk, "a", version=1)]


@pytest.mark.parametrize(
    "fields", [{"version": 2}, {"version": "1"}, {"other": 1}, {"version": 1, "status": "done"}], ids=str
)
def test_an_equality_needs_every_attribute_with_its_type_and_value(aws, pk, fields):
    write(aws, put(item(pk, version=1, status="dead")))
    assert reasons(aws, put(item(pk), **having(**fields))) == ["ConditionalCheckFailed"]
    write(aws, put(item(pk, version=2), **having(version=1, status="dead")))
    assert read(aws, item(pk)) == [item(pk, version=2)]


def test_a_check_changes_nothing_and_a_delete_needs_no_item(aws, pk):
    write(aws, put(item(pk, "a", version=1)), put(item(pk, "b")))
    check = {"ConditionCheck": {"Key": item(pk, "a"), **having(version=1)}}
    write(aws, check, {"Delete": {"Key": item(pk, "b")}}, {"Delete": {"Key": item(pk, "c")}})
    assert read(aws, *(item(pk, sk) for sk in "abc")) == [item(pk, "a", version=1)]


def test_a_token_makes_a_repeat_succeed_and_do_nothing(aws, pk):
    first = put(item(pk, version=1), **ABSENT)
    write(aws, first, ClientRequestToken=pk)
    write(aws, put(item(pk, version=2)))
    write(aws, first, ClientRequestToken=pk)
    assert read(aws, item(pk)) == [item(pk, version=2)]
    assert code(write, aws, put(item(pk)), ClientRequestToken=pk) == "IdempotentParameterMismatchException"


@takes_minutes
def test_a_token_is_forgotten_after_ten_minutes(aws, pk):
    write(aws, put(item(pk), **ABSENT), ClientRequestToken=pk)
    aws.wait(600)
    assert code(write, aws, put(item(pk), **ABSENT), ClientRequestToken=pk) == "TransactionCanceledException"


BAD_WRITES = {
    "101 actions": lambda pk: [put(item(pk, str(n))) for n in range(101)],
    "over 4 MB": lambda pk: [put(item(pk, str(n), text="x" * 390 * KB)) for n in range(11)],
    "one item twice": lambda pk: [put(item(pk)), {"ConditionCheck": {"Key": item(pk), **ABSENT}}],
    "item over 400 KB": lambda pk: [put(item(pk, text="é" * 200 * KB))],
    "long partition key": lambda pk: [put(item("x" * 2049))],
    "long sort key": lambda pk: [put(item(pk, "é" * 513))],
    "empty key": lambda pk: [put(item(pk, ""))],
    "empty index key": lambda pk: [put(item(pk, list="", place="a"))],
    "39 digits": lambda pk: [put(item(pk, number=10**38 + 1))],
    "unused value": lambda pk: [put(item(pk), **having(version=1) | ABSENT)],
}


@pytest.mark.parametrize("name", BAD_WRITES)
def test_a_write_past_a_limit_is_refused(aws, pk, name):
    assert code(write, aws, *BAD_WRITES[name](pk)) == "ValidationException"


def test_an_index_key_of_another_type_is_refused(aws, pk):
    refusal(write, aws, put(item(pk, list="a", place=1)))
    assert read(aws, item(pk)) == []


def test_a_write_at_the_limits_is_taken(aws, pk):
    actions = [put(item(pk, str(n), text="x" * (399 * KB if n < 10 else 1))) for n in range(100)]
    write(aws, *actions)
    assert len(read(aws, *(item(pk, str(n)) for n in range(100)))) == 100


@pytest.mark.parametrize("keys", [range(101), [1, 1]], ids=["101 keys", "a key twice"])
def test_a_bad_batch_read_is_refused(aws, pk, keys):
    assert code(read, aws, *(item(pk, str(n)) for n in keys)) == "ValidationException"


def test_an_index_is_sparse_sorted_by_bytes_and_holds_keys_only(aws, pk):
    order = ["B", "a", "a b", "é", "\uffff", "😀"]
    items = [item(pk, str(n), list=pk, place=place, text="x") for n, place in enumerate(reversed(order))]
    write(aws, *map(put, items), put(item(pk, "unlisted", list=pk)))
    assert places(listed(aws, pk)) == order
    assert listed(aws, pk)["Items"][0] == item(pk, "5", list=pk, place="B")
    assert places(listed(aws, pk, " AND #s > :low", low="a")) == order[2:]
    assert places(listed(aws, pk, " AND #s BETWEEN :low AND :high", low="a", high="é")) == order[1:4]
    write(aws, put(item(pk, "5")))
    assert places(listed(aws, pk)) == order[1:]
    assert code(listed, aws, pk, more={"ConsistentRead": True}) == "ValidationException"


def test_pages_cover_every_item_once_even_with_equal_index_keys(aws, pk):
    write(aws, *(put(item(pk, str(n), list=pk, place="ab"[n // 3])) for n in range(5)))
    pages = [listed(aws, pk, more={"Limit": 2})]
    while "LastEvaluatedKey" in pages[-1]:
        pages.append(listed(aws, pk, more={"Limit": 2, "ExclusiveStartKey": pages[-1]["LastEvaluatedKey"]}))
    assert [places(page) for page in pages] == [["a", "a"], ["a", "b"], ["b"]]
    assert sorted(found["sk"]["S"] for page in pages for found in page["Items"]) == list("01234")


@emulator_differs
def test_indexes_and_eventual_reads_lag(aws, pk):
    aws.lag = SECOND
    write(aws, put(item(pk, list=pk, place="a")))
    assert (len(read(aws, item(pk))), read(aws, item(pk), consistent=False), places(listed(aws, pk))) == (
        1,
        [],
        [],
    )
    aws.wait(1)
    assert (len(read(aws, item(pk), consistent=False)), places(listed(aws, pk))) == (1, ["a"])
