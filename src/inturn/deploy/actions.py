"""Deploying and destroying, as functions. Each tells what it will do, asks, and then does it."""

import tempfile
from collections.abc import Callable, Collection
from pathlib import Path

from inturn.deploy import changes, removal, seals, tables
from inturn.deploy.account import Account
from inturn.deploy.adopting import Adoption
from inturn.deploy.options import BUILT_IN_APP, BadOption, DeployError, DeployOptions
from inturn.deploy.parts import Fragment
from inturn.deploy.release import Release
from inturn.deploy.rollout import Rollout, Update, show
from inturn.deploy.stack import ExistingStack, Plan, Stack, check_name
from inturn.engines.aws.dynamodb import identity
from inturn.engines.aws.dynamodb.table import Table
from inturn.engines.aws.errors import AwsError, explained
from inturn.engines.aws.world import World

Say = Callable[[str], None]
Agree = Callable[[str], bool]


def deploy(
    name: str,
    options: DeployOptions,
    *,
    say: Say,
    agree: Agree,
    left_out: Collection[str] = (),
    adopt: bool = False,
) -> dict[str, str]:
    """Create or update a stack, in the account and region of the standard AWS settings.

    Args:
        name: The stack.
        options: The App, and all that shapes the stack.
        say: Gets each line of the plan and of the progress.
        agree: Gets a question after the plan, and returns whether to go on.
        left_out: The options that have their default because nobody gave them. Such an `app` may not replace
            another, `max_concurrency` is lowered to fit the account, and `intake_memory` stays as the stack has it.
        adopt: Accept an App that the store's record would refuse.

    Returns:
        The stack's outputs.

    Raises:
        BadOption: An option or the code is wrong. Nothing was uploaded.
        DeployError: The change was refused or declined, or it failed.
        StoreError: A call to AWS failed.
    """
    name = check_name(name)
    release = Release(options, name)
    with explained():
        account = Account()
        options.check_region(account.region)
        stack = Stack(account, name, options.role_arn)
        found = stack.find()
        live = found if found and found.is_live else None
        if live and "Table" not in live.outputs:  # its creation or its deletion has failed
            raise DeployError(f"The stack {name} is {live.status}. Fix the cause, then run: inturn destroy")
        warnings: list[str] = []
        deployed = stack.template(live) if live else {}
        rollout = Rollout(account, stack, live, deployed, say)
        old = rollout.old
        if live:
            _check_same_store(live, "app" not in left_out, options.table)
            warnings += seals.check_is_open(name, live.outputs)
            release.keep_types(live.outputs)
            release.keep_from(old, intake_memory="intake_memory" in left_out)
            if "Bucket" in live.outputs:
                release.keep_bucket()
        table_name = live.parameters["ExistingTable"] if live else options.table or ""
        steps = tables.ExistingTable(account, table_name).steps(options) if table_name else []
        adoption = Adoption(release.catalog, live.outputs["Table"] if live else table_name, old)
        warnings += release.fit_quota(
            account.free_concurrency(), account.region, may_lower="max_concurrency" in left_out
        )
        if live and not table_name:
            tables.never_lower_warm_throughput(account, live.outputs["Table"], release.template, old)
        if table_name and not live:
            is_sealed, about_seal, sealing = seals.about_table(name, table_name)
            warnings += about_seal
            steps += sealing
            # Rule: a new stack on a sealed table takes no turns.
            # Test: test_destroy_keeps_the_data_for_a_new_stack_and_no_deploy_unseals_it
            if is_sealed:
                release.switch_off_mappings()

        key, of_the_build = _upload(account, name, release, say)
        warnings += of_the_build
        on_emulator = options.emulator_warnings(account.cloudformation.meta.endpoint_url)
        parameters = {"CodeBucket": account.code_bucket, "CodeKey": key, "ExistingTable": table_name}
        # Tags that somebody put on the stack by other means stay.
        others = live.tags.items() - changes.tags_of(old).items() if live else ()
        wanted = Update(release.template, parameters, dict(sorted(others)) | options.tags)
        stack.clear_failed(found)
        plan = stack.plan(*wanted, creates=live is None)
        protect = _new_protection(live, old, options)
        guard = removal.guard_of(account, stack, live, plan)
        if not (plan or steps or adoption.needed or protect is not None):
            guard.reopen()
            _warn(warnings + on_emulator, say)
            say("Nothing to change.")
            return live.outputs if live else {}

        try:
            say(f"{'Changing' if live else 'Creating'} {name}, in account {account.id}, {account.region}")
            if plan:
                _show_resources(plan, deployed, release.template, say)
            if plan and live:
                warnings += _show_settings(live, old, release, key, say)
                guard.check()
                if removed := removal.removed_by(plan):
                    warnings.append(f"These resources are deleted or replaced: {', '.join(removed)}.")
                warnings += _about_policies(account, stack, live, plan)
            if table_name and not live:
                warnings += _about_identity(table_name)
            for step in steps:
                say(f"The table {table_name}: {step.description}")
            if protect is not None:
                say(f"Termination protection: {'off -> on' if protect else 'on -> off'}")
            for note in rollout.notes():
                say(note)
            for reason in adoption.needed:
                say(f"{'Adopting' if adopt else 'Needs --adopt'}: {reason}.")
            _warn(warnings, say)
            adoption.check(adopt)
            if not agree("Deploy?"):
                raise DeployError("Nothing was deployed. To deploy without being asked, give --yes.")
            guard.close(say)
            if live:  # it may have been sealed while the question was open
                seals.check_is_open(name, live.outputs)
            for step in steps:
                step.run()
        except BaseException:
            guard.reopen()
            if plan:
                stack.discard(plan)
            raise
        try:
            if plan:
                rollout.run(plan, wanted)
        finally:
            guard.reopen()  # after a rollback they are still there
        if adoption.needed:
            adoption.accept(name)
        if protect is not None:
            stack.set_protection(protect)
        _warn(on_emulator, say)  # after the stack's many events, so that it is seen
        found = stack.find()
        return found.outputs if found else {}


def destroy(
    name: str,
    *,
    say: Say,
    agree: Agree,
    delete_data: bool = False,
    drop_waiting: bool = False,
    role_arn: str | None = None,
) -> None:
    """Delete a stack and its uploaded code.

    Args:
        name: The stack.
        say: Gets each line of the plan and of the progress.
        agree: Gets a question after the plan, and returns whether to go on.
        delete_data: Also delete the table, the bucket and what still waits.
        drop_waiting: Go on although messages or timers wait.
        role_arn: The role that CloudFormation uses, if not the one that it deployed with.

    Raises:
        DeployError: There is no such stack, it is protected, messages wait, or the deletion was declined or failed.
        StoreError: A call to AWS failed.
    """
    name = check_name(name)
    with explained():
        account = Account()
        stack = Stack(account, name, role_arn)
        found = stack.find()
        if found is None:
            raise DeployError(f"There is no stack {name} in account {account.id}, {account.region}.")
        table = found.outputs.get("Table")
        if found.is_protected:
            raise DeployError(f"{name} is protected. Deploy it with protect = false first.")
        if delete_data and table and removal.is_table_protected(account, table):
            raise DeployError(
                f"The table {table} is protected, so nothing was deleted. First run: "
                f"aws dynamodb update-table --table-name {table} --no-deletion-protection-enabled"
            )
        resources = stack.resources(found)
        guard = removal.Guard(
            account,
            found.outputs,
            [] if delete_data or drop_waiting else resources,
            f"{name} still has messages that would be lost: {{}}. Let them finish, or give --drop-waiting.",
        )
        try:
            guard.check()
            attachments = list(removal.attachments(account, resources))
            kinds = [kind for kind in ("Table", "Bucket") if kind in found.outputs]
            say(f"This deletes the stack {name}, in account {account.id}, {account.region}.")
            if data := " and ".join(f"the {kind.lower()} {found.outputs[kind]}" for kind in kinds):
                say(f"It also deletes {data}, for ever." if delete_data else f"It keeps {data}.")
            for attachment in attachments:
                say(f"It detaches {attachment}.")
            if not agree("Destroy?"):
                raise DeployError("Nothing was deleted. To destroy without being asked, give --yes.")
            guard.close(say)
            for attachment in attachments:
                removal.detach(account, attachment)
        except BaseException:
            guard.reopen()
            raise
        show(stack.delete(found), say)
        if delete_data:
            removal.delete_data(account, found.outputs)
        elif table:
            say(f"To go on with these actors later, deploy with --table {table}")
        account.delete_code(name)


def _check_same_store(found: ExistingStack, app_is_given: bool, table: str | None) -> None:
    """A forgotten or stray flag must not put other code, or another table, under live actors."""
    running = found.outputs.get("App", BUILT_IN_APP)
    if not app_is_given and running != BUILT_IN_APP:
        raise BadOption(
            f"This stack runs {running}. Give --app {running} to update it, "
            f"or --app {BUILT_IN_APP} to replace it with ledger and stock."
        )
    if table and table != found.outputs.get("Table"):
        raise BadOption("A live stack cannot move to another table. Give --table with a new --stack.")


def _upload(account: Account, name: str, release: Release, say: Say) -> tuple[str, list[str]]:
    """Build and upload the zip. Return its key, and the build's warnings."""
    options = release.options
    say(f"Building {options.app} for Python {options.python} on {options.arch}")
    with tempfile.TemporaryDirectory(prefix="inturn-") as scratch:
        code = Path(scratch, "code.zip")
        warnings = release.write_zip(code)
        say(f"Uploading {code.stat().st_size / 2**20:.1f} MB to s3://{account.code_bucket}")
        return account.upload(name, code.read_bytes(), ".zip"), warnings


def _new_protection(live: ExistingStack | None, old: Fragment, options: DeployOptions) -> bool | None:
    """What termination protection must become, or None to leave it."""
    if options.protect == bool(live and live.is_protected):
        return None
    # Protection that somebody turned on by other means stays on.
    return options.protect if options.protect or changes.is_protected(old) else None


def _show_resources(plan: Plan, old: Fragment, new: Fragment, say: Say) -> None:
    for action, resource, kind in plan.changes:
        properties = changes.changed_properties(old, new, resource) if action in ("modify", "replace") else []
        say(f"  {action:8}{resource:29} {kind}" + (f" ({', '.join(properties)})" if properties else ""))


def _show_settings(live: ExistingStack, old: Fragment, release: Release, key: str, say: Say) -> list[str]:
    """Show the settings that change. Return the warnings about them."""
    role = release.options.role_arn
    settings = changes.changed_settings(old, release.template)
    if role and role != live.role_arn:
        settings.append(changes.Setting("role-arn", live.role_arn, role))
    if key != live.parameters["CodeKey"]:
        old_code, new_code = (Path(each).stem[:12] for each in (live.parameters["CodeKey"], key))
        settings.append(changes.Setting("code", old_code, new_code))
    if settings:
        say("Settings:")
    for setting in settings:
        say(f"  {setting}")
    warnings = list(changes.warnings(old, release.template))
    if live.role_arn and not role:
        warnings.append(f"role-arn is not given, but CloudFormation keeps using {live.role_arn}.")
    return warnings


def _about_policies(account: Account, stack: Stack, live: ExistingStack, plan: Plan) -> list[str]:
    """A queue or a bucket has one policy. Warn where the stack's would meet one that was set by other means."""
    added = {resource for action, resource, _ in plan.changes if action == "add"}
    covered = [one for one in stack.resources(live) if f"{one.name}Policy" in added] if added else []
    return [
        f"{name} has a policy that the stack did not set, and cannot keep. Add its statements to {name}Policy "
        "with `customize`" + (", and delete it before you deploy." if name == "Bucket" else ".")
        for name in removal.with_own_policy(account, covered)
    ]


def _about_identity(table: str) -> list[str]:
    try:
        if identity.stored(Table(World(), table)) is not None:
            return []
    except AwsError:
        pass  # whoever deploys may not be allowed to read the table
    return [
        f"If {table} is a restored copy of a table with another name, it may not have that table's identity, "
        "and every idempotency key would change. Set its identity first, as the docs describe under "
        '"The store\'s identity".'
    ]


def _warn(warnings: list[str], say: Say) -> None:
    for warning in warnings:
        say(f"Warning: {warning}")
