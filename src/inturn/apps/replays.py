"""Tells a replayed outcome from a new one, so that whatever prints it can say so."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from inturn import Message, Refused
from inturn.apps.ledger.transactions import Transaction

if TYPE_CHECKING:
    from inturn import System


class Replay:
    """Make it before sending a message. `id` is None if the caller gave none.

    Two callers that send the same id at the same moment may both be told that it is new. It still runs once.
    """

    def __init__(self, system: System, message: Message[Any], id: str | None) -> None:
        self._id_is_known = id is not None and bool(system.ticket(message.type, message.key, id).receipt())
        # The same post gives its first outcome under any id.
        state = system.describe(message.type, message.key).state if is_post(message) else None
        self._post_is_known = isinstance(state, Transaction) and state.status != "new"

    def applies_to(self, refused: Refused | None = None) -> bool:
        """Whether the outcome, a reply or this refusal, is that of an earlier message."""
        is_other_post = refused is not None and refused.code == "transaction_exists"
        return self._id_is_known or (self._post_is_known and not is_other_post)

    def members(self, refused: Refused | None = None) -> dict[str, bool]:
        """What to add to the outcome's JSON object."""
        return {"replayed": True} if self.applies_to(refused) else {}


def is_post(message: Message[Any]) -> bool:
    return (message.type, message.handler) == ("Transaction", "post")
