"""Sends in the background, so that an event loop never waits for SQS and callers share its calls."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from inturn.core.records import Envelope, ReceiptRecord

Accepted = Future[Sequence[ReceiptRecord | None]]


class Courier:
    """One thread takes all that waits, in the order given, and sends it together."""

    def __init__(self, send: Callable[[list[Envelope]], None]) -> None:
        self._send = send
        self._waiting: list[tuple[Sequence[Envelope], Accepted]] = []
        self._lock = threading.Lock()
        self._thread = ThreadPoolExecutor(1, "inturn-send")

    def submit(self, messages: Sequence[Envelope]) -> Accepted:
        accepted: Accepted = Future()
        accepted.set_running_or_notify_cancel()  # a caller who gives up cannot call the messages back
        with self._lock:
            if not self._waiting:
                self._thread.submit(self._send_waiting)
            self._waiting.append((messages, accepted))
        return accepted

    def close(self, *, finish: bool) -> None:
        self._thread.shutdown(wait=finish)

    def _send_waiting(self) -> None:
        with self._lock:
            waiting, self._waiting = self._waiting, []
        # A delayed send needs other services and rights, and its failure must not be the others'.
        prompt = [pair for pair in waiting if not any(message.due for message in pair[0])]
        delayed = [pair for pair in waiting if any(message.due for message in pair[0])]
        for share in filter(None, (prompt, delayed)):
            try:
                self._send([message for messages, _ in share for message in messages])
            except BaseException as error:
                for _, accepted in share:
                    accepted.set_exception(error)
            else:
                for messages, accepted in share:
                    accepted.set_result([None] * len(messages))
