"""Moves to and from PostgreSQL."""

import shutil
from itertools import pairwise

import pytest

from inturn import InvalidValue, StoreError
from inturn.apps import Account
from inturn.moving import check_store, copy_store, copying, export_store, import_store, unseal_store
from tests.compatibility import sample
from tests.moving import test_mixed
from tests.moving.actors import Killed, Payer, app, fill, finish, killing_at
from tests.moving.stacks import silent
from tests.moving.test_files import SAMPLE, seen, small  # noqa: F401
from tests.moving.test_mixed import stack  # noqa: F401
from tests.postgres.actors import Book
from tests.postgres.actors import app as books
from tests.postgres.sandbox import PostgresSandbox
from tests.promises import lifetime


@pytest.fixture
def new_url(postgres_server, new_schema):
    return lambda: postgres_server.url(new_schema())


@pytest.mark.parametrize("way", ["file postgres postgres", "postgres file postgres", "postgres file"])
def test_a_store_is_the_same_after_moves_through_postgres_and_goes_on(new_url, tmp_path, way):
    stores = [new_url() if kind == "postgres" else tmp_path / "store.db" for kind in way.split()]
    with app.open(stores[0]) as system:
        fill(system, tmp_path)
    for source, target in pairwise(stores):
        moved = copy_store(source, target)
        assert (moved.waiting, moved.delayed, moved.problems) == (3, 4, [])
    assert seen(stores[-1]) == seen(stores[0])
    with app.open(stores[-1]) as system:
        finish(system, tmp_path)
    assert check_store(stores[-1], app=app).problems == []


def test_the_format_1_sample_moves_into_postgres(new_url, tmp_path):
    copy_store(shutil.copy(SAMPLE, tmp_path), target := new_url())
    with sample.app.open(target) as system:
        sample.check(system)


@pytest.mark.parametrize("prunes", [False, True])
def test_from_a_stack_to_postgres(stack, new_url, tmp_path, prunes):  # noqa: F811
    test_mixed.fill(stack.system)
    copying.export(stack.mover, str(file := tmp_path / "a.jsonl"), False, silent)
    import_store(url := new_url(), file, unseal=True)
    with PostgresSandbox(lifetime.app, url, start=stack.system.now) as system:
        test_mixed.use(system, system.advance, lambda: check_store(url, repair=True).problems, prunes)


def test_what_no_worker_has_seen_moves_once_and_in_order(postgres_server, new_url):
    with app.open(source := new_url(), run=False) as sender, postgres_server.connect() as db:
        sender.send(Payer.note("a", "first"), id="1")
        with db.transaction():
            sender.send(Payer.note("a", "second"), id="2", within=db)
            sender.send(Payer.note("a", "another"), id="3", within=db)
            sender.send_all([("2", Payer.note("a", "second")), ("3", Payer.note("a", "third"))])
    target = new_url()
    assert copy_store(source, target).waiting == 4
    with app.open(target) as system:
        system.drain()
        assert system.state(Payer, "a").paid == ["first", "second", "another"]
        assert [list(letter.args.values()) for letter in system.dead_letters()] == [["third"]]


def test_an_interrupted_copy_leaves_postgres_unusable_until_it_is_run_again(small, new_url):  # noqa: F811
    target = new_url()
    with pytest.raises(Killed):
        copy_store(small, target, progress=killing_at("Importing"))
    for use in (app.open, unseal_store, check_store):
        with pytest.raises(StoreError, match="has not finished"):
            use(target)
    assert copy_store(small, target) == copy_store(small, target)
    with app.open(target) as system:
        assert system.state(Account, "ben").balance == 3


def test_a_store_that_is_missing_or_not_empty_is_left_alone(small, new_url, tmp_path):  # noqa: F811
    with pytest.raises(InvalidValue, match="there is no store at postgresql://inturn@"):
        export_store(url := new_url(), tmp_path / "archive")
    with app.open(url, run=False) as sender:
        sender.send(Payer.note("a", "x"))
    with pytest.raises(StoreError, match="is not empty"):
        copy_store(small, url)
    assert not unseal_store(small)


def test_a_worker_that_waits_on_the_target_takes_the_identity_of_the_source(new_url, tmp_path):
    with books.open(source := tmp_path / "source.db", run=False) as sender:
        sender.send(Book.show_key("a", ""), id="pay")
    export_store(source, tmp_path / "archive")
    with books.open(source) as old, books.open(target := new_url()) as new:
        import_store(target, tmp_path / "archive", unseal=True)
        assert new.ticket(Book, "a", "pay").result() == old.ticket(Book, "a", "pay").result()
