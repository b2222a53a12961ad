"""Turns an archive's lines into the rows of a file.

An archive names messages by their ids, while rows point to each other by seq, and the sends of a turn must have
consecutive rows. So the lines first go into temporary tables, where each message has a short `name`. Then every
name gets a seq, in order of time, and the rows are written with joins.

A waiting message gets a row at the end of the log, since its seq is its place in the mailbox. If a turn sent it,
its row among that turn's sends points there, as that of a timer does once it is due.
"""

import sqlite3
from hashlib import blake2s
from typing import Any

from inturn.core.moving import ActorLine, DelayedLine, ReceiptLine, Source, StoreInfo, WaitingLine
from inturn.core.records import NEW_ACTOR, Envelope, ReceiptRecord, Ref
from inturn.engines.sqlite import rows
from inturn.engines.sqlite.commit import front
from inturn.engines.sqlite.rows import CODES, DEAD, DEFERRED, MOVED, WAITING
from inturn.engines.sqlite.schema import MARK_EVERY

_MESSAGE = "type, key, id, sent_at, handler, args, extra"
_TABLES = {
    # `name` is that of its own row, which for a waiting message is `_AT_END` and its usual one.
    "new_messages": f"name, hash, cause, previous, first_send, sends, status, turn, at, result, due, front, {_MESSAGE}",
    "new_sends": "name, at",
    "new_actors": "type, key, head, turns, version, held, extra, state, changed_at",
}
_AT_END = "+"
_ROWS_AT_ONCE, _BYTES_AT_ONCE = 2000, 4_000_000


def _name(message: Envelope | Ref) -> str:
    text = rows.id_name(message.type, message.key, message.id)
    return blake2s(text.encode(), digest_size=16).hexdigest()


class _Staging:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._rows: dict[str, list[tuple[Any, ...]]] = {table: [] for table in _TABLES}
        self._bytes = 0
        self._actor: ActorLine | None = None
        self._head = ""  # the name of that actor's latest turn so far

    def add(self, line: ActorLine | ReceiptLine | WaitingLine | DelayedLine) -> None:
        if isinstance(line, ActorLine):
            self._end_actor()
            self._actor, self._head = line, ""
        elif isinstance(line, ReceiptLine):
            self._add_message(line.receipt, _name(line.receipt.message))
        elif isinstance(line, DelayedLine):
            self._add_message(
                ReceiptRecord(line.message, "waiting"), _name(line.message), line.message.due or 1
            )
        else:
            self._add_message(ReceiptRecord(line.message, "waiting"), _AT_END + _name(line.message))
        if self._bytes > _BYTES_AT_ONCE:
            self._flush()

    def finish(self) -> None:
        self._end_actor()
        self._flush()

    def _add_message(self, receipt: ReceiptRecord, name: str, due: int = 0) -> None:
        m, previous = receipt.message, ""
        if receipt.turn:
            previous, self._head = self._head, name
        sends = [(_name(sent), receipt.at) for sent in receipt.sends]
        self._rows["new_sends"] += sends
        record = self._actor.record if self._actor else NEW_ACTOR
        extra = rows.message_extra(m)
        # fmt: off
        self._rows["new_messages"].append((
            name, rows.identities([m])[1][0], m.cause and _name(m.cause), previous, sends[0][0] if sends else "",
            len(sends), CODES[receipt.status], receipt.turn, receipt.at, receipt.result, due,
            front(m, m.id == record.halted),
            # Rule: an imported message keeps its id explicitly, also one that a file had made from a seq.
            # Test: test_a_store_is_the_same_after_two_moves_and_goes_on
            m.type, m.key, m.id, m.sent_at, m.handler, m.args, extra,
        ))
        # fmt: on
        self._bytes += _BYTES_AT_ONCE // _ROWS_AT_ONCE + len(m.args) + len(receipt.result) + len(extra)
        self._bytes += 100 * len(sends)

    def _end_actor(self) -> None:
        if actor := self._actor:
            type, key, _, *rest = rows.actor_row((actor.type, actor.key), 0, actor.record)
            self._rows["new_actors"].append((type, key, self._head, *rest))
            self._bytes += _BYTES_AT_ONCE // _ROWS_AT_ONCE + len(actor.record.state)

    def _flush(self) -> None:
        for table, values in self._rows.items():
            marks = ",".join("?" * len(_TABLES[table].split(",")))
            self._db.executemany(f"INSERT INTO {table} VALUES ({marks})", values)
            values.clear()
        self._bytes = 0


def stage(db: sqlite3.Connection, source: Source) -> None:
    """Fill the temporary tables. The file itself is not changed."""
    db.execute("PRAGMA temp_store=FILE")
    db.execute("PRAGMA cache_size=-32768")
    db.execute("PRAGMA temp.cache_size=-32768")
    db.execute("BEGIN")
    for table, columns in _TABLES.items():
        db.execute(f"CREATE TEMP TABLE {table}({columns})")
    staging = _Staging(db)
    for line in source.lines("Importing"):
        staging.add(line)
    staging.finish()
    db.execute("CREATE INDEX temp.sends_by_name ON new_sends(name)")
    db.execute("CREATE TEMP TABLE seqs(seq INTEGER PRIMARY KEY, name)")
    # Rule: imported rows start above every number in an id, so that no later message gets an imported id.
    # Test: test_later_ids_differ_from_imported_ones
    db.execute("INSERT INTO seqs VALUES (?, NULL)", (source.info.last_number + 1,))
    is_waiting = f"substr(name, 1, 1) = '{_AT_END}'"
    db.execute(
        "INSERT INTO seqs(name) SELECT name FROM (SELECT name, at, 1 AS part, rowid AS place FROM new_sends "
        f"UNION ALL SELECT name, sent_at, 0, rowid FROM new_messages AS m WHERE NOT {is_waiting} "
        "AND NOT EXISTS (SELECT 1 FROM new_sends AS s WHERE s.name = m.name)) ORDER BY at, part, place"
    )
    db.execute(f"INSERT INTO seqs(name) SELECT name FROM new_messages WHERE {is_waiting} ORDER BY rowid")
    db.execute("CREATE INDEX temp.seqs_by_name ON seqs(name)")
    db.execute("CREATE INDEX temp.messages_by_name ON new_messages(name)")
    db.execute("COMMIT")


def _seq(name: str, otherwise: object = 0) -> str:
    return f"ifnull((SELECT seq FROM seqs WHERE seqs.name = {name}), {otherwise})"


def insert(db: sqlite3.Connection, info: StoreInfo) -> None:
    """Inside a write transaction, fill an empty store from the temporary tables."""
    no_row = info.last_number + 1  # stands for a sender that was pruned
    cause = f"CASE WHEN m.cause IS NULL THEN 0 ELSE {_seq('m.cause', no_row)} END"
    into_log = (
        f"INSERT INTO log(seq, cause, status, turn, at, result, previous, first_send, sends, {_MESSAGE})"
    )
    messages = "FROM seqs AS s CROSS JOIN new_messages AS m ON m.name = s.name"
    # An id leads to its message's first row. A prune follows the pointers from there, and deletes every row.
    first_row = _seq(f"ltrim(m.name, '{_AT_END}')", _seq("m.name"))
    in_order = "ORDER BY s.seq"
    for sql in (
        f"{into_log} SELECT s.seq, {cause}, status, turn, at, result, {_seq('m.previous')}, "
        f"{_seq('m.first_send')}, sends, {_MESSAGE} {messages} {in_order}",
        f"{into_log} SELECT sent.seq, {cause}, {MOVED}, 0, 0, s.seq, 0, 0, 0, {_MESSAGE} {messages} "
        f"CROSS JOIN seqs AS sent ON sent.name = substr(s.name, 2) WHERE substr(s.name, 1, 1) = '{_AT_END}'",
        f"INSERT INTO ids SELECT hash, {first_row} FROM new_messages AS m ORDER BY 1, 2",
        f"INSERT INTO mailbox SELECT seq, type, key, front {messages} WHERE substr(s.name, 1, 1) = '{_AT_END}'",
        f"INSERT INTO timers SELECT type, due, {_seq('m.name')} FROM new_messages AS m WHERE due AND status={WAITING}",
        f"INSERT INTO dead SELECT seq FROM log WHERE status={DEAD}",
        f"INSERT INTO deferred SELECT type, key, id, seq FROM log WHERE status={DEFERRED}",
        f"INSERT INTO marks SELECT type, key, turn, seq FROM log WHERE turn AND turn % {MARK_EVERY} = 0",
        f"INSERT INTO actors SELECT type, key, {_seq('a.head')}, turns, version, held, extra, state, changed_at "
        "FROM new_actors AS a",
    ):
        db.execute(sql)
    # Rule: an index that was complete while the store was empty is filled again.
    # Test: test_a_copy_fills_its_indexes_although_its_target_was_opened_before[file]
    db.execute("DELETE FROM indexes")
    # Rule: an imported file takes the identity of its source, so that every idempotency key stays the same.
    # Test: test_a_store_is_the_same_after_two_moves_and_goes_on
    db.execute("UPDATE store SET id=?", (info.identity,))
    # New rows are numbered on from the last one. So that one must exist, even if its message was pruned.
    db.execute(
        f"INSERT OR IGNORE INTO log(seq, cause, status, turn, at, result, previous, first_send, sends, {_MESSAGE}) "
        f"SELECT max(seq), 0, {CODES['dropped']}, 0, 0, 'null', 0, 0, 0, '', '', '', 0, '', '{{}}', '' FROM seqs"
    )
