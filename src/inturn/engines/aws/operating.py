"""The caller's side of an operation: it sends a control, and polls the table for the control's receipt."""

from itertools import islice

from inturn.core.errors import InvalidValue, Timeout
from inturn.core.operations import PRUNE_WAIT, IsOver, Operation, Result
from inturn.engines.aws.consumer import pruning
from inturn.engines.aws.dynamodb import items
from inturn.engines.aws.dynamodb.items import ControlReceipt
from inturn.engines.aws.dynamodb.listing import Listing
from inturn.engines.aws.dynamodb.table import Table
from inturn.engines.aws.sqs.sender import Sender
from inturn.engines.aws.sqs.wire import Control
from inturn.engines.aws.world import World, token


class Operator:
    def __init__(self, world: World, table: Table, sender: Sender, poll_seconds: tuple[float, float]) -> None:
        self._world, self._table, self._sender, self._poll_seconds = world, table, sender, poll_seconds

    def operate(self, operation: Operation, is_over: IsOver) -> Result:
        control = Control(token(self._world), operation=operation)
        self._sender.send_control(operation.type, operation.key, control)
        return self._receipt(operation, control.id, is_over).result or Result()

    def prune(self, type: str, before: int) -> int:
        world, count = self._world, 0
        actors = Listing(world, self._table).actors(type, "")
        while page := [*islice(actors, pruning.KEYS_PER_PAGE)]:
            id = token(world)
            for actor in pruning.start_keys(world, self._table, self._sender, page, before, id):
                count += self._pruned_by(Operation("prune", type, actor.key), id) - actor.record.pruned
        return count

    def _pruned_by(self, operation: Operation, id: str) -> int:
        """Wait for a control and those that follow it. Returns the last turn that is pruned."""
        while True:
            end = self._world.now() + PRUNE_WAIT
            done = self._receipt(operation, id, lambda: self._world.now() >= end)  # noqa: B023
            if done.result and done.result.error:
                raise InvalidValue(f"the stack runs other code than this: {done.result.error}")
            if done.next is None:
                return done.result.count if done.result else 0
            id = done.next.id

    def _receipt(self, operation: Operation, id: str, is_over: IsOver) -> ControlReceipt:
        key, actor_key = (
            items.control_key(operation.type, operation.key, id),
            items.actor_key(operation.type, operation.key),
        )
        pause, longest = self._poll_seconds
        while True:
            found = self._table.read([key, actor_key])
            if key in found:
                done = items.load_control(found[key])
                # The items of a commit appear one by one. The caller's next read must show the actor as changed.
                if (
                    items.load_actor(found[actor_key]).revision if actor_key in found else 0
                ) >= done.revision:
                    return done
            if is_over():
                raise Timeout(
                    f"the request to {operation} was sent, and may still take effect. It waits behind the key's "
                    "other messages, or the stack runs an older inturn and needs `inturn deploy`"
                )
            self._world.sleep(pause)
            pause = min(pause * 1.5, longest)
