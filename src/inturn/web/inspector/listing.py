"""A type's keys for the inspector, with the fields that they can be filtered and sorted by."""

from contextlib import suppress
from typing import Any

from inturn import ActorStatus, InvalidValue, toolkit
from inturn.web.api import reads, shapes
from inturn.web.exchange import Exchange, NoQuery
from inturn.web.extension import extensions_of

JsonObject = dict[str, Any]


def fields(exchange: Exchange, _: NoQuery) -> list[str]:
    """The names that `find` takes. It checks them at once, and reads nothing until it is iterated."""
    exchange.check_type()
    spec, names = toolkit.types_of(exchange.system)[exchange.type], []
    members = (name for name in dir(spec.cls) if not name.startswith("_") and name not in spec.handlers)
    for name in dict.fromkeys([*spec.state.fields, *members, "changed_at"]):
        with suppress(InvalidValue):
            toolkit.find(exchange.system, exchange.type, order_by=name)
            names.append(name)
    return names


def keys(exchange: Exchange, query: shapes.KeysQuery) -> JsonObject:
    """As in the API. Each key also has the value that it is sorted by, which may be a property's."""
    name = query.order_by.removeprefix("-")

    def item(status: ActorStatus, more: JsonObject) -> JsonObject:
        return listed(exchange, status) | {"sorted_by": getattr(status.state, name, more.get(name))}

    return reads.page_of_keys(exchange, query, item)


def listed(exchange: Exchange, status: ActorStatus) -> JsonObject:
    about: JsonObject = reads.as_json(status)
    for extension in extensions_of(exchange):
        about |= extension.about_key(exchange, status)
    return about
