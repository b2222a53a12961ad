"""Prometheus metrics: the store's gauges, and this process's requests."""

import prometheus_client as prometheus
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.responses import Response

from inturn.web.api import reads, shapes
from inturn.web.exchange import Exchange, NoQuery

_BUCKET_SECONDS = (0.005, 0.025, 0.1, 0.5, 2.5, 10.0)


class Metrics:
    """Labels are names from the code, never anything that a caller sent."""

    def __init__(self) -> None:
        # Not the process's own registry, since a process may have several servers, and metrics of its own.
        self._registry = prometheus.CollectorRegistry()
        self._requests = prometheus.Counter(
            "inturn_http_requests",
            "Requests that this process answered.",
            ["route", "status"],
            registry=self._registry,
        )
        self._seconds = prometheus.Histogram(
            "inturn_http_request_duration_seconds",
            "Time until the answer began.",
            ["route"],
            registry=self._registry,
            buckets=_BUCKET_SECONDS,
        )

    def count(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def metrics(self, exchange: Exchange, query: NoQuery) -> Response:
        """Metrics in Prometheus's text format."""
        gauges = _Gauges(reads.status(exchange, query))
        text = prometheus.generate_latest(gauges) + prometheus.generate_latest(self._registry)
        return Response(text, media_type="text/plain; version=0.0.4")


class _Gauges(Collector):
    def __init__(self, status: shapes.Status) -> None:
        self._status = status

    def collect(self) -> list[GaugeMetricFamily]:
        status = self._status
        oldest = status["oldest_wait_seconds"] if status["backlog"] else 0
        gauges = (
            ("inturn_backlog_messages", "Messages that wait for their turn.", status["backlog"]),
            ("inturn_delayed_messages", "Timers and messages that are not due yet.", status["timers"]),
            ("inturn_dead_letters", "Messages that used up their attempts.", status["dead_letters"]),
            ("inturn_halted_actors", "Actors that wait for an operator.", status["halted"]),
            ("inturn_oldest_wait_seconds", "How long the oldest message has waited.", oldest),
        )
        return [GaugeMetricFamily(name, about, value) for name, about, value in gauges if value is not None]
