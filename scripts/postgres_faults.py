"""Faults under load, on real PostgreSQL servers of its own: `python -m scripts.postgres_faults`.

Workers take turns, and each also has callers. A caller numbers its messages, and notes each acknowledgement in a
file. An actor passes each message on to a second one. In the end both must have every acknowledged number, once and
in order, and every reply that a caller got must be the one that is stored.
"""

import argparse
import asyncio
import itertools
import logging
import multiprocessing
import os
import random
import signal
import socket
import tempfile
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

import psycopg

from inturn import Actor, App, handler
from inturn.engines.postgres import limits
from inturn.moving import check_store
from scripts.postgres import PASSWORD, USER, Server

WORKERS, CALLERS, KEYS = 3, 3, 12
# Leases are short, or the keys of killed workers would wait for most of the run. Few turns are careful after a
# crash, or no cycle would have more than one turn.
LIMITS = {"LEASE": 1.5, "BEAT_EVERY": 0.2, "CAREFUL_TURNS": 3}


class Relay(Actor, max_attempts=50):
    count: int = 0

    @handler
    def keep(self, caller: str, number: int) -> int:
        self.count += 1
        return self.count

    @handler
    def plain(self, caller: str, number: int) -> int:
        self.send(Relay.keep(key_of(caller, "second"), caller, number))
        return self.keep(caller, number)

    @handler
    def with_key(self, caller: str, number: int) -> int:
        assert self.ctx.idempotency_key  # which makes it a job in its middle
        return self.plain(caller, number)

    @handler(blocking=True)
    def blocking(self, caller: str, number: int) -> int:
        time.sleep(0.002)
        return self.plain(caller, number)

    @handler
    async def awaited(self, caller: str, number: int) -> int:
        await asyncio.sleep(0.002)
        return self.plain(caller, number)


app = App(Relay)
HANDLERS = [Relay.plain] * 37 + [Relay.with_key, Relay.blocking, Relay.awaited]


def key_of(caller, role):
    """Callers share keys, and sends cross, since each key has both roles."""
    return str(random.Random(caller + role).randrange(KEYS))


# A worker's process


def work(url, name, folder):
    vars(limits).update(LIMITS)
    logging.disable(logging.WARNING)
    threading.excepthook = lambda failure: (threading.__excepthook__(failure), os._exit(1))
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    with app.open(url) as system:
        callers = [
            threading.Thread(target=call, args=[system, url, f"{name}.{n}", folder, stopping])
            for n in range(CALLERS)
        ]
        for each in callers:
            each.start()
        for each in callers:
            each.join()


def call(system, url, caller, folder, stopping):
    """Nothing here tries again, apart from its own transaction: inturn has to get over each fault by itself."""
    rng, key, number = random.Random(caller), key_of(caller, "first"), 0

    def message():
        nonlocal number
        number += 1
        return rng.choice(HANDLERS)(key, caller, number)

    with open(folder / caller, "a", buffering=1) as acknowledged:
        for way in itertools.cycle(rng.sample(["ask", "ask", "ask", "send", "all", "within"], 6)):
            reply = ""
            if stopping.is_set() or not multiprocessing.parent_process().is_alive():
                return
            if way == "ask":
                reply = system.ask(message(), timeout=None)
            elif way == "send":
                system.send(message())
            elif way == "all":
                system.send_all([message() for _ in range(8)])  # without ids
            else:
                send_within(system, url, message(), f"{caller}-{number}")
            acknowledged.write(f"{number} {reply}\n")


def send_within(system, url, message, id):
    while True:
        with suppress(psycopg.OperationalError), psycopg.connect(url) as db:
            system.send(message, id, within=db)
            db.commit()
            return
        time.sleep(0.1)


# The faults


class Proxy:
    """Stands before one server. It can cut its connections, and lose the answers to commits that have succeeded."""

    def __init__(self, server):
        self._server, self._listener = server, socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._sockets = set()
        self.answers_to_lose = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):  # it was closed
            while client := self._listener.accept()[0]:
                try:
                    server = socket.create_connection(("127.0.0.1", self._server.port))
                except OSError:
                    client.close()
                    continue
                for pair in ((client, server), (server, client)):
                    pair[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._sockets.add(pair[0])
                    threading.Thread(target=self._pass_on, args=pair, daemon=True).start()

    def _pass_on(self, source, target):
        with source, suppress(OSError):
            while data := source.recv(65536):
                if self.answers_to_lose > 0 and b"C\0\0\0\x0bCOMMIT\0" in data:  # the server's "it is done"
                    self.answers_to_lose -= 1
                    break
                target.sendall(data)
        self._sockets.discard(source)
        self._cut(target)

    def _cut(self, each):
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)

    def cut(self):
        for each in self._sockets.copy():
            self._cut(each)

    def close(self):
        self._cut(self._listener)
        self._listener.close()
        self.cut()


class Trial:
    def __init__(self, stack, seed):
        self._rng, self._names = random.Random(seed), itertools.count()
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # Only the server is killed, not the machine, so fsync would change nothing. But a commit that did not wait
        # for its log would be lost, and these servers wait only if inturn tells them to.
        settings = {"fsync": "off", "synchronous_commit": "off", "shared_buffers": "32MB"}
        self._primary = stack.enter_context(Server(**settings, synchronous_standby_names="*"))
        self._standby = stack.enter_context(Server(**settings, standby_of=self._primary))
        self._proxy = Proxy(self._primary)
        stack.callback(self._proxy.close)
        hosts = f"127.0.0.1:{self._proxy.port},127.0.0.1:{self._standby.port}"
        self._url = f"postgresql://{USER}:{PASSWORD}@{hosts}/postgres?target_session_attrs=read-write"
        self._processes = multiprocessing.get_context("forkserver")
        self._processes.set_forkserver_preload(
            ["inturn.engines.postgres.engine", "inturn.client.system", "inturn.moving", "filelock"]
        )
        self._workers = []
        stack.callback(lambda: [(each.kill(), each.join()) for each in self._workers])
        app.open(self._url).close()
        for _ in range(WORKERS):
            self._start_worker()
        self.go_on()

    def _start_worker(self):
        name = f"{self._rng.getrandbits(32):x}-{next(self._names)}"
        worker = self._processes.Process(target=work, args=[self._url, name, self._folder], name=name)
        worker.start()
        self._workers.append(worker)

    def _until(self, condition):
        give_up_at = time.monotonic() + 60
        while not condition():
            assert all(each.is_alive() for each in self._workers), "a worker or its caller has failed"
            assert time.monotonic() < give_up_at, "the work does not go on"
            time.sleep(0.01)

    def _noted(self, workers):
        files = (self._folder / f"{worker.name}.{n}" for worker in workers for n in range(CALLERS))
        return [file.stat().st_size if file.exists() else 0 for file in files]

    def go_on(self, workers=None):
        """Wait until each of their callers has had several more answers, and so a reply."""
        workers = workers or self._workers
        for _ in range(4):
            before = self._noted(workers)
            self._until(lambda: all(map(int.__gt__, self._noted(workers), before)))  # noqa: B023

    def kill_a_worker(self):
        worker = self._rng.choice(self._workers)
        self._until(lambda: any(self._noted([worker])))
        time.sleep(self._rng.random() / 5)
        assert worker.is_alive(), "a worker or its caller has failed"
        worker.kill()
        worker.join()
        self._workers.remove(worker)
        self._start_worker()

    def freeze_a_worker(self):
        frozen, *others = self._rng.sample(self._workers, WORKERS)
        os.kill(frozen.pid, signal.SIGSTOP)
        time.sleep(LIMITS["LEASE"] + 2 * LIMITS["BEAT_EVERY"])
        self.go_on(others)
        os.kill(frozen.pid, signal.SIGCONT)

    def cut_connections(self):
        self._proxy.cut()

    def lose_answers(self):
        self._proxy.answers_to_lose = 10
        self._until(lambda: self._proxy.answers_to_lose <= 0)

    def kill_the_server(self):
        self._primary.kill()
        self._primary.start()

    def promote_the_standby(self):
        self._primary.kill()
        self._standby.promote()

    def check(self):
        """Returns how many messages were acknowledged."""
        for worker in self._workers:
            worker.terminate()
        for worker in self._workers:
            worker.join(60)
            assert worker.exitcode == 0, "a worker did not stop in good order"
        first, second, replies = defaultdict(list), defaultdict(list), {}
        with app.open(self._url) as system:
            system.drain(60)
            counts = {relay.key: relay.count for relay in system.states(Relay)}
        sql = "SELECT key, handler, args, status, result FROM inturn.history ORDER BY key, turn"
        turns = Counter()
        for key, name, args, status, result in self._standby.sql(sql):
            turns[key] += 1
            assert (status, result) == ("done", turns[key]), (
                f"a turn of {key} saw another state than the last"
            )
            (second if name == "keep" else first)[args["caller"]].append(args["number"])
            if name != "keep":
                replies[args["caller"], args["number"]] = result
        assert turns == counts, "a state and its history differ"
        acknowledged = 0
        for file in self._folder.iterdir():
            caller, lines = file.name, [[*map(int, line.split())] for line in file.read_text().splitlines()]
            last, ran = lines[-1][0] if lines else 0, first[caller]
            assert ran == [*range(1, max(len(ran), last) + 1)], f"{caller} sent 1 to {last}, and {ran} ran"
            assert second[caller] == ran, f"{caller}'s {len(ran)} were passed on as {second[caller]}"
            for number, *reply in lines:
                assert reply in ([], [replies[caller, number]]), f"{caller}'s reply {number} was taken back"
            acknowledged += last
        assert check_store(self._url).problems == []
        assert "deadlock detected" not in self._primary.log + self._standby.log
        return acknowledged


def run(kills, others, seed=0):
    """`others` is how often each of the other faults comes. Returns how many messages were acknowledged."""
    with ExitStack() as stack:
        trial = Trial(stack, seed)
        faults = [trial.freeze_a_worker, trial.cut_connections, trial.lose_answers, trial.kill_the_server]
        faults = faults * others + [trial.kill_a_worker] * (kills - kills // 10)
        random.Random(seed).shuffle(faults)
        for fault in [*faults, trial.promote_the_standby, *[trial.kill_a_worker] * (kills // 10)]:
            if fault != trial.kill_a_worker:
                trial.go_on()
            fault()
        trial.go_on()
        return trial.check()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=200, help="how many workers are killed")
    parser.add_argument("--others", type=int, default=5, help="how often each other fault comes")
    parser.add_argument("--seed", type=int, default=0, help="it sets the faults' order, but not their timing")
    options = parser.parse_args()
    print(f"{run(**vars(options)):,} messages were acknowledged. None was lost, doubled or reordered")
