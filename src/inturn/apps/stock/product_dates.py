"""Sets the dates by which a product refuses counts and movements, from its history.

A handler cannot read the history, so a caller has to do this: after an undo, and for the dates that version
0.1.0 stored in messages but not in the state.
"""

from __future__ import annotations

import datetime as dt
import json
import logging
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from inturn import InturnError
from inturn.apps.intake.attempts import undo_stem
from inturn.apps.intake.memory import WAIT_SECONDS
from inturn.apps.intake.vocabulary import UNDO_MEMO
from inturn.apps.stock.orders import Order
from inturn.apps.stock.products import Product

if TYPE_CHECKING:
    from inturn import Message, System

_WITHOUT_MOVEMENT = ("order_reserve", "order_release", "order_date")
_MOST_SINGLE_READS = 1000  # for more keys, listing all products takes fewer requests

Dates = tuple[dt.date | None, dt.date | None]  # `moved_on` and `counted_on`


def dates_in_history(system: System, key: str, count_ids: Collection[str] = ()) -> Dates:
    """The dates of a product's last movement and last count, without what is undone and without these counts."""
    moves: Counter[dt.date] = Counter()
    counts: dict[str, dt.date] = {}
    undone: set[str] = set()
    for receipt in system.history(Product, key):
        args = receipt.args
        if receipt.status != "done" or not args.get("date") or receipt.handler in _WITHOUT_MOVEMENT:
            continue
        is_undo = args.get("memo") == UNDO_MEMO
        moves[args["date"]] += -1 if is_undo else 1
        if is_undo:
            undone.add(receipt.id.rpartition(".")[0])
        elif args.get("operation", receipt.handler) == "count":
            counts[undo_stem(receipt.id)] = args["date"]
            undone.update([undo_stem(receipt.id)] if receipt.id in count_ids else [])
    counted = (day for stem, day in counts.items() if stem not in undone)
    return max(+moves, default=None), max(counted, default=None)


def forget_dates(system: System, keys: Sequence[str], count_ids: set[str], is_dry: bool) -> set[str]:
    """`Vocabulary.forget_dates` for products. If the dates stayed, the corrected file would be refused."""
    lowered = set()
    for key in keys:
        product, dates = system.state(Product, key), dates_in_history(system, key, count_ids)
        if dates[1] != product.counted_on:
            lowered.add(key)
        if not is_dry:
            _set_dates(system, product, dates)
    return lowered


def learn_dates(system: System, products: Iterable[Product], *, waits: bool = True) -> int:
    """Give products the dates that are in their histories. Returns how many of them lacked one."""
    if not system._is_upgraded():
        return 0  # version 0.1.0 may be taking the turns, and this message would block its key
    return sum(_set_dates(system, each, dates_in_history(system, each.key), waits) for each in products)


def warn_of_unlearnt_dates(system: System) -> None:
    if any(not each.moved_on and dates_in_history(system, each.key)[0] for each in system.states(Product)):
        logging.getLogger("inturn").warning(
            "This store has stock dates from version 0.1. If your own program sends dated counts or movements, "
            "call inturn.apps.stock.learn_dates(system) once first. Until then they are not compared with those."
        )


Product._after_upgrade = warn_of_unlearnt_dates


def is_dated(message: Message[Any]) -> bool:
    """Whether a message may give a date to a product."""
    return message.type in ("Product", "Order") and bool(json.loads(message._args).get("date"))


def prepare_for_message(system: System, message: Message[Any]) -> None:
    """`prepare_for_dates` for a message that `is_dated`. It waits for no turn, as the message queues behind."""
    actor = system.actor_types[message.type]
    if issubclass(actor, Product):
        prepare_for_dates(system, [message.key], waits=False)
    elif issubclass(actor, Order):
        keys = json.loads(message._args).get("lines") or system.state(Order, message.key).lines
        prepare_for_dates(system, filter(_is_key, keys), waits=False)


def _is_key(text: str) -> bool:
    """An order's lines are not checked before its turn."""
    try:
        Product._set_dates(text, None, None, (None, None))
    except InturnError:
        return False
    return True


def prepare_for_dates(system: System, keys: Iterable[str], *, waits: bool = True) -> None:
    """Call this before dated messages go to these keys. Only a product that has no date yet has its history read."""
    wanted = set(keys)
    if len(wanted) > _MOST_SINGLE_READS:
        products = [each for each in system.states(Product) if each.key in wanted and not each.moved_on]
    else:
        found = (system.describe(Product, key) for key in sorted(wanted))
        states = (status.state for status in found if status.turns)
        products = [each for each in states if isinstance(each, Product) and not each.moved_on]
    learn_dates(system, products, waits=waits)


def _set_dates(system: System, product: Product, dates: Dates, waits: bool = True) -> bool:
    """Returns whether they differ. It does not wait for a blocked key, whose later messages queue behind this one."""
    seen = product.moved_on, product.counted_on
    if dates != seen:
        ticket, status = (
            system.send(Product._set_dates(product.key, *dates, seen)),
            system.describe(Product, product.key),
        )
        if waits and not (status.halted or status.paused):
            ticket.result(timeout=WAIT_SECONDS)
    return dates != seen
