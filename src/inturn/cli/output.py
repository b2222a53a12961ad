"""What commands print: errors with their exit codes, lines, JSON, tables and progress."""

from __future__ import annotations

import enum
import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal
from itertools import chain, islice
from typing import TYPE_CHECKING, NoReturn

import typer

from inturn import InturnError, InvalidValue
from inturn.toolkit import encode, write_csv

if TYPE_CHECKING:
    from rich.progress import Progress

# A table takes its column widths from this many rows, so that the rest can stream.
_MEASURED_ROWS = 1000
_WIDEST_PADDED = 60


class Format(enum.StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


# Errors


@contextmanager
def reported() -> Iterator[None]:
    """Turn an expected error into one message and the exit code. Any other keeps its traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except InvalidValue as error:
        fail(str(error), 2)
    except InturnError as error:
        fail(str(error))
    except KeyboardInterrupt:
        typer.echo("Interrupted. What was accepted is safe in the store.", err=True)
        raise typer.Exit(130) from None
    except BrokenPipeError:
        _drop_output()
        raise typer.Exit(1) from None
    except OSError as error:
        _drop_output()
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
        fail(text, 2 if isinstance(error, FileNotFoundError | IsADirectoryError | NotADirectoryError) else 1)


def fail(message: str, code: int = 1) -> NoReturn:
    """End the command with an error."""
    typer.echo("Error: " + "\n".join(map(plain, message.split("\n"))), err=True)
    raise typer.Exit(code)


def _drop_output() -> None:
    """If standard output cannot be written, keep Python from trying again, and complaining, as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


# Output


def plain(text: str) -> str:
    """`text` with control characters spelled out, so that it cannot drive a terminal or forge a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(line: str) -> None:
    """Print one line that may hold users' text."""
    print(plain(line))


def note(line: str) -> None:
    """Print one line beside the output, where a program that reads the output does not meet it."""
    typer.echo(plain(line), err=True)


def print_json(value: object) -> None:
    """Print one line of ASCII JSON. Decimals are strings, so that no reader rounds them."""
    print(_as_json(value))


def print_rows(format: Format, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows of text, numbers, dates and None as they come. JSON is an array, with an object a line."""
    if format is Format.json:
        _print_array(header, rows)
    elif format is Format.csv:
        _print_csv(header, rows)
    else:
        _print_table(header, rows)


@contextmanager
def progress_bar(*, time_left: bool = False) -> Iterator[Progress | None]:
    """A bar on standard error that vanishes at the end, or None if that is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = [progress.TextColumn("{task.description}"), progress.BarColumn(), progress.TaskProgressColumn()]
    columns += [progress.TimeRemainingColumn()] if time_left else []
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        yield bar


def as_text(cell: object) -> str:
    """A value as people read it. A Decimal has no exponent, and None is empty."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, Decimal):
        return f"{cell:f}"
    if isinstance(cell, datetime):
        return cell.isoformat(timespec="seconds").replace("+00:00", "Z")
    return "" if cell is None else str(cell)


def _as_json(value: object) -> str:
    data = encode(value)
    return data.decode() if data.isascii() else json.dumps(json.loads(data), separators=(",", ":"))


def _print_array(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    before = "[\n"
    for row in rows:
        cells = (as_text(cell) if isinstance(cell, Decimal) else cell for cell in row)
        sys.stdout.write(before + _as_json(dict(zip(header, cells, strict=True))))
        before = ",\n"
    print("[]" if before == "[\n" else "\n]")


def _print_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    texts = (map(as_text, row) for row in rows)
    if sys.stdout.isatty():
        texts = (map(plain, row) for row in texts)
    elif isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    write_csv(sys.stdout, header, texts)


def _print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.cells import cell_len

    rest = iter(rows)
    first = [header, *islice(rest, _MEASURED_ROWS)]
    columns = list(zip(*first, strict=True))
    widths = [min(max(cell_len(plain(as_text(cell))) for cell in cells), _WIDEST_PADDED) for cells in columns]
    numeric = [any(type(cell) in (int, float, Decimal) for cell in cells) for cells in columns]
    for row in chain(first, rest):
        line = []
        for cell, width, right in zip(row, widths, numeric, strict=True):
            text = plain(as_text(cell))
            padding = " " * (width - (len(text) if text.isascii() else cell_len(text)))
            line.append(padding + text if right else text + padding)
        sys.stdout.write("  ".join(line).rstrip() + "\n")
