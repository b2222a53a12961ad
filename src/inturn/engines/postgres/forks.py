"""What each process needs one of. A fork copies no thread, and two processes must not share a connection."""

import os
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class PerProcess(Generic[T]):
    """Made at its first use in each process. A child keeps its parent's, so that no finalizer touches it.

    It goes by the process's id, because some servers fork without calling Python's hooks.
    """

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._made: dict[int, T] = {}
        self._locks: dict[int, threading.Lock] = {}

    def get(self) -> T:
        pid = os.getpid()
        # Rule: a forked child has connections and threads of its own.
        # Test: test_a_forked_child_goes_on_with_connections_of_its_own
        if pid not in self._made:
            with self._locks.setdefault(pid, threading.Lock()):
                if pid not in self._made:
                    self._made[pid] = self._make()
        return self._made[pid]

    def made(self) -> T | None:
        """This process's, if it has one. It waits for one that is being made."""
        with self._locks.setdefault(pid := os.getpid(), threading.Lock()):
            return self._made.get(pid)
