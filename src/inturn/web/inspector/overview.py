"""The App as every page of the inspector gets it, and the store's turns over time."""

import inspect
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from inturn import Signal, Workflow, toolkit
from inturn.toolkit import ActorSpec
from inturn.web.api.openapi import public_handlers
from inturn.web.exchange import Exchange, NoQuery
from inturn.web.extension import Extension, extensions_of
from inturn.web.serving.guard import READ_ONLY

JsonObject = dict[str, Any]

# For each period, how many spans it has and how many seconds each lasts.
_PERIODS = {"hour": (60, 60), "day": (48, 1800), "month": (30, 86400)}


class ActivityQuery(Struct):
    period: Literal["hour", "day", "month"] = "hour"
    offset: Annotated[int, Meta(ge=-1440, le=1440)] = 0  # minutes by which the reader's clock is ahead of UTC


def app(exchange: Exchange, _: NoQuery) -> JsonObject:
    folders = [extension.pages for extension in extensions_of(exchange) if extension.pages]
    about = {
        "read_only": exchange.request.scope.get(READ_ONLY, False),
        "sees_waiting": toolkit.sees_waiting_mail(exchange.system),
        "types": about_types(exchange),
        "extensions": [
            {"name": name, "has_style": (folder / "style.css").exists()} for name, folder in folders
        ],
    }
    for extension in extensions_of(exchange):
        about |= extension.about_app()
    return about


def activity(exchange: Exchange, query: ActivityQuery) -> JsonObject | None:
    spans, seconds = _PERIODS[query.period]
    step, now = timedelta(seconds=seconds), exchange.system.now
    a_midnight = datetime(2000, 1, 1, tzinfo=UTC) - timedelta(minutes=query.offset)
    end = now + step - (now - a_midnight) % step
    if (found := toolkit.activity(exchange.system, end - spans * step, step, spans)) is None:
        return None
    return {
        "keys": found.keys,
        "spans": [{"at": at, "turns": turns} for at, turns in found.turns.items()],
        "sampled": found.sampled,
    }


def about_types(exchange: Exchange) -> list[JsonObject]:
    return [_about(actor, extensions_of(exchange)) for actor in toolkit.types_of(exchange.system).values()]


def _about(actor: ActorSpec, extensions: Iterable[Extension]) -> JsonObject:
    about = {
        "name": actor.name,
        "about": inspect.cleandoc(actor.cls.__doc__ or "").partition("\n\n")[0],
        "kind": "workflow" if issubclass(actor.cls, Workflow) else "",
        "fields": list(actor.state.fields),
        "hidden": [],
        "internal": False,
        "erasable": actor.erasable,
        "public": [spec.name for spec in public_handlers(actor)],
        "signals": [
            name
            for name in actor.handlers
            if isinstance(inspect.getattr_static(actor.cls, name, None), Signal)
        ],
        "unskippable": [name for name, spec in actor.handlers.items() if not spec.options.skippable],
    }
    for extension in extensions:
        about |= extension.about_type(actor.cls)
    return about
