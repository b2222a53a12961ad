"""What an operation has sent to other keys, and they have not booked yet."""

from collections.abc import Iterable
from typing import Any

from inturn import Receipt, System, toolkit
from inturn.toolkit import Ref

# The second half of a transfer, and the second phase of a transaction or an order.
_BOOKINGS = ("credit", "post", "post_release", "order_ship", "order_release")


def unbooked(system: System, turns: Iterable[Receipt]) -> list[dict[str, Any]]:
    """The bookings that these turns have sent and that are not done. `by` is the turn that sent one."""
    sends = {
        Ref(sent.type, sent.key, sent.id): (turn, sent)
        for turn in turns
        for sent in turn.sends
        if sent.handler in _BOOKINGS
    }
    for receipt in toolkit.receipts(system, sends):
        if receipt.status == "done":
            del sends[Ref(receipt.type, receipt.key, receipt.id)]
    return [sent.as_dict() | {"by": Ref(turn.type, turn.key, turn.id)} for turn, sent in sends.values()]
