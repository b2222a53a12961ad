"""The functions of inbound links with staged faults, before the real consumer on the simulated services."""

import json

import pytest
from botocore.exceptions import ClientError

from inturn import Actor, App, Pending, System, handler
from inturn.core.endings import ending_of
from inturn.core.records import SECOND, Envelope
from inturn.engines.aws import settings
from inturn.engines.aws.engine import AwsEngine
from inturn.engines.aws.links.inbound import Inbound
from inturn.engines.aws.links.tasks import Tasks, _as_answer
from inturn.engines.aws.relay import Relay
from inturn.engines.aws.sqs import wire
from inturn.testing import Faults, Simulation
from inturn.testing.simulation.cloud import SimulatedWorld
from tests.links.estate import Pad


class Gate(Actor, max_attempts=1, on_failure="halt"):
    @handler(public=True)
    def enter(self, jam: bool = False) -> str:
        if jam:
            raise RuntimeError("jammed")
        return "in"


class Desk(Actor):
    asked: Pending | None = None

    @handler(public=True)
    def approve(self) -> str | Pending:
        self.asked = self.ctx.defer()
        return self.asked

    @handler
    def decide(self, answer: str) -> None:
        self.ctx.resolve(self.asked, answer)

    @handler
    def remind(self) -> None:
        self.ctx.set_timer("reminder", Desk.approve(self.key), 5)


app = App(Pad, Gate, Desk)


class Stage(SimulatedWorld):
    """`failing[name]` lists, for the next calls of that name, None or the code of an error."""

    def __init__(self, cloud):
        super().__init__(cloud, "observer")
        self.failing, self.lines, self.answers, self.backoffs = {}, [], [], []
        self.system = System(
            AwsEngine(SimulatedWorld(cloud, "observer"), cloud.settings, app._catalog), app._catalog
        )
        self.queue = Inbound(self, cloud.settings, app._catalog, "In")
        self.tasks = Tasks(self, cloud.settings, app._catalog, "In")

    def client(self, service):
        return self

    def __getattr__(self, name):
        def call(**request):
            if self.failing.get(name) and (code := self.failing[name].pop(0)):
                raise ClientError({"Error": {"Code": code}}, name)
            if name.startswith("send_task"):
                return self.answers.append(request)
            if name == "change_message_visibility_batch":
                assert request["QueueUrl"].endswith(("/111122223333/in", "/delay"))
                return self.backoffs.append([entry["VisibilityTimeout"] for entry in request["Entries"]])
            return getattr(self._clients["sqs" if "message" in name else "dynamodb"], name)(**request)

        return call

    def log(self, line):
        self.lines.append(line)

    def deliver(self, function, *bodies, receives=1, age=0):
        """Returns the positions of the records that are to come again."""
        sent_at = (self.now() - age * SECOND) // 1000
        records = [
            {
                "messageId": str(position),
                "receiptHandle": "handle",
                "body": body if isinstance(body, str) else json.dumps(body),
                "attributes": {"ApproximateReceiveCount": str(receives), "SentTimestamp": str(sent_at)},
                "eventSourceARN": "arn:aws:sqs:us-east-1:111122223333:in",
            }
            for position, body in enumerate(bodies)
        ]
        return sorted(
            int(one["itemIdentifier"]) for one in function.handle({"Records": records})["batchItemFailures"]
        )


@pytest.fixture
def play():
    def play(scene):
        simulation = Simulation(app, seed=1, faults=Faults(most=0))
        cloud = simulation._cloud
        stage = Stage(cloud)
        for function in (stage.queue, stage.tasks):
            function._engine.submit = offered(function._engine.submit, cloud.referee)
        simulation.run(lambda system: scene(stage, system), allow_dead_letters=True)

    return play


def offered(submit, referee):
    """Tell the referee what a link sends, as a workload's caller does."""

    def telling(messages, *, eager):
        referee.offer(object(), messages)
        return submit(messages, eager=eager)

    return telling


def note(text, **more):
    return {"type": "Pad", "key": "p", "handler": "note", "args": {"text": text}, **more}


def test_a_batch_that_got_through_in_part_comes_again_whole_and_keeps_its_order(play):
    def scene(stage, system):
        # Too large for one pack, so the first is sent and the second is not.
        texts = [letter * 45_000 for letter in "abcde"]
        stage.failing["send_message_batch"] = [None, "InternalError"]
        assert stage.deliver(stage.queue, *map(note, texts), "bad") == [0, 1, 2, 3, 4, 5]
        system.drain()
        assert 0 < len(system.state(Pad, "p").notes) < 5

        assert stage.deliver(stage.queue, *map(note, texts), "bad", receives=2) == []
        system.drain()
        assert system.state(Pad, "p").notes == texts
        assert [(one.key, one.args) for one in system.dead_letters()] == [("In", {"body": "bad"})]
        assert not any("aaa" in line or "bad" in line for line in stage.lines)

    play(scene)


def test_bad_input_is_not_acknowledged_until_it_is_kept(play):
    def scene(stage, system):
        stage.failing["transact_write_items"] = ["AccessDeniedException"]
        assert stage.deliver(stage.queue, "bad", note("a")) == [0, 1]
        assert list(system.dead_letters()) == []

    play(scene)


def test_a_task_is_answered_from_a_receipt_that_another_caller_caused(play):
    def scene(stage, system):
        system.ask(Pad.note("p", "a"), id="1")
        tasks = [
            note("a", id="1", token="first"),
            note("b", id="2", token="b"),
            note("a", id="1", token="retry"),
        ]
        assert stage.deliver(stage.tasks, *tasks) == []
        assert {one["taskToken"]: one["output"] for one in stage.answers} == {
            "first": "1",
            "b": "2",
            "retry": "1",
        }
        system.drain()
        assert system.state(Pad, "p").notes == ["a", "b"]

    play(scene)


@pytest.mark.parametrize(
    ("code", "again"),
    [("TaskTimedOut", []), ("TaskDoesNotExist", []), ("InvalidToken", []), ("Throttling", [0])],
)
def test_a_closed_token_is_let_go_and_any_other_trouble_is_retried(play, code, again):
    def scene(stage, system):
        stage.failing["send_task_success"] = [code]
        assert (
            stage.deliver(stage.tasks, note("a", id="1", token="secret"), note("b", id="2", token="b"))
            == again
        )
        assert [one["taskToken"] for one in stage.answers] == ["b"]
        assert not any("secret" in line for line in stage.lines)

    play(scene)


def test_a_task_whose_send_failed_is_sent_at_its_next_delivery(play):
    def scene(stage, system):
        stage.failing["send_message_batch"] = ["InternalError"]
        task = note("a", id="1", token="t")
        assert stage.deliver(stage.tasks, task) == [0]
        assert stage.deliver(stage.tasks, task, receives=2) == [0]
        system.drain()
        assert stage.deliver(stage.tasks, task, receives=3) == []
        assert stage.answers == [{"taskToken": "t", "output": "1"}]

    play(scene)


def test_a_task_waits_in_its_queue_for_a_halted_actor(play):
    def scene(stage, system):
        enter = {"type": "Gate", "key": "g", "handler": "enter"}
        jam, task = (
            enter | {"args": {"jam": True}, "id": "jam", "token": "j"},
            enter | {"id": "2", "token": "t"},
        )
        assert stage.deliver(stage.tasks, jam, task) == [0, 1]
        assert (system.ticket(Gate, "g", "jam").receipt().status, stage.answers) == ("dead", [])
        assert stage.deliver(stage.tasks, task, receives=2, age=400) == [0]
        assert stage.backoffs == [[1, 1], [100]]

        system.skip(Gate, "g", "jam")
        system.drain()
        assert stage.deliver(stage.tasks, jam, task, receives=3) == []
        assert (stage.answers[0]["error"], stage.answers[0]["cause"][-6:]) == (
            "inturn.DeadLettered",
            "jammed",
        )
        assert stage.answers[1:] == [{"taskToken": "t", "output": '"in"'}]

    play(scene)


def test_wrong_tasks_are_failed_within_the_limits_of_a_cause(play):
    def scene(stage, system):
        refuse = {"type": "Pad", "key": "p", "handler": "refuse"}
        tasks = [
            refuse | {"id": "1", "token": "small"},
            refuse | {"id": "2", "token": "large", "args": {"size": 40_000}},
            refuse | {"token": "no id"},
            refuse | {"id": "3", "token": "long", "handler": "é" * 40_000},
            refuse | {"id": "4"},
            refuse | {"id": "5", "token": "t" * 2049},
        ]
        assert stage.deliver(stage.tasks, *tasks) == []
        answers = {one["taskToken"]: (one["error"], one["cause"]) for one in stage.answers}
        assert answers["small"] == ("no_thanks", '{"why":"x","short_by":"1.50"}')
        assert answers["large"] == ("no_thanks", "{}")
        assert answers["no id"][0] == answers["long"][0] == "inturn.InvalidValue"
        assert "needs an `id`" in answers["no id"][1]
        assert len(answers["long"][1].encode()) <= 32_768
        assert sorted(json.loads(one.args["body"])["id"] for one in system.dead_letters()) == ["4", "5"]

    play(scene)


APPROVE = {"type": "Desk", "key": "d", "handler": "approve", "id": "1", "token": "t"}


def test_a_task_waits_for_a_deferred_reply_as_long_as_its_queue_keeps_it(play):
    def scene(stage, system):
        age, receives = 0, 1
        while stage.deliver(stage.tasks, APPROVE, receives=receives, age=age):
            age, receives = age + stage.backoffs[-1][0], receives + 1
        assert receives < settings.MAX_RECEIVES * 0.9
        assert settings.RETENTION_SECONDS - 6 * 3600 <= age < settings.RETENTION_SECONDS - 3600
        (answer,) = stage.answers
        assert answer["error"] == "inturn.Timeout" and "same id" in answer["cause"]

        retry = APPROVE | {"token": "retry"}
        assert stage.deliver(stage.tasks, retry) == [0]
        system.ask(Desk.decide("d", "yes"))
        assert stage.deliver(stage.tasks, retry, receives=2) == []
        assert stage.answers[1:] == [{"taskToken": "retry", "output": '"yes"'}]

    play(scene)


def test_a_task_whose_id_names_a_cancelled_timer_fails_and_says_why(play):
    def scene(stage, system):
        first = system.send(Desk.remind("d"))
        system.ask(Desk.remind("d"))  # replaces the first timer
        (timer,) = first.receipt().sends
        stage.sleep(10)
        assert system.ticket(Desk, "d", timer.id).receipt().status == "dropped"
        assert stage.deliver(stage.tasks, APPROVE | {"id": timer.id}) == []
        assert stage.answers[0]["error"] == "inturn.InvalidValue"
        assert "inturn's own" in stage.answers[0]["cause"]

    play(scene)


def test_a_message_that_will_never_have_a_turn_fails_its_task_as_cancelled():
    message = Envelope("Desk", "d", "approve", "{}", 1, "1")
    assert _as_answer(message, ending_of(message, "dropped", "null")) == {
        "error": "inturn.Cancelled",
        "cause": "message '1' to Desk 'd' is a timer that was cancelled or replaced",
    }


@pytest.mark.parametrize(
    ("function", "denied", "events"),
    [
        ("queue", ["send_message_batch"], ["handed_back"]),
        (
            "queue",
            ["send_message_batch", "change_message_visibility_batch"],
            ["handed_back", "backoff_failed"],
        ),
        ("tasks", ["send_task_success"], ["handed_back"]),
        ("relay", ["send_message_batch"], ["handed_back"]),
    ],
)
def test_a_denied_call_is_counted_in_the_metric_that_has_an_alarm(play, function, denied, events):
    def scene(stage, system):
        stage.relay = Relay(stage, stage._cloud.settings)
        timer = wire.Pack(1, "n", "Pad", "p", [Envelope("Pad", "p", "note", "{}", 1, "1")])
        bodies = {"queue": note("a"), "tasks": note("a", id="1", token="t"), "relay": wire.dump(timer)}
        stage.failing = {call: ["AccessDenied"] for call in denied}
        assert stage.deliver(getattr(stage, function), bodies[function]) == [0]
        lines = [json.loads(line) for line in stage.lines]
        assert [(line["event"], line["call"]) for line in lines] == list(zip(events, denied, strict=True))
        for line in lines:
            assert (line["error"], line["Stack"], line["AwsErrors"]) == ("AccessDenied", "simulated", 1)
            assert line["_aws"]["CloudWatchMetrics"][0]["Metrics"] == [{"Name": "AwsErrors", "Unit": "Count"}]

    play(scene)
