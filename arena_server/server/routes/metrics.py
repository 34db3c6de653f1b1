"""What Prometheus is told. Every label's values come from a fixed list, never from a request's text."""

import asyncio
from collections.abc import Callable, Iterator
from functools import cache
from importlib.metadata import version

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena_server.engine.sandbox.worker import Worker
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.routes import identity

_TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"
_SECONDS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60)


class _WorkerDeaths(Collector):
    def collect(self) -> Iterator[CounterMetricFamily]:
        yield CounterMetricFamily("arena_worker_restarts", "Games' workers that died or stalled.", Worker.deaths)


class Metrics:
    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        # They would double the series, and Prometheus does not use them.
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = kept = CollectorRegistry()
        ProcessCollector(registry=kept)
        kept.register(_WorkerDeaths())
        Info("arena", "The release.", registry=kept).info({"version": version("arena-server")})
        requests = Counter("arena_requests", "Requests answered.", ["route", "method", "status"], registry=kept)
        request_seconds = Histogram(
            "arena_request_seconds", "Time to answer, but for tool calls.", ["route"], buckets=_SECONDS, registry=kept
        )
        calls = Counter("arena_tool_calls", "Tool calls answered.", ["tool", "interface", "outcome"], registry=kept)
        call_seconds = Histogram("arena_tool_seconds", "Time to answer.", ["tool"], buckets=_SECONDS, registry=kept)
        # Finding a series by its labels costs more than counting in it.
        self.requests, self.request_seconds = cache(requests.labels), cache(request_seconds.labels)
        self.calls, self.call_seconds = cache(calls.labels), cache(call_seconds.labels)
        self.moves = Counter("arena_moves", "Moves committed, bots' included.", registry=kept)
        self.endings = Counter("arena_matches_ended", "Matches ended.", ["end_reason"], registry=kept)
        self.gauge("arena_live_matches", "Live matches in the store, on any server.", self._live_matches)

    def gauge(self, name: str, description: str, read: Callable[[], float]) -> None:
        Gauge(name, description, registry=self._registry).set_function(read)

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def _live_matches(self) -> float:
        try:
            return self._arena.store.usage.server_live_matches()
        except ArenaError:
            return float("nan")  # The other figures matter most when the database is down.


async def metrics(request: Request) -> Response:
    if request.app.state.addresses.shared and not identity.is_operator(request):
        raise identity.UnknownSecretError("The metrics are the operator's. Send `Authorization: Bearer <its token>`.")
    return Response(await asyncio.to_thread(request.app.state.metrics.text), media_type=_TEXT_FORMAT)


ROUTES = [Route("/metrics", metrics)]
