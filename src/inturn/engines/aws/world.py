"""Everything outside the process, in one value, so that a simulator can stand in for all of it."""

from __future__ import annotations

import math
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar
from urllib.parse import urlsplit

from inturn.core import ids
from inturn.core.clock import Clock
from inturn.core.harmless import harmlessly

T = TypeVar("T")
R = TypeVar("R")

# A Lambda batch holds at most ten groups.
_MOST_THREADS = 10
_TRIES = 5
_SIGNALS_EVERY_SECONDS = 0.2
_FIRST_PAUSE_SECONDS = 0.05


class World(Clock):
    """The real AWS, clock, randomness and threads. Credentials, region and endpoint come from the AWS settings."""

    def __init__(self, session: Any = None) -> None:
        self._clients: dict[str, Any] = {}
        self._session = session  # a boto3 Session
        self._lock = threading.Lock()

    def client(self, service: str) -> Any:
        """The boto3 client of a service, made on first use."""
        with self._lock:
            if service not in self._clients:
                import boto3
                from botocore.config import Config

                # Short waits: every call is safe to repeat, and a hung one uses up an invocation.
                config = Config(
                    connect_timeout=2,
                    read_timeout=8,
                    retries={"mode": "standard", "total_max_attempts": 3},
                    max_pool_connections=_MOST_THREADS * 4,
                )
                self._session = self._session or boto3.Session()
                self._clients[service] = self._session.client(service, config=config)
            return self._clients[service]

    def new_id(self) -> str:
        return ids.generate(self.now(), self.random)

    def pause(self, seconds: float) -> None:
        self.sleep(seconds)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def random(self, count: int) -> bytes:
        return os.urandom(count)

    def map_concurrently(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Like `map`, but the calls may run concurrently. Even if one raises, it waits for those it started."""
        if len(items) < 2:
            return [function(item) for item in items]
        # Plain threads, since an executor refuses work once a program's main thread has ended.
        todo = deque(enumerate(items))
        results: dict[int, R] = {}
        errors: list[BaseException] = []

        def work() -> None:
            while not errors:
                try:
                    place, item = todo.popleft()
                except IndexError:
                    return
                try:
                    results[place] = function(item)
                except BaseException as error:
                    errors.append(error)

        threads = [threading.Thread(target=work) for _ in range(min(len(items), _MOST_THREADS))]
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                join(thread)
        finally:
            todo.clear()
        if errors:
            raise errors[0]
        return [results[place] for place in range(len(items))]

    def log(self, line: str) -> None:
        with self._lock:
            # Rule: a log that cannot be written stops no turn. A handler may have closed or replaced the stream.
            # Test: test_a_log_line_that_cannot_be_written_on_aws_is_harmless
            harmlessly(_print, line)


def _print(line: str) -> None:
    sys.stdout.write(f"{line}\n")
    sys.stdout.flush()


def join(thread: threading.Thread, seconds: float = math.inf) -> None:
    """Wait for a thread in short steps. On Windows, Python handles Ctrl-C only between two waits."""
    deadline = time.monotonic() + seconds
    while thread.is_alive() and (left := deadline - time.monotonic()) > 0:
        thread.join(min(left, _SIGNALS_EVERY_SECONDS))


def is_emulator(endpoint: str) -> bool:
    return urlsplit(endpoint).hostname in ("localhost", "127.0.0.1", "::1")


def token(world: World) -> str:
    """A random id."""
    return world.random(16).hex()


def tries(world: World) -> Iterator[None]:
    """Drives a retry loop: yields a few times, with growing, jittered pauses in between."""
    yield
    for number in range(_TRIES - 1):
        world.sleep(_FIRST_PAUSE_SECONDS * 2**number * (0.5 + world.random(1)[0] / 256))
        yield
