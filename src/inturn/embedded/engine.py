"""The embedded engine: a reader for any thread, and a loop that writes."""

import atexit
import os
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

from inturn.core.catalog import Catalog
from inturn.core.engine import WaveStart
from inturn.core.errors import StoreError
from inturn.core.records import Envelope, ReceiptRecord, Ref
from inturn.embedded import database
from inturn.embedded.loop import Loop
from inturn.embedded.reading import FileReader
from inturn.embedded.runner import Request, Submission, Waves

# SQLite keeps its record of file locks per process. A forked child inherits that record and not the locks,
# so it could lose commits. This remembers which process opened what, in order to refuse that.
_open_in: dict["EmbeddedEngine", tuple[str, int]] = {}


class EmbeddedEngine(FileReader):
    def __init__(self, path: str, catalog: Catalog, *, run: bool, threads: int) -> None:
        real, self._pid = os.path.realpath(path), os.getpid()
        if any(other == real and pid != self._pid for other, pid in list(_open_in.values())):
            raise _forked(path)
        super().__init__(database.connect(path), path, catalog)
        try:
            self._loop = Loop(path, catalog, self.now, run, threads)
        except BaseException:
            self._reader.close()
            raise
        self._closing = threading.Lock()
        _open_in[self] = real, self._pid
        atexit.register(self._close_at_exit)

    def submit(self, messages: Sequence[Envelope], *, eager: bool) -> Future[Sequence[ReceiptRecord | None]]:
        return self._call(Submission(messages, eager))

    def start_waves(self, waves: Sequence[Sequence[Envelope]]) -> list[WaveStart]:
        starts: list[WaveStart] = self._call(Waves(waves)).result()
        return starts

    def revive(self, ref: Ref, *, skip: bool) -> None:
        super().revive(ref, skip=skip)
        self._loop.wake()

    def pause(self, seconds: float) -> None:
        with self._loop.committed:
            self._loop.committed.wait(seconds)

    def close(self, *, finish: bool) -> None:
        if os.getpid() != self._pid:
            return
        with self._closing:
            if self._closed:
                return
            self._closed = True
        atexit.unregister(self._close_at_exit)
        with self._reading:
            self._reader.close()
        self._loop.stop(finish)
        del _open_in[self]

    def _close_at_exit(self) -> None:
        self.close(finish=True)

    def _check_usable(self) -> None:
        super()._check_usable()
        if os.getpid() != self._pid:
            raise _forked(self._path)

    def _call(self, request: Request) -> Future[Any]:
        self._check_usable()
        with self._closing:  # so that no request comes after the loop's last look at its inbox
            super()._check_usable()
            return self._loop.call(request)


def _forked(path: str) -> StoreError:
    return StoreError(
        f"{path} was open when this process was forked, and SQLite cannot be carried across a fork. "
        'Open it only after forking, or start processes with the "spawn" method'
    )
