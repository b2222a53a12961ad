"""Actor types and messages, as they are typed on a command line."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import msgspec

from inturn.app import App, catalog_of
from inturn.client.internal import Internals
from inturn.core.errors import InvalidValue, NotUnderstood
from inturn.core.handlers import HandlerSpec, Message

if TYPE_CHECKING:
    from inturn import System

_NAME_YOUR_APP = "Name your own app with --app MODULE:APP"


def known_type(system: System, type: str, key: str) -> str:
    """`type`, unless neither the app nor the store knows it, as after a typing mistake."""
    try:
        Internals(system).actor_type(type)
    except NotUnderstood as error:
        actor = system.describe(type, key)
        if not (actor.turns or actor.why_waiting):
            raise InvalidValue(f"{error}. {_NAME_YOUR_APP}") from None
    return type


def build_message(app: App, type: str, key: str, handler: str, words: list[str]) -> Message[Any]:
    try:
        spec = catalog_of(app).handler(type, handler)
    except NotUnderstood as error:
        raise InvalidValue(f"{error}{_advice(app, type, key, handler)}") from None
    if len(words) == 1 and words[0].lstrip().startswith("{"):
        return spec.from_json(key, words[0])
    names = spec.args.codecs
    arguments: dict[str, msgspec.Raw] = {}
    for word in words:
        left, equals, text = word.partition("=")
        name = left.removesuffix(":")
        if not equals or name not in names:
            takes = " ".join(f"{name}=..." for name in names) or "no arguments"
            raise InvalidValue(f"{spec.title} takes {takes}, not {word!r:.80}")
        if name in arguments:
            raise InvalidValue(f"`{name}` is given twice")
        arguments[name] = _value(spec, name, text, is_json=left != name)
    return spec.from_json(key, msgspec.json.encode(arguments))


def _advice(app: App, type: str, key: str, handler: str) -> str:
    """How to fix, most likely, a command whose type or handler is unknown."""
    types, form = catalog_of(app).types, ". A message is written TYPE KEY HANDLER NAME=VALUE..."
    if type in types:
        is_shifted = key in types[type].handlers or "=" in handler or handler.startswith("{")
        return form if is_shifted else ""
    return form if type.rpartition(".")[0] in types else f". {_NAME_YOUR_APP}"


def _value(spec: HandlerSpec, name: str, text: str, *, is_json: bool) -> msgspec.Raw:
    """Text is a JSON string where the annotation takes one, so `007` stays a name and `0.1` an exact amount."""
    load = spec.args.codecs[name].parse
    try:
        quoted = msgspec.json.encode(text)
    except UnicodeError:
        raise InvalidValue(f"`{name}` must be valid Unicode, and {text!r:.80} is not") from None
    problems = []
    for reading in [text.encode()] if is_json else [quoted, text.encode()]:
        try:
            load(reading)
        except (msgspec.MsgspecError, RecursionError) as error:
            problems.append(error)
        else:
            return msgspec.Raw(reading)
    # Where the text is JSON, what is wrong with that says more than that it is no string.
    problem = problems[-1] if isinstance(problems[-1], msgspec.ValidationError) else problems[0]
    raise InvalidValue(f"`{name}` of {spec.title} cannot be {text!r:.80}: {problem}")
