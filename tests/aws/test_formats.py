"""Packs and items as the first format has them. They are read as they are, and written back under today's number."""

import subprocess
import sys
import zlib

import msgspec

from inturn.core.records import ActorRecord, Call, Envelope, OutcomeRecord, ReceiptRecord, Ref, Trouble
from inturn.engines.aws.dynamodb import items
from inturn.engines.aws.sqs import wire

GROUP = "b9a4e1a29c3788e162bbe881b3627ddd"
STAMP = {"format": {"N": "3"}}


def test_an_actors_group():
    assert wire.group_id("Account", "alice") == GROUP


def test_a_pack():
    body = (
        '{"inturn":1,"nonce":"n","type":"A","key":"k","messages":[{"type":"A","key":"k","handler":"h",'
        '"args":"{}","sent_at":1,"id":"i","hops":2,"then":{"type":"B","key":"l","handler":"g","args":"{}"},'
        '"due":3,"timer":["t",4],"cause":["C","m","j"],'
        '"outcome":{"of":["C","m","j"],"handler":"f","status":"done","result":"5"},'
        '"revived_at":6,"skip":true,"trace":"p"}]}'
    )
    cause = Ref("C", "m", "j")
    then, outcome = Call("B", "l", "g", "{}"), OutcomeRecord(cause, "f", "done", "5")
    message = Envelope("A", "k", "h", "{}", 1, "i", 2, then, 3, ("t", 4), cause, outcome, 6, True, "p")
    assert wire.load(body) == wire.Pack(1, "n", "A", "k", [message])
    assert wire.dump(wire.load(body)) == body


def test_a_control():
    body = '{"inturn":1,"nonce":"n","type":"A","key":"k","control":{"id":"c","dead":["i",3],"skip":true,"careful":2}}'
    assert wire.load(body).control == wire.Control("c", ("i", 3), True, 2)
    stored = '{"pack":"p","senders":["i"],"next":{"id":"d"},"died":"j","error":"e"}'
    item = {"pk": {"S": GROUP}, "sk": {"S": "control#c"}, "format": {"N": "1"}, "control": {"S": stored}}
    receipt = items.ControlReceipt("p", ["i"], [], wire.Control("d"), "j", "e")
    assert items.dump_control(items.control_key("Account", "alice", "c"), receipt) == item | STAMP


def test_an_actor():
    item = {
        "pk": {"S": GROUP},
        "sk": {"S": "actor"},
        "format": {"N": "1"},
        "revision": {"N": "9"},
        "state": {"S": '{"balance":"1"}'},
        "head": {
            "S": '{"type":"Account","key":"alice","record":{"version":2,"turns":3,"timers":{"t":[1,2]},'
            '"trouble":{"id":"i","failures":1,"starts":2,"retry_at":3,"reason":"r"},"halted":"i","puzzled_at":4},'
            '"first_parked":-1,"parked":2,"through":{"p":5}}'
        },
        "list": {"S": "keys#Account#4"},
        "place": {"S": "alice"},
        "flag": {"S": "held#4"},
        "since": {"S": GROUP},
    }
    record = ActorRecord('{"balance":"1"}', 2, 3, {"t": (1, 2)}, Trouble("i", 1, 2, 3, "r"), "i", 4)
    actor = items.ActorItem("Account", "alice", 9, record, -1, 2, {"p": 5})
    assert (items.load_actor(item), items.dump_actor(actor)) == (actor, item | STAMP)


def test_a_receipt_as_text_and_compressed():
    payload = (
        '{"message":{"type":"","key":"","handler":"h","args":"{}","sent_at":1},"result":"7",'
        '"sends":[{"type":"B","key":"l","handler":"g","args":"{}","sent_at":2,"hops":1}]}'
    )
    item = {
        "pk": {"S": GROUP},
        "sk": {"S": "id#i"},
        "format": {"N": "1"},
        "status": {"S": "done"},
        "turn": {"N": "3"},
        "stub": {"S": '{"type":"Account","key":"alice","at":2,"pack":"p","control":"c","wakes":true}'},
        "payload": {"S": payload},
        "list": {"S": GROUP},
        "place": {"S": "000000000000000003"},
    }
    message = Envelope("Account", "alice", "h", "{}", 1, "i")
    sent = Envelope("B", "l", "g", "{}", 2, "inturn:ae355964abcb7638776fca04277ac6fc", 1, cause=message.ref)
    kept = items.StoredReceipt(ReceiptRecord(message, "done", 3, 2, "7", [sent]), "p", "c", True)
    assert (items.load_receipt(item), items.dump_receipt(kept)) == (kept, item | STAMP)
    compressed = zlib.compress(msgspec.msgpack.encode(msgspec.json.decode(payload)))
    assert items.load_receipt(item | {"payload": {"B": compressed}}) == kept


def test_a_receipts_then_message_is_restored_without_the_code_that_made_it(monkeypatch):
    monkeypatch.delattr("inturn.core.turns.follow_up")
    payload = (
        '{"message":{"type":"","key":"","handler":"h","args":"{}","sent_at":1,'
        '"then":{"type":"B","key":"l","handler":"g","args":"{\\"n\\":5}"}},"result":"7",'
        '"sends":[{"type":"B","key":"l","handler":"g","args":"","sent_at":2,"hops":1}]}'
    )
    item = {
        "pk": {"S": GROUP},
        "sk": {"S": "id#i"},
        "format": {"N": "1"},
        "status": {"S": "done"},
        "turn": {"N": "3"},
        "stub": {"S": '{"type":"Account","key":"alice","at":2}'},
        "payload": {"S": payload},
        "list": {"S": GROUP},
        "place": {"S": "000000000000000003"},
    }
    cause, id = Ref("Account", "alice", "i"), "inturn:ae355964abcb7638776fca04277ac6fc"
    outcome = OutcomeRecord(cause, "h", "done", "7")
    stored = items.load_receipt(item)
    assert stored.receipt.sends == [
        Envelope("B", "l", "g", '{"n":5}', 2, id, 1, cause=cause, outcome=outcome)
    ]
    assert items.dump_receipt(stored) == item | STAMP


def test_the_actor_function_imports_no_client_and_no_tooling():
    code = "import sys, inturn.lambdas.actors; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    unwanted = (
        "inturn.client",
        "inturn.cli",
        "inturn.engines.sqlite",
        "inturn.deploy",
        "inturn.links",
        "sqlite3",
        "asyncio",
        "typer",
    )
    assert "inturn.engines.aws.consumer.groups" in modules
    assert [name for name in modules if name.startswith(unwanted)] == []
