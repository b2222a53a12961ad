"""From a stack's name to its settings.

CloudFormation answers only a few DescribeStacks calls a second for a whole account. So the answer is cached,
a throttled call is repeated, and a process that has the settings in its environment does not ask at all.
"""

import os
import re

import msgspec

from inturn.core import ids
from inturn.core.errors import InvalidValue, StoreError
from inturn.core.formats import FORMAT
from inturn.core.records import SECOND
from inturn.engines.aws import settings
from inturn.engines.aws.errors import AwsError, explained
from inturn.engines.aws.settings import Settings
from inturn.engines.aws.throttling import outlast_throttling
from inturn.engines.aws.world import World

# Shorter than it takes to delete a stack and create another with its name.
CACHE_SECONDS = 30
THROTTLED_SECONDS = 20

_FORMAT_VARIABLE = settings.VARIABLES["Format"]
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]{0,127}")
# A hash of a stack's name and the AWS settings -> when it was looked up, and its outputs.
_cache: dict[str, tuple[int, dict[str, str]]] = {}


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InvalidValue(
            f"a stack's name is a letter, then up to 127 letters, digits or hyphens, as in aws://bank, not {name!r}"
        )


def find_stack(world: World, name: str) -> Settings:
    """The settings of a stack. Raises StoreError if there is none with this name that can be used."""
    if is_in_environment(name):
        _check_format(name, os.environ[_FORMAT_VARIABLE], f", and set {_FORMAT_VARIABLE} to its new output")
        return Settings.from_environment()
    return Settings.from_outputs(find_outputs(world, name))


def is_in_environment(name: str) -> bool:
    """Whether this process was given the stack's settings, as its own functions are."""
    return os.environ.get(settings.VARIABLES["Stack"]) == name and all(
        variable in os.environ for variable in settings.VARIABLES.values()
    )


def find_other_outputs(world: World, name: str) -> dict[str, str]:
    """Like `find_outputs`. But a stack's function asks nobody, and gets only the URLs of the other queues."""
    if not (is_in_environment(name) and settings.QUEUES_VARIABLE in os.environ):
        return find_outputs(world, name)
    start = Settings.from_environment().mailbox_url.rpartition("/")[0]
    found: dict[str, str] = {}
    for queue, own, dead in re.findall(r"(\w+)=([^,]+),([^;]+);", os.environ[settings.QUEUES_VARIABLE]):
        found |= {f"{queue}Url": f"{start}/{own}", f"{queue}DeadUrl": f"{start}/{dead}"}
    return found


def find_outputs(world: World, name: str) -> dict[str, str]:
    """All the outputs of a stack, at most `CACHE_SECONDS` old. Raises like `find_stack`."""
    check_name(name)
    # boto3 takes the account, the region and the endpoint from these variables, or from a profile that they name.
    place = sorted(
        f"{variable}={value}" for variable, value in os.environ.items() if variable.startswith("AWS_")
    )
    key, now = ids.digest(name, ascii(place)), world.now()
    read_at, outputs = _cache.get(key, (0, {}))
    if not 0 <= now - read_at < CACHE_SECONDS * SECOND:
        outputs = outlast_throttling(world, now + THROTTLED_SECONDS * SECOND, lambda: _describe(world, name))
        _cache[key] = now, outputs
    return outputs


def forget() -> None:
    """Empty the cache. Call this after changing or deleting a stack."""
    _cache.clear()


def _describe(world: World, name: str) -> dict[str, str]:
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
    _check_format(name, outputs.get("Format", ""))
    try:
        Settings.from_outputs(outputs)
    except msgspec.ValidationError:
        raise StoreError(f"the stack {name!r} was not made by `inturn deploy`") from None
    return outputs


def _check_format(name: str, its_format: str, also: str = "") -> None:
    # Rule: a stack of another format is refused before anything is sent. Older functions cannot read this
    # code's packs, and this code cannot read the items of newer ones.
    # Test: test_a_stack_of_another_format_is_refused_before_anything_is_sent
    if its_format.isdecimal() and int(its_format) != FORMAT:
        raise StoreError(
            f"the stack {name!r} was deployed by a newer inturn; upgrade this one"
            if int(its_format) > FORMAT
            else f"the stack {name!r} was deployed by an older inturn. Upgrade it with "
            f"`inturn deploy --stack {name}`, which keeps its data{also}"
        )
