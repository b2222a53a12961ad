import pytest

from inturn.moving import check_store, copy_store
from scripts.stacks import deploy_on_emulator
from tests.moving.actors import app, fill, finish
from tests.moving.test_files import seen


@pytest.mark.xdist_group("stacks")
def test_a_store_goes_from_postgres_to_a_stack_and_back(emulator, server, new_schema, tmp_path):
    first, last = server.url(new_schema()), server.url(new_schema())
    stack = deploy_on_emulator("between", "tests.moving.actors:app").url
    with app.open(first) as system:
        fill(system, tmp_path)
    copy_store(first, stack)
    assert seen(stack) == seen(first)
    moved = copy_store(stack, last)
    assert (moved.waiting, moved.delayed, moved.problems, seen(last)) == (3, 4, [], seen(first))
    with app.open(last) as system:
        finish(system, tmp_path)
    assert check_store(last, app=app).problems == []
