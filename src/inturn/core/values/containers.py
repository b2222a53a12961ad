"""The shapes of lists, sets, tuples and dicts."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import msgspec

from inturn.core.values.forms import COLLECTIONS, Misfit, inside, key_step, members, split, split_array, store
from inturn.core.values.shapes import Anything, Data, Shape, Source, encode_any


def not_a(what: str, value: Any) -> Misfit:
    encode_any(value)  # it says more for a class that has no JSON form at all
    return Misfit(f"Expected `{what}`, got `{'null' if value is None else type(value).__name__}`")


def _each(functions: Iterable[Callable[[Any, Any], Any]], items: Iterable[Any], how: Any) -> list[Any]:
    """Give each item to its function, so that an error names the item's place."""
    done: list[Any] = []
    try:
        for function, item in zip(functions, items, strict=False):
            done.append(function(item, how))
    except Misfit as error:
        raise inside(f"[{len(done)}]", error) from None
    return done


def _elements(value: Any) -> Any:
    if isinstance(value, msgspec.Struct) and value.__struct_config__.array_like:
        return list((members(value) or {}).values())
    if not isinstance(value, COLLECTIONS):
        raise not_a("array", value)
    return value


class Items(Shape):
    """A list, a set, a frozenset, or a tuple of any length."""

    def __init__(self, annotation: Any, cls: type, item: Shape) -> None:
        self.annotation, self.cls, self.item = annotation, cls, item
        self.is_set = cls in (set, frozenset)
        self.has_exact_equality = not self.is_set  # equal sets may be encoded in different orders

    def children(self) -> Sequence[Shape]:
        return (self.item,)

    def check_definition(self) -> None:
        if self.is_set and (cls := self.item.bare.cls).__hash__ is None:
            raise TypeError(f"a set cannot hold a {cls.__name__}, which is not hashable")

    def fit(self, value: Any, is_input: bool) -> Any:
        elements = _elements(value)
        return self._collect(_each([self.item.fit] * len(elements), elements, is_input))

    def read(self, data: Data, source: Source) -> Any:
        elements = split_array(data)
        items = _each([self.item.load] * len(elements), elements, source)
        # A stored list with repeats, which a set has replaced in the class, loses nothing that is still wanted.
        return self._collect(items) if source is Source.INPUT else self.cls(items)

    def _collect(self, items: list[Any]) -> Any:
        try:
            collected = self.cls(items)
        except TypeError as error:
            raise Misfit(f"a set cannot hold this: {error}") from None
        if len(collected) != len(items):
            raise Misfit("two items are equal, so a set would lose one")
        return collected


class FixedTuple(Shape):
    cls = tuple

    def __init__(self, annotation: Any, items: list[Shape]) -> None:
        self.annotation, self.items = annotation, items

    def children(self) -> Sequence[Shape]:
        return self.items

    def fit(self, value: Any, is_input: bool) -> Any:
        if isinstance(value, set | frozenset) and len(value) > 1:
            raise Misfit("a set has no order, so it cannot fill the places of a tuple")
        return tuple(_each((item.fit for item in self.items), self._counted(_elements(value)), is_input))

    def read(self, data: Data, source: Source) -> Any:
        return tuple(_each((item.load for item in self.items), self._counted(split_array(data)), source))

    def _counted(self, elements: Any) -> Any:
        if len(elements) != len(self.items):
            raise Misfit(f"Expected `array` of length {len(self.items)}, got {len(elements)}")
        return elements


class Entries(Shape):
    """A dict."""

    cls = dict
    has_exact_equality = False  # msgspec does not keep the order of an OrderedDict, and `==` does not notice

    def __init__(self, annotation: Any, key: Shape, item: Shape) -> None:
        self.annotation, self.key, self.item = annotation, key, item

    def children(self) -> Sequence[Shape]:
        return self.key, self.item

    def check_definition(self) -> None:
        key = self.key.bare
        if key.is_record or key.cls in (*COLLECTIONS, dict, bool, type(None)):
            raise TypeError(f"the keys of a dict are stored as text, which a {key.cls.__name__} cannot be")

    def fit(self, value: Any, is_input: bool) -> Any:
        if (found := members(value)) is None:
            raise not_a("object", value)
        return self._collect(found, self._fit_key, self.item.fit, is_input)

    def read(self, data: Data, source: Source) -> Any:
        return self._collect(split(data), self._read_key, self.item.load, source)

    def _collect(self, found: Any, key: Callable[..., Any], item: Callable[..., Any], how: Any) -> Any:
        result = {}
        for given, value in found.items():
            try:
                kept = key(given, how)
                # Rule: two keys that become one would lose an entry.
                # Test: test_two_keys_never_become_one
                if kept in result:
                    raise Misfit("this key would replace another one")
                result[kept] = item(value, how)
            except Misfit as error:
                raise inside(key_step(given), error) from None
        return result

    def _fit_key(self, key: Any, is_input: bool) -> Any:
        if type(key) is str and self.key.bare.cls in (int, float):
            key = _number(key)
        kept = self.key.fit(key, is_input)
        if isinstance(self.key, Anything) and type(kept) is not str:
            raise Misfit(f"this {type(key).__name__} would come back as a str; annotate it")
        return kept

    def _read_key(self, key: str, source: Source) -> Any:
        try:
            return self.key.load(store(key), source)
        except Misfit:
            if (number := _number(key)) is key:
                raise
            return self.key.load(store(number), source)


def _number(key: str) -> Any:
    """A key as the number that it spells, or the same text."""
    try:
        return msgspec.json.decode(key, type=int | float)
    except (msgspec.MsgspecError, UnicodeError):
        return key
