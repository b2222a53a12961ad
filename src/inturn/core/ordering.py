"""The fields that keys can be found by, and their values as bytes that sort as the values do.

Every comparison of `find` is made on these bytes, with an index or without. They are part of the stored format.
No value's bytes are the start of another's, so a key can follow them and settle a tie.
"""

import enum
import inspect
import typing
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from hashlib import blake2s
from typing import Any
from uuid import UUID

import msgspec

from inturn.core import limits
from inturn.core.errors import DefinitionError, InvalidValue, LimitExceeded
from inturn.core.records import as_datetime
from inturn.core.state import StateSpec
from inturn.core.values.annotations import shape_of
from inturn.core.values.forms import Misfit
from inturn.core.values.shapes import Choice, Scalar, Shape, Wrapper
from inturn.core.values.unions import Union

CHANGED_AT = "changed_at"
NONE = b"\x01"
_NUMBER, _TEXT, _DATE, _TIME, _UUID = (bytes([tag]) for tag in range(2, 7))
_ORDERED = (str, int, float, Decimal, date, UUID, enum.Enum, type(None))
_WHAT_CAN = "text, a number, a Decimal, a bool, a date, a datetime, a UUID, an enum or None"
_EPOCH, _MICROSECOND = as_datetime(0), timedelta(microseconds=1)
_INVERTED = bytes(range(255, -1, -1))
_FROM_ONE = bytes([*range(1, 256), 0])  # so that a zero can end the digits


def sortable(value: Any) -> bytes:
    """Equal values have equal bytes, such as 1 and Decimal("1.0"). Raises InvalidValue if it has no order."""
    if value is None:
        return NONE
    if isinstance(value, enum.Enum):
        return sortable(value.value)
    if isinstance(value, str):
        return _TEXT + value.encode(errors="surrogatepass").replace(b"\0", b"\0\1") + b"\0\0"
    if isinstance(value, datetime):
        aware = value.replace(tzinfo=UTC) if value.utcoffset() is None else value
        return _TIME + _signed((aware - _EPOCH) // _MICROSECOND)
    if isinstance(value, int | float | Decimal) and not (number := Decimal(value)).is_nan():
        return _NUMBER + _number(number)
    if isinstance(value, date):
        return _DATE + value.toordinal().to_bytes(4)
    if isinstance(value, UUID):
        return _UUID + value.bytes
    raise InvalidValue(f"{value!r:.80} has no order; a key is found by {_WHAT_CAN}")


def _number(number: Decimal) -> bytes:
    """The sign, the power of ten, and the digits. A negative number has them inverted."""
    if not number:
        return b"\2"
    power = number.adjusted() if number.is_finite() else 2**63 - 1
    digits = bytes(number.as_tuple().digits).rstrip(b"\0").translate(_FROM_ONE)
    size = _signed(power) + digits + b"\0"
    return b"\1" + size.translate(_INVERTED) if number < 0 else b"\3" + size


def _signed(number: int) -> bytes:
    return (number + 2**63).to_bytes(8)


class Field:
    """Something that the keys of a class can be found by. Raises InvalidValue if `name` is no such thing.

    `stored` has the annotations of the class's stored fields.
    """

    def __init__(self, cls: type, stored: dict[str, Any], name: object) -> None:
        properties = {
            each: member
            for base in reversed(cls.__mro__)
            for each, member in vars(base).items()
            if isinstance(member, property | cached_property) and each[0] != "_" and each != "ctx"
        }
        names = dict.fromkeys([*stored, *properties, CHANGED_AT, "key"])
        if not isinstance(name, str) or name not in names:
            raise InvalidValue(f"{cls.__name__} has no field {name!r:.80}; it has {', '.join(names)}")
        self.name, self.title = str.__str__(name), f"{cls.__name__}.{name}"
        #: Whether it is the time of the last change, which the record has and the state does not.
        self.is_of_record = name == CHANGED_AT and name not in stored and name not in properties
        #: Whether a property of the user's works it out, so that it can change while the state does not.
        self.is_computed = False
        annotation = stored.get(name, datetime if self.is_of_record else str)
        if name in properties and name not in stored:
            member = properties[name]
            function = member.fget if isinstance(member, property) else member.func
            self.is_computed = not getattr(function, "__module__", "").startswith("inturn.")
            annotation = _returned_by(function)
        #: The shapes of its values. A property with no annotation has none, and may give any value with an order.
        self._shapes = [] if annotation is inspect.Signature.empty else self._single_values(annotation)

    def _single_values(self, annotation: Any) -> list[Shape]:
        with suppress(TypeError, NameError):
            shapes = [part for part in shape_of(annotation).parts if not isinstance(part, Wrapper | Union)]
            if all(issubclass(cls, _ORDERED) for shape in shapes for cls in _classes(shape)):
                return shapes
        raise InvalidValue(f"keys cannot be found by {self.title}, since it is not {_WHAT_CAN}")

    @property
    def classes(self) -> list[str]:
        """The names of the classes that its stored JSON is read as."""
        return sorted({cls.__name__ for shape in self._shapes for cls in _classes(shape)})

    def checked(self, value: Any) -> Any:
        """A value that a caller compares it with, converted as a message's argument would be."""
        if not self._shapes:
            return value
        classes = {cls for shape in self._shapes for cls in _classes(shape)}
        if value is None and self.is_of_record:
            return None
        if type(value) in (float, Decimal) and int in classes and Decimal(value).is_finite():
            return value
        problems = []
        for shape in sorted(self._shapes, key=lambda shape: (not shape.owns(value), shape.cls is type(None))):
            try:
                value = shape.fit(value, False)
                break
            except (Misfit, msgspec.MsgspecError) as error:
                problems.append(error)
        else:
            raise InvalidValue(f"{self.title} cannot be compared with {value!r:.80}: {problems[0]}")
        if self.is_of_record and value.utcoffset() is None:
            raise self._needs_zone(value)
        return value

    def check_against(self, given: Any, found: Any) -> None:
        """Raise for a mistake in a caller's value that shows only in a value of the store."""
        if isinstance(found, datetime) and found.tzinfo and isinstance(given, datetime) and not given.tzinfo:
            raise self._needs_zone(given)
        if not (self._shapes or given is None or found is None) and sortable(given)[0] != sortable(found)[0]:
            raise InvalidValue(
                f"{self.title} cannot be compared with {given!r:.80}, since it is a {type(found).__name__}. "
                "Give the property a return annotation"
            )

    def parse(self, text: str) -> Any:
        """The value that a command line or a URL gives as text: `null`, `true`, `5`, `paid`, or a time in ISO 8601."""
        readings: list[Any] = [text]
        with suppress(ValueError):
            time = datetime.fromisoformat(text)
            readings.append(time if time.tzinfo else time.replace(tzinfo=UTC))
            if any(shape.cls is datetime for shape in self._shapes):
                readings.reverse()
        with suppress(msgspec.MsgspecError, UnicodeError, RecursionError):
            readings.insert(0, msgspec.json.decode(text, type=bool | int | None))
        if not self._shapes or any(shape.cls is float for shape in self._shapes):
            with suppress(ArithmeticError, ValueError):
                readings.insert(-1, float(text) if self._shapes else Decimal(text))
        for reading in readings:
            with suppress(InvalidValue):
                return self.checked(reading)
        return self.checked(text)

    def _needs_zone(self, value: datetime) -> InvalidValue:
        return InvalidValue(
            f"{self.title} has a time zone, so it cannot be compared with {value}, which has none"
        )


def _returned_by(function: Any) -> Any:
    with suppress(Exception):  # it may name what is imported only for a type checker
        if (annotation := typing.get_type_hints(function)["return"]) is not Any:
            return annotation
    return inspect.Signature.empty


def _classes(shape: Shape) -> list[type]:
    if isinstance(shape, Choice):
        return [type(option) for option in shape.options.values()]
    return [shape.cls if isinstance(shape, Scalar) else object]


class Index:
    """One tuple of a class's `index=`: the fields of `where`, and then that of `order_by`."""

    def __init__(self, state: StateSpec, fields: list[Field]) -> None:
        *self.head, self.last = self.fields = fields
        defaults = state.initial()
        meaning = [(field.name, field.classes, sortable(defaults.get(field.name))) for field in fields]
        # Rule: an index has another name, and is filled again, when a stored state would give other values.
        # Test: test_an_index_is_filled_again_when_old_states_read_differently
        meaning += [("", [str(state.version), *sorted(state.from_history)], b"")]
        #: What the store knows it by.
        self.name = blake2s(repr((state.name, meaning)).encode(), digest_size=8).hexdigest()


def checked_indexes(cls: type, state: StateSpec, given: object) -> tuple[Index, ...]:
    """The indexes of a class, from its `index=`. Raises DefinitionError."""
    example = 'such as [("customer", "changed_at"), ("total",)]'
    if not isinstance(given, list | tuple) or (isinstance(given, tuple) and str in map(type, given)):
        raise DefinitionError(f"index of {state.name} must be a list of tuples of fields, {example}")
    indexes = {}
    try:
        limits.INDEXES.check(len(given))
        for each in given:
            names = (each,) if isinstance(each, str) else each
            if not isinstance(names, list | tuple) or not names:
                raise InvalidValue(f"it must be a list of tuples of fields, {example}")
            if any(str(name).startswith("-") for name in names):
                raise InvalidValue("an index serves both directions, so leave out the `-`")
            fields = [Field(cls, state.fields, name) for name in names]
            for field in fields:
                # Rule: a user's property is not indexed, since its value may change with no turn.
                # Test: test_a_wrong_index_is_refused_at_import
                if field.is_computed:
                    raise InvalidValue(
                        f"{field.title} is a property. Keep its value in a field, and index that"
                    )
                if field.name == "key" or names.count(field.name) > 1:
                    raise InvalidValue(f"leave out `{field.name}`, which the index has already")
            index = Index(state, fields)
            indexes[index.name] = index
    except (InvalidValue, LimitExceeded) as error:
        raise DefinitionError(f"index of {state.name}: {error}") from None
    return tuple(indexes.values())
