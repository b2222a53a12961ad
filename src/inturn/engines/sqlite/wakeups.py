"""Lets a commit wake the other processes that have the store open.

Each process has a local datagram socket, named after its token in the `runners` table. It is no network
socket, and a datagram carries no data of the store: it only says that reading the file is worth it now. So a
datagram may be lost, and a system may have no such sockets, as Windows does. Polling then does the job, later.
"""

import os
import socket
import sys
import tempfile
import threading
import time
from array import array
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

# The first byte of a datagram.
WORK = b"w"  # to a runner: I have stored messages for you
LISTENING = b"l"  # to a runner: I have callers who wait, so tell me of your commits
CHANGED = b"c"  # to those who listen: these rows of the log have changed or, if none is named, many have

LISTEN_SECONDS = 5.0  # for how long a runner remembers LISTENING
MOST_SEQS = 250  # a datagram may have only 2 KB on macOS
# Linux has names that need no file, and that go away with their process.
_NEEDS_FILES = sys.platform != "linux"


class Wakeups:
    """`on_work` and `on_change` are called on a thread of this object, and must return at once."""

    def __init__(
        self, token: str, on_work: Callable[[], None], on_change: Callable[[Sequence[int] | None], None]
    ) -> None:
        self._token, self._on_work, self._on_change = token, on_work, on_change
        self._listeners: dict[str | bytes, float] = {}  # by address, with until when each listens
        self._socket = _bound_socket(token)
        self._thread = threading.Thread(target=self._receive, name="inturn-wakeups", daemon=True)
        self._is_closed = False
        if self._socket:
            self._thread.start()

    def tell_runners(self, tokens: Iterable[str], what: bytes) -> None:
        for token in tokens:
            if token != self._token:
                self._send(what, _address(token))

    def tell_listeners(self, seqs: Sequence[int]) -> None:
        if self._listeners:
            datagram = CHANGED + (array("q", seqs).tobytes() if len(seqs) <= MOST_SEQS else b"")
            for address, until in self._listeners.copy().items():
                if time.monotonic() < until:
                    self._send(datagram, address)
                else:
                    self._listeners.pop(address, None)

    def close(self) -> None:
        if self._socket and not self._is_closed:
            self._is_closed = True
            self._send(WORK, _address(self._token))
            self._thread.join(1)
            self._socket.close()
            if _NEEDS_FILES:
                with suppress(OSError):
                    os.unlink(_address(self._token))

    def _send(self, datagram: bytes, address: str | bytes) -> None:
        if self._socket:
            with suppress(OSError):  # the other process has ended, or has enough to read
                self._socket.sendto(datagram, socket.MSG_DONTWAIT, address)

    def _receive(self) -> None:
        with suppress(OSError):
            while self._socket and not self._is_closed:
                datagram, sender = self._socket.recvfrom(1 + 8 * MOST_SEQS)
                if datagram == WORK and not self._is_closed:
                    self._on_work()
                elif datagram == LISTENING and sender:
                    self._listeners[sender] = time.monotonic() + LISTEN_SECONDS
                elif datagram[:1] == CHANGED and len(datagram) % 8 == 1:
                    self._on_change(array("q", datagram[1:]) or None)


def _address(token: str) -> str:
    return os.path.join(tempfile.gettempdir(), f"inturn-{token}") if _NEEDS_FILES else f"\0inturn-{token}"


def _bound_socket(token: str) -> socket.socket | None:
    made = None
    try:
        made = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        made.settimeout(None)  # whatever `socket.setdefaulttimeout` says
        made.bind(_address(token))
    except Exception:  # the system has none, or a sandbox or a test tool forbids sockets
        if made:
            made.close()
        return None
    return made
