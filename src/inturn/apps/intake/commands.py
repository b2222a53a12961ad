"""`apply` and `undo`, for the ledger and for the stock keeper."""

from __future__ import annotations

import csv
import functools
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from inspect import Parameter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import typer

from inturn.apps.intake import ACTORS, BadFile, Options, Result, undo_file
from inturn.apps.intake.apply import Progress, book
from inturn.apps.intake.command_summary import print_counts, print_summary
from inturn.apps.intake.errors import quoted
from inturn.apps.intake.memory import LACKS_ACTORS
from inturn.apps.intake.profiles import options_from, profile_text
from inturn.apps.intake.vocabulary import Vocabulary
from inturn.cli import Argument, Call, Commands, Option, fail, note, progress_bar
from inturn.toolkit import is_part_of_store, is_path, would_be_made

if TYPE_CHECKING:
    from inturn import System

# For each field of `Options`, how help shows its value and what help says. The field gives the rest.
_HELP: dict[str, tuple[str | None, str]] = {
    "order": (None, "Each day's credits first, which is the default, or as written."),
    "dry_run": (None, "Show what would happen, and change nothing."),
    "columns": ("ROLE=HEADER", "A role's column. id=A+B joins two, and date= leaves the role out."),
    "kinds": ("WORD=KIND", "What a word in the type column or beside a number means; also signed or skip."),
    "type": ("KIND", "Every row is of this kind."),
    "positive": ("KIND", "Numbers are signed, and a positive one is of this kind."),
    "set": ("ROLE=VALUE", "The same value for every row."),
    "skip_invalid": (None, "Apply the valid rows, and report the others."),
    "batch": ("NAME", "Goes into the rows' ids: a new name makes them new rows."),
    "amend": (None, "The file is a changed copy of one with this name: apply what is new."),
    "encoding": ("NAME", "The text's encoding, if not UTF-8."),
    "decimal_comma": (None, "The decimal mark, where it is in doubt."),
    "cents": (None, "Whether the file's amounts are in hundredths: 1250 is 12.50."),
    "date_format": ("FORMAT", "How dates are written, such as %d/%m/%Y."),
    "sheet": ("NAME", "The sheet of a workbook."),
    "ignore": ("HEADER", "This column does not matter: ask nothing about it."),
    "ignore_rest": (None, "Nor does any other unread column, unless it suggests that it does."),
    "where": ("HEADER=VALUE[,VALUE]", "Apply only the rows with such a cell."),
    "no_header": (None, "The first row is data. Columns are numbered from 1."),
    "calendar": (None, "The calendar of the dates."),
    "opening_balance": (None, "Book the balance that the file starts from, if none is booked."),
    "overlap": (None, "What to do with rows that another file has applied."),
    "retry_refused": (None, "Send the rows again that an earlier run refused."),
    "opening": ("AMOUNT", "Book this opening balance, if none is booked. For a file of one account."),
    "overdraft": ("AMOUNT", "Let each account that the file takes money from go this far below zero."),
    "allow_refusals": (None, "Apply a statement although some of its rows will be refused."),
    "skip_rows": ("N,N-N", "Leave these rows out. They count from 1, as in the report."),
    "keep_rows": ("N,N-N", "These rows are right, although they raise a question."),
    "keep_keys": (None, "Keys that look alike are different ones."),
    "as_before": (None, "Read the file with the flags that the store remembers for it."),
}
_MOST_ROWS = 10_000_000
_OTHER_NAMES = {
    "columns": "--column",
    "kinds": "--kind",
    "decimal_comma": "--decimal-comma/--decimal-point",
    "cents": "--cents/--no-cents",
}


def _flag(field: msgspec.structs.FieldInfo) -> Parameter:
    """A flag that is not typed is None, so that it leaves a profile's value as it is."""
    metavar, help = _HELP[field.name]
    flag = _OTHER_NAMES.get(field.name, "--" + field.name.replace("_", "-"))
    parse: Callable[[list[str]], object] | None = None
    if field.type == dict[str, str]:
        # A word in a file may have a = in it, and a role may not.
        parse = functools.partial(
            _pairs, flag, metavar, str.rpartition if field.name == "kinds" else str.partition
        )
    elif field.type == dict[str, list[str]]:
        parse = _conditions
    elif field.type == list[int]:
        parse = functools.partial(_row_numbers, flag)
    elif field.type == Decimal | None:
        parse = functools.partial(_amount, flag)
    option = Option(
        metavar, help, parse, list[str] if parse else field.type, flags=[flag], show_default=False
    )
    return option.named(field.name, None)


def add_file_commands(commands: Commands, vocabulary: Vocabulary) -> None:
    """Add `apply` and `undo`, which take the same flags."""
    about_apply = (
        "Check a whole file, then apply its rows. Running it again is safe.\n\n"
        f"Roles: {', '.join(vocabulary.roles)}. Kinds: {', '.join(vocabulary.kinds)}."
    )
    about_undo = (
        "Take back what a file has applied, last row first. Running it again is safe.\n\n"
        "Give the flags with which it was applied, or none: the store remembers them."
    )
    parameters = [
        Argument("FILE", "CSV, xlsx, xls, ods, JSON Lines or JSON; - for standard input.").named("file"),
        *(_flag(field) for field in msgspec.structs.fields(Options) if field.name in _HELP),
        Option("OUT.csv", "Write each row's outcome here.", typed=Path).named("report", None),
        Option("FILE", "Read options from here. Flags are added to them.", typed=Path).named("profile", None),
        Option("FILE", "Write the options here, if the file goes through.", typed=Path).named(
            "save_profile", None
        ),
    ]

    @commands.add(help=about_apply, parameters=parameters)
    def apply(call: Call, **given: Any) -> None:
        _run(call, vocabulary, False, **given)

    @commands.add(help=about_undo, parameters=parameters)
    def undo(call: Call, **given: Any) -> None:
        _run(call, vocabulary, True, **given)


def _run(
    call: Call,
    vocabulary: Vocabulary,
    is_undo: bool,
    file: str,
    report: Path | None,
    profile: Path | None,
    save_profile: Path | None,
    **flags: Any,
) -> None:
    options = options_from(profile, {name: value for name, value in flags.items() if value is not None})
    if not {*ACTORS} <= {*call.app.actors}:  # applying checks too, but only once a store is made
        raise BadFile(LACKS_ACTORS)
    if report is not None:
        _check_output("--report", report, file, call.store, [profile, save_profile])
    if save_profile is not None:
        _check_output("--save-profile", save_profile, file, call.store, [])
    result, rest = _apply(call, vocabulary, file, options, is_undo)
    for warning in result.warnings:
        for line in warning.split("\n"):
            note(line)
    if report is not None:
        _write_report(result, report)
    if save_profile is not None:
        save_profile.write_bytes(profile_text(options, rest))
    if call.as_json:
        print_counts(result, vocabulary)
    else:
        print_summary(result, vocabulary, report, is_undo)
    if not result.ok:
        raise typer.Exit(1)


def _apply(
    call: Call, vocabulary: Vocabulary, file: str, options: Options, is_undo: bool
) -> tuple[Result, list[str]]:
    """The result, and the columns that `--ignore-rest` has answered."""
    from inturn.apps.intake.admit import admit, check
    from inturn.apps.intake.plan import opened

    source, name = (sys.stdin.buffer, "stdin") if file == "-" else (file, None)
    with _progress() as progress:
        if is_undo:
            with call.open(run=not options.dry_run, create=False) as system:
                return undo_file(system, vocabulary, source, options, name=name, progress=progress), []
        with opened(vocabulary, source, options, name) as read:
            if _would_be_made(call.url) and not options.dry_run:  # a bad file does not even make a store
                with _open(call, dry_run=True) as system:
                    check(system, read)
            with _open(call, options.dry_run) as system:
                admitted = admit(system, read)
                return book(system, admitted, progress), admitted.rest


def _amount(flag: str, given: list[str]) -> Decimal:
    if not re.fullmatch(r"[-+]?[0-9]+(\.[0-9]+)?", given[-1]):
        raise BadFile(f"{flag} takes a number such as 1200.50, and {quoted(given[-1])} is none.")
    return Decimal(given[-1])


def _row_numbers(flag: str, given: list[str]) -> list[int]:
    numbers: list[int] = []
    for part in ",".join(given).split(","):
        found = re.fullmatch(r"\s*([1-9][0-9]{0,7})(?:-([1-9][0-9]{0,7}))?\s*", part)
        span = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
        if not 0 < len(span) <= _MOST_ROWS - len(numbers):
            raise BadFile(f"{flag} takes rows such as 1,7-9, counted from 1, and {quoted(part)} is none.")
        numbers += span
    return numbers


def _conditions(given: list[str]) -> dict[str, list[str]]:
    """The values of `--where` by header. A value with a comma stands in double quotes."""
    conditions: dict[str, list[str]] = {}
    for each in given:
        header, equals, values = each.partition("=")
        if not equals:
            raise BadFile(f"--where takes HEADER=VALUE[,VALUE], and {quoted(each)} has no = in it.")
        cells = next(csv.reader([" ".join(values.splitlines())], skipinitialspace=True), None)
        conditions.setdefault(header.strip(), []).extend(cells or [""])
    return conditions


def _pairs(
    flag: str, form: str | None, split: Callable[[str, str], tuple[str, str, str]], given: list[str]
) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for each in given:
        name, equals, value = split(each, "=")
        if not equals:
            raise BadFile(f"{flag} takes {form}, and {quoted(each)} has no = in it.")
        pairs[name.strip()] = value  # the last one counts, so that an answer can be added to a command
    return pairs


def _check_output(flag: str, path: Path, file: str, store: str, others: list[Path | None]) -> None:
    """Find out before anything is applied that a report or a profile cannot, or must not, be written."""
    target = os.path.realpath(path)
    if is_part_of_store(target, store) or _is_same(target, store):
        raise BadFile(f"{flag} {path} would overwrite the store. Give it another name.")
    if _is_same(target, 0 if file == "-" else file):
        raise BadFile(f"{flag} {path} would overwrite the file to apply. Give it another name.")
    if any(other is not None and os.path.realpath(other) == target for other in others):
        raise BadFile(f"{flag} {path} would overwrite the profile. Give it another name.")
    try:
        if not path.exists():
            Path(target).touch()
            os.remove(target)
        elif not path.is_fifo():  # its reader would take the trial for the whole report
            path.open("a").close()
    except OSError as error:
        raise BadFile(
            f"{flag} {path} cannot be written: {error.strerror}. "
            "Name a file in a folder that exists, and close it in other programs."
        ) from None


def _is_same(path: str, other: str | int) -> bool:
    """Whether a path is the same regular file as another path or a descriptor."""
    return os.path.isfile(path) and os.path.exists(other) and os.path.samefile(path, other)


def _write_report(result: Result, report: Path) -> None:
    try:
        with report.open("w", encoding="utf-8", newline="") as out:
            result.write_report(out)
    except OSError as error:
        fail(
            f"the run has ended, but --report {report} cannot be written: {error.strerror}. "
            "Repeat the command with another --report; no row is applied twice."
        )


@contextmanager
def _open(call: Call, dry_run: bool) -> Iterator[System]:
    if dry_run and _would_be_made(call.url):
        # A dry run makes no store. One that does not exist yet answers as an empty one does.
        with tempfile.TemporaryDirectory() as folder, call.app.open(f"{folder}/empty.db") as system:
            yield system
    else:
        with call.open(run=not dry_run) as system:
            yield system


def _would_be_made(store: str) -> bool:
    if not is_path(store):
        return would_be_made(store)
    path = Path(os.path.realpath(store))
    return path.stat().st_size == 0 if path.exists() else path.parent.is_dir()


@contextmanager
def _progress() -> Iterator[Progress | None]:
    with progress_bar(time_left=True) as bar:
        if bar is None:
            yield None
            return
        task = bar.add_task("Checking the file", total=None)
        yield lambda done, total: bar.update(
            task, description=f"{done:,} of {total:,} rows", completed=done, total=total
        )
