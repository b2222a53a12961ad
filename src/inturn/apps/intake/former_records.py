"""What formats 1 and 2 kept of files, beside or instead of a `FileRecord`.

`memory.py` reads these, and sends them nothing. The handlers are for messages that waited during the upgrade.
"""

from inturn import Actor, handler


class FileName(Actor, name="intake.name", erasable=False):
    """For one batch name, the digest of the rows that were last applied under it."""

    digest: str = ""

    @handler
    def claim(self, digest: str, amend: bool) -> bool:
        if amend or not self.digest:
            self.digest = digest
        return self.digest == digest

    @handler
    def give_up(self, digest: str, earlier: str) -> None:
        if self.digest == digest:
            self.digest = earlier


class FileRows(Actor, name="intake.rows", erasable=False):
    """For one set of rows, the batch name under which it was first applied."""

    batch: str = ""

    @handler
    def claim(self, batch: str) -> str:
        self.batch = self.batch or batch
        return self.batch

    @handler
    def give_up(self, batch: str) -> None:
        if self.batch == batch:
            self.batch = ""


class FileProgress(Actor, name="intake.progress", erasable=False):
    """For one plan, how many of its rows had settled."""

    settled: int = 0

    @handler
    def advance(self, settled: int) -> None:
        self.settled = max(self.settled, settled)
