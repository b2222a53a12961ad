"""A run survives kill -9 at each of its steps, and a deploy of changed code in the middle."""

import signal
from decimal import Decimal

from tests.workflows.actors import Notes, Purse, app

# It kills its process, once at each point: in a replay of the function, and in each handler that it asks.
PROGRAM = """
from decimal import Decimal
from inturn import App, Workflow, workflow
from tests.workflows.actors import Notes, Purse, failing

def die_once(point):
    try:
        open(f"{path}.{point}", "x").close()
    except FileExistsError:
        return False
    os.kill(os.getpid(), 9)

failing["check"] = die_once
is_new_code = os.path.exists(f"{path}.slept")

class Job(Workflow):
    @workflow
    async def run(self) -> Decimal:
        die_once("started")
        if is_new_code and self.changed("early"):
            self.send(Notes.add("n", "never, since the run has passed this point"))
        await self.ask(Purse.add("a", Decimal(5)))
        self.send(Notes.add("n", "once"))
        die_once("asked")
        await self.sleep(0.01)
        die_once("slept")
        if is_new_code and self.changed("late"):
            await self.ask(Notes.add("n", "new step"))
        results = await self.gather(Purse.add("a", Decimal(-2)), Purse.add("b", Decimal(2)), return_exceptions=False)
        die_once("gathered")
        return sum(results)

with App(Job, Purse, Notes).open(path) as system:
    print(system.ask(Job.run("j"), id="j", timeout=100))
"""


def test_a_run_survives_a_kill_at_every_step_and_changed_code(python, path):
    kills = 0
    while (process := python(PROGRAM)).wait(120) == -signal.SIGKILL:
        kills += 1
    assert (kills, *process.communicate()) == (7, "5\n", "")
    with app.open(path, run=False) as system:
        assert [purse.balance for purse in system.states(Purse)] == [Decimal(3), Decimal(2)]
        assert system.state(Notes, "n").notes == ["once", "new step"]
