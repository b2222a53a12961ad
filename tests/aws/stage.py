"""The consumer on the emulator with no Lambda behind it: a test delivers each batch, and stages the faults."""

import json
import math

from botocore.exceptions import ClientError

from inturn import System
from inturn.core.records import SECOND
from inturn.engines.aws.consumer.groups import Consumer
from inturn.engines.aws.engine import AwsEngine
from inturn.engines.aws.sqs import batch
from inturn.engines.aws.world import World
from tests.aws import actors


class Crash(BaseException):
    pass


def aws_error(code, **more):
    return ClientError({"Error": {"Code": code, "Message": code}, **more}, "Call")


def through(call, request):
    return call(**request)


def crash(call, request):
    raise Crash


def throttled(call, request):
    raise aws_error("ThrottlingException")


def denied(call, request):
    raise aws_error("AccessDeniedException")


class StagedWorld(World):
    """Real clients whose calls are recorded and can be intercepted, and a clock that can jump."""

    def __init__(self, real):
        self.real, self.calls, self.lines, self.faults = real, [], [], {}
        self.ahead = 0
        self.on_sleep = None

    def client(self, service):
        world, client = self, self.real.client(service)

        class Staged:
            def __getattr__(self, name):
                def call(**request):
                    world.calls.append((name, request))
                    if world.faults.get(name):
                        return world.faults[name].pop(0)(getattr(client, name), request)
                    if name == "change_message_visibility_batch":  # back-offs pass on this clock alone
                        request = {
                            **request,
                            "Entries": [e | {"VisibilityTimeout": 0} for e in request["Entries"]],
                        }
                    return getattr(client, name)(**request)

                return call

        return Staged()

    def now(self):
        return super().now() + self.ahead

    def monotonic(self):
        return super().monotonic() + self.ahead

    def advance(self, seconds):
        self.ahead += math.ceil(seconds * SECOND)

    def sleep(self, seconds):
        self.advance(seconds)
        if self.on_sleep:
            self.on_sleep()

    def log(self, line):
        self.lines.append(json.loads(line))

    def intercept(self, name, *faults):
        """Each of the next calls of this name goes to `fault(call, request)`."""
        self.faults.setdefault(name, []).extend(faults)

    def requests(self, name):
        return [request for called, request in self.calls if called == name]


class Stage:
    def __init__(self, real, settings):
        self.settings = settings
        self.sqs, self.dynamodb = real.client("sqs"), real.client("dynamodb")
        self.world, self.caller = StagedWorld(real), StagedWorld(real)
        self.engine = AwsEngine(self.caller, settings, actors.app._catalog)
        self.system = System(self.engine, actors.app._catalog)
        self.consumer = self.new_consumer()
        self.caller.on_sleep = self.step

    def new_consumer(self, app=actors.app):
        return Consumer(self.world, self.settings, app._catalog)

    def receive(self, url=None):
        return batch.receive(self.caller, url or self.settings.mailbox_url, 0)

    def handle(self, event, consumer=None, seconds_left=60):
        """Do with a batch what Lambda does. Returns the positions of the records that were handed back."""
        records, url = batch.read_records(event), self.settings.mailbox_url
        try:
            response = (consumer or self.consumer).handle(event, seconds_left)
        except Crash:
            batch.return_to_queue(self.caller, url, [(record, 0) for record in records])
            return "crashed"
        failed = [failure["itemIdentifier"] for failure in response["batchItemFailures"]]
        batch.acknowledge(self.caller, url, [record for record in records if record.id not in failed])
        return sorted([record.id for record in records].index(id) for id in failed)

    def step(self, **options):
        event = self.receive()
        return self.handle(event, **options) if event["Records"] else None

    def run(self):
        """Deliver until the mailbox is empty."""
        for _ in range(300):
            if (handed_back := self.step()) is None:
                return
            if handed_back:
                self.world.advance(300)
        raise AssertionError("the mailbox does not empty")

    def notes(self, key, type=actors.Pad):
        return self.system.state(type, key).notes

    def events(self, name):
        return [line for line in self.world.lines if line["event"] == name]
