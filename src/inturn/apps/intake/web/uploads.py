"""A file from the inspector: one request carries it up, and its progress and its report come back.

Nothing is kept between requests, so it works behind any number of workers. The answer is lines of JSON,
`{"done", "total"}` until the end, and then `{"error"}`, or `{"result"}` followed by the report's CSV. The
last line of a dry run also has the file's `preview`. Questions come with their choices.
"""

import asyncio
import csv
import io
import logging
import math
import tempfile
import threading
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from decimal import Decimal
from itertools import islice
from typing import Any, BinaryIO, TextIO

from msgspec import Struct
from msgspec.structs import asdict
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from inturn import InturnError, System
from inturn.apps.intake import BadFile, Options, Result, apply_file
from inturn.apps.intake.options import changed, load_options
from inturn.apps.intake.preview import preview
from inturn.apps.intake.questions import Question
from inturn.apps.intake.result import new_totals
from inturn.apps.intake.vocabulary import Vocabulary
from inturn.toolkit import encode, limits
from inturn.web import Exchange

FILE = limits.Limit("a file in the inspector", 100 * limits.KB**2, "bytes")
_ROWS_SHOWN, _FIRST_ROWS = 100, 8
_PROGRESS_SECONDS = 0.25
# In a Lambda function, no wave of rows starts this close to the deadline.
_LAST_WAVE_SECONDS = 40
# There a file must be applied within its request, because nothing runs after the answer.
_BYTES_IN_A_FUNCTION = 256 * limits.KB
_ELSEWHERE = (
    "Put the file in the stack's bucket, or apply it with `inturn ledger apply` or `inturn stock apply`."
)


class UploadQuery(Struct):
    name: str
    options: str = "{}"


class Uploads:
    def __init__(self, vocabularies: Mapping[str, Vocabulary]) -> None:
        self._vocabularies = vocabularies
        self._busy = threading.Lock()  # a file's plan is held in memory, so one at a time

    async def upload(self, exchange: Exchange, query: UploadQuery) -> Response:
        name = exchange.request.path_params["book"]
        if (vocabulary := self._vocabularies.get(name)) is None:
            raise HTTPException(404, f"this app has no {name!r} to apply files to")
        options = load_options(query.options)
        with ExitStack() as cleanup:
            file = cleanup.enter_context(tempfile.TemporaryFile())
            await exchange.body(FILE, lambda chunk: run_in_threadpool(file.write, chunk))
            if exchange.deadline and file.tell() > _BYTES_IN_A_FUNCTION:
                most = _BYTES_IN_A_FUNCTION // limits.KB
                raise HTTPException(413, f"A Lambda function takes files of up to {most} KB. {_ELSEWHERE}")
            if not self._busy.acquire(blocking=False):
                raise HTTPException(
                    429, "another file is being checked or applied. Try again when it has ended"
                )
            cleanup.callback(self._busy.release)
            file.seek(0)
            stop_at = (exchange.deadline or math.inf) - _LAST_WAVE_SECONDS
            run = _Run(exchange.system, vocabulary, file, options, query.name, stop_at, cleanup.pop_all())
        # It goes on if the page is closed. If the process ends first, applying the file again finishes it.
        threading.Thread(target=run.work, name="inturn-upload", daemon=True).start()
        return StreamingResponse(run.lines(), media_type="text/plain")


class _Run:
    def __init__(
        self,
        system: System,
        vocabulary: Vocabulary,
        file: BinaryIO,
        options: Options,
        name: str,
        stop_at: float,
        cleanup: ExitStack,
    ) -> None:
        self._system, self._vocabulary, self._file, self._options = system, vocabulary, file, options
        self._name, self._stop_at, self._cleanup = name, stop_at, cleanup
        self._progress = {"done": 0, "total": 0}
        self._ending: Future[bytes] = Future()

    def work(self) -> None:
        ending = b""
        try:
            with self._cleanup:
                ending = self._apply()
        except Exception:
            logging.getLogger("inturn").exception("applying %r failed", self._name)
        finally:  # whatever has failed, or `lines` would report progress for ever
            failure = {"error": "The server failed; its log has the traceback.", "progress": self._progress}
            self._ending.set_result(ending or _line(failure))

    def _apply(self) -> bytes:
        """The answer's last line, and the report."""
        last: dict[str, Any] = {}
        report = io.StringIO(newline="")
        try:
            if self._options.dry_run:
                with suppress(BadFile):  # the dry run says what is wrong
                    last["preview"] = preview(self._vocabulary, self._file, self._options, _FIRST_ROWS)
                self._file.seek(0)
            result = apply_file(
                self._system,
                self._vocabulary,
                self._file,
                self._options,
                name=self._name,
                progress=self._set_progress,
                should_stop=lambda: time.monotonic() > self._stop_at,
            )
            if result.stopped:
                raise InturnError(
                    f"The function ran out of time after {self._progress['done']:,} rows. {_ELSEWHERE} "
                    "Under the same name, no row is applied twice."
                )
            _write_report(result, report)
            last |= {"result": _summary(result), "warnings": result.warnings}
        except BadFile as error:
            last |= {"error": str(error), "is_bad_file": not error.questions}
            last["questions"] = self._as_json(error.questions)
            last["progress"] = self._progress if self._progress["done"] else None
        except InturnError as error:
            last |= {"error": str(error), "progress": self._progress}
        return _line(last) + report.getvalue().encode()

    def _as_json(self, questions: Iterable[Question]) -> list[dict[str, Any]]:
        """Each choice has all the options that follow from it, so the page need not know how they are merged."""
        found = []
        for question in questions:
            choices = []
            for choice in question.choices:
                # The page saves its options as a profile, which must not answer for columns that nobody has seen.
                change = {"rest": question.columns} if "ignore_rest" in choice.change else choice.change
                choices.append(
                    asdict(choice) | {"options": changed(self._options, change), "flags": choice.flags()}
                )
            found.append(asdict(question) | {"choices": choices})
        return found

    def _set_progress(self, done: int, total: int) -> None:
        self._progress = {"done": done, "total": total}

    async def lines(self) -> AsyncIterator[bytes]:
        ending = asyncio.wrap_future(self._ending)
        while not ending.done():
            yield _line(self._progress)
            await asyncio.wait([ending], timeout=_PROGRESS_SECONDS)
        yield ending.result()


def _line(value: object) -> bytes:
    return encode(value) + b"\n"


def _write_report(result: Result, out: TextIO) -> None:
    """A dry run's report may be passed on by itself, so it must not say that a row was applied."""
    if not result.dry_run:
        result.write_report(out)
        return
    result.write_report(plain := io.StringIO(newline=""))
    plain.seek(0)
    writer = csv.writer(out, lineterminator="\r\n")
    for row, cells in enumerate(csv.reader(plain)):
        if cells[2] in ("applied", "refused") and not result.is_replayed(row):
            cells[2] = f"would be {cells[2]}"
        writer.writerow(cells)


def _summary(result: Result) -> dict[str, Any]:
    others = (line for line in result.lines() if line[2] != "applied")
    new = {(total.kind, total.qualifier): total for total in new_totals(result)}
    fresh = Counter(status for row, _, status, _ in result.lines() if not result.is_replayed(row))
    totals = []
    for total in result.totals[:_ROWS_SHOWN]:
        moved = new.get((total.kind, total.qualifier))
        rows, amount = (moved.applied_rows, moved.applied_amount) if moved else (0, 0)
        figures = {
            "amount": total.amount,
            "applied_amount": total.applied_amount,
            "new_amount": Decimal(amount),
        }
        totals.append(
            total._asdict() | {name: f"{each:f}" for name, each in figures.items()} | {"new_rows": rows}
        )
    return {
        "ok": result.ok,
        "mapping": result.mapping,
        "counts": result.counts(),
        "fresh": {"applied": fresh["applied"], "refused": fresh["refused"]},
        "totals": totals,
        "more_totals": len(result.totals) - len(totals),
        "others": list(islice(others, _ROWS_SHOWN)),
    }
