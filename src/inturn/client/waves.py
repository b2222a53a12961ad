"""Runs groups of messages so that each group, with all that it causes, ends before the next one starts."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

from inturn.client.operations import without_pruned
from inturn.client.ticket import SILENT_STORE, explain_wait
from inturn.client.views import Answer
from inturn.client.waiting import Deadline, Waiting, wait
from inturn.core.catalog import Catalog
from inturn.core.endings import caused, ending_of
from inturn.core.engine import Engine, WaveStart
from inturn.core.records import NEW_ACTOR, Envelope, ReceiptRecord, Ref

# What may be outstanding at once. It keeps far below the 120,000 messages at which SQS starves other keys.
CHUNK_MESSAGES = 20_000
CHUNK_BYTES = 16 * 1024 * 1024
_HALT_CHECK_SECONDS = 1.0
_SMALLEST_POLL = 16  # receipts
_MOST_EXPLAINED = 20  # actors, when the time is up
# Accepting or reading many messages is progress too, so such a call gets this much more time for each.
_SECONDS_PER_MESSAGE = 0.005

# A message's place in its wave; that message, or one that it caused; and whether it is the message itself.
_Pending = tuple[int, Ref, bool]


def take_chunk(messages: Iterator[Envelope], chunk: list[Envelope], most: int = CHUNK_MESSAGES) -> int:
    """Move a bounded number of messages into `chunk`, and return their size."""
    size = 0
    for message in islice(messages, most):
        chunk.append(message)
        size += len(message.args)
        if size >= CHUNK_BYTES:
            break
    return size


def run_waves(
    engine: Engine, catalog: Catalog, waves: Iterable[Iterator[Envelope]], timeout: float | None
) -> Iterator[Answer]:
    pieces = _pieces(waves)
    held: list[tuple[list[Envelope], int]] = []
    reach = 1  # how many waves to offer: it doubles while the engine settles all that it is given
    while True:
        count, size = sum(len(wave) for wave, _ in held), sum(size for _, size in held)
        while (
            len(held) < reach
            and count < CHUNK_MESSAGES
            and size < CHUNK_BYTES
            and (piece := next(pieces, None))
        ):
            held.append(piece)
            count, size = count + len(piece[0]), size + piece[1]
        if not held:
            return
        offered = [wave for wave, _ in held[:reach]]
        extra = sum(map(len, offered)) * _SECONDS_PER_MESSAGE
        starting = Deadline(engine, timeout).call(partial(engine.start_waves, offered), None, extra=extra)
        if not (starts := wait(engine, starting)):
            for message in chain.from_iterable(offered):
                reason = f"the store did not confirm {message.ref} in time, and it may still run"
                yield Answer(message.id, "failed", False, reason)
            return
        for (wave, _), start in zip(held, starts, strict=False):
            answers = wait(engine, _settle(engine, catalog, wave, start, timeout))
            yield from answers
            if not start.settled and any(answer.status == "failed" for answer in answers):
                return
        del held[: len(starts)]
        reach = min(reach * 2, CHUNK_MESSAGES) if starts[-1].settled else 1


def recall(engine: Engine, catalog: Catalog, messages: Iterator[Envelope]) -> Iterator[Answer | None]:
    for piece, _ in _pieces([messages]):
        for message, receipt in zip(piece, engine.receipts([message.ref for message in piece]), strict=True):
            had_turn = receipt is not None and receipt.status != "waiting"
            yield _answer(catalog, message, receipt, replayed=True) if had_turn else None


def _pieces(waves: Iterable[Iterator[Envelope]]) -> Iterator[tuple[list[Envelope], int]]:
    """The waves with their sizes. A large one comes as several, which changes nothing but the waiting."""
    for wave in waves:
        piece: list[Envelope] = []
        while size := take_chunk(wave, piece):
            yield piece, size
            piece = []


def _settle(
    engine: Engine, catalog: Catalog, wave: Sequence[Envelope], start: WaveStart, timeout: float | None
) -> Waiting[list[Answer]]:
    receipts = list(start.receipts)
    failures: dict[int, str] = {}
    # Rule: a wave settles with its replayed rows, whose sends may still be on their way.
    # Test: test_a_file_that_is_run_again_waits_for_the_credits_of_its_replayed_rows
    if not start.settled:
        yield from _follow(engine, wave, receipts, failures, Deadline(engine, timeout))
    answers = []
    for index, (message, receipt, replayed) in enumerate(zip(wave, receipts, start.replayed, strict=True)):
        answer = None if index in failures else _answer(catalog, message, receipt, replayed=replayed)
        answers.append(answer or Answer(message.id, "failed", False, failures[index]))
    return answers


def _answer(
    catalog: Catalog, message: Envelope, receipt: ReceiptRecord | None, *, replayed: bool
) -> Answer | None:
    ending = catalog.ending(receipt, message)
    if ending is None:
        return None
    if ending.status == "done":
        return Answer(message.id, "done", replayed)
    if ending.status == "conflict":
        return Answer(message.id, "conflict", False, ending.text)
    if ending.is_final:
        return Answer(message.id, "refused", replayed, ending.code)
    return Answer(message.id, "failed", False, ending.text)


def _follow(
    engine: Engine,
    wave: Sequence[Envelope],
    receipts: list[ReceiptRecord | None],
    failures: dict[int, str],
    deadline: Deadline,
) -> Waiting[None]:
    """Fill in each message's receipt, and a failure for those that cannot settle.

    Each poll reads only the first few pending messages, and twice as many if all of those have ended. So a slow
    wave is not read whole again and again. Everything is read only when the first ones have stopped moving.
    """

    def still_open(entries: list[_Pending], found: Sequence[ReceiptRecord | None]) -> Waiting[list[_Pending]]:
        left: list[_Pending] = []
        for (index, ref, is_root), record in zip(entries, found, strict=True):
            if is_root:
                receipts[index] = record
            if not (record and (ending := ending_of(ref, record.status, record.result))):
                left.append((index, ref, is_root))
            elif not ending.is_final:
                failures[index] = ending.text
            else:
                sends = caused((yield from without_pruned(engine, record, deadline)))
                left += [(index, sent, False) for sent in sends]
        return left

    pending = yield from still_open(
        [(index, message.ref, True) for index, message in enumerate(wave)], list(receipts)
    )
    reach = _SMALLEST_POLL
    while pending:
        stalled = deadline.is_over or deadline.waited >= _HALT_CHECK_SECONDS
        polled = pending[: len(pending) if stalled else reach]
        read = partial(engine.receipts, [ref for _, ref, _ in polled])
        found = yield from deadline.call(read, None, extra=len(polled) * _SECONDS_PER_MESSAGE)
        left = (yield from still_open(polled, found)) if found else polled
        pending[: len(polled)] = left
        if left != polled:
            deadline.renew()
        elif stalled:
            pending = yield from _give_up(engine, pending, failures, deadline)
        if set(polled).isdisjoint(left):
            reach *= 2
        elif pending:
            reach = _SMALLEST_POLL
            yield from deadline.pause()


def _give_up(
    engine: Engine, pending: list[_Pending], failures: dict[int, str], deadline: Deadline
) -> Waiting[list[_Pending]]:
    """Record a failure for the first pending messages that wait for halted or paused actors, and return the rest.

    If the time is up, all of them fail.
    """
    reasons: dict[tuple[str, str], str] = {}
    is_over = deadline.is_over
    for position, (index, ref, _) in enumerate(pending):
        if ref[:2] not in reasons:
            if not is_over:
                record = (yield from deadline.call(partial(engine.actor, *ref[:2]), None)) or NEW_ACTOR
                if not record.paused and (record.trouble or not record.halted):
                    return pending[position:]
            if is_over and len(reasons) >= _MOST_EXPLAINED:
                reasons[ref[:2]] = "the time is up"
            else:
                reasons[ref[:2]] = yield from deadline.call(partial(explain_wait, engine, ref), SILENT_STORE)
        failures[index] = f"{ref} has no outcome yet, and may still get one: {reasons[ref[:2]]}"
    return []
