"""DBOS Transact on the PostgreSQL server at --url, with 128 callers: N transfers.

A transfer has DBOS's fastest form, a workflow around one transaction, with the operation's id.
"""

import time
from concurrent.futures import ThreadPoolExecutor

import sqlalchemy as sa
from dbos import DBOS, SetWorkflowID, SQLAlchemyDatasource

from benchmarks import workload as w

a = w.args(url="", seed=1)
URL, a.url = a.url.replace("postgresql", "postgresql+psycopg"), None
LOCK = sa.text("SELECT key, balance FROM account WHERE key IN (:src, :dst) ORDER BY key FOR UPDATE")
MOVE = sa.text(
    "UPDATE account SET balance = balance + CASE key WHEN :dst THEN :amount ELSE -:amount END "
    "WHERE key IN (:src, :dst)"
)

DBOS(config={"name": "bank", "system_database_url": URL, "enable_otlp": False, "log_level": "ERROR"})
data = SQLAlchemyDatasource.create(URL)


@data.transaction(isolation_level="READ COMMITTED")
def move(src, dst, amount):
    session, values = data.sql_session(), {"src": src, "dst": dst, "amount": amount}
    if dict(session.execute(LOCK, values).all())[src] >= amount:
        session.execute(MOVE, values)


@DBOS.workflow()
def transfer(src, dst, amount):
    move(src, dst, amount)


def call(op):
    with SetWorkflowID(op[0]):
        transfer(*op[1:])


with data.engine.begin() as db:
    db.execute(
        sa.text("DROP TABLE IF EXISTS account; CREATE TABLE account (key text PRIMARY KEY, balance bigint)")
    )
    db.execute(
        sa.text(f"INSERT INTO account VALUES (:key, {w.DEPOSIT})"), [{"key": key} for key in w.ACCOUNTS]
    )
DBOS.launch()
try:
    ops = w.operations(len(w.ACCOUNTS) + 128 + a.n, a.seed)
    with ThreadPoolExecutor(128) as callers:
        list(callers.map(call, ops[len(w.ACCOUNTS) : -a.n]))  # to open its connections
        start = time.perf_counter()
        list(callers.map(call, ops[-a.n :]))
        seconds = time.perf_counter() - start
    with data.engine.connect() as db:
        w.verify(ops, dict(db.execute(sa.text("SELECT key, balance FROM account")).all()))
    w.report("dbos", a, seconds, {})
finally:
    DBOS.destroy()
