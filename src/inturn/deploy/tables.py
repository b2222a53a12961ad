"""The settings of a table that take more than a line in the template.

CloudFormation does not manage a table that a destroyed stack kept, or a restored one. So deploy itself gives it what
the template gives a new table. It only turns things on. A restored table starts without point-in-time recovery,
deletion protection and tags.
"""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

from inturn.deploy.account import Account, unless_denied
from inturn.deploy.options import BadOption, DeployOptions
from inturn.deploy.parts import Fragment
from inturn.engines.aws.dynamodb import table

_WARM = "WarmThroughput"


class Step(NamedTuple):
    description: str
    run: Callable[[], object]


class ExistingTable:
    """Raises BadOption if there is no inturn table of this name."""

    def __init__(self, account: Account, name: str) -> None:
        self.name = name
        self._api = account.client("dynamodb")
        try:
            self._found = self._api.describe_table(TableName=name)["Table"]
        except self._api.exceptions.ResourceNotFoundException:
            raise BadOption(f"There is no table {name} in {account.region}.") from None
        self._indexes = {index["IndexName"]: index for index in self._found.get("GlobalSecondaryIndexes", [])}
        wanted = {index["IndexName"] for index in table.DEFINITION["GlobalSecondaryIndexes"]}
        if self._found["KeySchema"] != table.DEFINITION["KeySchema"] or not wanted <= self._indexes.keys():
            raise BadOption(f"The table {name} does not have the keys and indexes of an inturn table.")

    def steps(self, options: DeployOptions) -> list[Step]:
        """What the table still lacks."""
        api, found, steps = self._api, self._found, []
        backups = api.describe_continuous_backups(TableName=self.name)["ContinuousBackupsDescription"]
        if backups.get("PointInTimeRecoveryDescription", {}).get("PointInTimeRecoveryStatus") != "ENABLED":
            steps.append(
                Step("point-in-time recovery: off -> on", lambda: set_recovery(api, self.name, True))
            )
        if options.protect and not found.get("DeletionProtectionEnabled"):
            steps.append(self._update("deletion protection: off -> on", DeletionProtectionEnabled=True))
        key = found.get("SSEDescription", {}).get("KMSMasterKeyArn")
        if options.kms_key and options.kms_key != key:
            encryption = {"Enabled": True, "SSEType": "KMS", "KMSMasterKeyId": options.kms_key}
            steps.append(
                self._update(f"key: {key or 'of AWS'} -> {options.kms_key}", SSESpecification=encryption)
            )
        if warm := options.warm_throughput:
            wanted = {"ReadUnitsPerSecond": warm.read, "WriteUnitsPerSecond": warm.write}
            for index, described in [(None, found), *self._indexes.items()]:
                now = {name: described.get("WarmThroughput", {}).get(name, 0) for name in wanted}
                units = {name: max(wanted[name], now[name]) for name in wanted}  # it can only be raised
                change: dict[str, Any] = {"WarmThroughput": units}
                if index:
                    change = {"GlobalSecondaryIndexUpdates": [{"Update": {"IndexName": index, **change}}]}
                if units != now:
                    what = f"warm throughput of {index or 'the table'}"
                    steps.append(self._update(f"{what}: {[*now.values()]} -> {[*units.values()]}", **change))
        if options.tags:
            arn, tags = (
                found["TableArn"],
                [{"Key": key, "Value": value} for key, value in options.tags.items()],
            )
            pages = api.get_paginator("list_tags_of_resource").paginate(ResourceArn=arn)
            present = list(pages.search("Tags[]"))
            if missing := [tag for tag in tags if tag not in present]:
                names = ", ".join(tag["Key"] for tag in missing)
                steps.append(
                    Step(f"set the tags {names}", lambda: api.tag_resource(ResourceArn=arn, Tags=missing))
                )
        return steps

    def _update(self, description: str, **change: Any) -> Step:
        def run() -> None:
            # DynamoDB takes one change at a time. This waits until the table is active.
            self._api.get_waiter("table_exists").wait(
                TableName=self.name, WaiterConfig={"Delay": 5, "MaxAttempts": 360}
            )
            self._api.update_table(TableName=self.name, **change)

        return Step(description, run)


def never_lower_warm_throughput(account: Account, name: str, template: Fragment, old: Fragment) -> None:
    """Raise the template's warm throughput to what the stack's own table has. That grows by itself, and cannot fall."""
    before = _with_indexes(_properties(old))
    for index, part in _with_indexes(_properties(template)).items():
        if not (wanted := part.get(_WARM)):
            continue
        had = before.get(index, {}).get(_WARM, {})
        if all(units <= had.get(kind, 0) for kind, units in wanted.items()):
            part[_WARM] = had  # so CloudFormation sends nothing
            continue
        now: Fragment = {}
        with unless_denied():
            found = account.client("dynamodb").describe_table(TableName=name)["Table"]
            now = _with_indexes(found).get(index, {}).get(_WARM, {})
        part[_WARM] = {kind: max(units, had.get(kind, 0), now.get(kind, 0)) for kind, units in wanted.items()}


def without_lasting_changes(template: Fragment, old: Fragment) -> Fragment:
    """A copy of the template without the changes from `old` that would make a rollback fail."""
    template = copy.deepcopy(template)
    properties, before = _properties(template), _with_indexes(_properties(old))
    # Rule: a new table is protected only once its stack exists, since a rollback must delete it.
    # Test: test_a_failed_stack_is_explained_and_the_next_deploy_starts_afresh
    if not old:
        properties.pop("DeletionProtectionEnabled", None)
        return template
    for index, part in _with_indexes(properties).items():
        if part.pop(_WARM, None) and (had := before.get(index, {}).get(_WARM)):
            part[_WARM] = had
    return template


def _properties(template: Fragment) -> Fragment:
    found: Fragment = template.get("Resources", {}).get("Table", {}).get("Properties", {})
    return found


def _with_indexes(table: Fragment) -> dict[str, Fragment]:
    """A table under "", and each of its indexes under its name."""
    return {"": table} | {index["IndexName"]: index for index in table.get("GlobalSecondaryIndexes", ())}


def set_recovery(dynamodb: Any, name: str, on: bool) -> None:
    dynamodb.update_continuous_backups(
        TableName=name, PointInTimeRecoverySpecification={"PointInTimeRecoveryEnabled": on}
    )
