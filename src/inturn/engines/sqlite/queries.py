"""Every read of the file, on one connection, inside whatever transaction the caller has open.

Python gives up the GIL for each statement and for each row that it fetches. If another thread is busy, such as a
blocking handler that computes, getting the GIL back takes 5 ms. So the runner reads many rows as one JSON array,
and writes many rows per statement.
"""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cache
from itertools import chain
from typing import Any

import msgspec

from inturn.core.codec import encode
from inturn.core.ids import INTERNAL
from inturn.core.records import NEW_ACTOR, ActorRecord, ReceiptRecord, Ref
from inturn.core.timers import is_cancelled
from inturn.engines.sqlite import limits, rows
from inturn.engines.sqlite.rows import ACTOR_COLUMNS, ENTRY_COLUMNS, MOVED, Address, LogEntry

# A state or a message up to this many characters is read together with others, and a larger one by itself.
SMALL = 4096

# CROSS JOIN makes SQLite join the tables in the order written. Left to choose, it might scan the whole log.
_EACH = "json_each(?) AS each CROSS JOIN"
_BUT_SEQ = ENTRY_COLUMNS.removeprefix("l.seq, ")
_ARGS, _EXTRA = map(ENTRY_COLUMNS.split(", ").index, ("l.args", "l.extra"))
# `core.timers.is_cancelled`, for the row `l` of the log.
_IS_CANCELLED = """CASE WHEN instr(l.extra, '"timer":[') AND json_type(l.extra, '$.timer') = 'array' THEN NOT EXISTS (
    SELECT 1 FROM actors AS a CROSS JOIN json_each(nullif(a.extra, ''), '$.timers') AS timer
    WHERE a.type = l.type AND a.key = l.key AND timer.key = json_extract(l.extra, '$.timer[0]')
    AND json_extract(timer.value, '$[0]') = json_extract(l.extra, '$.timer[1]')
) ELSE 0 END"""
_WANTED = f"CROSS JOIN log AS l USING (seq) WHERE NOT {_IS_CANCELLED}"


def _as_json(values: object) -> tuple[str]:
    return (encode(values).decode(),)


def _page(cursor: sqlite3.Cursor) -> list[LogEntry]:
    """Read up to about PAGE_BYTES from rows of ENTRY_COLUMNS."""
    page, size = [], 0
    with closing(cursor):
        for columns in cursor:
            page.append(rows.log_entry(columns))
            if (size := size + len(columns[_ARGS]) + len(columns[_EXTRA])) > limits.PAGE_BYTES:
                break
    return page


class Queries:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db, self._sql = db, db.execute

    def _one(self, sql: str, *parameters: object) -> Any:
        return self._sql(sql, parameters).fetchone()[0]

    # Actors

    def actor(self, address: Address) -> tuple[int, ActorRecord] | None:
        """The seq of an actor's latest turn and its record, or None if it has no row."""
        row = self._sql(
            f"SELECT head, {ACTOR_COLUMNS} FROM actors WHERE type=? AND key=?", address
        ).fetchone()
        return (row[0], rows.actor_record(*row[1:])) if row else None

    def small_actors(self, addresses: Sequence[Address]) -> dict[Address, tuple[int, ActorRecord] | None]:
        """What `actor` returns for those that have a row, or None where it is not SMALL."""
        sql = (
            f"SELECT json_group_array(CASE WHEN length(state) + length(extra) > {SMALL} THEN json_array(type, key) "
            f"ELSE json_array(type, key, head, {ACTOR_COLUMNS}) END) "
            "FROM (VALUES {}) CROSS JOIN actors ON type = column1 AND key = column2"
        )
        return {
            (row[0], row[1]): (row[2], rows.actor_record(*row[3:])) if len(row) > 2 else None
            for row in _select_for(self._db, sql, addresses)
        }

    def records(self, addresses: Sequence[Address]) -> list[ActorRecord | None]:
        """Each actor's record, or None if it has no row."""
        small = self.small_actors(addresses) if addresses else {}
        found = ((small[each] or self.actor(each)) if each in small else None for each in addresses)
        return [row[1] if row else None for row in found]

    def stamps(self, addresses: Sequence[Address]) -> dict[Address, int]:
        """For each actor that has a row, a number that changes with each turn, and when it is held or let go."""
        sql = (
            "SELECT json_group_array(json_array(type, key, 4 * turns + held)) "
            "FROM (VALUES {}) CROSS JOIN actors ON type = column1 AND key = column2"
        )
        return {(type, key): stamp for type, key, stamp in _select_for(self._db, sql, addresses)}

    def actors(self, type: str, after: str, limit: int) -> list[tuple[str, ActorRecord]]:
        """The next keys with their records: up to `limit` of them, and up to about PAGE_BYTES."""
        sql = f"SELECT key, {ACTOR_COLUMNS} FROM actors WHERE type=? AND key>? ORDER BY key LIMIT ?"
        page, size = [], 0
        with closing(self._sql(sql, (type, after, limit))) as cursor:
            for key, *columns in cursor:
                page.append((key, record := rows.actor_record(*columns)))
                if (size := size + len(record.state)) > limits.PAGE_BYTES:
                    break
        return page

    def runner_tokens(self, types: Collection[str] | None = None) -> set[str]:
        """The tokens of the processes that run these types, or any."""
        found = _select(self._db, "SELECT json_group_array(json_array(type, token)) FROM runners", ())
        return {token for type, token in found if types is None or type in types}

    def count_actors(self, type: str) -> int:
        return int(self._one("SELECT count(*) FROM actors WHERE type=?", type))

    def troubled_actors(self, after: Address, limit: int) -> list[tuple[str, str, ActorRecord]]:
        sql = (
            f"SELECT type, key, {ACTOR_COLUMNS} FROM actors INDEXED BY held_actors "
            "WHERE held AND (type, key) > (?, ?) ORDER BY type, key LIMIT ?"
        )
        return [(row[0], row[1], rows.actor_record(*row[2:])) for row in self._sql(sql, (*after, limit))]

    # The log

    def last_seq(self) -> int:
        return self._one("SELECT max(seq) FROM log") or 0

    def given_ids(self, hashes: Sequence[int]) -> dict[str, int]:
        """The seq of each caller's id that has one of these hashes, by `rows.id_name`."""
        sql = (
            "SELECT json_group_array(json_array(l.type, l.key, l.id, l.seq)) "
            f"FROM {_EACH} ids ON hash = each.value CROSS JOIN log AS l USING (seq)"
        )
        found = _select(self._db, sql, _as_json(hashes))
        return {rows.id_name(type, key, id): seq for type, key, id, seq in found}

    def with_other_calls(self, calls: Sequence[tuple[int, int, str, str]]) -> list[int]:
        """Of these (number, seq, handler, args), the numbers of those whose row has another handler or other args."""
        sql = (
            "SELECT json_group_array(column1) FROM (VALUES {}) CROSS JOIN log ON seq = column2 "
            "WHERE handler != column3 OR args != column4"
        )
        return [*_select_for(self._db, sql, calls)]

    def statuses(self, seqs: Sequence[int]) -> dict[int, int]:
        sql = f"SELECT json_group_array(json_array(seq, status)) FROM {_EACH} log ON seq = each.value"
        return dict(_select(self._db, sql, _as_json(seqs)))

    def deferred_seqs(self, refs: Sequence[Ref]) -> list[int]:
        sql = (
            "SELECT json_group_array(seq) FROM (VALUES {}) "
            "CROSS JOIN deferred ON type = column1 AND key = column2 AND id = column3"
        )
        return [*_select_for(self._db, sql, refs)]

    def find(self, refs: Sequence[Ref]) -> list[tuple[int, ReceiptRecord] | None]:
        """Each message's present seq and receipt. A timer reads as dropped as soon as it is cancelled."""
        if not refs:
            return []
        names, hashes = rows.identities(refs)
        given = self.given_ids(hashes)
        seqs = [given.get(name) or rows.seq_of(ref.id) for ref, name in zip(refs, names, strict=True)]
        if not any(seqs):
            return [None] * len(refs)
        found = self.latest(seqs)
        for _, receipt in found.values():
            if receipt.status == "waiting" and (message := receipt.message).timer:
                _, record = self.actor((message.type, message.key)) or (0, NEW_ACTOR)
                receipt.status = "dropped" if is_cancelled(record, message) else "waiting"
        return [
            entry if (entry := found.get(seq)) and entry[1].message.ref == ref else None
            for ref, seq in zip(refs, seqs, strict=True)
        ]

    def latest(self, seqs: Sequence[int]) -> dict[int, tuple[int, ReceiptRecord]]:
        """The present seq and receipt of the messages that were accepted under these seqs, following moved rows."""
        found: dict[int, tuple[int, ReceiptRecord]] = {}
        moved: dict[int, int] = {}
        for seq, entry in self._receipts_or_moves(seqs).items():
            if isinstance(entry, int):
                moved[seq] = entry
            else:
                found[seq] = seq, entry
        while moved:
            entries = self._receipts_or_moves(list(moved.values()))
            found |= {
                seq: (to, entry) for seq, to in moved.items() if not isinstance(entry := entries[to], int)
            }
            moved = {seq: further for seq, to in moved.items() if isinstance(further := entries[to], int)}
        return found

    def receipts_at(self, seqs: Sequence[int]) -> list[ReceiptRecord]:
        """The receipts in exactly these rows, in this order. Rows that have moved or were pruned are left out."""
        entries = self._receipts_or_moves(seqs)
        return [entry for seq in seqs if not isinstance(entry := entries.get(seq, 0), int)]

    def _receipts_or_moves(self, seqs: Sequence[int]) -> dict[int, ReceiptRecord | int]:
        """For each seq that exists: its receipt with its sends, or the seq that its message has moved to."""
        sql = (
            f"SELECT c.type, c.key, c.id, l.status, l.turn, l.at, l.result, l.first_send, l.sends, {ENTRY_COLUMNS} "
            f"FROM {_EACH} log AS l ON l.seq = each.value LEFT JOIN log AS c ON c.seq = l.cause"
        )
        found: dict[int, ReceiptRecord | int] = {}
        senders: dict[int, ReceiptRecord] = {}  # by the seq of what they sent
        for row in self._sql(sql, _as_json(seqs)).fetchall():
            cause_type, cause_key, cause_id, status, turn, at, result, first_send, sends, *columns = row
            entry = rows.log_entry(columns)
            if status == MOVED:
                found[entry.seq] = int(result)
                continue
            if (
                cause_type is not None
            ):  # a caller's message has no cause, and a sender's row may have been pruned
                entry.message.cause = Ref(cause_type, cause_key, cause_id or f"{INTERNAL}{entry.cause}")
            found[entry.seq] = receipt = ReceiptRecord(entry.message, rows.STATUSES[status], turn, at, result)
            for seq in range(first_send, first_send + sends):
                senders[seq] = receipt
        for sent in self.log_entries(sorted(senders)) if senders else ():
            sender = senders[sent.seq]
            sent.message.cause = sender.message.ref
            sender.sends.append(sent.message)
        return found

    def log_entries(self, seqs: Sequence[int]) -> list[LogEntry]:
        sql = f"SELECT {ENTRY_COLUMNS} FROM {_EACH} log AS l ON l.seq = each.value"
        return [rows.log_entry(row) for row in self._sql(sql, _as_json(seqs))]

    def chain(self, seq: int, limit: int) -> list[int]:
        """`seq` and the turns of its actor before it, newest first. A 0 ends the history."""
        sql = (
            "WITH RECURSIVE chain(seq) AS (SELECT ? UNION ALL SELECT previous FROM chain CROSS JOIN log "
            "USING (seq) LIMIT ?) SELECT seq FROM chain"
        )
        return [row[0] for row in self._sql(sql, (seq, limit))]

    def next_mark(self, address: Address, after: int, before: int) -> tuple[int, int] | None:
        """The number and seq of the actor's first marked turn between these two turns, if it has one."""
        sql = (
            "SELECT m.turn, m.seq FROM marks AS m CROSS JOIN log USING (seq) "
            "WHERE m.type=? AND m.key=? AND m.turn>? AND m.turn<? ORDER BY m.turn LIMIT 1"
        )
        mark: tuple[int, int] | None = self._sql(sql, (*address, after, before)).fetchone()
        return mark

    def time_near(self, seq: int) -> int:
        """Roughly when this seq was written: the median of 31 rows, since a single one may have waited for days."""
        sql = "SELECT max(at, sent_at) FROM log WHERE seq>=? ORDER BY seq LIMIT 31"
        times = sorted(time for (time,) in self._sql(sql, (seq,)))
        return int(times[len(times) // 2])

    def turns_by_span(self, seqs: range, starts: range) -> dict[int, int]:
        """How many of these rows had their turn in each span of time, by the span's index."""
        sql = (
            f"SELECT (at - ?) / ?, count(*) FROM {_EACH} log AS l ON l.seq = each.value "
            "WHERE turn AND at>=? GROUP BY 1"
        )
        return dict(self._sql(sql, (starts.start, starts.step, *_as_json(list(seqs)), starts.start)))

    def count_dead(self) -> int:
        return int(self._one("SELECT count(*) FROM dead"))

    def dead_after(self, place: tuple[int, int], last_seq: int, limit: int) -> list[tuple[int, int]]:
        """The time and seq of the next dead letters after such a pair, among the rows up to `last_seq`."""
        sql = "SELECT at, seq FROM dead_order WHERE (at, seq) > (?, ?) AND +seq<=? ORDER BY at, seq LIMIT ?"
        return self._sql(sql, (*place, last_seq, limit)).fetchall()

    # The mailbox and the timers

    def nth_in_mailbox(self, after: int, count: int) -> int | None:
        """The seq that comes `count` rows above `after`, if there are so many."""
        sql = "SELECT (SELECT seq FROM mailbox WHERE seq>? ORDER BY seq LIMIT 1 OFFSET ?)"
        seq: int | None = self._one(sql, after, count - 1)
        return seq

    def actors_in_mailbox(self, after: int, last: int, types: Iterable[str]) -> list[tuple[str, str, int]]:
        """The type and key of the rows in this range of seqs, with whether one goes first. Oldest first."""
        sql = (
            "SELECT json_group_array(json_array(type, key, front)) FROM (SELECT DISTINCT type, key, front "
            "FROM mailbox NOT INDEXED WHERE seq>? AND seq<=? AND type IN (SELECT value FROM json_each(?)))"
        )
        return _select(self._db, sql, (after, last, *_as_json(list(types))))

    def first_messages(self, addresses: Sequence[Address], limit: int) -> dict[Address, list[LogEntry | int]]:
        """Each actor's first messages, in order. For one that is not SMALL, only its seq is given."""
        # Rule: a revived dead letter that halted its actor is read before the messages that waited for it.
        # Test: test_a_retried_dead_letter_goes_before_the_messages_that_it_halted
        order = "-front, m.seq", "front DESC, seq"
        sql = (
            f"SELECT json_group_array(CASE WHEN length(l.args) + length(l.extra) > {SMALL} "
            f"THEN json_array({order[0]}, l.type, l.key) ELSE json_array({order[0]}, {_BUT_SEQ}) END) "
            "FROM (VALUES {}) CROSS JOIN mailbox AS m ON m.seq IN "
            f"(SELECT seq FROM mailbox WHERE type = column1 AND key = column2 ORDER BY {order[1]} LIMIT ?) "
            "CROSS JOIN log AS l ON l.seq = m.seq"
        )
        found: dict[Address, list[LogEntry | int]] = {}
        for row in sorted(_select_for(self._db, sql, addresses, limit)):
            found.setdefault((row[2], row[3]), []).append(rows.log_entry(row[1:]) if len(row) > 4 else row[1])
        return found

    def mailbox_of(self, address: Address, limit: int) -> list[LogEntry]:
        """An actor's first messages, without cancelled timers."""
        sql = (
            f"SELECT {ENTRY_COLUMNS} FROM mailbox AS m {_WANTED} AND m.type=? AND m.key=? "
            "ORDER BY m.front DESC, m.seq LIMIT ?"
        )
        return _page(self._sql(sql, (*address, limit)))

    def types_with(self, table: str) -> list[str]:
        """The distinct types in `mailbox` or `timers`, with one index lookup for each."""
        types = [""]
        while type := self._one(f"SELECT min(type) FROM {table} WHERE type>?", types[-1]):
            types.append(type)
        return types[1:]

    def next_due(self, type: str) -> int | None:
        due: int | None = self._one("SELECT min(due) FROM timers WHERE type=?", type)
        return due

    def due_timers(self, type: str, now: int, limit: int) -> list[LogEntry]:
        sql = (
            f"SELECT {ENTRY_COLUMNS} FROM timers AS t CROSS JOIN log AS l USING (seq) "
            "WHERE t.type=? AND t.due<=? ORDER BY t.due, t.seq LIMIT ?"
        )
        return _page(self._sql(sql, (type, now, limit)))

    def has_due_timer(self, type: str, now: int) -> bool:
        sql = f"SELECT EXISTS (SELECT 1 FROM timers AS t {_WANTED} AND t.type=? AND t.due<=?)"
        return bool(self._one(sql, type, now))

    def backlog(self) -> tuple[int, int, int]:
        """How many messages wait, the first one's seq, and how many are delayed. Cancelled timers do not count."""
        waiting, first = self._sql(f"SELECT count(*), ifnull(min(seq), 0) FROM mailbox {_WANTED}").fetchone()
        return waiting, first, self._one(f"SELECT count(*) FROM timers {_WANTED}")

    def has_runnable_messages(self) -> bool:
        """Whether any message waits that is not blocked by a halted or paused actor."""
        # It steps from key to key in the index, so that a blocked key costs the same however much waits for it.
        sql = (
            "WITH RECURSIVE keys(name) AS (SELECT min(key) FROM mailbox WHERE type=?1 UNION ALL "
            "SELECT (SELECT min(key) FROM mailbox WHERE type=?1 AND key>name) FROM keys WHERE name IS NOT NULL) "
            "SELECT EXISTS (SELECT 1 FROM keys CROSS JOIN mailbox AS m ON m.type=?1 AND m.key=name AND m.front >= "
            # The least `front` that can run: 1 at a halted key, and none at a paused one.
            "ifnull((SELECT max(held - 1, 0) FROM actors AS a WHERE a.type=?1 AND a.key=name), 0) "
            f"WHERE NOT (SELECT {_IS_CANCELLED} FROM log AS l WHERE l.seq = m.seq))"
        )
        return any(self._one(sql, type) for type in self.types_with("mailbox"))

    def all_is_settled(self) -> bool:
        any_in = (f"EXISTS (SELECT 1 FROM {table})" for table in ("mailbox", "dead", "deferred"))
        return not self._one(f"SELECT {' OR '.join(any_in)}")


def _select(db: sqlite3.Connection, sql: str, parameters: Sequence[object]) -> list[Any]:
    """Run a query whose one value is a `json_group_array`, and return its members."""
    members: list[Any] = msgspec.json.decode(db.execute(sql, parameters).fetchone()[0])
    return members


def _select_for(
    db: sqlite3.Connection, sql: str, keys: Sequence[tuple[str | int, ...]], *parameters: object
) -> Iterator[Any]:
    """Like `_select`, for a query that has `VALUES {}` before any other parameter, with a row for each key.

    The keys are parameters and not JSON, because SQLite ends a JSON string at a NUL character.
    """
    width = len(keys[0])
    most = power_of_two(most_rows(db, width + 1))
    for at in range(0, len(keys), most):
        values = [*chain.from_iterable(keys[at : at + most])]
        count = 1 << (len(values) // width - 1).bit_length()
        values += [""] * (count * width - len(values))  # no row has an empty type
        yield from _select(db, with_placeholders(sql, width, count), [*values, *parameters])


def most_rows(db: sqlite3.Connection, width: int) -> int:
    return min(db.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER) // width, limits.ROWS_PER_STATEMENT)


def power_of_two(most: int) -> int:
    """Statements have only such sizes, so that all of them fit in the connection's statement cache."""
    return 1 << (most.bit_length() - 1)


@cache
def with_placeholders(sql: str, width: int, count: int) -> str:
    return sql.format(",".join([f"({','.join('?' * width)})"] * count))
