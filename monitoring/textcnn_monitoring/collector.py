"""The HTTP receiver for KServe's payload logger."""

import asyncio
import json
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import uvicorn
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, Metric

from textcnn.base import limits
from textcnn.http.bodies import read_body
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

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
            return
        if (scope["method"], scope["path"]) == ("GET", "/metrics"):
            await _reply(send, 200, b"text/plain; version=0.0.4", generate_latest(self._metrics))
            return
        status, reply = 200, dict[str, Any](self._joiner.counts)
        if scope["method"] == "POST":
            headers = {
                name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]
            }
            try:
                body = await read_body(receive, _EVENT_BYTES)
                await self._in_thread(lambda: self._joiner.receive(headers, body))
                reply = {}
            except RequestError as error:
                status, reply = error.status, {"error": str(error)}
        await _reply(send, status, b"application/json", json.dumps(reply).encode())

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


async def _reply(send: Any, status: int, kind: bytes, body: bytes) -> None:
    await send(
        {"type": "http.response.start", "status": status, "headers": [(b"content-type", kind)]}
    )
    await send({"type": "http.response.body", "body": body})


def run(joiner: Joiner, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    config = uvicorn.Config(Collector(joiner), log_level="warning", lifespan="on", ws="none")
    joiner.warm_up()
    on_ready()
    uvicorn.Server(config).run([listener])
