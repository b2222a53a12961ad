"""An `ask` that also tells whether its id was known already. Like `internal.py`, it is only for inturn's own use."""

from typing import Any

from inturn.client.asynchronous import AsyncSystem
from inturn.client.faces import async_tickets
from inturn.core.handlers import Message


class Asking:
    """A receipt holds the first message with its id. If that was sent at another time than ours, ours is a replay."""

    def __init__(self, system: AsyncSystem) -> None:
        self._system, self._sync = system, system.sync
        self.can_tell_replays = True
        self.is_replay = False

    async def ask(self, message: Message[Any], id: str, timeout: float) -> Any:
        """`AsyncSystem.ask`. When that has returned or raised Refused, `is_replay` is set."""
        ticket, record, ending = await self._system._ask(message, id, timeout)
        self.is_replay = ticket.replayed
        with async_tickets(self._system):
            return ticket._reply(record, ending)
