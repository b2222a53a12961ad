"""The caller's side of an operation: it sends a control, and finds the result in the table."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from inturn.core import lifetime, operations
from inturn.core.catalog import Catalog
from inturn.core.errors import InvalidValue
from inturn.core.operations import Lookups, Operation, Request, Result
from inturn.core.records import NEW_ACTOR
from inturn.engines.aws import set_aside
from inturn.engines.aws.consumer import pruning, unreadable
from inturn.engines.aws.consumer.erasing import read_receipts
from inturn.engines.aws.dynamodb import items
from inturn.engines.aws.dynamodb.items import ControlReceipt
from inturn.engines.aws.dynamodb.listing import Listing
from inturn.engines.aws.dynamodb.table import Table
from inturn.engines.aws.settings import Settings
from inturn.engines.aws.sqs.sender import Sender
from inturn.engines.aws.sqs.wire import Control
from inturn.engines.aws.world import World, token


class Operator:
    def __init__(
        self, world: World, settings: Settings, table: Table, sender: Sender, catalog: Catalog
    ) -> None:
        self.world, self.table, self.sender, self._catalog = world, table, sender, catalog
        self._set_aside = set_aside.SetAside(world, settings, table, sender)

    def requests(self, operation: Operation) -> Iterator[Request]:
        if operation.revives:
            yield from self._revivals(operation)
        elif operation.kind == "prune":
            yield from self._prunes(operation.type)
        else:
            yield (_Erase if operation.kind == "erase" else _Control)(self, operation).sent()

    def _revivals(self, operation: Operation) -> Iterator[Request]:
        ref, is_retry = operation.ref, operation.kind == "retry"
        dead = read_receipts(self.table, [ref]).get(ref)
        if is_retry and set_aside.is_part(ref) and dead and dead.status == "done":
            return  # it was retried with another part of its pack
        # A trial, to refuse at once what is not allowed.
        trial = operations.apply(operation, NEW_ACTOR, Lookups(dead), self._catalog, "", self.world.now())
        if dead is None or trial.result.error:
            raise InvalidValue(trial.result.error)
        if is_retry and ref.type == unreadable.TYPE:
            # The pack is sent first. If this process dies then, its dead letters are still there to retry.
            for part in self._set_aside.send_again(ref):
                end = Operation("skip", *part.message.ref, turn=part.turn)
                yield _Revival(self, end).sent(resent=True)
        else:
            # Rule: a retry or a skip goes through the actor's group, whether or not the actor is halted.
            # Test: test_an_operator_who_dies_in_the_middle_of_a_retry_loses_nothing[Diary]
            yield _Revival(self, replace(operation, turn=dead.turn)).sent()

    def _prunes(self, type: str) -> Iterator[Request]:
        """A control for each key that has old turns. Each may send a next one, which is then waited for too."""
        world = self.world
        before, actors = (
            lifetime.cutoff(self._catalog, type, world.now()),
            Listing(world, self.table).actors(type, ""),
        )
        while page := [*islice(actors, pruning.KEYS_PER_PAGE)]:
            id = token(world)
            for actor in pruning.start_keys(world, self.table, self.sender, page, before, id):
                request = _Prune(self, Operation("prune", type, actor.key), id)
                request.pruned = actor.record.pruned
                while request.id:
                    yield request


class _Control(Request):
    """Its result is in the receipt of the control with this `id`."""

    _erasing: tuple[str, str] | None = None  # the actor's, as last read

    def __init__(self, operator: Operator, operation: Operation, id: str = "") -> None:
        self._operator, self.operation, self.id = operator, operation, id

    def send(self, *, resent: bool = False) -> None:
        # Rule: each control has a fresh id, or a second retry of one message would be dropped as a copy.
        # Test: test_a_second_retry_of_one_message_runs_too
        self.id = token(self._operator.world)
        control = Control(self.id, resent=resent, operation=self.operation)
        self._operator.sender.send_control(self.operation.type, self.operation.key, control)

    def sent(self, *, resent: bool = False) -> Request:
        self.send(resent=resent)
        return self

    def result(self) -> Result | None:
        return (done.result or Result()) if (done := self._receipt()) else None

    def give_up(self) -> str:
        return (
            "the request was sent, and may still take effect. It waits behind the key's other messages, or the "
            "stack cannot run it (see inturn logs)"
        )

    @property
    def _key(self) -> items.Key:
        return items.control_key(self.operation.type, self.operation.key, self.id)

    def _receipt(self) -> ControlReceipt | None:
        actor_key = items.actor_key(self.operation.type, self.operation.key)
        found = self._operator.table.read([self._key, actor_key])
        actor = items.load_actor(found[actor_key]) if actor_key in found else None
        self._erasing = actor.erasing if actor else None
        if self._key not in found:
            return None
        done = items.load_control(found[self._key])
        # The items of a commit appear one by one. The caller's next read must show the actor as changed.
        return done if (actor.revision if actor else 0) >= done.revision else None


class _Revival(_Control):
    """Its control has a receipt only after the message's next turn. So it is done when the dead receipt is gone."""

    def result(self) -> Result | None:
        dead_key = items.receipt_key(*self.operation.ref)
        found = self._operator.table.read([dead_key, self._key])
        receipt = items.load_receipt(found[dead_key]).receipt
        if (receipt.status, receipt.turn) != ("dead", self.operation.turn):
            return Result(1)
        # The stack may run other code than this caller, and refuse a skip that the caller's code allows.
        error = items.load_control(found[self._key]).error if self._key in found else ""
        return Result(error=error) if error else None


class _Erase(_Control):
    """It follows an erase that takes several deliveries or controls, and tells of each step."""

    _is_under_way = False
    _progress: tuple[str, str] | None = None

    def send(self, *, resent: bool = False) -> None:
        if not self._is_under_way:
            super().send()

    def result(self) -> Result | None:
        if done := self._receipt():
            self._is_under_way = bool(done.next and done.next.operation)
            self.id = done.next.id if done.next else self.id
            return done.result
        if self._erasing is None or self._erasing[0] != self.id or self._erasing == self._progress:
            return None
        self._is_under_way, self._progress = True, self._erasing
        return Result(1, is_early=True)


class _Prune(_Control):
    """After each result, `id` is that of the key's next control, or empty."""

    pruned = 0  # the last turn that is known to be pruned

    def result(self) -> Result | None:
        if not ((done := self._receipt()) and done.result):
            return None
        self.id = done.next.id if done.next else ""
        count, self.pruned = done.result.count - self.pruned, done.result.count
        return replace(done.result, count=count)
