"""Sends in the background, so that an event loop never waits for SQS and concurrent sends share SQS calls."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from inturn.core.records import Envelope, ReceiptRecord

Accepted = Future[Sequence[ReceiptRecord | None]]


class BackgroundSender:
    """One thread sends everything that waits, together and in order. It ends when nothing is left."""

    def __init__(self, send: Callable[[list[Envelope]], None]) -> None:
        self._send = send
        self._waiting: list[tuple[Sequence[Envelope], Accepted]] = []
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def submit(self, messages: Sequence[Envelope]) -> Accepted:
        accepted: Accepted = Future()
        accepted.set_running_or_notify_cancel()  # so that a caller who stops waiting cannot cancel it
        with self._lock:
            if self._thread is None:
                thread = threading.Thread(target=self._work, name="inturn-send")
                thread.start()
                self._thread = thread
            self._waiting.append((messages, accepted))
        return accepted

    def finish(self) -> None:
        if thread := self._thread:
            thread.join()

    def _work(self) -> None:
        while True:
            with self._lock:
                waiting, self._waiting = self._waiting, []
                if not waiting:
                    self._thread = None
                    return
            # A delayed send needs other services and permissions. If it fails, the others must not fail too.
            self._send_together([pair for pair in waiting if not any(message.due for message in pair[0])])
            self._send_together([pair for pair in waiting if any(message.due for message in pair[0])])

    def _send_together(self, submissions: list[tuple[Sequence[Envelope], Accepted]]) -> None:
        try:
            self._send([message for messages, _ in submissions for message in messages])
        except BaseException as error:
            for _, accepted in submissions:
                accepted.set_exception(error)
        else:
            for messages, accepted in submissions:
                accepted.set_result([None] * len(messages))
