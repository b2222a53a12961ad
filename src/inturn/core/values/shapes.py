"""The shape of an annotation, and the shapes of single values."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, get_args, get_origin
from uuid import UUID

import msgspec
from msgspec import Raw

from inturn.core.values.forms import (
    Misfit,
    as_json_values,
    canonical,
    check_finite,
    is_model,
    members,
    plain,
    store,
    with_fixed_offset,
    would_come_back,
)

Data = bytes | Raw


class Source(enum.Enum):
    """Where JSON comes from, which decides how it is read."""

    STORED = "stored"  # an argument or a state: an unknown field is an error, and validators do not run
    REPLY = "reply"  # the same, but an unknown field is left out, since nothing is written back
    OUTBOX = "outbox"  # in the stored form, but kept by the user: validators that convert nothing judge it
    INPUT = "input"  # from outside: an unknown field is an error, and validators run


class Shape:
    """What one annotation allows. Its methods raise `Misfit`."""

    annotation: Any
    #: The class of its values, where there is one.
    cls: type = object
    #: msgspec must not read it, but `read`.
    is_foreign = False
    #: It has named fields, so msgspec would drop one that it does not know.
    is_record = False
    #: It has constraints or validators. Only `fit` runs those, so no value may pass it by.
    has_rules = False
    #: Python's `==` sees all that one of its values could lose in JSON. If so, its trial is quicker.
    has_exact_equality = True
    #: Runs those validators that convert nothing, on one of its values.
    judge: Callable[[Any], None] | None = None

    def __init__(self, annotation: Any) -> None:
        self.annotation = annotation

    def children(self) -> Sequence[Shape]:
        return ()

    def check_definition(self) -> None:
        """Raise TypeError if no value could be stored. It is called once the whole tree is built."""

    def fit(self, value: Any, is_input: bool) -> Any:
        """Convert `value` to this shape, or say why not. Validators run only if it `is_input`."""
        raise NotImplementedError

    def read(self, data: Data, source: Source) -> Any:
        """Read JSON part by part, in Python."""
        raise NotImplementedError

    def load(self, data: Data, source: Source) -> Any:
        """Read JSON, with msgspec alone where that gives the same as `read`."""
        if self.decode and source is not Source.INPUT and source is not Source.OUTBOX:
            value = self.decode(data)
            # Rule: a record that does not encode to the JSON that it came from may have dropped a field.
            # Test: test_a_record_is_read_with_care_inside_a_record
            if not self.has_records or store(value) == bytes(data):
                return value
        return self.read(data, source)

    def owns(self, value: Any) -> bool:
        """Whether `value` has this shape's own class. A union tries such a member first."""
        return type(value) is self.cls

    @property
    def bare(self) -> Shape:
        """This shape without what `Annotated` adds."""
        return self

    @cached_property
    def parts(self) -> list[Shape]:
        """This shape and all the shapes inside it."""
        return reachable([self])

    @cached_property
    def has_records(self) -> bool:
        return any(part.is_record for part in self.parts)

    @cached_property
    def decode(self) -> Callable[[Data], Any] | None:
        """msgspec's decoder, if it has one for all of this shape."""
        if any(part.is_foreign for part in self.parts):
            return None
        try:
            return msgspec.json.Decoder(self.annotation).decode
        except (TypeError, NameError):
            return None


def reachable(shapes: Iterable[Shape]) -> list[Shape]:
    found = list(dict.fromkeys(shapes))
    seen = set(found)
    for shape in found:
        for child in shape.children():
            if child not in seen:
                seen.add(child)
                found.append(child)
    return found


#: While it is set, each `judge` passes over what is in the set. If the flag is true, it adds its value first.
_old_values: ContextVar[tuple[set[tuple[Shape, bytes]], bool]] = ContextVar("inturn_old_values")


def judge_changes(shape: Shape, before: Data | None, after: Data) -> None:
    """Let the validators, at any depth, judge what `after` holds and `before` did not. Raises `Misfit`."""
    old: set[tuple[Shape, bytes]] = set()
    token = _old_values.set((old, True))
    try:
        if before is not None:
            with suppress(Misfit):  # it has the form from before a migration
                shape.load(before, Source.OUTBOX)
        _old_values.set((old, False))
        shape.load(after, Source.OUTBOX)
    finally:
        _old_values.reset(token)


def is_old(shape: Shape, value: Any) -> bool:
    """An old value is not judged again, since a validator may depend on the time."""
    old, is_reading_them = _old_values.get((set(), False))
    entry = shape, canonical(value)
    if is_reading_them:
        old.add(entry)
    return entry in old


class Wrapper(Shape):
    """Another shape under another annotation, such as an alias. Subclasses add checks."""

    inner: Shape

    def children(self) -> Sequence[Shape]:
        return (self.inner,)

    def fit(self, value: Any, is_input: bool) -> Any:
        return self.inner.fit(value, is_input)

    def read(self, data: Data, source: Source) -> Any:
        return self.inner.load(data, source)

    def owns(self, value: Any) -> bool:
        return self.inner.owns(value)

    @property
    def bare(self) -> Shape:
        return self.inner.bare


_BYTES = (bytes, bytearray, memoryview)
# For each class of single value: the other classes that convert to it without losing anything.
SCALARS: dict[type, tuple[type, ...]] = {
    type(None): (),
    bool: (),
    int: (),
    float: (int,),
    str: (),
    Decimal: (int, str),
    **dict.fromkeys(_BYTES, _BYTES),
    **dict.fromkeys((datetime, date, time, timedelta), (str,)),
    UUID: (str, UUID),
}


class Scalar(Shape):
    """One of `SCALARS`, or an enum."""

    def __init__(self, cls: type) -> None:
        self.annotation = self.cls = cls
        self._decode: Callable[[Data], Any] = msgspec.json.Decoder(cls).decode
        self._sources = SCALARS.get(cls, (str, int))
        self.has_exact_equality = cls is not time  # one in a named zone equals one with no zone

    def fit(self, value: Any, is_input: bool) -> Any:
        if type(value) is not self.cls:
            value = plain(value)
        if isinstance(value, float | Decimal):
            check_finite(value)
        if type(value) is not self.cls:
            value = self._convert(value)
        if self.cls is str and not value.isascii():
            encode_any(value)  # it may not be Unicode
        elif isinstance(value, datetime | time) and value.tzinfo:
            return with_fixed_offset(value)
        return value

    def _convert(self, value: Any) -> Any:
        if self.cls is Decimal and type(value) is float:
            raise Misfit(f"a float is not exact; pass Decimal({str(value)!r})")
        kept = self._decode(encode_any(value))
        # Rule: JSON has the same text for many classes, so only a listed conversion is taken.
        # Test: test_text_for_bytes_is_refused
        if not isinstance(value, self._sources):
            raise would_come_back(value, self.cls)
        if self.cls is float and kept != value:
            raise Misfit(f"{value} is too large for a float to hold exactly")
        if self.cls is Decimal:
            check_finite(kept)
        return kept

    def read(self, data: Data, source: Source) -> Any:
        return self._decode(data)


def encode_any(value: Any) -> bytes:
    try:
        return store(value)
    except (TypeError, ValueError) as error:
        raise Misfit(str(error)) from None


class Choice(Shape):
    """A `Literal`."""

    def __init__(self, annotation: Any) -> None:
        self.annotation = annotation
        self.options = {store(option): option for option in literal_options(annotation)}
        self.is_foreign = any(type(one) not in (str, int, bool, type(None)) for one in self.options.values())

    def fit(self, value: Any, is_input: bool) -> Any:
        kept = self.read(encode_any(value), Source.STORED)
        if type(plain(kept)) is not type(plain(value)):
            raise would_come_back(value, type(kept))
        return kept

    def read(self, data: Data, source: Source) -> Any:
        if self.decode:
            return self.decode(data)
        value = msgspec.json.decode(data)
        if store(value) not in self.options:
            raise Misfit(f"Invalid enum value {value!r:.80}")
        return self.options[store(value)]

    def owns(self, value: Any) -> bool:
        return any(type(value) is type(option) and value == option for option in self.options.values())


def literal_options(annotation: Any) -> list[Any]:
    if get_origin(annotation) is not Literal:
        return [annotation]
    return [option for inner in get_args(annotation) for option in literal_options(inner)]


class Anything(Shape):
    """`Any`, or no annotation: plain JSON."""

    has_exact_equality = False

    def fit(self, value: Any, is_input: bool) -> Any:
        return as_json_values(value, self._other, self._other)

    def _other(self, value: Any) -> Any:
        if is_model(type(value)):
            return self.fit(value.root if value.__pydantic_root_model__ else members(value), False)
        encode_any(value)
        raise Misfit(f"this {type(value).__name__} would come back as a str; annotate it")

    def read(self, data: Data, source: Source) -> Any:
        return msgspec.json.decode(data)


class RawJson(Anything):
    """`msgspec.Raw`: JSON that stays encoded."""

    cls = Raw

    def fit(self, value: Any, is_input: bool) -> Any:
        data = value if type(value) is Raw else store(super().fit(value, is_input))
        return self.read(data, Source.STORED)

    def read(self, data: Data, source: Source) -> Any:
        return msgspec.json.decode(data, type=Raw)
