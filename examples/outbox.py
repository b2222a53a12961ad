"""An outbox in a database of your own, for a store that is a file or a stack. Here that database is SQLite."""

import sqlite3
import uuid
from decimal import Decimal

from inturn.apps import Account, app

TABLES = """
CREATE TABLE orders (number INTEGER PRIMARY KEY, price TEXT);
CREATE TABLE outbox (place INTEGER PRIMARY KEY, id TEXT UNIQUE, message TEXT);
"""


def sell(db, price):
    with db:  # one transaction
        db.execute("INSERT INTO orders (price) VALUES (?)", [str(price)])
        message = Account.deposit("shop", price).to_json()
        db.execute("INSERT INTO outbox (id, message) VALUES (?, ?)", [uuid.uuid4().hex, message])


def relay(db, system):
    while rows := db.execute("SELECT id, message FROM outbox ORDER BY place LIMIT 500").fetchall():
        system.send_all((id, app.message(message)) for id, message in rows)
        with db:  # after a crash here, they are sent again, and their ids keep them from running twice
            db.executemany("DELETE FROM outbox WHERE id = ?", [[id] for id, _ in rows])


if __name__ == "__main__":
    db = sqlite3.connect(":memory:")
    db.executescript(TABLES)
    with app.open("outbox-shop.db") as system:
        sell(db, Decimal("9.50"))
        relay(db, system)
        system.drain()
        print(system.state(Account, "shop").balance)
    db.close()
