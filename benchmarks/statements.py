"""What recent figures cost on a busy account: `python -m benchmarks.statements [TURNS]`. Prints one JSON line.

It fills two files, with TURNS deposits and with a tenth as many. One in 50 is back-dated by 2 to 6 days. Both have
the same number of turns in a day, or with `--same-span` the same number of days. Each figure is the median CPU
time of reads that alternate between the files. It then checks the figures against the whole history, in a copy
whose state lacks the bookmarks, as that of an earlier format does.
"""

import argparse
import datetime as dt
import json
import shutil
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from decimal import Decimal
from itertools import islice

from inturn.apps import Account, app, ledger

LAST_DAY, MONTH_END = dt.date(2025, 6, 18), dt.date(2025, 5, 31)
DAYS_OF_THE_SMALLER, ROUNDS = 100, 31


def fill(path, turns, days):
    def day(number):
        late = 2 + number % 5 if number % 50 == 49 else 0
        return LAST_DAY - dt.timedelta(days=(turns - 1 - number) * days // turns + late)

    with app.open(path) as system:
        system.send_all(Account.deposit("fees", Decimal(1 + n % 7), date=day(n)) for n in range(turns))
        system.drain(None)


def page(system):
    return list(islice(ledger.history(system, "fees", newest_first=True), 50))


def month_end(system):
    return next(ledger.balances(system, "fees", as_of=MONTH_END)).balance


def last_week(system):
    return next(ledger.balances(system, "fees", as_of=MONTH_END + dt.timedelta(days=11))).balance


def timed(read, system):
    start = time.process_time()
    found = read(system)
    return (time.process_time() - start) * 1000, found


def main(turns, same_span):
    figures = {"turns": turns}
    with tempfile.TemporaryDirectory() as folder:
        small, large, old = (f"{folder}/{name}.db" for name in ("small", "large", "old"))
        fill(small, turns // 10, DAYS_OF_THE_SMALLER)
        fill(large, turns, DAYS_OF_THE_SMALLER * (1 if same_span else 10))
        shutil.copy(large, old)
        with closing(sqlite3.connect(old)) as db, db:
            db.execute("UPDATE actors SET state = json_remove(state, '$.bookmarks')")
        with (
            app.open(small, run=False) as tenth,
            app.open(large, run=False) as whole,
            app.open(old, run=False) as plain,
        ):
            for read in (page, month_end, last_week):
                rounds = [[timed(read, system)[0] for system in (tenth, whole)] for _ in range(ROUNDS)]
                less, more = map(statistics.median, zip(*rounds, strict=True))
                unmarked, found = timed(read, plain)
                if found != read(whole):
                    raise SystemExit(f"{read.__name__} differs from what the whole history gives")
                name = read.__name__
                figures |= {f"{name}_tenth_ms": less, f"{name}_ms": more, f"{name}_ratio": more / less}
                figures[f"{name}_without_bookmarks_ms"] = unmarked
    print(json.dumps({name: round(figure, 2) for name, figure in figures.items()}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("turns", type=int, nargs="?", default=100_000)
    parser.add_argument("--same-span", action="store_true")
    main(**vars(parser.parse_args()))
