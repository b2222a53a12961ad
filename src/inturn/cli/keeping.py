"""What the ledger's and the stock keeper's commands share."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from typer.core import TyperCommand

from inturn import DeadLettered, InvalidValue, Message, Refused, Timeout, check_id
from inturn.apps.keeping import values
from inturn.apps.keeping.values import as_duration
from inturn.apps.replays import Replay
from inturn.cli.common import as_text, fail, open_store, print_json, say

if TYPE_CHECKING:
    from inturn import System

R = TypeVar("R")

REPLAYED = "Replayed: this is the first outcome, and nothing was done again."

IdOption = Annotated[
    str | None,
    typer.Option("--id", metavar="ID", help="Your id for it, which makes the command safe to repeat."),
]
DateOption = Annotated[
    str | None,
    typer.Option("--date", metavar="YYYY-MM-DD", help="Its day in statements.", show_default="today"),
]
ExpiresOption = Annotated[
    str | None,
    typer.Option("--expires-in", metavar="TIME", help="Such as 90s, 15m, 2h or 7d.", show_default="never"),
]
MemoOption = Annotated[str, typer.Option("--memo", metavar="TEXT", help="Your text for statements.")]
KeepRestOption = Annotated[
    bool, typer.Option("--keep-rest", help="Keep the rest set aside, for a later part.")
]

_NUMBER = r"[0-9]+\.?[0-9]*|\.[0-9]+"
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


class Operation(TyperCommand):
    """A command with an amount. A negative one would otherwise be reported as an unknown option."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except typer.TyperException as error:
            if re.match(r"-[0-9.]", getattr(error, "option_name", "")):
                raise InvalidValue(
                    "an amount cannot be negative. If this is a name that starts with a dash, put -- before it"
                ) from None
            raise


# Arguments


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


def id_of(id: str | None) -> str | None:
    if id is not None:
        check_id(id)
    return id


def memo_of(text: str) -> str:
    values.check_memo(text)
    return text


def day_of(text: str | None) -> dt.date | None:
    try:
        return None if text is None else dt.date.fromisoformat(text.strip())
    except ValueError:
        raise InvalidValue(f"{text!r:.80} is not a day. Write it as YYYY-MM-DD") from None


def duration_of(text: str | None) -> dt.timedelta | None:
    if text is None:
        return None
    if not (match := re.fullmatch(rf"({_NUMBER}) ?([smhd]?)", text.strip())):
        raise InvalidValue(f"{text!r:.80} is not a length of time. Write it like 90s, 15m, 2h or 7d")
    try:
        return as_duration(float(match[1]) * _SECONDS[match[2]])
    except InvalidValue as error:
        raise InvalidValue(f"cannot use the time {text:.80}: {error}") from None


# Operations


def operate(
    store: str,
    app: str | None,
    message: Message[Decimal],
    reply_is: str,
    id: str | None,
    as_json: bool,
    dated: Sequence[str] = (),
) -> None:
    """Run one operation and print its outcome. A refusal exits 1. `dated` are the products that it gives a date."""

    id_of(id)

    def describe(reply: Decimal) -> tuple[str, dict[str, object]]:
        return f"Applied. {reply_is.capitalize()}: {reply:f}", {reply_is: as_text(reply)}

    with open_store(store, app) as system:
        run(system, message, id, as_json, describe)


def run(
    system: System,
    message: Message[R],
    id: str | None,
    as_json: bool,
    describe: Callable[[R], tuple[str, dict[str, object]]],
) -> None:
    """Send a message and print its outcome. `describe` gives the line and the JSON members for a reply."""
    replay = Replay(system, message, id)
    ticket = system.send(message, id=id)
    try:
        reply = ticket.result()
    except Refused as refused:
        show_refusal(ticket.id, refused, as_json, replay.applies_to(refused))
        raise typer.Exit(1) from None
    except Timeout as timeout:
        fail(f"{timeout}. To wait again without doing it twice, repeat this with --id {ticket.id}")
    line, members = describe(reply)
    show_outcome(line, {"id": ticket.id, "status": "applied", **members}, as_json, replay.applies_to())
    try:
        ticket.settled()
    except (Timeout, DeadLettered) as error:
        fail(f"it is applied, so do not repeat it, but its credit is still in flight: {error}")


def show_refusal(id: str, refused: Refused, as_json: bool, replayed: bool) -> None:
    details = {
        name: as_text(value) if isinstance(value, Decimal) else value
        for name, value in refused.details.items()
    }
    members = {"id": id, "status": "refused", "reason": refused.code, "details": details}
    show_outcome(f"Refused: {Refused(refused.code, **details)}", members, as_json, replayed)


def show_outcome(line: str, members: dict[str, Any], as_json: bool, replayed: bool) -> None:
    if as_json:
        print_json(members | {"replayed": True} if replayed else members)
        return
    say(line)
    if replayed:
        say(REPLAYED)
