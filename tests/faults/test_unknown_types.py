"""A renamed class reads as new keys, so `status` says which stored types the App lacks."""

import inturn
from inturn import Actor, handler
from inturn.links import ToFunction
from tests.cli.conftest import Commands


class Purse(Actor):
    @handler
    def add(self) -> None:
        self.ctx.publish({})


class Wallet(Purse):
    pass


class Same(Purse, name="Purse"):
    pass


def test_status_names_the_types_that_the_app_lacks(path):
    with inturn.App(Purse).open(path) as system:
        system.ask(Purse.add("a"))
    with inturn.App(Wallet).open(path, run=False) as system:
        (note,) = system.status().notes
    assert "that this App lacks: Purse. Use the App that has them or, if a class was renamed" in note
    assert note in Commands(path)("status", app=None).stdout


def test_a_type_that_has_only_waiting_messages_counts(path):
    with inturn.App(Purse).open(path, run=False) as system:
        system.send_all([Purse.add("a")])
    with inturn.App(Wallet).open(path) as system:
        assert "lacks: Purse." in system.status().notes[0]


def test_a_kept_name_and_the_publishers_of_a_link_give_no_warning(path, caplog):
    with inturn.App(Purse, links=[ToFunction("audit", lambda event: None)]).open(path) as system:
        system.ask(Purse.add("a"))
        system.drain()
    with inturn.App(Same).open(path, run=False) as system:
        assert system.status().notes == []
    assert caplog.messages == []
