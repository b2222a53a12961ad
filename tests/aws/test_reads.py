"""Reads through the indexes, which lag, and the sender that runs in the background."""

import subprocess
import sys

import pytest

from inturn import StoreError, System
from inturn.engines.aws.engine import AwsEngine
from tests.aws.actors import Pad, Safe, app, failing
from tests.aws.stage import throttled

pytestmark = pytest.mark.xdist_group("aws")


def lagging(call, request):
    answer = call(**request)
    return answer | {"Items": answer["Items"][:1] + answer["Items"][2:]}


def test_history_waits_for_the_index_and_says_so_if_it_never_catches_up(stage):
    stage.system.send_all((text, Pad.note("a", text)) for text in "123")
    stage.run()
    stage.caller.intercept("query", lagging, lagging)
    assert [receipt.id for receipt in stage.system.history(Pad, "a")] == ["1", "2", "3"]

    stage.caller.on_sleep = lambda: stage.caller.advance(20)
    stage.caller.intercept("query", *[lagging] * 3)
    with pytest.raises(StoreError, match="index still lacks some of the turns 1 to 3"):
        list(stage.system.history(Pad, "a"))


def test_history_pages_in_both_directions(stage):
    ids = [f"id-{number}" for number in range(205)]
    stage.system.send_all((id, Pad.note("a", "x")) for id in ids)
    stage.run()

    def history(**options):
        return [receipt.id for receipt in stage.system.history(Pad, "a", **options)]

    assert history(after="id-2") == ids[3:]
    assert history(after="id-150", newest_first=True) == ids[149::-1]
    assert history(after="id-204") == history(after="id-0", newest_first=True) == []


def test_a_stale_index_lists_no_letter_that_was_retried(stage):
    failing.add("x")
    stage.system.send(Safe.note("a", "x"), id="1")
    stage.run()
    answers = {}

    def remembered(call, request):
        return answers.setdefault(str(request), call(**request))

    stage.caller.intercept("query", *[remembered] * 32)
    assert (len(list(stage.system.dead_letters())), len(list(stage.engine.troubled()))) == (1, 1)
    failing.clear()
    stage.system.retry(Safe, "a", "1").result()
    assert list(stage.system.dead_letters()) == list(stage.engine.troubled()) == []


def test_keys_come_in_code_point_order_across_shards_and_pages(stage):
    keys = sorted([*map(str, range(30)), "\0", " a", "É", "z", "\uffff", "\U0001f600", "é" * 256])
    stage.system.send_all(Pad.note(key, "x") for key in reversed(keys))
    stage.system.send(Safe.note("of another type", "x"))
    stage.run()
    stage.caller.intercept("query", *[lambda call, request: call(**request | {"Limit": 2})] * 100)
    assert list(stage.system.keys(Pad)) == keys
    assert list(stage.system.keys(Pad, after="z")) == keys[-4:]


def test_sends_in_the_background_keep_their_order_and_report_their_failure(stage):
    engine = AwsEngine(stage.caller, stage.settings, app._catalog, background=True)
    texts = [str(number) for number in range(50)]
    with System(engine, app._catalog) as system:
        stage.caller.intercept("send_message_batch", throttled)
        with pytest.raises(StoreError, match="ThrottlingException"):
            system.send(Pad.note("a", "lost"))
        envelopes = [system._prepare(Pad.note("a", text), None, None)[1] for text in texts]
        accepted = [system._engine.submit([envelope], eager=False) for envelope in envelopes]
    assert [future.result(0) for future in accepted] == [[None]] * 50
    stage.run()
    assert stage.notes("a") == texts
    with pytest.raises(StoreError, match="closed"):
        system.send(Pad.note("a", "x"))


def test_a_thread_may_send_after_the_main_thread_has_ended():
    code = """if True:
        import threading
        from inturn.engines.aws.sqs.background import BackgroundSender
        from inturn.engines.aws.world import World

        def late():
            threading.main_thread().join()
            sent = BackgroundSender(lambda messages: None).submit([]).result()
            print(sent, World().map_concurrently(abs, range(-12, 0)))

        threading.Thread(target=late).start()
    """
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed == f"[] {list(range(12, 0, -1))}\n"
