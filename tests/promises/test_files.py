"""A file gives the result of applying its rows one by one, on every engine, however often its run is broken off."""

import io
import random
import uuid
from collections import defaultdict
from contextlib import suppress

import pytest

from inturn.apps import STOCK, Product, app
from inturn.apps.intake import Options, apply_file
from inturn.apps.intake import apply as applying

KINDS = ["arrival", "departure", "move", "move", "move", "count"]


@pytest.fixture(params=["file", "postgres", pytest.param("aws", marks=pytest.mark.xdist_group("aws"))])
def engine(request, tmp_path):
    """An open store, and how many files to try on it."""
    if request.param == "aws":
        url, files = request.getfixturevalue("deploy")().url, 2
    elif request.param == "postgres":
        url, files = request.getfixturevalue("postgres_url"), 12
    else:
        url, files = tmp_path / "store.db", 60
    with app.open(url) as system:
        yield system, files


def in_order(rows, order):
    numbered = list(enumerate(rows))
    if order == "file":
        return numbered
    days = [row[0] for row in rows]
    if days[0] > days[-1] and days == sorted(days, reverse=True):  # a newest-first file
        numbered.reverse()
    ordered = []
    for number, row in sorted(numbered, key=lambda each: each[1][0]):
        at = len(ordered)
        while row[1] == "arrival" and at:
            day, kind, place, *_ = ordered[at - 1][1]
            if day != row[0] or (kind == "count" and place == row[2]):
                break
            at -= 1
        ordered.insert(at, (number, row))
    return ordered


def one_by_one(rows, order):
    """A model that shares no code with the product."""
    levels, outcomes = defaultdict(int), {}
    moved, counted = defaultdict(int), defaultdict(int)  # the latest day of each, by place
    for number, (day, kind, place, to, quantity) in in_order(rows, order):
        refused = kind in ("departure", "move") and (
            quantity > levels[place] or (kind, to) == ("move", place)
        )
        refused |= day < (moved if kind == "count" else counted)[place]
        outcomes[number] = "refused" if refused else "applied"
        if not refused:
            for touched in (place, to) if kind == "move" else (place,):
                moved[touched] = max(moved[touched], day)
            counted[place] = day if kind == "count" else counted[place]
            levels[place] += {"arrival": quantity, "count": quantity - levels[place]}.get(kind, -quantity)
            # What arrives before the last count is in that count already.
            levels[to] += quantity if kind == "move" and day >= counted[to] else 0
    return [outcomes[number] for number in sorted(outcomes)], [levels[place] for place in "abc"]


class Killed(BaseException):
    pass


def test_apply_equals_one_by_one_and_a_dry_run_foretells_it_also_when_it_is_killed(engine, monkeypatch):
    system, files = engine
    monkeypatch.setattr(applying, "_PROGRESS_ROWS", 1)
    for seed in range(files):
        chance, product = random.Random(seed), uuid.uuid4().hex
        monkeypatch.setattr(applying, "RECORD_SECONDS", chance.choice([0, 10]))
        rows = [
            (chance.randint(1, 2), chance.choice(KINDS), *chance.choices("abc", k=2), chance.randint(0, 4))
            for _ in range(chance.randint(6, 30))
        ]
        content = "date,type,product,location,to,quantity\n" + "".join(
            f"2026-01-0{day},{kind},{product},{place},{to if kind == 'move' else ''},{quantity}\n"
            for day, kind, place, to, quantity in rows
        )
        order, kills = (
            chance.choice(["credits-first", "file"]),
            chance.sample(range(len(rows)), 2 * (seed % 2)),
        )
        answers = {"order": order, "allow_refusals": True, "keep_rows": list(range(1, len(rows) + 1))}

        def run(kill_at=None, content=content, product=product, answers=answers, **more):
            def progress(done, total):
                if kill_at is not None and done >= kill_at:
                    raise Killed

            file = io.BytesIO(content.encode())
            return apply_file(
                system, STOCK, file, Options(**answers, **more), name=product, progress=progress
            )

        foretold = run(dry_run=True)
        for row in kills:
            with suppress(Killed):
                run(row)
        result = run()
        levels = [system.state(Product, STOCK.key(product, place)).total for place in "abc"]
        assert ([status for _, _, status, _ in result.lines()], levels) == one_by_one(rows, order), seed
        assert list(foretold.lines()) == list(result.lines()), seed
