"""An actor whose turns a test can step into."""

import sqlite3
from contextlib import closing

from inturn import Actor, handler
from inturn.engines.local.jobs import count_starts
from inturn.engines.sqlite.queries import Queries


class Notes(Actor, max_attempts=1, on_failure="halt"):
    """The app's resources map a note to a function, which is called during the first turn with that note."""

    notes: list[str] = []

    @handler
    def add(self, note: str) -> list[str]:
        self.notes.append(note)
        if during_turn := self.ctx.resources.pop(note, None):
            during_turn(self.ctx)
        return self.notes

    @handler(blocking=True)
    def add_slowly(self, note: str) -> list[str]:
        return self.add(note)


def committed(path):
    """What a crash would leave: how many messages wait, and the recorded starts of the key "a"."""
    with closing(sqlite3.connect(path)) as db:
        queries = Queries(db)
        found = queries.actor(("Notes", "a"))
        return {"waiting": queries.backlog()[0], "starts": count_starts(found[1]) if found else 0}
