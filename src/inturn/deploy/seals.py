"""Keeps a deploy from opening a stack that is sealed or half imported."""

from collections.abc import Mapping

from msgspec.structs import replace

from inturn.core.formats import FORMAT
from inturn.core.moving import Mark, of_backup
from inturn.deploy.options import DeployError
from inturn.deploy.tables import Step
from inturn.engines.aws.dynamodb import identity, move_mark
from inturn.engines.aws.dynamodb.table import Table
from inturn.engines.aws.errors import AwsError
from inturn.engines.aws.moving.queues import Queues
from inturn.engines.aws.settings import Settings
from inturn.engines.aws.world import World


def check_is_open(name: str, outputs: Mapping[str, str]) -> list[str]:
    """Raise if a live stack is sealed or half imported. Return a warning if that cannot be told."""
    if "ActorRoleArn" not in outputs:  # it is of a release that cannot be sealed
        return []
    mark = _read_mark(outputs["Table"])
    if mark is None:
        try:
            is_closed = Queues(World(), Settings.from_outputs(outputs), outputs).denies_sends()
        except AwsError as error:
            _raise_unless_denied(error)
            return [
                f"You may read neither the table nor the mailbox's policy, so it is unknown whether {name} is "
                "sealed. If it is, this deploy may let it take turns again."
            ]
        mark = Mark("sealed" if is_closed else "open")
    # Rule: a stack that is sealed or half imported is not deployed to.
    # CloudFormation may put back its queues' policies and switch on its mappings.
    # Test: test_destroy_keeps_the_data_for_a_new_stack_and_no_deploy_unseals_it
    if mark.stage != "open":
        raise DeployError(
            f"{name} {_describe(mark)}, and a deploy could let it take turns. Nothing was changed. "
            f"{_way_out(name, mark)}{'' if outputs['Format'] == str(FORMAT) else ' with the older inturn'}, "
            "and then deploy."
        )
    return []


def about_table(name: str, table: str) -> tuple[bool, list[str], list[Step]]:
    """Whether a new stack on this table must start with its mappings off, the warning, and the step that seals it."""
    mark, steps = _read_mark(table), []
    if mark is None:
        warning = (
            f"You may not read {table}, so it is unknown whether it is sealed. If it is, {name} would take "
            "turns on it all the same."
        )
        return False, [warning], []
    # Rule: a restored table is sealed, since it lacks what was in its queues, and may hold half of a commit.
    # Test: test_a_restored_table_is_sealed_until_it_is_repaired
    if mark.stage == "open" and _has_another_name(table):
        mark = sealed = replace(of_backup(mark), needs_repair=True)
        steps = [Step("open -> sealed", lambda: move_mark.write(Table(World(), table), sealed))]
    if mark.stage == "open":
        return False, [], []
    warning = (
        f"The table {table} {_describe(mark)}, so {name} starts with its functions switched off. "
        f"{_way_out(name, mark)}, and then deploy again."
    )
    return True, [warning], steps


def _has_another_name(table: str) -> bool:
    """Whether its store began in another table. That also holds after an import, where a repair does no harm."""
    began = identity.stored(Table(World(), table))
    return began is not None and not began.endswith(f":{table}")


def _read_mark(table: str) -> Mark | None:
    """None if whoever deploys may not read the table."""
    try:
        return move_mark.read(Table(World(), table))
    except AwsError as error:
        _raise_unless_denied(error)
        return None


def _raise_unless_denied(error: AwsError) -> None:
    if not error.code.startswith("AccessDenied"):
        raise error


def _describe(mark: Mark) -> str:
    if mark.is_importing:
        return "is half imported"
    if mark.is_backup and not mark.copied_to:
        return "may be a restored one"
    return f"is sealed for a copy to {mark.copied_to}" if mark.copied_to else "is sealed"


def _way_out(name: str, mark: Mark) -> str:
    if mark.is_importing:
        return "Run that import or copy again"
    return f"If no other copy of it is in use, run `inturn unseal --store aws://{name}`"
