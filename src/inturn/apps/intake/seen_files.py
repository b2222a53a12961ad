"""What a store remembers of files: which ones it has seen, and how far each has been applied.

Rows without ids get them from the batch name and their own values (see `row_ids.py`). That makes a second
run of the same file safe, but it leaves two mistakes that ids cannot catch:

- The same rows come under another name, such as "march (1).csv". Every id is new, so every row would be
  applied twice. `FileRows` catches this: it maps the digest of a file's rows to their first name.
- Other rows come under a known name. If this is a corrected file, its unchanged rows must not be applied
  again; if it is a new file, they must. `FileName` catches this: it maps a name to the digest of its rows.

In both cases only the user knows what is meant, so the file is rejected until `--batch` or `--amend` says
it. The records are actors, so they work on both engines and concurrent runs cannot both claim one.
"""

from __future__ import annotations

from hashlib import blake2b
from typing import TYPE_CHECKING

from inturn import Actor, handler
from inturn.apps.intake.errors import BadFile, KnownFile, quoted
from inturn.apps.intake.memory import WAIT_SECONDS, FileIndex, FileRecord
from inturn.apps.intake.options import changed
from inturn.apps.intake.row_ids import make_ids, sample_ids

if TYPE_CHECKING:
    from inturn import System
    from inturn.apps.intake.plan import Plan

_SAMPLE_ROWS = 5  # how many rows `_check_not_renamed` looks up under each earlier name


class FileName(Actor, name="intake.name", erasable=False):
    """For one batch name, the digest of the rows that were last applied under it."""

    digest: str = ""

    @handler
    def claim(self, digest: str, amend: bool) -> bool:
        """Take this name for these rows, if it is unused or `amend` is set. Replies whether they have it."""
        if amend or not self.digest:
            self.digest = digest
        return self.digest == digest

    @handler
    def give_up(self, digest: str, earlier: str) -> None:
        """These rows are undone. If they have the name, it goes back to the `earlier` ones, or is free."""
        if self.digest == digest:
            self.digest = earlier


class FileRows(Actor, name="intake.rows", erasable=False):
    """For one set of rows, the batch name under which it was first applied."""

    batch: str = ""

    @handler
    def claim(self, batch: str) -> str:
        """Record `batch` unless the rows have a name already. Replies with their first name."""
        self.batch = self.batch or batch
        return self.batch

    @handler
    def give_up(self, batch: str) -> None:
        """The rows are undone under this name."""
        if self.batch == batch:
            self.batch = ""


class FileProgress(Actor, name="intake.progress", erasable=False):
    """For one plan, how many of its rows have settled, in the order of sending.

    An interrupted run continues from here. Sending a row again is harmless, so the number may lag behind.
    """

    settled: int = 0

    @handler
    def advance(self, settled: int) -> None:
        self.settled = max(self.settled, settled)


#: The actor types that remember applied files. An App of your own needs them for `apply_file`.
ACTORS: tuple[type[Actor], ...] = (FileName, FileRows, FileProgress, FileRecord, FileIndex)
LACKS_ACTORS = "This app cannot apply files. Add *inturn.apps.intake.ACTORS to its App(...)."


def check_app(system: System) -> None:
    """Raise `BadFile` if the app lacks `ACTORS`. Otherwise a run would fail only after applying rows."""
    if not {*ACTORS} <= {*system.actor_types.values()}:
        raise BadFile(LACKS_ACTORS)


def _name_key(plan: Plan) -> str:
    return f"{plan.vocabulary.name}:{blake2b(plan.batch.encode(), digest_size=16).hexdigest()}"


def digest_under_name(system: System, plan: Plan) -> str:
    """The digest of the rows that were last applied under the plan's batch name, or ""."""
    return system.state(FileName, _name_key(plan)).digest


def first_name_of(system: System, plan: Plan) -> str:
    """The batch name under which the plan's rows were first applied, or "". Only for rows without ids."""
    return system.state(FileRows, f"{plan.vocabulary.name}:{plan.rows_digest}").batch


def is_applied_unrecorded(system: System, plan: Plan) -> bool:
    """For a plan that has no `FileRecord`: whether a run has applied it, or has begun to. See `old_files.py`."""
    if plan.rows_digest is None:
        return bool(system.state(FileProgress, f"{plan.vocabulary.name}:{plan.digest()}").settled)
    return digest_under_name(system, plan) == plan.rows_digest or first_name_of(system, plan) == plan.batch


def forget_file(system: System, plan: Plan, earlier_digest: str) -> None:
    """Free the name and the rows of a file that is undone."""
    if (digest := plan.rows_digest) is not None:
        system.ask(FileRows.give_up(f"{plan.vocabulary.name}:{digest}", plan.batch), timeout=WAIT_SECONDS)
        system.ask(FileName.give_up(_name_key(plan), digest, earlier_digest), timeout=WAIT_SECONDS)


def check_file(system: System, plan: Plan, *, claims: bool = False) -> None:
    """Check that applying this file repeats no earlier one by mistake. If it `claims`, record its name.

    A file with its own ids claims no name, since those ids already prevent repeats.

    Raises:
        BadFile: The rows are known under another name, or the name is known with other rows.
    """
    digest, batch, options = plan.rows_digest, plan.batch, plan.options
    if not plan.sequence and not claims:
        return
    name_key = _name_key(plan)
    known = system.state(FileName, name_key).digest
    if digest is None:  # the file has its own ids
        if known and not claims:
            _check_ids_are_not_new(plan, known)
        return
    rows_key = f"{plan.vocabulary.name}:{digest}"

    def check_rows(first: str) -> None:
        if first not in ("", batch) and options.batch is None:
            raise KnownFile(
                f"These rows were applied before, as {quoted(first)}, so nothing was applied now.\n"
                f"If it is the same file, --batch {quoted(first)} finishes or reports that run.\n"
                "If the rows have really happened a second time, give --batch with a new name.",
                {"it is the same file": changed(options, {"batch": first})},
            )

    def check_name(is_free: bool) -> None:
        if not is_free:
            raise KnownFile(
                f"{quoted(batch)} was applied before with other rows, so nothing was applied now.\n"
                "If this is that file, corrected or extended, give --amend: only its new rows apply.\n"
                "If all its rows are new, give --batch with a new name.\n"
                "If you have changed a flag such as --set, --column or --date-format, change it back: rows "
                "that are read in another way count as new, and --amend would apply them a second time.",
                {"it is that file, corrected or extended": changed(options, {"amend": True})},
            )

    if known == digest:  # a second run of the same file
        return
    # First check by reading only, so that a rejected file leaves no record.
    check_rows(system.state(FileRows, rows_key).batch)
    check_name(options.amend or not known)
    if options.amend and not known and options.batch is None:
        _check_not_renamed(system, plan)
    if claims:
        # Another run may have passed the same checks meanwhile. Each claim is one turn, so only one run wins
        # it. The name is claimed last, because a later run that finds it claimed skips all these checks.
        check_rows(system.ask(FileRows.claim(rows_key, batch), timeout=WAIT_SECONDS))
        check_name(system.ask(FileName.claim(name_key, digest, options.amend), timeout=WAIT_SECONDS))


def _check_ids_are_not_new(plan: Plan, known: str) -> None:
    """Reject a file that was applied without ids and has them this time: each row would apply again."""
    if make_ids(plan.rows, plan.batch)[1] == known:
        raise KnownFile(
            f"{quoted(plan.batch)} was applied before without ids, so nothing was applied now.\n"
            "If it is the same file, --column id= finishes or reports that run.\n"
            "If the rows have really happened a second time, give --batch with a new name.",
            {"it is the same file": changed(plan.options, {"columns": {"id": ""}})},
        )


def _check_not_renamed(system: System, plan: Plan) -> None:
    """Reject `--amend` under an unknown name if the rows belong to a file with another name.

    The user expects the old rows to be recognised. But under a new name, such as "march (1).csv", they get new
    ids. The digest cannot show this, since the file has changed. So compute the ids that the first few rows
    would have under each earlier name, and ask the store whether it knows any of them.
    """
    prefix = f"{plan.vocabulary.name}:"
    names = {each.batch for each in system.states(FileRows) if each.key.startswith(prefix)}
    sample = list(sample_ids(plan.rows, sorted(names - {plan.batch}), _SAMPLE_ROWS))
    answers = system.recall((id, plan.message(row)) for _, row, id in sample)
    for (name, _, _), answer in zip(sample, answers, strict=True):
        if answer is not None:
            raise BadFile(
                f"--amend: no file was applied as {quoted(plan.batch)}, but some of its rows were as "
                f"{quoted(name)}, so nothing was applied now.\n"
                f"If this is that file, corrected or extended, add --batch {quoted(name)}.\n"
                "If all its rows are new, give --batch with a new name."
            )
