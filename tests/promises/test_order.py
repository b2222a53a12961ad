"""P1: one turn at a time per key. P2: one sender's messages keep their order."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

from tests.promises.actors import Account, Notes


def test_p1_concurrent_callers_each_get_a_turn_of_their_own(system, a):
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: system.ask(Account.deposit(a, Decimal(1))), range(24)))
    assert sorted(replies) == list(range(1, 25))
    assert [receipt.turn for receipt in system.history(Account, a)] == list(range(1, 25))


def test_p1_blocking_turns_of_one_key_never_overlap(system, a, tmp_path):
    tickets = [system.send(Notes.alone(a, str(tmp_path / "lock"))) for _ in range(8)]
    tickets[-1].result()
    assert system.state(Notes, a).notes == ["alone"] * 8


def test_p1_different_keys_run_side_by_side(system, a, b, tmp_path, eventually):
    one, other = tmp_path / "one", tmp_path / "other"
    first = system.send(Notes.meet(a, str(one), str(other)))
    eventually(one.exists)
    assert system.ask(Notes.meet(b, str(other), str(one))) is True
    assert first.result() is True


def test_p1_opposite_transfers_and_a_message_to_oneself_all_finish(system, a, b):
    system.send_all([Account.deposit(a, Decimal(10)), Account.deposit(b, Decimal(10))])
    moves = [(a, b, 3), (b, a, 4), (a, a, 1)]
    for ticket in [
        system.send(Account.transfer(source, to, Decimal(amount))) for source, to, amount in moves
    ]:
        ticket.settled()
    assert (system.state(Account, a).balance, system.state(Account, b).balance) == (11, 9)


def test_p2_a_callers_messages_keep_their_order_however_they_are_sent(system, a, b):
    notes = [str(number) for number in range(130)]
    for note in notes[:5]:
        system.send(Notes.add(a, note))
    assert system.send_all(Notes.add(key, note) for note in notes[5:-1] for key in (a, b)) == 248
    assert system.ask(Notes.add(a, notes[-1])) == 130
    assert system.state(Notes, a).notes == notes


def test_p2_an_actors_sends_keep_their_order_across_turns(system, a, b):
    tickets = [system.send(Notes.tell(a, b, [f"{turn}.{send}" for send in range(3)])) for turn in range(4)]
    tickets[-1].settled()
    assert system.state(Notes, b).notes == [f"{turn}.{send}" for turn in range(4) for send in range(3)]


def test_p2_a_long_chain_of_sends_ends(system, a):
    system.send(Notes.count_down(a, 20)).settled(timeout=90)
    assert system.state(Notes, a).notes == ["zero"]
