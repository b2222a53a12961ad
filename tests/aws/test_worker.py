import json
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import boto3
import msgspec
import pytest
from msgspec.structs import replace

from inturn import StoreError
from inturn.engines.aws import worker
from inturn.engines.aws.worker import Worker
from scripts.emulator import ROOT
from tests.aws import actors
from tests.aws.actors import Pad, runs
from tests.aws.stage import throttled, through

pytestmark = pytest.mark.xdist_group("aws")


def test_the_command_takes_a_stacks_turns_until_it_is_told_to_stop(stage):
    name = stage.settings.stack
    outputs = {output: {"Value": str(value)} for output, value in msgspec.to_builtins(stage.settings).items()}
    template = {"Resources": {"Unused": {"Type": "AWS::SQS::Queue"}}, "Outputs": outputs}
    cloudformation = boto3.client("cloudformation")
    cloudformation.create_stack(StackName=name, TemplateBody=json.dumps(template))
    cloudformation.get_waiter("stack_create_complete").wait(StackName=name, WaiterConfig={"Delay": 1})

    command = [Path(sys.executable).with_name("inturn"), "worker", "--stack", name]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert json.loads(process.stdout.readline())["event"] == "started"
            with actors.app.open(f"aws://{name}") as system:
                system.send(Pad.note("a", "1"))
                system.send(Pad.forward("a", "b", "2")).settled(120)
            process.send_signal(signal.SIGTERM)
            lines = [json.loads(line) for line in process.stdout]
            assert process.wait() == 0
        finally:
            process.kill()
    assert (stage.notes("a"), stage.notes("b")) == (["1", "2"], ["2"])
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
