"""Checks of the arguments of a read, so that every engine accepts and refuses the same ones."""

from inturn.core import limits
from inturn.core.errors import InvalidValue
from inturn.core.records import ReceiptRecord, Ref


def check_limit(limit: int) -> None:
    """`limit` is how many entries a read may return."""
    if not isinstance(limit, int) or isinstance(limit, bool) or not 0 <= limit < 2**63:
        raise InvalidValue(f"`limit` must be a whole number from 0, below 2**63, not {limit!r:.80}")


def check_after_key(after: str) -> str:
    """`after` is the key above which a list of keys starts. If it is empty, the list starts at the first key."""
    return "" if after == "" else limits.KEY.check_text(after)


def turn_to_continue_after(ref: Ref, receipt: ReceiptRecord | None) -> int:
    """The turn of the message that `history(after=)` names. `receipt` is what is stored under that id."""
    if receipt is None or not receipt.turn:
        raise InvalidValue(f"the history of {ref.type} {ref.key!r} has no id {ref.id!r}")
    return receipt.turn
