"""A test for each rule of the runner, with cycles run by hand."""

import contextvars
import sqlite3
from contextlib import ExitStack, closing, suppress

import pytest

import inturn
from inturn.core.records import SECOND, Envelope
from inturn.core.turns import Turns
from inturn.engines.sqlite import database
from inturn.engines.sqlite.ownership import Ownership, OwnershipLost
from inturn.engines.sqlite.runner import Runner, Submission, Waves
from tests.sqlite.hooks import DiskError
from tests.sqlite.notes import Notes, committed


class Store:
    """A file, with a clock that only the test moves."""

    def __init__(self, path, stack):
        self.path, self.stack, self.now, self.during = path, stack, SECOND, {}
        self.app = inturn.App(Notes, resources=lambda: self.during)
        self.system = stack.enter_context(self.app.open(path, run=False))

    def notes(self, key="a"):
        return self.system.state(Notes, key).notes

    def envelope(self, message, id="", due=0):
        return Envelope(message.type, message.key, message.handler, message._args, self.now, id, due=due)


class Process:
    """A runner without threads. Making a new one stands for a restart after a crash."""

    def __init__(self, store, types=("Notes",)):
        self.store, self.jobs, self.at_launch = store, [], []
        db = sqlite3.connect(store.path, isolation_level=None, factory=database.Connection)
        self.db = store.stack.enter_context(closing(db))
        self.ownership = Ownership(self.db, store.app._catalog, store.path)
        store.stack.callback(self.ownership.unlock, self.ownership.types)
        self.turns = Turns(store.app._catalog, "store", lambda message, error: None)
        self.runner = Runner(
            self.db,
            self.turns,
            lambda: store.now,
            self.launch,
            threads=4,
            check_ownership=self.ownership.check,
        )
        self.runner.reset(types)

    def launch(self, job):
        self.jobs.append(job)
        self.at_launch.append(committed(self.store.path))

    def send(self, *messages, run=True, **fields):
        self.runner.run_cycle([Submission([self.store.envelope(m, **fields) for m in messages], run)])
        return self

    def work(self):
        """Run more jobs and cycles than any of these tests needs."""
        for _ in range(6):
            while self.jobs:
                job = self.jobs.pop()
                self.runner.job_finished(job, self.turns.take(job.record, job.entry.message, self.store.now))
            self.runner.run_cycle([])


@pytest.fixture
def store(tmp_path, faults):
    with ExitStack() as stack:
        yield Store(str(tmp_path / "store.db"), stack)


@pytest.fixture
def process(store):
    return Process(store)


def add(*notes):
    return [Notes.add("a", note) for note in notes]


# Exactly once


def test_a_stored_id_is_not_accepted_again(store, process):
    process.send(*add("1"), id="same").send(*add("1"), id="same")
    assert store.notes() == ["1"]


def test_an_id_that_comes_twice_in_one_cycle_is_accepted_once(store, process):
    process.send(*add("1", "1"), id="same")
    assert store.notes() == ["1"]


def test_a_stored_message_does_not_run_again_after_a_restart(store, process):
    process.send(*add("1"), run=False).work()
    Process(store).work()
    assert store.notes() == ["1"]


def test_a_timer_fires_once(store, process):
    process.send(*add("1"), due=2 * SECOND)
    store.now = 2 * SECOND
    process.work()
    assert store.notes() == ["1"]


def test_a_timer_that_another_process_adds_fires(store, process):
    process.work()
    Process(store, types=()).send(*add("1"), due=2 * SECOND)
    store.now = 2 * SECOND
    process.work()
    assert store.notes() == ["1"]


def test_a_message_that_is_stored_without_a_turn_runs_later(store, process):
    process.send(*add("1"), run=False).work()
    assert store.notes() == ["1"]


def test_a_message_that_another_process_stores_after_an_early_commit_runs(store, process, faults):
    other = Process(store, types=())

    def commit_early(ctx):
        faults.once_before("BEGIN IMMEDIATE", lambda: contextvars.Context().run(other.send, *add("2")))
        assert ctx.idempotency_key

    store.during["1"] = commit_early
    process.send(*add("1")).work()
    assert store.notes() == ["1", "2"]


# Order


def test_a_new_message_does_not_overtake_unread_ones(store, process, limit):
    # The first key fills the line, so the cycle does not read as far as the messages of "a".
    limit(MAILBOX_ROWS_PER_READ=1, LONGEST_LINE=1)
    Process(store, types=()).send(Notes.add("b", "0"), *add("1", "2"))
    process.send(*add("3")).work()
    assert store.notes() == ["1", "2", "3"]


def test_a_message_does_not_overtake_a_blocking_turn(store, process):
    process.send(Notes.add_slowly("a", "1"), *add("2")).work()
    assert store.notes() == ["1", "2"]


def test_a_retried_dead_letter_goes_before_the_messages_that_it_halted(store, process):
    store.during["1"] = lambda _: 1 / 0
    process.send(*add("1"), id="fails").send(*add("2", "3", "4"))
    store.system.retry(Notes, "a", "fails")
    process.work()
    assert store.notes() == ["1", "2", "3", "4"]


def test_a_wave_does_not_start_while_the_previous_one_runs(store, process):
    waves = [[store.envelope(Notes.add_slowly("a", "1"), "1")], [store.envelope(Notes.add("b", "2"), "2")]]
    (starts,) = process.runner.run_cycle([Waves(waves)])
    assert ([start.settled for start in starts], store.notes("b")) == ([False], [])


# Idempotency keys


def test_a_message_and_the_queue_behind_it_are_durable_before_its_idempotency_key_is_shown(store, process):
    seen = []
    store.during["1"] = lambda ctx: seen.append(ctx.idempotency_key and committed(store.path)["waiting"])
    process.send(*add("1", "2"))
    assert seen == [2]


def test_a_handler_cannot_hide_a_failed_early_commit(store, process, faults):
    def hide(ctx):
        faults.fail_next_commit()
        with suppress(DiskError):
            assert ctx.idempotency_key

    store.during["1"] = hide
    with pytest.raises(DiskError):
        process.send(*add("1"))


# Blocking turns and crashes


def test_a_blocking_turn_is_launched_after_its_message_and_its_start_are_committed(process):
    process.send(Notes.add_slowly("a", "1"))
    assert process.at_launch == [{"waiting": 1, "starts": 1}]


def test_no_second_job_starts_beside_one_whose_message_another_process_has_finished(store, process):
    process.send(Notes.add_slowly("a", "1"))
    Process(store).send().work()
    process.runner.reset(["Notes"])
    process.send(Notes.add_slowly("a", "2"))
    assert len(process.jobs) == 1
    process.work()
    assert store.notes() == ["1", "2"]


def test_a_late_job_does_not_undo_the_turns_of_another_process(store, process):
    process.send(Notes.add_slowly("a", "1"))
    Process(store).send(*add("2")).work()
    process.runner.reset(["Notes"])
    process.work()
    assert store.notes() == ["1", "2"]


def test_two_suspects_do_not_run_concurrently(store, process):
    process.send(Notes.add_slowly("a", "1"), Notes.add_slowly("b", "1"), run=False)
    assert [len(Process(store).send().jobs) for _ in range(3)] == [2, 2, 1]


def test_nothing_starts_during_the_last_start_of_a_job(store, process):
    process.send(Notes.add_slowly("a", "1"))
    for _ in range(process.turns.most_starts("Notes") - 1):
        process = Process(store).send()
    process.send(Notes.add("b", "2"))
    assert store.notes("b") == []
    store.now += SECOND
    process.work()
    assert (store.notes("a"), store.notes("b")) == (["1"], ["2"])


# Ownership


def test_a_type_has_one_owner_at_a_time(store, process):
    first, second = process.ownership, Process(store).ownership
    assert first.acquire(["Notes"]) == (["Notes"], False)
    assert second.acquire(["Notes"]) == ([], False)
    first.release(["Notes"])
    assert second.acquire(["Notes"]) == (["Notes"], False)


def test_a_process_that_has_lost_a_type_takes_no_turn(store, process):
    process.ownership.acquire(["Notes"])
    process.db.execute("UPDATE runners SET token='another process'")
    with pytest.raises(OwnershipLost):
        process.send(*add("1"))
    assert store.notes() == []
