"""Brings a format 1 file to the newest format, when no other connection has it open.

A process of an older release checks the format only as it opens a file, and then goes on writing. So the format
may change only while there is no other connection. Until then the file is used as format 1.
"""

import logging
import random
import sqlite3
import time
from contextlib import closing

from inturn.engines.sqlite import database, schema
from inturn.engines.sqlite.connection import Connection
from inturn.engines.sqlite.logs import log

# Processes that start together each keep the others from upgrading. So each closes the file and tries again,
# after a random pause of up to this many seconds.
_PAUSES = (0, 0.02, 0.05, 0.1, 0.15)


def upgrade_if_alone(path: str) -> bool:
    """Call this before the process opens the file for use. Returns whether it has changed the format."""
    for pause in _PAUSES:
        time.sleep(random.uniform(0, pause))
        with closing(database.connect(path)) as db:
            try:
                return _upgrade(db)
            except sqlite3.Error as error:
                if not database.is_busy(error):  # such as a full disk; the file can still be read
                    explained = database.explain(error, path)
                    log(logging.WARNING, "%s stays format 1: %s", path, explained)
                    break
    return False


def _upgrade(db: Connection) -> bool:
    if database.is_newest(db):
        return False
    if db.files:
        db.files.allow_exclusive_lock()
    # Rule: a file is upgraded only while no other connection has it open.
    # Every connection to a WAL file holds a shared lock until it closes, so this mode then fails as busy.
    # Test: test_a_file_that_is_open_elsewhere_stays_format_1_and_works
    db.execute("PRAGMA locking_mode=EXCLUSIVE")
    db.execute("BEGIN IMMEDIATE")
    schema.add_format_2(db)
    db.execute("COMMIT")
    return True
