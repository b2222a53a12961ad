"""Actors for the tests of pausing, cancelling, erasing and pruning. They put their arguments wherever they can."""

from datetime import timedelta

from inturn import Actor, App, Cron, Pending, Refused, Retry, Signal, Workflow, handler, workflow
from inturn.links import ToFunction


class Person(Actor, retain=timedelta(days=30), max_attempts=1, on_failure="continue"):
    notes: list[str] = []
    waiting: Pending | None = None

    @handler(public=True)
    def note(self, text: str) -> str:
        self.notes = [*self.notes[-199:], text]
        return text

    @handler
    def refuse(self, text: str) -> None:
        raise Refused("no", text=text)

    @handler
    def fail(self, text: str) -> None:
        raise ValueError(text)

    @handler
    def remind(self, text: str, seconds: float) -> None:
        self.ctx.set_timer("remind", Person.note(self.key, text), seconds)

    @handler
    def fail_yearly(self, text: str) -> None:
        self.ctx.set_timer("fail", Person.fail(self.key, text), Cron("@yearly", "UTC"))

    @handler
    def note_later(self, text: str, seconds: float) -> None:
        self.send(Person.note(self.key, text), after=seconds)

    @handler
    def request(self, text: str) -> str | Pending:
        self.waiting = self.ctx.defer()
        return self.waiting

    @handler
    def answer(self, text: str) -> None:
        if self.waiting:
            self.ctx.resolve(self.waiting, text)
            self.waiting = None

    @handler
    def tell(self, clerk: str, seconds: float = 0) -> None:
        self.send(Clerk.count(clerk), after=seconds)

    @handler
    def consult(self, clerk: str, text: str, fails: bool = False) -> None:
        self.send(
            (Clerk.fail if fails else Clerk.count)(clerk), then=Person.note(self.key, text), then_on="first"
        )

    @handler(skippable=False)
    def credit(self) -> None:
        self.notes.append("credit")

    @handler(skippable=False)
    def pay(self) -> None:
        if "ready" not in self.notes:
            raise ValueError("not ready")


class Clerk(Actor, max_attempts=1, on_failure="continue"):
    """It gets the text backwards, so that only what it sends to a person has it forwards."""

    counted: int = 0
    heard: list[str] = []

    @handler
    def count(self) -> None:
        self.counted += 1

    @handler
    def fail(self) -> None:
        raise ValueError("failed")

    @handler
    def relay(self, person: str, call: str, backwards: str) -> None:
        self.send(getattr(Person, call)(person, backwards[::-1]), then=Clerk.hear(self.key), then_on="final")

    @handler
    def hear(self) -> None:
        outcome = self.ctx.outcome
        self.heard.append(outcome.refusal.code if outcome.refusal else outcome.status)


class Gate(Actor, on_failure="halt", max_attempts=1):
    @handler
    def enter(self, text: str) -> None:
        if text.startswith("bad"):
            raise ValueError(text)


class Payout(Actor):
    """Its provider is down. After a failure it waits for a day, so a test sees each attempt."""

    ended: list[str] = []

    @handler(blocking=True, retry=Retry(attempts=2, first=86400))
    def pay(self) -> None:
        raise ConnectionError("down")

    @handler(skippable=False, retry=Retry(attempts=2, first=86400))
    def credit(self) -> None:
        raise ConnectionError("down")

    @handler
    def start(self, other: str) -> None:
        self.send(Payout.pay(other), then=Payout.note(self.key))

    @handler
    def note(self) -> None:
        self.ended.append(self.ctx.outcome.status)

    @handler
    def ping(self) -> str:
        return "pong"


class Member(Actor):
    @handler
    def announce(self, text: str) -> None:
        self.ctx.publish({"text": text})

    @handler
    def give(self, person: str) -> None:
        self.send(Person.fail(person, "a credit"))


heard = []


def listen(event):
    if "down" in heard:
        raise ConnectionError(event.data)
    heard.append(event.data["text"])


class Signup(Workflow):
    go = Signal(str)

    @workflow
    async def run(self, person: str, text: str) -> str:
        try:
            await self.ask(Person.note(person, "signup"))
        except Refused as refused:
            return refused.code
        return await self.go.wait(timeout=600)


class Survey(Workflow):
    @workflow
    async def run(self, person: str) -> int:
        return len(await self.ask(Person.request(person, "x")))


ACTORS = Person, Clerk, Gate, Signup, Survey
app = App(*ACTORS)
linked = App(*ACTORS, Payout, Member, links=[ToFunction("Crm", listen, types=[Member])])
