"""A whole file as the source or the target of a move."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager

from inturn.core import adoption, moving
from inturn.core.catalog import Catalog
from inturn.core.errors import StoreError
from inturn.core.moving import Fact, Mark, MarkChange, Mover, Source, StoreInfo, Survey
from inturn.core.records import NEW_ACTOR, Envelope, Ref
from inturn.engines.sqlite import app_record, database, importing, rows
from inturn.engines.sqlite.commit import Commit
from inturn.engines.sqlite.database import Connection, read_mark, write_mark
from inturn.engines.sqlite.queries import Queries
from inturn.engines.sqlite.rows import MOVED, WAITING

# Rows at a time. One receipt with its sends may have 300 KB.
_PAGE = 200
_IS_PLACED = "(EXISTS (SELECT 1 FROM mailbox AS m WHERE m.seq = l.seq) OR l.seq IN (SELECT seq FROM timers))"

# The turns on each side of those that were dead letters. Such a turn has a row that has moved or, if it was
# imported, none at all: then the rows around it point past it. A row that is merely missing is not among these.
_GAP = (
    "SELECT x.type, x.key, ifnull(p.turn, 0), {next} FROM {table} AS x LEFT JOIN log AS p ON p.seq = x.{pointer} "
    "WHERE {next} > ifnull(p.turn, 0) + 1 AND (p.seq OR NOT x.{pointer})"
)
_VACANT = " UNION ALL ".join(
    (
        f"SELECT type, key, turn - 1, turn + 1 FROM log WHERE status={MOVED} AND turn",
        _GAP.format(table="log", pointer="previous", next="x.turn"),
        _GAP.format(table="actors", pointer="head", next="x.turns + 1"),
    )
)


class FileMover(Mover):
    can_fill_sealed = True

    def __init__(self, path: str) -> None:
        self.url = os.path.realpath(path)

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        with closing(database.connect(self.url)) as db, database.as_store_errors(self.url):
            yield db

    def exists(self) -> bool:
        return os.path.exists(self.url)

    def mark(self) -> Mark:
        if not self.exists() and os.path.isdir(os.path.dirname(self.url)):
            return Mark()
        with self._connected() as db:  # this explains a folder that is missing
            return read_mark(db)

    def adopt(self, catalog: Catalog) -> list[str]:
        with self._connected() as db:
            database.execute_when_unlocked(db, "BEGIN IMMEDIATE")
            record, accepted = adoption.adopt(app_record.read(db), catalog, app_record.has_data(db))
            app_record.write(db, record)
            db.execute("COMMIT")
        return accepted

    def is_empty(self) -> bool:
        if not self.exists():
            return True
        with self._connected() as db, database.snapshot(db):
            return not Queries(db).last_seq()

    def check_can_seal(self) -> None:
        with alone(self.url):
            pass

    def set_mark(self, change: MarkChange) -> None:
        # Those who have a file open read its mark only once, so there must be none when it is closed.
        is_closing = change.stage != "open" and self.mark().stage == "open"
        with alone(self.url) if is_closing else self._connected() as db:
            if (new := change.made_to(old := read_mark(db))) != old:
                write_mark(db, new)

    def fill(self, source: Source) -> None:
        mark = Mark("importing", digest=source.digest)
        with alone(self.url) as db:
            if Queries(db).last_seq():
                raise moving.not_empty(self.url)
            # Rule: a file is marked as half imported before anything else is written to it.
            # Test: test_a_killed_copy_leaves_the_target_unusable_until_it_is_run_again
            write_mark(db, mark)
        with self._connected() as db:
            importing.stage(db, source)
            database.execute_when_unlocked(db, "BEGIN IMMEDIATE")
            if Queries(db).last_seq():  # another import was quicker
                raise moving.not_empty(self.url)
            importing.insert(db, source.info)
            # Rule: an imported file takes its source's record of the App.
            # Test: test_a_copy_an_archive_and_a_backup_keep_the_record[file]
            app_record.write(db, source.info.record)
            write_mark(db, moving.after_import(source))
            db.execute("COMMIT")

    def read(self, add: Callable[[Fact], None]) -> Survey:
        """It is one read transaction, so the file may be in use. Its WAL grows until this ends."""
        with self._connected() as db, database.snapshot(db):
            queries = Queries(db)
            for type, key, *columns in db.execute(f"SELECT type, key, {rows.ACTOR_COLUMNS} FROM actors"):
                add(moving.ActorLine(type, key, rows.actor_record(*columns)))
            for type, key, before, after in db.execute(_VACANT):
                _, record = queries.actor((type, key)) or (0, NEW_ACTOR)
                for turn in range(max(before, record.pruned) + 1, after):
                    add(moving.Vacant(type, key, turn))
            ended = f"SELECT seq FROM log WHERE status NOT IN ({WAITING}, {MOVED}) AND type != ''"
            for page in _pages(db, ended):
                for receipt in queries.receipts_at(page):
                    add(moving.ReceiptLine(receipt))
            for kind, sql in (
                (moving.WaitingLine, "SELECT seq FROM mailbox ORDER BY type, key, front DESC, seq"),
                (moving.DelayedLine, "SELECT seq FROM timers"),
                (moving.Stranded, f"SELECT seq FROM log AS l WHERE status={WAITING} AND NOT {_IS_PLACED}"),
            ):
                for page in _pages(db, sql):
                    for receipt in queries.receipts_at(page):
                        add(kind(receipt.message))
            return Survey(StoreInfo(database.store_id(db), queries.last_seq(), app_record.read(db)))

    def have_arrived(self, refs: Sequence[Ref]) -> set[Ref]:
        return set()  # what `read` gives is of one moment

    def repair(self, lost: Sequence[Envelope], stalled: Sequence[tuple[str, str]]) -> None:
        with self._connected() as db:
            commit, queries = Commit(db), Queries(db)
            for found in filter(None, queries.find([message.ref for message in lost])):
                seq, message = found[0], found[1].message
                is_placed = db.execute(
                    "SELECT 1 FROM mailbox WHERE seq=? UNION ALL SELECT 1 FROM timers WHERE type=? AND due=? AND seq=?",
                    (seq, message.type, message.due, seq),
                ).fetchall()
                # Rule: a message that another repair has put back meanwhile is left alone.
                # Test: test_a_message_that_fell_out_of_the_mailbox_is_found_and_put_back
                if found[1].status == "waiting" and not is_placed:
                    # It gets a new row, because running processes notice only those.
                    entry = commit.move_to_end(queries.log_entries([seq])[0], message)
                    (commit.add_timer if message.due else commit.add_to_mailbox)(entry)
            commit.finish()


@contextmanager
def alone(path: str) -> Iterator[Connection]:
    """A write transaction on the only connection to a file. Raises StoreError if there is another."""
    with closing(database.connect(path)) as db, database.as_store_errors(path):
        if not database.lock_out_others(db):
            raise StoreError(
                f"{path} is in use, and was left as it is. Stop every process that has it open, then run this again"
            )
        yield db
        db.execute("COMMIT")


def _pages(db: sqlite3.Connection, sql: str) -> Iterator[list[int]]:
    cursor = db.execute(sql)
    while page := cursor.fetchmany(_PAGE):
        yield [seq for (seq,) in page]
