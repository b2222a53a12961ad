import pytest

import inturn
from inturn import DeadLettered
from inturn.core import turns
from tests.promises.actors import Account, Notes, app


def test_a_message_of_a_type_that_nobody_runs_ends_as_a_dead_letter_and_loses_nothing(
    tmp_path, monkeypatch, limit
):
    limit(UNKNOWN_TYPES_EVERY=0.1)
    monkeypatch.setattr(turns, "WAIT_FOR_CODE", 100_000)
    path = tmp_path / "store"
    with app.open(path, run=False) as sender, inturn.App(Account).open(path):
        sender.send_all([("first", Notes.add("n", "1")), ("second", Notes.add("n", "2"))])
        with pytest.raises(DeadLettered, match="no actor type 'Notes'"):
            sender.ticket(Notes, "n", "first").result()
    with app.open(path) as owner:
        owner.retry(Notes, "n", "first")
        assert owner.ticket(Notes, "n", "second").result() == 2
