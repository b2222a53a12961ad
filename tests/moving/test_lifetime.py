"""What was paused, cancelled, erased or pruned stays so in another store."""

from datetime import timedelta

import pytest

import inturn
from inturn import Actor, handler
from inturn.engines.aws.dynamodb.table import put
from inturn.engines.aws.moving import writing
from inturn.engines.sqlite.engine import SqliteEngine
from inturn.moving import archive, check_store, copy_store, copying, export_store, import_store
from tests.moving.stacks import Restored, silent

DAY, SECRET = 86400, "a planted secret"


class Book(Actor):
    lines: list[str] = []

    @handler
    def write(self, line: str) -> None:
        self.lines.append(line)

    @handler
    def tell(self, to: str, line: str) -> None:
        self.send(Cart.write(to, line))

    @handler
    def remind(self) -> None:
        self.ctx.set_timer("t", Book.write(self.key, SECRET), 1000 * DAY)

    @handler
    def report(self, to: str) -> None:
        self.send(Book.write(to, "reported"))


class Cart(Book, retain=timedelta(days=30)):
    pass


app = inturn.App(Book, Cart)


def view(system):
    return {
        (cls, key): (
            system.state(cls, key).lines,
            system.describe(cls, key).paused,
            [(one.id, one.turn, one.status) for one in system.history(cls, key)],
            [sent.id for sent in system.mail(cls, key, 1000)],
        )
        for cls in (Book, Cart)
        for key in system.keys(cls)
    }


@pytest.fixture
def stacks():
    made = [Restored(app), Restored(app)]
    for stack in made:
        stack.losing = False
    yield made
    for stack in made:
        stack.loop.close()


def test_they_go_from_a_stack_to_files_and_into_a_table(stacks, tmp_path, monkeypatch):
    (stack, second), file = stacks, tmp_path / "first.jsonl"
    system = stack.system
    system.send(Book.tell("sender", "old", "pruned"), id="tell").settled()
    system.send(Cart.report("old", "reader")).settled()
    stack.wait(40 * DAY)
    system.ask(Cart.write("old", "kept"), id="kept")
    assert system.prune() == {"Cart": 2}
    system.ask(Book.write("erased", SECRET), id="secret")
    system.ask(Book.remind("erased"))
    system.erase(Book, "erased")
    system.pause(Book, "paused")
    system.send_all([(str(number), Book.write("paused", str(number))) for number in range(120)])
    stack.wait(30)
    assert system.cancel(Book, "paused", "50")
    stack.wait(30)
    assert stack.check() == []
    assert copying.export(stack.mover, str(file), False, silent).waiting == 119
    assert SECRET not in file.read_text()

    import_store(first := tmp_path / "first.db", file, unseal=True)
    copy_store(first, last := tmp_path / "last.db")
    export_store(last, again := tmp_path / "again.jsonl")
    with again.open("rb") as opened:
        for item in writing.items_of(archive.Archive(opened, "", silent).lines("")):
            second.table.commit([put(item)])
    assert view(second.system) == view(system) and second.check() == []

    monkeypatch.setattr(SqliteEngine.clock, "now", lambda: stack.loop.now + 40 * DAY * 10**6)
    with app.open(last) as moved:
        assert view(moved) == view(system)
        with pytest.raises(inturn.Erased):
            moved.ask(Book.write("erased", SECRET), id="secret")
        moved.resume(Book, "paused")
        moved.ticket(Book, "paused", "119").result()
        assert moved.state(Book, "paused").lines == [str(number) for number in range(120) if number != 50]
        assert moved.prune() == {"Cart": 1}
        moved.erase(Book, "reader")
    assert check_store(last).problems == []
