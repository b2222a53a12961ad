"""The actors of `inturn selfcheck`'s stack. Two of their handlers kill the Lambda on purpose.

They go by the engine's own count of attempts, and not by a clock, so that a slow start cannot spoil a check.
"""

import asyncio
import os
import time
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from inturn import Actor, App, Throttle, apps, handler
from inturn.engines.aws.sqs.sender import Sender


class Probe(Actor, max_attempts=20):
    notes: list[str] = []
    count: int = 0

    @handler
    def add(self) -> int:
        self.count += 1
        return self.count

    @handler
    def note(self, text: str) -> None:
        self.notes.append(text)

    @handler
    def fail(self, times: int) -> None:
        trouble = self.ctx._record.trouble
        if not self.ctx._message.revived_at and (trouble.failures if trouble else 0) < times:
            raise RuntimeError("a failure on purpose")
        self.notes.append("recovered")

    @handler
    def crash(self, after_commit: bool) -> None:
        self.count += 1
        self.send(Probe.add(f"{self.key} receiver"))
        if "AWS_LAMBDA_FUNCTION_NAME" in os.environ:
            if after_commit:
                _exit_at_the_send_to(f"{self.key} receiver")
            elif not self.ctx._record.trouble:  # until the engine suspects this message, and counts its start
                os._exit(1)

    @handler
    def hop(self, left: int) -> None:
        self.count += 1
        if left:
            self.send(Probe.hop(f"hop {left % 2}", left - 1))

    @handler
    def keep(self, text: str, copies: int = 0) -> str:
        self.notes.append(text)
        for _ in range(copies):
            self.send(Probe.note(f"{self.key} copy", text))
        return text

    @handler
    def remind(self, seconds: float) -> None:
        self.ctx.set_timer("reminder", Probe.add(self.key), seconds)


class HaltingProbe(Probe, on_failure="halt", max_attempts=1):
    pass


class Listed(Actor, index=[("colour", "size")], retain=timedelta(days=30)):
    colour: str = ""
    size: int = 0

    @handler
    def describe(self, colour: str, size: int) -> None:
        self.colour, self.size = colour, size


provider = Throttle("provider", at_once=2)


class Throttled(Actor):
    @handler(timeout=3, throttle=provider)
    async def call(self) -> tuple[float, float]:
        """Replies with when it began and ended."""
        began = time.time()
        await asyncio.sleep(0.5)
        return began, time.time()


async def echo(scope: Any, receive: Any, send: Any) -> None:
    """The app of the stack's HTTP function. It answers with the bytes that it got, in hexadecimal."""
    if scope["type"] == "http":
        body = (await receive())["body"]
        await send(
            {"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"text/plain")]}
        )
        await send({"type": "http.response.body", "body": body.hex().encode()})


def _exit_at_the_send_to(key: str) -> None:
    """The engine sends right after the commit. So this makes the process die between the two."""
    send = Sender.send

    def send_or_exit(sender: Sender, messages: Iterable[Any]) -> None:
        messages = list(messages)
        if any(message.key == key for message in messages):
            os._exit(1)
        send(sender, messages)

    Sender.send = send_or_exit  # type: ignore[method-assign, assignment]


app = App(Probe, HaltingProbe, Listed, Throttled, *apps.app.actors)
