"""`inturn ledger apply` and `inturn stock apply`."""

from __future__ import annotations

import csv
import enum
import functools
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from inturn.app import is_part_of_store, is_path
from inturn.apps.intake import BadFile, Options, Result, undo_file
from inturn.apps.intake.apply import Progress, apply_plan
from inturn.apps.intake.errors import quoted
from inturn.apps.intake.seen_files import ACTORS, LACKS_ACTORS
from inturn.apps.intake.vocabulary import Vocabulary
from inturn.cli.common import (
    DEFAULT_STORE,
    AppOption,
    JsonOption,
    StoreOption,
    fail,
    get_app,
    note,
    open_store,
)
from inturn.cli.file_summary import print_counts, print_summary
from inturn.cli.profiles import options_from, profile_text

if TYPE_CHECKING:
    from inturn import System


class Order(enum.StrEnum):
    credits_first = "credits-first"
    file = "file"


class Calendar(enum.StrEnum):
    gregorian = "gregorian"
    jalali = "jalali"


class Overlap(enum.StrEnum):
    skip = "skip"
    apply = "apply"


def _option(flag: str, metavar: str | None, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help, show_default=False)


def apply_command(vocabulary: Vocabulary, *, is_undo: bool = False) -> Callable[..., None]:
    """The `apply` command of one application, or `undo`, which takes the same flags."""

    def apply(
        context: typer.Context,
        file: Annotated[
            str,
            typer.Argument(
                metavar="FILE", help="CSV, xlsx, xls, ods, JSON Lines or JSON; - for standard input."
            ),
        ],
        store: StoreOption = DEFAULT_STORE,
        order: Annotated[
            Order, typer.Option(help="Each day's credits first, or as written.")
        ] = Order.credits_first,
        report: Annotated[
            Path | None, _option("--report", "OUT.csv", "Write each row's outcome here.")
        ] = None,
        as_json: JsonOption = False,
        dry_run: Annotated[
            bool, _option("--dry-run", None, "Show what would happen, and change nothing.")
        ] = False,
        column: Annotated[
            list[str] | None,
            _option(
                "--column", "ROLE=HEADER", "A role's column. id=A+B joins two, and date= leaves the role out."
            ),
        ] = None,
        kind: Annotated[
            list[str] | None,
            _option(
                "--kind",
                "WORD=KIND",
                "What a word in the type column or beside a number means; also signed or skip.",
            ),
        ] = None,
        type: Annotated[str | None, _option("--type", "KIND", "Every row is of this kind.")] = None,
        positive: Annotated[
            str | None,
            _option("--positive", "KIND", "Numbers are signed, and a positive one is of this kind."),
        ] = None,
        set: Annotated[
            list[str] | None, _option("--set", "ROLE=VALUE", "The same value for every row.")
        ] = None,
        skip_invalid: Annotated[
            bool, _option("--skip-invalid", None, "Apply the valid rows, and report the others.")
        ] = False,
        batch: Annotated[
            str | None, _option("--batch", "NAME", "Goes into the rows' ids: a new name makes them new rows.")
        ] = None,
        amend: Annotated[
            bool,
            _option("--amend", None, "The file is a changed copy of one with this name: apply what is new."),
        ] = False,
        encoding: Annotated[
            str, _option("--encoding", "NAME", "The text's encoding, if not UTF-8.")
        ] = "utf-8",
        decimal_comma: Annotated[
            bool | None,
            _option("--decimal-comma/--decimal-point", None, "The decimal mark, where it is in doubt."),
        ] = None,
        date_format: Annotated[
            str | None, _option("--date-format", "FORMAT", "How dates are written, such as %d/%m/%Y.")
        ] = None,
        sheet: Annotated[str | None, _option("--sheet", "NAME", "The sheet of a workbook.")] = None,
        where: Annotated[
            list[str] | None,
            _option("--where", "HEADER=VALUE[,VALUE]", "Apply only the rows with such a cell."),
        ] = None,
        ignore: Annotated[
            list[str] | None,
            _option("--ignore", "HEADER", "This column does not matter: ask nothing about it."),
        ] = None,
        no_header: Annotated[
            bool, _option("--no-header", None, "The first row is data. Columns are numbered from 1.")
        ] = False,
        calendar: Annotated[
            Calendar | None, _option("--calendar", None, "The calendar of the dates.")
        ] = None,
        opening_balance: Annotated[
            bool,
            _option(
                "--opening-balance", None, "Book the balance that the file starts from, if none is booked."
            ),
        ] = False,
        overlap: Annotated[
            Overlap | None, _option("--overlap", None, "What to do with rows that another file has applied.")
        ] = None,
        retry_refused: Annotated[
            bool, _option("--retry-refused", None, "Send the rows again that an earlier run refused.")
        ] = False,
        profile: Annotated[
            Path | None, _option("--profile", "FILE", "Read options from here. Flags are added to them.")
        ] = None,
        save_profile: Annotated[
            Path | None,
            _option("--save-profile", "FILE", "Write the options here, if the file goes through."),
        ] = None,
        app: AppOption = None,
    ) -> None:
        flags = {
            "order": None if _is_default(context, "order") else order.value,
            "dry_run": dry_run or None,
            "columns": _pairs("--column", "ROLE=HEADER", column, str.partition),
            "kinds": _pairs("--kind", "WORD=KIND", kind, str.rpartition),
            "type": type,
            "positive": positive,
            "set": _pairs("--set", "ROLE=VALUE", set, str.partition),
            "skip_invalid": skip_invalid or None,
            "batch": batch,
            "amend": amend or None,
            "encoding": None if _is_default(context, "encoding") else encoding,
            "decimal_comma": decimal_comma,
            "date_format": date_format,
            "sheet": sheet,
            "where": _conditions(where),
            "ignore": ignore,
            "no_header": no_header or None,
            "calendar": calendar and calendar.value,
            "opening_balance": opening_balance or None,
            "overlap": overlap and overlap.value,
            "retry_refused": retry_refused or None,
        }
        options = options_from(profile, {name: value for name, value in flags.items() if value is not None})
        if not {*ACTORS} <= {*get_app(app).actors}:  # applying checks too, but only once a store is made
            raise BadFile(LACKS_ACTORS)
        if report is not None:
            _check_output("--report", report, file, store, [profile, save_profile])
        if save_profile is not None:
            _check_output("--save-profile", save_profile, file, store, [])
        result = _apply(vocabulary, file, options, store, app, is_undo)
        for warning in result.warnings:
            for line in f"Warning: {warning}".split("\n"):
                note(line)
        if report is not None:
            _write_report(result, report)
        if save_profile is not None:
            save_profile.write_bytes(profile_text(options))
        if as_json:
            print_counts(result)
        else:
            print_summary(result, vocabulary, report, is_undo)
        if not result.ok or (is_undo and result.counts()["refused"] and not result.dry_run):
            raise typer.Exit(1)

    apply.__doc__ = (
        "Check a whole file, then apply its rows. Running it again is safe.\n\n"
        f"Roles: {', '.join(vocabulary.roles)}. Kinds: {', '.join(vocabulary.kinds)}."
    )
    if is_undo:
        apply.__doc__ = (
            "Take back what a file has applied, last row first. Running it again is safe.\n\n"
            "Give the flags with which it was applied, or none: the store remembers them."
        )
    return apply


def _apply(
    vocabulary: Vocabulary, file: str, options: Options, store: str, app: str | None, is_undo: bool
) -> Result:
    from inturn.apps.intake.prepare import prepare

    source, name = (sys.stdin.buffer, "stdin") if file == "-" else (file, None)
    with _progress_bar() as progress:
        if is_undo:
            with open_store(store, app, run=not options.dry_run, create=False) as system:
                return undo_file(system, vocabulary, source, options, name=name, progress=progress)
        # The file is checked first, so that a bad one does not even make a store.
        with ExitStack() as stack:
            to_read = functools.cache(lambda: stack.enter_context(_open(store, app, dry_run=True)))
            plan = prepare(vocabulary, source, options, name, to_read)
        with _open(store, app, options.dry_run) as system:
            return apply_plan(system, plan, progress)


def _is_default(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is None or source.name == "DEFAULT"


def _conditions(given: list[str] | None) -> dict[str, list[str]]:
    """The values of `--where` by header. A value with a comma stands in double quotes."""
    conditions: dict[str, list[str]] = {}
    for each in given or ():
        header, equals, values = each.partition("=")
        if not equals:
            raise BadFile(f"--where takes HEADER=VALUE[,VALUE], and {quoted(each)} has no = in it.")
        cells = next(csv.reader([" ".join(values.splitlines())], skipinitialspace=True), None)
        conditions.setdefault(header.strip(), []).extend(cells or [""])
    return conditions


def _pairs(
    flag: str, form: str, given: list[str] | None, split: Callable[[str, str], tuple[str, str, str]]
) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for each in given or ():
        name, equals, value = split(each, "=")
        if not equals:
            raise BadFile(f"{flag} takes {form}, and {quoted(each)} has no = in it.")
        if pairs.setdefault(name.strip(), value) != value:
            raise BadFile(f"{flag} is given twice for {quoted(name)}. Keep one.")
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
def _open(store: str, app: str | None, dry_run: bool) -> Iterator[System]:
    if dry_run and _would_be_made(store):
        # A dry run makes no store. One that does not exist yet answers as an empty one does.
        with tempfile.TemporaryDirectory() as folder, open_store(f"{folder}/empty.db", app) as system:
            yield system
    else:
        with open_store(store, app, run=not dry_run) as system:
            yield system


def _would_be_made(store: str) -> bool:
    if not is_path(store):
        return False
    path = Path(os.path.realpath(store))
    return path.stat().st_size == 0 if path.exists() else path.parent.is_dir()


@contextmanager
def _progress_bar() -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Checking the file", total=None)
        yield lambda done, total: bar.update(
            task, description=f"{done:,} of {total:,} rows", completed=done, total=total
        )
