"""Finding a stack by its name."""

from types import SimpleNamespace

import pytest

from inturn import StoreError
from inturn.core.formats import FORMAT
from inturn.engines.aws import lookup, settings
from inturn.engines.aws.world import World
from inturn.moving import export_store
from tests.aws.actors import app

OTHERS = {1: "older inturn. Upgrade it with `inturn deploy --stack bank`", FORMAT + 1: "newer inturn"}


def outputs(number):
    return dict.fromkeys(settings.VARIABLES, "x") | {"Stack": "bank", "Timeout": "60", "Format": str(number)}


def answer_with(monkeypatch, outputs):
    """CloudFormation describes this stack, and any other call fails the test."""
    stack = {"Outputs": [{"OutputKey": key, "OutputValue": value} for key, value in outputs.items()]}
    client = SimpleNamespace(describe_stacks=lambda StackName: {"Stacks": [stack]})

    def only_cloudformation(world, service):
        assert service == "cloudformation"
        return client

    monkeypatch.setattr(World, "client", only_cloudformation)
    monkeypatch.setattr(lookup, "_cache", {})


@pytest.mark.parametrize("number", OTHERS)
def test_a_stack_of_another_format_is_refused_before_anything_is_sent(number, monkeypatch, tmp_path):
    answer_with(monkeypatch, outputs(number))
    with pytest.raises(StoreError, match=OTHERS[number]):
        lookup.find_stack(World(), "bank")  # as a worker does
    with pytest.raises(StoreError, match=OTHERS[number]):
        app.open("aws://bank")
    with pytest.raises(StoreError, match=OTHERS[number]):
        export_store("aws://bank", tmp_path / "archive")


@pytest.mark.parametrize("number", OTHERS)
def test_settings_of_another_format_in_the_environment_are_refused(number, monkeypatch):
    answer_with(monkeypatch, {})
    for output, value in outputs(number).items():
        monkeypatch.setenv(settings.VARIABLES[output], value)
    with pytest.raises(StoreError, match=OTHERS[number]):
        app.open("aws://bank")
    monkeypatch.setenv("INTURN_FORMAT", str(FORMAT))
    assert lookup.find_stack(World(), "bank").format == FORMAT
