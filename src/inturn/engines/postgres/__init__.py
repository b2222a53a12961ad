"""The PostgreSQL engine. One transaction takes mail, commits states and receipts, and adds the sends.

formats/3.sql   the tables, the views, and the few functions that make a cycle two round trips
database.py     the URL, connections, errors and the clock; `schema.py` makes and migrates the tables
transaction.py  loads keys under their shards' locks, gathers changes, and commits them
runner.py       a cycle of turns; `loop.py` is its thread, and `pulse.py` keeps its lease and hears of others
engine.py       reads; `operations.py`, `within.py` and `moving.py` are the rest of what a caller can ask
"""
