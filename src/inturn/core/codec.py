"""Typed JSON: a value is stored only if it comes back as what its annotation promises.

The rule is a trial: the value is encoded, loaded and compared. If it does not come back the same, its shape
converts it or says why not, and the result gets the trial. Single values have a shortcut, in `values/quick.py`.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from itertools import chain
from typing import Any

import msgspec

from inturn.core import limits
from inturn.core.errors import DefinitionError, InturnError, InvalidValue
from inturn.core.values import quick
from inturn.core.values.annotations import NoJsonForm, shape_of
from inturn.core.values.containers import Entries
from inturn.core.values.forms import Misfit, canonical, check_same, inside, masked, show, store
from inturn.core.values.shapes import Anything, Data, Source, reachable

__all__ = ["Codec", "canonical", "encode", "masked", "showable", "shown_fields"]

#: `encode(value)` gives JSON bytes, for showing a value and for inturn's own records. It checks nothing, and masks
#: secrets.
encode = show

_encode_natively = msgspec.json.Encoder().encode


class Codec:
    """Encodes and decodes the values of one annotation.

    `what` names them in errors. `field` is their name, if they are one field of arguments or of a state.
    """

    def __init__(self, annotation: Any, what: str, field: str = "") -> None:
        self.what, self._field = what, field
        try:
            self.shape = shape_of(annotation)
        except (TypeError, NameError) as error:
            advice = (
                ". Use str, int, bool, Decimal, float, bytes, dates, UUID, enums, dataclasses, Pydantic models "
                "or msgspec Structs, or lists, sets, tuples and dicts of these"
            )
            raise DefinitionError(
                f"{what} cannot be stored: {error}{advice if isinstance(error, NoJsonForm) else ''}"
            ) from None
        self._has_rules = any(part.has_rules for part in self.shape.parts)
        self._has_decimals = any(part.cls is Decimal for part in self.shape.parts)

    @cached_property
    def _may_be_deep(self) -> bool:
        """Whether the annotation leaves the depth of its values open."""
        return any(
            one in reachable(one.children())
            if one.children()
            else isinstance(one, Anything) or one.is_foreign
            for one in self.shape.parts
        )

    @cached_property
    def _decode_exactly(self) -> Callable[[Data], Any] | None:
        """msgspec's decoder, if `==` can compare all that it makes. An outer dict has its class compared too."""
        bare = self.shape.bare
        parts = reachable(bare.children() if isinstance(bare, Entries) else [bare])
        return self.shape.decode if all(part.has_exact_equality for part in parts) else None

    @cached_property
    def dump(self) -> Callable[[Any], bytes]:
        """Encode a value, or raise InvalidValue if it would not come back the same."""
        return quick.dumper(self.shape, lambda value: self.check(value)[0])

    def check(self, value: Any, is_input: bool = False) -> tuple[bytes, Any]:
        """The JSON of `value` and what comes back of it, or InvalidValue. Validators run only if it `is_input`."""
        if not self._has_rules:
            with suppress(Exception):  # the shape converts the value, or gives a better reason
                return self._trial(value)
        try:
            return self._trial(self.shape.fit(value, is_input))
        except Exception as error:
            raise self.invalid(error) from None

    def _trial(self, value: Any) -> tuple[bytes, Any]:
        data = store(value)
        if self._may_be_deep and data.count(b"[") + data.count(b"{") >= limits.NESTING.most:
            limits.NESTING.check(_depth(msgspec.json.decode(data)) + bool(self._field))
        # Where it can be, the comparison is done in C. `==` takes 1 for Decimal(1), but their JSON differs.
        # Only an infinite Decimal would pass both.
        if (decode := self._decode_exactly) and not (self._has_decimals and b"Infinity" in data):
            kept = decode(data)
            if type(kept) is type(value) and kept == value and store(kept) == data:
                return data, kept
        kept = self.shape.load(data, Source.STORED)
        # Rule: a value is loaded and compared before it is stored, so what is committed comes back.
        # Test: test_a_value_that_only_a_trial_can_judge_is_refused
        check_same(value, kept)
        return data, kept

    def invalid(self, error: Exception) -> InturnError:
        """What to raise for an error that came of checking or reading a value."""
        if isinstance(error, InturnError):
            return error
        if isinstance(error, RecursionError):
            return limits.NESTING.exceeded(math.inf)
        problem = inside(f".{self._field}", Misfit(str(error))) if self._field else error
        return InvalidValue(f"{self.what}: {problem}".encode(errors="backslashreplace").decode())

    def load(self, data: str | Data) -> Any:
        """Decode what `dump` wrote. Raises `msgspec.ValidationError` if it does not fit this annotation."""
        return self.shape.load(data.encode() if isinstance(data, str) else data, Source.STORED)

    @cached_property
    def load_reply(self) -> Callable[[Any], Any]:
        """`load`, but a field that this code does not know is left out. Nothing is written back from a reply."""
        if self.shape.decode and not self.shape.has_records:
            return self.shape.decode
        return lambda text: self.shape.load(text.encode(), Source.REPLY)

    def parse(self, data: Data) -> Any:
        """Decode JSON from outside, and run its validators. Raises `msgspec.MsgspecError`."""
        return self.shape.load(data, Source.INPUT)


def showable(value: Any) -> Any:
    """`value` if msgspec can encode it. If it holds Pydantic's values, the JSON that is shown of it."""
    try:
        _encode_natively(value)
    except TypeError:
        return msgspec.json.decode(show(value))
    return value


def shown_fields(state: object) -> dict[str, Any]:
    """The fields of a state for showing. One that holds stored JSON, as a journal does, has its secrets masked.

    Args:
        state: What `system.state` returned.
    """
    fields: dict[str, Any] = getattr(state, "_derived_fields", dict)() | vars(state)
    for name, value in fields.items():
        if (hidden := masked(text := show(value).decode())) != text:
            fields[name] = msgspec.json.decode(hidden)
    return fields


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [one.values() if type(one) is dict else one for one in level if type(one) in (dict, list)]:
        depth, level = depth + 1, list(chain.from_iterable(level))
    return depth
