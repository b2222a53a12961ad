"""From a stack's name to its settings."""

import re

import msgspec

from inturn.aws import settings
from inturn.aws.errors import AwsError, explained
from inturn.aws.settings import Settings
from inturn.aws.world import World
from inturn.core.errors import InvalidValue, StoreError

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]{0,127}")


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InvalidValue(
            f"a stack's name is a letter, then up to 127 letters, digits or hyphens, as in aws://bank, not {name!r}"
        )


def find_stack(world: World, name: str) -> Settings:
    check_name(name)
    try:
        with explained():
            client = world.client("cloudformation")
            (stack,) = client.describe_stacks(StackName=name)["Stacks"]
    except AwsError as error:
        if error.code != "ValidationError":
            raise
        raise StoreError(
            f"there is no stack {name!r} in {client.meta.region_name}: check the name, the region and the "
            f"account, or make it with `inturn deploy --stack {name}`"
        ) from None
    outputs = {output["OutputKey"]: output["OutputValue"] for output in stack.get("Outputs", ())}
    if not outputs and stack["StackStatus"] != "CREATE_COMPLETE":
        raise StoreError(f"the stack {name!r} cannot be used while it is {stack['StackStatus']}")
    if outputs.get("Format", "").isdecimal() and int(outputs["Format"]) > settings.FORMAT:
        raise StoreError(f"the stack {name!r} was deployed by a newer inturn; upgrade this one")
    try:
        return Settings.from_outputs(outputs)
    except msgspec.ValidationError:
        raise StoreError(f"the stack {name!r} was not made by `inturn deploy`") from None
