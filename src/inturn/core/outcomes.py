"""How refusals and failures are written into a receipt, and read back."""

import base64
import traceback
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any, Literal

import msgspec
from msgspec import Struct

from inturn.core import limits
from inturn.core.codec import encode
from inturn.core.errors import Erased, InvalidValue, LimitExceeded, Refused
from inturn.core.harmless import harmlessly
from inturn.core.records import Json
from inturn.core.values.forms import Misfit, as_json_values, json_key, keep_exact

Path = list[str | int]


class RefusalRecord(Struct, omit_defaults=True):
    code: str
    details: dict[str, Any] = {}
    # Details have no annotation, so the paths of those that were Decimals are listed.
    decimals: list[Path] = []
    binary: list[Path] = []  # likewise for bytes
    int_keys: list[Path] = []  # the entries whose keys were whole numbers, the deepest first
    # Only for a subclass of `Refused`: "module:name" of it and of its bases, and its own attributes as details.
    classes: list[str] = []
    attributes: "RefusalRecord | None" = None


class FailureRecord(Struct):
    """Why a message became a dead letter, as `receipt.failure` gives it.

    Attributes:
        error: The class and text of the last exception.
        traceback: Its traceback. The middle of a very long one is left out.
        attempts: How many times the message was tried.
        original: Why it had died, if an operator then skipped it or tried to. `error` says how that went.
    """

    error: str
    traceback: str = ""
    attempts: int = 0
    original: "FailureRecord | None" = None


class Outcome(Struct, frozen=True, kw_only=True):
    """How a message ended, as its `then` message reads it in `ctx.outcome`.

    Attributes:
        status: "done", "refused", "dead", "skipped" or "cancelled".
        key: The key that the message was sent to.
        id: The message's id.
        reply: What its handler returned, if it is done.
        refusal: What its handler raised, if it was refused.
        error: What went wrong, if it failed.
    """

    status: Literal["done", "refused", "dead", "skipped", "cancelled"]
    key: str
    id: str
    reply: Any = None
    refusal: Refused | None = None
    error: str | None = None

    @property
    def ok(self) -> bool:
        """Whether the status is "done"."""
        return self.status == "done"


_load_refusal = msgspec.json.Decoder(RefusalRecord).decode
load_failure = msgspec.json.Decoder(FailureRecord).decode


def dump_refusal(refused: Refused) -> Json:
    record = _record_of(limits.CODE.check_text(refused.code), refused.details)
    if type(refused) is not Refused:
        classes = [cls for cls in type(refused).__mro__ if issubclass(cls, Refused) and cls is not Refused]
        record.classes = [f"{cls.__module__}:{cls.__qualname__}" for cls in classes]
        record.attributes = _attributes_of(refused, limits.REPLY.most - len(encode(record)))
    data = encode(record)
    limits.REPLY.check(len(data))
    return data.decode()


def _attributes_of(refused: Refused, room: int) -> RefusalRecord | None:
    """What a subclass has set on itself. What cannot be stored, such as a client's response, stays behind."""
    kept: dict[str, Any] = {}
    record = None
    for name, value in vars(refused).items():
        if name not in ("code", "details", "outcomes") and not name.startswith("__"):
            with suppress(InvalidValue):
                larger = _record_of("", kept | {name: value})
                if len(encode({"attributes": larger})) <= room:
                    record, kept[name] = larger, value
    return record


def _record_of(code: str, details: dict[str, Any]) -> RefusalRecord:
    record = RefusalRecord(code)
    if not details:
        return record
    try:
        record.details = as_json_values(details, keep_exact, _detail_key)
        _list_paths(record, record.details, [])
        _load_refusal(encode(record))
    except LimitExceeded:
        raise
    except (Misfit, TypeError, ValueError, RecursionError) as error:
        raise InvalidValue(f"the details of refusal {record.code!r} cannot be stored: {error}") from None
    return record


class _IntKey(str):
    """The text of a key that was a whole number."""


def _detail_key(key: Any) -> str:
    return _IntKey(key) if type(key) is int else json_key(key)


def _list_paths(record: RefusalRecord, container: Any, path: Path) -> None:
    limits.NESTING.check(len(path))
    for step, member in container.items() if isinstance(container, dict) else enumerate(container):
        if isinstance(member, Decimal):
            record.decimals.append([*path, step])
        elif isinstance(member, bytes | bytearray):
            record.binary.append([*path, step])
        elif isinstance(member, dict | list):
            _list_paths(record, member, [*path, step])
        if type(step) is _IntKey:
            record.int_keys.append([*path, step])


def load_refusal(result: Json) -> Refused:
    record = _load_refusal(result)
    if record == _ERASED:
        return Erased()
    # Rule: a refusal comes back as its own class, so the `except` that undoes something catches it.
    # Test: test_a_refusal_keeps_its_class_for_a_caller_a_then_and_a_workflow
    if cls := next(filter(None, map(_imported_class, record.classes)), None):
        refusal = harmlessly(cls.__new__, cls) or Refused("")  # its `__init__` may take anything
        vars(refusal).update(_details_of(record.attributes) if record.attributes else {})
        vars(refusal).update(code=record.code, details=_details_of(record))
        refusal.args = (record.code,)
        return refusal
    return Refused(record.code, **_details_of(record))


_ERASED = RefusalRecord("erased")


def _imported_class(stored: str) -> type[Refused] | None:
    """The subclass of `Refused` with this name. A stored name never makes Python import anything."""
    module, _, name = stored.partition(":")
    named = [cls for cls in _subclasses(Refused) if cls.__qualname__ == name]
    if len({cls.__module__ for cls in named}) > 1:  # one alone may have moved, or run as `__main__`
        named = [cls for cls in named if cls.__module__ == module]
    return named[-1] if named else None  # the newest, if its module was run again


def _subclasses(cls: type[Refused]) -> Iterator[type[Refused]]:
    for subclass in cls.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


def _details_of(record: RefusalRecord) -> dict[str, Any]:
    for paths, restore in ((record.decimals, Decimal), (record.binary, base64.b64decode)):
        for path in paths:
            holder = _holder(record.details, path)
            holder[path[-1]] = restore(holder[path[-1]])
    for path in record.int_keys:
        holder = _holder(record.details, path)
        holder[int(path[-1])] = holder.pop(path[-1])
    return record.details


def _holder(details: Any, path: Path) -> Any:
    """The list or dict that the last step of a path is in."""
    for step in path[:-1]:
        details = details[step]
    return details


def describe_failure(error: BaseException, attempts: int) -> FailureRecord:
    """The record of an exception. Showing one runs its own methods, so each step has a plainer substitute."""
    # Rule: an exception that cannot be shown is recorded by its class.
    # Test: test_any_error_becomes_a_dead_letter_that_names_its_class[NoNotes]
    summary, whole = harmlessly(_shown, error) or harmlessly(_class_and_frames, error) or ("an exception", "")
    return FailureRecord(_clip(summary, 500), _clip(whole, limits.TRACEBACK_CHARACTERS), attempts)


def _shown(error: BaseException) -> tuple[str, str]:
    summary = str.strip(traceback.format_exception_only(error)[0])
    return summary, "".join(traceback.format_exception(error))


def _class_and_frames(error: BaseException) -> tuple[str, str]:
    summary = f"{type(error).__name__}: <its text could not be made>"
    frames = object.__getattribute__(error, "__traceback__")  # past any `__getattribute__` of its own
    return summary, "".join([*traceback.format_tb(frames), summary])


def _clip(text: str, most: int) -> str:
    """Keep both ends of a long text, and nothing that UTF-8 cannot hold."""
    if len(text) > most:
        text = f"{text[: most // 2]} [...] {text[-most // 2 :]}"
    return text.encode(errors="backslashreplace").decode()
