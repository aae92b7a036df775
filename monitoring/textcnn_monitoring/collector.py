"""The HTTP receiver for KServe's payload logger."""

import asyncio
import json
import re
import socket
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import uvicorn
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, Metric

from textcnn.base import limits
from textcnn.http import asgi
from textcnn.http.bodies import read_body
from textcnn.http.keys import requiring_key
from textcnn.http.protocol import RequestError
from textcnn.workflows.feedback_requests import FeedbackReceiver, Reach
from textcnn_monitoring.events import OUTCOMES, Joiner

Result = TypeVar("Result")
_EVENT_BYTES = 4 * limits.REQUEST_BYTES  # An answer is longer than its request.


class Collector:
    """An ASGI app: POST takes feedback at its route, and an event at any other path.

    GET gives counts, or /metrics.
    """

    def __init__(self, joiner: Joiner, reach: Reach) -> None:
        self._joiner = joiner
        self._thread = ThreadPoolExecutor(1)
        self._feedback = FeedbackReceiver(str(joiner.folder), reach)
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
                reply = await self._in_thread(lambda: self._take(scope, body))
            except RequestError as error:
                status = error.status
                reply = {"error": str(error)}
        await asgi.reply(send, status, asgi.JSON, json.dumps(reply).encode())

    def _take(self, scope: asgi.Scope, body: bytes) -> dict[str, Any]:
        headers = asgi.headers_of(scope)
        if not (route := re.fullmatch("/v1/models/([^/]+):feedback", scope["path"])):
            self._joiner.receive(headers, body)
            return {}
        self._joiner.check_name(route[1])
        if not (model := self._joiner.models.model_for(None)):
            raise RequestError("The registry has no model yet.", 503)
        return self._feedback.receive(body, headers.get("origin"), model)

    async def _in_thread(self, work: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(self._thread.submit(work))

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
    app = requiring_key(
        Collector(joiner, Reach(listener.getsockname()[0])), asgi.PROBE, _authorization
    )
    config = uvicorn.Config(app, interface="asgi3", log_level="warning", lifespan="on", ws="none")
    joiner.warm_up()
    on_ready()
    uvicorn.Server(config).run([listener])
