"""Reads the store for the callers who wait. A wait reads only through its engine's watcher.

A `Watcher` reads for all the callers of one process, on threads of its own. That has two purposes:

- Callers share their polls. Thousands of them cost a few reads of many receipts, not thousands of reads.
- A time-out holds even when a read hangs, and an event loop is never blocked.

Where there can be no threads, as on a virtual clock, an `InlineWatcher` reads when it is asked.
"""

from __future__ import annotations

import copy
import math
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from inturn.core.endings import ending_of
from inturn.core.errors import NotUnderstood, StoreError
from inturn.core.records import NEW_ACTOR, ActorRecord, ReceiptRecord, Ref

T = TypeVar("T")
ReadReceipts = Callable[[Sequence[Ref]], Sequence[ReceiptRecord | None]]
ReadActors = Callable[[Sequence[tuple[str, str]]], Sequence[ActorRecord | None]]

RECEIPTS_PER_READ = 500
# The longest pause grows with the number of messages, so that long waits poll at most this many in a second.
POLLS_PER_SECOND = 1000
_MOST_CALL_THREADS = 16
_IDLE_SECONDS = 10.0  # after this long with nothing to watch, the thread ends


class Watch:
    """Where one caller collects the receipts of the messages that it waits for, or the records of one actor."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        #: Ends when there is something to `take`.
        self.news: Future[None] = Future()
        #: The caller sets this when it stops waiting.
        self.is_over = False
        self._found: list[ReceiptRecord] = []
        self._record: ActorRecord | None = None
        self._error: BaseException | None = None
        self._lock = threading.Lock()

    def add(self, refs: Iterable[Ref]) -> None:
        """Collect each new status of these messages, until they have ended."""
        self._watcher._add(self, refs)

    def add_actor(self, address: tuple[str, str], read: ReadActors) -> None:
        """Collect this actor's record, now and each time that it changes. `read` is the engine's `records`."""
        self._watcher._records = read
        self._watcher._add(self, [Ref(*address, "")])

    def take_actor(self) -> ActorRecord | None:
        """Its latest record, if that is new since the last call. Raises the error of a read that failed."""
        with self._lock:
            record, self._record = self._record, None
            self._after_take(record is not None)
        return record

    def take(self) -> list[ReceiptRecord]:
        """The receipts whose status has changed since the last call. Raises the error of a read that failed."""
        with self._lock:
            found, self._found = self._found, []
            self._after_take(bool(found))
        return found

    def _after_take(self, has_found: bool) -> None:
        if self._error and not has_found:
            raise self._error
        if self.news.done() and not self._error:
            self.news = Future()

    def give(
        self,
        found: Sequence[ReceiptRecord] = (),
        error: BaseException | None = None,
        record: ActorRecord | None = None,
    ) -> None:
        with self._lock:
            self._found += found
            self._record = record or self._record
            self._error = self._error or error
            if not self.news.done():
                self.news.set_result(None)


@dataclass(slots=True, eq=False)
class Watched:
    """One message that one caller waits for. If `ref` has no id, it is the actor that is watched."""

    ref: Ref
    watch: Watch
    since: float
    status: str = ""  # the last one that the caller was given
    is_over: bool = False
    record: ActorRecord | None = None  # of an actor: the last one that the caller was given


class Watcher(ABC):
    """Polls each message less often the longer it has waited. An engine that hears of commits can do better.

    Polls happen on a grid of *ticks*, each as long as the shortest pause. Every pause is a power of two in
    ticks, and ends on a multiple of itself. So messages that began to wait at different times soon share reads.
    """

    #: Whether `call` and a watch's `take` may block, so that an event loop must not call them.
    blocks = False
    _records: ReadActors

    def __init__(self, poll_seconds: tuple[float, float]) -> None:
        self._tick, self._longest = poll_seconds
        self._due: dict[int, list[Watched]] = {}  # by the tick of their next poll; 0 is at once
        self._count = 0
        self._lock = threading.Lock()
        self._polling = threading.Lock()
        self._wake = threading.Event()
        self._thread: threading.Thread | None = None
        self._calls: deque[tuple[Future[Any], Callable[[], Any]]] = deque()
        self._call_threads: list[threading.Thread] = []

    # For callers

    def watch(self) -> Watch:
        return Watch(self)

    def _add(self, watch: Watch, refs: Iterable[Ref]) -> None:
        now = time.monotonic()
        new = [Watched(ref, watch, now) for ref in refs]
        with self._lock:
            if not (self._thread and self._thread.is_alive()):  # a fork leaves no thread alive
                self._thread = _start(self._run, "inturn-watch")
            self._due.setdefault(0, []).extend(new)
            self._count += len(new)
        self._wake.set()

    def call(self, function: Callable[[], T]) -> Future[T]:
        """Run a function that may block on another thread. Cancelling the future drops a call that has not begun."""
        future: Future[T] = Future()
        with self._lock:
            self._call_threads = [thread for thread in self._call_threads if thread.is_alive()]
            if len(self._call_threads) < _MOST_CALL_THREADS:
                self._call_threads.append(_start(self._run_calls, "inturn-read"))
            self._calls.append((future, function))
        return future

    # For engines

    @abstractmethod
    def _read(self, watched: Sequence[Watched]) -> Sequence[ReceiptRecord | None]:
        """Each message's receipt. None if it has none, or if it is known to be as it was at the last read."""

    def _read_actors(self, watched: Sequence[Watched]) -> Sequence[ActorRecord | None]:
        """Each actor's record, or None if it is known to be as it was at the last read."""
        addresses = [*dict.fromkeys(each.ref[:2] for each in watched)]
        found = dict(zip(addresses, self._records(addresses), strict=True))
        return [found[each.ref[:2]] or NEW_ACTOR for each in watched]

    def _take_changed(self) -> list[Watched]:
        """The messages that are known to have changed. They are read at once, when `_wake` is set."""
        return []

    def _forget(self, watched: Watched) -> None:  # noqa: B027
        """Nobody waits for this message any more."""

    def _poll_all(self) -> None:
        with self._polling:
            with self._lock:
                everything = [watched for due in self._due.values() for watched in due]
            self._poll(everything)

    # The threads

    def _run(self) -> None:
        while True:
            self._wake.clear()
            with self._polling:
                self._poll(self._take_changed())
                due = self._take_due()
                self._poll(due)
                seconds = self._schedule(due)
            if seconds is None and not self._wake.wait(_IDLE_SECONDS):
                with self._lock:
                    if not self._due:
                        self._thread = None
                        return
            elif seconds:
                self._wake.wait(seconds)

    def _take_due(self) -> list[Watched]:
        """As many as one read takes. New messages come first, since most waits are short."""
        due: list[Watched] = []
        with self._lock:
            now = time.monotonic() / self._tick
            for tick in sorted(tick for tick in self._due if tick <= now):
                waiting, room = self._due[tick], RECEIPTS_PER_READ - len(due)
                due += waiting[:room]
                del waiting[:room]
                if waiting:
                    break
                del self._due[tick]
        return due

    def _schedule(self, polled: list[Watched]) -> float | None:
        """Plan the next poll of these messages. Returns the seconds until any poll, or None if none is left."""
        with self._lock:
            now, longest = time.monotonic(), max(self._longest, self._count / POLLS_PER_SECOND)
            tick = int(now / self._tick)
            for watched in polled:
                if watched.is_over or watched.watch.is_over:
                    self._count -= 1
                    self._forget(watched)
                else:
                    pause = min((now - watched.since) / 2, longest)
                    step = 1 << int(math.log2(max(pause / self._tick, 1)))
                    self._due.setdefault((tick // step + 1) * step, []).append(watched)
            return max(min(self._due) * self._tick - now, 0) if self._due else None

    def _poll(self, due: list[Watched]) -> None:
        due = [watched for watched in due if not (watched.is_over or watched.watch.is_over)]
        if actors := [watched for watched in due if not watched.ref.id]:
            self._poll_actors(actors)
        if messages := [watched for watched in due if watched.ref.id]:
            self._poll_messages(messages)

    def _poll_actors(self, due: list[Watched]) -> None:
        try:
            records = self._read_actors(due)
        except Exception as error:
            self._fail(due, error)
            return
        for watched, record in zip(due, records, strict=True):
            if record and record != watched.record:
                # One change is often followed by another, so the pauses start short again.
                watched.record, watched.since = record, time.monotonic()
                watched.watch.give(record=record)

    def _poll_messages(self, due: list[Watched]) -> None:
        try:
            changed = [
                (watched, receipt, ending_of(watched.ref, receipt.status, receipt.result) is not None)
                for watched, receipt in zip(due, self._read(due), strict=True)
                if receipt and receipt.status != watched.status
            ]
        except Exception as error:
            self._fail(due, error)
            return
        found: dict[Watch, list[ReceiptRecord]] = {}
        for watched, receipt, has_ended in changed:
            watched.status, watched.is_over = receipt.status, has_ended
            found.setdefault(watched.watch, []).append(receipt)
        for watch, receipts in found.items():
            watch.give(receipts)

    def _fail(self, due: list[Watched], error: Exception) -> None:
        # Rule: a receipt that cannot be read fails only the callers who wait for it.
        # Test: test_a_receipt_that_cannot_be_read_fails_only_its_caller
        if len(due) > 1 and (isinstance(error, NotUnderstood) or not isinstance(error, StoreError)):
            self._poll(due[: len(due) // 2])
            self._poll(due[len(due) // 2 :])
            return
        for watched in due:
            watched.is_over = True
            own = error
            with suppress(Exception):  # each caller gets a copy, since raising an exception changes it
                own = copy.copy(error)
                own.__cause__ = error.__cause__
            watched.watch.give(error=own)

    def _run_calls(self) -> None:
        while True:
            with self._lock:
                if not self._calls:
                    self._call_threads.remove(threading.current_thread())
                    return
                future, function = self._calls.popleft()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function())
                except BaseException as error:
                    future.set_exception(error)


class Poller(Watcher):
    """The watcher of an engine that hears of no commits."""

    def __init__(self, poll_seconds: tuple[float, float], receipts: ReadReceipts) -> None:
        super().__init__(poll_seconds)
        self._receipts = receipts

    def _read(self, watched: Sequence[Watched]) -> Sequence[ReceiptRecord | None]:
        return self._receipts([each.ref for each in watched])


class InlineWatch:
    """A `Watch` that reads at each `take`. It has no `news` to wait for, so it is polled between pauses."""

    news = None
    is_over = False

    def __init__(self, receipts: ReadReceipts) -> None:
        self._receipts = receipts
        self._refs: list[Ref] = []

    def add(self, refs: Iterable[Ref]) -> None:
        self._refs += refs

    def add_actor(self, address: tuple[str, str], read: ReadActors) -> None:
        self._address, self._records = address, read

    def take_actor(self) -> ActorRecord:
        return self._records([self._address])[0] or NEW_ACTOR

    def take(self) -> list[ReceiptRecord]:
        found = [receipt for receipt in self._receipts(self._refs) if receipt] if self._refs else []
        ended = {each.message.ref for each in found if ending_of(each.message, each.status, each.result)}
        self._refs = [ref for ref in self._refs if ref not in ended]
        return found


class InlineWatcher:
    """What a `Watcher` is to callers, with every read made on the caller's own thread."""

    blocks = True

    def __init__(self, receipts: ReadReceipts) -> None:
        self._receipts = receipts

    def watch(self) -> InlineWatch:
        return InlineWatch(self._receipts)

    def call(self, function: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        future.set_result(function())
        return future


def _start(function: Callable[[], None], name: str) -> threading.Thread:
    thread = threading.Thread(target=function, name=name, daemon=True)
    thread.start()
    return thread
