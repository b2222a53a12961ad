"""Connects file intake to the keepers: a row as a message, and a row in a dry run."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable
from copy import deepcopy
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from inturn import Message
from inturn.apps.intake.vocabulary import UNDO_MEMO, Effect, Rehearsal
from inturn.apps.keeping.keeper import Keeper
from inturn.apps.keeping.reading import class_in_app, state_with_dates, statement, without_lapsed_holds
from inturn.apps.keeping.values import ZERO, add, subtract

if TYPE_CHECKING:
    from inturn import System

RowMessage = Callable[[Effect, str, Decimal, str, dt.date | None, str], Message[Any]]


def row_messages(builders: dict[Effect, Callable[..., Message[Any]]]) -> RowMessage:
    """Make `Vocabulary.message` from the handler for each effect."""
    transfer, build_transfer = Effect.TRANSFER, builders[Effect.TRANSFER]

    def message(
        effect: Effect, key: str, amount: Decimal, to: str, date: dt.date | None, memo: str = ""
    ) -> Message[Any]:
        if memo:
            values = (to, amount) if effect is transfer else (amount,)
            return builders[effect](key, *values, date=date, memo=memo)
        if effect is transfer:
            return build_transfer(key, to, amount, date=date)
        return builders[effect](key, amount, date=date)

    return message


def booked_total(actor: type[Keeper], system: System, key: str) -> Decimal | None:
    """Make `Vocabulary.total`. Opening an account, or a refusal, books nothing."""
    if total := system.state(class_in_app(system, actor), key).total:
        return total
    booked = undone = 0
    for entry in statement(system, actor, key, by="turn", newest_first=True):
        booked += bool(entry.change) and entry.memo != UNDO_MEMO
        undone += bool(entry.change) and entry.memo == UNDO_MEMO
        if booked > undone:  # an undo follows its row, so nothing older can make up for this one
            break
    # Rule: rows that are undone are no history, so an opening balance can follow them.
    # Test: test_rows_that_are_undone_are_no_history
    if booked <= undone:
        return None
    return total


def headroom(actor: type[Keeper], system: System, key: str) -> Decimal | None:
    """Make `Vocabulary.headroom`."""
    is_idle = not system.mail(
        actor, key, 1
    )  # before the state, which a waiting message may be about to change
    status = system.describe(actor, key)
    keeper = status.state
    # A subclass's rule may depend on the total, and a hold may expire at any moment.
    if (
        not is_idle
        or status.halted
        or status.paused
        or not isinstance(keeper, actor)
        or type(keeper) is not actor
    ):
        return None
    if any(expires for _, expires in keeper.holds.values()):
        return None
    overdraft = getattr(keeper, "overdraft", ZERO)
    return Decimal("Infinity") if overdraft is None else add(keeper.available, overdraft)


def rehearsal(actor: type[Keeper], system: System, overdraft: Decimal | None = None) -> Rehearsal:
    """Make the function for a dry run. It applies the keepers' own checks to copies of the stored states."""
    copies: dict[str, Keeper] = {}
    actor, now = class_in_app(system, actor), system.now
    # An enum's members are slow to look up, and every row needs them.
    credit, transfer, count, today = Effect.CREDIT, Effect.TRANSFER, Effect.COUNT, now.date()

    def copy(key: str) -> Keeper:
        if key not in copies:
            copies[key] = without_lapsed_holds(state_with_dates(system, actor, key), now)
            if overdraft and (its := getattr(copies[key], "overdraft", None)) is not None:
                setattr(copies[key], "overdraft", max(its, overdraft))  # noqa: B010
        return copies[key]

    def rehearse(effect: Effect, key: str, amount: Decimal, to: str, day: dt.date | None = None) -> Decimal:
        keeper = copy(key)
        if effect is count:
            keeper._record_count(keeper._day_of_count(amount, day, today))
            change, keeper.total = subtract(amount, keeper.total), amount
            return change
        if effect is credit:
            keeper._check_deposit(amount)
        else:
            if effect is transfer:
                keeper._check_target(to)
            keeper._need(amount)
            if type(keeper) is not keeper._built_in:
                # A refused turn leaves the state as it was, whatever a subclass's rule has changed.
                keeper = deepcopy(keeper)
                keeper.check_debit(amount, now)
        keeper._record_movement(keeper._day_of_movement(day, today), today)
        change = amount if effect is credit else amount.copy_negate()
        keeper.total = add(keeper.total, change)
        if effect is not credit:
            keeper.record_debit(amount, now)
            copies[key] = keeper
        if effect is transfer:
            target = copy(to)
            booked_on = target._day(None, day or today)
            target._record_movement(booked_on, today)
            if day in (None, booked_on):  # otherwise a count has included it
                target.total = add(target.total, amount)
        return change

    return rehearse
