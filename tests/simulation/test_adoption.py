"""On a stack, the table's record keeps code with less from taking turns, however that code was deployed."""

import threading
from decimal import Decimal

import pytest

from inturn import InvalidValue
from inturn.apps import Account
from inturn.apps import app as built_in
from inturn.engines.aws.dynamodb import app_record
from inturn.engines.aws.worker import Worker
from inturn.moving import copying, export_store, import_store
from inturn.testing import Simulation
from tests.moving.stacks import Restored, silent
from tests.promises.test_adoption import DEPOSIT, capped, run_once
from tests.simulation.stage import Stage


def test_code_with_less_takes_no_turn_until_it_is_adopted():
    stage = Stage(built_in)
    stage.send(DEPOSIT)
    stage.deliver()
    app_record.adopt(stage.world, stage.table, capped._catalog, {})  # as a Lambda with the subclass does
    stage.wait(app_record.READ_EVERY_SECONDS)
    (ticket,) = stage.send(Account.withdraw("alice", Decimal(1)))
    stage.deliver()
    assert stage.system.state(Account, "alice").balance == 1
    assert "Capped" in app_record.adopt(stage.world, stage.table, built_in._catalog, {})[0]
    stage.settle()
    assert ticket.result() == 0


def test_a_worker_with_less_is_refused():
    stage = Stage(capped)
    with pytest.raises(InvalidValue, match="Capped"):
        Worker(stage.world, stage.cloud.settings, built_in._catalog).run(threading.Event())


def test_the_first_delivery_records_the_app():
    stage = Stage(capped, is_new=True)
    stage.send(DEPOSIT)
    stage.settle()
    assert app_record.read(stage.table)["Account"].subclasses[0].name == "Capped"


def test_an_import_does_not_start_a_stack_unasked(tmp_path):
    stack = Restored(capped, is_new=True)
    run_once(capped, tmp_path / "live.db")
    export_store(tmp_path / "live.db", tmp_path / "archive")
    with pytest.raises(InvalidValue, match="add --unseal"):
        copying.import_(stack.mover, str(tmp_path / "archive"), silent)
    assert stack.mover.is_empty()


def test_a_stack_keeps_the_record_of_its_source_and_passes_it_on(tmp_path):
    first, last, stack = tmp_path / "first.db", tmp_path / "last.db", Restored(capped, is_new=True)
    run_once(capped, first)
    export_store(first, tmp_path / "there")
    copying.import_(stack.mover, str(tmp_path / "there"), silent, unseal=True)
    copying.export(stack.mover, str(tmp_path / "back"), False, silent)
    import_store(last, tmp_path / "back", unseal=True)
    with pytest.raises(InvalidValue, match="Capped"):
        built_in.open(last).close()


@pytest.mark.parametrize("seed", range(6))
def test_a_simulated_deploy_with_less_is_adopted(seed):
    def customer(bank):
        for number in range(5):
            bank.send(DEPOSIT, id=str(number))

    Simulation(built_in, seed=seed, previous=capped).run(
        customer, check=lambda bank: bank.state(Account, "alice").balance == 5
    )
