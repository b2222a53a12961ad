"""A plain mistake in a call gets an error that names it, and makes no file."""

import os
from datetime import date

import pytest

from inturn import Actor, App, InvalidValue, handler, moving
from inturn.testing import Sandbox
from inturn.toolkit import back_up
from inturn.web import create_app


class Counter(Actor):
    @handler
    def add(self) -> None: ...


app = App(Counter)
MISTAKES = {
    "app.open(None)": "a store is the path",
    "app.open(b'new.db')": "a store is the path",
    "app.open('new\\0.db')": "a store is the path",
    "app.open('file:new.db')": "a store is the path",
    "app.open('sqlite:new.db')": "a store is the path",
    "app.open('old.db\\n')": "a store is the path",
    "app.open('new.db', run='false')": "`run` must be True or False",
    "app.open('new.db', threads='4')": "`threads`",
    "app.adopt(None)": "a store is the path",
    "app.message({})": "`to_json`",
    "moving.copy_store('old.db', None)": "a store is the path",
    "moving.export_store('old.db', None)": "an archive is named",
    "moving.export_store('old.db', 'archive', seal='no')": "`seal`",
    "moving.import_store('new.db', 'archive', unseal='no')": "`unseal`",
    "moving.check_store('old.db', app='shop:app')": "expected an App",
    "back_up('old.db', '')": "name a file",
    "Sandbox(Counter)": "expected an App",
    "Sandbox(app, start=date(2030, 1, 1))": "`start`",
    "system.send(Counter.add('a'), after=True)": "`after`",
    "system.mail(Counter, 'a', limit=10**30)": "`limit`",
    "create_app(app)": "`app.open`",
    "create_app(system, token=b'secret')": "a token must be a str",
    "create_app(system, own_auth='false')": "`own_auth`",
}


def test_a_mistake_is_named_and_makes_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with app.open("old.db") as system:
        names = [Counter, Sandbox, back_up, create_app, date]
        space = {"app": app, "moving": moving, "system": system} | {each.__name__: each for each in names}
        before = set(os.listdir())
        for call, text in MISTAKES.items():
            with pytest.raises(InvalidValue, match=text):
                eval(call, space)
            assert set(os.listdir()) == before, call
