"""Reads by time and by prefix, on a virtual clock: the SQLite engine's store, and the simulated stack."""

import asyncio
import json
from datetime import UTC, datetime, timedelta, timezone

import pytest
from typer.testing import CliRunner

from inturn import InvalidValue
from inturn.__main__ import cli
from inturn.testing import Sandbox
from tests.postgres.sandbox import PostgresSandbox
from tests.simulation import actors
from tests.simulation.actors import Diary, outside
from tests.simulation.stage import Stage

DAYS, A_DAY = 12, 100
KEYS = ["shop", "shop/", "shop/a", "shop/é", "shop0", "sho", "t"]


@pytest.fixture(scope="module", params=["file", "postgres", "aws"])
def system(request):
    outside.reset()
    if request.param == "aws":
        stage = Stage()
        stage.let_run()
        system, wait, close = stage.system, stage.wait, stage.loop.close
    elif request.param == "postgres":
        system = PostgresSandbox(actors.app, request.getfixturevalue("postgres_server").url("spans"))
        wait, close = system.advance, system.close
    else:
        system = Sandbox(actors.app)
        wait, close = system.advance, system.close
    system.send_all([Diary.write(key, key) for key in KEYS])
    for _ in range(DAYS):
        system.send_all([Diary.bounce("busy", 0)] * A_DAY)
        wait(86400)
    yield system
    close()


@pytest.mark.parametrize("newest_first", [False, True])
def test_a_span_has_exactly_its_turns_and_the_others_are_not_read(system, newest_first, monkeypatch):
    whole = list(system.history(Diary, "busy", newest_first=newest_first))
    times = sorted(receipt.at for receipt in whole)
    read, history = [], system._engine.history
    monkeypatch.setattr(
        system._engine,
        "history",
        lambda *args, **named: (read.append(1) or one for one in history(*args, **named)),
    )
    tick, east = timedelta(microseconds=1), timezone(timedelta(hours=9))
    for since, until in [
        (times[600], times[700]),
        (times[600].astimezone(east), times[650] + tick),
        (times[-1], None),
        (None, times[100]),
        (times[500], times[500]),
        (times[-1] + timedelta(days=1), None),
        (None, times[0] - timedelta(days=1)),
    ]:
        read.clear()
        found = system.history(Diary, "busy", since=since, until=until, newest_first=newest_first)
        wanted = [one.id for one in whole if (since or times[0]) <= one.at < (until or times[-1] + tick)]
        assert [one.id for one in found] == wanted
        assert len(read) < len(whole) / 2

    span = {"since": times[200], "until": times[400], "newest_first": newest_first}
    ids = [one.id for one in system.history(Diary, "busy", **span)]
    assert [one.id for one in system.history(Diary, "busy", after=ids[9], **span)] == ids[10:]
    assert list(system.history(Diary, "nobody", **span)) == []


def test_a_prefix_has_exactly_its_keys(system):
    assert list(system.keys(Diary, prefix="shop")) == ["shop", "shop/", "shop/a", "shop/é", "shop0"]
    assert list(system.keys(Diary, prefix="shop/", after="shop/")) == ["shop/a", "shop/é"]
    assert list(system.keys(Diary, prefix="shop/a", after="a")) == ["shop/a"]
    assert list(system.keys(Diary, prefix="shop", after="t")) == list(system.keys(Diary, prefix="x")) == []
    assert [one.lines for one in system.states(Diary, prefix="shop/é")] == [["shop/é"]]


def test_bad_spans_and_prefixes_are_refused(system):
    now = datetime.now(UTC)
    for span in (
        {"since": datetime(2026, 1, 1)},
        {"until": "2026"},
        {"since": now, "until": now - timedelta(1)},
    ):
        with pytest.raises(InvalidValue, match=r"`since`|`until`"):
            system.history(Diary, "busy", **span)
    for prefix in (None, 5, "x" * 600):
        with pytest.raises(InvalidValue):
            system.keys(Diary, prefix=prefix)


def test_asyncio_and_the_commands(tmp_path):
    store = str(tmp_path / "store.db")
    outside.reset()

    async def use():
        async with actors.app.open_async(store) as system:
            for key in KEYS:
                await system.ask(Diary.write(key, key), id="one")
            assert [key async for key in system.keys(Diary, prefix="shop0")] == ["shop0"]
            assert [one.id async for one in system.history(Diary, "t", until=datetime.now(UTC))] == ["one"]

    def run(*arguments, code=0):
        result = CliRunner().invoke(
            cli, [*arguments, "--store", store, "--app", "tests.simulation.actors:app"]
        )
        assert result.exit_code == code, result.output
        return result.output

    asyncio.run(use())
    assert run("keys", "Diary", "--prefix", "shop/").split() == ["shop/", "shop/a", "shop/é"]
    assert json.loads(run("states", "Diary", "--prefix", "t", "--json")) == [
        {"key": "t", "state": {"lines": ["t"]}}
    ]
    assert len(json.loads(run("history", "Diary", "t", "--since", "2020-01-01", "--json"))) == 1
    assert json.loads(run("history", "Diary", "t", "--until", "2020-01-01 09:30+01:00", "--json")) == []
    assert "such as 2026-03-01" in run("history", "Diary", "t", "--since", "1/3/2026", code=2)
    assert "Dairy" in run("keys", "Dairy", code=2)
