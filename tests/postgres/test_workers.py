"""Several workers on one store: order, leases, lost answers, and what must not slow them."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import psycopg
import pytest

from inturn import App, InturnError, StoreError
from inturn.engines.postgres import limits
from inturn.engines.postgres.database import Database
from inturn.engines.postgres.rows import shard_of
from scripts.postgres import Server
from tests.postgres import actors
from tests.postgres.actors import SHORT_LEASES, Book, Purse, app


def outcome(function, *arguments, **keywords):
    """What it returns or raises."""
    try:
        return function(*arguments, **keywords)
    except InturnError as error:
        return error


def has(ticket, seconds=10):
    """Whether the message has its reply in time."""
    return not isinstance(outcome(ticket.result, seconds), InturnError)


def notes(system, key="a"):
    return system.state(Book, key).notes


def test_crossing_transfers_of_several_workers_neither_deadlock_nor_get_lost(server, url, system, sender):
    def pay(number):
        caller, (one, other) = callers[number % 3], ("ab", "ba", "bc", "ca")[number % 4]
        caller.ask(Purse.pay(one, other, number))

    with app.open(url) as second, ThreadPoolExecutor(12) as pool:
        callers = system, second, sender
        list(pool.map(pay, range(240)))
        system.drain()
    assert sum(purse.balance for purse in system.states(Purse)) == 0
    assert sum(status.turns for status in system.describe_all(Purse)) == 480
    assert "deadlock detected" not in server.log


def test_a_long_line_is_run_in_order_while_more_arrives(server, url, schema, sender, limit, eventually):
    limit(FIRST_MESSAGES=4, MOST_MESSAGES=4)
    with app.open(url) as system:
        system.pause(Book, "a")
        system.send_all(Book.add("a", str(n)) for n in range(60))
        eventually(lambda: not server.sql(f"SELECT 1 FROM {schema}.inbox"))
    sender.resume(Book, "a")
    sender.send(Book.add("a", "60"))  # the next worker's first cycle meets it, and the start of the line
    with app.open(url) as system:
        for n in range(61, 65):
            system.ask(Book.add("a", str(n)))
        assert notes(system) == [str(n) for n in range(65)]


def test_a_send_does_not_overtake_one_that_another_worker_has_just_committed(
    url, system, gate, limit, eventually
):
    """This worker holds b from the start. Then another takes a turn of `middle`, whose send to b goes to the inbox."""
    limit(SLOW_TURN=60, LONGEST_CYCLE=60)
    assert len({shard_of(key) for key in ("b", "middle")}) == 2
    with app.open(url) as other, ThreadPoolExecutor() as pool:
        asked = pool.submit(system.ask, Book.tell_via("b", "middle", "b", "second", "gate"))
        eventually(lambda: actors.entered)
        other.ask(Book.tell("middle", "b", "first"))
        gate.set()
        asked.result()
        system.drain()
    assert notes(system, "b") == ["first", "second"]


@pytest.mark.parametrize("handler", ["slow", "awaited", "plain"])
def test_no_transaction_is_open_during_a_slow_handler_and_no_other_worker_takes_its_key(
    server, url, gate, limit, eventually, handler
):
    limit(SLOW_TURN=0.05)
    neighbour = next(key for n in range(1000) if shard_of(key := str(n)) == shard_of("a"))
    with app.open(url) as one:
        first = one.send(getattr(Book, handler)("a", "gate"))
        eventually(lambda: actors.entered)
        with app.open(url) as other:
            try:
                second = other.send(Book.add("a", "second"))
                assert has(other.send(Book.add(neighbour, "x")))
                old = "SELECT 1 FROM pg_stat_activity WHERE datname = 'postgres' AND xact_start < %s"
                now = datetime.now(UTC)
                eventually(lambda: not server.sql(old, now))
                assert (actors.entered, second.receipt().status) == (["gate"], "waiting")
            finally:
                gate.set()
            assert (first.result(), second.result()) == (1, 2)
    assert actors.entered == ["gate"]  # every job that was launched has ended by now


def test_a_message_is_durable_before_its_handler_sees_its_idempotency_key(
    system, sender, gate, limit, eventually
):
    limit(SLOW_TURN=60)
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(system.ask, Book.show_key("a", "gate"), "pay")
        eventually(lambda: actors.entered)
        stored = sender.ticket(Book, "a", "pay").receipt()
        gate.set()
    assert (stored and stored.status, len(asked.result()), actors.entered) == ("waiting", 32, ["gate"])


def test_keys_past_the_threads_wait_for_a_place(url):
    with app.open(url, threads=2) as system:
        system.send_all(Book.slow(str(n % 20), "") for n in range(40))
        system.drain()
        assert [len(book.notes) for book in system.states(Book)] == [2] * 20


def test_a_key_whose_jobs_never_stop_can_be_paused(system, limit):
    limit(LONGEST_CYCLE=60)  # a cycle that ran out of time would leave a gap between two jobs
    system.ask(Book.for_ever("a"))
    assert outcome(system.pause, Book, "a", timeout=5) is True
    (waiting,) = system.mail(Book, "a")
    assert outcome(system.cancel, Book, "a", waiting.id) is True  # its handler has not started


@pytest.mark.parametrize("handler", ["slow", "plain"])
def test_a_frozen_worker_loses_its_keys_and_cannot_commit_late(
    url, sender, start_worker, tmp_path, eventually, handler
):
    gate, frozen = tmp_path / "gate", start_worker()
    ticket = sender.send(getattr(Book, handler)("a", str(gate)))
    eventually((tmp_path / "gate.entered").exists)
    frozen.send_signal(signal.SIGSTOP)
    with app.open(url) as system:
        assert has(ticket, 15)
        system.ask(Book.add("a", "later"))
    gate.touch()
    frozen.send_signal(signal.SIGCONT)
    assert has(sender.send(Book.slow("a", str(gate))), 15)  # it goes on working
    assert notes(sender) == [f"by {os.getpid()}", "later", f"by {frozen.pid}"]


def test_a_handler_that_stops_all_threads_for_longer_than_a_lease_ends(url, sender, limit, monkeypatch):
    limit(LEASE=0.2, SLOW_TURN=60)  # as if it held the GIL, so that the pulse cannot end its transaction
    monkeypatch.setattr(actors, "wait_at", lambda gate: time.sleep(0.4))
    ticket = sender.send(Book.plain("a", ""))
    with app.open(url):
        assert has(ticket)


def test_the_default_lease_ends_within_15_seconds():
    assert limits.LEASE + 2 * limits.BEAT_EVERY + limits.LONGEST_POLL < 15


def test_a_message_that_kills_its_process_becomes_a_dead_letter(sender, start_worker):
    ticket = sender.send(Book.die("a"))
    other = sender.send(Book.add("b", "innocent"))
    for _ in range(14):
        worker = start_worker("0.05")
        while worker.poll() is None and ticket.receipt().status == "waiting":
            time.sleep(0.02)
        if ticket.receipt().status != "waiting":
            break
    assert ticket.receipt().status == "dead"
    assert ("its process died" in ticket.receipt().failure.error, other.result()) == (True, 1)


def test_timers_and_leases_follow_the_servers_clock(url, monkeypatch, limit, gate, eventually):
    limit(**SHORT_LEASES)
    began, real = datetime.now(UTC), time.time_ns
    with app.open(url) as one:
        one.ask(Book.remind("b", 600))
        first = one.send(Book.slow("a", "gate"))
        eventually(lambda: actors.entered)
        monkeypatch.setattr(time, "time_ns", lambda: real() + 3600 * 10**9)
        with app.open(url) as ahead:
            ticket = ahead.send(Book.add("b", "now"))
            ahead.send(Book.add("a", "second"))
            assert ticket.result() == 1
            assert ticket.receipt().at - began < timedelta(minutes=5)
            gate.set()
            assert (first.result(), actors.entered, notes(ahead, "b")) == (1, ["gate"], ["now"])


@pytest.fixture
def lose_an_answer(monkeypatch):
    """The next commit that has this text succeeds, but its connection breaks before the answer."""
    call, texts = Database.call, []

    def breaking(self, db, function, request, before="", after=""):
        answer = call(self, db, function, request, before, after)
        if "COMMIT" in after and texts and texts[0] in repr(request):
            texts.clear()
            db.close()
            raise psycopg.OperationalError("the connection is lost")
        return answer

    monkeypatch.setattr(Database, "call", breaking)
    yield texts.append
    assert not texts


@pytest.mark.parametrize("handler", ["plain", "slow"])
def test_a_commit_whose_answer_is_lost_is_looked_up(system, gate, lose_an_answer, handler):
    gate.set()
    lose_an_answer(handler)
    with_no_ids = [getattr(Book, handler)("a", "gate"), Book.add("a", "next")]
    assert (outcome(system.send_all, with_no_ids), outcome(system.drain, 10)) == (2, None)
    assert (notes(system), actors.entered) == ([f"by {os.getpid()}", "next"], ["gate"])


def test_a_job_whose_lease_was_committed_without_an_answer_still_runs(system, lose_an_answer):
    lose_an_answer("starts")
    assert has(system.send(Book.slow("a", "")), 5)


def test_an_operation_whose_answer_is_lost_is_looked_up(system, lose_an_answer):
    lose_an_answer("paused")
    assert outcome(system.pause, Book, "a") is True


def test_a_message_leaves_its_line_with_its_turn(system):
    system.ask(Book.slow("a", ""))
    assert system.mail(Book, "a") == []


def test_calls_go_on_after_a_restart_of_the_server(postgres_server):
    with Server(fsync="off") as server, app.open(server.url()) as system, ThreadPoolExecutor() as pool:
        assert system.ask(Book.add("a", "before")) == len(notes(system)) == 1
        server.stop()
        calls = [pool.submit(notes, system, "b"), pool.submit(system.ask, Book.add("a", "during"))]
        server.start()
        assert [call.exception() or call.result() for call in calls] == [[], 2]


def test_a_server_that_stays_away_gives_callers_an_error(server, schema, limit):
    limit(RECONNECT_FOR=0.2)
    server.sql(f"CREATE DATABASE {schema}")
    with app.open(server.url(database=schema)) as system:
        server.sql(f"DROP DATABASE {schema} WITH (FORCE)")
        with pytest.raises(StoreError, match="send it again with the same id"):
            system.send(Book.add("a", "x"))
        with pytest.raises(StoreError, match="cannot use postgresql://inturn@"):
            notes(system)


def test_it_works_through_pgbouncer_where_nobody_is_woken(server, bouncer, schema):
    url = bouncer.url(schema)
    with app.open(url), app.open(url), app.open(url, run=False) as sender:
        for n in range(8):  # psycopg would prepare a statement at its sixth use
            sender.send(Book.tell("a", "b", str(n))).settled()
        assert sender.ask(Book.slow("b", "")) == 9
        assert sender.pause(Book, "b")
        with bouncer.connect() as db:
            for _ in range(8):
                sender.send(Book.add("c", "x"), within=db).result()
            asked = "SELECT current_setting('search_path'), (SELECT count(*) FROM pg_listening_channels())"
            assert {db.execute(asked, prepare=False).fetchone() for _ in range(20)} == {
                ('"$user", public', 0)
            }


def test_an_acknowledgement_waits_for_the_disk_whatever_the_server_says(server, url, schema):
    lax = f"{url}&options=-c%20synchronous_commit%3Doff%20-c%20default_transaction_isolation%3Dserializable"
    with app.open(lax) as system:
        server.sql(
            f"CREATE TABLE {schema}.seen (setting text); CREATE FUNCTION {schema}.see() RETURNS trigger AS "
            f"$$ BEGIN INSERT INTO {schema}.seen VALUES (current_setting('synchronous_commit')); RETURN NULL; END $$ "
            "LANGUAGE plpgsql; "
            + "".join(
                f"CREATE CONSTRAINT TRIGGER see AFTER INSERT ON {schema}.{table} INITIALLY DEFERRED FOR EACH ROW "
                f"EXECUTE FUNCTION {schema}.see();"
                for table in ("inbox", "receipts", "operations")
            )
        )
        system.ask(Book.add("a", "asked"))
        system.send(Book.add("a", "sent")).result()
        with server.connect(options="-c synchronous_commit=off") as db:
            system.send(Book.add("a", "within"), within=db).result()
        system.pause(Book, "a")
    assert server.sql(f"SELECT setting, count(*) FROM {schema}.seen GROUP BY 1") == [("on", 6)]


def test_a_repeat_is_not_acknowledged_before_the_standby_has_the_first(server, url, sender, eventually):
    def waiting():
        return [pid for (pid,) in server.sql("SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep'")]

    def require(standby):
        server.sql(f"ALTER SYSTEM SET synchronous_standby_names = '{standby}'")
        server.sql("SELECT pg_reload_conf()")

    def waits(system, id, **options):
        sent = pool.submit(system.send, Book.add("a", "x"), id, **options)
        eventually(lambda: sent.done() or waiting())
        for pid in (found := waiting()):  # the commit then counts here, although no standby has it
            server.sql("SELECT pg_cancel_backend(%s)", pid)
        sent.result()
        return bool(found)

    with app.open(url, run=False) as other, server.connect() as db, ThreadPoolExecutor() as pool:
        require("absent")
        try:
            first = next(id for id in map(str, range(1000)) if waits(sender, id))  # once the setting counts
            assert (waits(other, first), waits(other, first, within=db)) == (True, True)
        finally:
            require("")


def test_a_paused_backlog_far_timers_and_dead_letters_are_not_read_for_other_keys(
    server, url, schema, eventually
):
    def rows_read():
        """Counts are reported when their connection ends, at the latest."""
        eventually(
            lambda: not server.sql("SELECT 1 FROM pg_stat_activity WHERE application_name = %s", schema)
        )
        sql = (
            "SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables WHERE schemaname = %s) + "
            "(SELECT sum(idx_tup_fetch) FROM pg_stat_user_indexes WHERE schemaname = %s)"
        )
        return server.sql(sql, schema, schema)[0][0]

    url += f"&application_name={schema}"
    neighbours = [key for n in range(2000) if shard_of(key := str(n)) == shard_of("a")][:5]
    with app.open(url) as system:
        system.pause(Book, "a")
        system.send_all(Book.add("a", "waits") for _ in range(3000))
        system.send_all(Book.remind(f"far {n}", 10**6) for n in range(1000))
        system.send_all(Book.fail(f"dead {n}") for n in range(300))
        system.drain()
        eventually(lambda: not server.sql(f"SELECT 1 FROM {schema}.inbox"))
    before = rows_read()
    with app.open(url) as system:
        for key in neighbours:
            system.send(Book.add("a", "one more"))
            system.send(Book.tell(key, neighbours[0], "x")).settled()
    assert rows_read() - before < 1000


def test_an_idle_worker_makes_at_most_five_queries_a_second(url, monkeypatch):
    execute, times = psycopg.Connection.execute, []
    monkeypatch.setattr(
        psycopg.Connection, "execute", lambda *a: (times.append(time.monotonic()), execute(*a))[1]
    )
    with app.open(url):
        time.sleep(1)  # its polls grow longer
        began = time.monotonic()
        time.sleep(2)
        assert 0 < len([each for each in times if each > began]) <= 5 * (time.monotonic() - began)


def test_a_worker_leaves_the_types_that_it_lacks_to_others(url, sender):
    with App(Purse).open(url) as purses:
        ticket = sender.send(Book.add("a", "x"))
        purses.ask(Purse.credit("a", 1))
        assert ticket.receipt().status == "waiting"
    with app.open(url):
        assert ticket.result() == 1


def test_a_forked_child_goes_on_with_connections_of_its_own(server, url, schema):
    def in_a_child(work):
        if not (child := os.fork()):
            signal.alarm(30)
            try:
                os._exit(work())
            finally:
                os._exit(99)
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

    def workers():
        return len(server.sql(f"SELECT 1 FROM {schema}.workers"))

    def read():
        return len(notes(system)), workers()

    def write_and_close():
        with system:
            return system.ask(Book.add("a", "child")), workers()

    with app.open(url) as system:
        assert (system.ask(Book.add("a", "parent")), read()) == (1, (1, 1))
        assert in_a_child(lambda: int(read() != (1, 1))) == 0  # one that only reads takes no turns
        assert in_a_child(lambda: int(write_and_close() != (2, 2))) == 0
        assert in_a_child(lambda: system.close() or int("was closed" not in str(outcome(system.drain)))) == 0
        assert (system.ask(Book.add("a", "parent")), read()) == (3, (3, 1))


def test_no_text_can_end_the_quotation_of_a_request(system):
    texts = ["$$", "$", "\\$$); --", "\\u0024", "%s $1 $a$"]
    assert [outcome(system.ask, Book.add(text, text), text) for text in texts] == [1] * 5
    assert {book.key: book.notes for book in system.states(Book)} == {text: [text] for text in texts}


def test_a_sender_learns_the_time_again(url, limit):
    limit(BEAT_EVERY=0.05)
    with app.open(url, run=False) as sender:
        sender._engine.clock._ahead -= 3600 * 10**6  # as after an hour in which the machine slept
        give_up_at = time.monotonic() + 10
        while datetime.now(UTC) - sender.now > timedelta(minutes=1):
            assert time.monotonic() < give_up_at
            time.sleep(0.02)


def test_large_states_and_messages_fit_their_cycles(system):
    system.send_all(Book.add(str(n % 30), '"\\' * 7000) for n in range(120))
    system.drain(120)
    assert {len(book.notes) for book in system.states(Book)} == {4}
