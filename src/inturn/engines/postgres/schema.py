"""Makes and migrates the tables. formats/N.sql is the step to format N, and that of a released format never changes."""

import re
from importlib.resources import files

import psycopg

from inturn.core.errors import InvalidValue, StoreError
from inturn.core.formats import FORMAT
from inturn.engines.postgres import limits
from inturn.engines.postgres.database import Connection, Database, checked_schema, run

# Formats 1 and 2 had no tables in PostgreSQL.
FIRST_FORMAT = 3
OLDEST_SERVER = 14


def step(format: int) -> str:
    return (files(__package__) / "formats" / f"{format}.sql").read_text(encoding="utf-8")


def steps(schema: str, present: int = 0) -> str:
    """The statements that take a schema from one format, or from nothing, to the newest. They need a transaction."""
    name = checked_schema(schema)
    lines = [
        # CREATE SCHEMA IF NOT EXISTS would need the right to create one, also if it exists.
        f'DO $$ BEGIN IF to_regnamespace(\'"{name}"\') IS NULL THEN CREATE SCHEMA "{name}"; END IF; END $$;',
        f'SET LOCAL search_path = "{name}", pg_temp;',
    ]
    if present:
        lines += [f"SET LOCAL lock_timeout = {limits.WAIT_FOR_OTHERS * 1000:.0f};"]
        lines += ["SELECT pg_advisory_xact_lock(locks(), -1);"]
    for format in range(max(present + 1, FIRST_FORMAT), FORMAT + 1):
        lines += [f"\n-- Format {format}\n", step(format), f"UPDATE store SET format = {format};"]
    return "\n".join(lines)


def script(schema: str, role: str | None, present: int) -> str:
    """What an administrator runs for a role that may not make tables."""
    lines = ["BEGIN;", steps(schema, present)]
    if role is not None:
        if not re.fullmatch(r"[\w.@-]{1,63}", role):
            raise InvalidValue(
                f"a role's name has letters, digits and _ . @ -, which is not true of {role!r:.80}"
            )
        lines += [
            f'GRANT USAGE ON SCHEMA "{schema}" TO "{role}";',
            f'GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA "{schema}" TO "{role}";',
            f'GRANT USAGE ON ALL SEQUENCES IN SCHEMA "{schema}" TO "{role}";',
            f'GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA "{schema}" TO "{role}";',
        ]
    return "\n".join([*lines, "COMMIT;"])


def present_format(database: Database, db: Connection) -> int:
    """0 if the store has not been made."""
    sql = (
        "SELECT attname FROM pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace n "
        "ON n.oid = relnamespace WHERE nspname = %s AND relname = 'store'"
    )
    if not {"token", "format"} <= {name for (name,) in run(db, sql, database.schema)}:
        return 0
    if not (found := run(db, f'SELECT format FROM "{database.schema}".store')):
        raise StoreError(
            f"{database.url} has inturn's tables, but not their rows. Drop the schema, or restore it whole"
        )
    database.check_format(format := int(found[0][0]))
    _check_name(database, db)
    return format


def _check_name(database: Database, db: Connection) -> None:
    """The functions find their tables by the schema's first name, which another store may have by now."""
    sql = "SELECT array_to_string(proconfig, ' ') FROM pg_proc WHERE oid = to_regprocedure(%s)"
    for (settings,) in run(db, sql, f'"{database.schema}".take(jsonb)'):
        if (first := re.search(r'search_path="?(\w+)', settings or "")) and first[1] != database.schema:
            raise StoreError(
                f"{database.url} was made as the schema {first[1]}, and works only under that name. Rename it "
                "back. To move it to another schema, then use `inturn copy`"
            )


def prepare(database: Database, db: Connection) -> None:
    """Take the steps that the store lacks, all in one transaction."""
    if present_format(database, db) == FORMAT:
        return
    if db.info.server_version < OLDEST_SERVER * 10_000:
        raise StoreError(f"{database.url} needs PostgreSQL {OLDEST_SERVER} or later")
    if (encoding := run(db, "SHOW server_encoding")[0][0]) not in ("UTF8", "SQL_ASCII"):
        raise StoreError(
            f"{database.url} has the encoding {encoding}, which cannot hold every key. It needs UTF8"
        )
    # Rule: of the processes that open a new store at once, one makes it.
    # Test: test_many_open_a_new_store_at_once
    run(
        db,
        "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(hashtext(%s), -2)",
        database.schema,
    )
    try:
        if (present := present_format(database, db)) < FORMAT:
            _check_unused(database, db, present)
            run(db, steps(database.schema, present))
    except (
        psycopg.errors.DuplicateTable,
        psycopg.errors.DuplicateFunction,
        psycopg.errors.DuplicateObject,
    ) as error:
        raise StoreError(
            f"{database.url} names a schema that has other tables ({error.diag.message_primary}). "
            "Give inturn one of its own, with ?schema=NAME"
        ) from None
    except psycopg.errors.LockNotAvailable:
        raise _in_use(database) from None
    run(db, "COMMIT")


def _check_unused(database: Database, db: Connection, present: int) -> None:
    # Rule: tables are not migrated under a worker, whose running handlers could then never commit.
    # Test: test_an_older_format_is_migrated_in_steps_with_no_worker_on_it
    if present and run(db, f"{database.settings} SELECT 1 FROM workers WHERE until >= clock()"):
        raise _in_use(database)


def _in_use(database: Database) -> StoreError:
    return StoreError(
        f"{database.url} has an older format, and is in use. Stop every process that has it open, then open it again"
    )
