"""A workflow that cannot work says why: where it is written or, for its body, at its first turn."""

import asyncio
import itertools
import logging
import textwrap

import pytest

import inturn
from inturn import App, DefinitionError, Workflow, toolkit, workflow
from inturn.testing import Sandbox
from inturn.workflows import driver
from tests.workflows.actors import Notes

RUN = "@workflow\nasync def run(self) -> None: pass\n"


@pytest.mark.parametrize(
    ("head", "body", "text"),
    [
        ("Workflow", "@workflow\ndef run(self) -> None: pass", "async def"),
        ("Workflow", "@workflow\nasync def run(self, x) -> None: pass", "annotate `x`"),
        ("Workflow", RUN + RUN.replace("run", "other"), "more than one"),
        ("Workflow", RUN + "@handler\ndef poke(self) -> None: pass", "give it a Signal"),
        ("Workflow", RUN + "cancel = Signal(bool)", "name of Workflow's"),
        ("Workflow", RUN + "journal: list[str] = []", "name of Workflow's"),
        ("Workflow", RUN + "async def _start(self): pass", "name of Workflow's"),
        ("Workflow", RUN + "odd = Signal(object())", "odd"),
        ("Workflow", RUN + "paid = []", "Bad.paid has no annotation"),
        ("Workflow", "go = Signal(bool)", "no @workflow function"),
        ("Workflow, on_failure='continue'", RUN, "halts"),
        ("Actor", RUN, "must subclass Workflow"),
        ("Actor", "go = Signal(bool)", "must subclass Workflow"),
    ],
)
def test_a_bad_definition(head, body, text):
    names = {name: getattr(inturn, name) for name in inturn.__all__} | {"__name__": __name__}
    with pytest.raises(DefinitionError, match=text):
        exec(f"class Bad({head}):\n{textwrap.indent(body, '    ')}\nApp(Bad)", names)


async def sleeps(self):
    await asyncio.sleep(1)


async def yields(self):
    await asyncio.sleep(0)


async def forgets(self):
    self.ask(Notes.add("n", "forgotten"))
    await self.ask(Notes.add("n", "next"))


async def forgets_at_the_end(self):
    self.sleep(5)


async def forgets_to_return(self):
    self.restart()


async def uses_resources(self):
    return self.ctx.resources


async def catches_all(self):
    # It outlasts all tries to put it aside, and then ends. Python could never close an endless one, and would warn.
    for _ in range(driver._MOST_UNWINDS + 1):
        try:
            await self.sleep(1)
        except BaseException:
            continue


async def gathers_waits(self):
    await self.gather(self.approval.wait(), self.sleep(5), return_exceptions=False)


async def asks_its_own_cancel(self):
    await self.ask(type(self).cancel(self.key))


async def gives_first_a_wait(self):
    await self.first(self.approval, self.sleep(5))


async def takes_a_signal_for_its_value(self):
    if self.approval:
        return


async def compares_a_signal(self):
    return self.approval == "yes"


async def calls_cancel(self):
    self.cancel()


async def sets_a_kept_field(self):
    self.waiting_for = "me"
    await self.sleep(1)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (sleeps, r"Write `await self\.sleep"),
        (yields, r"Write `await self\.sleep"),
        (forgets, r"self\.ask\(...\) was not awaited"),
        (forgets_at_the_end, r"self\.sleep\(...\) was not awaited"),
        (gathers_waits, r"write `await self\.first"),
        (asks_its_own_cancel, "its own cancel"),
        (gives_first_a_wait, r"Write `await self\.first"),
        (forgets_to_return, "was not returned"),
        (uses_resources, "in an actor's handler"),
        (catches_all, "bare `except`"),
        (takes_a_signal_for_its_value, r"write `await self\.approval\.wait"),
        (compares_a_signal, r"write `await self\.approval\.wait"),
        (calls_cancel, "raises Refused"),
        (sets_a_kept_field, "cannot set `waiting_for`"),
    ],
)
@pytest.mark.usefixtures("without_source")
def test_a_body_that_cannot_be_replayed_fails_and_sends_nothing(body, text):
    class Bad(Workflow):
        approval = inturn.Signal(bool)

        @workflow
        async def run(self) -> None:
            self.send(Notes.add("n", "first"))
            await body(self)

    with Sandbox(App(Bad, Notes)) as system:
        with pytest.raises(Exception, match=text):
            system.send(Bad.run("k"))
        assert system.state(Notes, "n").notes == []


numbers = itertools.count()


async def asks_with_a_counter(self):
    await self.ask(Notes.add("n", str(next(numbers))))


async def gathers_with_a_counter(self):
    messages = [Notes.add("n", str(next(numbers) if n else "")) for n in range(30)]
    await self.gather(*messages, return_exceptions=False)


async def publishes_a_counter(self):
    self.ctx.publish({"number": next(numbers)})


async def sends_now_and_then(self):
    if next(numbers) % 2:
        self.send(Notes.add("n", "odd"))


@pytest.mark.usefixtures("without_source")
def test_a_step_that_differs_between_replays_is_not_taken():
    for body in asks_with_a_counter, gathers_with_a_counter, publishes_a_counter, sends_now_and_then:

        class Bad(Workflow):
            @workflow
            async def run(self) -> None:
                self.send(Notes.add("n", "first"))
                await body(self)  # noqa: B023

        with Sandbox(App(Bad, Notes), raise_errors=False) as system:
            system.send(Bad.run("k"))
            assert (system.state(Notes, "n").notes, system.events) == ([], []), body
            assert "run twice in a row" in system.describe(Bad, "k").why_waiting


def test_a_workflow_may_log_and_look_for_the_running_task(caplog):
    class Talks(Workflow):
        @workflow
        async def run(self) -> bool:
            logging.getLogger("shop").warning(
                "it has begun"
            )  # since Python 3.12, a record has its task's name
            return running_task() is None

    async def in_a_task():
        task = asyncio.current_task()
        with Sandbox(App(Talks)) as system:
            assert system.ask(Talks.run("k")) is True
        assert asyncio.current_task() is task

    def running_task():
        return vars(asyncio)["current_task"]()

    asyncio.run(in_a_task())
    assert "it has begun" in caplog.text


async def swallows(self):
    try:
        await asyncio.sleep(1)
    except Exception:
        self.send(Notes.add("n", "the call failed"))


async def starts_a_task(self):
    work = yields(self)
    try:
        self.task = asyncio.create_task(work)
    finally:
        work.close()


async def sets_a_timeout(self):
    async with asyncio.timeout(5):
        await self.sleep(60)


async def opens_a_task_group(self):
    async with asyncio.TaskGroup():
        await self.sleep(60)


async def waits_for(self):
    await asyncio.wait_for(self.sleep(60), 5)


@pytest.mark.parametrize("body", [swallows, starts_a_task, sets_a_timeout, opens_a_task_group, waits_for])
@pytest.mark.parametrize("has_loop", [False, True])
@pytest.mark.usefixtures("without_source")
def test_asyncio_fails_whatever_is_caught_and_whatever_loop_runs(body, has_loop):
    class Bad(Workflow):
        @workflow
        async def run(self) -> None:
            await body(self)

    def check():
        with Sandbox(App(Bad, Notes)) as system, pytest.raises(inturn.InturnError, match="can await only"):
            system.send(Bad.run("k"))

    async def check_on_a_loop():
        loop = asyncio.get_running_loop()
        check()
        assert asyncio.get_running_loop() is loop

    asyncio.run(check_on_a_loop()) if has_loop else check()


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.usefixtures("without_source")
def test_an_own_method_must_be_awaited():
    class Helped(Workflow):
        async def note(self, name: str) -> int:
            return await self.ask(Notes.add(self.key, name))

        @workflow
        async def run(self, forgets: bool) -> int:
            first, second = self.note("first"), self.note(name="second")
            if forgets:
                self.note("undo")
            return await first + await second

    with Sandbox(App(Helped, Notes)) as system:
        assert system.ask(Helped.run("a", False)) == 1 + 2
        with pytest.raises(inturn.InturnError, match=r"self\.note\(...\) was not awaited"):
            system.send(Helped.run("b", True))


@pytest.mark.parametrize("is_public", [False, True])
def test_a_signal_is_as_public_as_its_workflow_unless_it_says_otherwise(is_public):
    class Job(Workflow):
        usual = inturn.Signal()
        other = inturn.Signal(public=not is_public)

        @workflow(public=is_public)
        async def run(self) -> None: ...

    app, (opened, closed) = App(Job), ("usual", "other") if is_public else ("other", "usual")
    assert toolkit.handler_spec(app, "Job", closed).name == closed
    with pytest.raises(inturn.NotUnderstood, match="no public handler"):
        toolkit.handler_spec(app, "Job", closed, public=True)
    assert toolkit.handler_spec(app, "Job", opened, public=True).name == opened
