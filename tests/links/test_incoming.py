"""From an SQS record to messages."""

import itertools
import json
from decimal import Decimal

import pytest

from inturn import InvalidValue
from inturn.apps import Account, Transaction
from inturn.links.incoming import to_messages, unwrap
from tests.links.estate import Pad, app

DEPOSIT = (
    '{"type": "Account", "key": "a", "handler": "deposit", "args": {"amount": 0.10000000000000000000001}}'
)
NOTE = {"type": "Pad", "key": "p", "handler": "note", "args": {"text": "é"}}


def sns(body, **more):
    topic = "arn:aws:sns:us-east-1:123456789012:news"
    return json.dumps({"Type": "Notification", "MessageId": "n1", "TopicArn": topic, "Message": body, **more})


def bus(body):
    return f'{{"version": "0", "id": "e1", "source": "shop", "detail-type": "Paid", "detail": {body}}}'


def messages(body, map=None):
    return to_messages(unwrap({"messageId": "q1", "body": body}), "In", map, app._catalog)


@pytest.mark.parametrize(
    ("body", "id"),
    [
        (DEPOSIT, "sqs:q1"),
        (f"\ufeff{DEPOSIT}\r\n", "sqs:q1"),
        (sns(DEPOSIT), "sns:n1"),
        (bus(DEPOSIT), "bus:e1"),
        (sns(bus(DEPOSIT)), "bus:e1"),
        (sns(DEPOSIT.replace("{", '{"id": "mine", "format": 1, ', 1)), "mine"),
        (DEPOSIT.replace("{", '{"id": null, ', 1), "sqs:q1"),
    ],
)
def test_every_wrapping_gives_the_same_exact_message(body, id):
    assert messages(body) == [(id, Account.deposit("a", Decimal("0.10000000000000000000001")))]


def test_args_may_be_left_out():
    assert messages('{"type": "Pad", "key": "p", "handler": "fail"}') == [("sqs:q1", Pad.fail("p"))]


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("hello", "not a call in inturn's JSON form"),
        ("[" * 100_000, "not a call"),
        (json.dumps(NOTE | {"args": {"text": "\ud800"}}), "not a call|arguments"),
        (json.dumps(NOTE | {"ID": "1"}), "unknown field `ID`"),
        (json.dumps(NOTE | {"format": 2}), "format"),
        (json.dumps(NOTE | {"key": 7}), r"Expected `str`, got `int` - at `\$.key`"),
        (json.dumps(NOTE | {"key": ""}), "a key must be"),
        (json.dumps(NOTE | {"id": ""}), "an id must be"),
        (json.dumps(NOTE | {"id": "inturn:1"}), "inturn's own"),
        (json.dumps(NOTE | {"type": "Nobody"}), "no actor type 'Nobody'"),
        (json.dumps(NOTE | {"handler": "erase"}), "no public handler 'erase'; it has note, refuse, fail"),
        (json.dumps(NOTE | {"type": "inturn.Publisher.Bus", "handler": "deliver"}), "no public handler"),
        (json.dumps(NOTE | {"args": {"txt": "a"}}), "arguments of Pad.note"),
        (json.dumps(NOTE | {"args": {"text": "x" * 70_000}}), "limit on a message"),
        (DEPOSIT.replace("0.10000000000000000000001", '"NaN"'), "not a finite number"),
    ],
    ids=range(15),
)
def test_bad_input_names_its_cause(body, text):
    with pytest.raises(InvalidValue, match=text):
        messages(body)


def test_a_map_sees_the_event_and_its_attributes():
    attributes = {"kind": {"Type": "String", "Value": "sale"}, "blob": {"Type": "Binary", "Value": "AAE="}}
    seen = []
    assert (
        messages(sns(bus('{"amount": 1.10}'), Subject="hi", MessageAttributes=attributes), seen.append) == []
    )
    (incoming,) = seen
    assert str(incoming.json()["amount"]) == "1.10"
    wanted = {"kind": "sale", "blob": b"\0\1", "subject": "hi", "source": "shop", "detail-type": "Paid"}
    assert wanted.items() <= incoming.attributes.items()


ERASE = Pad.erase("p")


@pytest.mark.parametrize(
    ("result", "ids"),
    [
        (ERASE, ["In:sqs:q1:0"]),
        (("mine", ERASE), ["mine"]),
        ((ERASE, ERASE), ["In:sqs:q1:0", "In:sqs:q1:1"]),
        (iter([("mine", ERASE), ERASE]), ["mine", "In:sqs:q1:1"]),
    ],
)
def test_a_map_may_return_one_message_or_several_of_any_handler(result, ids):
    assert messages("text", lambda _: result) == [(id, ERASE) for id in ids]


def test_a_published_event_is_known_by_its_own_id():
    assert messages(sns('{"inturn_event": 1, "id": "abc"}'), lambda _: ERASE) == [("In:event:abc:0", ERASE)]


@pytest.mark.parametrize(
    ("map", "text"),
    [
        (lambda incoming: incoming.json()["missing"], "link In failed: KeyError"),
        (lambda _: NOTE, "expected a message"),
        (lambda _: (7, ERASE), "an id must be a str"),
        (lambda _: itertools.repeat(ERASE), "is 500 messages"),
        (lambda _: Transaction.reverse("1"), "no actor type 'Transaction'"),
    ],
)
def test_a_map_that_goes_wrong_gives_no_message(map, text):
    with pytest.raises(InvalidValue, match=text):
        messages("{}", map)
