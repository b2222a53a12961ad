"""Runs groups of messages so that each group, with all that it causes, ends before the next one starts."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

from msgspec.structs import replace

from inturn.client.following import SECONDS_PER_MESSAGE, SILENT_STORE, Following, explain_wait
from inturn.client.views import Answer
from inturn.client.waiting import Deadline, Waiting, wait
from inturn.core.catalog import Catalog
from inturn.core.engine import Engine, WaveStart
from inturn.core.records import NEW_ACTOR, Envelope, ReceiptRecord, Ref

# What may be outstanding at once. It keeps far below the 120,000 messages at which SQS starves other keys.
CHUNK_MESSAGES = 20_000
CHUNK_BYTES = 16 * 1024 * 1024
_MOST_EXPLAINED = 20  # actors, when the time is up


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
        extra = sum(map(len, offered)) * SECONDS_PER_MESSAGE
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
    failures: dict[Ref, str] = {}
    # Rule: a wave settles with its replayed rows, whose sends may still be on their way.
    # Test: test_a_file_that_is_run_again_waits_for_the_credits_of_its_replayed_rows
    if not start.settled:
        ends: dict[Ref, ReceiptRecord] = {}
        failures = yield from _follow(wave, start, ends, Deadline(engine, timeout))
        start = replace(start, receipts=[ends.get(message.ref) for message in wave])
    answers = []
    for message, receipt, replayed in zip(wave, start.receipts, start.replayed, strict=True):
        failed = failures and message.ref in failures
        answer = None if failed else _answer(catalog, message, receipt, replayed=replayed)
        answers.append(answer or Answer(message.id, "failed", False, failures[message.ref]))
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
    wave: Sequence[Envelope], start: WaveStart, receipts: dict[Ref, ReceiptRecord], deadline: Deadline
) -> Waiting[dict[Ref, str]]:
    """Fill in each message's receipt. Returns why each of those that cannot settle has failed."""
    failures: dict[Ref, str] = {}
    with Following(deadline, in_bulk=True) as following:
        following.add(message.ref for message in wave)
        ended = following.note(start.receipts)
        while ended or following.pending:
            for root, receipt, ending in ended:
                receipts.setdefault(root, receipt)  # a message ends before those that it caused
                if not ending.is_final:
                    failures[root] = ending.text
            yield from following.add_caused([each for each in ended if each[2].is_final])
            if ended := (yield from following.ended()) if following.pending else []:
                deadline.renew()
            else:
                yield from _give_up(following, failures, deadline)
    return failures


def _give_up(following: Following, failures: dict[Ref, str], deadline: Deadline) -> Waiting[None]:
    """Record a failure for the first pending messages that wait for halted or paused actors, and drop them.

    If the time is up, all of them fail.
    """
    reasons: dict[tuple[str, str], str] = {}
    engine, is_over = deadline.engine, deadline.is_over
    for ref in [*following.pending]:
        if ref[:2] not in reasons:
            if not is_over:
                record = (yield from deadline.call(partial(engine.actor, *ref[:2]), None)) or NEW_ACTOR
                if not record.paused and (record.trouble or not record.halted):
                    return
            if is_over and len(reasons) >= _MOST_EXPLAINED:
                reasons[ref[:2]] = "the time is up"
            else:
                reasons[ref[:2]] = yield from deadline.call(partial(explain_wait, engine, ref), SILENT_STORE)
        failures[following.drop(ref)] = f"{ref} has no outcome yet, and may still get one: {reasons[ref[:2]]}"
