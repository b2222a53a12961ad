"""Stores messages in a transaction of the caller's: psycopg's, SQLAlchemy's or Django's.

None of those is imported here. If the caller has an object of one, its module has been imported already.
"""

import asyncio
import inspect
import sys
from collections.abc import Callable, Sequence
from typing import Any

import psycopg
from psycopg.rows import tuple_row

from inturn.core.errors import InvalidValue
from inturn.core.formats import FORMAT
from inturn.core.records import Envelope, ReceiptRecord
from inturn.engines.postgres import rows
from inturn.engines.postgres.database import Database

Receipts = Sequence[ReceiptRecord | None]

_ACCEPTED = (
    "`within` takes a psycopg connection, a SQLAlchemy session or connection, or Django's `connection`, "
    "on the store's own database"
)


class Stored(list[ReceiptRecord | None]):
    """The receipts of the ids that were known, and the transaction. `client/uncommitted.py` asks about that."""

    def __init__(self, receipts: Receipts, database: Database, transaction_id: str) -> None:
        super().__init__(receipts)
        # A transaction locks its own id until it has ended, and that lock goes with a crash of the server too.
        sql = (
            "SELECT 1 FROM CAST(%s AS xid8) id WHERE NOT pg_visible_in_snapshot(id, pg_current_snapshot()) "
            "AND EXISTS (SELECT FROM pg_locks WHERE transactionid = id::xid)"
        )
        self.is_open = lambda: bool(database.query(sql, transaction_id))


class Sending:
    """One statement, and what its answer means. An error in it would end the caller's transaction, so it has none."""

    def __init__(self, database: Database, messages: Sequence[Envelope], on_sent: Callable[[], None]) -> None:
        self._database, self._count, self._on_sent = database, len(messages), on_sent
        self._store = database.token, database.place
        self.request = rows.as_json(
            {
                "facts": {"token": database.token, "place": database.place, "format": FORMAT},
                "refs": [rows.stored_name(rows.name_of(message)) for message in messages],
                "inbox": [rows.message_row(message, message.due) for message in messages],
            }
        )

    def sql(self, placeholder: str) -> str:
        send = f'"{self._database.schema}".send(CAST(CAST({placeholder} AS text) AS jsonb))'
        return f"SELECT concat_ws(' ', pg_current_xact_id(), {send})"

    def receipts(self, text: str) -> Receipts:
        transaction_id, _, text = text.partition(" ")
        facts = (answer := rows.load_answer(text)).facts
        # Rule: a transaction on another database, which has a store of the same name, is refused.
        # Test: test_a_transaction_on_another_database_is_refused
        if (facts.token, facts.place if facts.is_here else "") != self._store:
            raise self.elsewhere()
        self._database.check_open(facts)
        self._on_sent()
        return Stored(rows.receipts(answer.found) or [None] * self._count, self._database, transaction_id)

    def elsewhere(self) -> InvalidValue:
        return InvalidValue(
            f"this transaction is not on the database of {self._database.url}. Nothing was sent"
        )

    def explain(self, error: Exception) -> Exception:
        """The driver's own error, which the caller's code may know how to retry, unless the store is not there."""
        causes = (error, getattr(error, "orig", None), error.__cause__)
        codes = {getattr(cause, name, None) for cause in causes for name in ("sqlstate", "pgcode")}
        return self.elsewhere() if codes & {"3F000", "42883"} else error


def send(sending: Sending, transaction: Any) -> Receipts:
    if _is_async(transaction):
        raise InvalidValue(
            "this transaction is async, so send with the system of `app.open_async`, and await that"
        )
    try:
        text = _execute(sending, transaction)
    except Exception as error:
        raise sending.explain(error)  # noqa: B904
    return sending.receipts(text)


async def send_async(sending: Sending, transaction: Any) -> Receipts:
    if _is_django(transaction):  # its connection belongs to one thread, which asgiref knows
        receipts: Receipts = await sys.modules["asgiref.sync"].sync_to_async(send)(sending, transaction)
        return receipts
    if not _is_async(transaction):
        return await asyncio.to_thread(send, sending, transaction)
    try:
        if _is_sqlalchemy(transaction):
            text = (await transaction.execute(*_for_sqlalchemy(sending))).scalar_one()
        else:
            async with psycopg.AsyncCursor(_connection_of(transaction), row_factory=tuple_row) as cursor:
                await cursor.execute(sending.sql("%s"), [sending.request], prepare=False)
                ((text,),) = await cursor.fetchall()
    except Exception as error:
        raise sending.explain(error)  # noqa: B904
    return sending.receipts(text)


def _execute(sending: Sending, transaction: Any) -> str:
    if _is_sqlalchemy(transaction):
        bind = transaction.get_bind() if hasattr(transaction, "get_bind") else transaction
        _check_vendor(bind.dialect.name)
        return str(transaction.execute(*_for_sqlalchemy(sending)).scalar_one())
    if _is_django(transaction):
        _check_vendor(transaction.vendor)
        with transaction.cursor() as cursor:
            cursor.execute(sending.sql("%s"), [sending.request])
            return str(cursor.fetchone()[0])
    if not isinstance(connection := _connection_of(transaction), psycopg.Connection):
        raise InvalidValue(f"{_ACCEPTED}, not {type(transaction).__module__}.{type(transaction).__name__}")
    with psycopg.Cursor(connection, row_factory=tuple_row) as cursor:
        return str(cursor.execute(sending.sql("%s"), [sending.request], prepare=False).fetchall()[0][0])


def _check_vendor(name: str) -> None:
    if name != "postgresql":
        raise InvalidValue(f"{_ACCEPTED}. This one is on {name}")


def _for_sqlalchemy(sending: Sending) -> tuple[object, dict[str, str]]:
    return sys.modules["sqlalchemy"].text(sending.sql(":request")), {"request": sending.request}


def _connection_of(transaction: Any) -> Any:
    """psycopg's cursors and transactions stand for their connection."""
    return getattr(transaction, "connection", transaction)


def _is_from(package: str, value: object) -> bool:
    return any(cls.__module__.partition(".")[0] == package for cls in type(value).__mro__)


def _is_sqlalchemy(transaction: object) -> bool:
    return _is_from("sqlalchemy", transaction) and hasattr(transaction, "execute")  # which an Engine lacks


def _is_django(transaction: object) -> bool:
    return _is_from("django", transaction) and hasattr(transaction, "vendor")


def _is_async(transaction: Any) -> bool:
    if _is_sqlalchemy(transaction):
        return inspect.iscoroutinefunction(transaction.execute)
    return not _is_django(transaction) and isinstance(_connection_of(transaction), psycopg.AsyncConnection)
