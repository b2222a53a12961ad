"""What can be said of a value without its annotation: its members, its JSON, and whether two are the same."""

import dataclasses
import functools
import math
import re
import sys
from collections.abc import Callable, Collection, Mapping
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

import msgspec
from msgspec import UNSET, Raw, Struct

# A value that does not fit its annotation. The text ends with the path, in msgspec's way.
Misfit = msgspec.ValidationError

# Two names that stored JSON uses for Pydantic's values. No field can have them, because of the dot.
UNSET_FIELDS = "inturn.unset"  # in a model: the fields that nobody set
SECRET = "inturn.secret"  # the only key of an object that holds a secret's JSON as text

COLLECTIONS = (list, tuple, set, frozenset)
MINUTE = timedelta(minutes=1)

split = msgspec.json.Decoder(dict[str, Raw]).decode
split_array = msgspec.json.Decoder(list[Raw]).decode

_AT = re.compile(r"(.*) - at (`key` in )?`\$(.*)`", re.DOTALL)
_TEXT = r'"(?:[^"\\]|\\.)*+"'
_SECRET_OR_TEXT = re.compile(rf'\{{"inturn\.secret":{_TEXT}\}}|({_TEXT})')
_SIMPLE = frozenset({str, int, bool, float, type(None), bytes, date, UUID})
_PLAIN: dict[type, Callable[[Any], Any]] = {
    str: str.__str__,
    int: int.__int__,
    float: float.__float__,
    Decimal: Decimal,
}


def inside(step: str, error: Misfit) -> Misfit:
    """`error`, which is about a part of a value, with `step` put at the start of its path."""
    found = _AT.fullmatch(str(error))
    problem, of_key, path = found.groups("") if found else (str(error), "", "")
    return Misfit(f"{problem} - at {of_key}`${step}{path}`")


def within(step: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call `function` on a part of a value, so that an error names the path to that part."""
    try:
        return function(*arguments)
    except Misfit as error:
        raise inside(step, error) from None


def would_come_back(given: object, kept: type) -> Misfit:
    return Misfit(f"this {type(given).__name__} would come back as a {kept.__name__}")


def plain(value: Any) -> Any:
    """An enum member's value, or a subclass of text or a number as that text or number. Else `value` itself."""
    if isinstance(value, Enum):
        value = value.value
    if type(value) is not bool:
        for base, convert in _PLAIN.items():
            if isinstance(value, base):
                return convert(value)
    return value


def is_model(cls: type) -> bool:
    """Whether `cls` is a Pydantic 2 model. Nothing here imports Pydantic."""
    return hasattr(cls, "__pydantic_fields_set__")


def is_secret(cls: type) -> bool:
    return hasattr(cls, "get_secret_value") and hasattr(cls, "__get_pydantic_core_schema__")


def members(value: Any) -> Mapping[Any, Any] | None:
    """The entries of a mapping, or a record's fields under the names that they have in JSON. Else None."""
    cls: Any = type(value)
    if (names := _field_names(cls)) is not None:
        return {name: item for name in names if (item := getattr(value, name, UNSET)) is not UNSET}
    if isinstance(value, Struct):
        config = value.__struct_config__
        tag = {} if config.tag is None else {config.tag_field: config.tag}
        pairs = zip(value.__struct_encode_fields__, msgspec.structs.astuple(value), strict=True)
        return tag | {name: item for name, item in pairs if item is not UNSET}
    if isinstance(value, Mapping):
        return value
    if is_model(cls):
        own, extra = vars(value), value.model_extra or {}
        return {name: own[name] for name in cls.__pydantic_fields__ if name in own} | extra
    return None


@functools.lru_cache(maxsize=1024)
def _field_names(cls: Any) -> list[str] | None:
    """Those of a dataclass or an attrs class that is not a mapping."""
    fields = (
        dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else getattr(cls, "__attrs_attrs__", None)
    )
    return None if fields is None or issubclass(cls, Mapping) else [field.name for field in fields]


def _stored_form(value: Any) -> Any:
    """What is stored of a value that msgspec does not know.

    A model's own serializers are not used: they may rename, mask, change or leave out a field.
    """
    cls = type(value)
    if is_model(cls):
        # Rule: a model is stored as the values of its fields, by their names.
        # Test: test_a_model_is_stored_by_its_fields_whatever_its_serializers_say
        fields = dict(members(value) or {})
        if cls.__pydantic_root_model__:
            return fields["root"]
        if unset := fields.keys() - value.__pydantic_fields_set__:
            fields[UNSET_FIELDS] = sorted(unset)
        return fields
    if is_secret(cls):
        return {SECRET: store(value.get_secret_value()).decode()}
    return shown_form(value)


def shown_form(value: Any) -> Any:
    """What people and other services see of a value that msgspec does not know. Secrets are masked."""
    if (simple := plain(value)) is not value:
        return simple
    if "pydantic" in sys.modules and type(value) is not object and (adapter := _adapter(value.__class__)):
        return adapter.dump_python(value, mode="json", by_alias=True, warnings=False)
    raise TypeError(f"Encoding objects of type {type(value).__name__} is unsupported")


@functools.lru_cache(maxsize=1024)
def _adapter(cls: Any) -> Any:
    pydantic = sys.modules["pydantic"]
    try:
        return pydantic.TypeAdapter(cls)
    except pydantic.PydanticUserError:
        return None


store = msgspec.json.Encoder(enc_hook=_stored_form).encode
show = msgspec.json.Encoder(enc_hook=shown_form).encode


def masked(stored: str) -> str:
    """Stored JSON without its secrets, for where it is shown as it is.

    Args:
        stored: The JSON text.
    """
    return _SECRET_OR_TEXT.sub(_mask, stored) if SECRET in stored else stored


def _mask(found: re.Match[str]) -> str:
    if (text := found[1]) is None:
        return '"**********"'
    try:  # text may itself be stored JSON, as in a workflow's journal
        return store(masked(msgspec.json.decode(text))).decode() if SECRET in text else text
    except msgspec.DecodeError:
        return text


def as_json_values(value: Any, other: Callable[[Any], Any], key: Callable[[Any], Any]) -> Any:
    """`value` as lists, dicts, text, finite numbers, booleans and None.

    `other` converts or refuses a part that JSON has no type for, and `key` a dict's key that is not text.
    """
    if value is None or type(value) in (str, int, bool):
        return value
    if (simple := plain(value)) is not value:
        return as_json_values(simple, other, key)
    if type(value) is float:
        check_finite(value)
        return value
    if type(value) is Raw:
        return msgspec.json.decode(value)
    found = None if is_model(type(value)) else members(value)
    if isinstance(value, Struct) and found is not None:
        if value.__struct_config__.array_like:
            value = list(found.values())
        elif value.__struct_config__.omit_defaults:
            found = {name: found[name] for name in split(show(value))}
    if isinstance(value, COLLECTIONS):
        return [within(f"[{at}]", as_json_values, item, other, key) for at, item in enumerate(value)]
    if found is None:
        return other(value)
    result = {}
    for name, item in found.items():
        step, name = key_step(name), plain(name)
        name = name if type(name) is str else within(step, key, name)
        if name in result:
            raise inside(step, Misfit("this key would replace another one"))
        result[name] = within(step, as_json_values, item, other, key)
    return result


def keep_exact(value: Any) -> Any:
    """For `as_json_values`: keep a part in its own class, unless its JSON would have another meaning."""
    if isinstance(value, Decimal):
        check_finite(value)
    elif is_model(type(value)):
        as_json_values(members(value), keep_exact, json_key)  # Pydantic would write NaN as null
    return with_fixed_offset(value) if isinstance(value, datetime | time) and value.tzinfo else value


def json_key(key: Any) -> str:
    """For `as_json_values`: the text that a dict's key is in JSON."""
    try:
        return next(iter(split(store({keep_exact(key): None}))))
    except TypeError as error:
        raise Misfit(str(error)) from None


def with_fixed_offset(value: datetime | time) -> datetime | time:
    """An aware value as JSON can hold it: with an offset of whole minutes in place of its zone."""
    offset = value.utcoffset()
    if offset is None:
        raise Misfit(
            f"a time in the zone {value.tzinfo} has no fixed offset, so it would lose its zone. "
            "Keep the time and the zone's name apart"
        )
    if not offset % MINUTE:
        return value.replace(tzinfo=timezone(offset))
    if isinstance(value, datetime):
        return value.astimezone(UTC)  # before about 1970, some zones had offsets with seconds
    raise Misfit("the offset of a time must be whole minutes")


def key_step(key: object) -> str:
    """The part of a path that names a dict's entry."""
    return f".{plain(key)}" if isinstance(key, str) and key.isidentifier() else f"[{key!r:.40}]"


def check_finite(number: float | Decimal) -> None:
    if not (number.is_finite() if isinstance(number, Decimal) else math.isfinite(number)):
        raise Misfit(f"{number} is not a finite number")


def check_same(given: Any, kept: Any) -> None:
    """Raise unless `kept`, which was read from the JSON of `given`, has the same types and values."""
    cls = type(given)
    if cls is not type(kept):
        raise would_come_back(given, type(kept))
    if cls in _SIMPLE:
        is_same = given == kept
    elif cls is Decimal:
        is_same = given.is_finite() and given == kept
    elif (names := _field_names(given.__class__)) and list(own := getattr(given, "__dict__", {})) == names:
        is_same = _same_members(own, vars(kept))  # the usual record, which has its fields and nothing else
    elif cls is datetime or cls is time:
        is_same = given == kept and (given.tzinfo is None) is (kept.tzinfo is None)
    elif cls is set or cls is frozenset:
        if (classes := set(map(type, given))) <= _SIMPLE:
            is_same = given == kept and classes == set(map(type, kept))
        else:
            is_same = _same_items(sorted(given, key=canonical), sorted(kept, key=canonical))
    elif cls is dict:
        is_same = given.keys() == kept.keys() and _same_members(given, kept)
        is_same = is_same and (set(map(type, kept)) == {str} or _same_items(given, kept))  # the keys' classes
    elif isinstance(given, list | tuple):
        is_same = _same_items(given, kept) and _has_nothing_else(given, kept)
    elif (before := members(given)) is not None and (after := members(kept)) is not None:
        is_same = (
            before.keys() == after.keys() and _same_members(before, after) and _has_nothing_else(given, kept)
        )
    else:
        is_same = given == kept
    if not is_same:
        raise Misfit(f"this {cls.__name__} would come back changed")


def _same_items(given: Collection[Any], kept: Collection[Any]) -> bool:
    if len(given) != len(kept):
        return False
    for at, (one, other) in enumerate(zip(given, kept, strict=True)):
        try:
            check_same(one, other)
        except Misfit as error:
            raise inside(f"[{at}]", error) from None
    return True


def _same_members(given: Mapping[Any, Any], kept: Mapping[Any, Any]) -> bool:
    for name, item in given.items():
        try:
            check_same(item, kept[name])
        except Misfit as error:
            raise inside(key_step(name), error) from None
    return True


def _has_nothing_else(given: Any, kept: Any) -> bool:
    """Whether `given` has no attribute, besides its fields, that `kept` has lost."""
    if not hasattr(given, "__dict__"):
        return True
    private = "__pydantic_private__"
    return vars(given).keys() <= vars(kept).keys() and getattr(given, private, 0) == getattr(kept, private, 0)


def canonical(value: Any, *, with_made_defaults: bool = False) -> bytes:
    """Bytes that are equal exactly when two decoded values are: 10 is 10.00, and sets have no order.

    `with_made_defaults` also counts what the `default_factory` of a model's field has made.
    """

    def comparable(item: Any) -> Any:
        if isinstance(item, Decimal | float) and math.isfinite(item if isinstance(item, float) else 0):
            sign, digits, exponent = Decimal(item).as_tuple()
            text = "".join(map(str, digits))
            if isinstance(item, float) and item.is_integer():
                return int(item)
            figures = text.rstrip("0")
            return [sign, figures, int(exponent) + len(text) - len(figures)] if figures else 0
        if isinstance(item, datetime) and item.tzinfo:
            return item - datetime(1970, 1, 1, tzinfo=UTC)
        if isinstance(item, set | frozenset):
            return sorted(canonical(one, with_made_defaults=with_made_defaults) for one in item)
        if isinstance(item, list | tuple):
            return [comparable(element) for element in item]
        if (found := members(item)) is None:
            return item
        if is_model(type(item)):
            # A default that nobody set may differ each time, as a new UUID does. A list or a record counts
            # all the same, because it may have been changed in place.
            found = {
                name: member
                for name, member in found.items()
                if name in item.model_fields_set
                or (member and _can_change(member))
                or (member and with_made_defaults and item.__pydantic_fields__[name].default_factory)
            }
        return {canonical(name).decode(): comparable(member) for name, member in found.items()}

    return msgspec.json.encode(comparable(value), enc_hook=_stored_form, order="sorted")


def _can_change(value: Any) -> bool:
    return isinstance(value, list | set) or members(value) is not None
