"""Named values that are stored as one JSON object: a handler's arguments, or an actor's state."""

from collections.abc import Callable, Collection, Mapping
from enum import Enum
from functools import cached_property, partial
from typing import Any

import msgspec
from msgspec import NODEFAULT, UNSET, Raw, Struct
from msgspec.structs import asdict

from inturn.core.added import is_added
from inturn.core.codec import Codec
from inturn.core.errors import DefinitionError, InturnError, InvalidValue
from inturn.core.values import quick
from inturn.core.values.forms import COLLECTIONS, canonical, members, split, store, within
from inturn.core.values.shapes import SCALARS, Source


class Fields:
    """Checks, encodes and decodes the fields together.

    A value that is marked `Added` and equals its default is not in use, and is left out. A state puts it back.

    Args:
        title: The name of the handler or of the actor type.
        what: What errors call the fields as a whole.
        annotations: The fields, in order.
        defaults: The values of the fields that may be missing.
    """

    def __init__(
        self, title: str, what: str, annotations: Mapping[str, Any], defaults: Mapping[str, Any]
    ) -> None:
        self.title, self.what = title, what
        self.codecs = {name: Codec(annotation, what, name) for name, annotation in annotations.items()}
        self.added = [name for name, annotation in annotations.items() if is_added(annotation)]
        for name in self.added:
            if name not in defaults:
                raise DefinitionError(f"`{name}` of {title} is marked Added, so it needs a default")
        #: The JSON of each default. It is None for `msgspec.UNSET`, which is never stored.
        self.defaults = {name: self.encode_default(name, default) for name, default in defaults.items()}
        #: The defaults that cannot be changed in place. All loaded values share them.
        self._shared = {name: one for name in defaults if _is_immutable(one := self.default(name))}

    def encode_default(self, name: str, default: Any) -> bytes | None:
        if type(default).__name__ == "FieldInfo":
            raise DefinitionError(
                f"`{name}` of {self.title} has a Field as its default. Write Annotated[TYPE, Field(...)], "
                "and a plain default if it needs one"
            )
        try:
            return None if default is UNSET else self.codecs[name].check(default)[0]
        except InvalidValue as error:
            raise DefinitionError(f"a default does not fit its annotation in {error}") from None

    def default(self, name: str) -> Any:
        """A new copy of a field's default."""
        data = self.defaults[name]
        return UNSET if data is None else self.codecs[name].load(data)

    @cached_property
    def to_store(self) -> Callable[[dict[str, Any]], dict[str, Any]]:
        """Check the values of all fields, and return those to encode. Give what it raises to `explain`."""
        shared = {name: self._shared[name] for name in self.added if name in self._shared}
        return quick.state_checker(self._for_quick(shared, is_input=False))

    def _for_quick(self, unchecked: Mapping[str, Any], *, is_input: bool) -> list[quick.Field]:
        fields = []
        for name, codec in self.codecs.items():
            left_out = self._left_out_at(name)
            check = partial(_checked, codec, left_out, is_input)
            fields.append(quick.Field(name, codec.shape, check, unchecked.get(name, NODEFAULT), left_out))
        return fields

    def _left_out_at(self, name: str) -> Any:
        """The value at which this field is not stored, or NODEFAULT if it always is."""
        # Rule: an `Added` value that equals its default is not in use, so older code can go on.
        # Test: test_a_default_is_left_out
        if name not in self.added:
            return NODEFAULT
        return self.default(name)

    def explain(self, values: Mapping[str, Any], error: Exception) -> Exception:
        """Find the field that made the encoder raise, such as text that is not Unicode."""
        if isinstance(error, InturnError):
            return error
        for name, codec in self.codecs.items():
            if (value := values.get(name, UNSET)) is not UNSET:
                codec.check(value)
        return InvalidValue(f"{self.what}: {error}")

    @cached_property
    def load(self) -> Callable[[str | bytes], Any]:
        """Decode what was stored, as a Struct. Raises `msgspec.ValidationError` if it does not fit."""
        declared = []
        for name, codec in self.codecs.items():
            annotation = codec.shape.annotation if codec.shape.decode else Raw
            declared.append((name, annotation, self._field_default(name)))
        struct = msgspec.defstruct(self.title, declared, kw_only=True, forbid_unknown_fields=True)
        decode = msgspec.json.Decoder(struct).decode
        shapes = {name: codec.shape for name, codec in self.codecs.items()}
        unsure = [name for name, shape in shapes.items() if shape.has_records or not shape.decode]
        return partial(self._load_carefully, decode, unsure) if unsure else decode

    def _field_default(self, name: str) -> Any:
        if name not in self.defaults:
            return NODEFAULT
        if name in self._shared:
            return self._shared[name]
        if type(default := self.default(name)) in (list, dict, set, tuple) and not default:
            return msgspec.field(default_factory=type(default))
        return msgspec.field(default_factory=partial(self.default, name))

    def _load_carefully(self, decode: Callable[[Any], Any], unsure: list[str], data: str | bytes) -> Any:
        """Read again each field that msgspec left encoded, or from which it may have dropped something."""
        values, stored = decode(data), None
        for name in unsure:
            value = getattr(values, name)
            if value is None or (name in self._containers and type(value) is not Raw and not value):
                continue
            stored = split(data) if stored is None else stored
            if name in stored and (type(value) is Raw or store(value) != bytes(stored[name])):
                setattr(values, name, within(f".{name}", self.codecs[name].load, stored[name]))
        return values

    @cached_property
    def _containers(self) -> frozenset[str]:
        """The lists and dicts. An empty one has lost nothing, unlike an empty TypedDict."""
        bare = {name: codec.shape.bare for name, codec in self.codecs.items()}
        return frozenset(name for name, one in bare.items() if one.cls in (dict, list) and not one.is_record)


def _checked(codec: Codec, left_out: Any, is_input: bool, value: Any) -> Any:
    """The JSON of a value that has passed its trial, or UNSET if it is the same as `left_out`."""
    data, kept = codec.check(value, is_input)
    if type(kept) is not type(left_out):
        return Raw(data)
    if left_out if isinstance(left_out, (*COLLECTIONS, dict)) else members(left_out) is not None:
        # Python's == would take False for 0, and may pass over some of a record's fields.
        kept, left_out = canonical(kept), canonical(left_out)
    return UNSET if kept == left_out else Raw(data)


def _is_immutable(value: Any) -> bool:
    return (
        value is UNSET or isinstance(value, Enum) or (type(value) in SCALARS and type(value) is not bytearray)
    )


class Arguments(Fields):
    """The arguments of a handler.

    An argument that the caller left out is stored with its default, so a message that waits runs with the
    value that it was sent with. A space is put before that value. Any code reads past it, and `left_out`
    can tell from it that a repeated call is the same one, even if the default has changed since.

    Args:
        keywords: The arguments that can only be given by name.
        mark_defaults: Whether to write that space. It is not needed if the defaults will never change.
    """

    def __init__(
        self,
        title: str,
        annotations: Mapping[str, Any],
        defaults: Mapping[str, Any],
        keywords: Collection[str],
        *,
        mark_defaults: bool,
    ) -> None:
        super().__init__(title, f"the arguments of {title}", annotations, defaults)
        mark = b" " if mark_defaults else b""
        #: What stands in a Struct for an argument that was not given. `dump` leaves it alone.
        self.placeholders: dict[str, Any] = {}
        for name, data in self.defaults.items():
            self.placeholders[name] = UNSET if data is None or name in self.added else Raw(mark + data)
        declared = [(name, Any, self.placeholders.get(name, NODEFAULT)) for name in annotations]
        base = msgspec.defstruct("Keywords", [one for one in declared if one[0] in keywords], kw_only=True)
        #: A Struct that is constructed the way that the handler is called.
        self.struct = msgspec.defstruct(
            title, [one for one in declared if one[0] not in keywords], bases=(base,)
        )

    @cached_property
    def dump(self) -> Callable[[Struct], bytes]:
        """Encode a new message's `struct`, which it may change. Validators run. Raises InvalidValue."""
        return quick.arguments_dumper(self._for_quick(self.placeholders, is_input=True), self._explain_given)

    @cached_property
    def _dump_parsed(self) -> Callable[[Struct], bytes]:
        return quick.arguments_dumper(self._for_quick(self.placeholders, is_input=False), self._explain_given)

    def _explain_given(self, values: Struct, error: Exception) -> Exception:
        given = {name: one for name, one in asdict(values).items() if type(one) is not Raw}
        return self.explain(given, error)

    def parse(self, data: str | bytes) -> bytes:
        """Check a JSON object from outside, and return what is stored of it. Raises InvalidValue."""
        try:
            given: dict[str, Any] = split(data)
        except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
            raise InvalidValue(f"{self.what}: {error}") from None
        for name in given:
            if name not in self.codecs:
                raise InvalidValue(f"{self.what}: Object contains unknown field `{name:.80}`")
        for name, codec in self.codecs.items():
            if name in given:
                try:
                    given[name] = codec.parse(given[name])
                except Exception as error:
                    raise codec.invalid(error) from None
            elif name not in self.defaults:
                raise InvalidValue(f"{self.what}: Object missing required field `{name}`")
        return self._dump_parsed(self.struct(**given))

    def restore(self, stored: str | bytes) -> bytes:
        """`parse` for arguments in their stored form, which a column of JSON may have spaced and sorted."""
        try:
            values = self.load(stored)
        except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
            raise InvalidValue(f"{self.what}: {error}") from None
        for name, data in split(stored).items():
            codec = self.codecs[name]
            try:
                setattr(values, name, codec.shape.load(data, Source.OUTBOX))
            except Exception as error:
                raise codec.invalid(error) from None
        return self._dump_parsed(self.struct(**asdict(values)))

    def left_out(self, stored: str) -> set[str]:
        """The arguments that the caller of a stored message did not give."""
        data, at = stored.encode(), 0
        found = split(data)
        names = self.defaults.keys() - found.keys()
        for name, value in found.items():
            at += len(store(name)) + 2  # with the comma or brace before it, and the colon
            if data[at : at + 1] == b" ":
                names.add(name)
                at += 1
            at += len(value)
        return names
