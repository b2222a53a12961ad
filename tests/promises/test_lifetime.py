"""Pause, cancel, erase and prune on every engine.

Days must pass, so AWS is mostly the simulator, and the others have a clock that the test moves.
"""

import time
import zlib
from datetime import timedelta
from pathlib import Path

import pytest

from inturn import DeadLettered, Erased, InvalidValue, Refused, Timeout
from inturn.engines.postgres.database import ServerClock
from inturn.engines.sqlite.engine import SqliteEngine
from inturn.testing import Faults, Simulation
from tests.promises.deferring import Desk
from tests.promises.lifetime import Clerk, Gate, Person, Signup, Survey, app

SECRET = "planted-4711"
DAY = 86400


def table_bytes(sim):
    """Every value of every item, with the compressed ones unpacked."""
    partitions = sim._cloud.dynamodb._table.partitions.values()
    values = [value for items in partitions for item in items.values() for value in item.values()]
    return b" ".join(zlib.decompress(value["B"]) if "B" in value else str(value).encode() for value in values)


class Store:
    def __init__(self, system, sleep, contents):
        self.system, self._sleep, self.contents = system, sleep, contents

    def wait(self, seconds=0):
        self.system.drain(120)
        self._sleep(seconds)
        self.system.drain(120)

    def has(self, text):
        return text.encode() in self.contents()


@pytest.fixture(params=["file", "postgres", "aws"])
def on(request, tmp_path, monkeypatch):
    """Calls a function with a `Store`. The decorated function is the body of the test."""

    def on_a_file(body):
        ahead = [0]
        monkeypatch.setattr(SqliteEngine.clock, "now", lambda: time.time_ns() // 1000 + ahead[0])

        def sleep(seconds):
            ahead[0] += int(seconds * 10**6)

        def contents():
            files = (Path(f"{tmp_path}/store.db{suffix}") for suffix in ("", "-wal"))
            return b"".join(file.read_bytes() for file in files)

        with app.open(str(tmp_path / "store.db")) as system:
            body(Store(system, sleep, contents))

    def on_postgres(body):
        server, schema = request.getfixturevalue("postgres_server"), request.getfixturevalue("new_schema")()
        ahead, now = [0], ServerClock.now
        monkeypatch.setattr(ServerClock, "now", lambda clock: now(clock) + ahead[0])

        def sleep(seconds):
            ahead[0] += int(seconds * 10**6)

        def contents():
            tables = server.sql("SELECT tablename FROM pg_tables WHERE schemaname = %s", schema)
            everything = " UNION ALL ".join(f"SELECT t::text FROM {schema}.{name} t" for (name,) in tables)
            return str(server.sql(everything)).encode()

        with app.open(server.url(schema)) as system:
            body(Store(system, sleep, contents))

    def on_aws(body):
        sim = Simulation(app, seed=1, faults=Faults(kinds=[]))
        sim.run(
            lambda system: body(
                Store(system, lambda seconds: sim.sleep(seconds + 1), lambda: table_bytes(sim))
            ),
            allow_dead_letters=True,
        )

    return {"file": on_a_file, "postgres": on_postgres, "aws": on_aws}[request.param]


def statuses(system, cls=Person, key="a"):
    return [(receipt.turn, receipt.status) for receipt in system.history(cls, key)]


def test_pause_cancel_and_erase_on_a_file_and_on_the_emulator(system, a):
    waiting = system.send(Desk.request(a))
    system.pause(Desk, a)
    tickets = [system.send(Desk.note(a, text), id=text) for text in "xyz"]
    assert tickets[1].cancel()
    system.resume(Desk, a)
    tickets[2].result()
    assert [status for _, status in statuses(system, Desk, a)] == ["deferred", "cancelled", "done", "done"]
    system.erase(Desk, a)
    assert [status for _, status in statuses(system, Desk, a)] == ["erased"] * 4 + ["done"]
    with pytest.raises(Erased):
        waiting.result()


def test_a_paused_key_keeps_its_messages_and_timers_in_order(on, eventually):
    @on
    def _(store):
        system = store.system
        system.ask(Person.remind("a", "timer", 60))
        assert (system.pause(Person, "a"), system.pause(Person, "a")) == (True, False)
        tickets = [system.send(Person.note("a", text)) for text in "123"]
        store.wait(90)
        assert system.ask(Person.note("b", "other")) == "other"
        assert system.state(Person, "a").notes == []
        eventually(lambda: len(system.mail(Person, "a")) == 4)  # `drain` waits for nothing of a paused key
        assert [sent.args["text"] for sent in system.mail(Person, "a")] == ["1", "2", "3", "timer"]
        assert system.describe(Person, "a").paused
        assert [(actor.key, actor.paused, actor.halted) for actor in system.status().stuck] == [
            ("a", True, False)
        ]
        with pytest.raises(Timeout, match="it is paused"):
            tickets[0].result(0)
        assert (system.resume(Person, "a"), system.resume(Person, "a")) == (True, False)
        store.wait()
        assert system.state(Person, "a").notes == ["1", "2", "3", "timer"]
        assert system.status().stuck == []


def test_a_retry_at_a_paused_key_waits_for_the_resume(on):
    @on
    def _(store):
        system = store.system
        with pytest.raises(DeadLettered):
            system.ask(Gate.enter("a", "bad"), id="bad")
        later = system.send(Gate.enter("a", "good"))
        system.pause(Gate, "a")
        skipped = system.skip(Gate, "a", "bad")
        store.wait()
        assert skipped.receipt().status == "waiting"
        system.resume(Gate, "a")
        assert later.result() is None
        assert statuses(system, Gate) == [(2, "skipped"), (3, "done")]


@pytest.mark.parametrize("withdrawn", ["0", "4", "2", "130", "31420"])
def test_cancelled_messages_leave_the_others_in_order(on, withdrawn):
    @on
    def _(store):
        system = store.system
        system.pause(Person, "a")
        tickets = {text: system.send(Person.note("a", text), id=text) for text in "01234"}
        assert all(tickets[text].cancel() for text in withdrawn)
        system.send(Person.note("a", "5"), id="5")
        store.wait()
        left = [text for text in "012345" if text not in withdrawn]
        assert [sent.id for sent in system.mail(Person, "a")] == left
        assert system.status().backlog == len(left)
        system.resume(Person, "a")
        with pytest.raises(Refused, match="cancelled"):
            system.ask(Person.note("a", withdrawn[0]), id=withdrawn[0])
        store.wait()
        assert system.state(Person, "a").notes == left
        assert [ticket.cancel() for ticket in tickets.values()] == [text in withdrawn for text in tickets]


def test_a_cancelled_message_sends_its_then_and_a_workflow_goes_on(on):
    @on
    def _(store):
        system = store.system
        system.pause(Person, "a")
        system.send(Clerk.relay("c", "a", "note", "x"))
        run = system.send(Signup.run("w", "a", "x"))
        store.wait()
        assert [system.cancel(Person, "a", sent.id) for sent in system.mail(Person, "a")] == [True, True]
        assert run.result() == "cancelled"
        store.wait()
        assert system.state(Clerk, "c").heard == ["cancelled"]


def test_a_delayed_message_is_cancelled_for_good(on):
    @on
    def _(store):
        system = store.system
        assert system.send(Person.note("a", "x"), after=timedelta(days=50)).cancel()
        system.send(Person.note("a", "y"), id="y", after=60)
        assert system.cancel(Person, "a", "y", handler="note")
        system.ask(Person.note("a", "kept"))
        store.wait(40 * DAY)
        system.prune()
        store.wait(20 * DAY)
        assert system.state(Person, "a").notes == ["kept"]
        assert system.status().timers == 0


def test_what_may_not_be_cancelled(on):
    @on
    def _(store):
        system = store.system
        setter = system.send(Person.remind("a", "timer", 60))
        later = system.send(Person.note_later("a", "later", 70))
        later.result()
        system.pause(Person, "a")
        for ticket in (system.send(Person.credit("a")), system.send(Person.credit("a"), after=30)):
            with pytest.raises(InvalidValue, match="may not be skipped or cancelled"):
                ticket.cancel()
        for id in ("unknown", setter.receipt().sends[0].id, later.receipt().sends[0].id):
            with pytest.raises(InvalidValue, match="cancel"):
                system.cancel(Person, "a", id)
        system.resume(Person, "a")
        store.wait(90)
        assert system.state(Person, "a").notes == ["credit", "credit", "timer", "later"]


def test_after_an_erase_a_planted_text_is_nowhere(on):
    @on
    def _(store):
        system = store.system
        system.send_all(Person.note("b", f"other {n}") for n in range(30))
        system.send_all(Person.note("a", f"{SECRET} {n}") for n in range(120))
        system.send(Person.note("a", SECRET * 800), id="first")
        for call in ("note", "refuse", "fail", "request", "answer", "request"):
            system.send(Clerk.relay("c", "a", call, SECRET[::-1]))
            store.wait()
        system.send(Person.consult("a", "c", SECRET))
        system.send(Person.consult("a", "d", SECRET, fails=True))
        for seconds in (1, 500, 5000):  # one is dropped before the erase, and two come after it
            system.send(Person.remind("a", SECRET, seconds))
        system.send(Person.note_later("a", SECRET, 600))
        system.send(Person.fail("a", SECRET), id="twice")
        store.wait(5)
        system.retry(Person, "a", "twice")
        system.pause(Clerk, "e")  # so that a control runs its dead letter
        system.send(Person.consult("a", "e", SECRET, fails=True))
        store.wait()
        system.resume(Clerk, "e")
        store.wait()
        before = [receipt.id for receipt in system.history(Person, "a")]
        assert store.has(SECRET)

        system.erase(Person, "a")
        assert not store.has(SECRET)
        *history, last = system.history(Person, "a")
        assert [receipt.id for receipt in history] == before
        assert {(r.status, r.reply, r.failure, str(r.args)) for r in history} == {
            ("erased", None, None, "{}")
        }
        assert (last.handler, last.status) == ("inturn:erase", "done")
        with pytest.raises(Erased):
            system.ask(Person.note("a", SECRET * 800), id="first")
        store.wait(6000)
        assert not store.has(SECRET)
        assert (system.state(Person, "a").notes, system.describe(Person, "a").timers) == ([], {})
        assert system.state(Clerk, "c").heard == ["done", "no", "done", "done", "erased", "erased"]
        assert sorted(letter.key for letter in system.dead_letters()) == ["d", "e"]
        assert len(system.state(Person, "b").notes) == 30
        assert system.ask(Person.note("a", "new")) == "new"


def test_a_reply_on_its_way_arrives_and_is_not_kept(on):
    @on
    def _(store):
        system = store.system
        system.pause(Person, "a")
        system.ask(Clerk.relay("c", "a", "note", SECRET[::-1]))
        system.pause(Clerk, "c")
        store.wait()
        system.resume(Person, "a")
        store.wait()
        system.erase(Person, "a")
        system.resume(Clerk, "c")
        store.wait()
        system.erase(Person, "a")  # a file is written anew only by an erase
        assert (system.state(Clerk, "c").heard, store.has(SECRET)) == (["done"], False)


def test_a_running_workflow_refuses_the_erase(on):
    @on
    def _(store):
        system = store.system
        run = system.send(Signup.run("w", "a", SECRET))
        store.wait()
        with pytest.raises(InvalidValue, match="has a run under way"):
            system.erase(Signup, "w")
        assert system.ask(Signup.cancel("w")) is True
        assert run.receipt().refusal.code == "cancelled"
        system.erase(Signup, "w", "never used")
        store.wait(700)
        assert not store.has(SECRET)
        assert list(system.keys(Signup)) == ["w"]
        again = system.send(Signup.run("w", "a", "x"))
        system.send(Signup.go("w", "on"))
        assert again.result() == "on"


def test_an_ended_run_keeps_no_copy_of_an_erased_key(on):
    @on
    def _(store):
        run = store.system.send(Survey.run("w", "a"))
        store.wait()
        store.system.send(Person.answer("a", SECRET))
        assert run.result() == len(SECRET)
        store.system.erase(Person, "a")
        assert not store.has(SECRET)


def test_an_erase_does_not_pass_waiting_messages(on):
    @on
    def _(store):
        system = store.system
        system.send(Gate.enter("a", f"bad {SECRET}"))
        waiting = system.send(Gate.enter("a", SECRET))
        store.wait()
        with pytest.raises(InvalidValue, match="is halted, and has messages waiting"):
            system.erase(Gate, "a")
        assert waiting.cancel()
        system.erase(Gate, "a")
        assert not store.has(SECRET)
        assert system.ask(Gate.enter("a", "good")) is None


def test_an_erase_does_not_resume_a_paused_key(on):
    @on
    def _(store):
        system = store.system
        system.ask(Person.note("a", "old"))
        system.pause(Person, "a")
        system.erase(Person, "a")
        ticket = system.send(Person.note("a", "new"))
        store.wait()
        assert (system.describe(Person, "a").paused, ticket.receipt().status) == (True, "waiting")
        assert system.resume(Person, "a")
        ticket.result()
        assert system.state(Person, "a").notes == ["new"]


def test_prune_removes_old_turns_and_their_ids(on):
    @on
    def _(store):
        system = store.system
        system.send_all((f"n{n}", Person.note("a", f"old {n}")) for n in range(300))
        system.send(Person.fail("a", "old"), id="dead")
        system.send(Person.remind("a", "old", 60))
        system.send(Person.remind("a", "old", 90 * DAY))
        system.send(Person.remind("a", "fired", 120))
        relay = system.send(Clerk.relay("c", "a", "note", "dlo"))
        store.wait(200)
        system.skip(Person, "a", "dead")
        store.wait(29 * DAY)
        system.ask(Person.note("a", "new"), id="new")
        assert system.prune() == {"Person": 0}
        store.wait(2 * DAY)
        state = system.state(Person, "a").notes
        assert system.prune(Person) == {"Person": 307}
        assert system.prune() == {"Person": 0}
        assert statuses(system) == [(308, "done")]
        assert [receipt.id for receipt in system.history(Person, "a", newest_first=True)] == ["new"]
        assert (system.describe(Person, "a").pruned, system.state(Person, "a").notes) == (307, state)
        assert [system.ticket(Person, "a", id).receipt() for id in ("n0", "dead")] == [None, None]
        assert relay.settled() is None
        assert [receipt.handler for _, receipt in relay.trace()] == ["relay"]
        assert [receipt.handler for receipt in system.history(Clerk, "c")] == ["relay", "hear"]
        assert system.ask(Person.note("a", "again"), id="n0") == "again"
        store.wait(70 * DAY)
        assert system.prune() == {"Person": 2}
        assert statuses(system) == []
        system.ask(Person.note("a", "last"))
        assert statuses(system) == [(310, "done")]
        assert system.state(Person, "a").notes[-3:] == ["new", "again", "last"]


def test_prune_keeps_what_is_still_needed(on):
    @on
    def _(store):
        system = store.system
        system.pause(Clerk, "paused")
        needed = {
            "dead": Person.fail("dead", "x"),
            "timer": Person.remind("timer", "x", 50 * DAY),
            "delayed": Person.tell("delayed", "c", 50 * DAY),
            "parked": Person.tell("parked", "paused"),
        }
        for key, message in needed.items():
            system.send_all([Person.note(key, "before"), message, Person.note(key, "after")])
        store.wait()
        store.wait(40 * DAY)
        assert system.prune() == {"Person": 4}
        assert {key: statuses(system, key=key)[0][0] for key in needed} == dict.fromkeys(needed, 2)
        with pytest.raises(InvalidValue, match="give its class `retain=`"):
            system.prune(Clerk)


def test_a_prune_passes_over_a_pending_reply(on):
    @on
    def _(store):
        system = store.system
        system.send(Person.request("a", SECRET), id="request")
        ticket = system.ticket(Person, "a", "request")
        for _ in range(2):
            store.wait(31 * DAY)
            system.ask(Person.note("a", "young"))
            assert system.prune() == {"Person": 1}
            assert [each.turn for each in system.history(Person, "a")] == [system.describe(Person, "a").turns]
            assert (receipt := ticket.receipt()) and receipt.status == "deferred"
        system.send(Person.request("a", SECRET), id="request")
        system.ask(Person.answer("a", "at last"))
        assert (ticket.result(), system.describe(Person, "a").turns) == ("at last", 4)
        store.wait(31 * DAY)
        assert (system.prune(), ticket.receipt()) == ({"Person": 2}, None)


def skip_a_dead_tick(store):
    store.system.ask(Person.fail_yearly("a", SECRET))
    store.wait(366 * DAY)
    for letter in list(store.system.dead_letters()):
        store.system.skip(Person, "a", letter.id)
    store.wait()
    assert statuses(store.system)[-1][1] == "skipped"


def test_a_series_goes_on_after_its_dead_tick_is_skipped_and_pruned(on):
    @on
    def _(store):
        skip_a_dead_tick(store)
        store.wait(31 * DAY)
        store.system.prune()
        store.wait(366 * DAY)
        assert statuses(store.system)[-1][1] == "dead"


def test_an_erase_covers_the_tick_after_a_dead_one_that_was_skipped(on):
    @on
    def _(store):
        skip_a_dead_tick(store)
        store.system.erase(Person, "a")
        store.wait(366 * DAY)
        assert not store.has(SECRET)


def test_a_repeated_id_does_not_run_a_pruned_send_again(on):
    @on
    def _(store):
        system = store.system
        system.send(Clerk.relay("c", "a", "note", "x"), id="pay")
        store.wait()
        store.wait(40 * DAY)
        assert system.prune() == {"Person": 1}
        system.send(Clerk.relay("c", "a", "note", "x"), id="pay")
        store.wait()
        assert (system.state(Person, "a").notes, system.state(Clerk, "c").heard) == (["x"], ["done"])


def test_an_erase_after_a_prune_leaves_no_copy_with_a_sender(on):
    @on
    def _(store):
        system = store.system
        system.send(Clerk.relay("c", "a", "note", SECRET[::-1]), id="relay")
        system.send(Person.consult("a", "c", SECRET))
        store.wait()
        store.wait(40 * DAY)
        assert system.prune() == {"Person": 3}
        system.erase(Person, "a")
        assert not store.has(SECRET)
        system.send(Clerk.relay("c", "a", "note", SECRET[::-1]), id="relay").settled(20)
        store.wait()
        assert (system.state(Person, "a").notes, system.state(Clerk, "c").heard) == ([], ["done"])


def test_an_erase_does_not_give_up_a_dead_letter_that_may_not_be_skipped(on):
    @on
    def _(store):
        system = store.system
        system.send(Person.pay("a"), id="pay")
        system.send(Person.note("a", "ready"))
        store.wait()
        with pytest.raises(InvalidValue, match="Retry it until it has run"):
            system.erase(Person, "a")
        assert sorted(one.status for one in system.history(Person, "a")) == ["dead", "done"]
        system.retry(Person, "a", "pay")
        store.wait()
        system.erase(Person, "a")
        assert system.state(Person, "a").notes == []


def test_a_repeated_wave_does_not_wait_for_a_pruned_send(on):
    @on
    def _(store):
        waves = [[("pay", Clerk.relay("c", "a", "note", "x"))]]
        assert [answer.status for answer in store.system.run_waves(waves)] == ["done"]
        store.wait(40 * DAY)
        assert store.system.prune() == {"Person": 1}
        assert [(one.status, one.replayed) for one in store.system.run_waves(waves)] == [("done", True)]


def test_a_skipped_message_keeps_its_error_until_it_is_erased(on):
    @on
    def _(store):
        system = store.system
        ticket = system.send(Person.fail("a", SECRET), id="fail")
        store.wait(600)
        died_of = ticket.receipt().failure
        with pytest.raises(DeadLettered, match=f"skipped by an operator. It had failed with .*{SECRET}"):
            system.skip(Person, "a", "fail").result()
        assert (ticket.receipt().failure.original, SECRET in died_of.traceback) == (died_of, True)
        store.wait()
        system.erase(Person, "a")
        assert (ticket.receipt().failure, store.has(SECRET)) == (None, False)


def test_a_dead_letter_names_its_then_however_often_it_dies(on):
    @on
    def _(store):
        system = store.system
        system.send(Person.consult("a", "c", "refund", True))
        store.wait()
        (letter,) = system.history(Clerk, "c")
        then = {"type": "Person", "key": "a", "id": letter.sends[0].id, "handler": "note"}
        for _ in range(3):
            (letter,) = system.history(Clerk, "c")
            assert (letter.status, letter.as_dict()["then_sent"]) == ("dead", then)
            system.retry(Clerk, "c", letter.id)
            store.wait()
        assert system.state(Person, "a").notes == ["refund"]


def test_an_erase_does_not_send_a_then_that_was_sent_already(on):
    @on
    def _(store):
        system = store.system
        system.send_all([Clerk.relay("c", "a", "note", "x"), Person.consult("b", "dies", "refund", True)])
        store.wait()
        system.erase(Person, "a")
        system.erase(Clerk, "dies")
        store.wait()
        assert (system.state(Clerk, "c").heard, system.state(Person, "b").notes) == (["done"], ["refund"])
        assert list(system.dead_letters()) == []
