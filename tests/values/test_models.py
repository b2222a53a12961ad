"""Pydantic's models and types are values like any other."""

import datetime as dt
import enum
import re
import subprocess
import sys
from collections import deque
from dataclasses import dataclass
from decimal import Decimal as D
from ipaddress import IPv4Address
from pathlib import PurePosixPath
from typing import Annotated, Any, Generic, Literal, TypeVar
from uuid import UUID, uuid4

import pydantic as p
import pytest
from pydantic import BaseModel, ConfigDict, Field, SecretStr
from pydantic.alias_generators import to_camel

from inturn import Actor, App, DefinitionError, IdConflict, InvalidValue, handler
from inturn.core.codec import Codec
from inturn.testing import Sandbox
from tests.values.actors import PLACES, holder, refusal, trip
from tests.values.models import Bank, Card, Payment, Till, app

T = TypeVar("T")


class Kind(enum.Enum):
    A = "a"
    B = "b"


class Odd(BaseModel):
    """Pydantic's own JSON of this could not be read back."""

    model_config = ConfigDict(alias_generator=to_camel, frozen=True, strict=True)
    first_name: str = Field(serialization_alias="name")
    hidden: int = Field(0, exclude=True)
    price: Annotated[D, p.PlainSerializer(float)] = D("0.10")
    legacy: int = None
    unset: int = Field(0, gt=0)

    @p.computed_field
    def upper(self) -> str:
        return self.first_name.upper()


class Zoo(BaseModel):
    url: p.HttpUrl = p.HttpUrl("https://example.com/a")
    mail: p.EmailStr = "a@example.com"
    address: IPv4Address = IPv4Address("192.0.2.1")
    path: PurePosixPath = PurePosixPath("/a")
    when: p.AwareDatetime = dt.datetime(2030, 1, 1, tzinfo=dt.UTC)
    soon: p.FutureDate = dt.date(2000, 1, 1)  # it was in the future once
    key: p.SecretBytes = p.SecretBytes(b"\xff")
    pin: p.Secret[int] = p.Secret(1234)
    extra: p.JsonValue = {"a": [1]}
    parsed: p.Json[list[int]] = [1]
    kind: Literal[Kind.A] = Kind.A
    either: dt.date | dt.datetime | int = dt.datetime(2030, 1, 1)
    queue: deque[int] = deque([1])
    id: p.UUID4 = Field(default_factory=uuid4)


class Values(BaseModel, use_enum_values=True):
    kind: Kind


class Open(BaseModel, extra="allow"):
    a: int = 0


class Lenient(BaseModel, extra="ignore"):
    a: int = 0


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: "Page[T] | None" = None


class Premium(Bank):
    level: int = 1


class Private(BaseModel):
    n: int
    _double: int = 0

    def model_post_init(self, context):
        self.n += 1
        self._double = 2


class Doubling(BaseModel, revalidate_instances="always"):
    n: int

    @p.model_validator(mode="after")
    def double(self):
        self.n *= 2
        return self


class Renaming(BaseModel):
    name: str

    @p.model_validator(mode="before")
    @classmethod
    def rename(cls, given):
        return {"name": given["title"]}


class Loose(BaseModel):
    it: str | D


@p.dataclasses.dataclass
class Weight:
    grams: Annotated[int, Field(gt=0), p.AfterValidator(lambda kilos: kilos * 1000)]
    pieces: int = Field(default=1, ge=1)


@dataclass
class Wrapped:
    bank: Bank


Kept = p.AfterValidator(lambda value: value)


class Followed(BaseModel):
    """Pydantic has something to do after each of these constraints."""

    amount: Annotated[D, Field(gt=0, decimal_places=2), Kept] = D(1)
    fee: Annotated[D, Kept] | None = Field(None, decimal_places=2)
    code: Annotated[str, p.StringConstraints(to_lower=True, pattern="^[a-z]+$")] = "a"
    url: Annotated[p.AnyUrl, p.UrlConstraints(allowed_schemes=["https"])] = p.AnyUrl("https://example.com")
    mail: p.EmailStr = Field("a@example.com", pattern="com$")


class Short(BaseModel, str_max_length=3):
    tags: dict[str, str] = {}
    note: str | None = Field(None, max_length=9)


def changed(value, **attributes):
    for name, item in attributes.items():
        setattr(value, name, item)
    return value


SAME = object()
CARD = Card(number="4242")
Method = Annotated[Card | Bank, Field(discriminator="kind")]
STORED = [
    (Payment, Payment(dollars=5, method=CARD), SAME),
    (Payment, {"dollars": 5, "method": {"iban": "DE1"}}, Payment(dollars=5, method=Bank(iban="DE1"))),
    (Followed, Followed(amount=2, fee=1, code="b", url="https://example.org", mail="b@example.com"), SAME),
    (Short, Short(tags={"a": "b"}, note="longer"), SAME),
    (Odd, Odd(firstName="a", hidden=3), SAME),
    (Zoo, Zoo(), SAME),
    (Values, Values(kind=Kind.B), SAME),
    (Open, Open(a=1, b=[2]), SAME),
    (Lenient, {"a": 1, "b": 2}, Lenient(a=1)),
    (Page[D], Page[D](items=[1], next=Page[D](items=["0.10"])), SAME),
    (p.RootModel[list[D]], p.RootModel[list[D]]([1]), SAME),
    (list[Method], [CARD, Bank(iban="DE1")], SAME),
    (Bank | Premium, Premium(iban="DE1"), SAME),
    (dict[str, Wrapped], {"a": Wrapped(Bank(iban="DE1"))}, SAME),
    (Private, Private(n=1), SAME),
    (Doubling, Doubling(n=1), SAME),
    (Renaming, {"title": "a"}, Renaming(title="a")),
    (Weight, Weight(2), SAME),
    (Weight, {"grams": 2}, Weight(2)),
    (SecretStr, "hunter2", SecretStr("hunter2")),
    (p.PositiveInt | None, 1, SAME),
    (Annotated[D, Field(max_digits=3)], 5, D(5)),
    (Any, Bank(iban="DE1"), {"kind": "bank", "iban": "DE1"}),
]
REFUSED = [
    (Payment, {"dollars": 0}, r"greater than 0 - at `\$.*dollars`"),
    (Payment, {"dollars": 1, "ammount": 5}, "unknown field `ammount`"),
    (Payment, {"dollars": 1, "method": {"iban": "DE", "bic": "x"}}, r"unknown field `bic` - at `\$.*method`"),
    (Payment, changed(Payment(dollars=1), amount=D(-500)), "Expected `Decimal` > 0"),
    (Payment, changed(Payment(dollars=1), amount=0.5), "not exact"),
    (Payment, changed(Payment(dollars=1), cents=-500), "Expected `int` > 0"),
    (Payment, Payment.model_construct(cents=-500), "Expected `int` > 0"),
    (Payment, Payment.model_construct({"cents"}, cents=1, amount=D(-500)), "Expected `Decimal` > 0"),
    (Payment, {"dollars": 101}, r"<= 10000 \(a constraint must also hold after the validators"),
    (Followed, Followed().model_copy(update={"amount": D(-1)}), "Expected `Decimal` > 0"),
    (Followed, changed(Followed(), amount=D("0.001")), "2 decimal places"),
    (Followed, changed(Followed(), fee=D("0.001")), "2 decimal places"),
    (Followed, changed(Followed(), code="1"), "should match pattern"),
    (Followed, changed(Followed(), url=p.AnyUrl("http://example.com")), "scheme"),
    (Followed, changed(Followed(), mail="a@example.org"), "should match pattern"),
    (Short, changed(Short(), tags={"a": "longer"}), "length <= 3"),
    (Weight, changed(Weight(1), grams=-1), "> 0"),
    (Annotated[D, Field(gt=0), Kept], D(-500), "(>|greater than) 0"),
    (Payment, Payment.model_construct(), "missing required field `cents`"),
    (Bank, Bank.model_construct(iban="x"), "should match pattern"),
    (Bank, Premium(iban="DE1"), "without `level`"),
    (Bank, CARD, "Card would come back as a Bank"),
    (Open, Open(b=D(1)), "would come back as a str"),
    (Private, changed(Private(n=1), _double=5), "private attribute `_double`"),
    (Loose, Loose(it=D(1)), "Decimal would come back as a str"),
    (Weight, changed(Weight(1), pieces=0), ">= 1"),
    (Annotated[D, Field(gt=0)], D(-500), "Expected `Decimal` > 0"),
    (Annotated[D, Field(decimal_places=2)], D("0.001"), "no more than 2 decimal places"),
    (Annotated[D, Field(decimal_places=2)], 0.5, "not exact"),
    (p.constr(pattern="^a"), "b", "should match pattern"),
    (p.AwareDatetime, dt.datetime(2030, 1, 1), "timezone"),
    (p.UUID4, UUID(int=0), "version 4"),
]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(("annotation", "value", "kept"), STORED, ids=range(len(STORED)))
def test_what_loses_nothing_is_stored(place, annotation, value, kept):
    expected, found = value if kept is SAME else kept, trip(place, annotation, value)
    assert (found, repr(found)) == (expected, repr(expected))
    assert getattr(found, "model_fields_set", None) == getattr(expected, "model_fields_set", None)


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(("annotation", "value", "error"), REFUSED, ids=range(len(REFUSED)))
def test_what_would_lose_something_is_refused(place, annotation, value, error):
    assert re.search(error, refusal(place, annotation, value))


def outcome(action):
    try:
        return action()
    except Exception as error:
        return error


def test_a_validator_changes_a_value_once():
    def pay_three_times():
        with Sandbox(app) as system:
            replies = [system.ask(Till.pay("k", Payment(dollars=1))) for _ in range(3)]
            args = [receipt.args["payment"] for receipt in system.history(Till, "k")]
            return {each.cents for each in (*replies, *args, *system.state(Till, "k").payments)}

    assert outcome(pay_three_times) == {100}


def test_an_instance_is_not_validated_again():
    # The list must be converted, so its items are checked one by one.
    assert outcome(lambda: trip("argument", tuple[Doubling], [Doubling(n=1)])[0].n) == 2


def test_a_model_is_stored_by_its_fields_whatever_its_serializers_say():
    assert outcome(lambda: trip("state", Card, CARD).number.get_secret_value()) == "4242"


def test_a_validator_on_an_argument_runs_once_and_on_state_not_at_all():
    doubled = Annotated[int, Field(le=5), p.AfterValidator(lambda n: n * 2)]
    assert [trip(place, doubled, 2) for place in PLACES] == [4, 2, 2]
    assert "less than or equal to 5" in refusal("argument", doubled, 6)
    tidy = Annotated[str, p.StringConstraints(strip_whitespace=True, to_lower=True, max_length=2)]
    assert trip("argument", tidy, " AB ") == "ab"
    assert trip("argument", Annotated[list[int], p.BeforeValidator(lambda text: text.split(","))], "1,2") == [
        1,
        2,
    ]
    assert "valid integer" in refusal("argument", p.StrictInt, "1")
    assert "email" in refusal("argument", p.EmailStr, "nobody")
    assert "future" in refusal("argument", p.FutureDate, dt.date(2000, 1, 1))


def test_a_value_that_was_stored_before_its_constraint_still_loads():
    assert Codec(Annotated[D, Field(gt=0)], "it").load('"-500"') == -500


def test_a_model_gains_a_field_and_older_code_does_not_drop_it():
    stored = Codec(Bank, "it").dump(Bank(iban="DE1"))
    newer = Codec(Premium, "it").load(stored)
    assert (newer.level, newer.model_fields_set) == (1, {"iban"})
    with pytest.raises(ValueError, match="unknown field `level`"):
        Codec(Bank, "it").load(Codec(Premium, "it").dump(newer))


def test_a_default_that_differs_each_time_is_no_conflict():
    cls = holder(Zoo)
    with Sandbox(App(cls)) as system:
        for _ in range(2):
            system.ask(cls.take("k", Zoo(mail="b@example.com")), id="once")
        with pytest.raises(IdConflict):
            system.ask(cls.take("k", Zoo(mail="c@example.com")), id="once")
    assert len(cls.seen) == 1


def test_two_models_that_nothing_tells_apart_fail_where_they_are_written():
    with pytest.raises(DefinitionError, match="Open and Lenient have the same fields"):
        holder(Open | Lenient)


def test_a_field_as_a_default_says_what_to_write():
    with pytest.raises(DefinitionError, match=r"Annotated\["):

        class Wrong(Actor):
            @handler
            def pay(self, amount: D = Field(gt=0)) -> None: ...  # noqa: B008


def test_pydantic_is_not_imported_for_an_app_without_it():
    program = """
import sys, typing, annotated_types, inturn, inturn.testing
class A(inturn.Actor):
    @inturn.handler
    def go(self, n: typing.Annotated[int, annotated_types.Gt(0)]) -> int: return n
with inturn.testing.Sandbox(inturn.App(A)) as system: print(system.ask(A.go("k", 1)), "pydantic" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1 False\n"


class Budget(BaseModel):
    limit: int = 100
    spent: int = 0
    owner: str = "ann"
    tags: Annotated[list[str], p.AfterValidator(lambda tags: tags if len(tags) < 2 else int("too many"))] = []

    @p.field_validator("owner")
    @classmethod
    def tidy(cls, owner):
        assert owner.strip(), "nobody"
        return owner.strip()

    @p.field_validator("spent")
    @classmethod
    def not_negative(cls, spent):
        assert spent >= 0, "negative"
        return spent

    @p.model_validator(mode="after")
    def within_limit(self):
        assert self.spent <= self.limit, "over the limit"
        return self


@p.dataclasses.dataclass
class Span:
    start: int
    end: int

    @p.field_validator("end")
    @classmethod
    def in_order(cls, end, info):
        assert end >= info.data["start"], "backward"
        return end


def with_changes(model, **changes):
    for name, value in changes.items():
        setattr(model, name, value)
    return model


def test_a_changed_model_must_pass_its_validators():
    def loaded(model):
        return trip("state", type(model), model)

    for model, error in [
        (with_changes(loaded(Budget()), spent=500), "over the limit"),
        (with_changes(loaded(Budget()), owner=" "), "nobody"),
        (with_changes(loaded(Budget()), tags=["a", "b"]), "too many"),
        (loaded(Budget()).model_copy(update={"owner": " "}), "nobody"),
        (with_changes(Budget(), spent=-1), "negative"),
        (Budget.model_construct(spent=500), "over the limit"),
        (with_changes(loaded(Span(1, 2)), start=3), "backward"),
        (with_changes(Span(1, 2), end=0), "backward"),
    ]:
        assert error in str(outcome(lambda model=model: Codec(list[type(model)], "it").dump([model])))
    assert loaded(with_changes(loaded(Budget()), spent=5, owner=" bo")) == Budget().model_copy(
        update={"spent": 5, "owner": " bo"}
    )


def test_a_validator_does_not_reject_an_old_value_or_its_own_result():
    today = [1]

    class Offer(BaseModel):
        last_day: int
        cents: int
        seen: int = 0

        @p.field_validator("last_day")
        @classmethod
        def not_over(cls, day):
            assert day >= today[0]
            return day

        @p.field_validator("cents")
        @classmethod
        def from_euros(cls, euros):
            assert euros <= 100
            return euros * 100

    codec = Codec(Offer, "it")
    offer = codec.load(codec.dump(Offer(last_day=1, cents=5)))
    today[0] = 2
    for same in (offer, offer.model_copy(deep=True), offer.model_copy(update={"seen": 1})):
        assert codec.load(codec.dump(same)).cents == 500


def test_a_changed_field_must_pass_its_validator():
    least = [0]

    def high_enough(level):
        assert level >= least[0], "too low"
        return level

    class Tank(Actor):
        level: Annotated[int, p.AfterValidator(high_enough)] = 0

        @handler
        def add(self, amount: int) -> int:
            self.level += amount
            return self.level

    with Sandbox(App(Tank)) as system:
        system.ask(Tank.add("a", 5))
        least[0] = 10
        assert [system.ask(Tank.add(key, 0)) for key in "ab"] == [5, 0]
        assert re.search(r"too low.*\$\.level", str(outcome(lambda: system.ask(Tank.add("a", 1)))), re.S)


@pytest.mark.parametrize("path", ["one", "some[1]", "named.new"])
def test_a_changed_part_of_a_field_must_pass_its_validator(path):
    least = [0]

    def high_enough(level):
        assert level >= least[0], "too low"
        return level

    level = Annotated[int, p.AfterValidator(high_enough)]

    class Tank(Actor):
        one: level | None = None
        some: list[level] = [5]
        named: dict[str, level] = {"old": 5}

        @handler
        def put(self, amount: int) -> None:
            if path == "one":
                self.one = amount
            elif path == "some[1]":
                self.some[1:] = [amount]
            else:
                self.named["new"] = amount

    least[0] = 10
    with Sandbox(App(Tank)) as system:
        system.ask(Tank.put("a", 20))  # the old 5 is not judged again
        with pytest.raises(InvalidValue, match=rf"(?s)too low.*\$\.{re.escape(path)}"):
            system.ask(Tank.put("a", 6))
