"""Two runners on one file, stepped by hand with tiny limits and faults from a seed.

For a longer search: RUNNER_SEEDS=2000 pytest tests/faults/test_runner.py
"""

import contextvars
import json
import math
import os
import sqlite3

import pytest

from inturn.core.records import SECOND, Envelope
from inturn.core.turns import Turns
from inturn.engines.sqlite import database
from inturn.engines.sqlite.runner import Runner, Submission, Waves
from tests.faults.scripted import TYPES, Script, check_histories
from tests.sqlite.hooks import DiskError

SEEDS = int(os.environ.get("RUNNER_SEEDS", 40))
MOST_STEPS_TO_IDLE = 5000
LIMITS = {
    "CYCLE_BYTES": [0, 300, 1000, 5000, 10**6, 10**6],
    "ROWS_PER_STATEMENT": [1, 2, 1024],
    "MESSAGES_PER_QUEUE": [1, 3, 500],
    "MESSAGES_PER_ROUND": [1, 8, 2048],
    "TIMERS_PER_CYCLE": [1, 1000],
    "LONGEST_LINE": [1, 2, 1000],
    "MAILBOX_ROWS_PER_READ": [1, 3, 1000],
    "PAGE_BYTES": [100, 10**6, 10**6],
    "LARGEST_PAGE": [1, 3, 1000],
    "CACHED_ACTORS": [1, 1000],
}


class Process:
    """Does for a runner what the loop does, without threads."""

    def __init__(self, world):
        self.world, self.types = world, []
        # Without the engine's own write lock, so that the other process can write just before a transaction.
        self.db = sqlite3.connect(world.path, isolation_level=None, factory=database.Connection)
        self.db.execute("PRAGMA synchronous=OFF")
        self.turns = Turns(world.script.app._catalog, "store", lambda message, error: None)
        self.start()

    def start(self):
        self.jobs, self.threads = [], self.world.random.choice([1, 2, 32])
        self.runner = Runner(self.db, self.turns, self.world.clock, self.jobs.append, self.threads)
        self.runner.reset(self.types)

    def has_work(self):
        (last,) = self.db.execute("SELECT ifnull(max(seq), 0) FROM log").fetchone()
        return self.runner.next_time() <= self.world.now or (self.types and last != self.runner.last_written)

    def step(self, requests=()):
        try:
            return self.runner.run_cycle(requests)
        except DiskError:
            self.runner.reset(self.types)
            return None
        finally:
            assert len({job.address for job in self.jobs}) == len(self.jobs) <= self.threads
            plan = self.runner.schedule
            passed = self.db.execute("SELECT type, key FROM mailbox WHERE seq<=?", (plan.cursor,))
            assert {actor for actor in passed if actor[0] in self.types} <= plan.behind, (
                "a message is forgotten"
            )

    def finish_a_job(self):
        job = self.jobs.pop(self.world.random.randrange(len(self.jobs)))
        self.runner.job_finished(job, self.turns.take(job.record, job.entry.message, self.world.clock()))


class World:
    def __init__(self, script, path, system, faults):
        self.script, self.path, self.system, self.random = script, path, system, script.random
        self.now = 1_000_000 * SECOND
        kinds = ("error", "crash", "handover", "repeat", "waves")
        self.odds = {name: self.random.choice([0, 0.03, 0.2]) for name in kinds}
        self.odds["gap"] = self.random.choice([0, 0.2, 0.6])
        self.accepted, self.perhaps, self.revived = set(), set(), set()
        self.sent, self.errors, self.busy = [], [], []
        self.processes = [Process(self), Process(self)]
        self.hand_over()
        faults.before = {"BEGIN IMMEDIATE": self.before_a_transaction, "COMMIT": self.perhaps_fail}
        faults.after = {"COMMIT": self.perhaps_fail}  # it is durable, and nobody is told

    def before_a_transaction(self, db, parameters):
        for process in self.processes:
            if process.db is db:
                self.in_the_gap(process)
        self.perhaps_fail(db, parameters)

    def perhaps_fail(self, db, _):
        if any(process.db is db for process in self.processes) and self.happens("error"):
            raise DiskError

    def clock(self):
        self.now += self.random.choice([1, 1, 1, 100, 10_000])
        return self.now

    def happens(self, name):
        return self.random.random() < self.odds[name]

    def hand_over(self):
        """Blocking turns that are under way go on, and end late."""
        owners = {type: self.random.choice([0, 0, 1]) for type in TYPES}
        for index, process in enumerate(self.processes):
            process.types = [type for type in TYPES if owners[type] == index]
            process.runner.reset(process.types)

    def in_the_gap(self, process):
        if len(self.busy) == 1 and self.happens("gap"):
            other = self.processes[process is self.processes[0]]
            try:
                # The gap may be in the middle of a turn, which must neither see this nor swallow its errors.
                contextvars.Context().run(self.random.choice([lambda: self.call(other), self.operate]))
            except Exception as error:
                self.errors.append(error)

    def envelope(self, sender, *, need_id=False):
        if self.sent and self.happens("repeat"):
            id, message = self.random.choice(self.sent)
            if message_tag(message) in self.accepted:
                return Envelope(message.type, message.key, message.handler, message._args, self.now, id)
        plan = self.script.plan()
        message = plan.message(sender, plan.tag)
        id = f"id-{plan.tag}" if need_id or self.random.random() < 0.6 else ""
        envelope = Envelope(plan.type, plan.key, message.handler, message._args, self.now, id)
        if id:
            self.sent.append((id, message))
        if not need_id and self.random.random() < 0.05:
            plan.after = 0.3
            envelope.due = self.now + SECOND * 3 // 10
        return envelope

    def request(self, sender):
        sizes = [self.random.choice([1, 1, 2, 6]) for _ in range(self.random.randint(1, 3))]
        if self.happens("waves"):
            return Waves([[self.envelope("", need_id=True) for _ in range(size)] for size in sizes])
        return Submission([self.envelope(sender) for _ in range(sizes[0])], self.random.random() < 0.7)

    def call(self, process):
        # A caller that acts in another's gap is a sender of its own.
        requests = [self.request(f"caller {len(self.busy)}") for _ in range(self.random.randint(1, 2))]
        responses = self.step(process, requests)
        for index, request in enumerate(requests):
            waves = request.waves if isinstance(request, Waves) else [request.messages]
            if responses is None:
                self.perhaps.update(message_tag(message) for wave in waves for message in wave)
            elif isinstance(request, Submission):
                self.promise(request.messages, responses[index])
            else:
                assert all(start.settled for start in responses[index][:-1])
                for wave, start in zip(waves, responses[index], strict=False):
                    self.promise(wave, start.receipts)
                    if start.settled:
                        self.check_settled(wave)

    def promise(self, messages, receipts):
        for message, receipt in zip(messages, receipts, strict=True):
            self.accepted.add(message_tag(message))
            stored = self.system.ticket(*message.ref).receipt()
            assert stored.args["tag"] == message_tag(message)
            if receipt and receipt.status in ("done", "refused"):
                assert (stored.status, stored.turn) == (receipt.status, receipt.turn)

    def check_settled(self, wave):
        for message in wave:
            delayed_at = math.inf
            for depth, receipt in self.system.ticket(*message.ref).trace():
                if depth <= delayed_at:
                    is_delayed = depth and self.script.plans[receipt.args["tag"]].after is not None
                    delayed_at = depth if is_delayed else math.inf
                    assert is_delayed or receipt.status not in ("waiting", "dead"), "settled too soon"

    def step(self, process, requests=()):
        self.busy.append(process)
        try:
            return process.step(requests)
        finally:
            self.busy.pop()

    def operate(self):
        """Retry or skip one dead letter. False if there is none."""
        if dead := list(self.system.dead_letters()):
            letter = self.random.choice(dead)
            self.revived.add(letter.args["tag"])
            revive = self.random.choice([self.system.retry, self.system.retry, self.system.skip])
            revive(letter.type, letter.key, letter.id)
        return bool(dead)

    def act(self):
        process, draw = self.random.choice(self.processes), self.random.random()
        if draw < 0.25:
            self.call(process)
        elif draw < 0.3:
            self.operate()
        elif draw < 0.35:
            self.now += SECOND // 2
        elif draw < 0.5 and process.jobs:
            process.finish_a_job()
        elif self.happens("crash"):
            process.start()
            process.runner.starts_to_record = self.random.choice([0, 3, 50])
        elif self.happens("handover"):
            self.hand_over()
        elif process.has_work():
            self.step(process)

    def heal(self):
        """With no more faults, and a step only where a runner asks for one, everything must end."""
        self.odds = dict.fromkeys(self.odds, 0)
        for _ in range(MOST_STEPS_TO_IDLE):
            if working := [process for process in self.processes if process.has_work()]:
                self.step(self.random.choice(working))
            elif blocked := [process for process in self.processes if process.jobs]:
                self.random.choice(blocked).finish_a_job()
            elif (soonest := min(process.runner.next_time() for process in self.processes)) < math.inf:
                self.now = soonest
            elif not self.operate():
                return
        pytest.fail("the runners never came to rest")


def message_tag(message):
    args = message.args if isinstance(message, Envelope) else message._args
    return json.loads(args)["tag"]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_histories_fit_the_model_under_faults(seed, tmp_path, monkeypatch, limit, faults):
    script, path = Script(seed), str(tmp_path / "store.db")
    limit(**{name: script.random.choice(values) for name, values in LIMITS.items()})
    monkeypatch.setattr(database, "_SETTINGS", (*database._SETTINGS, "PRAGMA synchronous=OFF"))
    with script.app.open(path, run=False) as system:
        world = World(script, path, system, faults)
        try:
            for _ in range(60):
                world.act()
            world.heal()
        finally:
            for process in world.processes:
                process.db.close()
        assert world.errors == []
        status = system.status()
        assert (status.backlog, status.timers, status.stuck) == (0, 0, [])
        check_histories(script, system, world.accepted, world.perhaps, world.revived)
