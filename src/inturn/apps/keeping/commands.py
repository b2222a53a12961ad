"""What the ledger's and the stock keeper's commands share. They are built from handlers and from reports."""

from __future__ import annotations

import datetime as dt
import inspect
import io
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal, NoReturn

import typer
from msgspec import UNSET
from typer.core import TyperCommand

from inturn import Actor, DeadLettered, InvalidValue, Message, Refused, Timeout, check_id
from inturn.apps.keeping import reading, reports, values
from inturn.apps.keeping.findings import Audit
from inturn.apps.keeping.keeper import Keeper, terms_of
from inturn.cli import (
    REPLAYED,
    Argument,
    Call,
    Commands,
    Format,
    Option,
    as_text,
    fail,
    print_json,
    print_rows,
    say,
)

if TYPE_CHECKING:
    from inturn import System

#: Sends a message under an id, and prints its outcome. It also gets the keys that were typed without their second part.
Send = Callable[[Call, Message[Any], str | None, list[str]], None]
#: For a reply, the line and the JSON members that show it.
Describe = Callable[[Any], tuple[str, dict[str, object]]]

#: What a parser gives for None, where a flag that is left out means something else: to keep the value.
NO_LIMIT = object()

_NUMBER = r"[0-9]+\.?[0-9]*|\.[0-9]+"
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


# What is typed


def amount_of(text: str) -> Decimal:
    if not re.fullmatch(rf"[-+]?(?:{_NUMBER})", text.strip()):
        raise InvalidValue(f"{text[:90]!r} is not a plain number. Write it like 1200.50, with no separators")
    try:
        values.check_amount(amount := Decimal(text))
    except InvalidValue as error:
        raise InvalidValue(f"cannot use the number {text[:90]}: {error}") from None
    return amount


def name_of(text: str) -> str:
    values.check_name(text.strip())
    return text.strip()


def checked(check: Callable[[Any], object]) -> Callable[[Any], Any]:
    """Makes a check into a parser, which gives the value back."""

    def parse(value: Any) -> Any:
        check(value)
        return value

    return parse


def _day_of(text: str) -> dt.date:
    try:
        return dt.date.fromisoformat(text.strip())
    except ValueError:
        raise InvalidValue(f"{text!r:.80} is not a day. Write it as YYYY-MM-DD") from None


def _duration_of(text: str) -> dt.timedelta:
    if not (match := re.fullmatch(rf"({_NUMBER}) ?([smhd]?)", text.strip())):
        raise InvalidValue(f"{text!r:.80} is not a length of time. Write it like 90s, 15m, 2h or 7d")
    try:
        return values.as_duration(float(match[1]) * _SECONDS[match[2]])
    except InvalidValue as error:
        raise InvalidValue(f"cannot use the time {text:.80}: {error}") from None


_ID = Option("ID", "Your id for it, which makes the command safe to repeat.", checked(check_id))
# How a handler's parameter of this name is typed, in every command.
_WORDS = {
    "date": Option("YYYY-MM-DD", "Its day in statements.", _day_of, show_default="today"),
    "expires_in": Option("TIME", "Such as 90s, 15m, 2h or 7d.", _duration_of, show_default="never"),
    "memo": Option("TEXT", "Your text for statements.", checked(values.check_memo)),
    "keep_rest": Option(None, "Keep the rest set aside, for a later part.", typed=bool),
}


class _WithAmounts(TyperCommand):
    """A negative amount would otherwise be reported as an unknown option."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except typer.TyperException as error:
            if re.match(r"-[0-9.]", getattr(error, "option_name", "")):
                raise InvalidValue(
                    "an amount cannot be negative. If this is a name that starts with a dash, put -- before it"
                ) from None
            raise


# Operations


@dataclass
class Operations:
    """Makes commands of one actor type's handlers.

    A command takes the key, then the handler's parameters, in their order and with their defaults. One that has
    no entry in `words` keeps its default.

    Attributes:
        words: How the key, as "key", and each parameter are typed. Any other name is one more flag.
        join: Gets the values by name, and turns those other flags into parts of the key or the parameters.
            A flag that was left out is None. Returns the keys for `check_meant`.
    """

    commands: Commands
    actor: type[Actor]
    words: dict[str, Argument]
    join: Callable[[dict[str, Any]], list[str]]

    def add(self, handler: str, help: str, send: Send, command: str = "", /, **own: Argument) -> None:
        """`command` is its name, if not the handler's. `own` adds to `words`, or replaces some."""
        _, *taken = inspect.signature(vars(self.actor)[handler].function).parameters.values()
        words = _WORDS | self.words | own
        parameters = [words["key"].named("key")]
        for each in taken:
            if each.name in words:
                default = None if each.default is UNSET else each.default
                parameters.append(words[each.name].named(each.name, default))
        may_be_unset = [each.name for each in taken if each.default is UNSET]
        names = {each.name for each in parameters}
        parameters += [word.named(name, None) for name, word in own.items() if name not in names]
        parameters.append(_ID.named("id", None))

        @self.commands.add(command or handler, help=help, parameters=parameters, cls=_WithAmounts)
        def operate(call: Call, **given: Any) -> None:
            id = given.pop("id")
            for name in may_be_unset:
                given[name] = (
                    UNSET if given[name] is None else None if given[name] is NO_LIMIT else given[name]
                )
            bare = self.join(given)
            send(call, getattr(self.actor, handler)(given.pop("key"), **given), id, bare)


def keeper_operations(
    commands: Commands, actor: type[Keeper], qualifier: Option, **words: Argument
) -> Callable[..., None]:
    """Gives `add(handler, help, what its reply is, **own)`, for commands that take a key in its two parts."""
    terms = terms_of(actor)

    def join(given: dict[str, Any]) -> list[str]:
        is_bare = given[terms.qualifier] is None
        parts = [given["key"], given.pop(terms.qualifier) or ""]
        given["key"] = reports.key_of(actor, *parts)
        if given.get("to") is not None:
            parts[1 - terms.unit] = given["to"]
            given["to"] = reports.key_of(actor, *parts)
        return [given["key"]] if is_bare else []

    operations = Operations(commands, actor, words, join)

    def add(handler: str, help: str, reply_is: str = terms.total, /, **own: Argument) -> None:
        def describe(reply: Decimal) -> tuple[str, dict[str, object]]:
            return f"Applied. {reply_is.capitalize()}: {reply:f}", {reply_is: as_text(reply)}

        def send(call: Call, message: Message[Any], id: str | None, bare: list[str]) -> None:
            check_meant(system := call.open(), actor, bare)
            perform(call, system, message, id, describe)

        operations.add(handler, help, send, **({terms.qualifier: qualifier} | own))

    return add


def check_meant(system: System, actor: type[Keeper], bare: list[str]) -> None:
    """A first message makes a key. So without its flag, a freeze of ann in EUR would freeze a second account."""
    terms = terms_of(actor)
    for key in bare:
        if others := reading.alike(system, actor, key):
            holder, qualifier = values.split_key(others[0])
            raise InvalidValue(
                f"{values.split_key(key)[0]!r} with no {terms.qualifier} would be a new {terms.holder}. Did you mean "
                f'{shlex.join([holder, f"--{terms.qualifier}", qualifier])}? For a new one, give --{terms.qualifier}=""'
            )


def perform(
    call: Call,
    system: System,
    message: Message[Any],
    id: str | None,
    describe: Describe,
    is_repeat: Callable[[Refused | None], bool] = lambda _: False,
) -> None:
    """Send a message and print its outcome. `is_repeat` marks an outcome as replayed although its id is new."""
    ticket = system.send(message, id=id)
    try:
        reply = ticket.result()
    except Refused as refused:
        show_refusal(call, ticket.id, refused, ticket.replayed or is_repeat(refused))
    except Timeout as timeout:
        fail(f"{timeout}. To wait again without doing it twice, repeat this with --id {ticket.id}")
    line, members = describe(reply)
    members = {"id": ticket.id, "status": "applied", **members}
    show_outcome(call, line, members, ticket.replayed or is_repeat(None))
    try:
        ticket.settled()
    except (Timeout, DeadLettered) as error:
        fail(f"it is applied, so do not repeat it, but its credit is still in flight: {error}")


def show_refusal(call: Call, id: str, refused: Refused, replayed: bool) -> NoReturn:
    details = {
        name: as_text(each) if isinstance(each, Decimal) else each for name, each in refused.details.items()
    }
    members = {"id": id, "status": "refused", "reason": refused.code, "details": details}
    show_outcome(call, f"Refused: {Refused(refused.code, **details)}", members, replayed)
    raise typer.Exit(1)


def show_outcome(call: Call, line: str, members: dict[str, Any], replayed: bool) -> None:
    call.answer(members | {"replayed": True} if replayed else members, line, REPLAYED if replayed else "")


def show_facts(facts: dict[str, object], header: Sequence[str], rows: reports.Rows) -> None:
    """Print a transaction or an order."""
    for name, fact in facts.items():
        if fact:
            say(f"{name.capitalize()}: {as_text(fact)}")
    print_rows(Format.table, header, rows)


# Reports


def add_reports(commands: Commands, declared: Iterable[reports.Report]) -> None:
    for report in declared:
        _add_report(commands, report)


def _add_report(commands: Commands, report: reports.Report) -> None:
    asked = [each for each in report.parameters if not each.is_for_pages]
    formats = Literal[(*(each.value for each in Format), *report.texts)]  # type: ignore[valid-type]
    parameters = [
        *map(_typed, asked),
        Option(None, "How to print it.", typed=formats).named("format", "table"),
    ]

    @commands.add(report.name, help=report.about, parameters=parameters, json=None)
    def read(call: Call, **given: Any) -> None:
        format = given.pop("format")
        for each in asked:
            if each.switch:
                given[each.name] = each.switch[1] if given[each.name] else each.default
        reports.check_period(given.get("since"), given.get("until"))  # bad input comes before a missing store
        if format in report.texts:
            lines = report.read_text(call.read(), given, format)
            if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
                sys.stdout.reconfigure(encoding="utf-8")
            sys.stdout.writelines(lines)
            return
        rows, width = report.read(call.read(), given), len(report.columns) - report.page_columns
        rows = report.with_totals(rows) if format == Format.table else rows
        print_rows(Format(format), report.columns[:width], (row[:width] for row in rows))


def _typed(asked: reports.Parameter) -> inspect.Parameter:
    if asked.switch:
        return Option(None, asked.switch[2], typed=bool, flags=[asked.switch[0]]).named(asked.name, False)
    parse = {dt.date: _day_of, Decimal: amount_of}.get(asked.type)
    word = Argument if asked.is_argument else Option
    typed = word(asked.metavar or None, asked.about, parse, str if parse else asked.type)
    return typed.named(asked.name) if asked.is_required else typed.named(asked.name, asked.default)


def show_audit(call: Call, actor: type[Keeper], found: Audit) -> None:
    if call.as_json:
        print_json(reports.audit_as_json(actor, found))
    else:
        print_rows(Format.table, *reports.audit_totals(actor, found))
        for difference in found.differences:
            say(f"Difference: {difference}")
        for forced in found.forced:
            say(f"Forced: {forced}")
        if unlisted := found.forced_count - len(found.forced):
            say(f"Forced: {unlisted:,} more")
        if found.halted:
            say(f"Halted actors: {found.halted:,}. See `inturn dead-letters list`.")
        if not found.keys:
            say(f"It found no {terms_of(actor).holder} to check. Are --store and --app the right ones?")
        verdict = "No difference." if found.ok else f"Differences: {found.difference_count:,}."
        say(f"Keys: {found.keys:,}. Turns: {found.turns:,}. {verdict}")
    if not found.ok:
        raise typer.Exit(1)
