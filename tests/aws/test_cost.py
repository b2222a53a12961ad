"""What a turn costs, counted at the SDK."""

from decimal import Decimal

import pytest

from benchmarks.aws_meter import Meter
from inturn import System
from inturn.apps import Account, app
from inturn.engines.aws.dynamodb import app_record
from inturn.engines.aws.dynamodb.table import Table

pytestmark = pytest.mark.xdist_group("aws")


def measure(stage, consumer, messages):
    System(stage.engine, app._catalog).send_all(messages)
    stage.world.calls.clear()
    assert stage.step(consumer=consumer) == []
    return stage.world.calls


def test_deposits_stay_within_their_calls_and_write_units(stage):
    consumer, meter = stage.new_consumer(app), Meter()
    app_record.adopt(
        stage.world, Table(stage.world, stage.settings.table), app._catalog, {}
    )  # once for each App

    def cost(count):
        meter.reset()
        for name, request in measure(stage, consumer, [Account.deposit("alice", Decimal("12.50"))] * count):
            meter.count(name, request, {})
        return meter.dynamodb_calls, meter.write_units

    assert cost(1) == (2, 6)  # a new key is also listed
    assert cost(1) == (2, 5)
    assert cost(40) == (2, 3.05 * 40)
