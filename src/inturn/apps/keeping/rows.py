"""What the rows of a file mean to a keeper."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from inturn import Message
from inturn.apps.intake.vocabulary import Effect, Rehearsal
from inturn.apps.keeping.keeper import Keeper
from inturn.apps.keeping.reading import without_lapsed_holds

if TYPE_CHECKING:
    from inturn import System

RowMessage = Callable[[Effect, str, Decimal, str, dt.date | None], Message[Any]]


def row_messages(builders: dict[Effect, Callable[..., Message[Any]]]) -> RowMessage:
    transfer, build_transfer = Effect.TRANSFER, builders[Effect.TRANSFER]

    def message(effect: Effect, key: str, amount: Decimal, to: str, date: dt.date | None) -> Message[Any]:
        if effect is transfer:
            return build_transfer(key, to, amount, date=date)
        return builders[effect](key, amount, date=date)

    return message


def rehearsal(actor: type[Keeper], system: System) -> Rehearsal:
    copies: dict[str, Keeper] = {}

    def copy(key: str) -> Keeper:
        if key not in copies:
            copies[key] = without_lapsed_holds(system.state(actor, key))
        return copies[key]

    def rehearse(effect: Effect, key: str, amount: Decimal, to: str) -> None:
        keeper = copy(key)
        if effect is Effect.TRANSFER:
            keeper._debit_for(to, amount)
            copy(to)._book(amount)
        elif effect is Effect.CREDIT:
            keeper._deposit(amount)
        elif effect is Effect.DEBIT:
            keeper._withdraw(amount)
        else:
            keeper._count(amount)

    return rehearse
