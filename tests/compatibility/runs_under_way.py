"""Runs that format 2 left under way. Run as a script by that release, this wrote the folder `format2_runs`."""

import shutil
import sys
import tempfile
from pathlib import Path

from inturn import Actor, App, Cancelled, Refused, Signal, Workflow, handler, workflow
from inturn.moving import export_store

# What the changelog's steps add to each `gather`, and to each wait in an `except` block.
GATHER, WAIT = {}, {}


class Log(Actor):
    notes: list[str] = []

    @handler
    def note(self, text: str) -> str:
        if text == "no":
            raise Refused("no")
        self.notes.append(text)
        return text


async def gathered(self):
    """Of its 30 answers one is a refusal, and one has not come."""
    messages = [Log.note("paused" if n == 7 else self.key, "no" if n == 3 else str(n)) for n in range(30)]
    outcomes = await self.gather(*messages, **GATHER)
    return f"{sum(isinstance(each, Refused) for each in outcomes)} of {len(outcomes)} refused"


async def changed(self):
    """Its code has since lost the call of `changed`, as that release allowed."""
    if not GATHER:
        self.changed("removed")
    await self.ask(Log.note(self.key, "new"))
    return await self.go.wait()


async def cancelled(self):
    """The cancel was raised at the second ask, which was not sent. It is now undoing."""
    try:
        await self.ask(Log.note("gate", "first"))
        await self.ask(Log.note(self.key, "never"))
    except Cancelled:
        await self.go.wait(**WAIT)
        await self.ask(Log.note(self.key, "undone"))
        raise


async def cancelling(self):
    """Its cancel waits for the ask under way."""
    await self.ask(Log.note("paused", "first"))
    await self.sleep(3600)


async def early(self):
    await self.ask(Log.note("paused", "second"))
    return await self.go.wait(timeout=0) + await self.go.wait()


async def parent(self):
    return await self.ask(Job.run("restarted"))


async def restarted(self):
    return await self.go.wait()


BODIES = {
    each.__name__: each for each in (gathered, changed, cancelled, cancelling, early, parent, restarted)
}


class Job(Workflow):
    go = Signal(str)

    @workflow
    async def run(self, is_first: bool = True) -> str:
        if self.key == "restarted" and is_first:
            return self.restart(False)
        return await BODIES[self.key](self)


app = App(Log, Job)

if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        with app.open(path := f"{scratch}/store.db") as system:
            for key in ("paused", "gate"):
                system.pause(Log, key)
            system.send_all(("run", Job.run(key)) for key in BODIES if key != "restarted")
            system.send_all([Job.cancel("cancelled"), Job.cancel("cancelling"), Job.go("early", "kept, ")])
            system.drain()
            system.resume(Log, "gate")
            system.drain()
            assert {each.status for each in system.states(Job)} == {"running"}
        shutil.copy(path, folder / "store.sqlite")
        export_store(path, folder / "store.archive")
