"""A store's URL, its connections and its clock, and what each error of the driver means.

Nothing is kept in a session: no prepared statement, setting or lock outlives its transaction. So a connection may
lead through PgBouncer in transaction mode.
"""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.string import TextLoader
from psycopg_pool import ConnectionPool

from inturn.core.clock import Clock
from inturn.core.errors import InvalidValue, StoreError
from inturn.core.formats import FORMAT
from inturn.core.moving import refusal
from inturn.core.urls import shown_url
from inturn.engines.postgres import limits, rows
from inturn.engines.postgres.forks import PerProcess

T = TypeVar("T")
Connection = psycopg.Connection[tuple[Any, ...]]

DEFAULT_SCHEMA = "inturn"
_FORM = "postgresql://USER:PASSWORD@HOST:PORT/DATABASE?schema=NAME"
# Without these, a server that has vanished is noticed only after many minutes. The URL may give others.
_DEFAULTS = {
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
    "target_session_attrs": "read-write",
    "fallback_application_name": "inturn",
}
# The classes of errors that may pass: of the connection, of a rollback, of resources, of an operator's action.
# Then a server that is no longer the primary, a transaction that was idle too long, and a lock's time-out.
_PASSING = ("08", "40", "53", "57", "25006", "25P03", "55P03")


class ServerClock(Clock):
    """The server's time, which is learnt from its answers. So machines whose clocks differ agree on what is due."""

    def __init__(self) -> None:
        self._ahead: int | None = None  # of this machine's monotonic clock

    def now(self) -> int:
        return time.monotonic_ns() // 1000 + (self._ahead or 0)

    def learn(self, server: int, asked_at: int) -> None:
        """The server read its clock after the monotonic time `asked_at`, and before now."""
        least, most = server - self.monotonic(), server - asked_at
        self._ahead = least if self._ahead is None or not least <= self._ahead <= most else self._ahead


class Database:
    """Safe to share between threads. `url` has no password, so it may be shown."""

    def __init__(self, url: str) -> None:
        self.url = shown_url(url)
        self.schema, self._options = _parse(url)
        self.clock = ServerClock()
        #: Both tell this store from others. A dump that is restored keeps the token, but has another place.
        self.token = self.place = ""
        #: What the store last said of itself. While it is open here, that is at most a few seconds old.
        self.last_facts: rows.Facts | None = None
        #: Once it is set, nothing waits for a connection to come back.
        self.is_closing = False
        self._is_closed = False
        self._pool: PerProcess[ConnectionPool[Connection]] = PerProcess(self._open_pool)

    # Connections

    def connect(self) -> Connection:
        db = psycopg.connect(**self._options)
        _configure(db)
        return db

    @contextmanager
    def connected(self) -> Iterator[Connection]:
        """A new connection, whose errors are raised as StoreError."""
        try:
            db = self.connect()
            try:
                yield db
            finally:
                db.close()
        except psycopg.Error as error:
            raise self.explain(error) from None

    def using(self, work: Callable[[Connection], T]) -> T:
        """Do some work on a connection of the pool, and again if the connection breaks."""
        give_up_at, pause = time.monotonic() + limits.RECONNECT_FOR, 0.001
        while True:
            self.check_usable()
            try:
                with self._pool.get().connection(limits.RECONNECT_EVERY) as db:
                    return work(db)
            except psycopg.Error as error:
                self.check_usable()
                # Rule: a read outlasts a restart or a failover of the server.
                # Test: test_calls_go_on_after_a_restart_of_the_server
                if may_pass(error) and not self.is_closing and time.monotonic() < give_up_at:
                    time.sleep(pause := min(pause * 2, limits.RECONNECT_EVERY))
                    continue
                raise self.explain(error) from None

    def _open_pool(self) -> ConnectionPool[Connection]:
        self.check_usable()
        return ConnectionPool(
            kwargs=self._options, configure=_configure, name="inturn", open=True, num_workers=1,
            min_size=0, max_size=limits.READING_CONNECTIONS, max_idle=60, reconnect_timeout=limits.RECONNECT_EVERY,
        )  # fmt: skip

    def check_usable(self) -> None:
        if self._is_closed:
            raise StoreError(f"{self.url} was closed; open it again")

    def close(self) -> None:
        self._is_closed = self.is_closing = True
        if pool := self._pool.made():
            pool.close(limits.RECONNECT_EVERY)

    # Statements

    @property
    def settings(self) -> str:
        """What begins a statement, or a transaction, that names tables. See the end of formats/3.sql."""
        return f'SET LOCAL search_path = "{self.schema}"; SET LOCAL enable_sort = off; SET LOCAL jit = off;'

    def query(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        return self.using(lambda db: run(db, self.settings + sql, *values))

    def call(self, db: Connection, function: str, request: object, before: str = "", after: str = "") -> str:
        """Call one of the store's functions. `before` and `after` are statements for the same round trip."""
        # Between two $$ nothing is special, which spares both sides the escaping of every quote and backslash.
        text = rows.as_json(request)
        # Rule: no text of a user's can end the quotation. JSON has another way to write $.
        # Test: test_no_text_can_end_the_quotation_of_a_request
        text = text.replace("$", "\\u0024")
        return str(run(db, f'{before} SELECT "{self.schema}".{function}($${text}$$); {after}')[0][0])

    def ask(self, db: Connection, function: str, request: object, before: str = "") -> rows.Answer:
        asked_at = self.clock.monotonic()
        answer = rows.load_answer(self.call(db, function, request, before))
        self._learn(answer.facts, asked_at)
        return answer

    def facts(self, db: Connection) -> rows.Facts:
        asked_at = self.clock.monotonic()
        ((text,),) = run(db, f"{self.settings} SELECT json_build_object('facts', facts())")
        self._learn(facts := rows.load_answer(text).facts, asked_at)
        return facts

    def _learn(self, facts: rows.Facts, asked_at: int) -> None:
        self.last_facts = facts
        self.check_format(facts.format)
        self.token, self.place = facts.token, facts.place if facts.is_here else ""
        self.clock.learn(facts.now, asked_at)

    def check_format(self, format: int) -> None:
        # Rule: code neither reads nor writes tables of a newer format, also if they change while it runs.
        # Test: test_tables_of_a_newer_format_are_refused
        if format > FORMAT:
            raise StoreError(
                f"{self.url} has format {format}, and this inturn knows formats up to {FORMAT}. Upgrade inturn"
            )

    def check_open(self, facts: rows.Facts) -> None:
        self.check_format(facts.format)
        if not facts.is_open:
            raise refusal(self.url, facts.read_mark())

    def explain(self, error: psycopg.Error) -> StoreError:
        """Raise it `from None`: the driver's error holds the connection, which has the password."""
        text = " ".join((error.diag.message_primary or str(error)).split())
        if "read-only" in text or "hot standby" in text:
            text += ". inturn needs the primary server. With standbys, list all: postgresql://HOST1,HOST2/DATABASE"
        elif isinstance(error, psycopg.errors.InsufficientPrivilege):
            text += (
                f". Have an administrator run what `inturn schema --schema {self.schema} --role ROLE` prints"
            )
        return StoreError(f"cannot use {self.url}: {text}")


def run(db: Connection, sql: str, *values: object) -> list[tuple[Any, ...]]:
    """Send statements in one round trip. Returns the rows of the last one that gives rows."""
    cursor, found = db.execute(sql, values or None), []
    while True:
        if cursor.pgresult and cursor.pgresult.nfields:
            found = cursor.fetchall()
        if not cursor.nextset():
            return found


def may_pass(error: BaseException) -> bool:
    """Whether the same call may succeed on a new connection."""
    if not isinstance(error, psycopg.Error):
        return False
    return (
        error.sqlstate.startswith(_PASSING) if error.sqlstate else isinstance(error, psycopg.OperationalError)
    )


def _configure(db: Connection) -> None:
    for name in ("json", "jsonb"):  # msgspec reads it
        db.adapters.register_loader(name, TextLoader)


def checked_schema(name: str) -> str:
    if not re.fullmatch(r"(?!pg_)[a-z_][a-z0-9_]{0,62}", name):
        raise InvalidValue(
            "a schema's name has up to 63 small letters, digits and underscores, and starts with neither a digit "
            f"nor pg_. That is not true of {name!r:.80}"
        )
    return name


def _parse(url: str) -> tuple[str, dict[str, Any]]:
    """The schema, and the arguments of `psycopg.connect`. No error here may quote the URL's own text."""
    rest = url.partition("://")[2]
    where, _, query = rest.partition("?")
    # Otherwise a part of the password would be taken for the host, and be shown in the error about that.
    if (
        where.count("@") > 1
        or "/" in where.rpartition("@")[0]
        or ("@" in query and ":" in where and "/" not in where)
    ):
        raise InvalidValue(
            f"{shown_url(url)} is not clear: in a user's name or a password, write @ as %40, / as %2F and ? as %3F"
        )
    pairs = [pair for pair in query.split("&") if pair]
    schemas = [unquote(pair.removeprefix("schema=")) for pair in pairs if pair.startswith("schema=")]
    others = "&".join(pair for pair in pairs if not pair.startswith("schema="))
    try:
        given = conninfo_to_dict(f"postgresql://{where}?{others}")
    except (psycopg.Error, UnicodeError) as error:
        # libpq quotes what it cannot read. Only the name of an unknown parameter is safe to show.
        is_safe = "parameter:" in str(error) and "password=" not in query and "@" not in query
        why = str(error).strip() if is_safe else "it cannot be read"
        raise InvalidValue(
            f"{shown_url(url)} is not a URL of PostgreSQL: {why}. The form is {_FORM}, with % written as %25"
        ) from None
    own: dict[str, Any] = {
        "autocommit": True,
        "prepare_threshold": None,
        "cursor_factory": psycopg.ClientCursor,
    }
    own["client_encoding"] = "UTF8"
    return checked_schema(schemas[-1] if schemas else DEFAULT_SCHEMA), _DEFAULTS | given | own
