import shlex
from types import SimpleNamespace

import pytest
from typer.main import get_command

from inturn import DeadLettered, Refused
from inturn.__main__ import cli
from inturn.apps import Account, Product, app, ledger, stock
from inturn.apps.keeping import bookmarks, reading
from inturn.apps.keeping.keeper import Keeper

# The same machine in both vocabularies. `a` and `b` may transfer to each other, and `c` is of another unit.
LEDGER = SimpleNamespace(
    actor=Account,
    module=ledger,
    keys={"a": "alice|EUR", "b": "bob|EUR", "c": "bob|USD"},
    words={},
)
STOCK = SimpleNamespace(
    actor=Product,
    module=stock,
    keys={"a": "bolt|north", "b": "bolt", "c": "nut|north"},
    words={
        "deposit": "arrive",
        "withdraw": "depart",
        "transfer": "move",
        "hold": "reserve",
        "capture": "ship",
        "insufficient_funds": "insufficient_stock",
        "invalid_amount": "invalid_quantity",
        "same_account": "same_location",
        "currency_mismatch": "product_mismatch",
        "hold_exists": "reservation_exists",
        "hold_captured": "reservation_shipped",
        "hold_released": "reservation_released",
        "hold_expired": "reservation_expired",
        "unknown_hold": "unknown_reservation",
        "exceeds_hold": "exceeds_reservation",
        "too_many_holds": "too_many_reservations",
    },
)


def refusal(system, message, id=None):
    """The code and the details with which a message is refused."""
    with pytest.raises(Refused) as refused:
        system.ask(message, id=id)
    return refused.value.code, refused.value.details


def halt(system, message):
    """Send a message that `break_key` makes fail, and wait until its key is halted. Its id is "stuck"."""
    with pytest.raises(DeadLettered):
        system.ask(message, id="stuck")


@pytest.fixture(params=[LEDGER, STOCK], ids=["ledger", "stock"])
def book(request):
    return request.param


@pytest.fixture
def system(sandbox_of):
    with sandbox_of(app) as sandbox:
        yield sandbox


@pytest.fixture
def patient(sandbox_of):
    """A sandbox in which a handler's failure is retried and dead-lettered."""
    with sandbox_of(app, raise_errors=False) as sandbox:
        yield sandbox


@pytest.fixture
def break_key(monkeypatch):
    """`break_key(method, key)` makes one key's turns fail in that method, until `monkeypatch.undo()`."""

    def install(method, key):
        whole = getattr(Keeper, method)

        def broken(self, *args):
            if self.key == key:
                raise RuntimeError("broken")
            return whole(self, *args)

        monkeypatch.setattr(Keeper, method, broken)

    return install


@pytest.fixture
def close_bookmarks(monkeypatch):
    """A short history gets bookmarks, and statements use them."""
    monkeypatch.setattr(bookmarks, "FIRST_TURN", 2)
    monkeypatch.setattr(bookmarks, "SPANS", ((3, 3), (16, 2)))
    monkeypatch.setattr(reading, "_FIRST_TURNS", 1)
    monkeypatch.setattr(reading, "_GROWTH", 1)


@pytest.fixture(scope="session")
def command():
    return get_command(cli)


@pytest.fixture
def run(command, tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, checks its exit code, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more, code=0):
        with pytest.raises(SystemExit) as exit:
            command.main([*shlex.split(line), *more], "inturn")
        printed = "".join(capsys.readouterr())
        assert exit.value.code == code, printed
        return printed

    return run
