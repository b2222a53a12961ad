"""The inspector's search for a key or a message's id.

An id belongs to one actor, and no index lists the ids of a whole store. So the search goes through the keys in
order, and asks each one whether it has that id. That finds a message of any age, on every engine. One request
does a bounded part of the work, and says where the next one starts.
"""

import time
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any

from msgspec import Meta, Struct
from starlette.exceptions import HTTPException

from inturn import toolkit
from inturn.toolkit import Ref, limits
from inturn.web.api import reads
from inturn.web.exchange import Exchange
from inturn.web.inspector.overview import about_types

JsonObject = dict[str, Any]

# A request ends after this many keys, or with the first batch that ends after this many seconds.
KEYS_SEARCHED, SECONDS = 20_000, 3.0
MATCHES = 50
_BATCH = 200


class SearchQuery(Struct):
    text: Annotated[str, Meta(min_length=1)]
    type: str = ""  # search only this type
    after_type: str = ""
    after_key: str = ""


def search(exchange: Exchange, query: SearchQuery) -> JsonObject:
    """The keys that contain the text in any letter case, and the messages whose id it is.

    `next` is null only if every key has been searched. `more_keys` counts matching keys that are not listed.
    """
    types = sorted(about["name"] for about in about_types(exchange) if not about["internal"])
    if query.type:
        if query.type not in types:
            raise HTTPException(404, f"there is no actor type {query.type!r}")
        types = [query.type]
    # Outer spaces most often come from pasting, but a key or an id may have them.
    spellings = list(dict.fromkeys([query.text.strip() or query.text, query.text]))
    limits.KEY.check_text(spellings[0])
    ids = [text for text in spellings if len(text.encode()) <= limits.ID.most]
    wanted, stop_at = spellings[0].casefold(), time.monotonic() + SECONDS

    keys = {} if query.after_type else dict.fromkeys(_starting_with(exchange, types, spellings[0]))
    messages: list[JsonObject] = []
    searched, last, addresses = 0, None, _addresses(exchange, types, query)
    while batch := list(islice(addresses, _BATCH)):
        keys |= dict.fromkeys(address for address in batch if wanted in address[1].casefold())
        refs = [Ref(*address, id) for address in batch for id in ids]
        messages += (receipt.as_dict() for receipt in toolkit.receipts(exchange.system, refs))
        searched += len(batch)
        if searched >= KEYS_SEARCHED or len(messages) >= MATCHES or time.monotonic() > stop_at:
            last = batch[-1] if next(addresses, None) else None
            break
    return {
        "keys": [reads.as_json(exchange.system.describe(*address)) for address in islice(keys, MATCHES)],
        "more_keys": max(len(keys) - MATCHES, 0),
        "messages": messages,
        "searched": searched,
        "next": last and {"after_type": last[0], "after_key": last[1]},
    }


def _starting_with(exchange: Exchange, types: list[str], text: str) -> Iterator[tuple[str, str]]:
    """The first keys of each type with this prefix. They are found at once, however large the store is."""
    for type in types:
        found = exchange.system.describe_all(type, prefix=text, after="")
        yield from ((type, status.key) for status in islice(found, 10))


def _addresses(exchange: Exchange, types: list[str], query: SearchQuery) -> Iterator[tuple[str, str]]:
    for type in types:
        if type >= query.after_type:
            after = query.after_key if type == query.after_type else ""
            yield from ((type, key) for key in exchange.system.keys(type, after=after))
