"""Keys take turns fairly. Cycles are run by hand, on a clock that each turn moves, so only turns are counted."""

import sqlite3
from collections import Counter
from contextlib import ExitStack, closing

import pytest

import inturn
from inturn import Actor, handler
from inturn.core.records import SECOND, Envelope
from inturn.core.turns import Turns
from inturn.engines.sqlite.runner import Runner, Submission

SLOW, QUICK = SECOND // 1000, SECOND // 10_000
BACKLOG = 3000


class Job(Actor):
    @handler
    def work(self, number: int = 0) -> None:
        self.ctx.resources.note(self.key, number)

    @handler
    def split(self, depth: int) -> None:
        self.work()
        for _ in range(2 if depth else 0):
            self.send(Job.split(self.key, depth - 1))

    @handler
    def count_down(self, left: int) -> None:
        self.work()
        if left:
            self.send(Job.count_down(self.key, left - 1))

    @handler
    def pass_on(self, to: str) -> None:
        self.send(Job.work(to))


class World:
    """A file, the process that runs it, and another process that only stores messages."""

    def __init__(self, path, stack, turn_time):
        self.now, self.turn_time, self.turns, self.commits = SECOND, turn_time, [], []
        self.others_wait = False
        app = inturn.App(Job, resources=lambda: self)
        app.open(path, run=False).close()

        def runner(types):
            db = stack.enter_context(closing(sqlite3.connect(path, isolation_level=None)))
            db.execute("PRAGMA synchronous=OFF")
            turns = Turns(app._catalog, "store", print)
            made = Runner(db, turns, lambda: self.now, print, threads=1, others_wait=lambda: self.others_wait)
            made.reset(types)
            return made

        self.runner, self.other = runner(["Job"]), runner([])

    def note(self, key, number):
        self.turns.append((key, number))
        self.now += self.turn_time

    def request(self, messages, *, eager=True, due=0):
        return Submission([Envelope(m.type, m.key, m.handler, m._args, 1, due=due) for m in messages], eager)

    def store(self, messages, due=0):
        self.other.run_cycle([self.request(messages, due=due)])

    def cycle(self, *requests):
        responses = self.runner.run_cycle(requests)
        self.commits.append(len(self.turns))
        return responses

    def turns_until_committed(self, key):
        """How many turns in all have been taken when the first turn of `key` is committed."""
        for _ in range(1000):
            if (key, 0) in self.turns:
                return len(self.turns)
            self.cycle()
        raise AssertionError(f"{key} never had a turn")

    def finish(self):
        self.cycle()
        while self.runner.next_time() <= self.now:
            self.cycle()

    def numbers(self, key):
        return [number for each, number in self.turns if each == key]


@pytest.fixture(params=[SLOW, QUICK], ids=["slow turns", "quick turns"])
def world(request, tmp_path):
    with ExitStack() as stack:
        yield World(tmp_path / "store.db", stack, request.param)


def backlog(*keys, count=BACKLOG):
    return [Job.work(key, number) for key in keys for number in range(count)]


def test_an_ask_is_answered_in_the_next_cycle_however_long_the_backlog_is(world):
    world.store(backlog("hot") + [Job.work(f"other {n}") for n in range(BACKLOG)])
    ((receipt,),) = world.cycle(world.request([Job.work("quiet")]))
    assert receipt is not None
    assert len(world.turns) < BACKLOG / 10


@pytest.mark.parametrize("hot", [1, 10])
def test_a_message_that_is_stored_behind_hot_keys_does_not_wait_for_them(world, hot):
    keys = [f"hot {n}" for n in range(hot)]
    world.store([*backlog(*keys, count=BACKLOG // hot), Job.work("quiet")])
    assert world.turns_until_committed("quiet") < BACKLOG / 10
    world.finish()
    assert all(world.numbers(key) == [*range(BACKLOG // hot)] for key in keys)


def test_hot_keys_get_equal_shares(world):
    world.store(backlog("a", "b", "c", count=500))
    world.finish()
    counts = Counter()
    for key, _ in world.turns:
        counts[key] += 1
        assert counts[key] - min(counts[each] for each in "abc") <= 3


def test_every_key_has_a_turn_before_any_has_many(world):
    keys = [f"hot {n}" for n in range(300)]
    world.store(backlog(*keys, count=8))
    world.finish()
    assert {key for key, _ in world.turns[: 2 * len(keys)]} == set(keys)
    assert len(world.turns) == 8 * len(keys)


def test_the_keys_that_a_cycle_did_not_reach_come_first_in_the_next(world):
    keys = [f"hot {n}" for n in range(700)]  # more than a round takes
    world.store(backlog(*keys, count=2))
    world.finish()
    assert [key for key, number in world.turns if number == 0] == keys


@pytest.mark.parametrize("arrives", ["from another process", "as a send", "as a timer"])
def test_a_key_that_feeds_itself_lets_others_through(world, arrives):
    world.store([Job.split("hot", 40)])
    world.cycle()
    world.cycle()
    before = len(world.turns)
    message = Job.pass_on("sender", "quiet") if arrives == "as a send" else Job.work("quiet")
    world.store([message], due=world.now + 1 if arrives == "as a timer" else 0)
    assert world.turns_until_committed("quiet") - before < 600


def test_a_chain_of_sends_does_not_take_the_share_of_a_backlog(world):
    world.store([Job.count_down("chain", 900), *backlog("hot", count=900)])
    world.finish()
    first = Counter(key for key, _ in world.turns[:600])
    assert first["hot"] >= 200


def test_a_long_cycle_ends_when_somebody_waits_for_it(world):
    world.others_wait = True
    world.cycle(world.request(backlog("hot")))
    assert len(world.turns) < BACKLOG / 2
    world.finish()
    assert world.numbers("hot") == [*range(BACKLOG)]


def test_a_stream_of_asks_does_not_stop_a_backlog(world):
    world.store(backlog("hot"))
    for _ in range(3):
        before = len(world.numbers("hot"))
        world.cycle(world.request([Job.work(f"ask {n}") for n in range(50)]))
        assert len(world.numbers("hot")) > before


def test_quick_turns_in_bulk_share_few_commits(tmp_path):
    with ExitStack() as stack:
        world = World(tmp_path / "store.db", stack, SECOND // 100_000)
        world.cycle(world.request(backlog("a", "b")))
        assert world.commits == [2 * BACKLOG]
        world.store(backlog("a", "b"))
        world.finish()
        assert len(world.turns) == 4 * BACKLOG
        assert len(world.commits) <= 3


def test_keys_beyond_the_longest_line_wait_in_the_file_and_keep_their_order(world, limit):
    limit(LONGEST_LINE=10, MAILBOX_ROWS_PER_READ=10)
    keys = [f"key {n}" for n in range(50)]
    world.store(backlog(*keys, count=2))
    world.cycle(world.request([Job.work(keys[-1], 2)]))
    world.finish()
    assert world.numbers(keys[-1]) == [0, 1, 2]
    assert len(world.turns) == 101


def test_keys_and_messages_of_any_content_are_read_in_rounds(tmp_path):
    class Echo(Actor):
        text: str = ""

        @handler
        def add(self, text: str) -> None:
            self.text += text

    keys, texts = ["a", "a\0b", "a\0c", '"\\', "🙂"], ["x", "\0é" * 3000, "\n"]
    app = inturn.App(Echo)
    for times in (1, 2):
        with app.open(tmp_path / "store.db", run=False) as system:
            system.send_all(Echo.add(key, text) for key in keys for text in texts)
        with app.open(tmp_path / "store.db") as system:
            system.drain()
            assert {system.state(Echo, key).text for key in keys} == {"".join(texts) * times}


@pytest.mark.parametrize("stored", [False, True])
def test_bulk_turns_on_new_keys_take_few_sqlite_calls(tmp_path, stored):
    """Each call gives up the GIL, which a busy thread then keeps for 5 ms."""
    with ExitStack() as stack:
        world, statements = World(tmp_path / "store.db", stack, 0), []
        messages = [Job.work(f"key {n}") for n in range(4096)]
        if stored:
            world.store(messages)
        world.runner.db.set_trace_callback(lambda sql: statements.append(sql[:20]))
        world.cycle(*[] if stored else [world.request(messages)])
        assert len(world.turns) == len(messages)
        assert len(statements) < len(messages) / (64 if stored else 160)
