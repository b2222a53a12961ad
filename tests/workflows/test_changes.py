"""Code that changes while a run is under way."""

from decimal import Decimal
from uuid import UUID, uuid4

import pytest
from pydantic import BaseModel, Field

from inturn import Actor, App, NotUnderstood, Signal, Timeout, Workflow, handler, workflow
from tests.faults.conftest import eventually
from tests.workflows.actors import Notes, Purse


def release(body, *others):
    """An app whose workflow runs `body`, then waits for a signal and writes "end"."""

    class Job(Workflow, max_attempts=1):
        go = Signal()

        @workflow
        async def run(self) -> str:
            await body(self)
            await self.go.wait()
            await self.ask(Notes.add(self.key, "end"))
            return "finished"

    return Job, App(Job, Notes, *others)


async def old(self):
    await self.ask(Notes.add(self.key, "old"))


async def other_arguments(self):
    await self.ask(Notes.add(self.key, "new"))


async def other_step(self):
    try:
        await self.sleep(1)
    except Exception:
        self.send(Notes.add(self.key, "swallowed"))


async def guarded(self):
    if self.changed("greeting"):
        await other_arguments(self)
    await old(self)


async def bare(self):
    self.changed("greeting", retiring=True)
    await unguarded(self)


async def unguarded(self):
    await other_arguments(self)
    await old(self)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store.db"


def start(path, body, key, *others):
    job, app = release(body, *others)
    with app.open(path) as system:
        system.send(job.run(key), id="run")
        eventually(lambda: "signal" in system.state(job, key).waiting_for)


def finish(path, body, key, *others):
    job, app = release(body, *others)
    with app.open(path) as system:
        system.send(job.go(key), id="go")
        assert system.ticket(job, key, "run").result() == "finished"
        return system.state(Notes, key).notes


@pytest.mark.parametrize(
    ("body", "now"), [(other_arguments, "`ask Notes.add k` with other arguments"), (other_step, "`sleep`")]
)
@pytest.mark.usefixtures("without_source")
def test_a_run_waits_for_code_that_takes_its_steps(path, body, now):
    start(path, old, "k")
    job, app = release(body)
    with app.open(path) as system:
        ticket = system.send(job.go("k"), id="go")
        eventually(lambda: system.describe(job, "k").why_waiting or ticket.receipt().turn)
        why = system.describe(job, "k").why_waiting or ""
        assert f"step 1 of this run was `ask Notes.add k`, but the function now comes to {now}. " in why
        with pytest.raises(Timeout, match="waits for code"):
            system.ticket(job, "k", "run").result(0.01)
    assert finish(path, old, "k") == ["old", "end"]


def test_a_function_that_now_ends_before_its_last_step_does_not_end_the_run(inturn_sandbox):
    steps = ["first", "second"]

    class Job(Workflow):
        @workflow
        async def run(self) -> None:
            for _ in steps:
                await self.sleep(1)

    system = inturn_sandbox(App(Job))
    system.send(Job.run("k"))
    system.advance(1)
    steps.pop()
    with pytest.raises(NotUnderstood, match="step 2 of this run was `sleep`, but the function now ends"):
        system.advance(1)
    assert system.state(Job, "k").status == "running"


def test_changed_keeps_old_runs_on_the_old_path_and_can_be_removed_later(path):
    start(path, old, "before")
    start(path, guarded, "after")
    start(path, guarded, "later")
    start(path, bare, "rolled back")
    start(path, bare, "last")
    assert finish(path, guarded, "rolled back") == finish(path, unguarded, "last") == ["new", "old", "end"]
    assert finish(path, guarded, "before") == ["old", "end"]
    assert finish(path, guarded, "after") == finish(path, bare, "later") == ["new", "old", "end"]


def test_fixed_code_goes_on_from_the_journal(path):
    async def broken(self):
        await old(self)
        raise ZeroDivisionError

    job, app = release(broken)
    with app.open(path) as system:
        system.send(job.run("k"), id="run")
        (letter,) = eventually(lambda: list(system.dead_letters()))
        assert system.describe(job, "k").halted
    job, app = release(old)
    with app.open(path) as system:
        system.retry(job, "k", letter.id).result()
    assert finish(path, old, "k") == ["old", "end"]


def test_a_handler_that_was_asked_may_get_a_new_name_and_a_new_default(path):
    class Renamed(Actor, name="Purse"):
        balance: Decimal = Decimal(0)

        @handler(aliases=["add"])
        def pay_in(self, amount: Decimal, memo: str = "") -> Decimal:
            raise AssertionError("it is not asked again")

    start(path, lambda self: self.ask(Purse.add("a", Decimal(1))), "k", Purse)
    assert finish(path, lambda self: self.ask(Renamed.pay_in("a", Decimal("1.0"))), "k", Renamed) == ["end"]


class Order(BaseModel):
    id: UUID = Field(default_factory=uuid4)


class Orders(Actor):
    @handler
    def put(self, order: Order) -> None: ...


@pytest.mark.usefixtures("without_source")
def test_a_replay_does_not_go_on_with_another_id_than_its_model_was_sent_with(inturn_sandbox):
    job, app = release(lambda self: self.ask(Orders.put("o", Order())), Orders)
    with pytest.raises(NotUnderstood, match="with other arguments"):
        inturn_sandbox(app).send(job.run("j"))


def changed_under_way(sandbox, before, after):
    """Signal a run that `before` began, with `after` as its code. Gives why it waits until `before` is back."""
    code = [before]
    job, app = release(lambda self: code[0](self))
    system = sandbox(app, raise_errors=False)
    ticket = system.send(job.run("k"))
    code[0] = after
    system.send(job.go("k"))
    why = system.describe(job, "k").why_waiting or ""
    code[0] = before
    system.advance(60)
    assert ticket.result() == "finished"
    return why


def test_old_code_takes_no_turn_of_a_run_that_has_seen_the_change(inturn_sandbox):
    """Its steps so far are the same, but it would go on with another fee than the run has chosen."""

    async def new(self):
        self.changed("higher fee")
        await old(self)

    assert "has passed `self.changed('higher fee')`" in changed_under_way(inturn_sandbox, new, old)


def gathers(texts, **keywords):
    return lambda self: self.gather(*(Notes.add("n", text) for text in texts), **keywords)


@pytest.mark.parametrize("texts", ["a" * 29 + "b", "a" * 29, "a" * 31])
def test_a_large_gather_with_other_messages_waits(inturn_sandbox, texts):
    before, after = (gathers(each, return_exceptions=False) for each in ("a" * 30, texts))
    assert "now gathers other messages" in changed_under_way(inturn_sandbox, before, after)


def test_a_gather_without_its_keyword_waits_for_code_that_has_it(inturn_sandbox):
    why = changed_under_way(inturn_sandbox, gathers("ab", return_exceptions=True), gathers("ab"))
    assert "needs return_exceptions=" in why
