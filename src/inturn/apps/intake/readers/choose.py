"""Opens a file and chooses its reader by the content, not by the file's name."""

import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from hashlib import blake2b
from typing import BinaryIO

from inturn.apps.intake.errors import BadFile, printable
from inturn.apps.intake.options import Options
from inturn.apps.intake.readers.delimited import read_text
from inturn.apps.intake.readers.json_rows import STARTS_AS_JSON, read_json
from inturn.apps.intake.readers.table import Score, Table, decoded

InputFile = str | os.PathLike[str] | BinaryIO

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip archive (xlsx, xlsb, ods), and xls
# Formats that are not read, by what their start holds.
_OTHERS = {
    "OFX (also called QFX or QBO)": rb"OFXHEADER[:=]|<OFX>",
    "CAMT (ISO 20022)": rb"<[^>]*xsd:camt\.|<(\w+:)?BkToCstmr",
    "MT940": rb"(?ms)^:20:.*^:(25|28C?|60[FM]):",
    "QIF": rb"\A\W*!(Type:|Account|Option:)",
    "PDF": rb"\A%PDF-",
}
_MARKUP = re.compile(r"\s*<(?:\?xml|!doctype|html|table|meta|head|style|div)\b", re.IGNORECASE).match


@contextmanager
def open_file(source: InputFile) -> Iterator[BinaryIO]:
    """The source as a file that can be read more than once, which a pipe or a download does not allow."""
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            try:
                file: BinaryIO = stack.enter_context(open(source, "rb"))
            except OSError as error:
                raise BadFile(f"Cannot read {printable(os.fspath(source))}: {error.strerror}.") from None
        else:
            file = source
        if not (isinstance(file, io.BufferedIOBase) and file.seekable() and file.tell() == 0):
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            file = copy
        file.seek(0)
        yield file


def content_digest(file: BinaryIO) -> str:
    """A digest of the file's bytes. The file is left at its start."""
    file.seek(0)
    digest = blake2b(digest_size=16, person=b"inturn bytes 1")
    while piece := file.read(1 << 16):
        digest.update(piece)
    file.seek(0)
    return digest.hexdigest()


@contextmanager
def open_table(source: InputFile, options: Options, score: Score) -> Iterator[Table]:
    with open_file(source) as file:
        if file.read(4) in _WORKBOOKS:
            from inturn.apps.intake.readers.workbook import open_workbook  # most runs have no workbook

            with open_workbook(file, options.sheet, score, options.no_header) as table:
                yield table
        else:
            yield _read_text(file, options, score)


def _read_text(file: BinaryIO, options: Options, score: Score) -> Table:
    if options.sheet is not None:
        raise BadFile("--sheet is for workbooks, and the file is not one.")
    file.seek(0)
    first = file.read(4096)
    for name, pattern in _OTHERS.items():
        if re.search(pattern, first):
            raise BadFile(f"The file is {name}, which inturn does not read. Export it as CSV or xlsx.")
    with decoded(file, options.encoding) as text:
        start = text.read(4096)
    if _MARKUP(start):
        raise BadFile(
            "The file is a web page or XML, whatever its name says. Open it in a spreadsheet, and save it as "
            "xlsx or CSV."
        )
    if not STARTS_AS_JSON.match(start):
        return read_text(file, options.encoding, score, options.no_header)
    if options.no_header:
        raise BadFile("--no-header is not for JSON, in which the members' names are the header.")
    return read_json(file, options.encoding, score)
