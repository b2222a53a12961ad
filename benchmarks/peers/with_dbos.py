"""DBOS Transact on SQLite (WAL, synchronous=FULL) in its fastest form: a workflow around one transaction.

The workflow id is the operation id. Both sides of a transfer are in the transaction, and keys have no order.
"""

import sqlite3
import time
from contextlib import closing

import sqlalchemy as sa
from dbos import DBOS, SetWorkflowID, SQLAlchemyDatasource

from benchmarks import workload as w

a = w.args()
CREDIT = sa.text("INSERT INTO account VALUES(:k,:v) ON CONFLICT(key) DO UPDATE SET balance=balance+:v")
DEBIT = sa.text("UPDATE account SET balance=balance-:v WHERE key=:k AND balance>=:v")

with w.scratch() as d:
    for name in ("system", "app"):
        with closing(sqlite3.connect(f"{d}/{name}.db")) as db:
            db.execute("PRAGMA journal_mode=WAL")
            assert db.execute("PRAGMA synchronous").fetchone() == (2,)
            if name == "app":
                db.execute("CREATE TABLE account(key TEXT PRIMARY KEY, balance INTEGER) WITHOUT ROWID")
    DBOS(
        config={
            "name": "bank",
            "system_database_url": f"sqlite:///{d}/system.db",
            "enable_otlp": False,
            "log_level": "ERROR",
        }
    )
    data = SQLAlchemyDatasource.create(f"sqlite:///{d}/app.db")

    @data.transaction
    def move(src, dst, amount):
        sql = data.sql_session().execute
        if dst is not None and not sql(DEBIT, {"k": src, "v": amount}).rowcount:
            return False
        sql(CREDIT, {"k": dst or src, "v": amount})
        return True

    @DBOS.workflow()
    def operation(src, dst, amount):
        return move(src, dst, amount)

    def call(op):
        with SetWorkflowID(op[0]):
            return operation(*op[1:])

    DBOS.launch()
    try:
        ops = w.operations(a.n)
        start = time.perf_counter()
        for op in ops:
            call(op)
        seconds = time.perf_counter() - start
        with data.engine.connect() as c:
            w.verify(ops, dict(c.execute(sa.text("SELECT key, balance FROM account")).all()))
        w.report("dbos", a, seconds, w.latency(call, samples=200))
    finally:
        DBOS.destroy()
