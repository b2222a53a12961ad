"""A tracer provider is global and cannot be taken back, so each of these runs in a process of its own."""

import json
import re
import subprocess
import sys

import httpx
import pytest

ACTORS = """
import asyncio
import inturn
from inturn import Actor, Refused, handler

class Relay(Actor, max_attempts=2, on_failure="continue"):
    @handler(public=True)
    async def start(self) -> None:
        await asyncio.sleep(0)
        self.send(Relay.slow("b"), then=Relay.hear(self.key))
        self.send(Relay.refuse("c"), after=0.05)
        self.send(Relay.fail("d"))
        self.ctx.set_timer("t", Relay.ring(self.key), 0.05)

    @handler(blocking=True)
    def slow(self) -> None:
        self.send(Relay.last("e"))

    @handler
    def refuse(self) -> None:
        raise Refused("no")

    @handler
    def fail(self) -> None:
        raise OSError("broken")

    @handler
    async def hear(self) -> None:
        await asyncio.sleep(0)
    @handler
    def ring(self) -> None: ...
    @handler
    def last(self) -> None: ...

app = inturn.App(Relay)
"""

TRACER = """
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

provider = TracerProvider()
exporter = ConsoleSpanExporter(formatter=lambda span: span.to_json(indent=None) + "\\n")
provider.add_span_processor(SimpleSpanProcessor(exporter))
trace.set_tracer_provider(provider)

def call(system):
    with trace.get_tracer("test").start_as_current_span("caller"):
        system.send(Relay.start("a"))
"""

ENGINES = {
    # The turns are taken after a reopening, so the context has to come from the file.
    "file": """
import time
with app.open("s.db", run=False) as system:
    call(system)
with app.open("s.db") as system:
    system.drain()
    time.sleep(0.05)
    system.drain()
""",
    "aws": """
from inturn.testing import Faults, Simulation
def work(system):
    call(system)
    simulation.sleep(60)
simulation = Simulation(app, seed=1, faults=Faults(kinds=[]))
simulation.run(work, allow_dead_letters=True)
""",
}


def run(program, folder):
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("engine", ENGINES)
def test_each_turn_is_a_span_under_the_turn_that_sent_it(tmp_path, engine):
    spans = [json.loads(line) for line in run(ACTORS + TRACER + ENGINES[engine], tmp_path).splitlines()]
    names = {span["context"]["span_id"]: span["name"] for span in spans}
    by_name = {span["name"]: span for span in spans}
    turns = [
        (
            span["name"],
            names.get(span["parent_id"]),
            span["attributes"]["inturn.status"],
            span["status"]["status_code"],
        )
        for span in spans
        if span["name"] != "caller"
    ]
    assert sorted(turns) == [
        ("Relay.fail", "Relay.start", "dead", "ERROR"),
        ("Relay.fail", "Relay.start", "failed", "ERROR"),
        ("Relay.hear", "Relay.slow", "done", "UNSET"),
        ("Relay.last", "Relay.slow", "done", "UNSET"),
        ("Relay.refuse", "Relay.start", "refused", "UNSET"),
        ("Relay.ring", None, "done", "UNSET"),
        ("Relay.slow", "Relay.start", "done", "UNSET"),
        ("Relay.start", "caller", "done", "UNSET"),
    ]
    assert by_name["Relay.last"]["attributes"]["inturn.key"] == "e"
    assert by_name["Relay.fail"]["status"]["description"] == "OSError: broken"
    failed = by_name["Relay.fail"]["attributes"]
    named = ("error.type", "messaging.operation.name", "messaging.destination.name")
    assert [failed[name] for name in named] == ["OSError", "process", "Relay"]
    (link,) = by_name["Relay.ring"]["links"]
    assert names[link["context"]["span_id"]] == "Relay.start"
    ours = by_name["caller"]["context"]["trace_id"]
    assert [span["name"] for span in spans if span["context"]["trace_id"] != ours] == ["Relay.ring"]


def test_a_turn_joins_the_trace_of_its_http_request(tmp_path):
    (tmp_path / "traced.py").write_text(ACTORS + TRACER)
    command = [sys.executable, "-m", "inturn", "serve", "--app", "traced:app", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://\S+", process.stdout.readline())[0]
            headers = {"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01"}
            httpx.post(f"{url}actors/Relay/a/start", headers=headers, timeout=60, trust_env=False)
        finally:
            process.terminate()
        (span,) = (span for span in map(json.loads, process.stdout) if span["name"] == "Relay.start")
    assert span["context"]["trace_id"] == "0x" + "ab" * 16


def test_nothing_of_opentelemetry_is_imported_by_a_program_that_does_not_use_it(tmp_path):
    program = """
import sys
import inturn.engines.aws.consumer.groups, inturn.__main__
from inturn.web import create_app
from inturn.web.serving import server
with app.open("s.db") as system:
    system.ask(Relay.slow("a"))
    server.server_for(create_app(system))
print([name for name in sys.modules if name.startswith("opentelemetry")])
"""
    assert run(ACTORS + program, tmp_path) == "[]\n"
