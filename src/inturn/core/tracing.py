"""One OpenTelemetry span per turn, with the context carried in each message.

Tracing is on in a program that has imported OpenTelemetry's API by the time it opens a store, as any that
sets up a tracer provider has. Any other program pays nothing for it, not even an import.
"""

import sys
from collections.abc import Callable, Coroutine
from functools import cache
from typing import Any

from inturn.core.harmless import harmlessly
from inturn.core.outcomes import load_failure
from inturn.core.records import ActorRecord, Envelope, ReceiptRecord, TurnResult

Run = Callable[[ActorRecord, Envelope, int, Any], TurnResult]
RunAsync = Callable[[ActorRecord, Envelope, int], Coroutine[Any, Any, TurnResult]]

_HEADER = "traceparent"


def is_on() -> bool:
    return "opentelemetry.trace" in sys.modules


def current() -> str:
    """The traceparent of the span that is open in the caller, if any."""
    if not is_on():
        return ""
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    carrier: dict[str, str] = {}
    TraceContextTextMapPropagator().inject(carrier)
    return carrier.get(_HEADER, "")


def traced(run: Run) -> Run:
    """`run` inside a span. Whatever the tracer raises, the turn runs once and keeps its result."""
    if not is_on():
        return run

    def run_in_span(record: ActorRecord, message: Envelope, now: int, make_durable: Any) -> TurnResult:
        # Rule: a tracer that raises costs a turn its span, and nothing else.
        # Test: test_a_turn_keeps_its_result_when_its_span_cannot_start
        span = harmlessly(start_span, message)
        if span is None:
            return run(record, message, now, make_durable)
        try:
            result = run(record, message, now, make_durable)
            harmlessly(_describe, span, result)
            return result
        finally:
            harmlessly(span.end)

    start_span = _span_starter()
    return run_in_span


def traced_async(run: RunAsync) -> RunAsync:
    """`traced` for the turn of an async handler."""
    if not is_on():
        return run

    async def run_in_span(record: ActorRecord, message: Envelope, now: int) -> TurnResult:
        if (span := harmlessly(start, message)) is None:
            return await run(record, message, now)
        try:
            result = await run(record, message, now)
            harmlessly(_describe, span, result)
            return result
        finally:
            harmlessly(span.end)

    start = _span_starter()
    return run_in_span


def _span_starter() -> Callable[[Envelope], Any]:
    from opentelemetry import context, trace
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    propagator = TraceContextTextMapPropagator()
    get_tracer = cache(trace.get_tracer)

    def start_span(message: Envelope) -> Any:
        """Start a turn's span and make it the current one. None if the program has set up no tracer."""
        if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
            return None
        parent = propagator.extract({_HEADER: message.trace}, context.Context())
        links = []
        if message.timer:  # it starts a trace of its own, or one that repeats would make an endless one
            links.append(trace.Link(trace.get_current_span(parent).get_span_context()))
            parent = context.Context()
        attributes = {
            "messaging.system": "inturn",
            "messaging.operation.name": "process",
            "messaging.operation.type": "process",
            "messaging.destination.name": message.type,
            "messaging.message.id": message.id,
            "inturn.type": message.type,
            "inturn.key": message.key,
            "inturn.handler": message.handler,
        }
        name = f"{message.type}.{message.handler}"
        span = get_tracer("inturn").start_span(name, parent, trace.SpanKind.CONSUMER, attributes, links)
        context.attach(trace.set_span_in_context(span))  # never detached: a turn's variables end with it
        return span

    return start_span


def _describe(span: Any, result: TurnResult) -> None:
    """Give the turn's sends this span as their parent, and give the span the turn's outcome."""
    from opentelemetry import trace

    after, receipt = result
    if isinstance(receipt, ReceiptRecord):
        traceparent = current()
        for sent in receipt.sends:
            sent.trace = traceparent
        status: str = receipt.status
        why = load_failure(receipt.result).error if status == "dead" else ""
    else:
        status, why = "failed", after.trouble.reason if after.trouble else ""
    span.set_attribute("inturn.status", status)
    if status not in ("done", "refused", "deferred"):
        span.set_status(trace.StatusCode.ERROR, why)
        # An exception's text starts with its class. `_OTHER` is OpenTelemetry's word for any other cause.
        kind = why.partition(":")[0]
        span.set_attribute("error.type", kind if kind.replace(".", "").isidentifier() else "_OTHER")
