"""`inturn.toml`: the store and the App of every command, and the flags of `deploy`, at its top or in a stage."""

import difflib
import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from inturn.app import AWS_SCHEME, is_path
from inturn.cli import find_upwards
from inturn.deploy.options import BadOption, DeployOptions, Vpc, WarmThroughput

FILE = Path("inturn.toml")


class _Vpc(msgspec.Struct, rename="kebab", forbid_unknown_fields=True):
    subnets: tuple[str, ...]
    security_groups: tuple[str, ...]


class _Warm(msgspec.Struct, forbid_unknown_fields=True):
    read: int = WarmThroughput().read
    write: int = WarmThroughput().write


_TEXT = (str, "text in quotes")
_NUMBER = (int, "a whole number")
_SWITCH = (bool, "true or false")
_LIST = (str | tuple[str, ...], "a list of texts")
_TABLE = (dict[str, str | int], 'a table such as { NAME = "text" }')

# Each key, with the type of its value and that type in words.
KEYS: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(["store", "stack", "app", "arch", "alarm-topic", "requirements", "table"], _TEXT),
    **dict.fromkeys(["permissions-boundary", "kms-key", "role-arn", "customize"], _TEXT),
    **dict.fromkeys(["max-concurrency", "batch-size", "timeout", "memory"], _NUMBER),
    **dict.fromkeys(["intake-memory", "log-retention"], _NUMBER),
    **dict.fromkeys(["yes", "workers-only", "protect"], _SWITCH),
    **dict.fromkeys(["policy", "include"], _LIST),
    **dict.fromkeys(["env", "tags", "secrets"], _TABLE),
    "python": (str | float, 'a version such as "3.13"'),
    "http": (bool | str, 'true, false or "MODULE:APP"'),
    "vpc": (_Vpc, "{ subnets = [...], security-groups = [...] }"),
    "warm-throughput": (_Warm, "{ read = N, write = N }"),
}

Values = dict[str, Any]


@dataclass(frozen=True)
class Config:
    """The file's keys, with their types checked."""

    top: Values
    stages: dict[str, Values]
    folder: Path = Path()  # where it is, from the current one

    def values(self, stage: str | None) -> Values:
        """The keys at the top, with those of a stage over them."""
        if stage is None:
            return self.top
        if not (self.folder / FILE).exists():
            raise BadOption(f"--stage {stage} needs an {FILE}, and there is none in {Path.cwd()} or above.")
        if stage not in self.stages:
            raise BadOption(f"{FILE} has no stage {stage!r}. It has {', '.join(self.stages) or 'none'}.")
        return merged(self.top, self.stages[stage])

    def store_of(self, stage: str | None) -> str | None:
        """A stage means its stack, unless it has a `store` of its own."""
        self.values(stage)  # refuses a stage that is unknown
        store: str | None = (self.top if stage is None else self.stages[stage]).get("store")
        return store or (None if stage is None else AWS_SCHEME + self.stack_of(stage))

    def stack_of(self, stage: str | None, given: str | None = None) -> str:
        """The stack that `--stack` gives, else the one in the file."""
        if name := given or self.values(stage).get("stack"):
            return str(name).removeprefix("aws://")
        if stage is not None:
            raise BadOption(f'{FILE}: the stage {stage} names no stack. Add a line such as stack = "shop".')
        stages = f", or --stage with one of {', '.join(self.stages)}" if self.stages else ""
        raise BadOption(f"Name the stack: give --stack NAME{stages}.")


def read_config() -> Config:
    """Read the file in the current folder or above. Without one, there are no keys and no stages."""
    if (path := find_upwards(FILE.name)) is None:
        return Config({}, {})
    try:
        top = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise BadOption(f"{path} is not valid TOML in UTF-8: {error}") from None
    stages = top.pop("stages", {})
    if not (isinstance(stages, dict) and all(isinstance(stage, dict) for stage in stages.values())):
        raise BadOption(f"{FILE}: each stage is a table with a name, such as [stages.prod].")
    return Config(
        _from(path.parent, _checked(top, str(path))),
        {
            name: _from(path.parent, _checked(stage, f"{path}, stage {name}"))
            for name, stage in stages.items()
        },
        path.parent,
    )


def _from(folder: Path, values: Values) -> Values:
    """The file's paths start at its folder. These start at the current one."""

    def place(path: str) -> str:
        return str(folder / os.path.expanduser(path))

    paths: Values = {
        key: place(values[key]) for key in ("store", "requirements") if is_path(values.get(key, ""))
    }
    if "include" in values:
        paths["include"] = tuple(map(place, values["include"]))
    return values | paths


def merged(below: Values, above: Values) -> Values:
    """`env`, `tags` and `secrets` are merged name by name. Any other key of `above` replaces that of `below`."""
    tables = {key: below.get(key, {}) | value for key, value in above.items() if isinstance(value, dict)}
    return below | above | tables


def as_options(values: Mapping[str, Any]) -> DeployOptions:
    """From keys and flags. `store`, `stack` and `yes` say where and how to deploy, so they are not options."""
    fields = {
        key.replace("-", "_"): value for key, value in values.items() if key not in ("store", "stack", "yes")
    }
    fields["policies"] = tuple(fields.pop("policy", ()))
    fields["include"] = tuple(map(Path, fields.get("include", ())))
    if "requirements" in fields:
        fields["requirements"] = Path(fields["requirements"])
    return DeployOptions(**fields)


def _checked(table: Values, place: str) -> Values:
    values = {}
    for key, value in table.items():
        if key not in KEYS:
            raise BadOption(f"{place}: there is no key {key!r}.{_suggestion(key, [*KEYS, 'stages'])}")
        kind, in_words = KEYS[key]
        try:
            values[key] = _plain(key, msgspec.convert(value, kind))
        except msgspec.ValidationError as error:
            raise BadOption(f"{place}: {key} takes {in_words}. {error}") from None
    for name in values.get("env", {}).keys() & (KEYS.keys() - {"app", "store", "stack", "table"}):
        # In TOML, a key below the line [stages.prod.env] belongs to that table and not to the stage.
        raise BadOption(f"{place}: {name} is inside env. Move it above the line that starts that table.")
    return values


def _plain(key: str, value: Any) -> Any:
    """A value as `DeployOptions` takes it."""
    if isinstance(value, _Vpc):
        return Vpc(value.subnets, value.security_groups)
    if isinstance(value, _Warm):
        return WarmThroughput(value.read, value.write)
    if isinstance(value, dict):
        return {name: str(each) for name, each in value.items()}
    if KEYS[key] is _LIST and isinstance(value, str):
        return (value,)
    return str(value) if key == "python" else value


def _suggestion(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word.lower(), list(known), 1)
    return f" Did you mean {close[0]}?" if close else f" The keys are {', '.join(sorted(known))}."
