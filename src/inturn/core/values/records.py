"""The shapes of values with named fields: dataclasses, attrs classes, Structs, NamedTuples and TypedDicts."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from inturn.core.errors import InturnError
from inturn.core.values.containers import not_a
from inturn.core.values.forms import UNSET_FIELDS, Misfit, inside, members, plain, split, split_array, store
from inturn.core.values.shapes import Data, Shape, Source


class Field(NamedTuple):
    name: str
    shape: Shape
    is_required: bool


class Record(Shape):
    """Each kind of record says which fields it has, and how one is made."""

    is_record = True
    has_exact_equality = False
    #: It is a JSON array, not an object.
    is_positional = False
    #: The name and the value of the entry that tells a Struct from the others of a union.
    tag: tuple[str, Any] | None = None

    def __init__(self, annotation: Any, cls: type) -> None:
        self.annotation, self.cls = annotation, cls
        self.fields: dict[str, Field] = {}  # by their names in JSON; filled later, since one may be recursive
        self.has_post_init = hasattr(cls, "__post_init__")

    def declared(self) -> list[tuple[str, str, bool]]:
        """For each field: its name in JSON, its name in Python, and whether it is required."""
        raise NotImplementedError

    def make(self, values: dict[str, Any]) -> Any:
        """An instance with these fields, and defaults for the others."""
        raise NotImplementedError

    def set(self, instance: Any, name: str, value: Any) -> None:
        object.__setattr__(instance, name, value)

    def children(self) -> Sequence[Shape]:
        return [field.shape for field in self.fields.values()]

    def fit(self, value: Any, is_input: bool) -> Any:
        if self.is_positional and type(value) in (list, tuple):
            found: Mapping[Any, Any] = self._by_place(value, Source.INPUT)
        elif isinstance(value, Mapping) and not self.is_positional:
            found = value
        else:
            return self._fit_instance(value, is_input)
        return self._build(self.convert(found, "fit", is_input), keep=False)

    def _fit_instance(self, value: Any, is_input: bool) -> Any:
        found = value._asdict() if self.is_positional and hasattr(value, "_asdict") else members(value)
        if found is None:
            raise not_a("array" if self.is_positional else "object", value)
        self.check_class(value, found)
        made = self._build(self.convert(found, "fit", is_input), keep=True)
        for name in (
            getattr(value, "__dict__", {}).keys() - found.keys() - getattr(made, "__dict__", {}).keys()
        ):
            is_cache = isinstance(inspect.getattr_static(type(value), name, None), cached_property)
            if not (is_cache or name.startswith("_") or any(name == f.name for f in self.fields.values())):
                raise Misfit(f"`{name}` is not a field of {self.cls.__name__}, so it would be lost")
        return made

    def check_class(self, value: Any, found: Mapping[str, Any]) -> None:
        """Refuse an instance of another class if it would lose a field or its meaning."""
        given, wanted = type(value), self.cls
        if given is wanted:
            return
        change = f"this {given.__name__} would come back as a {wanted.__name__}"
        advice = f"Annotate it as {wanted.__name__} | {given.__name__}"
        # Rule: a subclass with more fields is refused, because its key could never load what was stored.
        # Test: test_a_subclass_with_more_fields_is_refused_with_the_fix
        if lost := [name for name in found if name not in self.fields and (name, found[name]) != self.tag]:
            raise Misfit(f"{change}, without `{lost[0]}`. {advice}")
        if not issubclass(given, wanted):
            # The same name may be the same class, from a module that was imported twice.
            if not (issubclass(wanted, given) or _name_of(given) == _name_of(wanted) or wanted is dict):
                raise Misfit(f"{change}. {advice}")
            return
        for base in given.__mro__[: given.__mro__.index(wanted)]:
            for name in vars(base):
                if not name.startswith(("_", "model_")) and name not in found and hasattr(wanted, name):
                    raise Misfit(f"{change}, which has another `{name}`. {advice}")

    def read(self, data: Data, source: Source) -> Any:
        found: dict[str, Any] = (
            self._by_place(split_array(data), source) if self.is_positional else split(data)
        )
        if source is not Source.INPUT:
            found.pop(UNSET_FIELDS, None)  # from a Pydantic model that this class has replaced
        if self.tag and self.tag[0] in found:
            found[self.tag[0]] = msgspec.json.decode(found[self.tag[0]])
        return self._build(self.convert(found, "load", source), keep=source is not Source.INPUT)

    def _by_place(self, items: Sequence[Any], source: Source) -> dict[str, Any]:
        names = [*(self.tag or ())[:1], *self.fields]
        if len(items) > len(names) and source is not Source.REPLY:
            raise Misfit(f"Expected `array` of at most length {len(names)}, got {len(items)}")
        return dict(zip(names, items, strict=False))

    def convert(self, found: Mapping[Any, Any], method: str, how: Any) -> dict[str, Any]:
        """Give each entry to that method of its field's shape. The results are under the names in Python."""
        if self.tag and store(plain(tag := found.get(self.tag[0], self.tag[1]))) != store(self.tag[1]):
            raise inside(f".{self.tag[0]}", Misfit(f"Invalid value {tag!r:.80}"))
        for name in found:
            # Rule: an unknown field is never dropped from an argument or a state, at any depth.
            # Test: test_an_unknown_field_at_any_depth_of_an_argument_waits[0]
            if name not in self.fields and how is not Source.REPLY and not (self.tag and name == self.tag[0]):
                raise Misfit(f"Object contains unknown field `{plain(name)!s:.80}`")
        for name, field in self.fields.items():
            if field.is_required and name not in found:
                raise Misfit(f"Object missing required field `{name}`")
        values = {}
        for name, field in self._simple_first:
            if name in found:
                try:
                    values[field.name] = getattr(field.shape, method)(found[name], how)
                except Misfit as error:
                    raise inside(f".{name}", error) from None
        if self.cls is dict:
            return {plain(name): values[name] for name in found if name in values}
        return values

    @cached_property
    def _simple_first(self) -> list[tuple[str, Field]]:
        # A union tries each of its records. One that its `Literal` field rules out must fail before it reads
        # the records inside, or the time would double with each level.
        return sorted(self.fields.items(), key=lambda pair: pair[1].shape.has_records)

    def _build(self, values: dict[str, Any], *, keep: bool) -> Any:
        made = run_users_code(self.make, values)
        # Rule: `__post_init__` ran when the value was first made, so it must not change the fields again.
        # Test: test_post_init_changes_a_value_once
        if keep and self.has_post_init:
            for name, value in values.items():
                self.set(made, name, value)
        return made


def _name_of(cls: type) -> str:
    """A class's name without the parameters that Pydantic adds for a generic one."""
    return cls.__name__.partition("[")[0]


def run_users_code(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a constructor or a validator. What it raises means that the value does not fit."""
    try:
        return function(*arguments)
    except (Misfit, RecursionError, InturnError):
        raise
    except Exception as error:
        raise Misfit(str(error) if isinstance(error, TypeError | ValueError) else repr(error)) from None


class Dataclass(Record):
    def declared(self) -> list[tuple[str, str, bool]]:
        for name, field in self.cls.__dataclass_fields__.items():  # type: ignore[attr-defined]
            if field._field_type.name == "_FIELD_INITVAR" and not self.is_foreign:
                raise TypeError(f"{self.cls.__name__}.{name} is an InitVar, which would not be stored")
        return [
            (field.name, field.name, field.default is field.default_factory is dataclasses.MISSING)
            for field in dataclasses.fields(self.cls)
        ]

    def make(self, values: dict[str, Any]) -> Any:
        made: Any = object.__new__(self.cls)
        for field in dataclasses.fields(self.cls):
            self.set(made, field.name, values[field.name] if field.name in values else self.default(field))
        if self.has_post_init:
            made.__post_init__()
        return made

    def default(self, field: Any) -> Any:
        return field.default_factory() if field.default is dataclasses.MISSING else field.default


class AttrsClass(Record):
    def __init__(self, annotation: Any, cls: Any) -> None:
        super().__init__(annotation, cls)
        self._attributes = cls.__attrs_attrs__
        self.has_post_init = True

    def declared(self) -> list[tuple[str, str, bool]]:
        return [(one.name, one.name, repr(one.default) == "NOTHING") for one in self._attributes]

    def make(self, values: dict[str, Any]) -> Any:
        made: Any = object.__new__(self.cls)
        for one in self._attributes:
            if one.name in values:
                self.set(made, one.name, values[one.name])
            else:
                self.set(made, one.name, getattr(one.default, "factory", lambda one=one: one.default)())
        for one in self._attributes:
            if one.validator:
                one.validator(made, one, getattr(made, one.name))
        getattr(made, "__attrs_post_init__", lambda: None)()
        return made


class StructClass(Record):
    def __init__(self, annotation: Any, cls: type[msgspec.Struct]) -> None:
        super().__init__(annotation, cls)
        config = cls.__struct_config__
        self._names = list(zip(cls.__struct_encode_fields__, cls.__struct_fields__, strict=True))
        self.is_positional = config.array_like
        self.tag = None if config.tag_field is None else (config.tag_field, config.tag)
        self.has_exact_equality = cls.__eq__ is msgspec.Struct.__eq__ and not config.dict

    def declared(self) -> list[tuple[str, str, bool]]:
        # The defaults belong to the last fields.
        defaults = self.cls.__struct_defaults__  # type: ignore[attr-defined]
        padded = [msgspec.NODEFAULT] * (len(self._names) - len(defaults)) + list(defaults)
        return [(*names, one is msgspec.NODEFAULT) for names, one in zip(self._names, padded, strict=True)]

    def make(self, values: dict[str, Any]) -> Any:
        return self.cls(**values)

    def set(self, instance: Any, name: str, value: Any) -> None:
        msgspec.structs.force_setattr(instance, name, value)


class NamedTupleClass(Record):
    is_positional = True

    def declared(self) -> list[tuple[str, str, bool]]:
        cls: Any = self.cls
        return [(name, name, name not in cls._field_defaults) for name in cls._fields]

    def make(self, values: dict[str, Any]) -> Any:
        return self.cls(**values)


class TypedDictClass(Record):
    def __init__(self, annotation: Any, cls: Any, required: frozenset[str]) -> None:
        super().__init__(annotation, dict)
        self._declared = [(name, name, name in required) for name in cls.__annotations__]

    def declared(self) -> list[tuple[str, str, bool]]:
        return self._declared

    def make(self, values: dict[str, Any]) -> Any:
        return values
