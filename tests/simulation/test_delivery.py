"""One delivery: its back-offs, its deadline, its commits, its parked mail, and what it logs."""

import json

import pytest

from inturn import Actor, App, IdConflict, InvalidValue, Refused, StoreError, Timeout, handler
from inturn.core.catalog import Catalog
from inturn.core.records import SECOND
from inturn.engines.aws.consumer.delivery import PARK_AFTER_RECEIVES
from inturn.engines.aws.dynamodb import items
from inturn.engines.aws.sqs import wire
from inturn.testing.simulation.cloud import SimulatedWorld
from tests.simulation.actors import ALWAYS, Diary, Log, outside
from tests.simulation.stage import Stage, kill


class Patient(Diary, max_attempts=500):
    pass


class Vault(Actor, max_attempts=1, on_failure="halt"):
    @handler(skippable=False)
    def keep(self, line: str) -> None:
        outside.meet(line)


class Picky(Diary):
    @handler
    def refuse(self) -> None:
        raise Refused("no")


@pytest.fixture
def stage(monkeypatch):
    """It also has the functions' log lines, and every request that was served."""
    stage = Stage(App(Diary, Log, Patient, Vault, Picky))
    stage.logged, stage.served = [], []
    log, on_call = SimulatedWorld.log, stage.cloud.network.on_call

    def keep_line(world, line):
        stage.logged.append(json.loads(line))
        if "AccessDenied" not in line:  # which the simulator takes for a fault of the engine
            log(world, line)

    monkeypatch.setattr(SimulatedWorld, "log", keep_line)
    stage.cloud.network.on_call = lambda call, outcome: (stage.served.append(call), on_call(call, outcome))
    yield stage
    stage.loop.close()


def requests(stage, operation):
    return [call.request for call in stage.served if call.operation == operation]


def events(stage, name):
    return [line for line in stage.logged if line["event"] == name]


def numbers(count):
    return [str(number) for number in range(count)]


# Failures and faults


def test_a_back_off_is_set_on_the_queue_and_an_early_delivery_costs_nothing(stage):
    outside.failing["x"] = ALWAYS
    stage.send(Patient.write("a", "x"), Patient.write("a", "y"))
    for _ in range(7):
        stage.wait(300)
        stage.deliver()
    record = stage.system._engine.actor("Patient", "a")
    for message in stage.cloud.mailbox.messages.values():
        stage.cloud.mailbox.hide(message, 1)
    stage.wait(0.001)
    stage.deliver()

    entries = requests(stage, "change_message_visibility_batch")[-1]["Entries"]
    assert [0 < entry["VisibilityTimeout"] <= 16 for entry in entries] == [True, True]
    assert stage.system._engine.actor("Patient", "a") == record
    assert (record.trouble.failures, record.trouble.starts, outside.runs["x"]) == (7, 0, 7)


def test_the_good_start_of_a_pack_is_committed_and_sent(stage):
    outside.failing["2"] = 1
    stage.system.send_all(Diary.tell("a", line, "b") for line in "123")
    stage.deliver()
    stage.deliver()
    assert (stage.lines("a"), stage.lines("b")) == (["1"], ["1.0"])
    stage.settle()
    assert stage.lines("b") == ["1.0", "2.0", "3.0"]


def test_another_message_under_an_id_of_the_same_delivery_is_a_conflict(stage):
    _, other = (stage.system.send(Diary.write("a", line), id="1") for line in "xy")
    assert stage.handed_back(stage.deliver()) == []
    assert (stage.lines("a"), outside.runs) == (["x"], {"x": 1})
    with pytest.raises(IdConflict):
        other.result()


@pytest.mark.parametrize(
    "script",
    [
        {"commit": ["conflict"]},
        {"commit": ["throttle", "lost_response", "lost_response"]},
        {"read": ["unprocessed_keys"] * 2},
        {"send": ["lost_response", "throttle", "throttle"]},
    ],
    ids=str,
)
def test_trouble_with_aws_loses_nothing_and_runs_no_handler_again(stage, script):
    stage.system.send_all(Diary.tell("a", line, "b") for line in "12")
    stage.deliver(**script)
    stage.settle()
    assert (stage.lines("a"), stage.lines("b"), outside.runs["1"]) == (["1", "2"], ["1.0", "2.0"], 1)


def test_a_caller_hears_of_a_pack_that_sqs_keeps_refusing(stage):
    with pytest.raises(StoreError, match="SQS kept refusing 1 of 1 packs: InternalError"):
        stage.call(lambda system: system.send(Diary.write("a", "x")), send=["partial_batch"] * 5)


def test_a_zombie_whose_pack_was_given_up_runs_it_after_its_successors_turn(stage):
    stage.send(Diary.write("a", "late"))
    zombie = stage.deliver(commit=["hold"], seconds_left=10**6)
    stage.outage()
    stage.call(lambda system: system.send(Diary.write("a", "next")))
    stage.deliver()
    stage.resume(zombie)
    assert stage.lines("a") == ["next", "late"]


def test_the_message_that_kills_its_process_says_so(stage):
    outside.deadly.add("killer")
    stage.send(Diary.write("a", "killer"))
    stage.settle()
    (dead,) = stage.system.dead_letters()
    assert dead.failure.error == "its process died or timed out 7 times while it ran"
    assert dead.failure.attempts == 7


def test_a_turn_that_cannot_be_committed_is_not_counted_as_a_crash(stage):
    stage.send(Diary.write("a", "x"))
    stage.deliver(seconds_left=1)
    for _ in range(10):
        stage.wait(300)
        assert stage.handed_back(stage.deliver(commit=[None, "denied"])) == ["x"]
    assert stage.system._engine.actor("Diary", "a").trouble is None
    stage.settle()
    assert stage.lines("a") == ["x"]


def test_a_message_that_breaks_every_commit_becomes_a_dead_letter(stage, monkeypatch):
    def dump_actor(actor, real=items.dump_actor):
        if "poison" in actor.record.state:
            raise TypeError
        return real(actor)

    monkeypatch.setattr(items, "dump_actor", dump_actor)
    monkeypatch.setattr(SimulatedWorld, "log", lambda world, line: None)
    stage.system.send_all([(line, Diary.write("a", line)) for line in ("before", "poison", "after")])
    stage.send(Diary.write("b", "other"))
    stage.deliver()
    assert stage.lines("b") == ["other"]
    for _ in range(20):
        stage.wait(300)
        if stage.cloud.mailbox.messages:
            stage.deliver()
    assert stage.lines("a") == ["before", "after"]
    assert [letter.id for letter in stage.system.dead_letters()] == ["poison"]


# Time


def test_no_turn_starts_near_the_deadline(stage):
    stage.send(Diary.write("a", "x"))
    assert (stage.handed_back(stage.deliver(seconds_left=29)), outside.runs) == (["x"], {})
    stage.settle()
    assert stage.lines("a") == ["x"]


def test_a_pack_that_outlasts_an_invocation_goes_on_where_it_stopped(stage):
    outside.slow.update(dict.fromkeys("xyz", 31))
    stage.system.send_all(Diary.tell("a", line, "b", 5) for line in "xyz")
    for done in ("x", "xy", "xyz"):
        stage.deliver(most=1)
        stage.wait(2)
        assert stage.lines("a") == list(done)
    bodies = [
        entry["MessageBody"] for one in requests(stage, "send_message_batch") for entry in one["Entries"]
    ]
    assert sum(len(wire.load(body).messages) for body in bodies) == 15


@pytest.mark.parametrize(("receives", "seconds"), [(0, 5), (1, 10)])
def test_groups_run_concurrently_unless_one_is_redelivered(stage, receives, seconds):
    outside.slow.update(a=5, b=5)
    stage.send(Diary.write("a", "a"), Diary.write("b", "b"))
    [*stage.cloud.mailbox.messages.values()][1].receives = receives
    start = stage.loop.now
    assert stage.handed_back(stage.deliver()) == []
    assert (stage.loop.now - start) // SECOND == seconds


def test_a_slow_turn_commits_by_itself(stage):
    stage.system.send_all(
        [Diary.write("a", "1"), Diary.write("a", "2"), Diary.block("a", "3"), Diary.write("a", "4")]
    )
    stage.deliver()
    assert [len(one["TransactItems"]) - 1 for one in requests(stage, "transact_write_items")] == [2, 1, 1]


# Parked mail


def test_parked_mail_leaves_the_queue_and_runs_in_order_after_a_retry(stage):
    dead, lines = kill(stage, Log.tell("a", "x", "b"), "x"), numbers(110)
    mail = [(line, Log.tell("a", line, "b")) for line in lines]
    stage.system.send_all([*mail, *mail[:3]])
    stage.settle()

    assert [sent.id for sent in stage.system.mail(Log, "a", 200)] == lines
    assert stage.system.ticket(Log, "a", "5").receipt().status == "waiting"
    status = stage.system.status()
    assert (status.backlog, status.dead_letters, [actor.key for actor in status.stuck]) == (110, 1, ["a"])

    stage.revive(dead)
    stage.deliver(send=["crash_before"])  # its redelivery must send again, and go on
    stage.send(Log.tell("a", "new", "b"))
    stage.settle()
    assert stage.lines("b", Log) == [f"{line}.0" for line in ("x", *lines, "new")]
    assert [receipt.turn for receipt in stage.system.history(Log, "a")] == list(range(2, 114))
    status = stage.system.status()
    assert (status.backlog, status.dead_letters, status.stuck) == (0, 0, [])


def test_two_retries_of_one_death_run_it_once_and_it_can_be_retried_again(stage):
    dead = kill(stage, Log.write("a", "x"), "x")
    stage.send(Log.write("a", "y"))
    outside.failing["x"] = ALWAYS
    stage.revive(dead)
    stage.revive(dead)
    stage.settle()
    assert (outside.runs["x"], bool(stage.system.describe(Log, "a").halted)) == (4, True)
    outside.fix()
    stage.revive(dead)
    stage.settle()
    assert stage.lines("a", Log) == ["x", "y"]
    assert [receipt.turn for receipt in stage.system.history(Log, "a", newest_first=True)] == [4, 3]


def test_the_stacks_code_decides_whether_a_message_may_be_skipped(stage):
    dead = kill(stage, Vault.keep("a", "x"), "x")
    stage.system._engine._catalog = Catalog([])  # a caller that does not know the handler
    stage.let_run()
    with pytest.raises(InvalidValue, match="may not be skipped"):
        stage.system.skip(Vault, "a", dead.id)
    assert stage.system.describe(Vault, "a").halted


def test_a_killer_among_parked_mail_is_found_without_a_crash_for_each_message(stage):
    dead = kill(stage, Log.write("a", "x"), "x")
    stage.system.send_all((line, Log.write("a", line)) for line in [*numbers(12), "killer"])
    stage.deliver()
    outside.deadly.add("killer")
    stage.revive(dead)
    stage.settle()
    assert [letter.id for letter in stage.system.dead_letters()] == ["killer"]
    assert outside.runs["killer"] == 9  # twice among the others, and then alone as often as its type allows


def test_mail_behind_a_long_failure_is_parked_before_sqs_gives_up_on_it(stage):
    outside.failing["1"] = ALWAYS
    stage.send(*(Patient.write("a", line) for line in "123"))
    for message in stage.cloud.mailbox.messages.values():
        message.receives = PARK_AFTER_RECEIVES
    stage.deliver(send=["crash_before"])
    stage.expire()
    assert stage.handed_back(stage.deliver()) == []
    assert len(stage.system.mail(Patient, "a")) == 3
    outside.fix()
    stage.settle()
    assert stage.lines("a", Patient) == ["1", "2", "3"]


def test_a_retry_that_nobody_takes_times_out_and_says_so(stage):
    dead = kill(stage, Log.write("a", "x"), "x")
    with pytest.raises(Timeout, match=r"could not retry .* in 300 s: the request was sent"):
        stage.system.retry(Log, "a", dead.id)


# Logs


def test_logs_and_metrics_count_turns_and_hold_no_arguments(stage):
    outside.failing["secret-2"] = ALWAYS
    messages = Picky.write("a", "secret-1"), Picky.refuse("a"), Picky.write("a", "secret-2")
    stage.system.send_all((f"id-{number}", message) for number, message in enumerate(messages))
    stage.wait(300)
    stage.settle()

    totals = {}
    for line in stage.logged:
        for directive in line.get("_aws", {}).get("CloudWatchMetrics", ()):
            assert (directive["Namespace"], directive["Dimensions"]) == ("inturn", [["Stack"]])
            assert line["Stack"] == stage.cloud.settings.stack
            for metric in directive["Metrics"]:
                totals[metric["Name"]] = totals.get(metric["Name"], 0) + line[metric["Name"]]
    assert totals.pop("MailboxAge") >= 300_000
    assert totals == {"Turns": 3, "Refusals": 1, "Failures": 2, "DeadLetters": 1}
    assert [(line["id"], line["error"]) for line in events(stage, "failure")] == [
        ("id-2", "RuntimeError")
    ] * 2
    assert "secret" not in str(stage.logged)


def test_each_death_is_reported_although_the_answer_to_its_commit_was_lost(stage):
    outside.failing["x"] = ALWAYS
    dead = stage.system.send(Vault.keep("a", "x"), id="1")
    stage.deliver(commit=["lost_response"] * 3)
    stage.settle()
    stage.revive(dead)
    stage.deliver(commit=[None, *["lost_response"] * 3])
    stage.settle()
    assert [line["id"] for line in events(stage, "dead_letter")] == ["1", "1"]
