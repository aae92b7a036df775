"""The HTTP receiver for KServe's payload logger."""

import asyncio
import json
import socket
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import uvicorn
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, Metric

from textcnn.base import limits
from textcnn.http import asgi
from textcnn.http.bodies import read_body
from textcnn.http.keys import requiring_key
from textcnn.http.protocol import RequestError
from textcnn_monitoring.events import OUTCOMES, Joiner

_EVENT_BYTES = 4 * limits.REQUEST_BYTES  # An answer is longer than its request.


class Collector:
    """An ASGI app: POST takes an event at any path, and GET gives counts, or /metrics."""

    def __init__(self, joiner: Joiner) -> None:
        self._joiner, self._thread = joiner, ThreadPoolExecutor(1)
        self._metrics = CollectorRegistry()
        self._metrics.register(self)  # type: ignore[arg-type,unused-ignore]

    def collect(self) -> Iterator[Metric]:
        events = CounterMetricFamily("textcnn_collector_events", "Events.", labels=["outcome"])
        for outcome in OUTCOMES:
            events.add_metric([outcome], self._joiner.counts[outcome])
        # The same name as a server's, so that one alert covers both writers of the log.
        dropped = CounterMetricFamily(
            "textcnn_log_dropped", "Texts that could not be logged.", labels=["model"]
        )
        dropped.add_metric(["collector"], self._joiner.texts_dropped)
        yield from (events, dropped)

    async def __call__(self, scope: asgi.Scope, receive: Any, send: Any) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
            return
        if (scope["method"], scope["path"]) == ("GET", "/metrics"):
            await asgi.reply(send, 200, asgi.PROMETHEUS, generate_latest(self._metrics))
            return
        status = 200
        reply: dict[str, Any] = {} if scope["path"] == asgi.PROBE else dict(self._joiner.counts)
        if scope["method"] == "POST":
            try:
                body = await read_body(receive, _EVENT_BYTES)
                await self._in_thread(lambda: self._joiner.receive(asgi.headers_of(scope), body))
                reply = {}
            except RequestError as error:
                status = error.status
                reply = {"error": str(error)}
        await asgi.reply(send, status, asgi.JSON, json.dumps(reply).encode())

    async def _in_thread(self, work: Callable[[], None]) -> None:
        await asyncio.wrap_future(self._thread.submit(work))

    async def _live(self, receive: Any, send: Any) -> None:
        await receive()
        await send({"type": "lifespan.startup.complete"})
        shutdown = asyncio.ensure_future(receive())
        while not (await asyncio.wait([shutdown], timeout=1))[0]:
            await self._in_thread(self._joiner.expire)
        await self._in_thread(lambda: self._joiner.expire(everything=True))
        await send({"type": "lifespan.shutdown.complete"})


def _authorization(headers: Mapping[str, str]) -> str | None:
    """KServe's logger has no key of its own, but can pass on the caller's as metadata."""
    with suppress(ValueError, LookupError, TypeError):
        return str(limits.parse_json(headers["ce-metadata"])["Authorization"][0])
    return headers.get("authorization")


def run(joiner: Joiner, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    app = requiring_key(Collector(joiner), asgi.PROBE, _authorization)
    config = uvicorn.Config(app, interface="asgi3", log_level="warning", lifespan="on", ws="none")
    joiner.warm_up()
    on_ready()
    uvicorn.Server(config).run([listener])
