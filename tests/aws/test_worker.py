import json
import signal
import subprocess
import sys
import threading
import time
from decimal import Decimal
from pathlib import Path

import pytest
from msgspec.structs import replace

from inturn import StoreError
from inturn.apps import Account
from inturn.apps import app as ledger_app
from inturn.aws import worker
from inturn.aws.worker import Worker
from tests.aws import actors
from tests.aws.actors import Pad, runs
from tests.aws.stage import throttled, through

pytestmark = pytest.mark.xdist_group("aws")


def test_the_command_takes_a_stacks_turns_until_it_is_told_to_stop(deploy):
    stack = deploy(workers_only=True)
    command = [Path(sys.executable).with_name("inturn"), "worker", "--stack", stack.name]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert json.loads(process.stdout.readline())["event"] == "started"
            with ledger_app.open(stack.url) as bank:
                bank.send(Account.deposit("worker-a", Decimal(10)))
                bank.send(Account.transfer("worker-a", "worker-b", Decimal(3))).settled(120)
                assert bank.state(Account, "worker-b").balance == 3
            process.send_signal(signal.SIGTERM)
            lines = [json.loads(line) for line in process.communicate(timeout=60)[0].splitlines()]
        finally:
            process.kill()
    assert process.returncode == 0
    assert sum(line.get("Turns", 0) for line in lines) == 3


def test_it_relays_timers_outlives_a_bad_poll_and_leaves_a_hung_handler_behind(stage, monkeypatch):
    monkeypatch.setattr(worker, "POLL_SECONDS", 1)
    monkeypatch.setattr(worker, "visibility_seconds", lambda timeout: 2)
    stage.sqs.set_queue_attributes(QueueUrl=stage.settings.mailbox_url, Attributes={"VisibilityTimeout": "2"})
    stage.caller.on_sleep = None
    stage.caller.sleep = time.sleep
    stage.world.intercept("receive_message", through, through, throttled)
    gate, stop = actors.hang("hung"), threading.Event()
    stage.system.send(Pad.slow("a", "hung"))
    timer = stage.system.send(Pad.note("a", "later"), after=1)
    thread = threading.Thread(
        target=Worker(stage.world, stage.settings, actors.app._catalog).run, args=[stop]
    )
    thread.start()
    try:
        timer.result(60)
    finally:
        stop.set()
        thread.join()
        batches = len(stage.events("batch"))
        gate.set()
    while len(stage.events("batch")) == batches:
        time.sleep(0.02)
    assert stage.notes("a") == ["hung", "later"]
    assert runs["hung"] >= 2
    assert stage.events("abandoned")
    assert stage.events("poll_failed")


def test_it_does_not_start_without_its_queue(stage):
    settings = replace(stage.settings, mailbox_url=f"{stage.settings.delay_url}-absent")
    with pytest.raises(StoreError, match="was the stack deleted"):
        Worker(stage.world, settings, actors.app._catalog).run(threading.Event())
