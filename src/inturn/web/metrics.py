"""Prometheus metrics: the store's gauges, and this process's requests."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate

from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from inturn.web import reads, shapes
from inturn.web.exchange import Exchange, NoQuery

_BUCKET_SECONDS = (0.005, 0.025, 0.1, 0.5, 2.5, 10.0)


class Metrics:
    """Used on the event loop alone. Labels are names from the code, never anything that a caller sent."""

    def __init__(self) -> None:
        self._requests: Counter[tuple[str, int]] = Counter()
        self._buckets: defaultdict[str, list[int]] = defaultdict(lambda: [0] * (len(_BUCKET_SECONDS) + 1))
        self._seconds: defaultdict[str, float] = defaultdict(float)

    def count(self, route: str, status: int, seconds: float) -> None:
        self._requests[route, status] += 1
        self._buckets[route][bisect_left(_BUCKET_SECONDS, seconds)] += 1
        self._seconds[route] += seconds

    async def metrics(self, exchange: Exchange, query: NoQuery) -> Response:
        """Metrics in Prometheus's text format."""
        status = await run_in_threadpool(reads.status, exchange, query)
        text = "".join(f"{line}\n" for line in (*_gauges(status), *self._of_requests()))
        return Response(text, media_type="text/plain; version=0.0.4")

    def _of_requests(self) -> Iterator[str]:
        name = "inturn_http_requests_total"
        yield from _heading(name, "counter", "Requests that this process answered.")
        for (route, status), count in sorted(self._requests.items()):
            yield f'{name}{{route="{route}",status="{status}"}} {count}'
        name = "inturn_http_request_duration_seconds"
        yield from _heading(name, "histogram", "Time until the answer began.")
        for route, counts in sorted(self._buckets.items()):
            for bound, count in zip((*_BUCKET_SECONDS, "+Inf"), accumulate(counts), strict=True):
                yield f'{name}_bucket{{route="{route}",le="{bound}"}} {count}'
            yield f'{name}_sum{{route="{route}"}} {self._seconds[route]:.6f}'
            yield f'{name}_count{{route="{route}"}} {sum(counts)}'


def _gauges(status: shapes.Status) -> Iterator[str]:
    for name, value, meaning in (
        ("inturn_backlog_messages", status["backlog"], "Messages that wait for their turn."),
        ("inturn_delayed_messages", status["timers"], "Timers and messages that are not due yet."),
        ("inturn_dead_letters", status["dead_letters"], "Messages that used up their attempts."),
        ("inturn_halted_actors", status["halted"], "Actors that wait for an operator."),
        (
            "inturn_oldest_wait_seconds",
            status["oldest_wait_seconds"] if status["backlog"] else 0,
            "How long the oldest message has waited.",
        ),
    ):
        if value is not None:
            yield from _heading(name, "gauge", meaning)
            yield f"{name} {value}"


def _heading(name: str, kind: str, meaning: str) -> tuple[str, str]:
    return f"# HELP {name} {meaning}", f"# TYPE {name} {kind}"
