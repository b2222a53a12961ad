"""Throttles on every engine. The rules that need a virtual clock are in `tests/core/test_throttles.py`."""

from itertools import accumulate

import pytest

from inturn import App, Throttle
from inturn.moving import check_store, copy_store
from tests.promises.throttled import Payout, app, payouts, read


@pytest.fixture(params=["file", "postgres", pytest.param("aws", marks=pytest.mark.xdist_group("aws"))])
def url(request, tmp_path):
    if request.param == "aws":
        return request.getfixturevalue("deploy")("tests.promises.throttled:app").url
    return str(tmp_path / "store.db") if request.param == "file" else request.getfixturevalue("postgres_url")


on_local_engines = pytest.mark.parametrize("url", ["file", "postgres"], indirect=True)


@pytest.fixture
def log(tmp_path):
    return str(tmp_path / "provider.log")


def test_payouts_keep_the_limit_and_their_order(url, log, a):
    keys = [f"{a}-{n}" for n in range(4)]
    with app.open(url) as system:
        system.send_all(
            message
            for key in keys
            for message in (Payout.pay(key, log, 0, int(key == keys[0])), Payout.book(key, 1))
        )
        for ticket in [system.send(Payout.pay_blocking(key, log, 2)) for key in keys]:
            ticket.settled(120)
        assert [system.state(Payout, key).paid for key in keys] == [[0, 1, 2]] * 4
        assert not list(system.dead_letters())
    lines = read(log)
    assert max(accumulate(1 if line[0] == "start" else -1 for line in lines)) <= 2
    first, second = (line[-1] for line in lines if line[:3] == ("start", keys[0], "0"))
    assert second - first >= 1


def fill_line(url, log, eventually):
    """Leave a store in which one payout is made, and five wait for a throttle that allows one in an hour."""
    slow = payouts(Throttle("provider", per_second=1 / 3600))
    with App(slow).open(url) as system:
        system.ask(slow.pay("first", log, 0))
        system.send_all([(f"p{n}", slow.pay(f"k{n}", log, n)) for n in range(5)])
        eventually(lambda: len(system.status().stuck) == 5 and system.status().timers)
        assert all("the throttle 'provider'" in actor.why_waiting for actor in system.status().stuck)
        assert system.cancel(slow, "k1", "p1")
        system.pause(slow, "k2")
    assert len(read(log)) == 2


def finish_line(url, cls, eventually):
    with App(cls).open(url) as system:
        eventually(lambda: [system.state(cls, f"k{n}").paid for n in range(5)] == [[0], [], [], [3], [4]])
        system.resume(cls, "k2")
        system.drain(30)
        assert system.state(cls, "k2").paid == [2]
        assert not system.status().notes


@on_local_engines
@pytest.mark.parametrize(
    "throttle", [None, Throttle("provider", at_once=2), Throttle("renamed", at_once=2)], ids=str
)
def test_a_deploy_removes_or_changes_a_throttle_while_keys_wait(url, log, throttle, eventually):
    fill_line(url, log, eventually)
    finish_line(url, payouts(throttle), eventually)
    assert not check_store(url).problems


@on_local_engines
def test_a_copy_has_the_line_and_a_deploy_can_add_a_throttle(url, log, tmp_path, eventually):
    plain = payouts(None)
    with App(plain).open(url) as system:
        system.ask(plain.book("first", 0))
    fill_line(url, log, eventually)
    copy_store(url, target := str(tmp_path / "copy.db"))
    assert not check_store(target, app=app).problems
    finish_line(target, Payout, eventually)
