"""The inspector's search for a key or a message's id.

An id belongs to one actor, and no index lists the ids of a whole store. So the search goes through the keys in
order, and asks each one whether it has that id. That finds a message of any age. An id that is spelled otherwise,
or is part of a longer one, is found only by reading histories, which is a search of its own.

One request does a bounded part of the work, and says where the next one starts.
"""

import re
import sys
import time
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any

from msgspec import Meta, Struct
from starlette.exceptions import HTTPException

from inturn import toolkit
from inturn.toolkit import Ref, limits
from inturn.web.exchange import Exchange
from inturn.web.folding import fold
from inturn.web.inspector.listing import listed
from inturn.web.inspector.overview import about_types

JsonObject = dict[str, Any]
Address = tuple[str, str]

# A request ends after this many keys, or with the first batch that ends after this many seconds.
KEYS_SEARCHED, SECONDS = 20_000, 3.0
MATCHES = 50
_BATCH = 200
_WORD = re.compile(r"[^\W_]+")


class SearchQuery(Struct):
    text: Annotated[str, Meta(min_length=1)]
    type: str = ""  # search only this type
    after_type: str = ""
    after_key: str = ""
    after_id: str = ""  # in the history of `after_key`, which is then not finished
    skip: Annotated[int, Meta(ge=0, le=2**31)] = 0  # of the matching keys


def search(exchange: Exchange, query: SearchQuery) -> JsonObject:
    """The keys that contain the text's words, best first, and the messages whose id it is.

    `next` is null only if every key has been searched. `more_keys` counts matching keys that are not listed.
    """
    types = _types(exchange, query)
    # Outer spaces most often come from pasting, but a key or an id may have them.
    spellings = list(dict.fromkeys([query.text.strip() or query.text, query.text]))
    limits.KEY.check_text(spellings[0])
    ids = [text for text in spellings if len(text.encode()) <= limits.ID.most]
    wanted, stop_at = fold(spellings[0]), time.monotonic() + SECONDS
    parts = wanted.split() or [wanted]

    def matching(addresses: list[Address]) -> set[Address]:
        folded = ((address, fold(address[1])) for address in addresses)
        return {address for address, key in folded if all(part in key for part in parts)}

    keys = set() if query.after_type else matching([*_starting_with(exchange, types, spellings[0])])
    messages: list[JsonObject] = []
    searched, last, addresses = 0, None, _addresses(exchange, types, query)
    while batch := list(islice(addresses, _BATCH)):
        keys |= matching(batch)
        refs = [Ref(*address, id) for address in batch for id in ids]
        messages += (receipt.as_dict() for receipt in toolkit.receipts(exchange.system, refs))
        searched += len(batch)
        if searched >= KEYS_SEARCHED or len(messages) >= MATCHES or time.monotonic() > stop_at:
            last = batch[-1] if next(addresses, None) else None
            break
    ranked = sorted((_rank(wanted, fold(key)), type, key) for type, key in keys)[query.skip :]
    return {
        "keys": [
            listed(exchange, exchange.system.describe(type, key)) | {"rank": rank}
            for rank, type, key in ranked[:MATCHES]
        ],
        "more_keys": max(len(ranked) - MATCHES, 0),
        "messages": messages,
        "searched": searched,
        "next": last and {"after_type": last[0], "after_key": last[1]},
    }


def search_histories(exchange: Exchange, query: SearchQuery) -> JsonObject:
    """The messages whose id has the text as a whole part, however it is spelled. `searched` counts turns."""
    is_in = re.compile(rf"(?<![^\W_]){re.escape(fold(query.text.strip()))}(?![^\W_])").search
    messages: list[JsonObject] = []
    searched, stop_at = 0, time.monotonic() + SECONDS

    def histories() -> Iterator[tuple[str, str, str | None]]:
        if query.after_id:
            yield query.after_type, query.after_key, query.after_id
        yield from ((*address, None) for address in _addresses(exchange, _types(exchange, query), query))

    for type, key, after in histories():
        for receipt in exchange.system.history(type, key, after=after):
            searched += 1
            if is_in(fold(receipt.id)):
                messages.append(receipt.as_dict())
            if len(messages) >= MATCHES or time.monotonic() > stop_at:
                place = {"after_type": type, "after_key": key, "after_id": receipt.id}
                return {"messages": messages, "searched": searched, "next": place}
    return {"messages": messages, "searched": searched, "next": None}


def _rank(wanted: str, key: str) -> int:
    """0 for the key itself, 1 if it has all the words whole, 2 if it starts with the text, and 3 for the rest."""
    has_words = {*_WORD.findall(wanted)} <= {*_WORD.findall(key)}
    return [key == wanted, has_words, key.startswith(wanted), True].index(True)


def _types(exchange: Exchange, query: SearchQuery) -> list[str]:
    types = sorted(about["name"] for about in about_types(exchange) if not about["internal"])
    if query.type and query.type not in types:
        raise HTTPException(404, f"there is no actor type {query.type!r}")
    return [query.type] if query.type else types


def _starting_with(exchange: Exchange, types: list[str], text: str) -> Iterator[Address]:
    """Some keys of each type that start with the text or its first word. They are found at once in any store.

    Marks sort before the digits, after them, and after the letters. So these three places have the keys in which the
    word ends there, such as "k1:a" and "k1|a", however many there are of "k10", "k11" and so on.
    """
    word, highest = (text.split() or [text])[0], chr(sys.maxunicode)
    places = {(text, ""), *((word, after) for after in ("", f"{word}9{highest}", f"{word}z{highest}"))}
    for type in types:
        for prefix, after in places:
            if len(after.encode()) <= limits.KEY.most:
                found = exchange.system.keys(type, prefix=prefix, after=after)
                yield from ((type, key) for key in islice(found, 10))


def _addresses(exchange: Exchange, types: list[str], query: SearchQuery) -> Iterator[Address]:
    for type in types:
        if type >= query.after_type:
            after = query.after_key if type == query.after_type else ""
            yield from ((type, key) for key in exchange.system.keys(type, after=after))
