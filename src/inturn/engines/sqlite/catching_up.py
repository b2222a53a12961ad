"""The turns of the messages that wait in the file. Keys take them in rotation, each key in its own order."""

from collections import deque
from collections.abc import Iterable

from msgspec import Struct

from inturn.engines.sqlite.cycle import Cycle
from inturn.engines.sqlite.rows import Address, LogEntry
from inturn.engines.sqlite.schedule import PAGE_GROWTH
from inturn.engines.sqlite.state import RunnerState

MAILBOX_ROWS_PER_READ = 20_000


class Page(Struct):
    """The next messages of an actor that is catching up."""

    address: Address
    entries: list[LogEntry | int]  # last first. Of a large message, only the seq has been read
    next_size: int  # 0 if no more messages wait
    has_begun: bool = False


def notice_stored_messages(state: RunnerState, last_seq: int) -> bool:
    """Put the actors of the mailbox's rows beyond the schedule's cursor in line. Returns whether all were read."""
    schedule = state.schedule
    while schedule.cursor < last_seq and not schedule.is_crowded:
        end = last_seq
        if last_seq - schedule.cursor > MAILBOX_ROWS_PER_READ:
            end = state.queries.nth_in_mailbox(schedule.cursor, MAILBOX_ROWS_PER_READ) or last_seq
        for type, key, goes_first in state.queries.actors_in_mailbox(schedule.cursor, end, state.types):
            # One that is behind knows what it waits for, unless this is the revived dead letter that halted it.
            if goes_first or (type, key) not in schedule.behind:
                schedule.ready((type, key))
        schedule.cursor = end
    return schedule.cursor >= last_seq


def read_round(state: RunnerState) -> list[Page]:
    """Read a page for each of the first actors in line. The cycle's queue must have nothing that is in the file."""
    sizes = {
        address: size
        for address, size in state.schedule.take_round()
        if address not in state.running and address[0] in state.types
    }
    found: dict[Address, list[LogEntry | int]] = {}
    for size in set(sizes.values()):
        found |= state.queries.first_messages([address for address in sizes if sizes[address] == size], size)
    state.cache.load(sizes)
    pages = []
    for address, size in sizes.items():
        entries = found.get(address, [])
        pages.append(Page(address, entries[::-1], size * PAGE_GROWTH if len(entries) == size else 0))
    return pages


def run_round(state: RunnerState, cycle: Cycle, pages: Iterable[Page]) -> None:
    """Take one turn of each page, then a second one of each, and so on, until the cycle is full."""
    schedule, rotation = state.schedule, deque(pages)
    while rotation and not cycle.is_full:
        page = rotation.popleft()
        if page.entries:
            page.has_begun = True
            entry = page.entries.pop()
            if isinstance(entry, int):
                (entry,) = state.queries.log_entries([entry])
            if not cycle.take_turn(entry, page.address):
                continue  # the schedule has been told what the actor waits for
        if page.entries:
            # Rule: an actor that has had a turn lets the others have theirs.
            # Test: test_hot_keys_get_equal_shares[quick turns]
            rotation.append(page)
        # Rule: an actor stays behind until it has had all its stored messages.
        # Test: test_a_long_cycle_ends_when_somebody_waits_for_it[quick turns]
        elif page.next_size:
            schedule.go_on(page.address, page.next_size)
        else:
            schedule.behind.discard(page.address)
    # Rule: the actors that a full cycle did not reach stay in line, ahead of those that it did.
    # Test: test_the_keys_that_a_cycle_did_not_reach_come_first_in_the_next[slow turns]
    for page in rotation:
        schedule.go_on(page.address)
    for page in reversed(rotation):
        if not page.has_begun:
            schedule.go_on(page.address, first=True)
