"""What intake asks about a file, as data.

The command line prints a question with the flags of its choices. The inspector shows the choices as buttons.
"""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import msgspec

from inturn.apps.intake.cells.words import INVISIBLE
from inturn.apps.intake.errors import BadFile, printable
from inturn.apps.intake.options import Options, changed

_SHOWN_CHOICES = 6
_SHOWN_ROWS = 5
_PAIR_FLAGS = {"columns": "--column", "kinds": "--kind", "set": "--set"}


class Choice(msgspec.Struct, frozen=True):
    """One answer to a question. It only adds to the options that raised the question.

    Attributes:
        label: What the answer does, such as "subtract it from each amount".
        change: The members of `Options` that it sets. See `options.changed` for how they are merged.
        asks: If only the user knows a value, the word that stands for it in `change`, such as "AMOUNT".
        books: What the file would book with this answer, if the question's answers differ in that.
    """

    label: str
    change: dict[str, Any]
    asks: str = ""
    books: str = ""

    def applied_to(self, options: Options) -> Options:
        return changed(options, self.change)

    def flags(self) -> str:
        """The change as flags for the command line, quoted for a shell."""
        return " ".join(flag for name, value in self.change.items() for flag in _flags(name, value))


class Question(msgspec.Struct, frozen=True):
    """A doubt that only the user can settle.

    Attributes:
        topic: A role, such as "amount" or "fee", or a few words, such as "decimal mark" or "refusals".
        text: What was found, and why it matters.
        columns: The headers of the columns that it is about.
        choices: At least one. The first acts on the doubt, and one that overrules it comes last.
        printed: False if another question's text already says this, so that only a form needs it.
        is_unproved: Nothing in the file shows which choice is right, or that any is. Then a program must not
            take the first.
        example: The cells of the row that the choices' `books` speak of.
    """

    topic: str
    text: str
    columns: list[str] = []
    choices: list[Choice] = []
    printed: bool = True
    is_unproved: bool = False
    example: str = ""

    def __str__(self) -> str:
        choices = self.choices
        if len(choices) > _SHOWN_CHOICES:
            choices = [*choices[: _SHOWN_CHOICES - 1], choices[-1]]
        # Rule: where the file proves no answer, none is printed as the flag to paste.
        # Test: test_a_question_that_the_file_cannot_settle_shows_what_each_answer_books
        if self.is_unproved:
            return self._with_consequences(choices)
        return "\n".join([self.text, *(f"  {each.flags()}  ({each.label})" for each in choices)])

    def _with_consequences(self, choices: list[Choice]) -> str:
        lead = (
            "The file does not show which is right. Choose:" if len(choices) > 1 else "Only if you are sure:"
        )
        lines = [self.text, *filter(None, [self.example]), lead]
        for each in choices:
            lines.append(f"  - {each.label}: {each.flags()}")
            lines += [f"      {each.books}"] if each.books else []
        return "\n".join(lines)


def unproved(topic: str, text: str, columns: list[str], choices: list[Choice]) -> Question:
    """A question whose first choice may be as wrong as any other."""
    return Question(topic, text, columns, choices, is_unproved=True)


class OpenQuestions(BadFile):
    """The file cannot be applied until `questions` are answered. The message has them all."""

    def __init__(self, questions: Sequence[Question]) -> None:
        texts = [str(each) for each in questions if each.printed]
        if len(texts) > 1:
            numbered = (f"{number}. {text}".replace("\n", "\n   ") for number, text in enumerate(texts, 1))
            texts = [f"The file raises {len(texts)} questions, so nothing was applied.", *numbered]
        else:
            texts[0] += "\nNothing was applied."
        super().__init__("\n\n".join(texts))
        self.questions: list[Question] = list(questions)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.questions,)


NO_HEADER = Choice("the first row is data; name columns by number", {"no_header": True})


def read_as(role: str, header: str, label: str = "", **more: Any) -> Choice:
    return Choice(label or f"read it as the {role}", {"columns": {role: header}, **more})


def ignore(*headers: str, label: str = "it does not matter") -> Choice:
    return Choice(label, {"ignore": list(headers)})


def skip_rows(rows: Iterable[int], label: str = "leave them out") -> Choice:
    """Like all functions here, it takes indexes, which count from 0. The user's numbers count from 1."""
    return Choice(label, {"skip_rows": sorted(row + 1 for row in rows)})


def keep_rows(rows: Iterable[int], label: str) -> Choice:
    return Choice(label, {"keep_rows": sorted(row + 1 for row in rows)})


def rows_named(rows: Iterable[int]) -> str:
    """As in "row 3", or "rows 3, 7 and 2 more"."""
    numbers = sorted(rows)
    more = f" and {len(numbers) - _SHOWN_ROWS:,} more" if len(numbers) > _SHOWN_ROWS else ""
    return f"row{'s' * (len(numbers) > 1)} {', '.join(str(row + 1) for row in numbers[:_SHOWN_ROWS])}{more}"


def _flags(name: str, value: Any) -> Iterator[str]:
    flag = "--" + name.replace("_", "-")
    if name in _PAIR_FLAGS:
        yield from (f"{_PAIR_FLAGS[name]} {_word(f'{key}={each}')}" for key, each in value.items())
    elif name == "where":
        for header, values in value.items():
            cells = (
                '"' + each.replace('"', '""') + '"' if re.search('[,"]', each) else each for each in values
            )
            yield f"{flag} {_word(header + '=' + ','.join(cells))}"
    elif name in ("ignore", "rest"):
        yield from (f"--ignore {_word(each)}" for each in value)
    elif name in ("skip_rows", "keep_rows"):
        runs = ([number for _, number in run] for _, run in groupby(enumerate(value), lambda n: n[1] - n[0]))
        yield f"{flag} " + ",".join(f"{r[0]}-{r[-1]}" if len(r) > 2 else ",".join(map(str, r)) for r in runs)
    elif value is False:
        yield {"decimal_comma": "--decimal-point", "cents": "--no-cents"}[name]
    else:
        yield flag if value is True else f"{flag} {_word(value)}"


def _word(text: str) -> str:
    """`text` as one word of a command. Double quotes work in every shell, but not around all characters."""
    text = printable(text.translate(INVISIBLE))  # headers and words are compared without them
    if re.fullmatch(r"[\w=+.,-]+", text):
        return text
    return shlex.quote(text) if re.search(r'["$`\\!]', text) else f'"{text}"'
