"""Which column plays which role, and which word means which kind."""

import re
from collections.abc import Iterator, Sequence

from inturn.apps.intake.cells.hints import HEADERS
from inturn.apps.intake.cells.missing import ask_for_kind, ask_for_missing, ask_which
from inturn.apps.intake.cells.numbers import is_currency, is_other_currency
from inturn.apps.intake.cells.reading import Overruled, Reading, column_name
from inturn.apps.intake.cells.splits import SplitNumbers
from inturn.apps.intake.cells.words import (
    PERSIAN_HEADERS,
    PERSIAN_KINDS,
    SOURCES,
    SYNONYMS,
    fold,
    fold_kind,
    plain_words,
)
from inturn.apps.intake.errors import BadFile, listed, quoted
from inturn.apps.intake.options import Options
from inturn.apps.intake.questions import Question, read_as
from inturn.apps.intake.vocabulary import Effect, Vocabulary

SKIP, SIGNED = "skip", "signed"

# Columns such as "Dr/Cr". A bank's "credit" is a debit in the customer's own accounts, so such a column never
# decides a row's kind. It is only used to report a row that contradicts `--type` or `--positive`.
_DIRECTION_HEADER = re.compile(
    r"(?:debit(?:or)?credit|credit(?:or)?debit|drcr|crdr|dc|cd|inout|cdtdbt)(?:ind|indicator|flag)?|direction"
).fullmatch
_DIRECTION_WORDS = {"credit": ("credit", "cr", "crdt", "in"), "debit": ("debit", "dr", "dbit", "out")}
_OPTIONAL = ("date", "fee", "balance", "currency", "location")
_WAYS = {"credit": {Effect.CREDIT}, "debit": {Effect.DEBIT, Effect.TRANSFER}}
# The end of a header such as "Amount (EUR)" or "Debit in €". It counts only if it is a currency, or UTC.
_UNIT = re.compile(
    r"(?:[(\[]\s*(?:به )?([^()\[\]]+?)\s*[)\]]|[ _-]+(?:in |به )?([A-Z]{3}|[^\w\s]|ریال|تومان))\Z"
)


class ColumnMapper:
    """Checks the options against a vocabulary, and then fits both to a header."""

    def __init__(self, vocabulary: Vocabulary, options: Options) -> None:
        self._vocabulary, self._options = vocabulary, options
        self._roles = {
            fold(name): role
            for role in (*vocabulary.guessed_roles, "balance")
            for name in (role, *SYNONYMS.get(role, ()), *vocabulary.synonyms.get(role, ()))
        }
        self._persian_roles = {
            fold(name): role
            for role in (*vocabulary.guessed_roles, "balance")
            for name in PERSIAN_HEADERS.get(role, "").split("|")
            if name
        }
        self._given = {self._role("--column", role): name.strip() for role, name in options.columns.items()}
        self._asked_for = {
            fold(part): role
            for role, name in self._given.items()
            for part in (name, *name.split("+"))
            if part
        }
        self._constants = {self._role("--set", role): value.strip() for role, value in options.set.items()}

        self._kinds = {fold_kind(name): effect for name, effect in vocabulary.kinds.items()}
        self._kinds |= {
            fold_kind(word): vocabulary.kinds[kind] for word, kind in vocabulary.kind_synonyms.items()
        }
        self._own_words: dict[str, Effect | None] = {}
        self._signed = {fold_kind(word) for word, kind in options.kinds.items() if fold_kind(kind) == SIGNED}
        for word, its_kind in options.kinds.items():
            effect = None if fold_kind(its_kind) in (SKIP, SIGNED) else self._kind("--kind", its_kind)
            is_signed = fold_kind(its_kind) == SIGNED
            if self._own_words.setdefault(fold_kind(word), effect) is not effect or (
                is_signed != (fold_kind(word) in self._signed)
            ):
                raise BadFile(f"--kind gives {quoted(word)} two meanings; letter case does not count.")
        kind = self._constants.get("type") if options.type is None else options.type
        if kind is not None and kind != options.positive:
            self._constants["type"] = vocabulary.kind_of(self._kind("--type", kind))
        self._positive = None if options.positive is None else self._kind("--positive", options.positive)

        if self._positive in (Effect.TRANSFER, Effect.COUNT):
            kinds = map(vocabulary.kind_of, (Effect.CREDIT, Effect.DEBIT))
            raise BadFile(f"--positive takes {' or '.join(kinds)}.")
        for role in self._constants.keys() & {"id", "balance"}:
            raise BadFile(f"--set cannot give the {role}, which must differ from row to row.")
        for role in self._constants:
            if self._given.get(role) and role not in (vocabulary.holder, vocabulary.qualifier, "type"):
                raise BadFile(f"The {role} is given both as a column and as a value for every row. Keep one.")

    def score(self, cells: Sequence[str]) -> int:
        """How many roles these cells would fill as a header."""
        roles = (
            self._asked_for.get(fold(cell)) or self._fits(cell) or self._fits_persian(cell) for cell in cells
        )
        return len(set(roles) - {None})

    def reading(self, header: list[str]) -> Reading:
        """Give each role its column: the one named in the options, or else the one whose header fits.

        Raises `BadFile` if the options name a column that is not there. What else is unclear becomes a question.
        """
        if not header:
            raise BadFile("The file is empty: it has no header and no rows.")
        reading = self._reading(header, ())
        # Persian headers are guessed only where the file cannot be read without them. So flags that are enough
        # to read a file always give the same keys and ids.
        if not "".join(header).isascii():
            asked = ask_for_kind(ask_for_missing(reading, self._vocabulary), self._vocabulary).questions
            if asked.keys() - reading.questions.keys():
                reading = self._reading(header, self._vocabulary.roles)
            elif self._options.calendar and not reading.has("date"):
                reading = self._reading(header, ("date",))
        return reading

    def _reading(self, header: list[str], persian_roles: Sequence[str]) -> Reading:
        vocabulary, options = self._vocabulary, self._options
        columns = {role: self._find(role, name, header) for role, name in self._given.items() if name}
        ignored = {index for name in options.ignore for index in _matching(name, header)}
        taken = {index for role, indexes in columns.items() if role != "memo" for index in indexes} | ignored
        fitting: dict[str, list[int]] = {}
        persian: dict[str, list[int]] = {}
        has_target = "to" in columns or ("to" not in self._given and "to" in map(self._fits, header))
        for index, name in enumerate(header):
            role, found = self._fits(name) if has_target or fold(name) not in SOURCES else None, fitting
            if role is None and (role := self._fits_persian(name)) is not None:
                role, found = (role if role in persian_roles else None), persian
            if role and index not in taken and role not in self._given and role not in self._constants:
                found.setdefault(role, []).append(index)
        if {"debit", "credit"} <= persian.keys() | columns.keys() and not self._own_words:
            persian.pop("type", None)  # beside those, a bank's type column has words such as "purchase"
        fitting = persian | fitting

        # With --positive the sign gives the kind, and a bank's "Type" column has words such as POS or ATM.
        # That column is still read, so that a "withdrawal" with the sign of a deposit is reported.
        sign_leads = bool(self._positive and not self._own_words and "type" in fitting)
        if sign_leads and len(fitting["type"]) > 1:
            del fitting["type"]
        stated = columns.keys() | self._constants.keys()
        if vocabulary.amount in stated and stated & {"debit", "credit"}:
            raise BadFile(f"Give either {vocabulary.amount}, or debit and credit, and not both.")
        known = stated | fitting.keys()
        # Read either one amount column or the debit and credit columns. What the options name comes first.
        # If the header has both, the amount is used only if a type column gives its direction.
        if stated & {"debit", "credit"} or (
            vocabulary.amount not in stated
            and {"debit", "credit"} <= known
            and (sign_leads or not (vocabulary.amount in known and "type" in columns | fitting))
        ):
            fitting.pop(vocabulary.amount, None)
        else:
            fitting.pop("debit", None)
            fitting.pop("credit", None)

        questions: dict[str, Question] = {}
        for role, indexes in fitting.items():
            if len(indexes) > 1:
                questions[role] = ask_which(role, [column_name(header, index) for index in indexes])
                if role not in (vocabulary.holder, vocabulary.amount, "debit", "credit"):
                    continue
            elif question := self._check_unit(role, header[indexes[0]]):
                questions["currency"] = question
            columns[role] = (indexes[0],)
        is_one_sided = vocabulary.to_replaces in self._constants or self._positive or "debit" in columns
        if "to" in fitting and "to" in columns and is_one_sided:
            name = column_name(header, columns["to"][0])
            text = (
                f"Column {quoted(name)} may name the other party. Read as the target, it would get the money."
            )
            choices = [read_as("to", "", "it only describes the row"), read_as("to", name, "book it there")]
            questions["to"] = Question("to", text, [name], choices)
            del columns["to"]

        words = {**self._kinds, **self._own_words}
        if len(persian_roles) > 1:
            for kind, effect in vocabulary.kinds.items():
                words = (
                    dict.fromkeys(map(fold_kind, PERSIAN_KINDS.get(kind, kind).split("|")), effect) | words
                )
        if not sign_leads:
            taken.update(columns.get("type", ()))
        return Reading(
            header=header,
            columns=columns,
            constants=self._constants,
            words=words,
            has_kinds=bool(self._own_words or self._given.get("type")),
            signed=self._signed,
            positive=self._positive,
            sign_leads=sign_leads,
            overruled=[each for each in self._overruled(header) if each.place not in taken],
            named=set(self._given),
            ignored=ignored,
            rest={
                index
                for index, name in enumerate(header)
                if options.ignore_rest or fold(name) in map(fold, options.rest)
            },
            wanted={
                _only_column(name, header, "--where"): set(map(fold_kind, values))
                for name, values in options.where.items()
            },
            questions=questions,
            left_out={index for index, name in enumerate(header) if self._is_left_out(name)},
            is_numbered=options.no_header,
            is_own=not (self._positive or self._own_words or self._constants.keys() - {vocabulary.qualifier})
            and {vocabulary.holder, vocabulary.amount} <= fitting.keys()
            and bool({"type", "to"} & fitting.keys()),
            skip_rows=frozenset(number - 1 for number in options.skip_rows),
            skip_invalid=options.skip_invalid,
            cents=options.cents,
            checks_labels=options.opening_balance,
            splits=SplitNumbers(header),
        )

    def _is_left_out(self, name: str) -> bool:
        """Whether `--column ROLE=` has spoken of this column, since its header names or suggests that role."""
        roles = {self._fits(name), "type" if _DIRECTION_HEADER(fold(name)) else None}
        roles |= {role for role in _OPTIONAL if HEADERS[role](plain_words(name))}
        return any(self._given.get(role) == "" for role in roles if role)

    def _check_unit(self, role: str, name: str) -> Question | None:
        unit, currency = _split_unit(name)[1], self._constants.get("currency", "")
        if not (unit and role != "date" and is_other_currency(unit.upper(), currency)):
            return None
        text = f"Column {quoted(name)} names another currency than that of every row, {quoted(currency)}."
        return Question("currency", text, [name], [read_as(role, name, "it is meant")])

    def _overruled(self, header: list[str]) -> Iterator[Overruled]:
        for place, name in enumerate(header):
            is_direction = bool(_DIRECTION_HEADER(fold(name)))
            role = "type" if is_direction else self._fits(name)
            if role is None or role in self._given or fold(name) in SOURCES:
                continue
            if role in self._constants or (role == "type" and self._positive):
                yield Overruled(role, place, self._meanings(is_direction) if role == "type" else {})

    def _meanings(self, with_initials: bool) -> dict[str, set[Effect]]:
        """For each word in an overruled type column, the effects that agree with it.

        C and D count only `with_initials`, for a column such as "Dr/Cr": elsewhere D may mean "deposit". With
        signed amounts "transfer" is left out, since it may be incoming or outgoing.
        """
        meanings = {
            word: _WAYS[side]
            for side, words in _DIRECTION_WORDS.items()
            for word in (*words, *self._vocabulary.synonyms[side], *([side[0]] if with_initials else []))
        }
        for word, effect in self._kinds.items():
            if not self._positive:
                meanings[word] = {effect}
            elif effect in (Effect.CREDIT, Effect.DEBIT):
                meanings[word] = _WAYS["credit" if effect is Effect.CREDIT else "debit"]
        return meanings

    def _find(self, role: str, name: str, header: list[str]) -> tuple[int, ...]:
        """The indexes of the columns that `--column role=name` names. "A+B" joins two."""
        parts = [name] if name in header else [part.strip() for part in name.split("+")]
        advice = f" Name one with --column {role}=HEADER."
        found = tuple(_only_column(part, header, f"the {role}", advice) for part in parts)
        if len(found) > 1 and role in (self._vocabulary.amount, "debit", "credit", "balance"):
            raise BadFile(f"The {role} cannot be joined from several columns.")
        return found

    def _fits_persian(self, name: str) -> str | None:
        return None if name.isascii() else self._persian_roles.get(fold(_split_unit(name)[0]))

    def _fits(self, name: str) -> str | None:
        """The role that a whole header names, if any."""
        return None if "%" in name else self._roles.get(fold(_split_unit(name)[0]))

    def _role(self, flag: str, role: str) -> str:
        if fold(role) not in self._vocabulary.roles:
            raise BadFile(
                f"{flag}: {quoted(role)} is no role. The roles are {', '.join(self._vocabulary.roles)}."
            )
        return fold(role)

    def _kind(self, flag: str, kind: str) -> Effect:
        if fold_kind(kind) not in self._kinds:
            kinds = [*self._vocabulary.kinds, *([SKIP, SIGNED] if flag == "--kind" else [])]
            raise BadFile(f"{flag}: {quoted(kind)} is no kind. The kinds are {', '.join(kinds)}.")
        return self._kinds[fold_kind(kind)]


def _split_unit(name: str) -> tuple[str, str]:
    """A header without the currency at its end, and that currency or ""."""
    found = _UNIT.search(name) or _UNIT.search(fold_kind(name))
    unit = found and (found[1] or found[2])
    # Rule: only a currency may stand beside a role's name. "Amount (fee)" is not the amount.
    # Test: test_only_a_whole_header_names_a_role
    if unit and not (is_currency(unit) or unit.upper() == "UTC"):
        return name, ""
    return (found.string[: found.start()], unit) if found and unit else (name, "")


def _matching(name: str, header: list[str]) -> list[int]:
    """The columns that a flag names. A column whose header is empty or repeated goes by its number."""
    name = name.strip()
    exact = [index for index, each in enumerate(header) if (each or str(index + 1)) == name]
    alike = exact or [index for index, each in enumerate(header) if name and fold(each) == fold(name)]
    return alike or [
        i for i, each in enumerate(header) if str(i + 1) == name and len(_matching(each, header)) > 1
    ]


def _only_column(name: str, header: list[str], purpose: str, advice: str = "") -> int:
    indexes = _matching(name, header)
    if not indexes:
        names = listed([each for each in header if each])
        raise BadFile(f"The file has no column {quoted(name)} for {purpose}. It has {names}.{advice}")
    if len(indexes) > 1:
        numbers = " or ".join(str(index + 1) for index in indexes[:5])
        raise BadFile(
            f"The file has {len(indexes)} columns named {quoted(name)}. Rename all but one, or name one by its "
            f"number: {numbers}."
        )
    return indexes[0]
