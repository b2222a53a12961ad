"""Whether the function asks, in a replay, for the same message as the first time.

The journal has no room for whole messages, so it keeps two checksums of each. The first is of the encoded
message, and is quick. It may differ although the message is the same: a set has another order in another
process, or the handler has a new argument with a default. Only then is the second compared, which is of the values.
"""

import inspect
import struct
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any
from zlib import crc32

from inturn.core.catalog import Catalog
from inturn.core.codec import canonical
from inturn.core.handlers import Message
from inturn.core.records import Envelope

_KEY_CHARACTERS = 40
_PAIR = struct.Struct("<II")


def name_of(message: Message[Any]) -> str:
    return f"{message.type}.{message.handler} {message.key[:_KEY_CHARACTERS]}"


def checksums(catalog: Catalog, message: Message[Any]) -> tuple[int, int]:
    return _of_text(message), _of_values(catalog, message)[0]


def is_same(catalog: Catalog, message: Message[Any], stored: tuple[int, int]) -> bool:
    return stored[0] == _of_text(message) or stored[1] in _of_values(catalog, message)


def pack(catalog: Catalog, messages: Iterable[Message[Any]]) -> bytes:
    return b"".join(_PAIR.pack(*checksums(catalog, message)) for message in messages)


def unpack(packed: bytes) -> Iterator[tuple[int, int]]:
    return _PAIR.iter_unpack(packed)


def _of_text(message: Message[Any]) -> int:
    return crc32(f"{message.type} {message.handler} {message._args} {message.key}".encode())


def _of_values(catalog: Catalog, message: Message[Any]) -> list[int]:
    """One for each name that the handler has had, today's first. Arguments at their defaults are left out."""
    spec = catalog.types.get(message.type)
    handler = spec.handlers.get(message.handler) if spec else None
    defaults = _defaults(handler.function) if handler else {}
    args = catalog.arguments(Envelope(message.type, message.key, message.handler, message._args, 0))
    given = {name: value for name, value in args.items() if name not in defaults or defaults[name] != value}
    # A model that makes its own id has another one in each replay, while its receiver keeps the first.
    start = crc32(canonical([message.type, message.key, given], with_made_defaults=True))
    return [
        crc32(name.encode(), start)
        for name in (message.handler, *(handler.options.aliases if handler else ()))
    ]


@cache
def _defaults(function: Callable[..., Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters.values()
    return {each.name: each.default for each in parameters if each.default is not each.empty}
