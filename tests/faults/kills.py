"""kill -9 senders and runners of one file under load, then check all that was promised.

python -m tests.faults.kills STORE [--kills 200] [--seconds 600]
"""

import argparse
import itertools
import json
import multiprocessing
import random
import signal
import time

import inturn.client.system
import inturn.engines.sqlite.engine  # noqa: F401  # imported once, before the forks
from tests.faults.actors import Desk, Tally, app

SENDERS, RUNNERS, DESKS = 4, 2, 3
LARGEST_BATCH = 40
PATIENCE_SECONDS = 120


def numbered(sender, number):
    take = Desk.take_slowly if number % 23 == 0 else Desk.take
    return f"{sender}-{number}", take(f"desk-{sender % DESKS}", str(sender), number)


def send(path, sender, acknowledged):
    """Go on after the last acknowledgement, so that what was in doubt is sent again under the same ids."""
    with app.open(path, run=sender == 0) as system:
        for way in itertools.cycle(["send", "send_all", "send", "ask"]):
            number = acknowledged[sender] + 1
            id, message = numbered(sender, number)
            if way == "send":
                system.send(message, id)
            elif way == "ask":
                assert system.ask(message, id, PATIENCE_SECONDS) == number
            else:
                batch = range(number, number + random.randint(1, LARGEST_BATCH))
                system.send_all(numbered(sender, number) for number in batch)
                number = batch[-1]
            acknowledged[sender] = number


def run(path):
    with app.open(path):
        signal.pause()


def check(system, acknowledged):
    """Return how many callers' messages took effect."""
    system.drain(PATIENCE_SECONDS)
    while system.status().timers:
        time.sleep(0.02)
    system.drain(PATIENCE_SECONDS)
    assert list(system.dead_letters()) == []
    desks, tally = {desk.key: desk for desk in system.states(Desk)}, system.state(Tally, "all")
    for sender, number in enumerate(acknowledged):
        assert 0 < number <= desks[f"desk-{sender % DESKS}"].last[str(sender)] <= number + LARGEST_BATCH
    assert tally.out_of_turn == []
    assert tally.last == {key: desk.passed for key, desk in desks.items()}
    for desk in desks.values():
        assert desk.out_of_turn == []
        assert desk.passed == sum(last for sender, last in desk.last.items() if sender != "then")
        assert desk.heard == sum(range(0, desk.passed + 1, 3))
        assert desk.rung == sum(range(0, desk.passed + 1, 20))
        turns = desk.passed + desk.passed // 3 + desk.passed // 20
        assert [receipt.turn for receipt in system.history(Desk, desk.key)] == list(range(1, turns + 1))
    return sum(tally.last.values())


def main(path, kills, seconds):
    # Forking makes a start cheap, and is safe since this process opens the store only at the end.
    context, dice = multiprocessing.get_context("fork"), random.Random(0)
    acknowledged = context.RawArray("q", SENDERS)
    roles = [(send, (path, sender, acknowledged)) for sender in range(SENDERS)] + [(run, (path,))] * RUNNERS
    processes = {}  # oldest first

    def start(role):
        processes[role] = context.Process(target=roles[role][0], args=roles[role][1])
        processes[role].start()

    killed, end = 0, time.monotonic() + seconds
    try:
        for role in range(len(roles)):
            start(role)
        while killed < kills and (time.monotonic() < end or killed < 10 or 0 in acknowledged):
            before, give_up = sum(acknowledged), time.monotonic() + PATIENCE_SECONDS
            while sum(acknowledged) == before:
                assert time.monotonic() < give_up, "nothing moves"
                time.sleep(0.005)
            time.sleep(dice.uniform(0, 0.25))
            # The oldest process that may take turns is the likeliest to hold them.
            oldest_runner = next(role for role in processes if role == 0 or role >= SENDERS)
            role = dice.choice([oldest_runner, dice.randrange(len(roles))])
            processes[role].kill()
            processes[role].join()
            assert processes.pop(role).exitcode == -signal.SIGKILL, "a process ended by itself"
            start(role)
            killed += 1
        assert all(process.is_alive() for process in processes.values()), "a process ended by itself"
    finally:
        for process in processes.values():
            process.kill()
            process.join()
    with app.open(path) as system:
        took_effect = check(system, acknowledged)
    print(json.dumps({"kills": killed, "acknowledged": sum(acknowledged), "took_effect": took_effect}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=600, help="stop killing after this long")
    main(**vars(parser.parse_args()))
