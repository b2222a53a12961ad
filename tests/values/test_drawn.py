"""Annotations and values drawn from a seed, right and wrong ones. Each is refused, or comes back the same."""

import dataclasses
import datetime as dt
import enum
import random
from collections import Counter
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple, TypedDict
from uuid import UUID
from zoneinfo import ZoneInfo

import annotated_types
import msgspec
import pydantic
import pytest

from inturn import InvalidValue
from inturn.core.codec import Codec
from inturn.core.records import ActorRecord
from tests.values.actors import holder

BERLIN = ZoneInfo("Europe/Berlin")


class Colour(enum.StrEnum):
    RED = "red"


class Text(str): ...


# For each annotation, values that must be stored.
SINGLE = {
    str: ["", "a", "é😀\0", "1", "NaN", '"', Text("b"), Colour.RED],
    int: [0, -1, 2**64, 10**40],
    bool: [True, False],
    float: [0.5, -0.0, 1e300, 3],
    Decimal: [Decimal("0.10"), Decimal("-1E+30"), 7, "2.50"],
    bytes: [b"", b"\xff", b"abc"],
    dt.date: [dt.date.min, dt.date(2030, 1, 2)],
    dt.time: [dt.time(9), dt.time(9, 0, 0, 1, dt.UTC)],
    dt.datetime: [dt.datetime(2030, 1, 2), dt.datetime(2030, 10, 27, 2, 30, fold=1, tzinfo=BERLIN)],
    dt.timedelta: [dt.timedelta(0), dt.timedelta(microseconds=-1)],
    UUID: [UUID(int=5)],
    Colour: [Colour.RED, "red"],
    Literal["a", 1]: ["a", 1],
    Annotated[Decimal, annotated_types.Gt(0)]: [Decimal(1), 2],
    Any: [None, 1, "a", [1.5, {"b": True}], (1, 2)],
}
KEYS = {str: ["a", "1", ""], int: [1, -2], dt.date: [dt.date.min], UUID: [UUID(int=5)], Colour: [Colour.RED]}
ODD = [
    *(value for values in SINGLE.values() for value in values),
    *(float("nan"), float("inf"), Decimal("NaN"), 2**53 + 1, -1, "abcd", "\ud800", object(), int),
    *(dt.time(9, tzinfo=BERLIN), [], {}, [1, 1], {1: 1, "1": 2}, {"zz": 1}, {1, 2}, {(1,): 1}),
]


def draw(rng, depth):
    """An annotation, and a function that makes a value for it. That takes the chance of a wrong part."""
    annotation, make = draw_kind(rng, depth)
    return annotation, lambda wrong: rng.choice(ODD) if rng.random() < wrong else make(wrong)


def draw_kind(rng, depth):
    kind = rng.choice(["single", "list", "tuple", "fixed", "set", "dict", "optional", "record", "record"])
    if kind == "single" or not depth:
        annotation = rng.choice(list(SINGLE))
        return annotation, lambda wrong: rng.choice(SINGLE[annotation])
    (one, make), (other, make_other), key = draw(rng, depth - 1), draw(rng, depth - 1), rng.choice(list(KEYS))

    def some(wrong):
        return rng.choice([list, tuple])(make(wrong) for _ in range(rng.randrange(3)))

    def keys(wrong):
        odd = [rng.choice([1, "1", b"a", None, 0.5])] if rng.random() < wrong else []
        return [*rng.sample(KEYS[key], rng.randrange(len(KEYS[key]) + 1)), *odd]

    if kind == "record":
        return draw_record(
            rng, {"a": one, "b": other}, lambda wrong: {"a": make(wrong), "b": make_other(wrong)}
        )
    return {
        "list": (list[one], some),
        "tuple": (tuple[one, ...], some),
        "fixed": (tuple[one, other], lambda wrong: (make(wrong), make_other(wrong))),
        "set": (set[key], lambda wrong: set(keys(wrong))),
        "dict": (dict[key, one], lambda wrong: {each: make(wrong) for each in keys(wrong)}),
        "optional": (one | None, lambda wrong: make(wrong) if rng.random() < 0.7 else None),
    }[kind]


def draw_record(rng, fields, make):
    name, pairs = f"R{rng.getrandbits(32)}", list(fields.items())
    kind = rng.choice(["dataclass", "struct", "named", "typed", "model"])
    if kind == "dataclass":
        cls = dataclasses.make_dataclass(name, pairs)
        wider = dataclasses.make_dataclass("Wider", [("c", int, 1)], bases=(cls,))
        return cls, lambda wrong: (wider if rng.random() < wrong else rng.choice([cls, dict]))(**make(wrong))
    if kind == "model":
        config = pydantic.ConfigDict(arbitrary_types_allowed=True, defer_build=True)
        try:
            cls = pydantic.create_model(name, __config__=config, **{key: (hint, ...) for key, hint in pairs})
            cls.model_rebuild()
            return cls, lambda wrong: cls.model_construct(**make(wrong))
        except pydantic.PydanticUserError:  # it takes no `typing.TypedDict` before Python 3.12
            kind = "struct"
    makers = {
        "struct": msgspec.defstruct,
        "named": NamedTuple,
        "typed": lambda name, _: TypedDict(name, fields),
    }
    cls = makers[kind](name, pairs)
    return cls, lambda wrong: cls(**make(wrong))


def parts(value):
    if dataclasses.is_dataclass(value) or isinstance(value, pydantic.BaseModel):
        return vars(value)
    return msgspec.structs.asdict(value) if isinstance(value, msgspec.Struct) else value


def means_the_same(given, kept):
    """The table of docs/values.md, written without the code that it tests."""
    given, kept = parts(given), parts(kept)
    if isinstance(given, dict):
        return (
            isinstance(kept, dict)
            and len(given) == len(kept)
            and all(any(means_the_same(pair, other) for other in kept.items()) for pair in given.items())
        )
    if isinstance(given, list | tuple | set):
        if not isinstance(kept, list | tuple | set) or len(given) != len(kept):
            return False
        if isinstance(given, set) or isinstance(kept, set):
            return all(any(means_the_same(item, other) for other in kept) for item in given)
        return all(map(means_the_same, given, kept))
    if isinstance(kept, Decimal):
        return type(given) not in (float, bool) and kept.is_finite() and Decimal(given) == kept
    if isinstance(given, dt.datetime | dt.time):
        same_clock = type(kept) is type(given) and given.replace(tzinfo=None) == kept.replace(tzinfo=None)
        return same_clock and (bool(given.tzinfo), given.utcoffset()) == (bool(kept.tzinfo), kept.utcoffset())
    if isinstance(given, str) and type(kept) is int:  # a dict's key
        return given == str(kept)
    return given == kept and isinstance(given, bool) == isinstance(kept, bool)


def places(cls):
    """For each place, a function that stores a value and loads it again."""
    spec = cls.__inturn__
    take, answer = spec.handlers["take"], spec.handlers["answer"]

    def state(value):
        return spec.state.load(ActorRecord(spec.state.dump({"values": [value]}, None)[0]))[0]["values"][0]

    yield lambda value: take.args.load(cls.take("k", value)._args).value
    yield lambda value: answer.reply.load_reply(answer.reply.dump(value).decode())
    yield state


@pytest.mark.parametrize("seed", range(8))
def test_a_drawn_value_is_refused_or_comes_back_and_can_be_stored_again(seed):
    rng, counts = random.Random(seed), Counter()
    for _ in range(40):
        annotation, make = draw(rng, rng.randrange(4))
        trips = list(places(holder(annotation)))
        for wrong in [0, 0, 0, *[0.1, 0.3] * 5]:
            value, accepted = make(wrong), []
            for trip in trips:
                try:
                    kept = trip(value)
                except InvalidValue:
                    assert wrong, (annotation, value)
                    continue
                accepted.append(kept)
                assert means_the_same(value, kept), (annotation, value, kept)
                assert trip(kept) == kept
            assert len(accepted) in (0, 3), (annotation, value)
            counts[bool(accepted)] += 1
    assert min(counts[True], counts[False]) > 50


@pytest.mark.parametrize("annotation", [*SINGLE, list[int], dict[str, int], set[str]], ids=str)
def test_the_shortcut_for_single_values_gives_what_the_trial_gives(annotation):
    def outcome(function, value):
        try:
            return function(value)
        except InvalidValue as error:
            return str(error)

    for codec in (Codec(annotation, "it"), Codec(annotation | None, "it")):
        for value in [*ODD, 10**5000]:
            assert outcome(codec.dump, value) == outcome(lambda one: codec.check(one)[0], value)  # noqa: B023
