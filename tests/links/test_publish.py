"""Publishing, on the SQLite engine."""

import asyncio
import copy
import subprocess
import sys
import threading
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Any

import pytest

from inturn import Actor, App, DefinitionError, InvalidValue, LimitExceeded, Refused, handler
from inturn.apps import Account, Order, Product
from inturn.links import FromBus, FromQueue, FromTopic, ToBus, ToFunction, ToTopic
from inturn.testing import Faults, Sandbox, Simulation


@dataclass
class Rang:
    volume: Decimal


class Bell(Actor, max_attempts=1, on_failure="continue"):
    heard: list[str] = []

    @handler
    def ring(self, times: int = 1, then: str = "") -> None:
        for number in range(times):
            self.ctx.publish(Rang(Decimal(number) / 2))
        if then == "refuse":
            raise Refused("cracked", depth=Decimal("0.5"))
        if then == "fail":
            raise RuntimeError

    @handler
    def say(self, event: Any, name: str | None = None) -> None:
        self.ctx.publish(event, name=name)

    @handler
    def refuse(self, anything: Any) -> None:
        raise Refused("no", anything=anything)

    @handler
    def ask_other(self, key: str) -> None:
        self.send(Bell.ring(key, then="refuse"), then=Bell.hear(self.key))

    @handler
    def hear(self) -> None:
        self.heard.append(self.ctx.outcome.refusal.code)

    @handler
    def echo(self, left: int) -> None:
        self.ctx.publish({})
        if left:
            self.send(Bell.echo(self.key, left - 1))


class Listener:
    def __init__(self):
        self.tried, self.events, self.trouble = [], [], None

    def __call__(self, event):
        self.tried.append(event)
        if self.trouble:
            raise copy.copy(self.trouble)
        self.events.append(event)


def listening(*actors, raise_errors=True, **options):
    listener = Listener()
    app = App(*actors, links=[ToFunction("Ear", listener, **options)])
    return Sandbox(app, raise_errors=raise_errors, links=True), listener


def test_an_event_tells_where_it_is_from():
    system, ear = listening(Bell)
    system.ask(Bell.ring("b", 2), id="first")
    system.ask(Bell.say("b", {"a": 1}))
    system.ask(Bell.say("b", {}, "shop.Quiet"))
    system.ask(Bell.ring("b", 2), id="first")

    assert [(one.name, one.turn, one.index, one.data) for one in ear.events] == [
        ("Rang", 1, 0, {"volume": "0"}),
        ("Rang", 1, 1, {"volume": "0.5"}),
        ("say", 2, 0, {"a": 1}),
        ("shop.Quiet", 3, 0, {}),
    ]
    first = ear.events[0]
    assert (first.type, first.key, first.handler, first.message_id) == ("Bell", "b", "ring", "first")
    assert first.at == system.now
    assert len({one.id for one in ear.events}) == 4


@pytest.mark.parametrize("then", ["refuse", "fail"])
def test_a_turn_that_does_not_commit_publishes_nothing(then):
    system, ear = listening(Bell, raise_errors=False)
    system.send(Bell.ring("b", then=then))
    assert system.describe(Bell, "b").turns == 1
    assert ear.events == []


def test_with_no_link_nothing_is_sent_and_nothing_of_links_is_imported():
    assert Sandbox(App(Bell)).send(Bell.ring("b")).receipt().sends == []
    code = "import sys, inturn.apps; assert 'inturn.links' not in sys.modules; import inturn.links; print(*sys.modules)"
    assert (
        "boto"
        not in subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.decode()
    )


def test_topics_and_buses_are_passed_over_on_a_file():
    system = Sandbox(App(Bell, links=[ToTopic("Topic"), ToBus("Bus")]))
    turns = [
        (receipt.type, receipt.key, receipt.status) for _, receipt in system.send(Bell.ring("b")).trace()
    ]
    assert turns == [
        ("Bell", "b", "done"),
        ("inturn.Publisher.Topic", "Bell/b", "done"),
        ("inturn.Publisher.Bus", "Bell/b", "done"),
    ]


@pytest.mark.parametrize("trouble", [OSError("down"), Refused("not_mine")])
def test_an_outage_holds_up_neither_the_source_nor_another_link(trouble):
    down, up = Listener(), Listener()
    down.trouble = trouble
    system = Sandbox(
        App(Bell, links=[ToFunction("Down", down), ToFunction("Up", up)]), raise_errors=False, links=True
    )
    start = system.now
    system.send(Bell.ring("b", 2)).settled()
    assert [answer.status for answer in system.run_waves([[("id", Bell.ring("b"))]])] == ["done"]
    assert (system.now, len(up.events), down.events) == (start, 3, [])

    system.advance(timedelta(hours=1))
    down.trouble = None
    system.advance(300)
    assert down.events == up.events
    assert {one.id for one in down.tried[:-2]} == {up.events[0].id}


def test_after_days_of_outage_the_events_wait_for_an_operator():
    system, ear = listening(Bell, raise_errors=False)
    ear.trouble = OSError("down")
    system.send(Bell.ring("b", 3))
    system.advance(timedelta(hours=40))
    assert not list(system.dead_letters())
    system.advance(timedelta(hours=2))
    ear.trouble = None
    system.send(Bell.ring("b"))

    (dead,) = system.dead_letters()
    system.retry(dead.type, dead.key, dead.id)
    assert [(one.turn, one.index) for one in ear.events] == [(1, 0), (1, 1), (1, 2), (2, 0)]
    assert ear.events[0] == ear.tried[0]


def test_events_outlast_their_process_and_a_removed_link(tmp_path):
    path, failed, ear = tmp_path / "store.db", threading.Event(), Listener()

    def down(event):
        failed.set()
        raise OSError("down")

    with App(Bell, links=[ToFunction("Ear", down)]).open(path) as system:
        system.ask(Bell.ring("b", 3))
        assert failed.wait(60)
    other, again = App(Bell, links=[ToTopic("Other")]), App(Bell, links=[ToFunction("Ear", ear)])
    other.adopt(path)
    other.open(path).close()
    again.adopt(path)
    with again.open(path) as system:
        system.drain(120)
    assert [one.index for one in ear.events] == [0, 1, 2]


def test_two_apps_on_one_file_each_deliver_to_their_own_link(tmp_path):
    bells, accounts = Listener(), Listener()
    with (
        App(Bell, links=[ToFunction("Bells", bells)]).open(tmp_path / "store.db") as one,
        App(Account, links=[ToFunction("Accounts", accounts)]).open(tmp_path / "store.db") as other,
    ):
        one.ask(Bell.ring("b"))
        other.ask(Account.deposit("a", Decimal(1)))
        one.drain(120)
    assert [[event.name for event in ear.events] for ear in (bells, accounts)] == [["Rang"], ["moved"]]


def test_the_longest_keys_publish_apart():
    system, ear = listening(Bell)
    keys = ["k" * 511 + last for last in "ab"]
    sends = [system.send(Bell.ring(key)).receipt().sends[0] for key in keys]
    assert [one.key for one in ear.events] == keys
    assert sends[0].key != sends[1].key


def test_an_event_cannot_hold_nan():
    class Careless(Actor):
        @handler
        def tell(self) -> None:
            self.ctx.publish({"amounts": [Decimal("NaN")]})

    system, _ = listening(Careless)
    with pytest.raises(InvalidValue, match="NaN is not a finite number"):
        system.send(Careless.tell("c"))


def test_the_last_hop_of_a_chain_may_publish():
    system, ear = listening(Bell)
    system.send(Bell.echo("b", 1000))
    assert len(ear.events) == 1001


@pytest.mark.parametrize(
    ("message", "error", "text"),
    [
        (Bell.say("b", "text"), InvalidValue, "an event is a dataclass"),
        (Bell.say("b", {}, "two words"), InvalidValue, "cannot be named"),
        (Bell.say("b", {}, "refused"), InvalidValue, "cannot be named"),
        (Bell.say("b", {"text": "x" * 65_450}), LimitExceeded, "a message"),
        (Bell.ring("b", 501), LimitExceeded, "a turn's sends"),
    ],
    ids=range(5),
)
def test_an_event_that_cannot_be_delivered_fails_its_turn(message, error, text):
    system, ear = listening(Bell)
    with pytest.raises(error, match=text):
        system.ask(message)
    assert ear.events == []


def test_a_refusal_is_published_in_place_of_its_turns_events_and_its_then_still_follows():
    system, ear = listening(Bell, refusals=True)
    system.send(Bell.ask_other("a", "b")).settled()
    (event,) = ear.events
    assert (event.name, event.key, event.handler) == ("refused", "b", "ring")
    assert event.data == {
        "code": "cracked",
        "details": {"depth": "0.5"},
        "args": {"times": 1, "then": "refuse"},
    }
    assert system.state(Bell, "a").heard == ["cracked"]


def nested(depth):
    return [nested(depth - 1)] if depth else 0


@pytest.mark.parametrize("anything", ["x" * 60_000, nested(62)], ids=["long", "deep"])
def test_a_huge_refusal_is_published_by_its_code(anything):
    system, ear = listening(Bell, refusals=True)
    with pytest.raises(Refused):
        system.ask(Bell.refuse("b", anything))
    assert [one.data for one in ear.events] == [{"code": "no", "details": None, "args": None}]


def test_ledger_and_stock_publish_movements_and_refusals():
    system, ear = listening(Account, Product, Order, Bell, types=[Account, Product], refusals=True)
    for message in (
        Account.deposit("a", Decimal("10.50")),
        Account.transfer("a", "b", Decimal(3)),
        Account.withdraw("b", Decimal(4)),
        Account.hold("a", "h", Decimal(2)),
        Account.capture("a", "h"),
        Product.arrive("bolt", Decimal(5)),
        Order.place("1", {"bolt": Decimal(2)}),
        Bell.ring("unheard"),
    ):
        system.send(message)

    def of(key):
        return [(one.name, one.handler, one.data) for one in ear.events if one.key == key]

    def moved(operation, change, balance, counterparty):
        data = {"change": change, "balance": balance, "counterparty": counterparty}
        return "moved", operation, data | {"date": "2030-01-01", "operation": operation}

    assert of("a") == [
        moved("deposit", "10.50", "10.50", ""),
        moved("transfer", "-3", "7.50", "b"),
        moved("capture", "-2", "5.50", ""),
    ]
    refusal = {
        "code": "insufficient_funds",
        "details": {"short_by": "1"},
        "args": {"amount": "4", "date": None},
    }
    assert of("b") == [
        moved("credit", "3", "3", "a"),
        ("refused", "withdraw", refusal),
    ]
    assert [(data["change"], data["level"]) for _, _, data in of("bolt")] == [("5", "5"), ("-2", "3")]
    assert of("unheard") == []


async def waits(event):
    pass


@pytest.mark.parametrize(
    ("declare", "text"),
    [
        (lambda: ToTopic("my-events"), "`name` of ToTopic must be up to 32 letters"),
        (lambda: ToTopic("E", "arn:aws:sns:us-east-1:123456789012:standard"), "SNS FIFO topic"),
        (lambda: FromTopic("E", "arn:aws:sqs:us-east-1:123456789012:queue"), "ARN of an SNS topic"),
        (lambda: FromQueue("E", "https://sqs.us-east-1.amazonaws.com/123456789012/q"), "ARN of an SQS queue"),
        (lambda: FromQueue("E", map=waits), "no `async`"),
        (lambda: FromBus("E", {}), "an event pattern"),
        (lambda: FromBus("E", {"source": {"shop"}}), "an event pattern"),
        (lambda: ToBus("E", "${Other}"), "name of an event bus"),
        (lambda: ToFunction("E", lambda event: (yield)), "no `yield`"),
        (lambda: ToTopic("E", types=Bell), "a list of actor classes"),
        (lambda: App(Bell, links=[ToTopic("E", types=[Account])]), "not an actor type of this app"),
        (lambda: App(Bell, links=[ToTopic("E"), FromQueue("e")]), "two links are named"),
        (lambda: App(Bell, links=[print]), "takes the links of inturn.links"),
        (lambda: App(Bell, links=[ToTopic(f"E{n}") for n in range(21)]), "is 20 links"),
    ],
)
def test_a_wrong_declaration_says_the_mend(declare, text):
    with pytest.raises(DefinitionError, match=text):
        declare()


@pytest.mark.parametrize("simulated", [False, True])
def test_an_async_listener_is_awaited(simulated):
    tried, heard = [], []

    async def hear(event):
        await asyncio.sleep(0)
        tried.append(event.id)
        if len(tried) == 1:
            raise Refused("not_yet")
        heard.append(event.id)

    class Hearing:
        async def __call__(self, event):
            await hear(event)

    listeners = {"Plain": hear, "Object": Hearing(), "Lambda": lambda event: hear(event)}
    app = App(Bell, links=[ToFunction(name, listener) for name, listener in listeners.items()])
    if simulated:
        Simulation(app, seed=1, faults=Faults(most=0)).run(lambda system: system.ask(Bell.ring("b")))
    else:
        with Sandbox(app, raise_errors=False, links=True) as system:
            system.ask(Bell.ring("b"))
            system.advance(60)
    assert (len(tried), len(heard), len(set(heard))) == (4, 3, 1)


def test_a_sandbox_keeps_events_and_calls_no_link_unless_asked():
    class Shy(Actor):
        @handler
        def speak(self, takes_it_back: bool) -> None:
            self.ctx.publish({"back": takes_it_back})
            if takes_it_back:
                raise Refused("never_mind")

    def speak(app, **options):
        with Sandbox(app, **options) as system:
            system.send_all([Shy.speak("s", True), Shy.speak("s", False)])
            assert [(each.name, each.key, each.data) for each in system.events] == [
                ("speak", "s", {"back": False})
            ]
            return system.events

    mailed, collected = [], []
    mail = ToFunction("Mail", lambda event: mailed.append(event))
    app = App(Shy, links=[mail, ToFunction("List", collected.append)])
    speak(App(Shy))
    assert speak(app) == collected
    assert mailed == []
    assert speak(app, links=True) == mailed
