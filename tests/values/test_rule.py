"""One rule for arguments, replies and state: a value comes back as it went in, or it is refused."""

import datetime as dt
import enum
import re
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal as D
from functools import cached_property
from typing import Annotated, Any, Generic, Literal, NamedTuple, NewType, NotRequired, TypedDict, TypeVar
from uuid import UUID
from zoneinfo import ZoneInfo

import annotated_types as at
import attrs
import msgspec
import pytest
from msgspec import Meta

from inturn import Actor, App, InvalidValue, Refused, handler
from inturn.core.catalog import Catalog
from inturn.core.codec import Codec
from inturn.core.records import NEW_ACTOR, Envelope, Wait
from inturn.core.turns import Turns
from inturn.testing import Sandbox
from tests.values.actors import PLACES, holder, refusal, trip

T = TypeVar("T")
BERLIN, PLUS_1 = ZoneInfo("Europe/Berlin"), dt.timezone(dt.timedelta(hours=1))


class Text(str):
    def __str__(self):
        return "not this"


class Number(int): ...


class Word(str, enum.Enum):  # noqa: UP042 - this kind is formatted as its name
    HI = "hello"


class Level(enum.IntEnum):
    LOW = 1


@dataclass
class Item:
    sku: str
    price: D = D(0)

    def cost(self):
        return self.price

    @cached_property
    def label(self):
        return self.sku.upper()


@dataclass
class Gift(Item):
    note: str = ""


class Free(Item):
    def cost(self):
        return 0


class Plain(Item): ...


@dataclass
class Twin:
    sku: str
    price: D = D(0)


@dataclass
class Cents:
    amount: int

    def __post_init__(self):
        if self.amount < 0:
            raise ValueError("it is negative")
        self.amount *= 100


@dataclass
class Growing:
    log: list[int] = field(default_factory=list)

    def __post_init__(self):
        self.log.append(1)


@dataclass
class Box(Generic[T]):
    content: T


@dataclass
class Tree:
    children: "list[Tree]"


@attrs.define
class Counted:
    n: int = attrs.field(validator=attrs.validators.ge(0))


class Point(NamedTuple):
    x: int
    y: int = 0


class Flipped(NamedTuple):
    y: int
    x: int


class Movie(TypedDict):
    name: str
    year: NotRequired[int]


class Cat(msgspec.Struct, tag=True, rename="camel", omit_defaults=True):
    nick_name: str = ""
    age: int | msgspec.UnsetType = msgspec.UNSET


class Dog(msgspec.Struct, tag=True):
    good: bool = True


class Pair(msgspec.Struct, array_like=True):
    a: int
    b: D


class Roomy(msgspec.Struct, dict=True):
    a: int = 0


class Agreeable(msgspec.Struct):
    a: str

    def __eq__(self, other):
        return True


@dataclass(eq=False)
class Unequal:
    a: int
    note: str = field(default="", compare=False)


def rotated(entries):
    entries.move_to_end(next(iter(entries)))
    return entries


def changed(value, **attributes):
    for name, item in attributes.items():
        setattr(value, name, item)
    return value


def tree(depth):
    return Tree([tree(depth - 1)] if depth > 1 else [])


SAME = object()
STORED = [
    (D, 10, D(10)),
    (D, "0.10", D("0.10")),
    (float, 3, 3.0),
    (int, -(10**4000), SAME),
    (str, Text("a"), "a"),
    (str, Word.HI, "hello"),
    (int, Number(7), 7),
    (int, Level.LOW, 1),
    (Word, "hello", Word.HI),
    (Literal["hello"], Word.HI, "hello"),
    (NewType("Id", str), "a", SAME),
    (bytes, bytearray(b"a"), b"a"),
    (UUID, str(UUID(int=1)), UUID(int=1)),
    (dt.date, "2030-01-02", dt.date(2030, 1, 2)),
    (dt.time, dt.time(9, tzinfo=PLUS_1), SAME),
    (dt.datetime, dt.datetime(2030, 10, 27, 2, 30, fold=1, tzinfo=BERLIN),
     dt.datetime(2030, 10, 27, 2, 30, tzinfo=PLUS_1)),
    (dt.datetime, dt.datetime(1890, 1, 1, 12, tzinfo=BERLIN), dt.datetime(1890, 1, 1, 11, 6, 32, tzinfo=dt.UTC)),
    (dt.timedelta | float, 5, 5.0),
    (tuple[int, D], [1, 2], (1, D(2))),
    (Sequence[int], (1,), [1]),
    (frozenset[int], [1], frozenset([1])),
    (Mapping[str, int], Counter(a=1), {"a": 1}),
    (dict[str, list[int]], defaultdict(list, {Word.HI: []}), {"hello": []}),
    (dict[str, int], rotated(OrderedDict(a=1, b=2)), {"b": 2, "a": 1}),
    (list[dict[str, int]], [rotated(OrderedDict(a=1, b=2))], [{"b": 2, "a": 1}]),
    (Any, [rotated(OrderedDict(a=1, b=2))], [{"b": 2, "a": 1}]),
    (list[D], [1], [D(1)]),
    (set[D], {1}, {D(1)}),
    (dict[D, str], {1: "Infinity"}, {D(1): "Infinity"}),
    (set[Unequal], {Unequal(1)}, SAME),
    (dict[int, str], {"1": "a", 2: "b"}, {1: "a", 2: "b"}),
    (dict[Level, D], {Level.LOW: D(1)}, SAME),
    (dict[dt.date, int], {dt.date(2030, 1, 2): 1}, SAME),
    (Item, {"sku": "a", "price": 1}, Item("a", D(1))),
    (Item, Plain("a"), Item("a")),
    (Item, changed(Item("a"), label="A", _note=1), Item("a")),
    (list[Item | Gift], [Item("a"), Gift("b"), Gift("c", note="hi")], SAME),
    (Box[D], Box(1), Box(D(1))),
    (Cents, Cents(5), SAME),
    (Cents, {"amount": 5}, Cents(5)),
    (Tree, tree(20), SAME),
    (Counted, Counted(1), SAME),
    (Point, [1], Point(1, 0)),
    (Movie, {"name": "a"}, SAME),
    (list[Cat | Dog], [Cat(), Cat("a", 2), Dog()], SAME),
    (Cat | Dog, {"type": "Cat", "nickName": "a"}, Cat("a")),
    (Pair, [1, 2], Pair(1, D(2))),
    (Any, {"a": ({1}, Point(1), Word.HI, Box(Text("b")))}, {"a": [[1], [1, 0], "hello", {"content": "b"}]}),
    (Any, [Cat(), Dog()], [{"type": "Cat"}, {"type": "Dog", "good": True}]),
    (Annotated[D, at.Ge(0.1)], "0.1", D("0.1")),
    (Annotated[D | None, Meta(gt=0)], None, SAME),
]  # fmt: skip
REFUSED = [
    (str, b"hello", "this bytes would come back as a str"),
    (str, D(1), "this Decimal would come back as a str"),
    (str, dt.date(2030, 1, 2), "this date would come back as a str"),
    (str, "\ud800", "surrogates"),
    (bytes, "abcd", "this str would come back as a bytes"),
    (Word, b"\x85\xe9e", "Invalid enum value"),
    (Literal["YQ=="], b"a", "this bytes would come back as a str"),
    (Literal[1], True, "Expected `int`"),
    (float, 2**53 + 1, "too large for a float"),
    (float, float("nan"), "not a finite number"),
    (int, -(10**4299), "out of range"),
    (D, "NaN", "not a finite number"),
    (dt.date, dt.datetime(2030, 1, 2), "Invalid RFC3339"),
    (dt.time, dt.time(9, tzinfo=BERLIN), "would lose its zone"),
    (dict[str, int], {1: 1}, r"Expected `str`, got `int` - at `\$.*\[1\]`"),
    (dict[int, int], {1: 1, "1": 2}, "would replace another"),
    (dict[D, int], {D(1): 1, "1.0": 2}, "would replace another"),
    (dict[int | str, int], {1: 1}, "would come back changed"),
    (dict, {1: 1}, "would come back as a str"),
    (set[int], [1, 1], "a set would lose one"),
    (set[Any], {(1, 2)}, "a set cannot hold"),
    (list[str], "abc", "Expected `array`"),
    (tuple[int, int], {1, 2}, "a set has no order"),
    (tuple[int], (1, 2), "of length 1"),
    (list[Item], [Item("a"), Gift("b")], r"Gift would come back as a Item, without `note`.*\[1\]`"),
    (Item, Free("a"), "which has another `cost`"),
    (Item, Twin("a"), "Twin would come back as a Item"),
    (Item, changed(Item("a"), note="hi"), "`note` is not a field"),
    (Item, {"sku": "a", "colour": "red"}, "unknown field `colour`"),
    (Item, Item(b"a"), r"would come back as a str - at `\$.*sku`"),
    (Box[D], Box(0.5), "not exact"),
    (Cents, changed(Cents(1), amount=-1), "it is negative"),
    (Growing, Growing(), "would come back changed"),
    (Tree, tree(40), "nesting of a value"),
    (Point, Flipped(1, 2), "Flipped would come back as a Point"),
    (Point, (1, 2, 3), "at most length 2"),
    (Movie, {"name": "a", "stars": 5}, "unknown field `stars`"),
    (Cat, Dog(), "Dog would come back as a Cat"),
    (Pair, [1, 2, 3], "at most length 2"),
    (Any, [b"a"], "would come back as a str"),
    (Any, {dt.date(2030, 1, 2)}, "would come back as a str"),
    (Annotated[D, at.Gt(0)], D(-500), "Expected `Decimal` > 0"),
    (Annotated[D, Meta(gt=0)], 0, "Expected `Decimal` > 0"),
    (Annotated[D, at.MultipleOf(D("0.01"))], D("0.001"), "a multiple of 0.01"),
    (list[Annotated[int, at.Interval(ge=1, le=9)]], [1, 10], r"<= 9 - at `\$.*\[1\]`"),
    (Annotated[list[int], at.Len(1)], [], "of length >= 1"),
    (Annotated[str, Meta(pattern="^a")], "b", "matching regex"),
    (Annotated[dt.datetime, at.Timezone(...)], dt.datetime(2030, 1, 2), "with timezone"),
    (at.LowerCase[str], "A", "passes str.islower"),
    (Box[Annotated[int, at.Lt(0)]], Box(1), "< 0"),
    # Python's == takes each of these for what would come back.
    (list[D], [D("Infinity")], "not a finite number"),
    (Item, Item("a", D("Infinity")), "not a finite number"),
    (dict[D, Item], {0.5: Item("a")}, "not exact"),
    (set[dt.time], {dt.time(9, tzinfo=BERLIN)}, "would lose its zone"),
    (set[Point], {Flipped(1, 2)}, "Flipped would come back as a Point"),
    (Roomy, changed(Roomy(), note="hi"), "`note` is not a field"),
    (Agreeable, Agreeable(b"a"), "would come back as a str"),
    (Unequal, Unequal(1, b"a"), "would come back as a str"),
]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(("annotation", "value", "kept"), STORED, ids=range(len(STORED)))
def test_what_loses_nothing_is_stored(place, annotation, value, kept):
    assert repr(trip(place, annotation, value)) == repr(value if kept is SAME else kept)


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(("annotation", "value", "error"), REFUSED, ids=range(len(REFUSED)))
def test_what_would_lose_something_is_refused(place, annotation, value, error):
    assert re.search(error, refusal(place, annotation, value))


def test_text_for_bytes_is_refused():
    assert "would come back" in refusal("state", bytes, "abcd")


def test_two_keys_never_become_one():
    assert "would replace" in refusal("state", dict[int, int], {1: 1, "1": 2})


def test_a_subclass_with_more_fields_is_refused_with_the_fix():
    assert "Annotate it as Item | Gift" in refusal("state", list[Item], [Gift("a")])


def test_a_value_that_only_a_trial_can_judge_is_refused():
    assert "would come back changed" in refusal("state", dict[int | str, int], {1: 1})


def test_a_constraint_is_enforced():
    assert "> 0" in refusal("argument", Annotated[D, at.Gt(0)], D(-500))


def test_post_init_changes_a_value_once():
    assert Codec(Cents, "it").load('{"amount":500}').amount == 500


def test_json_from_outside_meets_the_same_rule():
    parse = holder(list[Cents] | None).__inturn__.handlers["take"].from_json
    assert parse("k", '{"value": [{"amount": 5}]}')._args == '{"value":[{"amount":500}]}'
    for annotation, value, error in [
        (list[Item], '[{"sku": "a", "note": "hi"}]', r"unknown field `note` - at `\$.value\[0\]`"),
        (dict[D, int], '{"1": 1, "1.0": 2}', "would replace another"),
        (Annotated[D, at.Gt(0)], "-500", r"> 0 - at `\$.value`"),
        (Tree, '{"children":[' * 2000 + "]}" * 2000, "recursion|nesting"),
    ]:
        with pytest.raises(InvalidValue, match=error):
            holder(annotation).__inturn__.handlers["take"].from_json("k", f'{{"value": {value}}}')


NEWER = [
    (Item, '{"sku":"a","price":"1","currency":"JPY"}'),
    (dict[str, list[Item | None]], '{"a":[null,{"sku":"a","price":"1","currency":"JPY"}]}'),
    (Box[Box[int]], '{"content":{"content":1,"currency":"JPY"}}'),
    (Movie, '{"name":"a","currency":"JPY"}'),
    (TypedDict("Loose", {"a": int}, total=False), '{"currency":"JPY"}'),
    (Cat | Dog, '{"type":"Dog","good":true,"currency":"JPY"}'),
    (Pair, '[1,"2","JPY"]'),
]


def take(annotation, value):
    cls = holder(annotation)
    turns = Turns(Catalog([cls]), "store", lambda message, error: None)
    return cls, turns.take(NEW_ACTOR, Envelope("Holder", "k", "take", f'{{"value":{value}}}', 1, "m"), 1)[1]


@pytest.mark.parametrize(("annotation", "value"), NEWER, ids=range(len(NEWER)))
def test_an_unknown_field_at_any_depth_of_an_argument_waits(annotation, value):
    cls, result = take(annotation, value)
    assert (isinstance(result, Wait), cls.seen) == (True, [])


def test_a_record_is_read_with_care_inside_a_record():
    with pytest.raises(msgspec.ValidationError, match="currency"):
        Codec(Item, "it").load(NEWER[0][1])


def test_an_argument_from_older_code_gets_defaults_and_a_newer_reply_stays_typed():
    assert take(list[Item], '[{"sku":"a"}]')[0].seen == [[Item("a")]]
    assert take(Cat, '{"type":"Cat","nickName":""}')[0].seen == [Cat()]
    assert Codec(Item | None, "it").load_reply(NEWER[0][1]) == Item("a", D(1))


def test_a_stored_value_is_never_given_to_one_of_two_records_by_chance():
    assert isinstance(take(Item | Gift, '{"sku":"a"}')[1], Wait)


def refuse(code, **details):
    class Refuser(Actor):
        @handler
        def go(self) -> None:
            raise Refused(code, **details)

    with Sandbox(App(Refuser)) as system, pytest.raises(Refused) as caught:
        system.ask(Refuser.go("k"))
    return caught.value


def test_a_refusal_keeps_its_details():
    exact = {"raw": [b"\xff"], "by_line": {1: {2: D("0.10")}, "x": D(1)}, "path": []}
    refused = refuse(Word.HI, **exact, word=Text("a"), day=dt.date(2030, 1, 2), item=Gift("a"))
    assert (type(refused.code), refused.code) == (str, "hello")
    plain = {"word": "a", "day": "2030-01-02", "item": {"sku": "a", "price": D(0), "note": ""}}
    assert refused.details == exact | plain


@pytest.mark.parametrize(
    "detail",
    [float("nan"), D("Infinity"), {1: 1, "1": 2}, dt.time(9, tzinfo=BERLIN), object(), "\ud800"],
    ids=range(6),
)
def test_a_detail_that_would_change_is_a_failure(detail):
    with pytest.raises(InvalidValue, match="details of refusal 'no' cannot be stored"):
        refuse("no", it=[detail])


def test_names_of_any_text_class_are_plain():
    class Named(Actor, name=Word.HI, max_attempts=Level.LOW):
        rang: int = 0

        @handler(name=Word.HI, aliases=[Text("old")])
        def arm(self) -> None:
            self.ctx.set_timer(Text("late"), Named.ring(self.key), 5)
            self.ctx.set_timer(Word.HI, Named.ring(self.key), 5)
            self.ctx.cancel_timer("hello")

        @handler
        def ring(self) -> None:
            self.rang += 1

    message = Named.arm(Word.HI)
    assert [(type(text), text) for text in (message.type, message.key, message.handler)] == [
        (str, "hello")
    ] * 3
    with Sandbox(App(Named)) as system:
        system.ask(message)
        assert list(system.describe(Word.HI, Word.HI).timers) == ["late"]
        system.advance(5)
        assert system.state(Named, Word.HI).rang == 1
