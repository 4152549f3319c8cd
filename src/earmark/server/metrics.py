"""Prometheus metrics. No label holds a speaker's name or anything else that a client chose."""

import time
from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class Metrics:
    def __init__(self, *, requests: Callable[[], int], streams: Callable[[], int]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.responses = Counter("earmark_responses", "HTTP responses.", ["operation", "status"], registry=registry)
        self.seconds = Histogram("earmark_response_seconds", "Time to answer.", ["operation"], registry=registry)
        self.decisions = Counter("earmark_decisions", "Decisions.", ["operation", "decision"], registry=registry)
        Gauge("earmark_open_requests", "API requests under way.", registry=registry).set_function(requests)
        Gauge("earmark_open_streams", "Live streams.", registry=registry).set_function(streams)


class Measuring:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_noting_status)
        finally:
            if scope["type"] == "http":
                operation = getattr(scope.get("route"), "name", None) or "other"
                self._metrics.responses.labels(operation, status).inc()
                self._metrics.seconds.labels(operation).observe(time.perf_counter() - started)
