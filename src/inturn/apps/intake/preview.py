"""A file's first rows and guessed roles, for a form in which the user answers its questions."""

from contextlib import suppress
from itertools import islice

import msgspec

from inturn.apps.intake.cells.columns import ColumnMapper
from inturn.apps.intake.errors import BadFile
from inturn.apps.intake.options import Options
from inturn.apps.intake.readers.choose import InputFile, open_table
from inturn.apps.intake.vocabulary import Vocabulary

_CELL_CHARACTERS = 200


class Preview(msgspec.Struct, frozen=True):
    """The start of a file.

    Attributes:
        header: The columns' names. `Options` names a column with an empty one by its number, from 1.
        rows: The first rows, as wide as the header, with long cells cut.
        roles: For each role that has columns, their indexes in `header`.
    """

    header: list[str]
    rows: list[list[str]]
    roles: dict[str, list[int]]


def preview(vocabulary: Vocabulary, source: InputFile, options: Options, rows: int = 20) -> Preview:
    """Read the start of a file, even if it cannot be applied with these options.

    A dry run gives the questions: it raises `OpenQuestions`.

    Raises:
        BadFile: The file has no table, as with a wrong encoding. If a sheet must be chosen, `OpenQuestions`.
    """
    try:
        mapper = ColumnMapper(vocabulary, options)
    except BadFile:
        mapper = ColumnMapper(vocabulary, Options())
    with open_table(source, options, mapper.score) as table:
        header, roles = table.header, {}
        first = [(cells + [""] * len(header))[: len(header)] for _, cells in islice(table.rows(), rows)]
    for each in (mapper, ColumnMapper(vocabulary, Options())):
        with suppress(BadFile):
            reading = each.reading(header)
            roles = {
                role: list(found) for role, found in reading.columns.items() if role not in reading.questions
            }
            break
    return Preview(header, [[str(cell[:_CELL_CHARACTERS]) for cell in cells] for cells in first], roles)
