"""Which App a store's record lets take which turns, and which code counts as the same."""

from typing import Annotated

import pytest

from inturn import Actor, Added, App, Refused, apps, handler
from inturn.core import adoption, fingerprints
from inturn.core.adoption import Setup
from inturn.links import ToFunction


def capped(name, most):
    space = {"Refused": Refused, "Base": apps.Account}
    exec(
        f"class {name}(Base, name='Account'):\n"
        f"    def check_debit(self, amount, now):\n        if amount > {most}: raise Refused('cap')",
        space | {"__name__": __name__},
        space,
    )
    return space[name]


def plain(name, /, **keywords):
    return type(name, (Actor,), {"__module__": __name__}, **keywords)


A, B, B2, C, D = map(plain, ["A", "B", "B2", "C", "D"])
Capped = capped("Capped", 500)
AUDIT = ToFunction("audit", print)


def run(*apps, record=None):
    for app in apps:
        record = adoption.admit(record or {}, app._catalog, lambda _: True, "store")
    return record


def adopt(record, app):
    return adoption.adopt(record, app._catalog, lambda _: True)[0]


def barred(record, app, has_data=lambda _: True):
    return sorted(adoption.barred(adoption.load(adoption.dump(record)), app._catalog, has_data))


def test_an_app_with_less_is_barred():
    class Stricter(Capped, name="Account"):
        pass

    for before, after in [
        (App(Capped), App(apps.Account)),
        (App(Capped), App(capped("Lenient", 5000))),
        (App(capped("Account", 500)), App(apps.Account)),
        (App(Stricter), App(Capped)),
        (App(apps.Account, links=[AUDIT]), App(apps.Account)),
        (App(apps.Account, links=[AUDIT]), App(apps.Account, links=[ToFunction("other", print)])),
        (
            App(apps.Account, A, links=[AUDIT]),
            App(apps.Account, A, links=[ToFunction("audit", print, types=[A])]),
        ),
    ]:
        assert barred(record := run(before), after) == ["Account"]
        assert barred(adopt(record, after), after) == []


def test_an_ordinary_change_of_code_is_not_barred():
    for before, after in [
        (App(apps.Account), App(Capped, A, links=[AUDIT])),
        (App(Capped), App(capped("Capped", 900))),
        (App(Capped), App(capped("Renamed", 500))),
        (App(A), App(plain("Renamed", name="A"))),
        (App(A, B), App(A)),
    ]:
        assert barred(run(before), after) == []


def test_another_default_of_an_added_argument_is_barred():
    def with_fee(default):
        class A(Actor):
            @handler
            def pay(self, fee: Annotated[int, Added] = default) -> None:
                pass

        return App(A)

    record = run(with_fee(0), App(A), with_fee(0), App(A))  # a rollback to code without it is fine
    assert barred(record, with_fee(5)) == ["A"]
    assert barred(adopt(record, with_fee(5)), with_fee(5)) == []


def test_a_subclass_that_misses_its_bases_migration_is_barred():
    def savings(base_version, own_version):
        class Base(Actor, version=base_version, migrate=lambda state, _: {"amount": state["amount"] * 100}):
            amount: int = 0

        class Savings(Base, version=own_version, migrate=lambda state, _: state): ...

        return App(Savings)

    record = run(savings(1, 1))
    assert barred(record, savings(2, 1)) == ["Savings"]
    assert barred(record, savings(2, 2)) == barred(record, savings(2, 1), has_data=lambda _: False) == []
    assert barred(run(savings(1, 1), record=adopt(record, savings(2, 1))), savings(2, 1)) == []
    assert (
        barred({"Savings": Setup()}, savings(2, 1)) == []
    )  # an older store's states may be in the new shape


def test_so_is_a_new_one_under_the_name_of_a_base_that_has_a_migration():
    class Base(Actor, version=2, migrate=lambda state, _: state):
        amount: int = 0

    class Forgetful(Base, name="Base"): ...

    class Careful(Base, name="Base", version=2, migrate=lambda state, _: state): ...

    assert (barred(run(App(Base)), App(Forgetful)), barred(run(App(Base)), App(Careful))) == (["Base"], [])


def test_a_new_type_is_barred_only_while_a_stored_one_is_missing():
    record = run(App(A, B))
    assert barred(record, App(A, B2)) == ["B2"]
    assert barred(run(App(A), record=record), App(A, B2)) == ["B2"]  # also in two steps
    assert barred(record, App(A, B2), has_data=lambda type: type != "B") == []


def test_a_second_service_is_adopted_once_and_hides_no_rename_in_the_first():
    record = adopt(run(App(A, B)), App(A, C))
    assert barred(record, App(A, B)) == barred(record, App(A, C, D)) == []
    assert barred(record, App(A, B2)) == ["B2"]
    assert barred(record, App(A, D)) == ["D"]


def test_a_record_of_format_2_bars_only_a_base_of_its_class():
    record = {"Account": Setup(classes=("__main__.Capped",)), "A": Setup(classes=("shop.Old",))}
    assert barred(record, App(apps.Account, A)) == ["Account"]
    assert barred(record, App(Capped, A)) == []


SOURCE = """
import inturn
PRICES, FEE, seen = {"tea": 10}, 1, []
def tax(): return 2
class Bank:
    def rate(self): return 6
bank = Bank()
class Shop(inturn.Actor, max_attempts=7):
    count: int = 3
    @inturn.handler(retry=inturn.Retry(attempts=1))
    def quote(self, item: str) -> int:
        return len(seen) + PRICES[item] + FEE + tax() + bank.rate() + self.extra + (item in {"a", "b", "c"})
    @property
    def extra(self): return 4
class Run(inturn.Workflow):
    @inturn.workflow
    async def run(self) -> int: return 5
app = inturn.App(Shop, Run)
"""


def code_of(source):
    exec(source, space := {"__name__": __name__})
    return fingerprints.of_app(space["app"]._catalog)


@pytest.mark.parametrize(
    "part",
    [
        '"tea": 10',
        "}, 1",
        "return 2",
        "return 4",
        "return 5",
        " + FEE",
        "return 6",
        "=7",
        "attempts=1",
        "= 3",
    ],
)
def test_an_edit_that_a_handler_can_reach_is_other_code(part):
    edited = " - FEE" if "FEE" in part else f"{part}0"
    assert code_of(SOURCE.replace(part, edited)) != code_of(SOURCE)


def test_comments_and_what_a_program_collects_are_the_same_code():
    assert code_of(f"# new\n\n{SOURCE}seen.append(1)") == code_of(SOURCE)
