"""What a deploy changes, in the user's terms: settings with their old and new values, and warnings.

Settings are read from the two templates. So the old ones are known for any stack, however it was deployed, and
what `customize` changed is seen too.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from inturn.deploy.options import DeployOptions
from inturn.deploy.parts import Fragment
from inturn.engines.aws import settings
from inturn.engines.aws.environment import HTTP_APP_VARIABLE, SECRETS_VARIABLE

_METADATA = "Inturn"
_OWN_VARIABLES = {*settings.VARIABLES.values(), settings.QUEUES_VARIABLE, SECRETS_VARIABLE}


class Setting(NamedTuple):
    """A setting that changes. None means that it is not set."""

    name: str
    old: str | None
    new: str | None

    def __str__(self) -> str:
        return f"{self.name}: {self.old or '(not set)'} -> {self.new or '(not set)'}"


def record(template: Fragment, options: DeployOptions, versions: Mapping[str, int]) -> None:
    """Store in a template what the next deploy cannot read from its resources."""
    facts: Fragment = {"Format": 1, "Actors": dict(versions)}
    if options.customize:
        facts["Customize"] = options.customize
    template.setdefault("Metadata", {})[_METADATA] = facts


def tags_of(template: Fragment) -> dict[str, Any]:
    tags = _at(template, "Resources.MailboxQueue.Properties.Tags") or ()
    return {tag["Key"]: tag["Value"] for tag in tags}


def types_of(template: Fragment) -> list[str]:
    """The actor types of its App, with those of the publishers. Format 1 did not record them."""
    return list(_at(template, f"Metadata.{_METADATA}.Actors") or ())


def setting_of(template: Fragment, name: str) -> str | None:
    return _settings(template).get(name)


def is_protected(template: Fragment) -> bool:
    return bool(_at(template, "Resources.Table.Properties.DeletionProtectionEnabled"))


def changed_settings(old: Fragment, new: Fragment) -> list[Setting]:
    before, after = _settings(old), _settings(new)
    pairs = (Setting(name, before.get(name), after.get(name)) for name in before | after)
    return [setting for setting in pairs if setting.old != setting.new]


def changed_properties(old: Fragment, new: Fragment, resource: str) -> list[str]:
    before, after = (_at(template, f"Resources.{resource}.Properties") or {} for template in (old, new))
    return [name for name in before | after if before.get(name) != after.get(name)]


def warnings(old: Fragment, new: Fragment) -> Iterator[str]:
    """What the new template takes away, and what cannot be undone."""
    for name, before, after in changed_settings(old, new):
        if name == "kms-key" and before:
            yield (
                "The functions lose their right to the old kms-key, so messages, files and logs that it "
                "encrypted cannot be read. Let the queues drain first, or grant the old key with --policy."
            )
        elif after is None and name != "intake-memory":  # that one goes with its function
            yield f"{name} is removed. It was {before}. To keep it, give it again, or put it in inturn.toml."
    yield from _about_actors(*(_at(template, f"Metadata.{_METADATA}.Actors") for template in (old, new)))


def _about_actors(before: dict[str, Any] | None, after: dict[str, int]) -> Iterator[str]:
    if before is None:
        yield (
            "The stack does not record its actor types yet, so this plan cannot tell whether one disappears "
            "or has a new version. This deploy records them."
        )
        return
    for name, version in ((name, int(version)) for name, version in before.items()):
        if name not in after:
            yield (
                f"The actor type {name} disappears. Its states stay in the table, but its messages and timers "
                "cannot run. If you renamed its class, keep the stored name: "
                f'class NewName(Actor, name="{name}").'
            )
        elif after[name] > version:
            yield (
                f"{name} goes from version {version} to {after[name]}. This cannot be rolled back: "
                f"code of version {version} cannot read a state that version {after[name]} has stored."
            )
        elif after[name] < version:
            yield (
                f"{name} goes back from version {version} to {after[name]}. Every key that version {version} "
                "has stored will stop until that version is deployed again."
            )


def _settings(template: Fragment) -> dict[str, str]:
    """Each setting under the name that it has in inturn.toml. Those that are not set are left out."""

    def of(resource: str, path: str) -> Any:
        return _at(template, f"Resources.{resource}.Properties.{path}")

    variables = of("ActorFunction", "Environment.Variables") or {}
    of_http = of("HttpFunction", "Environment.Variables") or {}
    secrets = json.loads(of_http.get(SECRETS_VARIABLE) or variables.get(SECRETS_VARIABLE) or "{}")
    found = {
        "app": _at(template, "Outputs.App.Value"),
        "python": str(of("ActorFunction", "Runtime")).removeprefix("python"),
        "arch": of("ActorFunction", "Architectures"),
        "max-concurrency": of("MailboxMapping", "ScalingConfig.MaximumConcurrency"),
        "batch-size": of("MailboxMapping", "BatchSize"),
        "timeout": of("ActorFunction", "Timeout"),
        "memory": of("ActorFunction", "MemorySize"),
        "intake-memory": of("IntakeFunction", "MemorySize"),
        "workers-only": of("MailboxMapping", "Enabled") is False or None,
        "alarm-topic": of("DeadLettersAlarm", "AlarmActions"),
        "permissions-boundary": of("ActorRole", "PermissionsBoundary"),
        "kms-key": of("MailboxQueue", "KmsMasterKeyId"),
        "vpc.subnets": of("ActorFunction", "VpcConfig.SubnetIds"),
        "vpc.security-groups": of("ActorFunction", "VpcConfig.SecurityGroupIds"),
        "http": of_http.get(HTTP_APP_VARIABLE, True) if of_http else None,
        "protect": is_protected(template) or None,
        "log-retention": of("ActorLogs", "RetentionInDays"),
        "warm-throughput.read": of("Table", "WarmThroughput.ReadUnitsPerSecond"),
        "warm-throughput.write": of("Table", "WarmThroughput.WriteUnitsPerSecond"),
        "customize": _at(template, f"Metadata.{_METADATA}.Customize"),
        **{f"policy {_text(arn)}": "attached" for arn in of("ActorRole", "ManagedPolicyArns") or ()},
        **{f"env.{name}": value for name, value in variables.items() if name not in _OWN_VARIABLES},
        **{f"secrets.{name}": arn for name, arn in secrets.items()},
        **{f"tags.{name}": value for name, value in tags_of(template).items()},
    }
    return {name: _text(value) for name, value in found.items() if value is not None}


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return value if value and isinstance(value, str) else json.dumps(value)


def _at(value: Any, path: str) -> Any:
    """What is at a path of keys with dots between them, or None."""
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value
