"""Several real processes on one file, and the ways in which they end."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from inturn import Timeout
from tests.faults.actors import Desk, Risky, Tally, app
from tests.faults.conftest import ROOT, eventually, output


def test_kills_under_load_lose_nothing_double_nothing_and_keep_order(path):
    command = [sys.executable, "-m", "tests.faults.kills", path, "--seconds", "20"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    result = json.loads(done.stdout)
    assert result["kills"] >= 10
    assert result["took_effect"] >= result["acknowledged"] > 0


def test_eight_processes_open_a_new_file_at_once_lose_nothing_and_see_no_lock_error(python, path):
    code = """
        import inturn.client.system, inturn.engines.sqlite.engine
        me = sys.argv[2]
        print("ready")
        sys.stdin.readline()
        for first in range(1, 61, 20):  # each close hands the turns on, while the others are at work
            with app.open(path) as system:
                for number in range(first, first + 10):
                    assert system.ask(Desk.take("desk", me, number), timeout=100) == number
                for number in range(first + 10, first + 15):
                    system.send(Desk.take_slowly("desk", me, number))
                system.send_all(Desk.take("desk", me, number) for number in range(first + 15, first + 20))
    """
    processes = [python(code, me) for me in range(8)]
    assert [process.stdout.readline() for process in processes] == ["ready\n"] * 8
    for process in processes:
        print(file=process.stdin, flush=True)
    assert [output(process) for process in processes] == [""] * 8
    with app.open(path) as system:
        system.drain(100)
        desk, tally = system.state(Desk, "desk"), system.state(Tally, "all")
    assert desk.last == {str(me): 60 for me in range(8)} | {"then": 160}
    assert (tally.last, tally.out_of_turn, desk.out_of_turn) == ({"desk": 480}, [], [])


def test_another_process_takes_over_when_the_owner_dies(runner, path):
    owner = runner()
    with app.open(path) as system:
        assert system.ask(Risky.pid("a")) == owner.pid
        owner.kill()
        owner.wait()
        assert system.ask(Risky.pid("a")) == os.getpid()


def outlast(python, system):
    """Start runners, as a supervisor would, until one gets through the mail. Return how many died."""
    supervisor = python("""
        import inturn.client.system, inturn.engines.sqlite.engine
        for deaths in range(60):
            if os.fork() == 0:
                with app.open(path) as system:
                    system.drain(100)
                os._exit(0)
            if os.waitstatus_to_exitcode(os.wait()[1]) != 70:
                break
        print(deaths)
    """)
    deaths = int(output(supervisor))
    assert system.status().backlog == 0
    return deaths


@pytest.mark.parametrize("exit", [Risky.exit, Risky.exit_slowly], ids=["plain", "blocking"])
def test_a_handler_that_exits_its_process_becomes_the_only_dead_letter(python, path, exit):
    with app.open(path, run=False) as system:
        system.send_all([Risky.nap("napper", 0.3), Risky.note("a", "before"), Risky.note("b", "before")])
        guilty = system.send(exit("a"))
        system.send_all([Risky.note("a", "after"), Risky.note("b", "after"), Risky.nap("other", 0.3)])
        assert outlast(python, system) in range(6, 9)
        (dead,) = system.dead_letters()
        assert dead.id == guilty.id
        assert "process died" in dead.failure.error
        notes = {actor.key: actor.notes for actor in system.states(Risky)}
    assert notes == {
        "a": ["before", "after"],
        "b": ["before", "after"],
        "napper": ["napped"],
        "other": ["napped"],
    }


def test_a_caused_message_that_exits_its_process_is_blamed_and_not_its_cause(python, path):
    with app.open(path, run=False) as system:
        system.send(Risky.pass_on_exit("a", "b"))
        outlast(python, system)
        assert [(dead.key, dead.handler) for dead in system.dead_letters()] == [("b", "exit")]
        assert system.state(Risky, "a").notes == ["passed", "dead"]


def test_a_slow_innocent_message_outlives_a_row_of_messages_that_exit(python, path):
    with app.open(path, run=False) as system:
        system.send_all([Risky.nap("napper", 0.3), *(Risky.exit(str(key)) for key in range(4))])
        outlast(python, system)
        assert {dead.key for dead in system.dead_letters()} == set("0123")
        assert system.state(Risky, "napper").notes == ["napped"]


def test_a_handler_that_raises_keyboard_interrupt_does_not_stop_the_other_keys(path):
    with app.open(path) as system:
        system.send(Risky.interrupt("a"))
        assert system.ask(Risky.note("b", "on")) == 1


@pytest.fixture
def hanging(tmp_path):
    """While this file exists, `hang` does."""
    file = tmp_path / "hanging"
    file.touch()
    yield file
    file.unlink(missing_ok=True)


def test_a_hung_blocking_handler_holds_only_its_key_and_runs_again_after_a_restart(runner, path, hanging):
    first = runner()
    with app.open(path, run=False) as system:
        system.send(Risky.hang("a", str(hanging)))
        eventually(Path(f"{hanging}-{first.pid}").exists)
        with pytest.raises(Timeout, match="is running") as waiting:
            system.ask(Risky.note("a", "behind"), timeout=0.1)
        assert system.ask(Risky.note("b", "free")) == 1
        assert output(first) == ""  # the hung thread does not keep it alive
        second = runner()
        eventually(Path(f"{hanging}-{second.pid}").exists)
        hanging.unlink()
        waiting.value.ticket.result()
        assert system.state(Risky, "a").notes == [f"hung in {second.pid}", "behind"]


def test_after_the_lock_folder_is_deleted_the_old_owners_late_turn_is_refused(runner, path, hanging):
    old = runner()
    with app.open(path, run=False) as system:
        hung = system.send(Risky.hang("a", str(hanging)))
        eventually(Path(f"{hanging}-{old.pid}").exists)
        shutil.rmtree(f"{path}-locks")
        new = runner()
        eventually(Path(f"{hanging}-{new.pid}").exists)
        Path(f"{hanging}-{new.pid}").unlink()
        assert hung.result() == 1
        hanging.unlink()
        assert "took over" in old.stderr.readline()
        assert output(old) == ""
        assert system.ask(Risky.pid("a")) == new.pid
        assert system.state(Risky, "a").notes == [f"hung in {new.pid}"]


def test_ctrl_c_in_a_bulk_send_leaves_a_whole_prefix(python, path):
    process = python("""
        import itertools, signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def messages():
            for number in itertools.count(1):
                if number == 25_000:
                    print("under way")
                yield Tally.count("all", "me", number)
        try:
            with app.open(path) as system:
                system.send_all(messages())
        except KeyboardInterrupt:
            print("interrupted")
    """)
    assert process.stdout.readline() == "under way\n"
    process.send_signal(signal.SIGINT)
    assert output(process) == "interrupted\n"
    with app.open(path) as system:
        system.drain(100)
        tally = system.state(Tally, "all")
        assert (tally.out_of_turn, system.describe(Tally, "all").turns) == ([], tally.last["me"])
        assert tally.last["me"] >= 24_999


def test_a_forked_child_is_refused_the_store_and_its_exit_does_the_parent_no_harm(python, path):
    process = python("""
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        system = app.open(path)
        for number in range(1, 4):
            system.ask(Tally.count("all", "me", number))
            if os.fork() == 0:
                for use in (
                    lambda: system.send(Tally.count("all", "child", 1)),
                    lambda: system.state(Tally, "all"),
                    lambda: app.open(path),
                ):
                    try:
                        use()
                    except inturn.StoreError as error:
                        print("forked" in str(error))
                sys.exit()
            assert os.wait()[1] == 0
        system.ask(Tally.count("all", "me", 4))
        os._exit(0)
    """)
    assert output(process) == "True\n" * 9
    with app.open(path) as system:
        tally = system.state(Tally, "all")
    assert (tally.last, tally.out_of_turn) == ({"me": 4}, [])
