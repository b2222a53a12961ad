"""Typed JSON: a value is stored only if it comes back as what its annotation promises.

Most values have exactly their annotated types. A generated test sees that, and they are encoded at once. Any
other value is converted by its shape, or refused. If the result still does not pass the test, it gets a
trial: it is encoded, loaded and compared.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import msgspec

from inturn.core import limits
from inturn.core.errors import DefinitionError, InturnError, InvalidValue
from inturn.core.values.annotations import NoJsonForm, shape_of
from inturn.core.values.code import Code
from inturn.core.values.forms import Misfit, canonical, check_same, inside, masked, show, store
from inturn.core.values.shapes import Data, Source, reachable

__all__ = ["Codec", "canonical", "encode", "masked", "showable", "shown_fields"]

# JSON for inturn's own records, and for showing users' values. It checks nothing, and masks secrets.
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

    @cached_property
    def needs_trial(self) -> bool:
        """Whether even a value that passes the test may be too deep, or may fail to load."""
        parts = self.shape.parts
        return any(part.needs_trial or part in reachable(part.children()) for part in parts)

    def test(self, v: str, code: Code) -> str:
        """An expression that is true only if `v` can be encoded with no further check."""
        return "False" if self.needs_trial else self.shape.test(v, code)

    @cached_property
    def dump(self) -> Callable[[Any], bytes]:
        """Encode a value, or raise InvalidValue if it would not come back the same."""
        code = Code(is_input=False)
        return code.function(
            [
                "try:",
                f"    if {self.test('v', code)}: return {code.name(store)}(v)",
                "except Exception: pass",
                f"return {code.name(self._dump_slowly)}(v)",
            ]
        )

    def _dump_slowly(self, value: Any) -> bytes:
        try:
            return store(self.fit(value))
        except UnicodeEncodeError:
            return store(self.fit(value, thoroughly=True))

    def fit(self, value: Any, is_input: bool = False, *, thoroughly: bool = False) -> Any:
        """`value` as it will come back, or raise InvalidValue. Validators run only if it `is_input`.

        The test does not look inside text. So after a failure to encode, call this `thoroughly` for the path.
        """
        try:
            if self.needs_trial and not thoroughly and self._passes_quick_trial(value, is_input):
                return value
            value = self.shape.fit(value, is_input)
            # Rule: a value that is not sure to come back gets a trial, so what is committed can be loaded.
            # Test: test_a_value_that_only_a_trial_can_judge_is_refused
            if thoroughly or self.needs_trial or not self._is_exact(value):
                data = self._encode(value)
                check_same(value, self.shape.load(data, Source.STORED))
            return value
        except Exception as error:
            raise self.invalid(error) from None

    def _passes_quick_trial(self, value: Any, is_input: bool) -> bool:
        try:
            if not (self._is_exact_input if is_input else self._is_exact)(value):
                return False
            data = self._encode(value)
            return store(self.shape.load(data, Source.STORED)) == data
        except Exception:
            return False

    def _encode(self, value: Any) -> bytes:
        data = store(value)
        if data.count(b"[") + data.count(b"{") >= limits.NESTING.most:
            limits.NESTING.check(_depth(msgspec.json.decode(data)) + bool(self._field))
        return data

    @cached_property
    def _is_exact(self) -> Callable[[Any], Any]:
        code = Code(is_input=False)
        return code.function([f"return {self.shape.test('v', code)}"])

    @cached_property
    def _is_exact_input(self) -> Callable[[Any], Any]:
        code = Code(is_input=True)
        return code.function([f"return {self.shape.test('v', code)}"])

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
    """The fields of a state for showing. One that holds stored JSON, as a journal does, has its secrets masked."""
    fields = dict(vars(state))
    for name, value in fields.items():
        if (hidden := masked(text := show(value).decode())) != text:
            fields[name] = msgspec.json.decode(hidden)
    return fields


def _depth(value: Any) -> int:
    if isinstance(value, dict | list):
        return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)
    return 0
