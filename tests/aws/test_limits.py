"""Whatever passes the table of limits fits DynamoDB and SQS."""

import random
import re

import pytest

from inturn.core import limits
from inturn.core.codec import encode
from inturn.core.records import ActorRecord, Trouble
from inturn.engines.aws.dynamodb import items
from inturn.engines.aws.sqs import wire
from tests.aws.actors import LOADS, Hoard

pytestmark = pytest.mark.xdist_group("aws")

KB = 1024
SQS_TEXT = re.compile("[\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]+")


def any_character(rng):
    """Nearly as hard to compress as valid text can be."""
    low, high = rng.choices(
        [(32, 0x80), (0x80, 0x800), (0x800, 0xD800), (0x10000, 0x110000)], [70, 18, 8, 4]
    )[0]
    return chr(rng.randrange(low, high))


ALPHABETS = {
    "quotes": lambda rng: rng.choice('"\\'),
    "forbidden in SQS": lambda rng: rng.choice("\ufffe\uffff\0"),
    "random": any_character,
}


def text(rng, alphabet, size, measure=lambda character: len(encode(character)) - 2):
    characters = []
    while (size := size - measure(character := ALPHABETS[alphabet](rng))) >= 0:
        characters.append(character)
    return "".join(characters)


def name(rng, alphabet, size):
    return text(rng, alphabet, size, lambda character: len(character.encode()))


@pytest.mark.parametrize("start", [Hoard.start, Hoard.start_with_then], ids=["after a reply", "with a then"])
@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_the_largest_turn_commits_and_is_sent(stage, alphabet, start):
    rng = random.Random(1)
    key, other, target = (name(rng, alphabet, 512) for _ in range(3))
    each = len("Hoardtake") + len('{"text":""}') + 512 + limits.SEND_OVERHEAD_BYTES
    room = limits.SENDS_SIZE.most - 29 * each
    load = LOADS["n"] = {
        "message": text(rng, alphabet, 64 * KB - 34),
        "reply": text(rng, alphabet, 64 * KB - 2),
        "other reply": text(rng, alphabet, 64 * KB - 2),
        "state": text(rng, alphabet, 256 * KB - 11),
        "timers": [name(rng, alphabet, 128) for _ in range(25)],
        "sends": [(target, text(rng, alphabet, room // 4)) for _ in range(4)],
    }
    stage.world.intercept("create_schedule", *[lambda call, request: {}] * 25)
    ticket = stage.system.send(start(other, key, "n"), id=name(rng, alphabet, 256))
    stage.run()

    assert not stage.events("failure") + stage.events("handed_back")
    (full,) = [receipt for _, receipt in ticket.trace() if receipt.handler == "fill"]
    assert full.reply == load["other reply"]
    assert stage.system.state(Hoard, target).text == load["sends"][-1][1]
    if start is Hoard.start_with_then:
        assert full.sends[-1].args == {"text": load["message"]}
        assert full._record.sends[-1].outcome.result == full._record.result
    commits = [request["TransactItems"] for request in stage.world.requests("transact_write_items")]
    assert max(items.size(write["Put"]["Item"]) for writes in commits for write in writes) < 385 * KB
    for request in stage.world.requests("send_message_batch"):
        assert sum(len(entry["MessageBody"].encode()) for entry in request["Entries"]) <= 1024 * KB
        for entry in request["Entries"]:
            assert SQS_TEXT.fullmatch(entry["MessageBody"])
            assert re.fullmatch("[!-~]{1,128}", entry["MessageGroupId"] + entry["MessageDeduplicationId"])


@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_the_largest_actor_and_the_largest_timer_fit(alphabet):
    rng = random.Random(2)
    key, id = name(rng, alphabet, 512), name(rng, alphabet, 256)
    timers = {name(rng, alphabet, 128): (10**9, 10**16) for _ in range(limits.TIMERS.most)}
    trouble = Trouble(id, 500, 500, 10**16, name(rng, alphabet, 2500))
    record = ActorRecord("x" * limits.STATE.most, 1, 10**9, timers, trouble, id, 10**16)
    head = items.ActorItem("T" * 128, key, 10**9, record, 0, 10**9, {f"{n:020}": 99 for n in range(10)})
    assert items.size(items.dump_actor(head)) < 400 * KB
    assert items.load_actor(items.dump_actor(head)) == head

    args = encode({"text": text(rng, alphabet, 64 * KB - 11)}).decode()
    timer = wire.Envelope(
        "T" * 128, key, "h" * 128, args, 1, id, due=10**16, cause=items.Ref("T" * 128, key, id)
    )
    for piece in wire.split([timer] * 5):
        body = wire.dump(wire.Pack(1, "n" * 32, timer.type, key, piece))
        assert len(body.encode()) < 256_000
        assert wire.load(body).messages == piece


def test_large_messages_are_split_into_packs_calls_and_runs(stage):
    rng = random.Random(3)
    texts = [rng.randbytes(30_000).hex() for _ in range(20)]
    stage.system.send_all(
        [*(Hoard.take("a", one) for one in texts), *(Hoard.take(one[:9], one) for one in texts)]
    )
    stage.run()
    assert [receipt.args["text"] for receipt in stage.system.history(Hoard, "a")] == texts
    for request in stage.world.requests("transact_write_items"):
        assert sum(items.size(write["Put"]["Item"]) for write in request["TransactItems"]) < 400 * KB
