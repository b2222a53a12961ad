"""The shape of a union. Nothing is stored to say which member a value is, so its JSON must show that."""

import itertools
import typing
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from inturn.core.values.forms import Misfit, members, store
from inturn.core.values.records import Record
from inturn.core.values.shapes import Choice, Data, Scalar, Shape, Source, encode_any


class Union(Shape):
    def __init__(self, annotation: Any, options: list[Shape], *, in_model: bool) -> None:
        self.annotation, self.options, self._in_model = annotation, options, in_model
        #: The members other than None.
        self.others = [option for option in options if option.cls is not type(None)]

    def children(self) -> Sequence[Shape]:
        return self.options

    def check_definition(self) -> None:
        bare = [option.bare for option in self.others]
        for one, other in itertools.combinations([each for each in bare if isinstance(each, Record)], 2):
            if one.tag == other.tag and _annotations(one) == _annotations(other):
                raise TypeError(
                    f"{one.cls.__name__} and {other.cls.__name__} have the same fields, so one would come back "
                    'as the other. Give each a field such as `kind: Literal["a"] = "a"`'
                )
        # A model may have any union that Pydantic allows, and each value gets a trial.
        simple = tuple(each.annotation for each in bare if isinstance(each, Scalar | Choice) and each.decode)
        if len(simple) > 1 and not self._in_model:
            msgspec.json.Decoder(typing.Union[simple])  # noqa: UP007

    def fit(self, value: Any, is_input: bool) -> Any:
        owners = [option for option in self.options if option.owns(value)]
        fits = self._fits(owners or self.others, lambda option: option.fit(value, is_input))
        if len(fits) > 1 and (found := members(value)) is not None:
            # A dict may fit several records, if it leaves out fields that have defaults.
            return _only([fit for fit in fits if (members(fit) or {}).keys() == found.keys()] or fits)
        return fits[0]

    def read(self, data: Data, source: Source) -> Any:
        text = bytes(data).strip()
        if text == b"null" and len(self.others) < len(self.options):
            return None
        # An unknown field may be what tells the members apart, so it is left out only as a last resort.
        strict = Source.STORED if source is Source.REPLY and len(self.others) > 1 else source
        try:
            fits = self._fits(self.others, lambda option: option.load(data, strict))
        except Misfit:
            if strict is source:
                raise
            fits = self._fits(self.others, lambda option: option.load(data, source))
        if len(fits) == 1:
            return fits[0]
        if not text.startswith(b"{"):
            return next((fit for fit in fits if encode_any(fit) == text), fits[0])
        keys = msgspec.json.decode(text).keys()
        # The member with exactly these fields wrote it. If there is none, the class has changed since.
        whole = [fit for fit in fits if (members(fit) or {}).keys() == keys]
        return _only([fit for fit in whole if store(fit) == text][:1] or whole or fits)

    def _fits(self, options: list[Shape], attempt: Callable[[Shape], Any]) -> list[Any]:
        fits, errors = [], []
        for option in options:
            try:
                fits.append(attempt(option))
            except Misfit as error:
                errors.append(error)
        if fits:
            return fits
        if len(errors) == 1:
            raise errors[0]
        each = (f"as {_title(option)}: {error!s:.300}" for option, error in zip(options, errors, strict=True))
        raise Misfit(f"it fits no member of its union ({'; '.join(each)})")

    def owns(self, value: Any) -> bool:
        return any(option.owns(value) for option in self.options)


def _annotations(record: Record) -> dict[str, Any]:
    return {name: field.shape.annotation for name, field in record.fields.items()}


def _only(fits: list[Any]) -> Any:
    # Rule: a value that fits two records of a union is never given to one of them by chance.
    # Test: test_a_stored_value_is_never_given_to_one_of_two_records_by_chance
    if len(fits) > 1 and any(type(fit) is not dict for fit in fits):
        names = " and ".join(type(fit).__name__ for fit in fits)
        raise Misfit(f"it fits {names} alike; a field must tell them apart")
    return fits[0]


def _title(shape: Shape) -> str:
    bare = shape.bare
    return str(bare.annotation).removeprefix("typing.") if bare.cls is object else bare.cls.__name__
